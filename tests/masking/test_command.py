"""gherkin-reports masks the streams of other runners."""

import base64
import json
import re

import pytest

from pytest_gherkinreports.cli import main
from tests.compatibility.kit import reference_path
from tests.masking.test_planted import LEAK, MARK, decoded

OUTPUTS = ("r.html", "r.md", "r.xml", "r.ndjson", "r.cucumber.json", "r.ctrf.json", "r.json")


@pytest.fixture
def stream(tmp_path):
    """The kit's sample of attachments, with a secret in a name, a failure and each attachment."""
    lines = []
    for message in map(json.loads, reference_path("attachments").read_bytes().splitlines()):
        if attachment := message.get("attachment"):
            log = f"Cookie: a={MARK * 3}A\nordinary-value"
            is_encoded = attachment["contentEncoding"] == "BASE64"
            attachment["body"] = base64.b64encode(log.encode()).decode() if is_encoded else log
            attachment["mediaType"] = "text/plain"
        if finished := message.get("testStepFinished"):
            finished["testStepResult"] |= {"status": "FAILED", "message": f"GET /a?token={MARK * 3}B failed"}
        lines.append(json.dumps(message).replace("Log text", f"Log to db://app:{MARK * 3}C@db"))
    path = tmp_path / "theirs.ndjson"
    path.write_text("\n".join(lines) + "\n")
    return path


def written(stream, *options):
    assert main([str(stream), *(f"-o{stream.parent / name}" for name in OUTPUTS), *options]) == 0
    files = (path for path in stream.parent.rglob("*") if path.is_file() and path != stream)
    return {path.name: b"\n".join(decoded(path.read_bytes())).decode("latin-1") for path in files}


def test_no_report_of_another_runner_holds_a_secret(stream, monkeypatch):
    monkeypatch.setenv("A_TOKEN_OF_THIS_MACHINE", "ordinary-value")
    reports = written(stream)

    assert [name for name, text in reports.items() if re.search(LEAK, text)] == []
    for shown in ("token=*** failed", "Log to db://app:***@db", "ordinary-value"):
        assert shown in reports["r.json"]
    assert "Masking was off" not in reports["r.xml"]


def test_reveal_shows_them_and_says_so(stream):
    reports = written(stream, "--reveal")

    assert all(MARK in reports[name] for name in OUTPUTS)
    assert "Masking was off" in reports["r.xml"]
