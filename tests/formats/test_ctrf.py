import json

import pytest

from .checks import read_ctrf, read_json, validator
from .sample import EVIDENCE, PLAIN_VERDICTS, PNG, VERDICTS


@pytest.fixture
def tests(sample):
    return {test["name"]: test for test in read_ctrf(sample.report(".ctrf.json"))["tests"]}


def test_is_valid(sample):
    validator("ctrf-npm-0.3.0").validate(read_json(sample.report(".ctrf.json")))


def test_verdicts(tests):
    statuses = {name.removeprefix("TestTill::"): test["status"] for name, test in tests.items()}
    assert statuses == VERDICTS | PLAIN_VERDICTS
    assert [tests[name]["rawStatus"] for name in ("Expected", "Setup fails")] == ["xfailed", "error"]


def test_retries(tests):
    assert [name for name, test in tests.items() if test["flaky"]] == ["Flaky"]
    assert {name: test["retries"] for name, test in tests.items() if test["retries"]} == {
        "Flaky": 1,
        "Fails twice": 1,
    }
    (first,) = tests["Flaky"]["retryAttempts"]
    assert (first["attempt"], first["status"]) == (1, "failed")
    assert "first try" in first["message"]


def test_steps_tags_evidence_and_attachments(sample, tests):
    test = tests["Fails"]
    assert [step["status"] for step in test["steps"]] == ["passed", "passed", "failed", "skipped"]
    assert test["steps"][1]["extra"]["steps"][0]["name"] == "the till"
    assert (test["tags"], test["extra"]["failureClass"]) == (["@shop"], "assertion")
    assert [each for each in EVIDENCE if each not in json.dumps(test, ensure_ascii=False)] == []
    assert [each["name"] for each in test["attachments"]] == ["receipt.txt", "till", "page"]
    assert (sample.report(".ctrf.json").parent / test["attachments"][2]["path"]).read_bytes() == PNG
    assert tests["Sizes - Small - Numbers - #1.1"]["parameters"] == {"number": "11"}
