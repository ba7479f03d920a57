"""A child that a test forks inherits every part of the reporter, and must act as none of them."""

from __future__ import annotations

import os
from typing import Protocol
from weakref import WeakSet


class Inherited(Protocol):
    def disown(self) -> None:
        """Lets go of the parent's files, channels and signals, and leaves them as they are."""


_parts: WeakSet[Inherited] = WeakSet()


def disown_in_children(part: Inherited) -> None:
    """A pytest run that a child starts makes parts of its own, which stay in force there."""
    _parts.add(part)


def _disown_all() -> None:
    while _parts:
        _parts.pop().disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
