"""Steps within steps."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from ..model.results import Step
from ..model.wording import cut
from .attempt import REASON_LIMIT, Level, Recording, nested_level
from .current import current_recording

MAX_DEPTH = 100
MAX_NESTED_STEPS = 10_000  # in one attempt


def substep(name: str) -> AbstractContextManager[None]:
    """A named part of a step, with its own status, time and attachments: `with substep("log in"):`."""
    return nested(Step("nested", name=cut(str(name), REASON_LIMIT)))


@contextmanager
def nested(step: Step) -> Iterator[None]:
    """Records the block as `step`, under the step that is open."""
    __tracebackhide__ = True
    recording = current_recording()
    level = recording and adopt(recording, step)
    if not (recording and level):
        yield
        return
    recording.take_output(recording.innermost().step)
    outer = nested_level.get()
    nested_level.set(level)
    step.start = recording.now()
    try:
        yield
    except BaseException as exception:
        recording.finish(step, exception)
        raise
    else:
        recording.finish(step)
    finally:
        # Not reset(): an async generator may end the block in another context than it began it in.
        nested_level.set(outer)


def adopt(recording: Recording, step: Step) -> Level | None:
    """Puts the step under the open one. Past a limit it still runs, but is left out with a note."""
    parent = recording.innermost()
    if parent.depth >= MAX_DEPTH:
        parent.step.note(f"Steps nested more than {MAX_DEPTH} deep are left out.")
        return None
    if recording.nested_steps >= MAX_NESTED_STEPS:
        parent.top.note(f"Nested steps after the first {MAX_NESTED_STEPS:,} are left out.")
        return None
    recording.nested_steps += 1
    parent.step.children += (step,)
    return Level(step, parent.top, parent.depth + 1)
