"""The file that makes `pytest @FILE` run what failed or never ran."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pytest

from ..model.paths import relative
from ..model.run import Run
from ..options import NOTHING_TO_RERUN


def rerun_arguments(run: Run, selectors: Sequence[str], config: pytest.Config) -> list[str]:
    """`selectors` has one for each selected test. The result is for the directory this run started in."""
    broken = [test.path for test in run.tests if test.kind == "collection" and test.red]
    due = dict(enumerate(selectors))
    for test in run.tests:
        if not test.red:
            due.pop(test.order, None)
    due |= {test.order: test.selector or test.node_id for test in run.tests if test.red and test.order >= 0}
    wanted = dict.fromkeys([*broken, *(due[order] for order in sorted(due))])
    if not wanted and run.ending.stopped and not selectors:
        return list(config.args)  # It stopped before it knew its tests.
    start = config.invocation_params.dir
    return [_from(start, config.rootpath, selector) for selector in wanted] or [NOTHING_TO_RERUN]


def _from(start: Path, root: Path, selector: str) -> str:
    path, separator, name = selector.partition("::")
    path = relative(root / path, start)
    return f"{'./' if path.startswith(('-', '@')) else ''}{path}{separator}{name}"
