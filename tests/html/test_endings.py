"""Runs that end in some other way than with passed and failed tests."""

import re
from pathlib import Path

import cucumber_compatibility_kit
import pytest

from pytest_gherkinreports.cli import main


@pytest.fixture
def page_of(project, visit):
    def run(*args):
        project.run("--gherkin-html=report.html", *args, subprocess=True)
        return visit(project.path / "report.html")

    project.steps('@step("stop")\ndef stop():\n    raise KeyboardInterrupt')
    return run


def test_green_with_masking_off(project, page_of, expect):
    project.feature("Feature: A\n Scenario: One\n  Given ok")
    page = page_of("--gherkin-reveal")
    expect(page.locator("h1")).to_have_text("Passed")
    expect(page.locator(".banner")).to_contain_text("Masking is off")
    expect(page.locator(".failures")).to_have_count(0)


def test_interrupted(project, page_of, expect):
    project.feature("Feature: A\n Scenario: One\n  Given ok\n Scenario: Two\n  Given stop\n Scenario: Three")
    page = page_of()
    expect(page.locator("h1")).to_have_text("Interrupted")
    expect(page.locator(".banner")).to_contain_text(re.compile("was interrupted.*1 test never ran"))
    page.get_by_role("button", name="1 interrupted").click()
    expect(page.locator(".cause .step.failed .title")).to_have_text("Given stop")


def test_empty(page_of, expect):
    page = page_of()
    expect(page.locator("h1")).to_have_text("No tests ran")
    expect(page.locator("h1 .passed")).to_have_count(0)
    expect(page.locator(".nothing")).to_be_visible()


def test_a_dry_run(project, page_of, expect):
    project.feature("Feature: A\n Scenario: One\n  Given boom")
    page = page_of("--gherkin-dry-run")
    expect(page.locator(".banner")).to_contain_text("Dry run")
    expect(page.locator(".step.skipped", has_text="Given boom")).to_contain_text("conftest.py")


def test_a_file_that_does_not_parse(project, page_of, expect):
    project.feature("Feature: A\n Scenario: One\n  Given ok\n nonsense")
    expect(page_of().locator(".cause .message")).to_contain_text("a.feature:4")


def test_a_failed_run_hook(project, page_of, expect):
    project.feature("Feature: A\n Scenario: One\n  Given ok")
    project.steps("from pytest_gherkinreports import after_all\n@after_all\ndef sweep():\n    1 / 0")
    page = page_of()
    expect(page.locator("h1")).to_have_text("Failed")
    expect(page.locator(".problem .message")).to_contain_text("ZeroDivisionError")


def test_merged_streams_of_another_runner(tmp_path, visit, expect):
    kit = Path(cucumber_compatibility_kit.__file__).parent
    streams = [next(kit.rglob(f"{name}.ndjson")) for name in ("stack-traces", "attachments")]
    main([*map(str, streams), "-o", str(tmp_path / "report.html")])
    page = visit(tmp_path / "report.html", "#expand=all&q=stack")
    failure = page.locator(".cause .test")
    expect(failure.locator(".error")).to_contain_text(re.compile("BOOM.*stack-traces.feature", re.S))
    expect(failure.locator(".machinery")).to_have_count(0)
    expect(failure.locator(".actions > *")).to_have_text(["Copy as Markdown", "When it ran", "Link"])


def test_a_page_that_is_cut_short_falls_back_to_plain_text(sample, browser, expect, tmp_path):
    whole = (sample / "report.html").read_text(encoding="utf-8")
    (tmp_path / "cut.html").write_text(whole[: whole.index('id="data-details-0"')], encoding="utf-8")
    with browser.new_page() as page:
        page.goto((tmp_path / "cut.html").as_uri())
        expect(page.locator("#unscripted pre", has_text="no broom")).to_be_visible()


@pytest.mark.parametrize(
    ("argument", "verdict", "reason"),
    [
        ("-q", "Every test was skipped", "not today"),
        ("--gherkin-nothing-to-rerun", "No tests ran", "nothing to rerun"),
        ("--gherkin-tags=@smoek", "No tests ran", "@smoek.* matches none of 1 test"),
    ],
)
def test_a_run_that_tested_nothing_gets_no_tick(project, page_of, expect, argument, verdict, reason):
    project.feature("Feature: A\n Scenario: One\n  Given later")
    project.steps('import pytest\n@step("later")\ndef later():\n    pytest.skip("not today")')
    page = page_of(argument)
    expect(page.locator("h1")).to_have_text(verdict)
    expect(page.locator("h1 .skipped")).to_be_visible()
    expect(page.locator("body")).to_contain_text(re.compile(reason), use_inner_text=True)
