"""What a project has chosen to do with its feature files.

This reads the project's source and imports none of it, so that the answer does not depend on what a run
happens to collect.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pytest

from ..internals.modules import is_never_searched, is_test_module
from ..model.gherkin import Pickle
from ..parsing.parser import ParsedFeature
from ..parsing.selectors import is_feature_file
from ..steps.modules import STEPS_FOLDER
from .binding_source import ModuleSource

_BEHAVE_IMPORT = re.compile(rb"^[ \t]*(?:from|import) +behave\b", re.MULTILINE)


class Bound(NamedTuple):
    titles: dict[Path, set[str | None]]  # scenario names by real file or folder; None stands for all
    modules: dict[Path, Path]  # for each of those files and folders, a module that binds it
    unreadable: set[Path]  # the test modules whose source does not tell what they bind


class Project:
    """Parsing Python is slow, so each answer reads no more modules than it needs."""

    def __init__(self, config: pytest.Config) -> None:
        self.feature_files: list[Path] = []
        self.uses_behave = False
        self._test_modules: list[Path] = []
        self._helpers: set[str] = set()  # the names of other modules that bind when called
        base = config.getini("bdd_features_base_dir") if hasattr(config.hook, "pytest_bdd_apply_tag") else ""
        self._base = config.rootpath / base if base else None
        for path in _files(config):
            if is_feature_file(path.name):
                self.feature_files.append(path)
            elif is_test_module(config, path):
                self._test_modules.append(path)
            else:
                self._read_other(ModuleSource(path))

    def _read_other(self, module: ModuleSource) -> None:
        if _is_for_behave(module):
            self.uses_behave = True
        elif module.binds_on_import():  # a test module that is run by name
            self._test_modules.append(module.path)
        elif module.mentions:
            self._helpers.add(module.name)

    @cached_property
    def binds(self) -> Path | None:
        """The first test module that binds scenarios, if any does."""
        modules = map(ModuleSource, self._test_modules)
        return next((each.path for each in modules if each.mentions or self._binds_indirectly(each)), None)

    def unbound(self, source: ParsedFeature) -> list[Pickle]:
        """The scenarios of a file that no module's source binds."""
        file = source.real_path
        folders = () if file.suffix == ".md" else file.parents  # scenarios() passes over Markdown.
        titles = {title for path in (file, *folders) for title in self.bound.titles.get(path, ())}
        if None in titles:
            return []
        # Of the scenarios that share a name, @scenario binds the last.
        last_lines = {each.scenario.title: each.scenario.line for each in source.pickles}
        bound = {line for title, line in last_lines.items() if title in titles}
        return [each for each in source.pickles if each.scenario.line not in bound]

    @cached_property
    def bound(self) -> Bound:
        bound = Bound({}, {}, set())
        for module in map(ModuleSource, self._test_modules if self.binds else ()):
            bindings = list(module.bindings()) if module.mentions else []
            if None in bindings or self._binds_indirectly(module):
                bound.unreadable.add(module.path)
            for base, path, title in filter(None, bindings):
                target = Path(base or self._base or module.path.parent, path).resolve()
                bound.titles.setdefault(target, set()).add(title)
                bound.modules[target] = module.path
        return bound

    def _binds_indirectly(self, module: ModuleSource) -> bool:
        return module.imports_any(self._helpers) or module.calls_a_borrowed_binder()


def _is_for_behave(module: ModuleSource) -> bool:
    if module.path.name != "environment.py":
        return STEPS_FOLDER in module.path.parts and bool(_BEHAVE_IMPORT.search(module.text))
    # behave gives step modules their decorators, so they need not import it.
    texts = [ModuleSource(path).text for path in module.path.with_name(STEPS_FOLDER).glob("*.py")]
    return any(b"context" in text for text in texts) and not any(b"pytest" in text for text in texts)


def _files(config: pytest.Config) -> Iterator[Path]:
    """The Python and feature files of the root directory, and of any folder given to pytest beyond it."""
    given = [config.invocation_params.dir / each for each in config.args]
    seen: set[str] = set()

    def is_new(folder: Path) -> bool:
        real = os.path.realpath(folder)
        new = real not in seen
        seen.add(real)
        return new

    for top in (config.rootpath, *given):
        if os.path.isdir(top) and is_new(top):
            for folder, folders, names in os.walk(os.path.abspath(top), followlinks=True):
                paths = (Path(folder, name) for name in sorted(folders))
                folders[:] = [
                    each.name for each in paths if not is_never_searched(config, each) and is_new(each)
                ]
                yield from (
                    Path(folder, name)
                    for name in sorted(names)
                    if name.endswith(".py") or is_feature_file(name)
                )
