"""The Load view, of a real load run."""

import os
import subprocess
import sys

import pytest

from tests.support.fixtures import AMBIENT, PLUGINS

FEATURE = "Feature: Shop\n  Scenario: Browse <b>\n    When I look\n"
STEPS = """
import itertools
from pytest_gherkinreports import when
numbers = itertools.count()
shops = itertools.cycle("aaba")

@when("I look")
def look():
    shelf = next(numbers) % 10
    assert shelf != 5, f"<i>sold out: {next(shops)}"
"""


@pytest.fixture(scope="module")
def load_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("load")
    (folder / "a.feature").write_text(FEATURE, encoding="utf-8")
    (folder / "conftest.py").write_text(STEPS, encoding="utf-8")
    options = ["load=2s", "rate=20/s", "threshold=p95<1m", "threshold=GET /none: max<1s", "html=load.html"]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--disable-plugin-autoload",
        *(f"-p{name}" for name in PLUGINS),
    ]
    subprocess.run(
        [*command, *(f"--gherkin-{each}" for each in options)],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)},
        capture_output=True,
        timeout=300,
    )
    return folder / "load.html"


def test_it_opens_with_the_broken_thresholds_first(load_page, visit, expect):
    page = visit(load_page, viewport={"width": 380, "height": 800})

    expect(page.locator(".totals")).to_have_text("2 thresholds broken, in 40 iterations")
    expect(page.locator(".threshold code")).to_have_text(["GET /none: max<1s", "failed<=0", "p95<1m"])
    expect(page.locator(".threshold.tone-failed b")).to_have_text(["no data", "4"])
    expect(page.locator("table.figures").first.locator("tbody tr").first).to_contain_text("Browse <b>40")
    expect(page.locator(".over-time .plot svg")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_failed_iteration_opens_to_its_error(load_page, visit, expect):
    page = visit(load_page)
    page.locator(".cause details.test > summary").first.click()

    expect(page.locator(".cause header")).to_contain_text("4 iterations")
    expect(page.locator(".cause .steps")).to_contain_text("<i>sold out")
    expect(page.locator(".cause .way b")).to_have_text(["3 ×", "1 ×"])
    expect(page.locator(".cause .way code")).to_contain_text(["<i>sold out: a", "<i>sold out: b"])


def test_a_row_can_be_chosen_for_the_charts(load_page, visit, expect):
    page = visit(load_page)
    page.get_by_role("link", name="I look").click()

    expect(page.get_by_label("What the charts show")).to_have_value("step:I look")
    expect(page.locator(".over-time figcaption > b")).to_have_text(
        ["Latency", "Rate and failures", "Failures"]
    )


def test_it_reads_without_scripts(load_page, visit, expect):
    page = visit(load_page, java_script_enabled=False)

    expect(page.locator("#unscripted")).to_contain_text("no data for GET /none")
    expect(page.locator("#unscripted pre")).to_contain_text(["Scheduled latency", "- 3 iterations: "])
