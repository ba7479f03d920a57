"""A scenario's failure as pytest shows it on the console."""

from __future__ import annotations

import importlib
import os
import re
from pathlib import Path
from types import MethodType

import _pytest
import pluggy
import pytest
import pytest_bdd
from _pytest._code.code import (
    ExceptionRepr,
    ReprEntry,
    ReprExceptionInfo,
    ReprFileLocation,
    ReprTraceback,
    Traceback,
)
from _pytest.fixtures import FixtureLookupErrorRepr

from .bdd import STEP_FIXTURE_PREFIX
from .fixtures import Node

_PACKAGES = [
    *(each.__path__[0] for each in (_pytest, pluggy, pytest_bdd)),
    *(Path(importlib.__path__[0]).with_name(name) for name in ("asyncio", "importlib")),
    Path(__file__).parents[1],
]
_MACHINERY = (*(f"{folder}{os.sep}" for folder in _PACKAGES), "<frozen importlib")
_STEP_FIXTURES = re.compile(
    rf"{STEP_FIXTURE_PREFIX}_.*?(?:, (?=\w+(?:, |$))|$)|gherkin_hook_\d+, ", re.MULTILINE
)


def hide_machinery(item: pytest.Item) -> None:
    """For an item whose class is not ours."""
    item._traceback_filter = MethodType(users_frames, item)  # type: ignore[method-assign]


def users_frames(node: Node, excinfo: pytest.ExceptionInfo[BaseException]) -> Traceback:
    """A node's `_traceback_filter`. pytest does not ask it when --full-trace is given."""
    frames = excinfo.traceback.filter(excinfo).filter(lambda each: not str(each.path).startswith(_MACHINERY))
    if node.config.getoption("tbstyle", "auto") == "auto" and len(frames) > 2:
        return Traceback([frames[0], *(each.with_repr_style("short") for each in frames[1:-1]), frames[-1]])
    return frames


def lead_with(report: pytest.TestReport, places: list[tuple[str, int, str, str]]) -> None:
    """Starts a failure's traceback with lines of feature files: (path, line, what it is in, text)."""
    entries = [
        ReprEntry([f"    {text}"], None, None, ReprFileLocation(path, line, f"in {within}"), "short")
        for path, line, within, text in places
    ]
    path, line, *_ = places[-1]
    failure = report.longrepr
    if isinstance(failure, FixtureLookupErrorRepr):
        message = _STEP_FIXTURES.sub("", failure.errorstring).strip()
        entries.append(ReprEntry([f"E   {each}" for each in message.splitlines()], None, None, None, "long"))
        report.longrepr = ReprExceptionInfo(
            reprtraceback=ReprTraceback(entries, None, "long"),
            reprcrash=ReprFileLocation(path, line, message),
        )
    elif isinstance(failure, ExceptionRepr):
        traceback = failure.reprtraceback
        traceback.reprentries = [*entries, *traceback.reprentries]
        if "--full-trace" in (traceback.extraline or ""):  # "All traceback entries are hidden"
            traceback.extraline = None
        if failure.reprcrash and failure.reprcrash.path.startswith(_MACHINERY):
            failure.reprcrash.path, failure.reprcrash.lineno = path, line
