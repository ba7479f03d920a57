"""Runs a project with the four main reports, and checks that each is as red or green as pytest."""

import json
from typing import NamedTuple

import pytest

from pytest_gherkinreports.formats.messages.reader import read
from pytest_gherkinreports.model.run import Run
from tests.formats.checks import junit_cases, read_cucumber_json

FOUR_REPORTS = (
    "--gherkin-junit=out/r.xml",
    "--gherkin-cucumber-json=out/r.json",
    "--gherkin-messages=out/r.ndjson",
    "--gherkin-html=out/r.html",
)


class Reports(NamedTuple):
    result: pytest.RunResult | None
    run: Run
    junit: dict  # test cases by name
    cucumber: dict  # scenarios by name
    messages: list
    html: str

    def test(self, name):
        (found,) = (
            test for test in self.run.tests if name in (test.node_id, test.scenario and test.scenario.name)
        )
        return found

    def steps(self, name):
        return [step for step in self.test(name).last.steps if step.kind == "step"]

    def statuses(self, name):
        return [step["result"]["status"] for step in self.cucumber[name]["steps"]]

    def junit_result(self, name):
        return next((each.tag for each in self.junit[name].xpath("failure | error | skipped")), "passed")


def run_with_reports(project, *args, subprocess=False):
    result = project.run(*FOUR_REPORTS, *args, subprocess=subprocess)
    return read_reports(project, result, red=result.ret != 0)


def read_reports(project, result=None, *, red):
    out = project.path / "out"
    with (out / "r.ndjson").open("rb") as lines:
        run = read(lines, "r.ndjson").run
    messages = [json.loads(line) for line in (out / "r.ndjson").read_bytes().splitlines()]
    junit, cucumber = junit_cases(out / "r.xml"), read_cucumber_json(out / "r.json")
    statuses = {step["result"]["status"] for element in cucumber.values() for step in element["steps"]}
    assert messages[-1]["testRunFinished"]["success"] is not red
    assert any(case.xpath("failure | error") for case in junit.values()) is red
    assert bool(statuses - {"passed", "skipped"}) is red
    assert run.green is not red
    return Reports(result, run, junit, cucumber, messages, project.read("out/r.html"))


def collected(project, *args):
    result = project.run("--collect-only", "-q", *args)
    return [line for line in result.outlines if "::" in line and not line.startswith(("ERROR", " "))]
