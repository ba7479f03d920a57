"""Cucumber's tag expressions, in which the @ may be left out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pytest

from ..model.gherkin import Tag


class TagExpression:
    def __init__(self, source: str) -> None:
        from cucumber_tag_expressions.parser import TagExpressionError, TagExpressionParser

        __tracebackhide__ = True
        self.source = source
        parser: Any = TagExpressionParser
        try:
            self._parsed = parser.parse(source)
        except TagExpressionError as error:
            raise ValueError(f"{source!r} is not a tag expression: {error}") from None

    def matches(self, tags: Iterable[Tag]) -> bool:
        return bool(self._parsed.evaluate([name for tag in tags for name in (tag.name, tag.name[1:])]))


def from_option(config: pytest.Config, option: str) -> TagExpression | None:
    source = config.getoption(option)
    try:
        return TagExpression(source) if source else None
    except ValueError as error:
        raise pytest.UsageError(f"{option}: {error}") from None
