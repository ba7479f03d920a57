"""The command-line arguments that pytest itself cannot select by."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

_LINES = re.compile(r"((?:(?!::).)*\.feature(?:\.md)?)((?::\d+)+)")
_POSITION = re.compile(r"([^\[]*)::#(\d+)")


class Selector(NamedTuple):
    collect: str  # the part that pytest understands
    lines: tuple[int, ...] = ()  # cart.feature:12:30
    position: int | None = None  # test_login.py::#3, for a test whose id holds a secret

    @property
    def picks(self) -> bool:
        return bool(self.lines) or self.position is not None


def split_selector(argument: str) -> Selector:
    if found := _LINES.fullmatch(argument):
        return Selector(found[1], lines=tuple(map(int, found[2][1:].split(":"))))
    if found := _POSITION.fullmatch(argument):
        return Selector(found[1], position=int(found[2]))
    return Selector(argument)


def path_of(argument: str, start: Path) -> Path:
    """The file or folder that it names. As in pytest, the path is absolute, and links are not followed."""
    return Path(os.path.abspath(start / argument.partition("::")[0]))


def is_feature_file(name: str) -> bool:
    # macOS leaves "._cart.feature" beside a file on some disks, and editors leave ".#cart.feature".
    return name.endswith((".feature", ".feature.md")) and not name.startswith(("._", ".#"))
