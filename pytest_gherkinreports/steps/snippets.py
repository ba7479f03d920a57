"""Code to paste for the steps that have no definition.

The snippets are chosen together, from all the collected scenarios, so each process of a run chooses the
same ones. One is taken only if it matches no step that is defined, or that an earlier snippet serves.
"""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..model.gherkin import GherkinStep, Pickle
from .drafts import LOOSE_TYPES, Draft, Drafter, Hole, cells_in, named, overlaid, secrets_in
from .plan import Plan, kinds_of
from .scopes import Scope
from .words import of_expression, words_of

_NAMES = {"int": "number", "float": "number", "string": "text", "word": "value", "": "value"}
_TAKEN_NAMES = ("datatable", "docstring", "pending")
_SAMPLES = {"{int}": "1", ":d}": "1", "{float}": "1.5", ":f}": "1.5", "{string}": '"a"'}
# The time to find that a text does not match grows with each of these.
_MOST_WORDS, _MOST_ANYTHINGS = 6, 2


@dataclass
class _Need:
    """What the undefined steps with one text ask of their definition."""

    kinds: set[str | None] = field(default_factory=set)
    extras: set[tuple[bool, bool]] = field(default_factory=set)  # has a table, has a doc string
    cells: Sequence[Hole] = ()

    def add(self, kind: str | None, step: GherkinStep) -> None:
        self.kinds.add(kind)
        self.extras.add((step.table is not None, step.doc_string is not None))


class Snippets:
    def __init__(self, plans: Iterable[Plan], masked: Callable[[str], str]) -> None:
        self._drafter = Drafter()
        self._needs: dict[str, _Need] = {}
        self._late_needs: dict[str, _Need] = {}
        self._defined: dict[str, set[str | None]] = {}
        self._code: dict[str, str] = {}
        self._survey(plans)
        self._by_word: dict[str, list[str]] = {}
        self._texts = sorted(self._needs.keys() | self._defined.keys())
        for text in self._texts:
            for word in words_of(text):
                self._by_word.setdefault(word, []).append(text)
        undefined = sorted(self._needs)
        secrets = {text: found for text in undefined if (found := secrets_in(text, masked(text)))}
        # A text with a secret goes first, since it cannot fall back on a snippet that spells it out.
        self._choose(list(secrets), secrets)
        self._choose(undefined, {})

    def code(self, kind: str | None, step: GherkinStep) -> str:
        need = self._needs.get(step.text)
        if need and _share_a_kind(need.kinds, {kind}):
            return self._code[step.text]
        # A hook or call() has brought the step.
        need = self._late_needs[step.text] = _Need()
        need.add(kind, step)
        return self.spelt_out(step.text, step.text)

    def spelt_out(self, text: str, masked: str) -> str:
        """For a text that has had a snippet: one that holds nothing but what its masked form does."""
        holes = secrets_in(text, masked)
        [(draft, _)] = self._drafter.drafts({text: holes})
        return _code(draft, [self._late_needs.get(text) or self._needs[text]], [""] * len(holes))

    def _survey(self, plans: Iterable[Plan]) -> None:
        """Sorts the steps of whole feature files, also of scenarios that are not selected."""
        known: dict[tuple[object, ...], bool] = {}
        files = dict.fromkeys((plan.source, plan.scope) for plan in plans)
        for source, scope in files:
            sets = scope.sets()
            for pickle in source.pickles:
                for step, kinds in zip(pickle.steps, kinds_of(pickle.steps), strict=True):
                    key = (sets, kinds[-1], step.text)
                    if key not in known:
                        known[key] = scope.preview(kinds[-1], step.text) is not None
                    if known[key]:
                        self._defined.setdefault(step.text, set()).add(kinds[-1])
                    else:
                        self._add_need(kinds[0], step, pickle)
        self._add_samples(scope for _, scope in files)

    def _add_need(self, kind: str | None, step: GherkinStep, pickle: Pickle) -> None:
        need = self._needs.setdefault(step.text, _Need())
        need.add(kind, step)
        if step.template and (row := pickle.scenario.row):
            # The greatest, so that the order of the files does not count.
            need.cells = max(list(need.cells), cells_in(step.text, step.template, row.by_column()))

    def _add_samples(self, scopes: Iterable[Scope]) -> None:
        """A text for each definition, which may serve a feature file that this run has not collected."""
        for glue in {glue for scope in scopes for glue in scope.sets()}:
            for definition, _, _ in glue.entries:
                sample = re.sub(r"\{[^{}]*\}", _sample_value, definition.record.pattern)
                self._defined.setdefault(sample, set()).add(definition.kind)

    def _choose(self, texts: list[str], secrets: Mapping[str, list[Hole]]) -> None:
        """Tries ever narrower expressions for the texts that have none yet."""
        values = {text: self._drafter.values_in(text) for text in texts if text not in self._code}
        plain = {text: overlaid(holes, secrets.get(text, ())) for text, holes in values.items()}
        outlines = {
            text: overlaid(holes, cells)
            for text, holes in plain.items()
            if (cells := self._needs[text].cells)
        }
        self._offer(outlines, lambda own: any(_spans(outlines[text]) != _spans(plain[text]) for text in own))
        self._offer(plain, lambda own: bool(plain[own[0]]))
        for text in values:
            if text not in self._code:
                holes = secrets.get(text, [])
                [(draft, _)] = self._drafter.drafts({text: holes})
                self._take(draft, [text, *self._matches(draft)] if holes else [text], [""] * len(holes))

    def _offer(self, holes_of: Mapping[str, list[Hole]], gains: Callable[[list[str]], bool]) -> None:
        """Takes the drafts that harm no other step, those that serve most first."""
        open_texts = {text: holes for text, holes in holes_of.items() if text not in self._code}
        offers = [
            (draft, own, self._matches(draft))
            for draft, own in self._drafter.drafts(open_texts)
            if gains(own) and _is_sensible(draft)
        ]
        for draft, own, matches in sorted(offers, key=lambda offer: -len(offer[2])):
            if self._is_harmless(draft, own, matches):
                names = (named(holes_of[text], self._needs[text].cells) for text in own)
                self._take(draft, matches, next(filter(any, names), [""] * len(draft.types)))

    def _matches(self, draft: Draft) -> list[str]:
        holders = (self._by_word.get(word, []) for word in of_expression(draft.source))
        literal = max(draft.literals, key=len)
        texts = min(holders, key=len, default=self._texts)
        return [text for text in texts if literal in text and draft.matches(text)]

    def _is_harmless(self, draft: Draft, own: list[str], matches: list[str]) -> bool:
        if any(text in self._code for text in matches):
            return False
        needs = {text: self._needs[text].kinds for text in matches if text in self._needs}
        kinds = {kind for each in needs.values() for kind in each}
        for text in matches:
            defined = self._defined.get(text, set())
            # What is defined for one scenario and not for another clashes with any snippet.
            if _share_a_kind(defined, kinds) and not _share_a_kind(defined, needs.get(text, set())):
                return False
        # A loose parameter must not swallow steps that only begin or end alike.
        others = needs.keys() - own
        if "" in draft.types:
            return not others
        quotes = {text.count('"') for text in own}
        return "word" not in draft.types or all(text.count('"') in quotes for text in others)

    def _take(self, draft: Draft, matches: list[str], names: list[str]) -> None:
        if served := [text for text in matches if text in self._needs and text not in self._code]:
            code = _code(draft, [self._needs[text] for text in served], names)
            self._code.update(dict.fromkeys(served, code))


def _sample_value(parameter: re.Match[str]) -> str:
    return next((value for ending, value in _SAMPLES.items() if parameter[0].endswith(ending)), "a")


def _spans(holes: list[Hole]) -> list[tuple[int, int]]:
    return [(hole.start, hole.end) for hole in holes]


def _share_a_kind(some: set[str | None], others: set[str | None]) -> bool:
    return bool(some and others) and (None in some or None in others or not some.isdisjoint(others))


def _is_sensible(draft: Draft) -> bool:
    if not any(name in LOOSE_TYPES for name in draft.types):
        return True
    has_words = any(re.search(r"\w", literal) for literal in draft.literals)
    return has_words and draft.types.count("word") <= _MOST_WORDS and draft.types.count("") <= _MOST_ANYTHINGS


def _code(draft: Draft, needs: list[_Need], names: list[str]) -> str:
    kinds = {kind for need in needs for kind in need.kinds}
    decorators = ["step"] if None in kinds else [kind for kind in ("given", "when", "then") if kind in kinds]
    parameters = _parameter_names(draft.types, names)
    extras = {extra for need in needs for extra in need.extras}
    always, sometimes = [], []
    for name, present in zip(("datatable", "docstring"), zip(*extras, strict=True), strict=True):
        if all(present):
            always.append(name)
        elif any(present):
            sometimes.append(f"{name}=None")
    return (
        f"from pytest_gherkinreports import {', '.join(sorted([*decorators, 'pending']))}\n\n\n"
        + "".join(f"@{decorator}({_literal(draft.source)})\n" for decorator in decorators)
        + f"def _({', '.join([*parameters, *always, *sometimes])}):\n"
        + "    pending()"
    )


def _parameter_names(types: Sequence[str], columns: Sequence[str]) -> list[str]:
    names: list[str] = []
    for type_name, column in zip(types, columns, strict=True):
        wanted = unicodedata.normalize("NFKC", column or _NAMES.get(type_name, type_name))
        stem = re.sub(r"\W+", "_", wanted).strip("_")
        if not stem.isidentifier() or keyword.iskeyword(stem) or stem in _TAKEN_NAMES:
            stem = "value"
        name, number = stem, 1
        while name in names:
            number += 1
            name = f"{stem}{number}"
        names.append(name)
    return names


def _literal(text: str) -> str:
    """A Python string: in double quotes and raw, where that reads better."""
    quote = next((each for each in "\"'" if each not in text), None)
    if quote is None or not text.isprintable():
        return repr(text)
    return ("r" if "\\" in text else "") + quote + text + quote
