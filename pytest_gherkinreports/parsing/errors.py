"""A feature file that cannot be read."""

from __future__ import annotations

import pytest

from ..model.results import SyntaxProblem


class FeatureFileError(pytest.Collector.CollectError):
    """pytest shows a CollectError as its message alone."""

    def __init__(self, *problems: SyntaxProblem) -> None:
        lines = [f"{each.uri}:{each.line}:{each.column}: {each.message}" for each in problems]
        super().__init__("\n".join(lines))
        self.problems = problems
