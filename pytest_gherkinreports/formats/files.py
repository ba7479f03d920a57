"""The one owner of report files: a report is empty or whole, never half written."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from . import FORMATS, PER_FEATURE
from .sidecars import remove_sidecars

if TYPE_CHECKING:
    from ..model.run import Run


def is_per_feature(format_name: str, path: Path) -> bool:
    return format_name == "cucumber-json" and PER_FEATURE in str(path)


def clear(format_name: str, path: Path) -> None:
    """Leaves an empty report, and removes the files that an earlier one wrote beside it."""
    remove_sidecars(path)
    if not is_per_feature(format_name, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() or not path.exists():
            path.write_bytes(b"")


def publish(run: Run, format_name: str, path: Path) -> None:
    """Writes one report over a cleared path. If that fails, the report stays empty."""
    writer = import_module(f".{FORMATS[format_name].module}", __package__)
    if is_per_feature(format_name, path):
        writer.write_per_feature(run, path)
    else:
        with replacing(path) as out:
            writer.write(run, out, path)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as out:
            yield out
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
