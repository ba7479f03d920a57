"""Scenarios that are collected straight from their feature file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..internals.bdd import ROW_FIXTURE
from ..internals.fixtures import request_of
from ..internals.items import FunctionMaker, GeneratedFunction, ModuleWithoutCode, add_parameter
from ..parsing.errors import FeatureFileError
from ..parsing.naming import item_names
from ..recording.phases import PLANNED, running_test
from ..steps.plan import Plan
from ..steps.runner import StepRunner, run_scenario

if TYPE_CHECKING:
    from .suite import Suite


class Scenario(GeneratedFunction):
    """One scenario or Examples row."""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.stash[PLANNED].pickle.scenario.own_line - 1, self.name


class Feature(ModuleWithoutCode):
    """One feature file."""

    suite: Suite

    def collect(self) -> Iterator[pytest.Item]:
        __tracebackhide__ = True
        named = self.session.isinitpath(self.path)
        if not named and _is_news_fragment(self.path):
            return
        source = self.suite.library.parse(self.path)
        pickles = source.pickles if named else self.suite.project.unbound(source)
        # A file that is wholly bound is read as pytest-bdd reads it.
        if source.lookalikes and (pickles or not source.pickles):
            raise FeatureFileError(*source.lookalikes)
        if not pickles:
            return
        scope = self.suite.glue(self.session).scope_of_file(self)
        hooks = scope.hooks()
        names = item_names([each.scenario for each in source.pickles])
        maker = FunctionMaker(self, Scenario)
        bdd_hooks = self.suite.bdd_hooks.implemented()
        for pickle in pickles:
            scenario = pickle.scenario
            function = self._test_function(names[scenario.id])
            self.suite.markers.apply(scenario.tags, function)
            plan = Plan(source, pickle, scope, hooks)
            row = scenario.row.position if scenario.row else ""
            for item, variant in maker.make(function, names[scenario.id], row, plan.fixture_names()):
                item.stash[PLANNED] = Plan(source, pickle, scope, hooks, variant) if variant else plan
                if bdd_hooks and scenario.row:
                    # Allure looks for the row here, and without it takes rows for retries of one test.
                    cells = zip(scenario.row.examples.header, scenario.row.cells, strict=True)
                    add_parameter(item, ROW_FIXTURE, dict(cells))
                yield item

    def _test_function(self, name: str) -> Callable[[], None]:
        """A new one for each scenario, since tags are applied to it."""

        def scenario() -> None:
            __tracebackhide__ = True
            recording = running_test()
            plan, request = recording.plan, request_of(recording.item)
            assert isinstance(plan, Plan)
            assert request is not None
            bdd_hooks = self.suite.bdd_hooks.implemented()
            bdd_scenario = plan.source.bdd_scenario(plan.pickle) if bdd_hooks else None
            run_scenario(StepRunner(plan, request, bdd_scenario, bdd_hooks), recording)

        scenario.__name__ = name
        return scenario


def _is_news_fragment(path: Path) -> bool:
    """towncrier keeps the changelog entry for a new feature in a file such as 123.feature."""
    folders = ("newsfragments", "news", "changelog", "changelog.d", "changes")
    if not (re.fullmatch(r"(\d+|\+.*)\.feature", path.name) or path.parent.name in folders):
        return False
    return not re.search(rb"(?im)^\W*(feature|scenario|language) *:", path.read_bytes())
