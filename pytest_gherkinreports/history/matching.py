"""Finds each test of a run in the history file, also after its file has moved."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import json

from ..model.gherkin import Data
from ..model.identity import Identity, scenario_keys
from ..model.inventory import Census
from ..model.results import Test
from ..model.run import Run
from ..model.wording import full_name, name_suffix

Place = tuple[str, str]  # a file, and the rest of a test's identity as JSON


class Known(Data):
    """A row of the table `tests`."""

    kind: str
    node_id: str
    path: str
    name: str
    deleted: int = 0


class Match(Data):
    test: int
    moved_from: str = ""


def known_tests(db: sqlite3.Connection) -> dict[int, Known]:
    return {id_: Known(*row) for id_, *row in db.execute("SELECT * FROM tests")}


class Matcher:
    def __init__(self, db: sqlite3.Connection, run: Run) -> None:
        self._db = db
        self._run = run
        self._tests = known_tests(db)
        self._last_id = max(self._tests, default=0)
        # A test has a place in each file that it was ever in, since other branches may still have it there.
        self._places: dict[Place, tuple[int, int]] = {
            (path, key): (test, steps) for path, key, test, steps in db.execute("SELECT * FROM identities")
        }
        if not all(test in self._tests for test, _ in self._places.values()):
            raise sqlite3.DatabaseError("rows of the table tests are missing")
        self._paths = {test.path for test in run.tests}
        self._exists = cache(lambda path: os.path.exists(os.path.join(run.settings.root, path)))
        # A job that merges shards may have no checkout, and another runner's stream names none.
        self._sees_checkout = bool(run.settings.root) and any(map(self._exists, filter(None, self._paths)))

    def match(self, tests: Sequence[Test], identities: Sequence[Identity]) -> list[Match]:
        """Takes the tests of one label. Those that are not known yet are added."""
        places = list(self._places_of(identities))
        steps = dict(zip(places, map(_steps_digest, tests), strict=True))
        origins = self._origins(steps)
        taken: set[int] = set()
        matches: dict[int, Match] = {}
        # Should two places lead to one test, it stays with the file that had it last.
        for number in sorted(range(len(tests)), key=lambda number: not self._is_home(places[number])):
            place = places[number]
            origin = origins.get(place, "")
            id_, _ = self._places.get((origin or place[0], place[1]), (0, 0))
            if not id_ or id_ in taken:
                id_ = self._last_id = self._last_id + 1
                origin = ""
            taken.add(id_)
            matches[number] = Match(id_, origin)
            self._save(id_, tests[number], place, steps[place])
        return [matches[number] for number in range(len(tests))]

    def collected_well(self, tests: Sequence[Test]) -> list[int]:
        """The files and folders that once failed at collection, and now gave these tests."""
        failed = {test.node_id for test in tests if test.kind == "collection"}
        once = [(id_, each.node_id) for id_, each in self._tests.items() if each.kind == "collection"]
        return [
            id_
            for id_, node_id in once
            if node_id not in failed and any(_is_within(test.node_id, node_id) for test in tests)
        ]

    def gone(self, tests: Sequence[Test], matches: Sequence[Match]) -> list[int]:
        """The tests that are known to exist no more. A run that only left one out knows nothing."""
        features, present = self._run.features, {match.test for match in matches}
        census = Census(self._run.inventory, (test.node_id for test in tests))
        written = cache(lambda path: scenario_keys(features[path]))
        gone = set()
        for (path, key), (id_, _) in self._places.items():
            known = self._tests[id_]
            if id_ in present or known.path != path:
                continue
            if known.kind == "scenario" and path in features:
                rule, name, row, *_ = json.decode(key)
                deleted = (rule, name, tuple(map(tuple, row))) not in written(path)
            else:
                deleted = self._sees_checkout and not self._exists(path)
            if deleted or census.rules_out(known.node_id, known.kind == "scenario"):
                gone.add(id_)
        self._db.executemany("UPDATE tests SET deleted = 1 WHERE id = ? AND NOT deleted", zip(gone))
        return sorted(gone)

    def _places_of(self, identities: Iterable[Identity]) -> Iterator[Place]:
        """The last item of a key tells apart the tests that have one identity."""
        seen: Counter[Identity] = Counter()
        for identity in identities:
            yield identity.path, json.encode((*identity[1:], seen[identity])).decode()
            seen[identity] += 1

    def _is_home(self, place: Place) -> bool:
        return place in self._places and self._tests[self._places[place][0]].path == place[0]

    def _is_absent(self, path: str) -> bool:
        return path not in self._paths and not (self._sees_checkout and self._exists(path))

    def _origins(self, steps: dict[Place, int]) -> dict[Place, str]:
        """For new tests, the file that is gone and held most of the tests of theirs, with the same steps."""
        new = steps.keys() - self._places.keys()
        if not new:
            return {}
        holders: dict[tuple[str, int], list[str]] = defaultdict(list)
        for (path, key), (id_, digest) in self._places.items():
            if self._is_absent(path) and self._is_absent(self._tests[id_].path):
                holders[key, digest].append(path)
        shared = Counter(
            (path, former)
            for (path, key), digest in steps.items()
            for former in holders.get((key, digest), ())
        )
        size, former_size = Counter(path for path, _ in steps), Counter(path for path, _ in self._places)
        has_steps = {path for (path, _), digest in steps.items() if digest}
        moves: dict[str, str] = {}
        for path, former in sorted(shared, key=lambda pair: (-shared[pair], -_likeness(*pair), pair)):
            # A plain test is known only by its name, so most of the former file must have come along too.
            whole = size[path] if path in has_steps else max(size[path], former_size[former])
            if 2 * shared[path, former] > whole:
                moves.setdefault(path, former)
        return {(path, key): moves[path] for path, key in new if (moves.get(path), key) in self._places}

    def _save(self, id_: int, test: Test, place: Place, steps: int) -> None:
        name = full_name(test).removesuffix(name_suffix(test))
        known = Known(test.kind, test.node_id, test.path, name)
        if self._tests.get(id_) != known:
            self._tests[id_] = known
            row = id_, known.kind, known.node_id, known.path, known.name
            self._db.execute("REPLACE INTO tests VALUES (?, ?, ?, ?, ?, 0)", row)
        if self._places.get(place) != (id_, steps):
            self._places[place] = id_, steps
            self._db.execute("REPLACE INTO identities VALUES (?, ?, ?, ?)", (*place, id_, steps))


def _steps_digest(test: Test) -> int:
    """Of a scenario's own steps; 0 for a plain test."""
    texts = [step.gherkin.text for step in test.last.steps if step.gherkin and not step.gherkin.background]
    return zlib.crc32("\n".join(texts).encode())


def _likeness(path: str, other: str) -> int:
    """How many names two paths have in common. It pairs up files with the same tests that moved together."""
    return len(set(path.split("/")) & set(other.split("/")))


def _is_within(node_id: str, collector: str) -> bool:
    return collector in ("", ".") or node_id.startswith((f"{collector}/", f"{collector}::"))
