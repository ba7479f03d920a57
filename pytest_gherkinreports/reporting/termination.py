"""Writes the reports when SIGTERM arrives, and then lets it end the process as it would have."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable
from types import FrameType, TracebackType


class Terminated(KeyboardInterrupt):
    """Never raised: it only tells where the signal found the running test."""


class Termination:
    """As a context manager, it holds the signal back, so that no record is left half written."""

    def __init__(self, last_words: Callable[[Terminated], None]) -> None:
        self._last_words = last_words
        self._holds = 0
        self._due: Terminated | None = None

    def install(self) -> None:
        if (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
        ):
            signal.signal(signal.SIGTERM, self._handle)
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(after_in_child=self.uninstall)

    def uninstall(self) -> None:
        if signal.getsignal(signal.SIGTERM) == self._handle:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def __enter__(self) -> None:
        self._holds += 1

    def __exit__(self, *exception: object) -> None:
        self._holds -= 1
        if self._due and not self._holds:
            self._terminate(self._due)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if signal.getsignal(signal.SIGTERM) != self._handle:
            return  # The user's handler passes the signal on to the one before it, and stays in charge.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        traceback = None
        while frame:
            traceback = TracebackType(traceback, frame, frame.f_lasti, frame.f_lineno)
            frame = frame.f_back
        self._due = Terminated("the process received SIGTERM").with_traceback(traceback)
        if not self._holds:
            self._terminate(self._due)

    def _terminate(self, cause: Terminated) -> None:
        self._due = None
        try:
            self._last_words(cause)
        finally:
            signal.raise_signal(signal.SIGTERM)
            os._exit(128 + signal.SIGTERM)  # Process 1 of a container is not ended by that.
