"""Paths that stand for a stream: a pipe, a device or an open descriptor. They are only appended to."""

from __future__ import annotations

import errno
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

READER_WAIT_SECONDS = 10
_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/\d+(/task/\d+)?/fd")
_MOST_LINKS = 40


def is_stream(path: Path) -> bool:
    if not path.exists() or path.is_dir():
        return False
    return not path.is_file() or _descriptor_path(path) is not None or _own_descriptor(path) is not None


def open_stream(path: Path) -> BinaryIO:
    if (descriptor := _own_descriptor(path)) is not None:
        # Opened anew, a redirected file would get a position of its own, and be written over.
        return open(os.dup(descriptor), "wb")
    if path.is_fifo():
        return open(_once_read(path), "wb")
    return path.open("ab")


def _once_read(fifo: Path) -> int:
    """A plain open() would wait for a reader for ever."""
    for _ in range(READER_WAIT_SECONDS * 20):
        try:
            descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
            time.sleep(0.05)
        else:
            os.set_blocking(descriptor, True)
            return descriptor
    raise OSError(errno.ENXIO, f"nothing began to read this pipe within {READER_WAIT_SECONDS} s")


def _descriptor_path(path: Path) -> Path | None:
    """/dev/stdout is a link to a descriptor's path, which may in turn be a link to an ordinary file."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if _DESCRIPTOR_FOLDER.fullmatch(str(path.parent)):
            return path
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _own_descriptor(path: Path) -> int | None:
    """The one that the path names, or else standard output or error, if that is the same file."""
    named = _descriptor_path(path)
    for descriptor in [int(named.name)] if named and named.name.isdigit() else [1, 2]:
        with suppress(OSError):
            status = path.stat()
            # On Windows, every pipe and device has the number 0.
            if status.st_ino and os.path.samestat(os.fstat(descriptor), status):
                return descriptor
    return None
