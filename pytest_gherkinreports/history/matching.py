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
from ..model.inventory import Census, Listing, file_and_function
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

    def moved_to(self, path: str) -> Known:
        """A bound scenario keeps its node id, which names its module."""
        file, separator, rest = self.node_id.partition("::")
        return Known(self.kind, (path if file == self.path else file) + separator + rest, path, self.name)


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
        origins = self._follow_moves(steps)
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
            test = tests[number]
            name = full_name(test).removesuffix(name_suffix(test))
            self._save_test(id_, Known(test.kind, test.node_id, test.path, name))
            self._save_place(place, id_, steps[place])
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
        """The tests that are known to exist no more. A run that only left one out knows nothing.

        One that it left out, and that is now in another of its places, is filed under that.
        """
        features, present = self._run.features, {match.test for match in matches}
        census = Census(self._run.inventory, (test.node_id for test in tests))
        written = cache(lambda path: scenario_keys(features[path]))
        maybe_moved = cache(self._maybe_moved)

        def is_deleted(known: Known, key: str) -> bool:
            if known.kind == "scenario" and known.path in features:
                rule, name, row, *_ = json.decode(key)
                deleted = (rule, name, tuple(map(tuple, row))) not in written(known.path)
            else:
                deleted = self._sees_checkout and not (
                    self._exists(known.path) or known.path in maybe_moved()
                )
            return deleted or census.rules_out(known.node_id, known.kind == "scenario")

        left_out = [(*place, id_) for place, (id_, _) in self._places.items() if id_ not in present]
        gone = {
            id_
            for path, key, id_ in left_out
            if self._is_home((path, key)) and is_deleted(self._tests[id_], key)
        }
        for path, key, id_ in left_out:
            known = self._tests[id_]
            is_astray = path != known.path and (id_ in gone or self._is_absent(known.path))
            if is_astray and not self._is_absent(path) and not is_deleted(known.moved_to(path), key):
                self._save_test(id_, known.moved_to(path))
                gone.discard(id_)
        self._db.executemany("UPDATE tests SET deleted = 1 WHERE id = ? AND NOT deleted", zip(gone))
        return sorted(gone)

    def _maybe_moved(self) -> set[str]:
        """The files that, if they are missing, may be among those of which this run ran nothing."""
        sizes = Counter(each.path for each in self._tests.values() if not each.deleted)
        if self._run.settings.selected_by in ("node id", "--lf"):
            return set(sizes)
        seen = {file_and_function(each.node_id)[0] for each in self._tests.values()}
        unseen = {
            (os.path.splitext(file)[1], each.size)
            for file, each in self._run.inventory.items()
            if file not in seen
        }
        return {path for path, size in sizes.items() if (os.path.splitext(path)[1], size) in unseen}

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

    def _follow_moves(self, steps: dict[Place, int]) -> dict[Place, str]:
        """For new tests, the file that is gone and held most of the tests of theirs, with the same steps.

        The tests of that file that did not run get a place in the new one too.
        """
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
        if not shared:
            return {}
        size = Counter(path for path, _ in steps)
        held: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        for (path, key), entry in self._places.items():
            held[path][key] = entry
        has_steps = {path for (path, _), digest in steps.items() if digest}
        moves: dict[str, str] = {}
        for path, former in sorted(shared, key=lambda pair: (-shared[pair], -_likeness(*pair), pair)):
            if path in moves:
                continue
            same, whole = shared[path, former], size[path]
            if path not in has_steps:
                # A plain test is known only by its name, so most of the former file must have come along too.
                listing = self._run.inventory.get(path, Listing(0, {}))
                if listing.size > whole:  # Those that did not run count by their functions.
                    names = (
                        file_and_function(self._tests[id_].node_id)[1] for id_, _ in held[former].values()
                    )
                    same = max(same, (Counter(names) & Counter(listing.functions)).total())
                whole = max(whole, listing.size, len(held[former]))
            if 2 * same > whole:
                moves[path] = former
        for path, former in moves.items():
            for key, entry in held[former].items():
                if (path, key) not in self._places and (path, key) not in steps:
                    self._save_place((path, key), *entry)
        return {(path, key): moves[path] for path, key in new if path in moves and key in held[moves[path]]}

    def _save_test(self, id_: int, known: Known) -> None:
        if self._tests.get(id_) != known:
            self._tests[id_] = known
            row = id_, known.kind, known.node_id, known.path, known.name
            self._db.execute("REPLACE INTO tests VALUES (?, ?, ?, ?, ?, 0)", row)

    def _save_place(self, place: Place, id_: int, steps: int) -> None:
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
