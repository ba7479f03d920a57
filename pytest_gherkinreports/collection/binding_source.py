"""Tells from a Python module's source, without running it, whether and what it binds."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_BINDERS = ("scenario", "scenarios")


class Binding(NamedTuple):
    base: str | None  # features_base_dir
    path: str  # a feature file or a folder
    title: str | None  # None for all its scenarios


class ModuleSource:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.text = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        except OSError:
            self.text = b""

    @property
    def name(self) -> str:
        return self.path.parent.name if self.path.stem == "__init__" else self.path.stem

    @cached_property
    def _tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text)
        except (SyntaxError, ValueError):
            # A module with a typo still shows the project's choice.
            binds = re.search(rb"pytest_bdd[\s\S]*\bscenarios?\b", self.text)
            return ast.parse("import pytest_bdd; pytest_bdd.scenarios" if binds else "")

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self._tree))

    @cached_property
    def mentions(self) -> dict[ast.expr, str]:
        """Each mention of pytest-bdd's scenario or scenarios, with which of the two it is."""
        if b"pytest_bdd" not in self.text or b"scenario" not in self.text:
            return {}
        functions: dict[str, str] = {}
        packages = set()
        for node in self._nodes:
            if isinstance(node, ast.Import):
                packages |= {each.asname or "pytest_bdd" for each in node.names if "pytest_bdd" in each.name}
            elif isinstance(node, ast.ImportFrom) and node.module in ("pytest_bdd", "pytest_bdd.scenario"):
                for each in node.names:
                    functions |= {each.asname or name: name for name in _BINDERS if each.name in (name, "*")}
        # After a star import, `scenario` may be a parameter of a pytest_bdd_* hook.
        parameters = {node.arg for node in self._nodes if isinstance(node, ast.arg)}
        called = {node.func for node in self._nodes if isinstance(node, ast.Call)}
        found: dict[ast.expr, str] = {}
        for node in self._nodes:
            if isinstance(node, ast.Name) and node.id in functions:
                if node in called or node.id not in parameters:
                    found[node] = functions[node.id]
            elif (
                isinstance(node, ast.Attribute)
                and node.attr in _BINDERS
                and ast.unparse(node.value) in packages
            ):
                found[node] = node.attr
        return found

    def binds_on_import(self) -> bool:
        return bool(self.mentions) and any(call.func in self.mentions for call in self._calls_on_import())

    def calls_a_borrowed_binder(self) -> bool:
        """It calls a `scenario` or `scenarios` that another module of the project has passed on."""
        if not re.search(rb"\bscenarios?\(", self.text):
            return False
        own = {node.name for node in self._nodes if isinstance(node, ast.FunctionDef)}
        calls = (call.func for call in self._calls_on_import() if call.func not in self.mentions)
        return any(ast.unparse(each).rpartition(".")[2] in set(_BINDERS) - own for each in calls)

    def imports_any(self, names: set[str]) -> bool:
        if not any(name.encode() in self.text for name in names):
            return False
        return any(
            not names.isdisjoint(dotted.split("."))
            for node in self._nodes
            if isinstance(node, ast.Import | ast.ImportFrom)
            for dotted in (getattr(node, "module", None) or "", *(each.name for each in node.names))
        )

    def bindings(self) -> Iterator[Binding | None]:
        """None stands for one whose arguments are not literals."""
        calls = {node.func: node for node in self._nodes if isinstance(node, ast.Call)}
        for mention, binder in self.mentions.items():
            try:
                yield from _literal_bindings(binder, calls[mention])
            except (KeyError, ValueError):
                yield None

    def _calls_on_import(self) -> Iterator[ast.Call]:
        """Top-level calls, and decorators."""
        statements = (each.value for each in self._tree.body if isinstance(each, ast.Expr))
        decorators = (each for node in self._nodes for each in getattr(node, "decorator_list", ()))
        return (each for each in (*statements, *decorators) if isinstance(each, ast.Call))


def _literal_bindings(binder: str, call: ast.Call) -> list[Binding]:
    given = [str(ast.literal_eval(each)) for each in call.args]
    named = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
    base = named.get("features_base_dir")
    if binder == "scenarios":
        return [Binding(base, path, None) for path in given]
    path, title, *_ = given + [named[key] for key in ("feature_name", "scenario_name") if key in named]
    return [Binding(base, path, title)]
