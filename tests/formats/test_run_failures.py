"""No format is green when the run was not."""

import pytest

from .checks import read_annotations, read_ctrf, read_cucumber_json, read_junit, read_markdown

HOOK = """
    from pytest_gherkinreports import {0}, attach

    @{0}
    def hook():
        attach("hook's note")
        raise RuntimeError("no stage")
"""
CTRL_C = "@step('stop')\ndef stop():\n    raise KeyboardInterrupt"
LATE_STATUS = "def pytest_sessionfinish(session):\n    session.exitstatus = 1"

# name: (more of conftest.py, the scenario's step, a test module, options, what each format must say)
RUNS = {
    "nothing collected": ("", "ok", "", ["-k", "nothing"], "no tests"),
    "unreadable feature": ("", "ok\nnonsense", "", [], "features/a.feature:4"),
    "module does not import": ("", "ok", "import missing_module", [], "test_plain.py"),
    "only a plain test fails": ("", "ok", "def test_it(): assert 0", [], "test_it"),
    "dry run": ("", "nobody wrote this", "", ["--gherkin-dry-run"], "nobody wrote this"),
    "before_all": (HOOK.format("before_all"), "ok", "", [], "no stage"),
    "after_all": (HOOK.format("after_all"), "ok", "", [], "no stage"),
    "ctrl-c": (CTRL_C, "stop", "def test_it(): pass", [], "1 test never ran"),
    "a plugin sets the status": (LATE_STATUS, "ok", "", [], "run failed"),
}


@pytest.mark.parametrize(("conftest", "step", "module", "options", "why"), RUNS.values(), ids=RUNS)
def test_every_format_is_red_and_says_why(project, monkeypatch, conftest, step, module, options, why):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    project.steps(conftest)
    project.feature(f"Feature: F\nScenario: S\nGiven {step}")
    project.write("test_plain.py", module)
    result = project.run("--gherkin-reports=out", "--gherkin-github", *options, subprocess=step == "stop")
    assert result.ret != 0

    out = project.path / "out"
    assert read_junit(out / "gherkin-report.xml").xpath("//failure | //error")
    scenarios = read_cucumber_json(out / "gherkin-report.cucumber.json").values()
    assert {step["result"]["status"] for each in scenarios for step in each["steps"]} & {
        "failed",
        "undefined",
    }
    assert read_ctrf(out / "gherkin-report.ctrf.json")["summary"]["failed"]
    markdown = read_markdown(out / "gherkin-report.md")
    assert (markdown.front["result"], bool(markdown.entries)) == ("failed", True)
    assert "Tests failed" in project.read("summary.md")
    assert read_annotations(result.stdout.str())[0][0] == "error"
    for suffix in (".xml", ".cucumber.json", ".ctrf.json", ".md"):
        assert why in project.read(f"out/gherkin-report{suffix}").lower(), suffix
    assert why in project.read("summary.md").lower()


def test_a_run_hook_that_passed_keeps_its_attachments(project):
    project.steps(HOOK.format("before_all").replace("raise ", ""))
    project.feature("Feature: F\nScenario: S\nGiven ok")
    project.run("--gherkin-reports=out", "-o", "gherkin_markdown_detail=all")

    ctrf = read_ctrf(project.path / "out/gherkin-report.ctrf.json")
    (hook,) = ctrf["extra"]["runHooks"]
    assert project.read(f"out/{hook['attachments'][0]['path']}") == "hook's note"
    markdown = read_markdown(project.path / "out/gherkin-report.md")
    assert "hook's note" in markdown.parts["hook", "h1"]
    assert (ctrf["summary"]["tests"], markdown.front["tests"]) == (1, "1")


@pytest.mark.parametrize("reveal", [False, True])
def test_a_green_run_is_green_and_says_when_masking_was_off(project, monkeypatch, reveal):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    project.steps()
    project.feature("Feature: F\nScenario: S\nGiven ok")
    result = project.run("--gherkin-reports=out", "--gherkin-github", *["--gherkin-reveal"] * reveal)

    out = project.path / "out"
    assert not read_junit(out / "gherkin-report.xml").xpath("//failure | //error")
    assert list(read_cucumber_json(out / "gherkin-report.cucumber.json")) == ["S"]
    assert read_ctrf(out / "gherkin-report.ctrf.json")["summary"]["failed"] == 0
    assert read_markdown(out / "gherkin-report.md").front["result"] == "passed"
    assert read_annotations(result.stdout.str()) == []
    reports = [f"out/gherkin-report{suffix}" for suffix in (".xml", ".cucumber.json", ".ctrf.json", ".md")]
    for name in (*reports, "summary.md"):
        assert ("Masking was off" in project.read(name)) == reveal, name
