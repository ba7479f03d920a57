"""Compares a finished run with the history file, and then adds it."""

from __future__ import annotations

import sqlite3
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple, replace

from ..model.causes import find_causes, fingerprint, first_failure
from ..model.headlines import headline
from ..model.history import (
    FAILED,
    GONE,
    OUTAGE,
    PASSED,
    RETRIED,
    SKIPPED,
    History,
    LoadComparison,
    PastRun,
    TestHistory,
)
from ..model.identity import Identity, identities, inputs_of
from ..model.results import Test
from ..model.run import Run
from ..model.servers import CONNECTION_CLASSES
from . import rules
from .loads import add_load, compare_load, shape_of
from .matching import Matcher
from .pruning import delete_copies, delete_runs, prune
from .rules import RECENT, Result
from .series import RUN_COLUMNS, Series, Stored, stored_runs
from .store import Unusable, opened

_TREND = 60  # runs
_LETTERS = {"passed": PASSED, "flaky": RETRIED, "failed": FAILED}


class Judged(NamedTuple):
    """The tests of one label. Until all are judged, a TestHistory names runs by their ids in the file."""

    stored: Stored
    series: Series
    tests: list[tuple[Test, TestHistory]]
    pace: float | None
    load: LoadComparison | None


def remember(run: Run, path: Path, *, base: str = "", keep: int | None = None) -> None:
    """Gives the run and its tests their `history`. Raises Unusable, and has then changed nothing."""
    if run.settings.dry_run or not run.tests:
        return
    writing = run.settings.masked
    if not writing and not path.exists():
        raise Unusable(f"the history file {path} was not made, since masking is off")
    by_label: dict[str, list[tuple[Test, Identity]]] = {}
    for test, identity in zip(run.tests, identities(run), strict=True):
        label = "/".join(filter(None, (run.settings.label, test.label)))
        by_label.setdefault(label, []).append((test, identity))
    with opened(path, writing=writing) as db:
        comparison = _Comparison(db, run, base)
        judged = [comparison.add(label, *zip(*pairs, strict=True)) for label, pairs in by_label.items()]
        if keep:
            prune(db, keep, base)
    run.history = _history(judged)
    for each in judged:
        for test, history in each.tests:
            test.history = history


class _Comparison:
    def __init__(self, db: sqlite3.Connection, run: Run, base: str) -> None:
        self._db = db
        self._run = run
        self._base = base
        self._inputs = frozenset(inputs_of(run))
        self._causes: dict[str, int] = {}  # by fingerprint
        self._stored = stored_runs(db)
        self._unused_ids = count(1 + max((each.id for each in self._stored), default=0))
        self._matcher = Matcher(db, run)

    def add(self, label: str, tests: tuple[Test, ...], identities: tuple[Identity, ...]) -> Judged:
        related = [each for each in self._stored if each.run.label == label and each.inputs & self._inputs]
        # The same run again, its shards, or a merge that holds it.
        repeats = [each for each in related if each.inputs <= self._inputs or each.inputs > self._inputs]
        is_held = any(each.inputs > self._inputs for each in repeats)
        id_ = next((each.id for each in repeats if each.inputs == self._inputs), 0) or next(self._unused_ids)
        stored = Stored(id_, self._inputs, shape_of(self._run.load), _past_run(self._run, label, tests))
        earlier = (each for each in self._stored if each.moment < stored.moment and each not in repeats)
        series = Series(earlier, stored, self._base)

        matches = self._matcher.match(tests, identities)
        pasts = [[self._result(id_, match.test, test)] for test, match in zip(tests, matches, strict=True)]
        # A server that runs only the failed shards again merges them with the others' first results.
        for each in related:
            if each not in repeats and not is_held:
                delete_copies(self._db, each, (past[0] for past in pasts))
        series.extend(self._db, {past[0].test: past for past in pasts})
        unwritten = {number for number, test in enumerate(tests) if test.failure_class == "input"}
        for number in rules.felled_by_outage(pasts, _unreachable(tests), unwritten):
            pasts[number][0].letter, stored.run.outage = OUTAGE, True

        histories = [self._judge(past, series) for past in pasts]
        slower, pace = rules.slowdowns(pasts)
        for number, usual in slower.items():
            histories[number].usual_duration = usual * 1000
        for history, match in zip(histories, matches, strict=True):
            history.moved_from = match.moved_from

        load = compare_load(self._db, self._run.load, series) if self._run.load else None

        if not is_held:
            delete_runs(self._db, repeats)
            # Only this series learns that a test is gone, and only once: another branch may still have it.
            gone: dict[int, list[Result]] = {test: [] for test in self._matcher.gone(tests, matches)}
            series.extend(self._db, gone)
            letters = {test: GONE for test, past in gone.items() if past}
            letters |= dict.fromkeys(self._matcher.collected_well(tests), PASSED)
            others = [Result(id_, test, letter, 0, None) for test, letter in letters.items()]
            self._insert(stored, [past[0] for past in pasts] + others)
        return Judged(stored, series, list(zip(tests, histories, strict=True)), pace, load)

    def _result(self, run_id: int, test_id: int, test: Test) -> Result:
        letter = _LETTERS.get(test.verdict, SKIPPED)
        cause = self._cause(run_id, test) if letter == FAILED else None
        return Result(run_id, test_id, letter, test.last.duration // 1000, cause)

    def _cause(self, run_id: int, test: Test) -> int:
        if (key := fingerprint(test)) not in self._causes:
            text = headline(failure) if (failure := first_failure(test)) else test.last.reason
            self._db.execute(
                "INSERT INTO causes VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (fingerprint) "
                "DO UPDATE SET headline = excluded.headline, last_run = max(last_run, excluded.last_run)",
                (key, test.failure_class, text, run_id),
            )
            [(self._causes[key],)] = self._db.execute("SELECT id FROM causes WHERE fingerprint = ?", (key,))
        return self._causes[key]

    def _judge(self, past: list[Result], series: Series) -> TestHistory:
        results = rules.letters(past)
        recent = past[RECENT - 1 :: -1]
        history = TestHistory(
            rules.change(results), results[RECENT - 1 :: -1], tuple([each.run for each in recent])
        )
        if history.change in ("still_failing", "fixed"):
            history.since = rules.earlier_failures(past)[-1].run
        if history.change == "still_failing" and (cause := rules.changed_cause(past)):
            history.earlier_cause = cause_text(self._db, cause)
        if FAILED in results or RETRIED in results:
            history.flaky, history.flaky_rate = rules.flakiness(past, series.commits)
        return history

    def _insert(self, stored: Stored, results: list[Result]) -> None:
        row = (stored.id, " ".join(sorted(stored.inputs)), stored.load, *astuple(stored.run))
        columns = ", ".join(("id", "inputs", "load", *RUN_COLUMNS))
        self._db.execute(f"INSERT INTO runs ({columns}) VALUES ({', '.join('?' * len(row))})", row)
        # In the order of the table, which then fills its pages.
        self._db.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?)", sorted(map(astuple, results)))
        if self._run.load and not self._run.ending.stopped:  # A load that was cut short is no yardstick.
            add_load(self._db, self._run.load, stored.id)


def cause_text(db: sqlite3.Connection, cause: int) -> str:
    [(failure_class, text)] = db.execute("SELECT class, headline FROM causes WHERE id = ?", (cause,))
    return str(text or failure_class)


def _past_run(run: Run, label: str, tests: tuple[Test, ...]) -> PastRun:
    where = run.environment
    counts = Counter(_LETTERS.get(test.verdict, SKIPPED) for test in tests)
    return PastRun(
        *(run.start, run.duration, label, where.branch, where.revision, where.modified),
        *(where.build_number, where.ci_url),
        *(counts[PASSED], counts[RETRIED], counts[FAILED], counts[SKIPPED]),
    )


def _unreachable(tests: tuple[Test, ...]) -> list[list[int]]:
    numbers = [number for number, test in enumerate(tests) if test.failure_class in CONNECTION_CLASSES]
    causes = find_causes([tests[number] for number in numbers])
    return [[numbers[place] for place in cause.tests] for cause in causes]


def _history(judged: list[Judged]) -> History:
    """Lists the runs that a report needs, and makes each test name them by their positions in that list."""
    histories = [history for each in judged for _, history in each.tests]
    lines = {history.runs for history in histories}  # Most tests share one.
    needed = {id_ for line in lines for id_ in line} | {history.since for history in histories}
    needed.update(stored.id for each in judged for stored in each.series.line()[: _TREND - 1])
    load = next((each.load for each in judged if each.load), None)
    needed.add(load.run if load else None)
    runs = [stored for each in judged for stored in each.series.runs.values() if stored.id in needed]
    runs.sort(key=lambda stored: stored.moment)
    positions = {stored.id: position for position, stored in enumerate(runs)}
    renamed = {line: tuple(positions[id_] for id_ in line) for line in lines}
    for history in histories:
        history.runs = renamed[history.runs]
        history.since = history.since and positions[history.since]
    branch = judged[0].stored.run.branch
    return History(
        tuple(stored.run for stored in runs),
        tuple(positions[each.stored.id] for each in judged),
        next((stored.run.branch for stored in runs if stored.run.branch != branch), ""),
        max((each.pace for each in judged if each.pace), default=None),
        load and replace(load, run=positions[load.run]),
    )
