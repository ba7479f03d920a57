"""Records sqlite3 through its connection and cursor factories.

Its trace callback has no times and no errors, and belongs to the user.
"""

from __future__ import annotations

import functools
import sqlite3
import sys
from typing import Any

from ..current import note_lost
from .patches import Patches
from .statements import Execution

__tracebackhide__ = True

FACTORY_POSITION = 5  # among the arguments of sqlite3.connect


class Cursor(sqlite3.Cursor):
    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        with Execution(sql, parameters):
            return super().execute(sql, parameters)

    def executemany(self, sql: str, rows: Any, /) -> Any:
        with Execution(sql, rows, many=True):
            return super().executemany(sql, rows)

    def executescript(self, script: str, /) -> Any:
        with Execution(script):
            return super().executescript(script)


class Connection(sqlite3.Connection):
    def cursor(self, factory: Any = sqlite3.Cursor) -> Any:
        return super().cursor(_recording(factory, Cursor))

    # sqlite3's own shortcuts call neither cursor() nor a factory.
    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return super().cursor(Cursor).execute(sql, parameters)

    def executemany(self, sql: str, rows: Any, /) -> Any:
        return super().cursor(Cursor).executemany(sql, rows)

    def executescript(self, script: str, /) -> Any:
        return super().cursor(Cursor).executescript(script)


class _Connect:
    """sqlite3.connect is a builtin. Unlike a function, it takes no `self` as a class's attribute."""

    def __init__(self, original: Any) -> None:
        functools.update_wrapper(self, original)
        self.__module__ = "sqlite3"  # where pickle finds it
        self._original = original

    def __reduce__(self) -> str:
        return "connect"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # coverage.py keeps its measurements in SQLite, and saves them while tests run.
        if sys._getframe(1).f_globals.get("__package__") != "coverage":
            if len(args) > FACTORY_POSITION:
                factory = _recording(args[FACTORY_POSITION], Connection)
                args = (*args[:FACTORY_POSITION], factory, *args[FACTORY_POSITION + 1 :])
            else:
                kwargs["factory"] = _recording(kwargs.get("factory", sqlite3.Connection), Connection)
        return self._original(*args, **kwargs)


def record_sqlite(patches: Patches) -> None:
    connect = _Connect(sqlite3.connect)
    for module in (sqlite3, sqlite3.dbapi2):
        patches.replace(module, "connect", connect)


def _recording(factory: Any, recorder: Any) -> Any:
    """The user's class with the recorder beneath it. A factory that is no class is left alone."""
    plain = recorder.__bases__[0]
    if factory is plain:
        return recorder
    if isinstance(factory, type) and issubclass(factory, plain) and not issubclass(factory, recorder):
        try:
            return _subclass(factory, recorder)
        except Exception as fault:  # from its __init_subclass__
            note_lost("The SQL of a connection", fault)
    return factory


@functools.lru_cache
def _subclass(factory: Any, recorder: Any) -> type:
    return type(factory.__name__, (factory, recorder), {"__module__": factory.__module__})
