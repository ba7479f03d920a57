"""Keeps xdist's workers in step: they begin their load together, and what stops one stops all."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from typing import Any

import pytest

from ..clock import now
from ..model.load import SECOND
from .signals import interrupting, stopping_gently

_KEY = "gherkinreports-load"
_SILENCE = 30 * SECOND  # A worker speaks each second of a load.
_MEETINGS = 2  # The load begins after the last.


class Alone:
    """The company of a run without workers."""

    def __init__(self) -> None:
        self.stopped = False
        self.cause: BaseException | None = None  # for this process to raise in the end

    def meet(self, news: bytes) -> tuple[int, list[bytes]]:
        """Waits for the others. Returns this one's place and the news of all; no news if it was stopped."""
        return 0, [] if self.stopped else [news]

    def stop(self, cause: BaseException | None = None) -> bool:
        """False if it was stopped before."""
        first, self.stopped = not self.stopped, True
        self.cause = self.cause or cause
        return first

    def report(self) -> None:
        """This one has sent what it measured."""

    def leave(self) -> None:
        """This one's load is over."""


class Worker(Alone):
    def __init__(self, channel: Any) -> None:
        super().__init__()
        self._channel = channel
        self._answers: queue.SimpleQueue[tuple[int, list[bytes]]] = queue.SimpleQueue()
        self._interruption: str | None = None
        channel.setcallback(self._heard, endmarker=None)

    def meet(self, news: bytes) -> tuple[int, list[bytes]]:
        self._tell("meet", news)
        return (0, []) if self.stopped else self._answers.get()

    def stop(self, cause: BaseException | None = None) -> bool:
        """A signal handler calls this, so the controller is told later."""
        # xdist takes a worker that ends with an interruption for one that crashed.
        if isinstance(cause, KeyboardInterrupt | pytest.exit.Exception):
            is_first, self._interruption = self._interruption is None, self._interruption or _reason(cause)
            super().stop()
            return is_first
        return super().stop(cause)

    def report(self) -> None:
        self._tell("report", None)

    def leave(self) -> None:
        self._tell("leave", None)

    def _tell(self, kind: str, news: bytes | None) -> None:
        with suppress(OSError):  # The controller is gone, and the end of the channel stops the load.
            if self.stopped:
                self._channel.send(("stop", self._interruption))
            self._channel.send((kind, news))

    def _heard(self, answer: tuple[int, list[bytes]] | None) -> None:
        self.stopped |= answer is None
        self._answers.put(answer or (0, []))


def _reason(cause: BaseException) -> str:
    return (
        f"pytest.exit() was called: {cause.msg}" if isinstance(cause, pytest.exit.Exception) else str(cause)
    )


def company_of(config: pytest.Config) -> Alone:
    channel = getattr(config, "workerinput", {}).get(_KEY)
    return Worker(channel) if channel else Alone()


class Controller:
    """A plugin of xdist's controlling process. What a worker says arrives in one of execnet's threads."""

    def __init__(self, catch_up: Callable[[], None]) -> None:
        self._catch_up = catch_up
        self._lock = threading.RLock()
        self._channels: dict[str, Any] = {}
        self._news: dict[str, bytes] = {}
        self._meetings = 0
        self._last_heard: dict[str, int] = {}  # of those under load
        self._left: set[str] = set()
        self._stopped = self._was_signalled = False
        self._cause: BaseException | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        channel = node.workerinput[_KEY] = self._channels[node.gateway.id] = node.gateway.newchannel()
        channel.setcallback(partial(self._heard, node.gateway.id), endmarker=("gone", None))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if not self._channels:
            return (yield)
        try:
            with stopping_gently(self._signalled), interrupting(self._overdue):
                result = yield
            if self._cause:
                raise self._cause
        except session.Failed as failure:
            session.shouldfail = str(failure)
            raise
        finally:
            self._stop(None)
        return result

    def _signalled(self, cause: KeyboardInterrupt) -> bool:
        if self._was_signalled or not self._last_heard:
            return False
        self._was_signalled, self._cause = True, self._cause or cause
        return True

    def _overdue(self) -> BaseException | None:
        if self._was_signalled:
            self._stop(None)
        silent = [name for name, time in self._last_heard.copy().items() if now() - time > _SILENCE]
        if silent:
            self._stop(
                pytest.Session.Failed(f"the worker {silent[0]} has been silent for {_SILENCE // SECOND} s")
            )
        return self._cause if silent and len(silent) == len(self._last_heard) else None

    def _heard(self, worker: str, message: tuple[str, Any]) -> None:
        kind, news = message
        with self._lock:
            if kind == "meet" and not self._stopped:
                self._meet(worker, news)
            elif kind == "stop":
                self._stop(None if news is None else KeyboardInterrupt(news))
            elif kind == "report":
                self._last_heard[worker] = now()
            elif kind in ("leave", "gone"):
                if kind == "gone" and worker not in self._left:
                    self._stop(pytest.Session.Failed(f"the worker {worker} died"))
                self._left.add(worker)
                self._last_heard.pop(worker, None)
        if kind == "report":
            self._catch_up()

    def _meet(self, worker: str, news: bytes) -> None:
        self._news[worker] = news
        if len(self._news) == len(self._channels):
            everything = [self._news.pop(name) for name in self._channels]
            self._meetings += 1
            if self._meetings == _MEETINGS:
                self._last_heard = dict.fromkeys(self._channels, now())
            for place, channel in enumerate(self._channels.values()):
                _send(channel, (place, everything))

    def _stop(self, cause: BaseException | None) -> None:
        with self._lock:
            self._cause = self._cause or cause
            if not self._stopped:
                self._stopped = True
                for channel in self._channels.values():
                    _send(channel, None)


def _send(channel: Any, answer: object) -> None:
    with suppress(OSError):  # That worker is gone.
        channel.send(answer)
