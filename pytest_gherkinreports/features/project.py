"""What a project has chosen to do with its feature files.

This reads the project's source and imports none of it, so that the answer does not depend on what a run
happens to collect.
"""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import pytest

from ..internals.modules import is_never_searched, is_test_module
from ..steps.modules import STEPS_FOLDER
from .arguments import is_feature_file

_BINDERS = ("scenario", "scenarios")
_BEHAVE_IMPORT = re.compile(rb"^\s*(?:from|import)\s+behave\b", re.MULTILINE)


class Project:
    def __init__(self, config: pytest.Config) -> None:
        self.feature_files: list[Path] = []
        self.uses_behave = False
        self.binds = False
        # (file or folder, scenario name or None for all), from the calls whose arguments are literals.
        self._bindings: dict[Path, set[str | None]] = {}
        # The test modules that bind in some other way.
        self.unreadable: set[Path] = set()
        base = config.getini("bdd_features_base_dir") if hasattr(config.hook, "pytest_bdd_apply_tag") else ""
        self._base = config.rootpath / base if base else None
        self._scan(config)

    def bound_titles(self, feature_file: Path) -> set[str | None]:
        """The names of the file's scenarios that a test module binds. None stands for all."""
        folders = () if feature_file.suffix == ".md" else feature_file.parents
        return {title for path in (feature_file, *folders) for title in self._bindings.get(path, ())}

    def _scan(self, config: pytest.Config) -> None:
        tests, helpers = [], set()
        for path in _files(config):
            if is_feature_file(path.name):
                self.feature_files.append(path)
            elif is_test_module(config, path):
                tests.append(path)
            else:
                source = _source(path)
                if STEPS_FOLDER in path.relative_to(config.rootpath).parts and _BEHAVE_IMPORT.search(source):
                    self.uses_behave = True
                elif b"pytest_bdd" in source and b"scenario" in source and _uses_of_binders(_tree(source)):
                    helpers.add(path.parent.name if path.stem == "__init__" else path.stem)
        needles = [b"pytest_bdd", *(name.encode() for name in helpers)]
        for path in tests:
            source = _source(path)
            if any(needle in source for needle in needles):
                self._read_test_module(path, _tree(source), helpers)

    def _read_test_module(self, path: Path, tree: ast.AST, helpers: set[str]) -> None:
        uses = _uses_of_binders(tree)
        through_helper = not helpers.isdisjoint(_imported_names(tree))
        self.binds = self.binds or bool(uses) or through_helper
        calls = {node.func: node for node in ast.walk(tree) if isinstance(node, ast.Call)}
        read = [use in calls and self._read_call(binder, calls[use], path) for use, binder in uses.items()]
        if through_helper or not all(read):
            self.unreadable.add(path)

    def _read_call(self, binder: str, call: ast.Call, module: Path) -> bool:
        try:
            given = [ast.literal_eval(each) for each in call.args]
            named = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
            base = Path(named.get("features_base_dir") or self._base or module.parent)
            if binder == "scenario":
                path, title, *_ = given + [
                    named[key] for key in ("feature_name", "scenario_name") if key in named
                ]
                bindings = [(path, title)]
            else:
                bindings = [(path, None) for path in given]
            for path, title in bindings:
                self._bindings.setdefault(Path(os.path.abspath(base / path)), set()).add(title)
        except (ValueError, TypeError):
            return False
        return True


def _files(config: pytest.Config) -> Iterator[Path]:
    for folder, folders, names in os.walk(config.rootpath):
        folders[:] = sorted(name for name in folders if not is_never_searched(config, Path(folder, name)))
        yield from (Path(folder, name) for name in names if name.endswith(".py") or is_feature_file(name))


def _source(path: Path) -> bytes:
    try:
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""


def _tree(source: bytes) -> ast.AST:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):
        # A module with a typo still shows the project's choice.
        binds = re.search(rb"pytest_bdd[\s\S]*\bscenarios?\b", source)
        return ast.parse("import pytest_bdd; pytest_bdd.scenarios" if binds else "")


def _uses_of_binders(tree: ast.AST) -> dict[ast.expr, str]:
    """Each mention of pytest-bdd's scenario or scenarios, with which of the two it is."""
    functions: dict[str, str] = {}
    packages = set()
    nodes = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.Import):
            packages |= {
                each.asname or "pytest_bdd" for each in node.names if each.name.startswith("pytest_bdd")
            }
        elif isinstance(node, ast.ImportFrom) and node.module in ("pytest_bdd", "pytest_bdd.scenario"):
            for each in node.names:
                functions |= {each.asname or name: name for name in _BINDERS if each.name in (name, "*")}
    uses: dict[ast.expr, str] = {}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in functions:
            uses[node] = functions[node.id]
        elif (
            isinstance(node, ast.Attribute) and node.attr in _BINDERS and ast.unparse(node.value) in packages
        ):
            uses[node] = node.attr
    return uses


def _imported_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for dotted in (getattr(node, "module", None) or "", *(each.name for each in node.names)):
                yield from dotted.split(".")
