"""Streams of cucumber-js, from the real runner, and in the shape that Cucumber-JVM gives them."""

import json
import subprocess

import pytest

from pytest_gherkinreports.cli import main
from tests.compatibility.kit import messages, reference_path
from tests.support import needs

from .streams import load, rewritten

FEATURE = """
    Feature: Shop
      Scenario: Passes
        Given 3 apples
      Scenario: Fails
        Then it fails
        And 1 apples
      Scenario: Flaky
        Then it fails at first
      Scenario: Undefined
        Then nobody wrote this
      @untidy
      Scenario: Fails in a hook
        Given 2 apples
      @left-out
      Scenario: Left out
        Given 2 apples
"""
STEPS = """
    const assert = require("node:assert");
    const { After, Given } = require("@cucumber/cucumber");
    let tries = 0;
    Given("{int} apples", function (number) { this.attach(Buffer.from([number]), "application/x-apples"); });
    Given("it fails", () => assert.strictEqual(1, 2));
    Given("it fails at first", () => assert.ok(tries++));
    After("@untidy", () => { throw new Error("stuck"); });
"""


@pytest.fixture
def cucumber_js(project, monkeypatch):
    modules = needs.node_modules()
    monkeypatch.setenv("NODE_PATH", str(modules))
    project.write("features/steps.cjs", STEPS)

    def run(path, *arguments):
        runner = modules / "@cucumber" / "cucumber" / "bin" / "cucumber.js"
        subprocess.run(["node", runner, f"--format=message:{path}", *arguments], capture_output=True)
        return path

    return run


def test_cucumber_js_runs_convert_and_merge(project, cucumber_js):
    project.feature(FEATURE)
    first = cucumber_js("first.ndjson", "--retry=1", "--tags=not @left-out")
    run = load(first)

    assert [(test.node_id, test.verdict, test.failure_class) for test in run.tests] == [
        ("features/a.feature:2", "passed", None),
        ("features/a.feature:4", "failed", "assertion"),
        ("features/a.feature:7", "flaky", None),
        ("features/a.feature:9", "failed", "input"),
        ("features/a.feature:12", "failed", "reset"),
    ]
    assert (run.not_run, run.ending.stopped) == (0, "")
    assert run.tests[0].last.steps[0].attachments[0].body.read() == b"\x03"
    assert "steps.cjs:5" in run.tests[1].last.steps[0].error.trace
    assert "nobody wrote this" in run.tests[3].last.steps[0].snippet

    second = cucumber_js("second.ndjson", "features/a.feature:2")
    assert main([first, second, "-o", "both.ndjson", "-o", "both.html"]) == 0
    both = load("both.ndjson")
    assert [test.label for test in both.tests] == ["first", "second", "", "", "", ""]
    assert all(test.scenario.as_written for test in both.tests)
    assert len(both.definitions) == 3


def test_a_feature_that_cucumber_js_cannot_parse_is_a_failure(project, cucumber_js):
    project.feature("Feature: F\n  Scenario: S\n    Given ok\n  nonsense\n")
    run = load(cucumber_js("run.ndjson"))
    assert [(test.kind, test.verdict, test.line) for test in run.tests] == [("collection", "failed", 4)]
    assert rewritten(run) == run


def as_an_older_jvm_writes(node):
    """Class paths and methods for files, one text for an exception, no hook types and no verdict."""
    if "uri" in node:
        node["uri"] = "classpath:" + node["uri"]
    if "sourceReference" in node:
        method = {"className": "shop.Steps", "methodName": "run", "methodParameterTypes": []}
        node["sourceReference"] = {"javaMethod": method}
        node.pop("type", None)
    if node.pop("exception", None):
        node["message"] = "java.lang.AssertionError: expected 1\n\tat shop.Steps.run(Steps.java:9)\n"
    if "seconds" in node:
        node["seconds"] = str(node["seconds"])
    node.pop("success", None)
    return node


def test_an_older_jvm_stream_converts(tmp_path):
    lines = (json.dumps({kind: message}) for kind, message in messages(reference_path("hooks")))
    older = (json.dumps(json.loads(line, object_hook=as_an_older_jvm_writes)) for line in lines)
    (tmp_path / "jvm.ndjson").write_text("\n".join(older), encoding="utf-8")

    run = load(tmp_path / "jvm.ndjson")

    passed, failed = run.tests
    assert (passed.verdict, failed.verdict, run.green) == ("passed", "failed", False)
    assert passed.path == "samples/hooks/hooks.feature"
    assert [step.kind for step in passed.last.steps] == ["before", "step", "after"]
    assert {each.uri for each in run.definitions.values()} == {"shop.Steps.run"}
    error = failed.last.steps[1].error
    assert (error.headline, error.failure_class) == ("java.lang.AssertionError: expected 1", "assertion")
    assert "Steps.java:9" in error.trace


def altered(tmp_path, sample, alter):
    """The kit's stream, with each of its objects passed through `alter`."""
    lines = reference_path(sample).read_text(encoding="utf-8").splitlines()
    path = tmp_path / "altered.ndjson"
    path.write_text("\n".join(json.dumps(json.loads(line, object_hook=alter)) for line in lines), "utf-8")
    return load(path)


def test_retries_are_paired_as_cucumber_ruby_10_writes_them(tmp_path):
    def alter(node):
        node.pop("willBeRetried", None)
        return node | {"attempt": node["attempt"] + 1} if "attempt" in node else node

    run = altered(tmp_path, "retry", alter)
    assert [test.verdict for test in run.tests] == ["passed", "flaky", "flaky", "failed"]
    assert run.tests == load(reference_path("retry")).tests
    assert rewritten(run) == run


@pytest.mark.parametrize("nothing", [[None], None])
def test_a_parameter_type_without_an_expression_is_read(tmp_path, nothing):
    def alter(node):
        return node | {"regularExpressions": nothing} if "regularExpressions" in node else node

    run = altered(tmp_path, "parameter-types", alter)
    assert run.green
    assert [each.regexes for each in run.parameter_types.values()] == [()]
    assert rewritten(run) == run


def test_an_exception_without_a_type_is_read(tmp_path):
    run = altered(
        tmp_path, "stack-traces", lambda node: node | {"type": None} if "stackTrace" in node else node
    )
    assert run.tests[0].last.failures()[0].error.headline == "BOOM"


@pytest.mark.parametrize(
    ("how", "kind"), [("late", "step"), ("without a step", "step"), ("without a test", "after_all")]
)
def test_an_attachment_outside_a_running_step_is_kept(tmp_path, how, kind):
    lines = [{name: message} for name, message in messages(reference_path("minimal"))]
    place = next(number for number, line in enumerate(lines) if "testStepFinished" in line)
    owner = lines[place]["testStepFinished"]
    keys = {"late": ["testCaseStartedId", "testStepId"], "without a step": ["testCaseStartedId"]}.get(how, [])
    attachment = {"body": "the log", "mediaType": "text/plain", **{key: owner[key] for key in keys}}
    lines.insert(-1 if how == "late" else place, {"attachment": attachment})
    (tmp_path / "a.ndjson").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")

    run = load(tmp_path / "a.ndjson")

    steps = [*run.tests[0].last.steps, *(hook.step for hook in run.run_hooks)]
    assert [(step.kind, each.body.read()) for step in steps for each in step.attachments] == [
        (kind, b"the log")
    ]
    assert run.green
    assert rewritten(run) == run
