"""What Cucumber's own formatters make of the parts of our stream that are particular to us."""

import subprocess

import pytest
from junitparser import JUnitXml

from pytest_gherkinreports.cli import main
from tests.support import needs
from tests.support.browsers import QUIET

from .streams import VERSION_1

HTML_FORMATTER = """
    import { readFileSync } from "node:fs";
    import { Readable } from "node:stream";
    import { CucumberHtmlStream } from "@cucumber/html-formatter";

    const lines = readFileSync(process.argv[1], "utf8").trim().split("\\n");
    Readable.from(lines.map((line) => JSON.parse(line))).pipe(new CucumberHtmlStream()).pipe(process.stdout);
"""


def node(*arguments):
    folder = needs.node_modules().parent
    return subprocess.run(["node", *arguments], cwd=folder, stdout=subprocess.PIPE, check=True).stdout


def junit_cases(stream):
    (suite,) = JUnitXml.fromstring(node("read.js", "junit-xml-formatter", stream))
    return list(suite)


@pytest.mark.parametrize(
    ("body", "reason"), [("assert 0", "test_plain.py::test_it"), ("pytest.exit('no')", "no")]
)
def test_a_run_that_no_scenario_failed_is_red_there_too(project, body, reason):
    project.feature("Feature: F\n  Scenario: S\n    Given ok\n")
    project.steps()
    project.write("test_plain.py", f"import pytest\ndef test_it():\n    {body}\n")
    project.run("--gherkin-messages=run.ndjson")

    session, scenario = junit_cases(project.path / "run.ndjson")

    assert scenario.is_passed
    assert reason in session.result[0].message


def test_a_merged_stream_is_read_even_when_a_feature_file_changed(project):
    project.feature("Feature: New\n  Scenario: Only\n    Given ok\n")
    project.steps()
    project.run("--gherkin-messages=new.ndjson")
    main([str(VERSION_1), "new.ndjson", "-o", "merged.ndjson"])

    assert node("read.js", "pretty-formatter", project.path / "merged.ndjson")
    cases = {case.name: case.is_passed for case in junit_cases(project.path / "merged.ndjson")}
    assert cases == {"pytest": False, "Only": True, "Log in": True}


def test_the_html_formatter_shows_attachments_and_passes_over_our_records(tmp_path):
    page = tmp_path / "page.html"
    page.write_bytes(node("--input-type=module", "--eval", HTML_FORMATTER, VERSION_1))
    browser = [
        needs.chromium(),
        "--headless",
        "--no-sandbox",
        *QUIET,
        f"--user-data-dir={tmp_path / 'profile'}",
    ]

    browser.append("--virtual-time-budget=10000")  # It draws the scenarios after the page has loaded.

    done = subprocess.run(
        [*browser, "--dump-dom", page.as_uri()], capture_output=True, check=True, timeout=120
    )

    shown = done.stdout.decode().partition('<div id="content">')[2].partition("<script")[0]
    assert "Passes with evidence" in shown
    assert "page.png" in shown
    assert "reports.v1+json" not in shown
    assert "node_id" not in shown
