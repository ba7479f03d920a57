"""Parts of the model as standard messages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...model.evidence import Error
from ...model.gherkin import GherkinStep, Scenario
from ...model.results import Argument, Failure, Step, Test, failures_of
from ...model.run import Environment, Glue
from ...model.wording import error_text, failure_text
from .protocol import (
    HOOK_TYPES,
    VERSION,
    CaseStep,
    Ci,
    Envelope,
    Git,
    Group,
    Hook,
    Location,
    Meta,
    ParameterType,
    Pattern,
    PickleStep,
    Result,
    RunHookFinished,
    RunHookStarted,
    SourceReference,
    Status,
    StepDefinition,
    StepMatchArgument,
    StepMatchArguments,
    Thrown,
    UndefinedParameterType,
    time_of,
)
from .vendor import PHASE_HOOKS

STATUSES: dict[str, Status] = {
    "passed": "PASSED",
    "failed": "FAILED",
    "skipped": "SKIPPED",
    "pending": "PENDING",
    "undefined": "UNDEFINED",
    "ambiguous": "AMBIGUOUS",
    "xfailed": "SKIPPED",
}


def meta(environment: Environment) -> Meta:
    message = Meta(VERSION, environment.implementation, environment.runtime, environment.os, environment.cpu)
    if environment.ci_name:
        message.ci = Ci(environment.ci_name, environment.ci_url or None, environment.build_number or None)
        if environment.revision:
            message.ci.git = Git(
                environment.remote, environment.revision, environment.branch or None, environment.tag or None
            )
    return message


def reference(uri: str, line: int, column: int = 0) -> SourceReference:
    return SourceReference(uri, Location(line, column or None) if line else None)


def glue_messages(glue: Glue) -> Iterator[Envelope]:
    for kind in glue.parameter_types:
        yield Envelope(
            parameter_type=ParameterType(
                kind.name,
                kind.regexes,
                f"type-{kind.name}",
                kind.prefer_for_regex_match,
                kind.use_for_snippets,
                reference(kind.uri, kind.line),
            )
        )
    for unknown in glue.unknown_parameter_types:
        yield Envelope(undefined_parameter_type=UndefinedParameterType(unknown.name, unknown.expression))
    for each in glue.definitions:
        pattern = Pattern(each.pattern, "REGULAR_EXPRESSION" if each.is_regex else "CUCUMBER_EXPRESSION")
        yield Envelope(step_definition=StepDefinition(each.id, pattern, reference(each.uri, each.line)))
    for hook in glue.hooks:
        place = reference(hook.uri, hook.line)
        yield Envelope(hook=Hook(hook.id, place, HOOK_TYPES[hook.kind], hook.name, hook.tags))


def phase_hooks() -> Iterator[Envelope]:
    for phase, kind in (("setup", HOOK_TYPES["before"]), ("teardown", HOOK_TYPES["after"])):
        yield Envelope(hook=Hook(PHASE_HOOKS[phase], SourceReference(), kind, f"pytest {phase}"))


def session_failure(run_id: str, time: int, message: str) -> Iterator[Envelope]:
    """A failed run hook: the only failure outside a scenario that Cucumber's JUnit formatter shows."""
    hook_id, started_id = PHASE_HOOKS["session"], "run-hook-session"
    failed = Result("FAILED", time_of(0), message, Thrown("Error", message))
    yield Envelope(hook=Hook(hook_id, SourceReference("pytest"), HOOK_TYPES["after_all"], "pytest session"))
    yield Envelope(test_run_hook_started=RunHookStarted(started_id, hook_id, time_of(time), run_id))
    yield Envelope(test_run_hook_finished=RunHookFinished(started_id, failed, time_of(time)))


def pickle(pickle_id: str, scenario: Scenario, steps: Sequence[GherkinStep], suffix: str) -> dict[str, Any]:
    row = scenario.row
    pickled = []
    for number, step in enumerate(steps):
        node_ids = (step.id, row.id) if row and not step.background else (step.id,)
        argument = _step_argument(step) if step.table is not None or step.doc_string else None
        pickled.append(PickleStep(f"{pickle_id}-{number}", step.text, step.type, node_ids, argument))
    return {
        "id": pickle_id,
        "uri": scenario.uri,
        "location": Location(scenario.own_line, (row or scenario).column),
        "astNodeIds": (scenario.id, row.id) if row else (scenario.id,),
        "tags": [{"name": tag.name, "astNodeId": tag.id} for tag in scenario.tags],
        "name": scenario.name + suffix,
        "language": scenario.language,
        "steps": pickled,
    }


def _step_argument(step: GherkinStep) -> dict[str, Any]:
    argument: dict[str, Any] = {}
    if step.table is not None:
        argument["dataTable"] = {"rows": [{"cells": [{"value": cell} for cell in row]} for row in step.table]}
    if step.doc_string:
        argument["docString"] = {"content": step.doc_string.content}
        if step.doc_string.media_type is not None:
            argument["docString"]["mediaType"] = step.doc_string.media_type
    if len(argument) == 2:
        indexes = (2, 1) if step.doc_string_first else (1, 2)
        argument["dataTable"]["argumentIndex"], argument["docString"]["argumentIndex"] = indexes
    return argument


def case_steps(case_id: str, pickle_id: str, steps: Sequence[Step]) -> list[CaseStep]:
    planned = []
    pickle_step = 0
    for number, step in enumerate(steps):
        if step.kind != "step":
            hook_id = step.hook_id or PHASE_HOOKS.get(step.kind) or PHASE_HOOKS["teardown"]
            planned.append(CaseStep(f"{case_id}-{number}", hook_id=hook_id))
            continue
        definitions, argument_lists = [], []
        for match in step.matches:
            definitions.append(match.definition_id)
            argument_lists.append(StepMatchArguments(list(map(_match_argument, match.arguments))))
        planned.append(
            CaseStep(f"{case_id}-{number}", f"{pickle_id}-{pickle_step}", definitions, argument_lists)
        )
        pickle_step += 1
    return planned


def _match_argument(argument: Argument) -> StepMatchArgument:
    # The groups within an argument have no type, and so are encoded just as the protocol's are.
    children: Any = argument.children or None
    return StepMatchArgument(Group(argument.value, argument.start, children), argument.type_name)


def result(step: Step, test: Test | None) -> Result:
    """The result of a step of a test, or of a run hook."""

    def text(failure: Failure) -> str:
        if failure.path[1:] and failure.path[1].kind in ("call", "teardown"):
            failure = Failure(failure.path[1:], failure.error)  # the two phases that share one hook
        return failure_text(test, failure) if test else error_text(failure.error)

    failures = list(failures_of(step))
    details = "\n\n".join(map(text, failures))
    message = Result(STATUSES[step.status], time_of(step.duration), details or step.reason or None)
    if step.status == "xfailed":
        reason = test.last.reason if test else ""
        message.message = "\n".join(filter(None, (f"Expected failure: {reason}".removesuffix(": "), details)))
    elif step.status == "failed" and failures:
        message.exception = thrown(failures[0].error, details)
    return message


def thrown(error: Error, trace: str) -> Thrown:
    return Thrown(error.type or "Error", error.message, trace)
