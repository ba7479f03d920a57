"""The one event loop on which all async steps, hooks and fixtures of a load run take place.

A client that one of them opens is then good for all, from the first run to the last teardown. The runner
is not async: a thread hands each awaitable to the loop and waits, and a task runs the runner in a greenlet,
which it leaves to await.
"""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextvars import Context, copy_context
from types import MethodType
from typing import Any

from greenlet import getcurrent, greenlet

from ..recording.current import await_result
from ..recording.event_loop import EventLoop, Work

__tracebackhide__ = True

_Job = tuple[Work, Context, Future[tuple[Context, Any, BaseException | None]]]
_CLOSING_SECONDS = 1
_DONE = object()


class SharedLoop:
    """It runs in a thread of its own, from when it is first needed."""

    def __init__(self) -> None:
        self.running: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="gherkin-loop", daemon=True)

    def get(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self.running is None:
                self.running = asyncio.new_event_loop()
                self._thread.start()
            return self.running

    def spawn(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self.get())

    def close(self) -> None:
        if self.running:
            self.running.call_soon_threadsafe(self._closing.set)
            self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=self.get) as runner:
            runner.run(self._closing.wait())


class FromTask(EventLoop):
    """For code that as_task() runs."""

    def __init__(self) -> None:
        super().__init__(None)

    def close(self) -> None:
        """The task is its user's, and goes on."""

    def _wait_for(self, work: Work) -> Any:
        return getcurrent().parent.switch(work())


async def as_task(function: Callable[[], None]) -> None:
    child = greenlet(function)
    child.gr_context = getcurrent().gr_context
    awaitable = child.switch()
    while not child.dead:
        try:
            result = await awaitable
        except BaseException as error:
            awaitable = child.throw(type(error), error, error.__traceback__)
        else:
            awaitable = child.switch(result)


class FromThread(EventLoop):
    """All that it is given runs in one task, as a task group or timeout around a `yield` requires."""

    def __init__(self, loop: SharedLoop) -> None:
        super().__init__(None)
        self._loop = loop
        self._jobs: asyncio.Queue[_Job | None] | None = None
        self._task: Future[None] = Future()

    def close(self) -> None:
        if jobs := self._jobs:
            self._jobs = None
            self._loop.get().call_soon_threadsafe(jobs.put_nowait, None)

    def _wait_for(self, work: Work) -> Any:
        # A fixture's timeout or task group may have cancelled the task since its last job.
        if self._jobs is None or self._task.done():
            self._jobs = asyncio.Queue()
            self._task = self._loop.spawn(self._serve(self._jobs))
        job: _Job = (work, copy_context(), Future())
        self._loop.get().call_soon_threadsafe(self._jobs.put_nowait, job)
        try:
            context, result, error = job[2].result()
        except BaseException:  # Ctrl-C, or a time limit
            self._task.cancel()
            self.close()
            raise
        _adopt(context)
        if error:
            raise error
        return result

    async def _serve(self, jobs: asyncio.Queue[_Job | None]) -> None:
        while job := await jobs.get():
            work, context, outcome = job
            _adopt(context)
            result = error = None
            try:
                result = await work()
            except BaseException as raised:
                error = raised
            outcome.set_result((copy_context(), result, error))


def _adopt(context: Context) -> None:
    """A context variable that one step sets holds for the next, as it does between plain steps."""
    for variable, value in context.items():
        variable.set(value)


def is_async(function: Callable[..., object]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def as_plain_fixture(function: Callable[..., Any], own_loop: SharedLoop | None) -> Callable[..., Any]:
    """An async fixture as one that no plugin will move to another loop. A shared one needs `own_loop`."""
    if not is_async(function):
        return function
    if isinstance(function, MethodType):
        return MethodType(as_plain_fixture(function.__func__, own_loop), function.__self__)

    def fixture(*args: Any, **kwargs: Any) -> Iterator[Any]:
        bridge = own_loop and FromThread(own_loop)
        wait_for = bridge.run if bridge else await_result
        work = function(*args, **kwargs)
        try:
            if inspect.iscoroutine(work):
                yield wait_for(work)
            elif (value := wait_for(anext(work, _DONE))) is not _DONE:
                yield value
                if wait_for(anext(work, _DONE)) is not _DONE:
                    raise RuntimeError(f"The fixture {function.__name__} has more than one 'yield'")
        finally:
            if bridge:
                bridge.close()

    fixture.__name__, fixture.__module__ = function.__name__, function.__module__
    return fixture
