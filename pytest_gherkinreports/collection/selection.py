"""Selects tests by tag expression, by line and by position."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import pytest

from ..model.gherkin import Scenario
from ..parsing.errors import FeatureFileError
from ..parsing.parser import Library
from ..parsing.positions import POSITION
from ..parsing.selectors import Selector, split_selector
from ..parsing.tag_expressions import from_option
from ..recording.phases import PLANNED


class Selection:
    def __init__(self, config: pytest.Config, library: Callable[[], Library]) -> None:
        self._config = config
        self._tags = from_option(config, "--gherkin-tags")
        self._only_scenarios = bool(self._tags or config.getoption("gherkin_dry_run"))
        self._nothing = config.getoption("gherkin_nothing_to_rerun")
        selectors = [split_selector(argument) for argument in config.args]
        config.args[:] = [each.collect for each in selectors]
        self._by_path: dict[Path, list[Selector]] = {}
        for selector in selectors:
            path = Path(os.path.abspath(config.invocation_params.dir / selector.collect.partition("::")[0]))
            self._by_path.setdefault(path, []).append(selector)
            if selector.lines and path.is_file():
                _check_lines(selector, path, library())
        self._picked = {path for path, found in self._by_path.items() if any(each.picks for each in found)}

    def pytest_ignore_collect(self) -> bool | None:
        return self._nothing or None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        wanted = {item: self._wants(item) for item in items}
        if not all(wanted.values()):
            self._config.hook.pytest_deselected(items=[item for item in items if not wanted[item]])
            items[:] = [item for item in items if wanted[item]]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._nothing and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def _wants(self, item: pytest.Item) -> bool:
        plan = item.stash.get(PLANNED, None)
        scenario = plan.pickle.scenario if plan else None
        if self._nothing or (self._only_scenarios and not scenario):
            return False
        if self._tags and scenario and not self._tags.matches(scenario.tags):
            return False
        if item.path not in self._picked or any(folder in self._by_path for folder in item.path.parents):
            return True
        return any(_selects(selector, item, scenario) for selector in self._by_path[item.path])


def _selects(selector: Selector, item: pytest.Item, scenario: Scenario | None) -> bool:
    if selector.lines:
        return scenario is not None and not _lines_of(scenario).isdisjoint(selector.lines)
    wanted, name = selector.collect.partition("::")[2], item.nodeid.partition("::")[2]
    if selector.position is not None:
        in_parent = item.parent is not None and item.parent.nodeid.partition("::")[2] == wanted
        return in_parent and item.stash.get(POSITION, None) == selector.position
    return wanted in ("", name) or name.startswith((f"{wanted}[", f"{wanted}::"))


def _lines_of(scenario: Scenario) -> set[int]:
    row = scenario.row
    return {scenario.line, row.examples.line, row.line} if row else {scenario.line}


def _check_lines(selector: Selector, path: Path, library: Library) -> None:
    try:
        known = {line for each in library.parse(path).pickles for line in _lines_of(each.scenario)}
    except FeatureFileError:
        return  # Collection will report it.
    for line in selector.lines:
        if line not in known:
            above = max((each for each in known if each < line), default=None)
            raise pytest.UsageError(
                f"{selector.collect}:{line}: there is no scenario, Examples table or row on this line"
                + (f"; the nearest above it is on line {above}" if above else "")
            )
