"""The Messages file loses nothing: it gives the live run back, and so every live report."""

import io
import json
import shutil

import jsonschema
import pytest

from pytest_gherkinreports.cli import main
from pytest_gherkinreports.formats import IN_FOLDER
from pytest_gherkinreports.formats.messages import write
from pytest_gherkinreports.formats.messages.reader import read
from pytest_gherkinreports.formats.messages.writer import MessagesWriter
from tests.compatibility.kit import messages
from tests.support import needs

from .everything import write_everything
from .streams import VERSION_1, load, rewritten


@pytest.fixture
def live_runs(monkeypatch):
    """The runs that in-process pytest sessions hand to the writer."""
    runs, end = [], MessagesWriter.end
    monkeypatch.setattr(MessagesWriter, "end", lambda writer: (runs.append(writer._run), end(writer)))
    return runs


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}


@pytest.mark.parametrize(
    "arguments", [[], ["-n2"], ["--gherkin-retry=1"], ["--gherkin-dry-run"], ["-x"]], ids=str
)
def test_every_report_is_rebuilt_byte_for_byte(project, live_runs, arguments):
    project.run(*write_everything(project), "--gherkin-reports=out", *arguments)
    out, saved = project.path / "out", project.path / "saved.ndjson"
    shutil.copy(out / "gherkin-report.ndjson", saved)
    live, run = contents(out), load(saved)
    shutil.rmtree(out)

    assert run.tests
    assert run == live_runs[0]
    assert rewritten(run) == run
    assert main([str(saved), *(f"-oout/gherkin-report{each.suffix}" for each in IN_FOLDER.values())]) == 0
    assert contents(out) == live


def test_a_bound_scenario_whose_body_fails_is_read_back(project, live_runs):
    project.feature("Feature: F\n  Scenario: S\n    Given ok\n")
    project.steps()
    project.write(
        "test_bound.py",
        """
        from pytest_bdd import scenario
        from pytest_gherkinreports import attach

        @scenario("features/a.feature", "S")
        def test_it():
            attach("from the body")
            raise ValueError("body")
        """,
    )
    project.run("--gherkin-messages=run.ndjson")

    assert load("run.ndjson") == live_runs[0]
    stream = messages(project.path / "run.ndjson")
    results = [each["testStepResult"] for kind, each in stream if kind == "testStepFinished"]
    assert [each["status"] for each in results] == ["PASSED", "PASSED", "FAILED"]
    assert results[-1]["exception"]["message"] == "body"


@pytest.mark.parametrize(
    ("ending", "arguments"),
    [
        ("pytest.exit('enough')", []),
        ("os._exit(1)", ["-n1"]),
        ("assert 0", ["-n2", "--dist=each", "--reruns=1"]),
    ],
    ids=["stopped", "dead worker", "each worker"],
)
def test_masked_source_and_broken_runs_are_read_back(project, live_runs, monkeypatch, ending, arguments):
    monkeypatch.setenv("SHOP_TOKEN", "sesame-open-now")
    project.feature("""
        Feature: With sesame-open-now
          Scenario: Before
            Given ok
          Scenario: Also sesame-open-now
            Given the end
          Scenario: After
            Given ok
    """)
    project.steps(f"""
        import os

        @step("the end")
        def the_end():
            {ending}
    """)
    project.run("--gherkin-messages=run.ndjson", *arguments)

    assert not live_runs[0].green
    assert load("run.ndjson") == live_runs[0]
    assert "sesame" not in project.read("run.ndjson")


def test_each_line_is_valid_and_each_body_is_written_once(project, monkeypatch):
    schema = json.loads(needs.shared("schemas/messages.schema.json").read_bytes())
    ci = {
        "ACTIONS": "true",
        "SERVER_URL": "https://example.com",
        "REPOSITORY": "a/b",
        "RUN_ID": "7",
        "SHA": "f00d",
    }
    for name, value in {**ci, "REF": "refs/heads/main"}.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    project.run(*write_everything(project), "--gherkin-retry=1", "--gherkin-messages=run.ndjson")
    stream = messages(project.path / "run.ndjson")

    validator = jsonschema.Draft202012Validator(schema)
    for kind, message in stream:
        validator.validate({kind: message})
    assert stream[0][1]["ci"]["buildNumber"] == "7"
    assert stream[0][1]["ci"]["git"]["revision"] == "f00d"
    assert [each["source"]["location"]["line"] for kind, each in stream if kind == "parseError"] == [4]
    ids = [each["id"] for _, each in stream if "id" in each]
    assert len(ids) == len(set(ids))
    assert {"Multiplied [chromium]", "Multiplied [firefox]"} < {each.get("name") for _, each in stream}
    bodies = [each["body"] for kind, each in stream if kind == "attachment"]
    assert sum("not ours" in body for body in bodies) == 1


def test_a_stream_cut_anywhere_gives_what_finished():
    data, whole = VERSION_1.read_bytes(), load(VERSION_1)
    attempts = [attempt for test in whole.tests for attempt in test.attempts]
    found = []
    for end in range(data.index(b"\n"), len(data) - 1, len(data) // 97):
        run, complete, _ = read(io.BytesIO(data[:end]), "cut")
        assert not complete
        assert run.ending.stopped
        assert not run.green
        finished = [attempt for test in run.tests for attempt in test.attempts]
        assert all(attempt in attempts for attempt in finished)
        found.append(len(finished))
    assert found == sorted(found)
    assert found[-1] >= len(attempts) - 1


def test_format_version_1_opens_whole():
    """Never regenerate this file: every later release must read what version 1 wrote."""
    run = load(VERSION_1)

    assert run.counts() == {
        "failed": 10,
        "interrupted": 0,
        "flaky": 1,
        "passed": 10,
        "skipped": 2,
        "xfailed": 1,
    }
    assert (run.collected, run.ending.exit_status, len(run.run_hooks)) == (22, 1, 2)
    tests = {test.node_id.partition("::")[2]: test for test in run.tests}
    evidence = tests["Passes with evidence"].last.steps[2]
    assert evidence.gherkin.table == (("a", "<b>"),)
    assert evidence.attachments[0].body.read().endswith(bytes(range(256)))
    assert tests["Fails"].last.failures()[0].error.diff.changes[0].path == "lines[1]"
    # A field that was renamed or dropped would be passed over in silence, so look for each one again.
    again = io.BytesIO()
    write(run, again, VERSION_1)
    assert vendor_facts(again.getvalue()) >= vendor_facts(VERSION_1.read_bytes())


def vendor_facts(data):
    """Every (key, plain value) in the vendor records of a stream."""
    facts = set()

    def note(node):
        facts.update((key, json.dumps(value)) for key, value in node.items() if not holds_objects(value))
        return node

    for line in data.splitlines():
        attachment = json.loads(line).get("attachment", {})
        if "vnd.pytest-gherkinreports" in attachment.get("mediaType", "") and "testStepId" not in attachment:
            json.loads(attachment["body"], object_hook=note)
    return facts


def holds_objects(value):
    return isinstance(value, dict) or (isinstance(value, list) and any(map(holds_objects, value)))
