"""The runs that one run is compared with, and each test's results in them."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping
from itertools import starmap

from msgspec import convert

from ..model.gherkin import Data
from ..model.history import GONE, PASSES, SKIPPED, PastRun
from .rules import RECENT, Result

RUN_COLUMNS = PastRun.__struct_fields__
_USUAL_BASES = ("main", "master")


class Stored(Data):
    """A row of the table `runs`."""

    id: int
    inputs: frozenset[str]  # the ids of the runs that were merged into it, or its own
    load: str  # the shape of its load
    run: PastRun

    @property
    def moment(self) -> tuple[int, int]:
        return self.run.start, self.id


def stored_runs(db: sqlite3.Connection) -> list[Stored]:
    """The newest first."""
    rows = db.execute(f"SELECT id, inputs, load, {', '.join(RUN_COLUMNS)} FROM runs ORDER BY start, id")
    return [
        Stored(
            id_,
            frozenset(inputs.split()),
            load,
            convert(dict(zip(RUN_COLUMNS, facts, strict=True)), PastRun, strict=False),
        )
        for id_, inputs, load, *facts in rows
    ][::-1]


def base_branch(runs: Iterable[Stored], wanted: str) -> str:
    return wanted or next((each.run.branch for each in runs if each.run.branch in _USUAL_BASES), "main")


class Series:
    """A branch's runs of one label and load, and behind them those of its base."""

    def __init__(self, runs: Iterable[Stored], like: Stored, base: str) -> None:
        alike = [each for each in runs if (each.run.label, each.load) == (like.run.label, like.load)]
        base = base_branch(alike, base)
        self._branch = like.run.branch
        self.own = [each for each in alike if each.run.branch == like.run.branch]
        self.base = [each for each in alike if each.run.branch == base != like.run.branch]
        self._began = (self.own[-1] if self.own else like).moment
        self.runs = {each.id: each for each in (like, *self.own, *self.base)}
        # A run with changes that were not committed tells nothing of its commit.
        self.commits = {
            id_: "" if each.run.modified else each.run.revision for id_, each in self.runs.items()
        }

    def line(self) -> list[Stored]:
        """Its own runs, and those of the base from before it began. The newest first."""
        return self.own + [each for each in self.base if not self.own or each.moment < self.own[-1].moment]

    def extend(self, db: sqlite3.Connection, pasts: Mapping[int, list[Result]]) -> None:
        """Adds to each test's results: the recent ones, and further back to a pass.

        A test that comes without a result gets none if it is gone.
        """
        wanted = dict(pasts)
        for stored in self.own:
            _extend(db, stored, wanted)
        # What the base did after the branch first ran a test is no part of that test's past here.
        waiting: dict[int, dict[int, list[Result]]] = {}
        for test, past in wanted.items():
            waiting.setdefault(past[-1].run if past else 0, {})[test] = past
        wanted = waiting.pop(0, {})
        for stored in sorted(self.runs.values(), key=lambda each: each.moment, reverse=True):
            wanted.update(waiting.get(stored.id, ()))
            if stored.run.branch != self._branch:
                # What the base deleted after the branch began is gone here only once a run here says so.
                _extend(db, stored, wanted, retires=stored.moment < self._began)


def _extend(
    db: sqlite3.Connection, stored: Stored, wanted: dict[int, list[Result]], *, retires: bool = True
) -> None:
    """Adds one run's results. A test that has enough is then no longer wanted."""
    if not wanted:
        return
    query = f"SELECT * FROM results WHERE run = {stored.id}"
    if 4 * len(wanted) < stored.run.total:
        query += f" AND test IN ({', '.join(map(str, wanted))})"
    for result in starmap(Result, db.execute(query)):
        if (past := wanted.get(result.test)) is None:
            continue
        if result.letter != GONE:
            past.append(result)
            if len(past) >= RECENT and (result.letter in PASSES or past[0].letter == SKIPPED):
                del wanted[result.test]
        elif retires and not past:
            del wanted[result.test]
