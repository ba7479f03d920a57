"""gherkin-official's parser and pickle compiler, each with one method replaced."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from gherkin.parser import Parser
from gherkin.pickles.compiler import Compiler


class QuickParser(Parser):
    def match_token(self, state: int, token: Any, context: Any) -> Any:
        # The original builds a table of all its states for each line.
        return getattr(self, f"match_token_at_{state}")(token, context)


class PickleCompiler(Compiler):
    def _interpolate(self, name: Any, variable_cells: Any, value_cells: Any) -> Any:
        # The original reads a column's name as a regular expression, so `price ($)` is never filled in.
        if not name or "<" not in name or not variable_cells:
            return name
        pairs = zip(variable_cells, value_cells, strict=True)
        values = {f"<{column['value']}>": cell["value"] for column, cell in reversed(list(pairs))}
        return _any_of(tuple(values)).sub(lambda found: values[found[0]], name)


@lru_cache(maxsize=256)
def _any_of(placeholders: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, placeholders)))
