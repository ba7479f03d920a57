"""The text that the page's search looks through, so that searching unpacks no details."""

from __future__ import annotations

from ...model.results import Test
from ...model.wording import cut

_LONGEST_TEXT = 4000


def searchable_text(test: Test) -> str:
    """One line with the test's steps and errors. The page adds the names, which it has already."""
    texts = []
    steps = [step for attempt in test.attempts for step in attempt.steps]
    for step in steps:
        if gherkin := step.gherkin:
            texts.append(gherkin.keyword + gherkin.text)
            if gherkin.table:
                texts.append(cut(" ".join(map(" ".join, gherkin.table)), _LONGEST_TEXT))
            if gherkin.doc_string:
                texts.append(cut(gherkin.doc_string.content, _LONGEST_TEXT))
        elif step.name:
            texts.append(step.name)
        if step.error:
            for error in (step.error, *step.error.causes):
                texts.append(f"{error.type}: {cut(error.message, _LONGEST_TEXT)}")
        if step.children:
            steps.extend(step.children)
    return " ".join(texts).replace("\n", " ")
