"""The recording that is going on, for code that steps, fixtures and hooks call."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import TYPE_CHECKING, TypeVar

from ..clock import now
from ..internals.fixtures import active_values, request_of

if TYPE_CHECKING:
    from ..model.results import Step
    from .attempt import Recording

__all__ = ["await_result", "current_recording", "current_step", "fixture_values", "now", "recordings"]

Result = TypeVar("Result")

# One for the whole process, so that a step's threads reach it. It is a stack since a test may run pytest.
recordings: list[Recording] = []


def current_recording() -> Recording | None:
    return next(reversed(recordings), None)


def current_step() -> Step | None:
    """The innermost open step."""
    recording = current_recording()
    return recording.innermost().step if recording else None


def fixture_values() -> list[object]:
    """The values of the running test's fixtures, target_fixture values included, newest last."""
    recording = current_recording()
    request = request_of(recording.item) if recording else None
    return list(active_values(request).values()) if request else []


def await_result(awaitable: Awaitable[Result]) -> Result:
    """Runs it on the event loop of the running test."""
    __tracebackhide__ = True
    return recordings[-1].loop.run(awaitable)
