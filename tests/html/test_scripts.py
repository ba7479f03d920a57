"""The page's scripts as modules, and the parts that every view shares."""

import re
from pathlib import Path

import pytest

from pytest_gherkinreports.formats import html
from pytest_gherkinreports.formats.html.linking import linked
from pytest_gherkinreports.model.wording import duration_text
from tests.html.models import run_of, scenario, step, written

SCRIPTS = Path(html.__file__).parent / "scripts"


@pytest.fixture
def page_with_modules(visit, tmp_path):
    """A page in which a test can reach what the modules export."""
    path = written(run_of([scenario("One", step())]), tmp_path / "report.html")
    path.write_bytes(path.read_bytes().replace(b"const modules = ", b"window.modules = "))
    return visit(path)


def test_every_import_is_exported_and_every_module_is_linked():
    sources = {file.stem: file.read_text(encoding="utf-8") for file in SCRIPTS.glob("*.js")}
    script = linked(SCRIPTS / "main.js")
    exports = dict(re.findall(r"^modules.(\w+) = .*?^return \{([^}]*)\}", script, re.M | re.S))
    assert exports.keys() == sources.keys()
    assert not re.search(r"^(import|export) ", script, re.M)
    for names, module in re.findall(r"const \{([^}]*)\} = modules.(\w+);", script):
        assert set(re.findall(r"\w+", names)) <= set(re.findall(r"\w+", exports[module])), module


def test_a_cycle_is_named(tmp_path):
    (tmp_path / "a.js").write_text('import { b } from "./b.js";\n')
    (tmp_path / "b.js").write_text('import { a } from "./a.js";\n')
    with pytest.raises(ValueError, match="a → b → a"):
        linked(tmp_path / "a.js")


def test_the_page_words_times_as_the_other_reports_do(page_with_modules):
    times = [0, 0.04, 9.94, 9.96, 999.4, 999.6, 12_341, 59_994, 59_996, 61_000, 3_599_600, 7_500_000]
    worded = page_with_modules.evaluate("times => times.map(modules.wording.duration)", times)
    assert worded == [duration_text(round(time * 1e6)) for time in times]


def test_a_view_without_data_is_not_offered(page_with_modules, expect):
    expect(page_with_modules.locator(".views a")).to_have_text(["Results"])


def test_a_chart_is_read_by_keys(page_with_modules, expect):
    page = page_with_modules
    page.evaluate("""document.querySelector(".stage").prepend(modules.charts.chart({
      title: "Runs", labels: ["first", "second", "third"], limits: [{name: "at most 9", value: 9}],
      series: [{name: "passed", tone: "passed", bars: true, values: [3, 4, 5]},
               {name: "failed", tone: "failed", bars: true, values: [9, 0, 1]},
               {name: "slow", tone: "accent", values: [1, null, 2]}]}))""")
    expect(page.locator(".plot text")).to_have_text(
        ["0", "5", "10", "15", "first", "second", "third", "at most 9"]
    )
    expect(page.locator(".readout span")).to_have_text(["third", "passed 5", "failed 1", "slow 2"])
    page.locator(".plot").press("ArrowLeft")
    expect(page.locator(".readout span")).to_have_text(["second", "passed 4", "failed 0", "slow –"])
