"""Imports the step modules that direct scenarios see: steps/ folders and `gherkin_steps`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pytest

from ..internals.modules import import_file, is_never_searched, is_test_module

STEPS_FOLDER = "steps"
_NOT_STEPS = (".", "conftest.py", "__main__.py")


def import_folder(config: pytest.Config, folder: Path) -> list[ModuleType]:
    return import_files(config, list(_step_files(config, folder)))


def import_named(config: pytest.Config, names: list[str]) -> list[ModuleType]:
    """Each name is a file or folder, from the root directory, or else a module or package."""
    modules = []
    for name in names:
        path = config.rootpath / name
        if path.exists():
            modules += import_folder(config, path) if path.is_dir() else import_files(config, [path])
        elif spec := _find(name):
            if name not in sys.modules:
                pytest.register_assert_rewrite(name)
            modules.append(importlib.import_module(name))
            for folder in spec.submodule_search_locations or ():
                modules += import_folder(config, Path(folder))
        else:
            raise pytest.UsageError(
                f"gherkin_steps: {name!r} is no file, folder or module that can be imported"
            )
    return modules


def import_files(config: pytest.Config, files: list[Path]) -> list[ModuleType]:
    __tracebackhide__ = True
    names = {file: _possible_names(config, file) for file in files}
    # All before any is imported, since one may import another.
    pytest.register_assert_rewrite(
        *(name for each in names.values() for name in each if name not in sys.modules)
    )
    return [_import(config, file, names[file]) for file in files]


def _import(config: pytest.Config, file: Path, names: list[str]) -> ModuleType:
    """Uses the name that the user's own imports would, so that the module is not run twice."""
    __tracebackhide__ = True
    for name in sorted(names, key=lambda name: name not in sys.modules):
        spec = _find(name)
        if spec and spec.origin and Path(spec.origin) == file:
            return importlib.import_module(name)
    return import_file(config, file)


def _possible_names(config: pytest.Config, file: Path) -> list[str]:
    """Its module names from the folders on sys.path and from the root directory, shortest first."""
    module = file.parent if file.stem == "__init__" else file.with_suffix("")
    roots = {config.rootpath, *(Path(entry).absolute() for entry in sys.path)}
    # The name of a package's module starts above the package.
    places = [
        module.relative_to(root).parts for root in roots if root in module.parents and not _is_package(root)
    ]
    return [".".join(parts) for parts in sorted(places, key=len)]


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").exists()


def _find(name: str) -> importlib.machinery.ModuleSpec | None:
    try:
        return importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None


def _step_files(config: pytest.Config, folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            if not is_never_searched(config, path):
                yield from _step_files(config, path)
        elif path.suffix == ".py" and not (path.name.startswith(_NOT_STEPS) or is_test_module(config, path)):
            yield path
