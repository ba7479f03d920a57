"""The command turns each reference stream of the kit into reports with the stream's own verdicts."""

import json
from base64 import b64decode
from collections import Counter, defaultdict

import pytest
from junitparser import JUnitXml

from pytest_gherkinreports.cli import main
from pytest_gherkinreports.formats import FORMATS
from tests.messages.streams import load, rewritten

from .kit import SAMPLES, messages, reference_path


def expected_verdicts(stream):
    """Worked out from the raw messages by Cucumber's rule: an attempt has its most severe status."""
    statuses, attempt_numbers, verdicts = defaultdict(set), {}, []
    for kind, message in stream:
        if kind == "testCaseStarted":
            attempt_numbers[message["id"]] = message["attempt"]
        elif kind == "testStepFinished":
            statuses[message["testCaseStartedId"]].add(message["testStepResult"]["status"])
        elif kind == "testCaseFinished" and not message["willBeRetried"]:
            seen = statuses[message["testCaseStartedId"]] - {"PASSED"}
            passed = "flaky" if attempt_numbers[message["testCaseStartedId"]] else "passed"
            verdicts.append("failed" if seen - {"SKIPPED"} else "skipped" if seen else passed)
    return Counter(verdicts)


@pytest.mark.parametrize("sample", SAMPLES)
def test_reports_have_the_verdicts_of_the_stream(sample, tmp_path):
    path, stream = reference_path(sample), messages(reference_path(sample))
    expected, ending = expected_verdicts(stream), stream[-1][1]
    hooks = [each["result"]["status"] for kind, each in stream if kind == "testRunHookFinished"]
    run_failures = hooks.count("FAILED") + ("exception" in ending)

    assert main([str(path), *(f"-o{tmp_path}/report{each.suffix}" for each in FORMATS.values())]) == 0

    run = load(path)
    assert Counter(test.verdict for test in run.tests) == expected
    assert run.green == ending["success"]
    cases = [case for suite in JUnitXml.fromfile(str(tmp_path / "report.xml")) for case in suite]
    assert len(cases) == expected.total() + run_failures
    assert sum(case.is_skipped for case in cases) == expected["skipped"]
    assert sum(not (case.is_passed or case.is_skipped) for case in cases) == expected["failed"] + run_failures
    summary = json.loads((tmp_path / "report.ctrf.json").read_bytes())["results"]["summary"]
    assert summary["passed"] == expected["passed"] + expected["flaky"]
    assert summary["failed"] == expected["failed"] + run_failures


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_model_keeps_every_attachment_and_explains_every_failure(sample):
    run = load(reference_path(sample))
    steps = [step for test in run.tests for attempt in test.attempts for step in attempt.steps]
    steps += [hook.step for hook in run.run_hooks]

    assert [step.failing for step in steps] == [step.error is not None for step in steps]
    assert sorted(each.body.read() for step in steps for each in step.attachments) == sorted(
        b64decode(each["body"]) if each["contentEncoding"] == "BASE64" else each["body"].encode()
        for kind, each in messages(reference_path(sample))
        if kind == "attachment"
    )
    assert rewritten(run) == run


def test_all_samples_merge_though_their_ids_collide(tmp_path):
    merged = tmp_path / "all.ndjson"
    assert main([*(str(reference_path(sample)) for sample in SAMPLES), "-o", str(merged)]) == 0

    def matched_patterns(run):
        return Counter(
            (test.node_id, step.title, run.definitions[match.definition_id].pattern)
            for test in run.tests
            for step in test.last.steps
            for match in step.matches
        )

    parts = (matched_patterns(load(reference_path(sample))) for sample in SAMPLES)
    assert matched_patterns(load(merged)) == sum(parts, Counter())
