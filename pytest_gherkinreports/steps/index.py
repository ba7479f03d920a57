"""Finds the few definitions that could match a step, however many there are."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from .definitions import StepDefinition


class Entry(NamedTuple):
    definition: StepDefinition
    rank: tuple[int, int]  # among the matches in one scope, pytest-bdd runs the greatest
    # False for a plugin's definition, which shares a scope with the root conftest.py yet yields to it.
    local: bool = True


class Index:
    """Files each definition under the rarest of the words that it requires."""

    def __init__(self, entries: list[Entry]) -> None:
        frequency = Counter(word for entry in entries for word in entry.definition.words)
        self._by_word: dict[str, list[Entry]] = {}
        self._wordless: list[Entry] = []
        for entry in entries:
            if words := entry.definition.words:
                self._by_word.setdefault(min(words, key=frequency.__getitem__), []).append(entry)
            else:
                self._wordless.append(entry)
        self._words = frozenset(self._by_word)

    def candidates(self, words: frozenset[str]) -> list[Entry]:
        found = []
        for word in words & self._words:
            for entry in self._by_word[word]:
                if entry.definition.words <= words:
                    found.append(entry)
        return found + self._wordless
