"""What a test's results say of it. docs/history.md states these rules, with examples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from statistics import median

from ..model.gherkin import Data
from ..model.history import FAILED, FAILURES, OUTAGE, PASSED, PASSES, RETRIED, SKIPPED, Change, Flakiness


class Result(Data):
    """A row of the table `results`."""

    run: int
    test: int
    letter: str
    microseconds: int
    cause: int | None


# One test's results, the newest first. The first is the one that is judged.
Past = Sequence[Result]

RECENT = 20
# A test keeps changing if it went from pass to failure, or back, so often within so many results.
_CHANGES_WITHIN = ((4, 10), (5, RECENT))

_FEWEST_DURATIONS = 5
_SLOWER_TIMES = 1.5
_SLOWER_BY = 100_000  # microseconds
_FEWEST_FOR_PACE = 20
_PACE_COSTS = 1_000_000  # microseconds


def letters(past: Past) -> str:
    return "".join([each.letter for each in past])


def change(results: str) -> Change:
    now, before = results[0], results[1:].lstrip(SKIPPED)[:1]
    if now == SKIPPED:
        return "unchanged" if results[1:] else "new"
    if not before:
        return "new"
    if now in FAILURES:
        return "still_failing" if before in FAILURES else "broken"
    return "fixed" if before in FAILURES else "unchanged"


def earlier_failures(past: Past) -> list[Result]:
    """Those between its last pass and now, the newest first."""
    return [
        each for each in takewhile(lambda each: each.letter not in PASSES, past[1:]) if each.letter != SKIPPED
    ]


def changed_cause(past: Past) -> int | None:
    """How a test that is still failing failed before, if in another way. An outage in between is left out."""
    failures = earlier_failures(past)
    before = next(
        (each for each in failures if each.letter == FAILED or past[0].letter == OUTAGE), failures[0]
    )
    return None if before.cause == past[0].cause else before.cause


def flakiness(past: Past, commits: Mapping[int, str]) -> tuple[tuple[Flakiness, ...], float]:
    """Why it is flaky, and the share of its recent results that show it. `commits` is by run."""
    telling = [each for each in past[:RECENT] if each.letter not in (SKIPPED, OUTAGE)]
    failed = [each.letter == FAILED for each in telling]
    retried = sum(each.letter == RETRIED for each in telling)
    passed_on = {commits[each.run] for each in telling if each.letter in PASSES} - {""}
    contradicted = sum(each.letter == FAILED and commits[each.run] in passed_on for each in telling)
    changing = _keeps_changing(failed)
    signs: dict[Flakiness, int] = {"retry": retried, "same_commit": contradicted, "changing": changing}
    flakes = retried + (sum(failed) if changing else contradicted)
    return tuple(sign for sign in signs if signs[sign]), round(flakes / max(1, len(telling)), 3)


def _keeps_changing(failed: list[bool]) -> bool:
    changes = [place for place, (one, other) in enumerate(pairwise(failed)) if one != other]
    return any(
        last - first + 2 <= within
        for times, within in _CHANGES_WITHIN
        for first, last in zip(changes, changes[times - 1 :], strict=False)
    )


def felled_by_outage(
    pasts: Sequence[Past], unreachable: Sequence[Sequence[int]], unwritten: set[int]
) -> set[int]:
    """Which tests of a run failed for a reason that is not theirs. All are positions in `pasts`.

    `unreachable` has, for each server, the tests that could not reach it. `unwritten` are those that failed
    on their own text, as with an undefined step.
    """
    ran = sum(past[0].letter != SKIPPED for past in pasts)
    failed = {number for number, past in enumerate(pasts) if past[0].letter == FAILED} - unwritten
    # A test that was failing already is no sign of an outage, however many there are.
    fell = {number for number in failed if letters(pasts[number][1:]).lstrip(SKIPPED + OUTAGE)[:1] != FAILED}
    if (len(fell) >= 5 and 2 * len(fell) > ran) or len(fell) == ran >= 3:
        return failed
    enough = min(10, ran, max(2, ran / 5))
    return {number for tests in unreachable if len(fell.intersection(tests)) >= enough for number in tests}


def slowdowns(pasts: Sequence[Past]) -> tuple[dict[int, int], float | None]:
    """The usual microseconds of each slower test, by position; and the pace of the run, if that is news."""
    timed = {}
    for number, past in enumerate(pasts):
        if past[0].letter == PASSED:
            before = sorted([each.microseconds for each in past[1:RECENT] if each.letter == PASSED])
            if (size := len(before)) >= _FEWEST_DURATIONS:
                low, high = before[size // 4], before[-1 - size // 4]
                usual = max(1, before[size // 2])
                limit = max(high + 3 * (high - low), _SLOWER_TIMES * usual, usual + _SLOWER_BY)
                timed[number] = past[0].microseconds, usual, limit
    # A slow machine slows all tests alike. That is said once, and not of each.
    pace = 1.0
    if len(timed) >= _FEWEST_FOR_PACE:
        pace = max(pace, median([now / usual for now, usual, _ in timed.values()]))
    slower = {
        number: usual for number, (now, usual, limit) in timed.items() if now > limit + (pace - 1) * usual
    }
    is_news = pace >= _SLOWER_TIMES and sum(now - usual for now, usual, _ in timed.values()) >= _PACE_COSTS
    return slower, round(pace, 1) if is_news else None
