"""What can be known of a run before it is configured."""

from __future__ import annotations

import inspect


def is_xdist_worker() -> bool:
    """`workerinput` comes too late, and a run that a worker's test starts inherits its variables."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_prepareconfig":
        frame = frame.f_back
    return bool(frame and frame.f_back and frame.f_back.f_globals.get("__name__") == "__channelexec__")
