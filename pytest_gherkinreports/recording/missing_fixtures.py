"""Advice for a parameter that is no fixture, but whose name tells what was meant."""

from __future__ import annotations

import pytest

_ADVICE = {
    ("scenario", "feature", "step", "tags", "example", "row"): (
        "The running scenario, with its feature, tags, row and step, is the fixture gherkin_scenario."
    ),
    ("table", "data_table", "dataTable", "rows"): "A step gets its table as the parameter datatable.",
    ("doc_string", "docString", "doc", "text"): "A step gets its doc string as the parameter docstring.",
    ("datatable",): "Only a step with a table gets one. If some have none, write datatable=None.",
    ("docstring",): "Only a step with a doc string gets one. If some have none, write docstring=None.",
    ("context", "world"): (
        "Steps share what they make through fixtures: define one of this name, or use target_fixture."
    ),
}


def advise(error: pytest.FixtureLookupError) -> None:
    for names, advice in _ADVICE.items():
        if error.argname in names and error.msg is None:
            error.add_note(advice)
