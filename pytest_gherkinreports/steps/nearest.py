"""Finds the definition that reads most like a step's text."""

from __future__ import annotations

import glob
import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from typing import NamedTuple

from .definitions import StepDefinition

_LEAST_LIKENESS = 0.75
_COMPARED = 4  # Comparing is slow, so only the definitions that share most words are.
_FEW = 100
_LONGEST = 300
_VALUE = re.compile(r""" "[^"]*" | (?<!\w)'[^']*' | (?<!\w)-?\d+(?:\.\d+)? """, re.VERBOSE)
_PARAMETER = re.compile(r"\{[^{}]*\}")
_GROUP = re.compile(r"\((?:\\.|[^()\\])*\)[?*+]?")


class Nearest(NamedTuple):
    likeness: float  # up to 1
    definitions: list[StepDefinition]  # They differ only in their kind or their values.


def wording(text: str) -> str:
    """The text without its values."""
    return _VALUE.sub("_", text).casefold()[:_LONGEST]


class Wordings:
    """Those of a set of definitions."""

    def __init__(self, definitions: Iterable[StepDefinition]) -> None:
        self._definitions: dict[str, list[StepDefinition]] = {}
        for each in definitions:
            self._definitions.setdefault(_wording_of(each), []).append(each)
        self._by_word: dict[str, list[str]] = {}
        for known in self._definitions:
            for word in set(known.split()):
                self._by_word.setdefault(word, []).append(known)
        self._found: dict[str, Nearest | None] = {}

    def nearest(self, wanted: str) -> Nearest | None:
        """The definitions that are most like a wording, if any is close."""
        if wanted not in self._found:
            matcher = SequenceMatcher(None, "", wanted, autojunk=False)
            best, found = _LEAST_LIKENESS, None
            for known in self._candidates(wanted):
                matcher.set_seq1(known)
                if matcher.quick_ratio() > best and (likeness := matcher.ratio()) > best:
                    best, found = likeness, self._definitions[known]
            self._found[wanted] = Nearest(best, found) if found else None
        return self._found[wanted]

    def _candidates(self, wanted: str) -> Iterable[str]:
        words = dict.fromkeys(wanted.split())
        holders = sorted(filter(None, map(self._by_word.get, words)), key=len)
        if not holders:  # Its only word is misspelt.
            return [known for known in self._definitions if abs(len(known) - len(wanted)) < 3][:_FEW]
        # A word that very many share tells little, and takes long to count.
        telling = [each for each in holders if len(each) <= _FEW] or [holders[0][: 10 * _FEW]]
        shared = Counter(known for each in telling for known in each)
        likely = [known for known, _ in shared.most_common(_FEW)]
        return sorted(likely, key=lambda known: len(words.keys() ^ known.split()))[:_COMPARED]


def differs_only_in_values(definition: StepDefinition, text: str) -> bool:
    """As where a {string} has no quotes. In a short step that leaves the wordings too unlike."""
    if definition.record.is_regex or not definition.words:
        return False
    return fnmatchcase(text, _PARAMETER.sub("?*", glob.escape(definition.record.pattern)))


def _wording_of(definition: StepDefinition) -> str:
    pattern = definition.record.pattern
    if definition.record.is_regex:
        return wording(_GROUP.sub("_", pattern.strip("^$")).replace("\\", ""))
    return wording(_PARAMETER.sub("_", pattern).replace("\\", ""))
