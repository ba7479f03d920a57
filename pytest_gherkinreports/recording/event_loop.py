"""The one event loop that all async steps and hooks of a scenario share."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
from collections.abc import Awaitable
from typing import TypeVar

import pytest

from ..internals.fixtures import asyncio_runner
from ..internals.loops import no_running_loop
from .failures.classes import mark_as_input

Result = TypeVar("Result")


class EventLoop:
    def __init__(self, request: pytest.FixtureRequest | None) -> None:
        self._request = request
        self._runner: asyncio.Runner | None = None
        self._owned = False
        self._busy = False
        self._started: list[asyncio.Future[None]] = []

    def start(self, awaitable: Awaitable[None]) -> Awaitable[None]:
        """From within an async step: begins work that will end before the step does."""
        self._started.append(asyncio.ensure_future(awaitable))
        return self._started[-1]

    def run(self, awaitable: Awaitable[Result]) -> Result:
        __tracebackhide__ = True
        if self._busy:
            if inspect.iscoroutine(awaitable):
                awaitable.close()
            error = RuntimeError(
                "An async step cannot call() async steps. Make the calling step a plain def."
            )
            mark_as_input(error)
            raise error

        async def result() -> Result:
            try:
                return await awaitable
            finally:
                started, self._started = self._started, []
                if ours := [each for each in started if each.get_loop() is asyncio.get_running_loop()]:
                    await asyncio.wait(ours)

        context = contextvars.copy_context()
        self._busy = True
        try:
            with no_running_loop():
                return self._get_runner().run(result(), context=context)
        finally:
            self._busy = False
            # A context variable that one step sets holds for the next, as it does between plain steps.
            for variable, value in context.items():
                variable.set(value)

    def _get_runner(self) -> asyncio.Runner:
        if self._runner is None and self._request:
            self._runner = asyncio_runner(self._request)
        if self._runner is None:
            # With a factory, the runner leaves the thread's default loop alone.
            self._runner, self._owned = asyncio.Runner(loop_factory=asyncio.new_event_loop), True
            if self._request:
                self._request.addfinalizer(self.close)
        return self._runner

    def close(self) -> None:
        if self._runner and self._owned:
            with no_running_loop():
                self._runner.close()
        self._runner = None
