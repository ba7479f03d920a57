"""A run as spans, with the times that were recorded: run, file, attempt, step, nested step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from opentelemetry.context import Context
from opentelemetry.trace import Span, StatusCode, Tracer, set_span_in_context

from ...model.evidence import Error
from ...model.load import Load
from ...model.passed_over import passed_over
from ...model.problems import load_problems, run_problems
from ...model.results import Attempt, Step, failures_of
from ...model.run import Run
from ...model.wording import cut, error_text, failure_message, full_name, row_values
from ..addresses import Address, suites
from ..common import group_name
from .load import load_attributes, row_attributes

Attributes = Mapping[str, str | int | float | bool | Sequence[str] | None]

_LONGEST_TEXT = 8000
_RESULTS = {"passed": "pass", "xpassed": "pass", "failed": "fail", "error": "fail", "interrupted": "fail"}


def record_run(tracer: Tracer, run: Run, parent: Context) -> None:
    environment = run.environment
    status = "aborted" if run.ending.stopped else "success" if run.green else "failure"
    attributes: Attributes = {
        "test.suite.name": "test run",
        "test.suite.run.status": status,
        "process.exit.code": run.ending.exit_status,
        "cicd.pipeline.run.id": environment.build_number,
        "cicd.pipeline.run.url.full": environment.ci_url,
        "vcs.repository.url.full": environment.remote,
        "vcs.ref.head.revision": environment.revision,
        "vcs.ref.head.name": environment.branch or environment.tag,
        "gherkin.masked": run.settings.masked,
        "gherkin.passed_over": len(passed_over(run)),
        "gherkin.tests.not_run": run.not_run,
        "gherkin.tests.deselected": run.deselected,
        **{f"gherkin.tests.{verdict}": number for verdict, number in run.counts().items()},
    }
    span = _start(tracer, parent, "test run", run.start, attributes)
    inside = set_span_in_context(span, parent)
    for hook in run.run_hooks:
        _record_step(tracer, inside, hook.step, "")
    for suite in suites(run)[0]:
        _record_file(tracer, inside, group_name(run, suite.addresses[0].test), suite.addresses)
    if run.load:
        _record_load(tracer, inside, run.load)
    if not run.green:
        messages = [problem.message for problem in run_problems(run, shown=())]
        span.set_status(StatusCode.ERROR, cut(" ".join(messages), _LONGEST_TEXT))
    _end(span, run.start + run.duration, run.ending.error)


def _record_load(tracer: Tracer, parent: Context, load: Load) -> None:
    start, end = load.setup.start, load.setup.start + load.elapsed
    span = _start(tracer, parent, "load", start, load_attributes(load))
    for row in (row for row in load.rows if row.kind == "endpoint"):
        endpoint = _start(
            tracer, set_span_in_context(span, parent), row.name, start, row_attributes(load, row)
        )
        endpoint.end(end)
    if problems := load_problems(load):
        span.set_status(StatusCode.ERROR, cut(" ".join(each.message for each in problems), _LONGEST_TEXT))
    span.end(end)


def _record_file(tracer: Tracer, parent: Context, name: str, addresses: list[Address]) -> None:
    tests = [each.test for each in addresses]
    attempts = [attempt for test in tests for attempt in test.attempts]
    red = any(test.red for test in tests)
    status = (
        "failure" if red else "skipped" if all(test.verdict == "skipped" for test in tests) else "success"
    )
    attributes = {"test.suite.name": name, "test.suite.run.status": status, "code.file.path": tests[0].path}
    span = _start(tracer, parent, name, min(attempt.start for attempt in attempts), attributes)
    inside = set_span_in_context(span, parent)
    for address in addresses:
        for number, attempt in enumerate(address.test.attempts, 1):
            _record_attempt(tracer, inside, name, address, number, attempt)
    if red:
        span.set_status(StatusCode.ERROR)
    span.end(max(attempt.start + attempt.duration for attempt in attempts))


def _record_attempt(
    tracer: Tracer, parent: Context, suite: str, address: Address, number: int, attempt: Attempt
) -> None:
    test = address.test
    name, result = full_name(test), _RESULTS.get(attempt.outcome)
    failure = next(iter(attempt.failures()), None) if result == "fail" else None
    attributes: Attributes = {
        "test.suite.name": suite,
        "test.case.name": f"{address.class_name}.{address.name}",
        "test.case.result.status": result,
        "code.file.path": test.path,
        "code.line.number": test.line,
        "error.type": failure.error.type if failure else None,
        "gherkin.node_id": test.node_id,
        "gherkin.outcome": attempt.outcome,
        "gherkin.verdict": test.verdict,
        "gherkin.attempt": number,
        "gherkin.reason": attempt.reason,
        "gherkin.worker": attempt.worker,
        "gherkin.failure_class": failure.error.failure_class if failure else None,
        "gherkin.row": row_values(test),
        "gherkin.tags": [tag.name for tag in test.scenario.tags] if test.scenario else None,
    }
    span = _start(tracer, parent, name, attempt.start, attributes)
    inside = set_span_in_context(span, parent)
    for step in attempt.steps:
        _record_step(tracer, inside, step, test.path)
    if result == "fail":
        span.set_status(StatusCode.ERROR, cut(failure_message(failure), _LONGEST_TEXT) if failure else None)
    span.end(attempt.start + attempt.duration)


def _record_step(tracer: Tracer, parent: Context, step: Step, path: str) -> None:
    attributes: Attributes = {
        "gherkin.step.kind": step.kind,
        "gherkin.step.status": step.status,
        "code.file.path": (step.uri or path) if step.gherkin else None,
        "code.line.number": step.gherkin.line if step.gherkin else None,
    }
    span = _start(tracer, parent, step.title, step.start, attributes)
    for child in step.children:
        _record_step(tracer, set_span_in_context(span, parent), child, path)
    if step.failing:
        headline = next((failure.error.headline for failure in failures_of(step)), step.status)
        span.set_status(StatusCode.ERROR, cut(headline, _LONGEST_TEXT))
    _end(span, step.start + step.duration, step.error)


def _start(tracer: Tracer, parent: Context, name: str, start: int, attributes: Attributes) -> Span:
    known = {key: value for key, value in attributes.items() if value is not None and value not in ("", [])}
    return tracer.start_span(cut(name, _LONGEST_TEXT), parent, attributes=known, start_time=start)


def _end(span: Span, end: int, error: Error | None) -> None:
    if error:
        attributes = {
            "exception.type": error.type or error.failure_class,
            "exception.message": cut(error.message, _LONGEST_TEXT),
            "exception.stacktrace": cut(error_text(error), _LONGEST_TEXT),
        }
        span.add_event("exception", attributes, end)
    span.end(end)
