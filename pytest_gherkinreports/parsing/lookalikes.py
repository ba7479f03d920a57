"""Lines that were meant as a step, a scenario or a row, and that Gherkin reads as description.

They would never run, and their scenario would pass.
"""

from __future__ import annotations

import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from gherkin.dialect import Dialect

from ..model.results import SyntaxProblem


def lookalikes(tree: Any, source: str) -> Iterator[SyntaxProblem]:
    feature = tree.get("feature")
    dialect = feature and Dialect.for_name(feature["language"])
    if not dialect or tree["uri"].endswith(".md"):
        return
    for node in _nodes(feature):
        lines = [line for line in node["description"].split("\n") if line.strip()]
        if lines and (line := _first_lookalike(node, lines, dialect)):
            number = source.split("\n").index(line, node["location"]["line"]) + 1
            advice = (
                "a row begins with |"
                if "tableBody" in node
                else "mind the keyword's spelling, case, colon and spaces"
            )
            cause = odd_character(line) or advice
            message = f"{line.strip()!r} would be taken as description, and never run: {cause}"
            yield SyntaxProblem(tree["uri"], number, _indent(line) + 1, message)


def odd_character(line: str) -> str:
    """Names the first character of the line that is not what it looks like, if any."""
    for character in line.strip():
        if not character.isprintable() and character != "\t":
            return f"the line holds U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
    return ""


def _first_lookalike(node: Any, lines: list[str], dialect: Dialect) -> str | None:
    if "tableBody" in node:  # Examples
        return None if "tableHeader" in node else next((line for line in lines if "|" in line), None)
    steps = (*dialect.given_keywords, *dialect.when_keywords, *dialect.then_keywords, *dialect.and_keywords)
    steps = tuple(keyword for keyword in steps if keyword != "* ")  # In a description, that is a bullet.
    if "steps" in node:
        for line in lines:
            in_wrong_case = not node["steps"] and _plain(line).casefold().startswith(
                tuple(map(str.casefold, steps))
            )
            if in_wrong_case or _plain(line).startswith(steps):
                return line
        return None
    headings = (*dialect.scenario_keywords, *dialect.scenario_outline_keywords, *dialect.background_keywords)
    heading = re.compile(f"(?:{'|'.join(map(re.escape, headings))}) *:", re.IGNORECASE)
    for line, following in itertools.pairwise(lines):
        if _plain(following).startswith(steps) and (
            heading.match(_plain(line)) or (_indent(following) > _indent(line) and _resembles(line, headings))
        ):
            return line
    return None


def _resembles(line: str, headings: tuple[str, ...]) -> bool:
    """A heading that is misspelt or numbered, or lacks its colon."""
    opening, colon, _ = _plain(line).casefold().partition(":")
    keyword = opening if colon else opening.partition(" ")[0]
    return bool(difflib.get_close_matches(keyword, [each.casefold() for each in headings], cutoff=0.8))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _plain(line: str) -> str:
    """With ordinary spaces and colons, and without invisible characters."""
    visible = "".join(each for each in line if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).split())


def _nodes(parent: Any) -> Iterator[Any]:
    yield parent
    yield from parent.get("examples", ())
    for child in parent.get("children", ()):
        yield from _nodes(*child.values())
