"""Names a test by its position in its file or class, where its id cannot be written down."""

from __future__ import annotations

from collections.abc import Generator

import pytest

from ..model.paths import relative

POSITION = pytest.StashKey[int]()


class Positions:
    # Innermost, so that it counts before --last-failed drops anything.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(self) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        for position, node in enumerate(report.result, 1):
            node.stash[POSITION] = position
        return report


def selector_of(item: pytest.Item, was_masked: bool) -> str:
    """The argument that selects this test alone, from the root directory."""
    path = relative(item.path, item.config.rootpath)
    within_file = item.nodeid.partition("::")[2]
    if item.parent and POSITION in item.stash and (was_masked or not within_file.isprintable()):
        within_file = "::".join([*item.parent.nodeid.split("::")[1:], f"#{item.stash[POSITION]}"])
    return f"{path}::{within_file}" if within_file else path
