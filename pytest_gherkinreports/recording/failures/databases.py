"""Whether a database driver's error is about the connection or about one statement."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from .frames import Call

# A network error that rises through one of these is a database's.
PACKAGES = frozenset(
    {"asyncpg", "pg8000", "psycopg", "psycopg2", "pymongo", "pymysql", "redis", "sqlalchemy"}
)

_CONNECTION_ERRORS = frozenset(
    {
        "asyncpg.ConnectionDoesNotExistError",
        "psycopg2.PoolError",
        "pymongo.ConnectionFailure",
        "redis.ConnectionError",
        "redis.TimeoutError",
        "sqlalchemy.DisconnectionError",
        "sqlalchemy.TimeoutError",
    }
)
_POSTGRESQL_ERRORS = frozenset(
    {"asyncpg.InterfaceError", "asyncpg.PostgresError", "pg8000.Error", "psycopg.Error", "psycopg2.Error"}
)
# What the drivers themselves say, where the server has said nothing.
_NO_CONNECTION = (
    r"(?i)(?:connection|pool) (?:is |already )?clos(?:ed|ing)|closed database|no active connection"
    r"|network error|can't create a connection"
)
# Too many connections, a refused login, no such database, a shutdown or a kill, and the client's own.
_MYSQL_CONNECTION_CODES = (0, 1040, 1044, 1045, 1049, 1053, 1927, 2002, 2003, 2005, 2006, 2013, 2055)


def database_class(exception: BaseException, names: Collection[str], calls: Sequence[Call]) -> str | None:
    """`names` are those of its classes, and `calls` those since the user's code last ran."""
    lost = _is_connection_lost(exception, frozenset(names), calls)
    return None if lost is None else "db_connection" if lost else "db_statement"


def _is_connection_lost(exception: Any, names: frozenset[str], calls: Sequence[Call]) -> bool | None:
    """None if it is no database's error."""
    if names & _CONNECTION_ERRORS:
        return True
    if names & {"sqlalchemy.DBAPIError", "django.Error"}:
        # The driver's own error is their cause.
        return getattr(exception, "connection_invalidated", False) or None
    if names & _POSTGRESQL_ERRORS:
        if severity := _severity(exception):
            return severity != "ERROR"  # After FATAL or PANIC the server ends the session.
        unanswered = any(name.endswith(".OperationalError") for name in names)
        return unanswered or _says_no_connection(exception)
    if "asyncpg.InternalClientError" in names:
        # Its state between an error that the server sends unasked and the end of the connection.
        return "another operation (2)" in str(exception) or None
    if "sqlite3.Error" in names:
        code = getattr(exception, "sqlite_errorname", "")
        return code.startswith(("SQLITE_CANTOPEN", "SQLITE_NOTADB")) or (
            not code and _says_no_connection(exception)
        )
    if names & {"pymysql.Error", "MySQLdb.Error"}:
        return not exception.args or exception.args[0] in (*_MYSQL_CONNECTION_CODES, "Already closed")
    if "redis.ResponseError" in names:
        return False
    # The async drivers raise built-in exceptions too.
    if isinstance(exception, ValueError) and calls and calls[-1].package == "aiosqlite":
        return _says_no_connection(exception) or None
    if isinstance(exception, TimeoutError):
        functions = {call.function for call in calls if call.package == "asyncpg"}
        return bool(functions & {"connect", "_acquire"}) if functions else None
    return None


def _severity(exception: Any) -> str | None:
    """As PostgreSQL sent it, in English."""
    if hasattr(exception, "diag"):  # psycopg and psycopg2
        severity: str | None = exception.diag.severity_nonlocalized
    elif exception.args and isinstance(exception.args[0], dict):  # pg8000
        severity = exception.args[0].get("V")
    else:
        severity = getattr(exception, "severity_en", None)
    return severity


def _says_no_connection(exception: BaseException) -> bool:
    return bool(re.search(_NO_CONNECTION, str(exception)))
