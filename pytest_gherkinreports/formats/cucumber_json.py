"""Cucumber JSON in Cucumber-JVM's dialect. Its readers judge a scenario by its steps alone."""

from __future__ import annotations

import itertools
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from ..model.bodies import Body
from ..model.gherkin import Feature, Scenario
from ..model.passed_over import passed_over_note
from ..model.problems import Problem, run_problems
from ..model.results import FAILING_STATUSES, Step, Test, failures_of
from ..model.run import Run
from ..model.wording import evidence_texts, failure_text, name_suffix, unique, without_colour
from . import PER_FEATURE
from .common import (
    FAILING_OUTCOMES,
    MASKING_OFF,
    RUN_SUITE,
    attempt_message,
    attempt_trace,
    by_file,
    has_evidence,
    problem_text,
    timestamp,
    worth_showing,
)
from .files import replacing
from .sidecars import per_feature_manifest, safe_name

Json = dict[str, Any]

_RUN_FEATURE = Feature("pytest-run", "Feature", RUN_SUITE, "", 1, "en", (), "", b"")
_LOG_MEDIA_TYPE = "text/x.cucumber.log+plain"
_NOT_IN_ID = re.compile(r"[\s'_,!]")
_FILE_NAME_BYTES = 120


class _Section(NamedTuple):
    """One feature object. Its elements are made as they are written."""

    head: Json
    elements: Iterator[Json]


def write(run: Run, out: BinaryIO, path: Path) -> None:
    _write_sections(_sections(run, for_allure=False), out)


def write_per_feature(run: Run, template: Path) -> list[str]:
    """Returns a warning for each name that a file of the user's already has."""
    manifest = per_feature_manifest(template)
    written: set[str] = set()  # in lower case, for file systems that ignore it
    warnings = []
    try:
        for section in _sections(run, for_allure=True):
            paths = (path for path in _paths(template, section.head["uri"]) if _folded(path) not in written)
            path = wanted = next(paths)
            while os.path.lexists(path):
                path = next(paths)
            if path != wanted:
                warnings.append(f"{wanted} is not a report of ours, so {path} was written instead")
            written.add(_folded(path))
            manifest.add(path)
            with replacing(path) as out:
                _write_sections([section], out)
            manifest.seal(path)
    except BaseException:
        manifest.remove_files()  # The files so far might all be green.
        raise
    return warnings


def _paths(template: Path, uri: str) -> Iterator[Path]:
    """cart.json, cart-2.json and so on."""
    tail = safe_name(uri.removesuffix(".feature")).encode()[-_FILE_NAME_BYTES:]
    stem = tail.decode(errors="ignore").strip(".-") or "feature"
    for name in itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2))):
        yield Path(str(template).replace(PER_FEATURE, name))


def _folded(path: Path) -> str:
    return str(path).casefold()


def _write_sections(sections: Iterable[_Section], out: BinaryIO) -> None:
    bodies: list[Body] = []

    def leave_gap(body: Body) -> msgspec.Raw:
        # Encoded JSON holds no NUL, so one can mark where a body goes. Only one body is in memory at a time.
        bodies.append(body)
        return msgspec.Raw(b"\0")

    encode = msgspec.json.Encoder(enc_hook=leave_gap).encode
    out.write(b"[")
    for number, (head, elements) in enumerate(sections):
        out.write(b"%s\n%s" % (b"," if number else b"", encode(head)[:-1] + b',"elements":['))
        for index, element in enumerate(elements):
            first, *rest = encode(element).split(b"\0")
            out.write((b",\n" if index else b"\n") + first)
            for body, following in zip(bodies, rest, strict=True):
                out.write(b'"%s"%s' % (b64encode(body.read()), following))
            bodies.clear()
        out.write(b"]}")
    out.write(b"]\n")


def _sections(run: Run, for_allure: bool) -> Iterator[_Section]:
    scenarios = [test for test in run.tests if test.scenario]
    files = by_file(scenarios)
    features = [run.features[uri] for uri in files]
    *ids, run_id = unique(_id(feature.name or feature.uri) for feature in (*features, _RUN_FEATURE))
    note = passed_over_note(run, most=10)
    for feature, feature_id in zip(features, ids, strict=True):
        head, note = _head(run, feature, feature_id, note), ""  # The first feature carries it.
        if for_allure:
            head["keyword"] = "Feature"  # It drops a feature in any other language.
        yield _Section(head, _elements(run, feature_id, files[feature.uri]))
    # Allure shows a pending scenario as skipped, so one of those cannot make its report red.
    shown = (test for test in scenarios if not (for_allure and _is_pending(test)))
    if problems := _problems(run, shown):
        yield _Section(_head(run, _RUN_FEATURE, run_id, note), _problem_elements(run, run_id, problems))


def _head(run: Run, feature: Feature, feature_id: str, note: str) -> Json:
    notice = "" if run.settings.masked else MASKING_OFF
    return {
        "uri": feature.uri,
        "id": feature_id,
        "line": feature.line,
        "keyword": feature.keyword,
        "name": feature.name,
        "description": "\n\n".join(filter(None, (feature.description, notice, note))),
        "tags": [
            {"name": tag.name, "type": "Tag", "location": {"line": tag.line, "column": tag.column}}
            for tag in feature.tags
        ],
    }


def _id(*parts: str) -> str:
    return _NOT_IN_ID.sub("-", ";".join(parts)).lower()


def _elements(run: Run, feature_id: str, tests: list[Test]) -> Iterator[Json]:
    pairs = [(test, test.scenario) for test in tests if test.scenario]
    # Allure takes scenarios of one name for retries, and Jenkins merges those of one id.
    names = unique(_name(scenario) + name_suffix(test) for test, scenario in pairs)
    ids = unique(f"{feature_id};{_scenario_id(scenario)}{_id(name_suffix(test))}" for test, scenario in pairs)
    for (test, scenario), name, element_id in zip(pairs, names, ids, strict=True):
        yield {
            "id": element_id,
            "type": "scenario",
            "keyword": scenario.keyword,
            "name": name,
            "description": scenario.description,
            "line": scenario.own_line,
            "start_timestamp": timestamp(test.last.start),
            "tags": [{"name": tag.name} for tag in scenario.tags],
            **_steps_and_hooks(run, test, scenario.own_line),
        }


def _name(scenario: Scenario) -> str:
    name = scenario.name or scenario.keyword
    return f"{name} - #{scenario.row.position}" if scenario.row else name


def _scenario_id(scenario: Scenario) -> str:
    rule = [scenario.rule.name] if scenario.rule else []
    # Cucumber counts a table's header as its first row.
    row = [scenario.row.examples.name, str(scenario.row.number + 1)] if scenario.row else []
    return _id(*rule, scenario.title, *row)


def _steps_and_hooks(run: Run, test: Test, line: int) -> Json:
    attempt = test.last
    steps: list[Json] = []
    parts = {"steps": steps}
    for step in attempt.steps:
        if step.gherkin:
            steps.append(_gherkin_step(run, test, step))
        elif worth_showing(step):
            side = "before" if step.kind in ("setup", "before") else "after"
            hook = run.hooks.get(step.hook_id or "")
            location = f"{hook.uri}:{hook.line}" if hook else f"pytest {step.kind}"
            entry: Json = {"match": {"location": location}, "result": _result(test, step)}
            parts.setdefault(side, []).append(entry)
            if step.failing:
                # Readers overlook a failed hook, so a step repeats it, and takes over its evidence.
                entry = {"keyword": f"{side.title()} ", "name": step.title, "line": line, **entry}
                steps.append(entry)
            _add_evidence(entry, step)

    if attempt.outcome in FAILING_OUTCOMES:
        if not any(step.failing for step in attempt.steps):
            steps.append(_stand_in("pytest failed this scenario", line, "failed", attempt_message(attempt)))
    elif attempt.outcome == "skipped":
        if not any(step["result"]["status"] == "skipped" for step in steps):
            steps.append(_stand_in("pytest skipped this scenario", line, "skipped"))
    elif not steps:
        steps.append(_stand_in("this scenario has no steps", line, "passed"))
    if remark := _remark(test):
        steps[0].setdefault("output", []).insert(0, without_colour(remark))
    return parts


def _remark(test: Test) -> str:
    """What pytest knows of a scenario, and the statuses of its steps cannot say."""
    attempt = test.last
    if attempt.outcome == "xfailed":
        return f"Expected failure: {attempt.reason}\n{attempt_trace(test, attempt)}".rstrip(": \n")
    if attempt.outcome == "skipped" and attempt.reason:
        return f"Skipped: {attempt.reason}"
    return f"Flaky: passed on attempt {len(test.attempts)}" if test.verdict == "flaky" else ""


def _stand_in(name: str, line: int, status: str, error: str = "") -> Json:
    result = {"status": status, "duration": 0} | ({"error_message": without_colour(error)} if error else {})
    return {"keyword": "* ", "name": name, "line": line, "match": {}, "result": result}


def _gherkin_step(run: Run, test: Test, step: Step) -> Json:
    gherkin = step.gherkin
    assert gherkin
    entry: Json = {
        "keyword": gherkin.keyword,
        "name": gherkin.text,
        "line": gherkin.line,
        "match": _match(run, step),
        "result": _result(test, step),
    }
    if gherkin.table:
        entry["rows"] = [{"cells": cells} for cells in gherkin.table]
    if doc_string := gherkin.doc_string:
        entry["doc_string"] = {"value": doc_string.content, "line": doc_string.line}
        if doc_string.media_type:
            entry["doc_string"]["content_type"] = doc_string.media_type
    if has_evidence(step):
        _add_evidence(entry, step)
    return entry


def _match(run: Run, step: Step) -> Json:
    if len(step.matches) != 1:
        return {}
    match = step.matches[0]
    definition = run.definitions.get(match.definition_id)
    entry: Json = {"location": definition.location} if definition else {}
    if match.arguments:
        entry["arguments"] = [
            {} if each.value is None else {"val": each.value, "offset": each.start or 0}
            for each in match.arguments
        ]
    return entry


def _result(test: Test, step: Step) -> Json:
    result: Json = {
        "status": "passed" if step.status == "xfailed" else step.status,
        "duration": step.duration,
    }
    if step.status in FAILING_STATUSES:
        text = "\n\n".join(failure_text(test, failure) for failure in failures_of(step))
        result["error_message"] = without_colour(text or f"{step.title}: {step.status}")
    return result


def _add_evidence(entry: Json, step: Step) -> None:
    """Adds no empty list: Jenkins's reader throws on one."""
    for each in step.walk():
        if each is not step:
            entry.setdefault("output", []).append(f"{each.title}: {each.status}")
        for heading, text in evidence_texts(each):
            entry.setdefault("output", []).append(f"{heading}:\n{without_colour(text)}")
        for attachment in each.attachments:
            if attachment.media_type == _LOG_MEDIA_TYPE:
                entry.setdefault("output", []).append(attachment.body.read().decode(errors="replace"))
            else:
                name = {"name": attachment.name} if attachment.name else {}
                embedding = {"mime_type": attachment.media_type, "data": attachment.body, **name}
                entry.setdefault("embeddings", []).append(embedding)


def _problems(run: Run, shown: Iterable[Test]) -> list[Problem]:
    """The run's problems. The last of them tells of the files that could not be collected."""
    problems = run_problems(run, shown)
    broken = [test for test in run.tests if test.kind == "collection" and test.red]
    if problems and not problems[-1].step:
        last = problems.pop()
    elif any(test.syntax_problems or test.path.endswith(".feature") for test in broken):
        last = Problem("Run failed", "A feature file could not be read.")
    else:
        return problems
    message = "\n\n".join((last.message, *(attempt_trace(test, test.last) for test in broken)))
    return [*problems, Problem(last.name, message, last.error)]


def _is_pending(test: Test) -> bool:
    return {step.status for step in test.last.steps if step.failing} == {"pending"}


def _problem_elements(run: Run, feature_id: str, problems: list[Problem]) -> Iterator[Json]:
    names = unique(problem.name for problem in problems)
    for line, (problem, name) in enumerate(zip(problems, names, strict=True), 2):
        step = _stand_in(name, line, "failed", problem_text(problem))
        if problem.step:
            _add_evidence(step, problem.step)
        yield {
            "id": f"{feature_id};{_id(name)}",
            "type": "scenario",
            "keyword": "Scenario",
            "name": name,
            "description": "",
            "line": line,
            "start_timestamp": timestamp(problem.step.start if problem.step else run.start),
            "tags": [],
            "steps": [step],
        }
