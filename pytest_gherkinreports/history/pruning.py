"""Takes runs out of the history file. SQLite uses their room again."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable

from ..model.history import FAILED, OUTAGE
from .rules import Result
from .series import Stored, base_branch, stored_runs


def delete_runs(db: sqlite3.Connection, runs: Iterable[Stored]) -> None:
    ids = [(each.id,) for each in runs]
    db.executemany("DELETE FROM results WHERE run = ?", ids)
    db.executemany("DELETE FROM load_rows WHERE run = ?", ids)
    db.executemany("DELETE FROM runs WHERE id = ?", ids)


def delete_copies(db: sqlite3.Connection, run: Stored, results: Iterable[Result]) -> None:
    """Takes out of a run the results that another has too. A result is known by its time."""
    db.executemany(
        "DELETE FROM results WHERE run = ? AND test = ? AND microseconds = ? "
        f"AND replace(result, '{OUTAGE}', '{FAILED}') = ?",
        ((run.id, each.test, each.microseconds, each.letter) for each in results),
    )


def prune(db: sqlite3.Connection, keep: int, base: str) -> None:
    """Keeps the last runs of each series. A branch goes when the base has had as many runs without it."""
    everything = stored_runs(db)
    series: dict[tuple[str, str, str], list[Stored]] = {}
    for each in everything:
        series.setdefault((each.run.label, each.load, each.run.branch), []).append(each)
    base = base_branch(everything, base)
    doomed: list[Stored] = []
    for (label, load, _), runs in series.items():
        of_base = series.get((label, load, base), [])
        is_over = len(of_base) > keep and runs[0].moment < of_base[keep].moment
        doomed += runs if is_over else runs[keep:]
    if not doomed:
        return
    delete_runs(db, doomed)
    # In this order of tables, most tests cost one look-up, and no result is read in vain.
    db.execute(
        "DELETE FROM tests WHERE NOT EXISTS "
        "(SELECT 1 FROM runs CROSS JOIN results ON run = runs.id AND test = tests.id)"
    )
    db.execute("DELETE FROM identities WHERE test NOT IN (SELECT id FROM tests)")
    db.execute("DELETE FROM causes WHERE last_run < (SELECT min(id) FROM runs)")
