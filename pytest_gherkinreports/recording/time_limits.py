"""Keeps our own work from using up a test's time limit."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pytest

from ..clock import now

# The limit is put off, not lifted: our work calls the user's code, such as a __str__, which may hang.
_ALLOWANCE_SECONDS = 60


class _ThreadTimer(NamedTuple):
    settings: Any  # pytest-timeout's
    start: int


_THREAD_TIMER = pytest.StashKey[_ThreadTimer | None]()


class ThreadTimers:
    """A plugin that follows pytest-timeout's "thread" method, which is the only one on Windows."""

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item, settings: Any) -> None:
        if settings.method == "thread":
            item.stash[_THREAD_TIMER] = _ThreadTimer(settings, now())

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_cancel_timer(self, item: pytest.Item) -> None:
        item.stash[_THREAD_TIMER] = None


@contextmanager
def time_limit_put_off(item: pytest.Item | None) -> Iterator[None]:
    """After the block, the test has as much time left as it had before it."""
    timers = [(left, restart) for left, restart in _timers(item) if left > 0]
    for left, restart in timers:
        restart(left + _ALLOWANCE_SECONDS)
    try:
        yield
    finally:
        for left, restart in timers:
            restart(left)


def _timers(item: pytest.Item | None) -> Iterator[tuple[float, Callable[[float], object]]]:
    """The seconds that each has left, and a function that sets them."""
    if hasattr(signal, "getitimer"):  # pytest-timeout's "signal" method, or signal.alarm()
        left, interval = signal.getitimer(signal.ITIMER_REAL)
        if not interval:  # One that repeats is a profiler's.
            yield left, lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)
    if item and (timer := item.stash.get(_THREAD_TIMER, None)):

        def restart(seconds: float) -> None:
            item.config.hook.pytest_timeout_cancel_timer(item=item)
            item.config.hook.pytest_timeout_set_timer(
                item=item, settings=timer.settings._replace(timeout=seconds)
            )

        yield timer.settings.timeout - (now() - timer.start) / 1e9, restart
