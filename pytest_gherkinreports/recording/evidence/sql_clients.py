"""Records psycopg, and SQLAlchemy over the drivers that are not recorded themselves."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from .patches import Patches
from .statements import Execution

__tracebackhide__ = True

Method = Callable[..., Any]
RECORDED_DRIVERS = ("aiosqlite", "psycopg")


def record_psycopg(module: Any, patches: Patches) -> None:
    def begin(original: Method, cursor: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Execution:
        named = dict(zip(("query", "params"), args, strict=False)) | kwargs
        query = named.get("query", named.get("statement", ""))
        if isinstance(query, module.sql.Composable):
            with suppress(Exception):  # Running it will say what is wrong.
                query = query.as_string(cursor)
        many = original.__name__ == "executemany"
        return Execution(query, named.get("params", named.get("params_seq")), many=many)

    def run(original: Method, cursor: Any, *args: Any, **kwargs: Any) -> Any:
        with begin(original, cursor, args, kwargs):
            return original(cursor, *args, **kwargs)

    async def run_async(original: Method, cursor: Any, *args: Any, **kwargs: Any) -> Any:
        with begin(original, cursor, args, kwargs):
            return await original(cursor, *args, **kwargs)

    for name in ("execute", "executemany", "stream", "copy"):
        patches.wrap(module.Cursor, name, run)
    patches.wrap(module.ServerCursor, "execute", run)
    for name in ("execute", "executemany"):
        patches.wrap_async(module.AsyncCursor, name, run_async)
    for name in ("stream", "copy"):
        patches.wrap(module.AsyncCursor, name, run)
    patches.wrap_async(module.AsyncServerCursor, "execute", run_async)


def record_sqlalchemy(module: Any, patches: Patches) -> None:
    running: WeakKeyDictionary[Any, Execution] = WeakKeyDictionary()

    def before(conn: Any, cursor: Any, statement: str, parameters: Any, executemany: bool, **_: Any) -> None:
        sqlite = sys.modules.get(f"{__package__}.sqlite")
        if conn.dialect.driver not in RECORDED_DRIVERS and not (sqlite and isinstance(cursor, sqlite.Cursor)):
            # A batched INSERT counts as "many", yet has one flat row.
            many = executemany and isinstance(parameters, list)
            running[conn] = Execution(statement, parameters, many=many)

    def after(conn: Any, error: BaseException | None = None, **_: Any) -> None:
        if conn is not None and (execution := running.pop(conn, None)):
            execution.end(error)

    def failed(context: Any) -> None:
        after(context.connection, context.original_exception)

    for event, listener, named in (
        ("before_cursor_execute", before, True),
        ("after_cursor_execute", after, True),
        ("handle_error", failed, False),
    ):
        module.event.listen(module.Engine, event, listener, named=named)
        patches.on_undo(partial(module.event.remove, module.Engine, event, listener))
