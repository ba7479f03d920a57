"""Signals during a load run. Only the main thread gets them, so in any other these do nothing."""

from __future__ import annotations

import _thread
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from os import getpid
from types import FrameType

__tracebackhide__ = True

_REASONS = {signal.SIGINT: "", signal.SIGTERM: "the process received SIGTERM"}
_LOOK_SECONDS = 0.1
_REPEAT_SECONDS = 2


@contextmanager
def _handling(number: signal.Signals, handle: Callable[[], bool]) -> Iterator[None]:
    """A signal for which `handle` returns False has its usual effect."""
    before, process = signal.getsignal(number), getpid()
    if threading.current_thread() is not threading.main_thread() or before is None:
        yield
        return

    def handler(number: int, frame: FrameType | None) -> None:
        # A step may fork a child, which must end when it is told to.
        if (getpid() != process or not handle()) and before is not signal.SIG_IGN:
            signal.signal(number, before)
            try:
                signal.raise_signal(number)
            finally:
                signal.signal(number, handler)

    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@contextmanager
def stopping_gently(stop: Callable[[KeyboardInterrupt], bool]) -> Iterator[None]:
    """Ctrl-C and SIGTERM call `stop`, which returns whether it has taken care of them."""
    with ExitStack() as stack:
        for number, reason in _REASONS.items():
            stack.enter_context(_handling(number, partial(stop, KeyboardInterrupt(reason))))
        yield


@contextmanager
def interrupting(overdue: Callable[[], BaseException | None]) -> Iterator[None]:
    """Raises in the block whatever `overdue` returns, also while it waits for a socket or a lock.

    It does so again every two seconds, since the clean-up that follows may hang too.
    """
    due: list[BaseException] = []
    ended, lock, main = threading.Event(), threading.Lock(), threading.get_ident()

    def handle() -> bool:
        if not due:
            return False
        error = due.pop()
        if not ended.is_set():
            raise error
        return True

    def watch() -> None:
        while not ended.wait(_LOOK_SECONDS):
            if error := overdue():
                with lock:
                    if not ended.is_set():
                        due[:] = [error]
                        _send_interrupt(main)
                ended.wait(_REPEAT_SECONDS)

    with _handling(signal.SIGINT, handle):
        if threading.current_thread() is threading.main_thread():
            threading.Thread(target=watch, name="gherkin-limit", daemon=True).start()
        try:
            yield
        finally:
            with lock:
                ended.set()


def _send_interrupt(thread: int) -> None:
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(thread, signal.SIGINT)
    else:  # On Windows, this takes effect only when the call that is waiting returns.
        _thread.interrupt_main()
