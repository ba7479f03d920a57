"""JUnit XML, in the dialect that Jenkins, GitLab and Azure DevOps all read."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import BinaryIO

from lxml import etree
from lxml.etree import _Element as Element

from ..model.evidence import Attachment
from ..model.passed_over import passed_over_note
from ..model.paths import relative
from ..model.problems import Problem, run_problems
from ..model.results import Attempt, Step, Test
from ..model.run import Run
from ..model.wording import (
    cut,
    duration_text,
    evidence_texts,
    full_name,
    name_suffix,
    rerun_command,
    unique,
    without_colour,
)
from .common import (
    FAILING_OUTCOMES,
    MASKING_OFF,
    RUN_SUITE,
    attachments_of,
    attempt_class,
    attempt_message,
    attempt_trace,
    by_file,
    failure_screenshot,
    has_evidence,
    outline,
    problem_class,
    problem_text,
    root_of,
    timestamp,
)
from .sidecars import AttachmentFolder

_RESULT_TAGS = {
    "failed": "failure",
    "error": "error",
    "interrupted": "error",
    "skipped": "skipped",
    "xfailed": "skipped",
}
_CHECKOUT_VARIABLES = ("CI_PROJECT_DIR", "GITHUB_WORKSPACE", "BUILD_SOURCESDIRECTORY", "WORKSPACE")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKER = re.compile(r"(\[\[ATTACHMENT)\|", re.IGNORECASE)
_TEXT_LIMIT = 1_000_000  # characters; readers built on libxml2 refuse a text of over 10 MB
_STATUS_COLUMN = 76


def write(run: Run, out: BinaryIO, path: Path) -> None:
    markers = _Markers(run, path)
    files = by_file(run.tests)
    problems = run_problems(run)
    suite_names = list(unique([*_suite_names(run, files), RUN_SUITE]))
    of_every_suite = [] if run.settings.masked else [("masking", MASKING_OFF)]
    of_first_suite = [("passed_over", note)] if (note := passed_over_note(run)) else []
    with etree.xmlfile(out, encoding="utf-8") as xml:
        xml.write_declaration()
        totals = _totals(run.tests, len(problems), run.start, run.duration)
        with xml.element("testsuites", {"name": "pytest", **totals}):
            xml.write("\n")

            def write_suite(attributes: dict[str, str], cases: Iterable[Element]) -> None:
                if run.environment.hostname:
                    attributes["hostname"] = _clean(run.environment.hostname)
                with xml.element("testsuite", attributes):
                    xml.write("\n")
                    if properties := [*of_every_suite, *of_first_suite]:
                        xml.write(_properties(properties), pretty_print=True)
                    of_first_suite.clear()
                    for case in cases:
                        xml.write(case, pretty_print=True)
                xml.write("\n")

            for name, (file, tests) in zip(suite_names, files.items(), strict=False):
                start = min(test.last.start for test in tests)
                totals = _totals(tests, 0, start, sum(map(_cost, tests)))
                write_suite({"name": name, **totals, "file": _clean(file)}, _cases(run, name, tests, markers))
            if problems:
                name = suite_names[-1]
                totals = _totals((), len(problems), run.start, 0)
                write_suite({"name": name, **totals}, _problem_cases(name, problems, markers))
    out.write(b"\n")


class _Markers:
    """Saves attachments, and names them as the CI server at hand expects."""

    def __init__(self, run: Run, report: Path) -> None:
        report = Path(os.path.abspath(report))
        self._folder = AttachmentFolder(report)
        style = run.settings.junit_paths
        under_gitlab = run.environment.ci_name == "GitLab" or "GITLAB_CI" in os.environ
        if style == "auto" and under_gitlab:
            style = "workspace"
        elif style == "auto" and run.settings.folder and report.parent == Path(run.settings.folder):
            style = "report"
        # GitLab shows only the first attachment.
        self._screenshot_first = under_gitlab or style == "workspace"
        self._base = {"workspace": _checkout(run, report), "report": report.parent}.get(style)

    def of_attempt(self, attempt: Attempt) -> list[str]:
        attachments = attachments_of(attempt.steps)
        if attachments and self._screenshot_first:
            screenshot = failure_screenshot(attempt)
            attachments.sort(key=lambda each: each is not screenshot)
        return self.of(attachments)

    def of(self, attachments: Iterable[Attachment]) -> list[str]:
        files = map(self._folder.save, attachments)
        paths = (relative(file, self._base) if self._base else str(file) for file in files)
        return [f"[[ATTACHMENT|{path}]]" for path in paths]


def _checkout(run: Run, report: Path) -> Path:
    # Inside a container a variable may name a folder of the host, which then does not hold the report.
    named = (Path(value) for name in _CHECKOUT_VARIABLES if (value := os.environ.get(name)))
    return next((folder for folder in named if report.is_relative_to(folder)), root_of(run))


def _suite_names(run: Run, files: dict[str, list[Test]]) -> Iterator[str]:
    titles = {
        file: feature.name for file in files if (feature := run.features.get(file)) and feature.name.strip()
    }
    uses = Counter(titles.values())
    for file in files:
        # Jenkins splits a class name at its last dot, so the file's suffix must go.
        module = re.sub(r"\.(py|feature)$", "", file).replace("/", ".") or "pytest"
        title = titles.get(file)
        yield _clean(module if not title else title if uses[title] == 1 else f"{module}.{title}")


def _cost(test: Test) -> int:
    return sum(attempt.duration for attempt in test.attempts)


def _totals(tests: Sequence[Test], problems: int, start: int, duration: int) -> dict[str, str]:
    tags = Counter(_RESULT_TAGS.get(test.last.outcome) for test in tests)
    return {
        "tests": str(len(tests) + problems),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"] + problems),
        "skipped": str(tags["skipped"]),
        "time": _seconds(duration),
        "timestamp": timestamp(start),
    }


def _cases(run: Run, suite: str, tests: list[Test], markers: _Markers) -> Iterator[Element]:
    by_class: dict[str, list[str]] = {}
    class_names = []
    for test in tests:
        classes, name = _address(test)
        class_names.append(_clean(".".join((suite, *classes))))
        by_class.setdefault(class_names[-1], []).append(_clean(name))
    names = {class_name: unique(each) for class_name, each in by_class.items()}
    for test, class_name in zip(tests, class_names, strict=True):
        yield _case(run, test, class_name, next(names[class_name]), markers)


def _address(test: Test) -> tuple[list[str], str]:
    """The classes around a test, and its name. A plain test has the ones that --junitxml gives it."""
    if test.kind != "plain":
        return [], full_name(test)
    address, bracket, parameters = (test.node_id.partition("::")[2] or test.node_id).partition("[")
    *classes, function = address.split("::")
    return classes, function + bracket + parameters + name_suffix(test)


def _case(run: Run, test: Test, class_name: str, name: str, markers: _Markers) -> Element:
    last = test.last
    case = etree.Element(
        "testcase", classname=class_name, name=name, time=_seconds(_cost(test)), file=_clean(test.path)
    )
    if test.line:
        case.set("line", str(test.line))
    if properties := [*_own_properties(run, test), *last.properties]:
        case.append(_properties(properties))
    if last.outcome in FAILING_OUTCOMES:
        message = attempt_message(last)
        result = _result(case, _RESULT_TAGS[last.outcome], attempt_class(last), message)
        result.text = _clean(f"{message}\n\n{attempt_trace(test, last)}")
    elif last.outcome == "skipped":
        _result(case, "skipped", "pytest.skip", last.reason).text = _clean(last.reason)
    elif last.outcome == "xfailed":
        text = "\n\n".join(filter(None, (last.reason or "Expected to fail", attempt_trace(test, last))))
        _result(case, "skipped", "pytest.xfail", last.reason).text = _clean(text)
    for attempt in test.attempts[:-1]:
        if attempt.outcome in FAILING_OUTCOMES:
            tag = "rerunFailure" if last.outcome in _RESULT_TAGS else "flakyFailure"
            earlier = _result(case, tag, attempt_class(attempt), attempt_message(attempt))
            etree.SubElement(earlier, "stackTrace").text = _clean(attempt_trace(test, attempt))
            _add_output(earlier, attempt.steps, markers.of_attempt(attempt))
    _add_output(case, last.steps, markers.of_attempt(last))
    return case


def _own_properties(run: Run, test: Test) -> Iterator[tuple[str, str]]:
    if test.scenario and test.scenario.tags:
        yield "tags", " ".join(tag.name for tag in test.scenario.tags)
    if test.scenario and test.red:
        if step := next((step for step in test.last.steps if step.failing), None):
            yield "failing_step", step.title
        if command := rerun_command(run, test):
            yield "rerun", command


def _problem_cases(suite: str, problems: list[Problem], markers: _Markers) -> Iterator[Element]:
    for problem, name in zip(problems, unique(_clean(each.name) for each in problems), strict=True):
        steps = [problem.step] if problem.step else []
        duration = sum(step.duration for step in steps)
        case = etree.Element("testcase", classname=suite, name=name, time=_seconds(duration))
        _result(case, "error", problem_class(problem), problem.message).text = _clean(problem_text(problem))
        _add_output(case, steps, markers.of(attachments_of(steps)))
        yield case


def _result(case: Element, tag: str, kind: str, message: str) -> Element:
    return etree.SubElement(case, tag, message=_clean(message), type=_clean(kind))


def _properties(properties: Iterable[tuple[str, str]]) -> Element:
    element = etree.Element("properties")
    for name, value in properties:
        etree.SubElement(element, "property", name=_clean(name), value=_clean(value))
    return element


def _add_output(parent: Element, steps: Sequence[Step], markers: list[str]) -> None:
    out, err = [], []
    for depth, step in outline(steps):
        margin = "  " * depth
        title = f"{margin}{step.title}..".ljust(_STATUS_COLUMN, ".")
        out.append(f"{title}{step.status} ({duration_text(step.duration)})")
        for heading, text in evidence_texts(step) if has_evidence(step) else ():
            if heading == "stderr":
                err += [f"{step.title}:", indent(text.rstrip("\n"), "  ")]
            else:
                out += [f"{margin}  {heading}:", indent(text.rstrip("\n"), f"{margin}    ")]
    if out:
        # Markers go last: Jenkins keeps only the two ends of a long output.
        etree.SubElement(parent, "system-out").text = "\n".join(("", _clean("\n".join(out)), *markers, ""))
    if err:
        etree.SubElement(parent, "system-err").text = _clean("\n".join(err))


def _clean(text: str) -> str:
    """Text that XML can hold, and in which no reader finds an attachment marker."""
    if len(text) < _TEXT_LIMIT and "|" not in text and text.replace("\n", "").isprintable():
        return text
    text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], cut(without_colour(text), _TEXT_LIMIT))
    return _MARKER.sub(r"\1¦", text)


def _seconds(nanoseconds: int) -> str:
    return f"{nanoseconds / 1e9:.3f}"
