"""Any text in any field: every format stays valid, and no attachment's name escapes its folder."""

import json
import tempfile
from itertools import cycle
from pathlib import Path

import lxml.html
import msgspec
import pytest
from gherkin import Compiler, Parser
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pytest_gherkinreports.formats import FORMATS, github
from pytest_gherkinreports.formats.files import publish
from pytest_gherkinreports.model.bodies import Body
from pytest_gherkinreports.model.documents import Document
from pytest_gherkinreports.model.evidence import Attachment, Change, Diff, Error, Exchange, Frame, Statement
from pytest_gherkinreports.model.results import Argument, Attempt, Match, Step, SyntaxProblem, Test
from pytest_gherkinreports.model.run import Definition, Ending, Environment, Product, Run, RunHook, Settings

from .checks import (
    attachment_markers,
    read_annotations,
    read_ctrf,
    read_cucumber_json,
    read_json,
    read_junit,
    read_markdown,
    read_testng,
    validator,
)

AWKWARD = [
    *"\0\r\n\x0b\x1c\x85\u2028\ufffe\uffff`\"'\\%,:|&😀²",
    *(
        "",
        "\x1b[31m",
        "\x1b",
        "]]>",
        "-->",
        "<!--",
        "```",
        "\n---\n",
        "\n::error ::x",
        "{feature}",
        "{{ 1 }}",
    ),
    *("../../escaped", "..\\..\\escaped", "..", "/", "C:\\escaped", "é" * 300),
    "</script></style></title><img id=injected src=x>",
    '" id=injected x="',
    '\n<!-- gherkinreports:end test id="t1" -->\n',
    "\n[[ATTACHMENT|forged]]\n",
    "[[ATTACH\x1b[0mMENT|forged]]",
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=5), max_size=4).map("".join)

SOURCE = '''
@tag
Feature: F
  Background: B
    Given step
      | cell |
  Rule: R
    Scenario Outline: O <a>
      When step <a>
        """type
        content
        """
      Examples: E
        | a |
        | 1 |
'''
# Fields that hold one of a few words, or an id that we make.
NOT_TEXT = {"kind", "status", "outcome", "id", "definition_id", "hook_id"}


def retext(value, texts):
    """A part of the model, with each text in it replaced."""
    if isinstance(value, str):
        return next(texts)
    if isinstance(value, tuple | list):
        return type(value)(retext(each, texts) for each in value)
    if isinstance(value, msgspec.Struct):
        fixed = NOT_TEXT if isinstance(value, Error) else NOT_TEXT | {"type"}
        fields = (name for name in value.__struct_fields__ if name not in fixed)
        return msgspec.structs.replace(
            value, **{name: retext(getattr(value, name), texts) for name in fields}
        )
    return value


def run_with(texts):
    """A run that fills every field of the model, with `texts` in turn."""
    texts = cycle(texts)
    parsed = {**Parser().parse(SOURCE), "uri": "a.feature"}
    document = Document(parsed, SOURCE)
    pickle = document.pickle(Compiler().compile(parsed)[0])
    pairs = (("", ""),)
    error = Error("", "", "", (Frame("", 1, "", 1, ("",)),), "", Diff("", "", ("",), (Change("", "", ""),)))
    error.causes = (Error("", ""),)

    def step(kind, status, **more):
        attachment = Attachment(Body.of(next(texts).encode()), "", "", is_text=status == "passed")
        evidence = {
            "attachments": (attachment,),
            "exchanges": (Exchange("", "", 1, 1, 200, "", pairs, "", pairs, ""),),
            "statements": (Statement("", 1),),
            "notes": ("",),
        }
        return Step(kind, status, 1, 1, error=error if status == "failed" else None, **evidence, **more)

    def attempt(outcome, retried=False):
        status = "failed" if outcome == "failed" else "passed"
        matches = (Match("d", (Argument("", 0, ""),)),)
        steps = [
            Step("setup", "passed", 1),
            step("step", "passed", gherkin=pickle.steps[0], matches=matches),
            step("step", status, gherkin=pickle.steps[1], children=(step("nested", status),)),
            Step("teardown", "passed", 1),
        ]
        return Attempt(outcome, 1, 1, steps, retried=retried, properties=pairs)

    tests = [
        Test(
            "scenario", "", "", [attempt("failed", True), attempt("failed")], 0, 1, scenario=pickle.scenario
        ),
        Test("scenario", "", "", [attempt("skipped")], 1, 1, scenario=pickle.scenario),
        Test("plain", "", "", [Attempt("failed", 1, 1, [step("call", "failed")])], 2, 1),
        Test("collection", "", "", [Attempt("error", 1, 1, [step("call", "failed")])], -1),
    ]
    tests[-1].syntax_problems = (SyntaxProblem("", 1, 1, ""),)
    product = Product("", "")
    environment = retext(Environment(product, product, product, product), texts)
    ending = retext(Ending(2, False, 1, error=error), texts)
    run = Run(environment, Settings(junit_paths="report", markdown_detail="all"), 1, ending)
    feature = retext(document.feature, texts)
    run.features[feature.uri] = feature
    run.definitions["d"] = retext(Definition("d", "", "", 1), texts)
    run.run_hooks = retext([RunHook(step("after_all", "failed", hook_id="h"))], texts)
    run.tests = retext(tests, texts)
    for test in run.tests[:2]:
        test.path = test.scenario.uri = feature.uri
    return run


def check_reports(top, folder):
    """Checks the reports in `folder`, and that nothing else under `top` was written."""

    def report(suffix):
        return folder / f"gherkin-report{suffix}"

    attachments = folder / "gherkin-report-attachments"
    reports = {report(each.suffix) for each in FORMATS.values()}
    files = {path for path in top.rglob("*") if path.is_file()}
    assert {path for path in files if path.parent != attachments} == reports

    read_testng(report(".testng.xml"))
    links = attachment_markers(read_junit(report(".xml")))
    links += [
        each["path"]
        for test in read_ctrf(report(".ctrf.json"))["tests"]
        for each in test.get("attachments", ())
    ]
    assert links
    assert {folder / link for link in links} <= files - reports
    read_markdown(report(".md"))
    read_cucumber_json(report(".cucumber.json"))
    assert read_json(report(".json"))
    page = lxml.html.parse(report(".html"))
    assert not page.xpath("//*[@id='injected']")
    for data in page.xpath("//script[@type='application/json']"):
        json.loads(data.text)

    validator("cucumber-jvm").validate(read_json(report(".cucumber.json")))
    validator("ctrf-npm-0.3.0").validate(read_json(report(".ctrf.json")))
    # Validation is slow, and these hold only ids and times.
    textless = (b'{"testStepStarted"', b'{"testCaseStarted"', b'{"testCaseFinished"')
    for line in report(".ndjson").read_bytes().splitlines():
        envelope = json.loads(line)
        assert len(envelope) == 1
        if not line.startswith(textless):
            validator("messages").validate(envelope)


@pytest.mark.usefixtures("project")  # which hides the variables of a CI server
def test_in_any_field_of_the_model():
    @settings(max_examples=15, derandomize=True, database=None, deadline=None)
    @given(st.lists(TEXTS, min_size=1, max_size=7))
    @example([""])
    @example(["".join(AWKWARD)])
    @example(AWKWARD)
    def check(texts):
        run = run_with(texts)
        with tempfile.TemporaryDirectory() as name:
            top = Path(name)
            folder = top / "a" / "b" / "reports"
            for each in FORMATS.values():
                publish(run, each.name, folder / f"gherkin-report{each.suffix}")
            check_reports(top, folder)
            publish(run, "cucumber-json", top / "split" / "{feature}")
            assert all(read_json(path) for path in (top / "split").glob("[!.]*"))
            assert {path.name for path in top.iterdir()} == {"a", "split"}
        commands = github.publish(run)
        assert "\n".join(commands).splitlines() == commands
        assert len(read_annotations("\n".join(commands))) == len(commands) > 0

    check()


def test_by_every_route_of_a_real_run(project):
    texts = [*AWKWARD, "\ud800", "\udcff"]
    project.steps(
        f"""
        import logging
        from pytest_gherkinreports import attach, substep

        TEXTS = {texts!a}

        @step(parsers.parse("text {{number:d}} in {{ending}}"))
        def use(number, ending, record_property):
            text = TEXTS[number]
            print(text.encode(errors="replace").decode())
            logging.warning(text)
            record_property(text, text)
            with substep(text):
                attach(text, name=text)
                attach(b"bytes", text, text)
            if ending == "skip":
                pytest.skip(text)
            raise ValueError(text)
        """
    )
    in_a_line = "".join(texts[:-2]).replace("\n", "").replace("\r", "").replace("\0", "")
    rows = "".join(
        f"| {number} | {ending} |\n" for number in range(len(texts)) for ending in ("skip", "error")
    )
    project.feature(
        f"Feature: {in_a_line}\nScenario: {in_a_line}\nGiven {in_a_line}\n"
        f"Scenario Outline: O\nGiven text <n> in <ending>\nExamples:\n| n | ending |\n{rows}"
    )
    # In this process, the lone surrogates would reach our own log, which xdist cannot send.
    result = project.run(
        "--gherkin-reports=top/a/b/reports",
        "--gherkin-testng=top/a/b/reports/gherkin-report.testng.xml",
        "--tb=no",
        "-rN",
        subprocess=True,
    )
    result.assert_outcomes(failed=len(texts) + 1, skipped=len(texts))
    check_reports(project.path / "top", project.path / "top/a/b/reports")
