"""Which definitions and hooks a scenario sees, and which definition wins."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from msgspec import Struct

from ..model.results import Match
from .definitions import Captured, StepDefinition
from .hooks import HookDefinition
from .index import Entry, Index
from .words import words_of

Result = TypeVar("Result")
_REMEMBERED_TEXTS = 1000


class Found(Struct):
    """A definition that matches a text."""

    entry: Entry
    definition: StepDefinition
    captured: Captured
    matches: tuple[Match]  # shared by the steps that it serves


class GlueSet:
    """The definitions and hooks of one owner: a pytest node, or a steps/ folder."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.hooks: list[HookDefinition] = []
        self._taking: dict[object, list[StepDefinition]] = {}
        self._remembered: dict[tuple[str | None, str], list[Found]] = {}

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._remembered.clear()
        self._taking.clear()
        self.__dict__.pop("index", None)
        self.__dict__.pop("takes_fixtures", None)

    @cached_property
    def index(self) -> Index:
        return Index(self.entries)

    @cached_property
    def takes_fixtures(self) -> bool:
        return any(entry.definition.fixtures != () for entry in self.entries)

    def taking(self, is_wanted: Callable[[str], object]) -> list[StepDefinition]:
        """The definitions that take an argument of a wanted name."""
        if is_wanted not in self._taking:
            definitions = (entry.definition for entry in self.entries)
            self._taking[is_wanted] = [
                each
                for each in definitions
                if any(map(is_wanted, each.function.parameters if each.filled is None else each.filled))
            ]
        return self._taking[is_wanted]

    def find(self, kind: str | None, text: str) -> list[Found]:
        """Many steps come again and again, those of a Background above all."""
        if (known := self._remembered.get((kind, text))) is not None:
            return known
        found = []
        repeatable = True
        for entry in self.index.candidates(words_of(text)):
            definition = entry.definition
            if kind is None or definition.kind in (kind, None):
                repeatable &= definition.is_repeatable
                if captured := definition.match(text):
                    matches = (Match(definition.record.id, captured[0]),)
                    found.append(Found(entry, definition, captured, matches))
        if repeatable:
            if len(self._remembered) >= _REMEMBERED_TEXTS:
                self._remembered.clear()
            self._remembered[kind, text] = found
        return found


class Scope:
    """What the scenarios of one file or class see."""

    def __init__(self, tiers: list[list[GlueSet]], bound: bool, fails_ambiguous: bool) -> None:
        """The nearest tier comes first. The sets of a tier are one scope, and may fill up later."""
        self._tiers = tiers
        self.is_bound = bound
        self.fails_ambiguous = fails_ambiguous

    def find(self, kind: str | None, text: str) -> list[Found]:
        """The definition to run, followed by any others that make the step ambiguous."""
        for tier in self._tiers:
            found: list[Found] = []
            for glue in tier:
                if glue.entries:
                    found += glue.find(kind, text)
            if found:
                return found if len(found) == 1 else self._contenders(found)
        return []

    def _contenders(self, found: list[Found]) -> list[Found]:
        found.sort(key=lambda each: each.entry.rank, reverse=True)
        local = [each for each in found if each.entry.local]
        if local and (found[0].entry.local or not self.is_bound):
            found = local
        distinct: list[Found] = []
        for each in found:
            if not any(each.definition.is_same_function(other.definition) for other in distinct):
                distinct.append(each)
        return distinct

    @cached_property
    def takes_fixtures(self) -> bool:
        return any(glue.takes_fixtures for tier in self._tiers for glue in tier)

    def preview(self, kind: str | None, text: str) -> tuple[tuple[str, ...], str | None] | None:
        """The fixtures that a step will most likely take, and the one it will set. Runs no converter."""
        words = words_of(text)
        for tier in self._tiers:
            entries = [entry for glue in tier if glue.entries for entry in glue.index.candidates(words)]
            if len(entries) > 1:
                entries.sort(key=lambda each: (each.local, each.rank), reverse=True)
            for definition, _, _ in entries:
                if kind is None or definition.kind in (kind, None):
                    fixtures = guarded(definition.fixtures_for, text)
                    if fixtures is not None:
                        return fixtures, definition.target_fixture
        return None

    def sets(self) -> tuple[GlueSet, ...]:
        """Those that hold definitions, the nearest first."""
        return tuple(glue for tier in self._tiers for glue in tier if glue.entries)

    def hooks(self) -> list[HookDefinition]:
        """The outermost first, and those of one scope in the order of their definition."""
        found: dict[object, HookDefinition] = {}
        for tier in reversed(self._tiers):
            for hook in sorted((hook for glue in tier for hook in glue.hooks), key=lambda hook: hook.number):
                found.setdefault(hook.place, hook)
        return list(found.values())


def guarded(match: Callable[..., Result], *arguments: object) -> Result | None:
    """For a step that is not being run: a parser of the user's that raises then counts as no match."""
    try:
        return match(*arguments)
    except Exception:
        return None
