"""Opens the history file. All that is done with it is one transaction, so it is whole or not at all."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from msgspec import ValidationError

VERSION = 1
_APPLICATION_ID = b"GhRp"
_SQLITE = b"SQLite format 3\0"
_PATIENCE = 60  # seconds to wait for other runs


class Unusable(Exception):
    """Its text names the file and the reason. The file is as it was."""


@contextmanager
def opened(path: Path, *, writing: bool) -> Iterator[sqlite3.Connection]:
    """Without `writing`, the file must exist, and whatever is changed is taken back."""
    try:
        if path.exists() or not writing:
            _check_header(path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as db:
            # The file is then touched only during the commit.
            db.execute("PRAGMA cache_spill = OFF")
            db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            _prepare(db)
            yield db
            db.execute("COMMIT" if writing else "ROLLBACK")
    except (OSError, sqlite3.DatabaseError, ValidationError, Unusable) as error:
        raise Unusable(f"the history file {path} was left untouched: {_reason(error)}") from None


def _check_header(path: Path) -> None:
    """Not through SQLite, which may change another program's database just by opening it."""
    with path.open("rb") as file:
        header = file.read(72)
    if header and not (header.startswith(_SQLITE) and header[68:] == _APPLICATION_ID):
        raise Unusable("it is damaged, or no history of pytest-gherkinreports")


def _prepare(db: sqlite3.Connection) -> None:
    [(version,)] = db.execute("PRAGMA user_version")
    if version > VERSION:
        raise Unusable(
            f"a newer pytest-gherkinreports wrote it (version {version}); "
            f"this one reads up to version {VERSION}, so upgrade it"
        )
    if version:
        [(finding,)] = db.execute("PRAGMA quick_check(1)")
        if finding != "ok":
            raise sqlite3.DatabaseError(finding.splitlines()[-1])
        return
    # executescript() would end the transaction.
    for statement in files(__package__).joinpath("schema.sql").read_text(encoding="utf-8").split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}")
    db.execute(f"PRAGMA user_version = {VERSION}")


def _reason(error: Exception) -> str:
    if type(error) in (sqlite3.DatabaseError, ValidationError):
        return f"it is damaged ({error}); delete it to begin a new history"
    return (isinstance(error, OSError) and error.strerror) or str(error)
