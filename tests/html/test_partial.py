"""A reader must not take part of a suite for the whole."""

import json

import pytest
from lxml import etree

from pytest_gherkinreports.cli import main
from tests.html.conftest import run_project
from tests.support import needs

FEATURE = "Feature: F\n" + "".join(f" @t{n}\n Scenario: S{n}\n  * ok\n" for n in range(1, 8))


def totals(project, name):
    return etree.HTML(project.read(name)).xpath("string(//p[@class='totals'])")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "7 tests"),
        (["-k", "S1 or S2"], "2 tests · 5 deselected"),
        (["-m", "not t1", "-n2"], "6 tests · 1 deselected"),
        (["--gherkin-tags=@t1"], "1 test · 6 deselected"),
    ],
)
def test_deselected_tests_are_counted(project, arguments, said):
    project.feature(FEATURE)
    project.steps()
    project.run(*arguments, "--gherkin-html=a.html", "--gherkin-messages=a.ndjson")
    main(["a.ndjson", "-o", "b.html"])
    assert totals(project, "a.html") == totals(project, "b.html") == said


def test_the_other_summaries_count_them_too(project, monkeypatch):
    project.feature(FEATURE)
    project.steps()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    project.run("-k", "S1", "--gherkin-json=a.json", "--gherkin-markdown=a.md", "--gherkin-github")
    assert json.loads(project.read("a.json"))["summary"]["deselected"] == 6
    assert "\ndeselected: 6\n" in project.read("a.md")
    assert "| deselected |" in project.read("summary.md")


def test_a_merge_counts_the_tests_that_no_input_selected(project):
    needs.package("pytest_split")
    project.feature(FEATURE)
    project.steps()

    def merged(*arguments):
        main([*arguments, "-o", "all.html"])
        return totals(project, "all.html")

    for part in "123":
        split = "-p", "pytest-split", "--splits=3", f"--group={part}"
        project.run(*split, "-k", "not S7", f"--gherkin-messages={part}.ndjson")
    project.run("-k", "S7", "--gherkin-messages=rest.ndjson")
    assert merged("1.ndjson", "--partial") == "2 tests · 1 deselected"
    assert merged("1.ndjson", "2.ndjson") == "4 tests · 1 deselected"
    assert merged("1.ndjson", "2.ndjson", "3.ndjson") == "6 tests · 1 deselected"
    assert merged("1.ndjson", "2.ndjson", "3.ndjson", "rest.ndjson") == "7 tests"


HALF_BOUND = {
    "pytest.ini": "[pytest]",
    "test_a.py": """
from pytest_bdd import given, scenario

@given("ok")
def ok(): pass

@scenario("a.feature", "Bound")
def test_bound(): pass

@scenario("a.feature", "Left out")
def test_left_out(): pass
""",
    "a.feature": """
Feature: F
  @SHOP-1 @SHOP-2
  Scenario: Bound
    Given ok
  Scenario: Left out
    Given ok
  @SHOP-1
  Scenario Outline: Unbound
    Given ok
    Examples:
      | a |
      | 1 |
    @SHOP-3
    Examples:
      | a |
      | 2 |
  Scenario: Untagged
    Given ok
""",
}


def test_a_tag_with_scenarios_that_never_ran_gets_no_tick(tmp_path, visit, expect):
    path = run_project(tmp_path, HALF_BOUND, "-k", "not left_out") / "report.html"
    page = visit(path, "#view=tags")
    rows = page.locator(".figures tbody tr")
    expect(rows.locator(".main")).to_have_text(["@SHOP-1", "@SHOP-3", "@SHOP-2"])
    expect(page.locator(".figures th.figure")).to_have_text(["Tests", "Passed", "Passed over"])
    expect(rows.locator(".figure")).to_have_text(["1", "1", "1", "", "", "1", "1", "1", ""])
    assert [each.get_attribute("aria-label") for each in rows.get_by_role("img").all()] == [
        "passed over",
        "passed over",
        "passed",
    ]
    expect(page.locator(".headlines div", has_text="every test passed").locator("dd")).to_have_text("1")
    expect(page.locator(".stage .banner")).to_contain_text("1 deselected test")
    page.click(".passed-over summary")
    names = page.locator(".passed-over li")
    expect(names).to_have_text(["a.feature:8: Unbound @SHOP-1 @SHOP-3", "a.feature:17: Untagged"])
    assert names.first.bounding_box()["y"] < names.last.bounding_box()["y"]

    for fragment in ("tag=SHOP-3", "q=shop-3", "q=unbound&file=a.feature"):
        rows = visit(path, f"#view=tags&{fragment}").locator(".figures tbody tr")
        expect(rows.locator(".main")).to_have_text(["@SHOP-1", "@SHOP-3"])


def test_the_tags_of_one_shard_say_what_they_lack(tmp_path, visit, expect):
    needs.package("pytest_split")
    files = {"pytest.ini": "[pytest]", "a.feature": FEATURE}
    folder = run_project(tmp_path, files, "-ppytest-split", "--splits=2", "--group=1", "-x")
    expect(visit(folder / "report.html", "#view=tags").locator(".stage .banner")).to_contain_text(
        "3 tests of other parts, 3 tests that never began"
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["features/a.feature::S1"], "1 test · selected by node id"),
        (["features/a.feature", "-n2"], "7 tests · selected by path"),
        (["--ignore=features/b.feature"], "7 tests · selected by --ignore"),
        (["--lf"], "1 of 1 test failed · selected by --lf"),
        (["."], "1 of 8 tests failed"),
        (["features", "-otestpaths=features"], "1 of 8 tests failed"),
    ],
)
def test_a_run_says_what_kept_it_from_collecting_all(project, arguments, said):
    project.feature(FEATURE)
    project.write("features/b.feature", "Feature: G\n Scenario: Red\n  * boom")
    project.steps()
    project.run("--gherkin-messages=whole.ndjson")
    project.run(*arguments, "--gherkin-html=a.html", "--gherkin-messages=a.ndjson")
    main(["a.ndjson", "-o", "b.html"])
    assert totals(project, "a.html") == totals(project, "b.html") == said
    main(["--reruns", "a.ndjson", "whole.ndjson", "-o", "all.html"])
    assert totals(project, "all.html") == "1 of 8 tests failed"


def test_the_tags_of_a_run_by_node_id_do_not_look_whole(tmp_path, visit, expect):
    page = visit(run_project(tmp_path, HALF_BOUND, "test_a.py::test_bound") / "report.html", "#view=tags")
    expect(page.locator(".stage .banner")).to_contain_text("any tests outside the selection by node id")
    expect(page.locator(".headlines")).to_contain_text("With every test passed, of those counted")


def test_no_filter_earns_a_tag_its_tick(tmp_path, visit, expect):
    files = HALF_BOUND | {
        "a.feature": HALF_BOUND["a.feature"].replace(
            "  Scenario: Left out\n    Given ok", "  @SHOP-2\n  Scenario: Left out\n    Given nothing"
        )
    }
    path = run_project(tmp_path, files) / "report.html"
    for fragment in ("status=passed", "q=shop-1 shop-2"):
        page = visit(path, f"#view=tags&{fragment}")
        expect(page.locator(".headlines div", has_text="every test passed").locator("dd")).to_have_text("0")
        marks = page.locator(".figures tbody tr").get_by_role("img").all()
        assert [each.get_attribute("aria-label") for each in marks] == ["failed", "passed over"]
