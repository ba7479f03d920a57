"""Keeps the syntax tree of each feature file in pytest's cache, as Python keeps a module's bytecode."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from hashlib import blake2s
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pytest


class SavedTrees:
    """A file holds a packed tree behind a seal, which covers the tree, its source and the parser's version.

    So neither an edit, an upgrade, nor two workers that write at once can make a run take a wrong tree.
    """

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def get(self, uri: str, source: str) -> bytes | None:
        with suppress(OSError, PackageNotFoundError):
            if self._folder:
                data = (self._folder / _name(uri)).read_bytes()
                seal, packed = data[: blake2s.MAX_DIGEST_SIZE], data[blake2s.MAX_DIGEST_SIZE :]
                return packed if seal == self._seal(uri, source, packed) else None
        return None

    def save(self, uri: str, source: str, packed: bytes) -> None:
        with suppress(OSError, PackageNotFoundError):
            if self._folder:
                (self._folder / _name(uri)).write_bytes(self._seal(uri, source, packed) + packed)

    @cached_property
    def _folder(self) -> Path | None:
        with suppress(OSError):
            if cache := getattr(self._config, "cache", None):  # There is none with -p no:cacheprovider.
                return Path(cache.mkdir("gherkinreports-trees"))
        return None

    @cached_property
    def _versions(self) -> str:
        return f"{version('gherkin-official')} {version('pytest-gherkinreports')}"

    def _seal(self, uri: str, source: str, packed: bytes) -> bytes:
        made_from = "\0".join((self._versions, uri, source))
        return blake2s(_digest(made_from) + packed).digest()


def _name(uri: str) -> str:
    return _digest(uri).hex()[:32]


def _digest(text: str) -> bytes:
    return blake2s(text.encode(errors="surrogatepass")).digest()
