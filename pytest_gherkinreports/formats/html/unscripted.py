"""What the page shows where scripts are blocked: plain text, within limits that keep the file small."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...model.results import Test
from ...model.wording import cut, failure_text
from .shapes import CauseData

_MOST_CAUSES = 200
_MOST_TRACES = 200
_MOST_NAMES = 1000
_MOST_OTHERS = 200
LONGEST_TRACE = 4000


class PlainCause(NamedTuple):
    cause: CauseData
    tests: list[tuple[Test, str]]  # each with its trace, or ""


class Unscripted(NamedTuple):
    causes: list[PlainCause]
    failures_left_out: int
    others: list[Test]
    others_left_out: int


def unscripted(tests: Sequence[Test], causes: Sequence[CauseData]) -> Unscripted:
    shown = []
    # The first test of each cause has its name and trace; the rest share what is left of each limit.
    names_left = _MOST_NAMES - len(causes[:_MOST_CAUSES])
    traces_left = _MOST_TRACES - len(causes[:_MOST_CAUSES])
    for cause in causes[:_MOST_CAUSES]:
        named = [tests[number] for number in cause.tests[: 1 + names_left]]
        traced = min(len(named), 1 + traces_left)
        names_left -= len(named) - 1
        traces_left -= traced - 1
        traces = [(test, _trace(test) if index < traced else "") for index, test in enumerate(named)]
        shown.append(PlainCause(cause, traces))
    others = [test for test in tests if not test.red]
    return Unscripted(
        shown,
        sum(len(cause.tests) for cause in causes[_MOST_CAUSES:]),
        others[:_MOST_OTHERS],
        len(others[_MOST_OTHERS:]),
    )


def _trace(test: Test) -> str:
    return cut("\n\n".join(failure_text(test, failure) for failure in test.last.failures()), LONGEST_TRACE)
