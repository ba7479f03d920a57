"""The scenarios of a run, direct and bound. It exists only in a run that meets a feature file."""

from __future__ import annotations

import gc
from functools import cached_property, partial
from pathlib import Path

import pytest

from ..internals.bdd import Hooks
from ..internals.items import locate_cheaply, replace_phases
from ..internals.tracebacks import hide_machinery
from ..options import Options, only_lists
from ..parsing.parser import Library
from ..recording.phases import PLANNED
from ..recording.recorder import Recorder
from ..steps.dry_run import dry_run
from ..steps.glue import GlueCode
from ..steps.plan import Plan
from ..steps.run_hooks import RunHooks
from .bound import Bindings
from .direct import Feature, Scenario
from .markers import Markers
from .project import Project
from .unbound import remarks


class Suite:
    def __init__(self, config: pytest.Config, options: Options) -> None:
        self._config = config
        self._options = options
        _collect_garbage_less_often(config)
        self.library = Library(config.rootpath, options.encoding)
        self.bdd_hooks = Hooks(config)
        self.markers = Markers(config, self.bdd_hooks)
        self.bindings = Bindings(self)
        self._glue: GlueCode | None = None
        self.passed_over: set[Path] = set()
        self.binding_modules: set[Path] = set()
        self._places: dict[object, tuple[str, int | None]] = {}

    @cached_property
    def project(self) -> Project:
        return Project(self._config)

    def glue(self, session: pytest.Session) -> GlueCode:
        if self._glue is None:
            self._glue = GlueCode(session, self._options)
        return self._glue

    def collect_file(self, path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        mode = self._options.collect
        asked_for = mode == "always" or parent.session.isinitpath(path)
        if not asked_for and (mode == "never" or self.project.binds or self.project.uses_behave):
            self.passed_over.add(path)
            return None
        file = Feature.from_parent(parent, path=path)
        file.suite = self
        return file

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if PLANNED not in item.stash and (plan := self.bindings.plan_of(item)):
            item.stash[PLANNED] = plan
            self.binding_modules.add(item.path)
            locate_cheaply(item, self._places)
            hide_machinery(item)
        if self._options.dry_run and PLANNED in item.stash:
            replace_phases(item, dry_run)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """No scenario is collected both ways."""
        if not self.bindings.bound:
            return
        plans = {item: plan for item in items if isinstance(plan := item.stash.get(PLANNED, None), Plan)}
        collected = {_place(plan) for item, plan in plans.items() if not isinstance(item, Scenario)}

        def is_twin(item: pytest.Item) -> bool:
            if not isinstance(item, Scenario):
                return False
            if item.session.isinitpath(item.path):
                return _place(plans[item]) in collected
            # Under "auto", this is a project that binds in a way its source did not show.
            return self._options.collect == "auto" or _place(plans[item]) in self.bindings.bound

        items[:] = [item for item in items if not is_twin(item)]

    @property
    def in_use(self) -> bool:
        return bool(self._glue or self.bindings.bound or self.passed_over)

    def start_running(self, session: pytest.Session, recorder: Recorder) -> None:
        self.bdd_hooks.connect()
        if self._glue or self.bindings.bound:
            recorder.send(self.glue(session).catalogue())
        if self._options.collect == "auto" and (self.bindings.bound or self.project.binds):
            for remark in remarks(self, session):
                recorder.send(remark)
        if self._config.option.collectonly:
            # VS Code's discovery fails on a parametrized item that is not in a Python file.
            for item in session.items:
                if isinstance(item, Scenario):
                    item.__dict__.pop("callspec", None)
        if not (self._options.dry_run or only_lists(self._config.option)):
            plans = (item.stash.get(PLANNED, None) for item in session.items)
            scopes = dict.fromkeys(plan.scope for plan in plans if isinstance(plan, Plan))
            hooks = dict.fromkeys(
                hook for scope in scopes for hook in scope.hooks() if hook.kind.endswith("_all")
            )
            if hooks:
                self._config.pluginmanager.register(RunHooks(list(hooks), recorder))


def _collect_garbage_less_often(config: pytest.Config) -> None:
    """As often as Python 3.13 does. pytest keeps nearly all that it makes, so most passes free nothing."""
    first, *older = thresholds = gc.get_threshold()
    if first == 700:  # the default before 3.13
        gc.set_threshold(2000, *older)
        config.add_cleanup(partial(gc.set_threshold, *thresholds))


def _place(plan: Plan) -> tuple[Path, int]:
    return plan.source.real_path, plan.pickle.scenario.line
