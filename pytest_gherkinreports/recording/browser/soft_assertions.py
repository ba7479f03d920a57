"""Playwright's `expect.soft`: the step fails and the scenario goes on. pytest-playwright raises later."""

from __future__ import annotations

from itertools import dropwhile, takewhile
from traceback import walk_stack
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, NamedTuple

from ...model.results import Step
from ..current import current_recording
from ..failures.frames import module_of, owner_of
from .screenshots import capture_failure

if TYPE_CHECKING:
    from ..attempt import Recording


class SoftFailure(NamedTuple):
    error: AssertionError
    time: int
    steps: list[Step]  # the finished ones that it happened in, innermost first


def note_soft_failure(error: AssertionError, innermost: FrameType) -> None:
    """The error was never raised, so this also gives it a traceback."""
    frames = (frame for frame, _ in walk_stack(innermost))
    callers = dropwhile(lambda frame: module_of(frame).startswith("playwright."), frames)
    for frame in takewhile(lambda frame: owner_of(frame) in ("user", "library"), callers):
        error.__traceback__ = TracebackType(error.__traceback__, frame, frame.f_lasti, frame.f_lineno)
    if recording := current_recording():
        recording.soft_failures.append(SoftFailure(error, recording.now(), []))


def fail_softly(recording: Recording, step: Step) -> None:
    """Fails a step that has just finished, if a soft assertion failed in it."""
    within = [each for each in recording.soft_failures if each.time >= step.start]
    if not within:
        return
    own = [each for each in within if not each.steps]
    for each in within:
        each.steps.append(step)
    has_picture = step.status == "failed"
    step.status = "failed"
    with recording.own_work(step, "A soft assertion"):
        describe = recording.tools.describer.describe
        if len(within) == len(own) == 1 and not step.error:
            step.error = describe(own[0].error)
        else:
            step.children += tuple(
                Step("nested", "failed", each.time, name="soft assertion", error=describe(each.error))
                for each in own
            )
        if own and not has_picture and recording.tools.has_reports:
            capture_failure(step)


def recognise_soft_failures(recording: Recording, raised: BaseException) -> None:
    """pytest-playwright raises one of them, or a group of them all and the failure that ended the test."""
    members = raised.exceptions if isinstance(raised, BaseExceptionGroup) else (raised,)
    soft = {id(each.error): each.steps[::-1] for each in recording.soft_failures}
    places = [soft.get(id(each)) or recording.steps_that_raised(each) for each in members]
    if all(places):
        steps = {id(step): step for each in places for step in each}.values()
        for step in sorted(steps, key=lambda step: step.start)[::-1]:
            recording.remember(step, raised)
