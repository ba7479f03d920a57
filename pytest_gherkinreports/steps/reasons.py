"""Why a step is undefined, where a definition was meant for it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

import pytest
from pytest_bdd import parsers

from .definitions import StepDefinition
from .expressions import Expression
from .nearest import Wordings, differs_only_in_values, wording
from .readings import Syntax, required_words, syntax_that_matches
from .scopes import GlueSet, Scope, guarded
from .unseen import Unseen
from .words import words_of

_MENDS: dict[Syntax, str] = {
    "text": r'has a "/", "(" or "{", which is special in a Cucumber Expression: put a backslash before it.',
    "expression": "is a Cucumber Expression, which pytest-bdd's decorators take for plain text: "
    "import them from pytest_gherkinreports.",
    "parse": "is a parse format: wrap it in parsers.parse(), or use {int}, {word} and {string}.",
    "regex": "is a regular expression in a string: wrap it in re.compile() or parsers.re().",
    "placeholders": "has a <placeholder>, but an Examples row fills those before a step is matched: "
    "use {int}, {word} or {string}.",
}
_SYNTAX = re.compile(r"[\\({/<^$*\[]")


class Reasons:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._known: dict[tuple[object, ...], list[str]] = {}
        self._doubtful: dict[GlueSet, list[tuple[frozenset[str], StepDefinition]]] = {}
        self._wordings: dict[GlueSet, Wordings] = {}

    def of(self, scope: Scope, kind: str | None, text: str) -> list[str]:
        """A sentence for each definition that nearly serves; none where the step is simply new."""
        key = (scope.sets(), scope.is_bound, kind, text)
        if key not in self._known:
            self._known[key] = (
                [*_of_another_kind(scope, text), *self._misread(scope, text)]
                or list(self._out_of_sight(scope, text))
                or list(self._nearest(scope, kind, text))
            )
        return self._known[key]

    def _misread(self, scope: Scope, text: str) -> Iterator[str]:
        """Definitions whose pattern is in another syntax than their decorator takes it for."""
        words = words_of(text)
        for glue in scope.sets():
            if glue not in self._doubtful:
                doubtful = filter(_may_be_misread, (entry.definition for entry in glue.entries))
                self._doubtful[glue] = [(required_words(each.record.pattern), each) for each in doubtful]
            for required, definition in self._doubtful[glue]:
                if required <= words and guarded(definition.fixtures_for, text) is None:
                    yield from _how_misread(definition, text)

    @cached_property
    def _unseen(self) -> Unseen:
        return Unseen(self._config)

    def _out_of_sight(self, scope: Scope, text: str) -> Iterator[str]:
        if imported := self._unseen.imported(text):
            definition = imported[0]
            record = definition.record
            if importer := self._unseen.importer_by_name(definition):
                module = getattr(definition.function.target, "__module__", "...")
                advice = (
                    f"{importer} imports {definition.function.name} by name, which leaves the definition "
                    f"behind: write `from {module} import *`, and give that module no __all__."
                )
            else:
                advice = _where_steps_live(scope, record.uri)
            yield f"{record.location} matches, but this scenario cannot see it. {advice}"
        elif written := self._unseen.written(text):
            if written.is_behaves:
                yield (
                    f"{written.location} matches, but its decorator is behave's. "
                    "Import given, when and then from pytest_gherkinreports."
                )
            else:
                advice = _where_steps_live(scope, written.location.rpartition(":")[0])
                yield f"{written.location} matches, but this run has not imported that file. {advice}"

    def _nearest(self, scope: Scope, kind: str | None, text: str) -> Iterator[str]:
        wanted = wording(text)
        found = []
        for glue in scope.sets():
            if glue not in self._wordings:
                self._wordings[glue] = Wordings(entry.definition for entry in glue.entries)
            found.append(self._wordings[glue].nearest(wanted))
        words = words_of(text)
        if best := max(filter(None, found), key=lambda each: each.likeness, default=None):
            near = best.definitions
        else:
            candidates = (entry.definition for glue in scope.sets() for entry in glue.index.candidates(words))
            near = [each for each in candidates if differs_only_in_values(each, text)]
        if near:
            of_its_kind = [each for each in near if kind is None or each.kind in (kind, None)]
            definition = max(of_its_kind or near, key=lambda each: len(each.words & words))
            other = "" if of_its_kind else f", for {definition.kind} steps,"
            record = definition.record
            yield f"The nearest definition{other} is {record.location}: {record.pattern}"


def _of_another_kind(scope: Scope, text: str) -> Iterator[str]:
    for other in guarded(scope.find, None, text) or ():
        place = other.definition.record.location
        yield f"{place} matches the text, but is for {other.definition.kind} steps; @step is for all."


def _may_be_misread(definition: StepDefinition) -> bool:
    parser = definition.parser
    if isinstance(parser, Expression):
        is_odd = parser.unknown_types() or _SYNTAX.search(re.sub(r"\{\w*\}", "", parser.name))
        return not parser.regex and bool(is_odd)
    return type(parser) is parsers.string and bool(_SYNTAX.search(definition.record.pattern))


def _how_misread(definition: StepDefinition, text: str) -> Iterator[str]:
    record, parser = definition.record, definition.parser
    syntax = syntax_that_matches(record.pattern, text)
    unknown = parser.unknown_types() if isinstance(parser, Expression) else []
    if unknown and syntax != "text" and all(map(str.isidentifier, unknown)):
        or_parse = " For a parse format, wrap it in parsers.parse()." if syntax == "parse" else ""
        for name in unknown:
            yield f"{record.location} cannot match: its parameter type {{{name}}} is not defined.{or_parse}"
    elif syntax:
        yield f'{record.location}: "{record.pattern}" {_MENDS[syntax]}'
    elif isinstance(parser, Expression) and _matches_if_escaped(record.pattern, text):
        yield f'{record.location}: "{record.pattern}" {_MENDS["text"]}'


def _matches_if_escaped(pattern: str, text: str) -> bool:
    return syntax_that_matches(re.sub(r"(?<!\\)[(/]", r"\\\g<0>", pattern), text) == "expression"


def _where_steps_live(scope: Scope, uri: str) -> str:
    path = PurePosixPath(uri)
    if path.name == "conftest.py":
        return f"That conftest.py serves only what is under {path.parent}/."
    if scope.is_bound:
        return (
            "A bound scenario sees the steps of its test module, of conftest.py files and of plugins: "
            "import that module into one of them with `from ... import *`."
        )
    return (
        "A scenario sees conftest.py and steps/ in its own folder and in those above, but no test module: "
        "move the definition there, or name its file in gherkin_steps."
    )
