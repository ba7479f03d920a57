"""One SQL statement, whichever driver runs it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ...model.evidence import Statement
from ..current import current_step, now
from .limits import SQL_CHARACTERS, add_statement, error_line, head

ROWS_SHOWN = 10
VALUES_SHOWN = 200
VALUE_CHARACTERS = 1_000

_NAME_QUOTES = "\"'`[] \t\r\n"
_INSERT = re.compile(r"\(([^()]*)\)\s*VALUES\s*(?=\()", re.IGNORECASE)
_TOKEN = re.compile(
    r"""'[^']*'|%%|[(),]
    |(?:\b(?P<column>\w+)["`\]]?\s*(?:[=<>!]{1,2}|\bI?LIKE\b)\s*)?(?P<placeholder>\?|%[sbt]|\$\d+)""",
    re.IGNORECASE | re.VERBOSE,
)


class Execution:
    """Times a statement, and adds it to the step once it has ended, one way or the other."""

    def __init__(self, sql: object, parameters: object = None, *, many: bool = False) -> None:
        self._step = current_step()
        self._statement = Statement("", now())
        if self._step:
            text = sql.decode(errors="replace") if isinstance(sql, bytes) else str(sql)
            self._statement.sql = head(text.strip(), SQL_CHARACTERS)
            with suppress(Exception):  # Showing a value runs its __str__.
                shown = _rows_text(text, parameters) if many else _row_text(text, parameters)
                self._statement.parameters = head(shown, SQL_CHARACTERS)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.end(error)

    def end(self, error: BaseException | None = None) -> None:
        # A thread may outlast its step, whose record is then closed.
        if self._step and (step := current_step()):
            self._statement.duration = now() - self._statement.start
            self._statement.error = error_line(error) if error else ""
            add_statement(step, self._statement)


def _rows_text(sql: str, rows: object) -> str:
    if not isinstance(rows, list | tuple):
        return "[rows from an iterator, which recording leaves alone]"
    more = [f"[… {len(rows) - ROWS_SHOWN:,} more rows …]"] if len(rows) > ROWS_SHOWN else []
    return ", ".join([_row_text(sql, row) for row in rows[:ROWS_SHOWN]] + more)


def _row_text(sql: str, row: Any) -> str:
    """JSON, with each value under its column's name: that is how masking knows a password."""
    if not isinstance(row, Mapping | list | tuple) or not row:
        return ""
    if isinstance(row, Mapping):
        named = list(row.items())
    else:
        columns = _columns(sql[: SQL_CHARACTERS * 4])
        named = [(columns.get(index) or index + 1, value) for index, value in enumerate(row[:VALUES_SHOWN])]
    fields = [f"{json.dumps(str(name))}: {_value_text(value)}" for name, value in named[:VALUES_SHOWN]]
    more = [f"[… {len(row) - VALUES_SHOWN:,} more …]"] if len(row) > VALUES_SHOWN else []
    return "{" + ", ".join(fields + more) + "}"


def _value_text(value: object) -> str:
    if isinstance(value, bytes | bytearray | memoryview):
        value = f"[{len(value):,} bytes]"
    elif not isinstance(value, int | float | None):
        value = head(str(value), VALUE_CHARACTERS)
    return json.dumps(value, ensure_ascii=False)


@lru_cache
def _columns(sql: str) -> dict[int, str]:
    """The column of each positional placeholder, in `column = ?` and `(columns) VALUES (?, ?)`."""
    insert = _INSERT.search(sql)
    inserted = dict(enumerate(insert[1].split(","))) if insert else {}
    columns: dict[int, str] = {}
    depth = position = count = 0
    for token in _TOKEN.finditer(sql):
        in_values = insert and token.start() >= insert.end()
        if placeholder := token["placeholder"]:
            index = int(placeholder[1:]) - 1 if placeholder[0] == "$" else count
            listed = inserted.get(position, "") if in_values and depth else ""
            columns[index] = token["column"] or listed.strip(_NAME_QUOTES)
            count += 1
        elif in_values:
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            position = position + (token[0] == "," and depth == 1) if depth else 0
    return columns
