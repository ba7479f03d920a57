"""Code to paste for a step that has no definition."""

from __future__ import annotations

import json
import keyword
import re
from typing import Any

from ..model.gherkin import GherkinStep
from .expressions import Expression, registry

_NAMES = {"int": "number", "float": "number", "string": "text"}
_LONGEST_GENERALISED = 1000  # The generator's time grows quickly with the text.


def snippet(kind: str | None, step: GherkinStep) -> str:
    source, parameters = _generalise(step.text)
    parameters += ["datatable"] * (step.table is not None) + ["docstring"] * (step.doc_string is not None)
    decorator = kind or "step"
    literal = json.dumps(source or step.text, ensure_ascii=False)
    return (
        f"from pytest_bdd import {decorator}\n"
        f"from pytest_gherkinreports import {'expression, ' if source else ''}pending\n\n\n"
        f"@{decorator}({f'expression({literal})' if source else literal})\n"
        f"def _({', '.join(parameters)}):\n"
        "    pending()"
    )


def _generalise(text: str) -> tuple[str | None, list[str]]:
    """A Cucumber Expression for the text and names for its arguments, or None if it has none."""
    from cucumber_expressions.errors import CucumberExpressionError
    from cucumber_expressions.expression_generator import CucumberExpressionGenerator

    if len(text) > _LONGEST_GENERALISED:
        return None, []
    generator: Any = CucumberExpressionGenerator
    try:
        generated = generator(registry()).generate_expressions(text)[0]
        # A snippet must work, and the generator leaves some characters unescaped.
        if not generated.parameter_types or not Expression(generated.source).is_matching(text):
            return None, []
    except (CucumberExpressionError, ValueError, LookupError):
        return None, []
    names: list[str] = []
    for parameter_type in generated.parameter_types:
        name = _NAMES.get(parameter_type.name) or re.sub(r"\W", "_", parameter_type.name)
        name = name if name.isidentifier() and not keyword.iskeyword(name) else "value"
        names.append(f"{name}{len(names) + 1}" if name in names else name)
    return generated.source, names
