"""The names of HTTP endpoints."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

_LONGEST = 200
_given: ContextVar[str] = ContextVar("endpoint", default="")

_PATH = re.compile(r"(?:[a-zA-Z][\w+.-]*://[^/?#]*)?([^?#;]*)")
_EXTENSION = re.compile(r"(.+?)((?:\.[a-z][a-z\d]{1,4}){0,2})")
_ID = re.compile(
    r"""[\d\W_]*\d[\d\W_]*          # 42, 2024-01-31, 978-0-14-143958-7
      | .*(?:@|%40).*               # an e-mail address
      | .*[-_:]\d+ | \d+[-_].*      # order-17, 17-blue-shirt
      | (?!.*(?:sha|aes|rs|es|hs)\d{3}$)(?:\D*\d){3}.*  # three digits or more: a UUID, a hash, SKU123
      | (?=.*\d)(?:[\da-f]{6,}|[^\W_]{16,})             # a short hash, a token
      | (?-i:(?=.*\d)(?=.*[A-Z])[^\W_]{6,})             # aZ3kQp, X7KQPM
      | [a-z]+_(?=.*\d)[^\W_]{6,}                       # cus_Nffr5eKe""",
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w=+%-]{12,}")
_PIECE = re.compile(r"[vV]\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# It has a vowel, and no four consonants in a row.
_WORD = re.compile(r"(?i:(?=.*[aeiouy])(?!.*[^aeiouy]{4}))[A-Za-z][a-z]+|[vV]\d|API|ID|URL")


@contextmanager
def endpoint(name: str) -> Iterator[None]:
    """In a load run, counts the requests of the block under this name, such as "GET /users/{name}"."""
    if not (isinstance(name, str) and name.strip()):
        raise TypeError(f"endpoint() takes a name such as 'GET /users/{{name}}', not {name!r}")
    outer = _given.get()
    _given.set(name.strip()[:_LONGEST])
    try:
        yield
    finally:
        _given.set(outer)


def endpoint_name(method: str, url: str) -> str:
    return _given.get() or _folded(method, url)


@lru_cache(maxsize=1024)
def _folded(method: str, url: str) -> str:
    found = _PATH.match(url)
    assert found
    path = "/".join(map(_segment, found[1][: _LONGEST * 10].split("/")))
    return f"{method.upper()} /{path.removeprefix('/')}"[:_LONGEST]


def _segment(text: str) -> str:
    found = _EXTENSION.fullmatch(text)
    if not (found and (_ID.fullmatch(found[1]) or _is_token(found[1]))):
        return text
    return "{id}" if "@" in text or "%40" in text else "{id}" + found[2]


def _is_token(text: str) -> bool:
    """Random letters, which may be a secret. Unlike getUserById, they do not split into words."""
    pieces = _PIECE.findall(text) if _TOKEN.fullmatch(text) else []
    odd = sum(not _WORD.fullmatch(piece) for piece in pieces)
    return odd >= 3 or (odd == 2 and len(pieces) < 6)
