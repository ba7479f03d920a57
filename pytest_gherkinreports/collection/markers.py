"""Tags as pytest markers."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import pytest

from ..internals.bdd import Hooks
from ..internals.items import marker_named, register_marker
from ..model.gherkin import Tag


class Markers:
    def __init__(self, config: pytest.Config, hooks: Hooks) -> None:
        self._config = config
        self._apply_tag = hooks.apply_tag
        self._registered: set[str] = set()

    def register(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._registered:
                self._registered.add(name)
                register_marker(self._config, name)

    def apply(self, tags: Iterable[Tag], function: Callable[..., object]) -> None:
        """Marks the function, except with the tags that a pytest_bdd_apply_tag hook takes care of."""
        names = dict.fromkeys(tag.name.lstrip("@") for tag in tags)
        self.register(names)
        for name in names:
            if not self._apply_tag or self._apply_tag(tag=name, function=function) is None:
                marker_named(name)(function)

    def marks_for(self, tags: Iterable[Tag]) -> list[pytest.Mark]:
        def row() -> None:
            """Stands for the rows of one Examples table, which have no function of their own."""

        self.apply(tags, row)
        return getattr(row, "pytestmark", [])
