"""Steps that have no definition, or too many."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_bdd.exceptions import StepDefinitionNotFoundError

from ..model.results import PICKED_NOTE, Step
from ..recording.attempt import Recording
from ..recording.failures.classes import mark_as_input
from ..recording.outcomes import AmbiguousStepError
from .expressions import Expression
from .plan import Kinds, Plan
from .scopes import Found, guarded
from .snippets import snippet
from .words import words_of


def match_error(plan: Plan, step: Step, kinds: Kinds, found: list[Found]) -> Exception | None:
    """Why the step cannot run with these definitions, if it cannot."""
    error: Exception
    if not found:
        assert step.gherkin is not None
        step.snippet = snippet(kinds[0], step.gherkin)
        error = StepDefinitionNotFoundError(_undefined_message(plan, step, kinds[0]))
    elif len(found) == 1:
        return None
    elif plan.scope.fails_ambiguous:
        found = sorted(found, key=lambda each: (each.definition.record.uri, each.definition.record.line))
        step.matches = tuple(each.matches[0] for each in found)
        error = AmbiguousStepError(f'{len(found)} definitions match "{step.title}":{_listing(found)}')
    else:
        step.note(f"{PICKED_NOTE}{_listing(found)}")
        return None
    mark_as_input(error)
    return error


def flag_unrun(plan: Plan, recording: Recording, steps: Sequence[Step]) -> list[tuple[Step, Exception]]:
    """Marks and returns the undefined and ambiguous ones among the steps that never began."""
    flagged = []
    for step, kinds, found in plan.match_unrun(steps):
        if error := match_error(plan, step, kinds, found):
            recording.blame(step, error)
            flagged.append((step, error))
    return flagged


def mention(error: BaseException, plan: Plan, later: list[tuple[Step, Exception]]) -> None:
    """Makes the console list all of a scenario's steps that need mending."""
    for step, _ in later:
        assert step.gherkin is not None
        error.add_note(f"Also {step.status}: {plan.feature.uri}:{step.gherkin.line}: {step.title}")


def _listing(found: list[Found]) -> str:
    return "".join(
        f"\n  {each.definition.record.location}: {each.definition.record.pattern}" for each in found
    )


def _undefined_message(plan: Plan, step: Step, kind: str | None) -> str:
    assert step.gherkin is not None
    text = step.gherkin.text
    # The first line is the one that pytest-bdd writes.
    lines = [
        f'Step definition is not found: {(kind or "step").capitalize()} "{text}". Line {step.gherkin.line} '
        f'in scenario "{plan.pickle.scenario.name}" in the feature "{plan.feature.uri}"'
    ]
    for other in guarded(plan.scope.find, None, text) or ():
        place = other.definition.record.location
        lines.append(f"{place} matches the text, but is for {other.definition.kind} steps; @step is for all.")
    words = words_of(text)
    for definition in plan.scope.definitions():
        if isinstance(definition.parser, Expression) and definition.words <= words:
            lines += [
                f"{definition.record.location} cannot match: its parameter type {{{name}}} is not defined."
                for name in definition.parser.unknown_types()
            ]
    return "\n".join(lines)
