"""Says how a run ended."""

from __future__ import annotations

import pytest

from ..clock import now
from ..model.evidence import Error
from ..model.problems import load_problems
from ..model.run import Ending, Run

_MEANINGS = {
    1: "a check outside the tests failed, such as a coverage threshold",
    2: "the run was interrupted",
    3: "an internal error",
    4: "a usage error",
    5: "no tests were collected",
    6: "there were more warnings than --max-warnings allows",
    7: "--fail-on-flaky is set, and a test was flaky",
}


def cause_of(exception: BaseException) -> str:
    """Why pytest stopped, from the exception that it passes to pytest_keyboard_interrupt."""
    if isinstance(exception, pytest.exit.Exception):
        return f"pytest.exit() was called: {exception.msg}"
    return str(exception) or "KeyboardInterrupt (Ctrl-C)"


def ending_of(run: Run, status: int | None, cause: str, error: Error | None, last_finished: str) -> Ending:
    """`cause` is why the run was stopped, if it was. `status` is None when a signal ends the process."""
    running = [test.node_id for test in run.tests if test.verdict == "interrupted"]
    if cause.startswith("stopping after") and last_finished and not (run.not_run or running):
        cause = ""  # -x was due only after the last test.
    if not cause and status and run.not_run:
        cause = f"pytest exited with status {status}"
    ending = Ending(now(), status == 0, status, error=error)
    if cause:
        where = f" in {', '.join(running)}" if running else last_finished and f" after {last_finished}"
        where = " under load" if run.load and run.load.elapsed else where
        ending.stopped = f"The run was interrupted{where}: {cause.rstrip('.')}."
    elif status:
        has_failures = any(test.red for test in run.tests) or any(hook.step.failing for hook in run.run_hooks)
        has_failures = has_failures or bool(run.load and load_problems(run.load))
        meaning = "" if status == 1 and has_failures else _MEANINGS.get(status, "")
        ending.reason = f"pytest exited with status {status}{meaning and f': {meaning}'}."
    return ending
