"""The scenarios of a run, direct and bound. It exists only in a run that meets a feature file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import pytest

from ..internals.bdd import Hooks
from ..internals.items import replace_phases
from ..internals.tracebacks import hide_machinery
from ..model.gherkin import Pickle
from ..model.problems import count
from ..options import Options
from ..paths import relative
from ..recording.phases import PLANNED
from ..recording.recorder import Recorder
from ..recording.transport import Remark
from ..reporting.targets import only_lists
from ..steps.dry_run import dry_run
from ..steps.glue import GlueCode
from ..steps.plan import Plan
from ..steps.run_hooks import RunHooks
from .bound import Bindings
from .direct import Feature, Scenario
from .errors import FeatureFileError
from .parser import Library, ParsedFeature
from .project import Project
from .tags import Markers


class Suite:
    def __init__(self, config: pytest.Config, options: Options) -> None:
        self._config = config
        self._options = options
        self.library = Library(config.rootpath, options.encoding)
        self.bdd_hooks = Hooks(config)
        self.markers = Markers(config, self.bdd_hooks)
        self.bindings = Bindings(self)
        self._glue: GlueCode | None = None
        self._passed_over: set[Path] = set()
        self._modules: set[Path] = set()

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
            self._passed_over.add(path)
            return None
        file = Feature.from_parent(parent, path=path)
        file.suite = self
        hide_machinery(file)
        return file

    def direct_pickles(self, source: ParsedFeature, named: bool) -> list[Pickle]:
        """All of a file that was named on the command line, and else those that no module binds."""
        return source.pickles if named else self._unbound(source)

    def _unbound(self, source: ParsedFeature) -> list[Pickle]:
        titles = self.project.bound_titles(source.real_path)
        if not titles:
            return source.pickles
        # Of the scenarios that share a name, @scenario binds the last.
        lines = {
            each.scenario.title: each.scenario.line
            for each in source.pickles
            if each.scenario.title in titles
        }
        return (
            []
            if None in titles
            else [each for each in source.pickles if each.scenario.line not in lines.values()]
        )

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if PLANNED not in item.stash and (plan := self.bindings.plan_of(item)):
            item.stash[PLANNED] = plan
            self._modules.add(item.path)
        if PLANNED in item.stash:
            hide_machinery(item)
            if self._options.dry_run:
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
        return bool(self._glue or self.bindings.bound or self._passed_over)

    def start_running(self, session: pytest.Session, recorder: Recorder) -> None:
        self.bdd_hooks.connect()
        if self._glue or self.bindings.bound:
            recorder.send(self.glue(session).catalogue())
        for remark in self._remarks(session):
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

    def _remarks(self, session: pytest.Session) -> Iterator[Remark]:
        if self._options.collect != "auto" or not (self.bindings.bound or self.project.binds):
            return
        root = self._config.rootpath
        if unbound := self._count_unbound(session):
            unread = self.project.bound.unreadable - self._modules
            doubt = f" (unless {relative(min(unread), root)} binds them)" if unread else ""
            left = f"{count(unbound, 'scenario')} left unbound{doubt}, and not run"
            yield Remark(f"{left}; gherkin_collect = always runs them")
        for path in dict.fromkeys(item.path for item in session.items if isinstance(item, Scenario)):
            places = (path.resolve(), *path.resolve().parents)
            if module := next(filter(None, map(self.project.bound.modules.get, places)), None):
                advice = (
                    f"{relative(module, root)} binds {relative(path, root)}; run it to use the steps it holds"
                )
                yield Remark(advice, only_if_undefined=True)

    def _count_unbound(self, session: pytest.Session) -> int:
        if self._config.args_source is pytest.Config.ArgsSource.ARGS:
            # pytest also offers the files that only lie beside a named one.
            asked = {path for path in self._passed_over if any(map(session.isinitpath, path.parents))}
        else:
            asked = set(self.project.feature_files)
        unbound: set[tuple[Path, int]] = set()
        for path in asked.union(self.bindings.files):
            with suppress(FeatureFileError, OSError):
                source = self.library.parse(path)
                # Only what no module of this run has bound is worth looking for in the others.
                if not (session.isinitpath(path) or _places(source, source.pickles) <= self.bindings.bound):
                    unbound |= _places(source, self._unbound(source)) - self.bindings.bound
        return len(unbound)


def _places(source: ParsedFeature, pickles: list[Pickle]) -> set[tuple[Path, int]]:
    return {(source.real_path, each.scenario.line) for each in pickles}


def _place(plan: Plan) -> tuple[Path, int]:
    return plan.source.real_path, plan.pickle.scenario.line
