"""before_scenario, after_scenario, before_all and after_all."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

import pytest

from ..model.paths import relative
from ..model.results import Step
from ..model.run import Hook
from ..parsing.tag_expressions import TagExpression
from .definitions import source_of, stable_id
from .functions import UserFunction

Function = TypeVar("Function", bound=Callable[..., object])
Kind = Literal["before", "after", "before_all", "after_all"]

_numbers = itertools.count(1)


class HookDefinition:
    def __init__(
        self, kind: Kind, function: Callable[..., object], tags: str | None, name: str | None
    ) -> None:
        self.kind: Kind = kind
        self.function = UserFunction(function)
        self.name = name
        self.tags = TagExpression(tags) if tags else None
        self.number = next(_numbers)
        self.source = source_of(function)
        # A module that was imported under two names defines its hooks twice.
        self.identity = (kind, self.source, tags, name)
        self._records: dict[Path, Hook] = {}

    def record(self, root: Path) -> Hook:
        if root not in self._records:
            uri, line = relative(self.source[0], root), self.source[1]
            tags = self.tags.source if self.tags else None
            hook_id = stable_id(uri, line, self.kind, self.name, tags)
            self._records[root] = Hook(hook_id, self.kind, uri, line, self.name, tags)
        return self._records[root]

    def blank_step(self, root: Path) -> Step:
        return Step(self.kind, hook_id=self.record(root).id, name=self.name or self.function.name)


def hook_of(fixture_function: object) -> HookDefinition | None:
    """The hook that a fixture stands for, if any."""
    hook = getattr(fixture_function, "gherkin_hook", None)
    return hook if isinstance(hook, HookDefinition) else None


class _Decorator:
    def __init__(self, kind: Kind) -> None:
        self._kind: Kind = kind

    @overload
    def __call__(self, tags: Function, /) -> Function: ...
    @overload
    def __call__(
        self, tags: str | None = None, *, name: str | None = None
    ) -> Callable[[Function], Function]: ...
    def __call__(self, tags: Any = None, *, name: str | None = None) -> Any:
        __tracebackhide__ = True
        namespace = sys._getframe(1).f_locals
        function, tags = (tags, None) if callable(tags) else (None, tags)
        if tags and self._kind.endswith("_all"):
            raise TypeError(f"{self._kind} takes no tag expression; give its name as name=...")

        def register(function: Function) -> Function:
            __tracebackhide__ = True
            hook = HookDefinition(self._kind, function, tags, name)

            # As with a step, a fixture that nobody requests gives the hook pytest's rules of scope.
            def marker() -> None:
                """Stands for a Gherkin hook."""

            marker.__dict__["gherkin_hook"] = hook
            fixture_name = f"gherkin_hook_{hook.number}"
            namespace[fixture_name] = pytest.fixture(name=fixture_name)(marker)
            return function

        return register(function) if function else register


before_scenario = _Decorator("before")
"""Runs before each scenario whose tags match. It can take fixtures, attach and skip."""
after_scenario = _Decorator("after")
"""Runs after each scenario whose tags match, also a failed one. The last defined runs first."""
before_all = _Decorator("before_all")
"""Runs once in each process, before its first scenario. If it fails, the run stops."""
after_all = _Decorator("after_all")
"""Runs once in each process that began a scenario, after its last test. The last defined runs first."""
