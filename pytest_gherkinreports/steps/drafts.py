"""Turns step texts into Cucumber Expressions: which stretches become parameters, and of which type."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from .expressions import custom_types, escaped, registry, types_of_this_run

NUMBER = "int or float"
ANY = "any type"
LOOSE_TYPES = ("word", "")
_MOST_SECRETS = 4  # With more, an expression could take very long to match.
# Scripts from Thai on are mostly written without spaces, so a value may touch their letters.
_LETTER = r"[^\W\u0e00-\U0010ffff]"


class Hole(NamedTuple):
    """A stretch of a text that a parameter stands for."""

    start: int
    end: int
    holds: str  # NUMBER, ANY, or the name of a type
    name: str = ""  # of the Examples column that filled it

    def covers(self, other: Hole) -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: Hole) -> bool:
        return self.start < other.end and other.start < self.end


class Draft:
    """An expression that was made for some texts. It may match others too."""

    def __init__(self, literals: Sequence[str], regexes: Mapping[str, str], types: Sequence[str]) -> None:
        self.literals = literals  # before, between and after the parameters
        self.types = types
        self._regexes = regexes
        self.source = _joined(map(escaped, literals), [f"{{{name}}}" for name in types])

    def matches(self, text: str) -> bool:
        """As the expression would, which ends in $."""
        return self._matches_whole(text) or (text.endswith("\n") and self._matches_whole(text[:-1]))

    def _matches_whole(self, text: str) -> bool:
        head, tail = self.literals[0], self.literals[-1]
        if not self.types:
            return text == head
        is_framed = text.startswith(head) and text.endswith(tail, len(head))
        return is_framed and self._core.fullmatch(text, len(head), len(text) - len(tail)) is not None

    @cached_property
    def _core(self) -> re.Pattern[str]:
        """From the first parameter to the last. Compiling is slow, and many drafts have the same."""
        between = ["", *map(re.escape, self.literals[1:-1]), ""]
        return re.compile(_joined(between, [self._regexes[name] for name in self.types]))


def _joined(literals: Iterable[str], parameters: Sequence[str]) -> str:
    return "".join(text + after for text, after in zip(literals, [*parameters, ""], strict=True))


class Drafter:
    """Knows the parameter types that are defined when it is made."""

    def __init__(self) -> None:
        outdated = custom_types.keys() - types_of_this_run()  # An earlier run in this process left them.
        current = (each for each in registry().parameter_types if each.name not in outdated)
        types = sorted(current, key=lambda each: not each.prefer_for_regexp_match)
        self._regexes = {each.name: f"(?:{'|'.join(each.regexps)})" for each in types}
        self._compiled = {name: re.compile(regex) for name, regex in self._regexes.items()}
        self._offered = [each.name for each in types if each.use_for_snippets]
        # A part of 1.2.3 is no number.
        self._finders = {
            NUMBER: re.compile(rf"(?<!{_LETTER})(?<!\d\.){self._regexes['float']}(?!{_LETTER}|\.\d)")
        }
        for name in self._offered:
            if name not in ("int", "float"):
                self._finders[name] = re.compile(rf"(?<!{_LETTER}){self._regexes[name]}(?!{_LETTER})")

    def values_in(self, text: str) -> list[Hole]:
        """Its numbers, quoted strings, and values of the user's types."""
        found = [
            Hole(*each.span(), holds)
            for holds, finder in self._finders.items()
            for each in finder.finditer(text)
            if each[0]
        ]
        holes: list[Hole] = []
        for hole in sorted(found, key=lambda each: (each.start, -each.end)):
            if not holes or holes[-1].end <= hole.start:
                holes.append(hole)
        return holes

    def drafts(self, holes_of: Mapping[str, Sequence[Hole]]) -> Iterator[tuple[Draft, list[str]]]:
        """One for each set of texts that differ only in their holes, with the narrowest types that fit."""
        alike: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
        for text, holes in holes_of.items():
            edges = [0, *(edge for hole in holes for edge in (hole.start, hole.end)), len(text)]
            literals = tuple(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
            alike.setdefault((literals, tuple(hole.holds for hole in holes)), []).append(text)
        for (literals, holds), texts in alike.items():
            rows = [[text[hole.start : hole.end] for hole in holes_of[text]] for text in texts]
            types = list(map(self._type, holds, zip(*rows, strict=True)))
            yield Draft(literals, self._regexes, types), texts

    def _type(self, holds: str, values: Sequence[str]) -> str:
        choices = {NUMBER: ["int", "float"], ANY: [*self._offered, "word"]}.get(holds, [holds])
        return next((name for name in choices if all(map(self._compiled[name].fullmatch, values))), "")


def cells_in(text: str, template: str, row: Mapping[str, str]) -> list[Hole]:
    """Where an Examples row has filled the placeholders of a step."""
    holes = []
    filled = ""
    for piece in re.split(r"(<[^<>]*>)", template):
        if piece.startswith("<") and (name := piece[1:-1]) in row:
            holes.append(Hole(len(filled), len(filled) + len(row[name]), ANY, name))
            filled += row[name]
        else:
            filled += piece
    return holes if filled == text else []


def secrets_in(text: str, masked: str) -> list[Hole]:
    if masked == text:
        return []
    changes = SequenceMatcher(None, text, masked, autojunk=False).get_opcodes()
    holes = [Hole(start, end, ANY) for change, start, end, _, _ in changes if change in ("replace", "delete")]
    return holes if len(holes) <= _MOST_SECRETS else [Hole(holes[0].start, holes[-1].end, ANY)]


def overlaid(holes: Sequence[Hole], wider: Sequence[Hole]) -> list[Hole]:
    """Both kinds, in order. Where they overlap they become one, of any type unless `holes` has it whole."""
    merged: list[Hole] = []
    for hole in sorted([*holes, *wider], key=lambda each: (each.start, -each.end, each.holds != ANY)):
        if not merged or merged[-1].end <= hole.start:
            merged.append(hole)
        elif not merged[-1].covers(hole):
            merged[-1] = merged[-1]._replace(end=hole.end, holds=ANY)
    return merged


def named(holes: Sequence[Hole], cells: Sequence[Hole]) -> list[str]:
    """For each hole, the column that filled it, or else ""."""
    return [
        next((cell.name for cell in cells if hole.overlaps(cell) or hole.covers(cell)), "") for hole in holes
    ]
