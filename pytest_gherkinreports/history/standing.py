"""What the history file says today, without a new run: what fails, what is flaky, and how long tests take."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from ..formats.history import flaky_text, run_name
from ..model.history import FAILURES, OUTAGE, PASSES, SKIPPED
from ..model.problems import count
from . import rules
from .comparison import cause_text
from .matching import known_tests
from .rules import RECENT, Result
from .series import Series, stored_runs
from .store import Unusable, opened


class Standing:
    """The tests of one label on one branch."""

    def __init__(self, db: sqlite3.Connection, series: Series) -> None:
        self.series = series
        self.latest = series.own[0]
        known = known_tests(db)
        pasts: dict[int, list[Result]] = {id_: [] for id_ in known}
        series.extend(db, pasts)
        self.tests = [(known[id_], past) for id_, past in pasts.items() if past]
        self.tests.sort(key=lambda each: each[0].node_id)
        causes = {past[0].cause for _, past in self.tests}
        self._causes = {cause: cause_text(db, cause) for cause in causes if cause}

    def lines(self) -> Iterator[str]:
        run = self.latest.run
        where = ", ".join(filter(None, (run.label, run.branch and f"branch {run.branch}")))
        runs = count(len(self.series.own), "run")
        yield f"{where}{where and ': '}{runs}, the last on {run_name(run)}"
        failing = [(test, past) for test, past in self.tests if past[0].letter in FAILURES]
        yield f"{len(failing):,} failing"
        for test, past in failing:
            first = (rules.earlier_failures(past) or past[:1])[-1]
            yield f"  {test.node_id}{self._last_seen(past)}"
            yield f"    since {run_name(self.series.runs[first.run].run)}: {self._causes[past[0].cause or 0]}"
        judged = ((test, past, *rules.flakiness(past, self.series.commits)) for test, past in self.tests)
        flaky = sorted((each for each in judged if each[2]), key=lambda each: -each[3])
        yield f"{len(flaky):,} flaky"
        for test, past, signs, rate in flaky:
            yield f"  {test.node_id}{self._last_seen(past)}"
            yield f"    {rules.letters(past[RECENT - 1 :: -1])}  {flaky_text(signs, rate)}"

    def durations(self) -> Iterator[tuple[str, float]]:
        """The usual seconds of each test. Its failures count only if it has no pass, as they end early."""
        for test, past in self.tests:
            if test.kind != "collection":
                recent = past[:1] if past[0].letter == SKIPPED else past[:RECENT]
                passes = [each for each in recent if each.letter in PASSES]
                telling = passes or [each for each in recent if each.letter != OUTAGE] or recent
                yield test.node_id, max(1, round(median(each.microseconds for each in telling[:5]))) / 1e6

    def _last_seen(self, past: list[Result]) -> str:
        stored = self.series.runs[past[0].run]
        return "" if stored is self.latest else f" (last ran on {run_name(stored.run)})"


def standings(path: Path, *, label: str | None, branch: str | None, base: str) -> list[Standing]:
    """One for each label, unless one is given: on the given branch, or on that of the label's last run."""
    with opened(path, writing=False) as db:
        runs = [each for each in stored_runs(db) if not each.load and label in (None, each.run.label)]
        latest = {each.run.label: each for each in reversed(runs) if branch in (None, each.run.branch)}
        found = [Standing(db, Series(runs, latest[name], base)) for name in sorted(latest)]
    if not found:
        asked = [f"{kind} {name}" for kind, name in (("label", label), ("branch", branch)) if name]
        raise Unusable(f"the history file {path} has no run{' of ' if asked else ''}{' and '.join(asked)}")
    return found


def durations(found: list[Standing]) -> dict[str, float]:
    """As pytest-split reads them. Of several labels, the slowest counts."""
    return dict(sorted(entry for standing in found for entry in standing.durations()))
