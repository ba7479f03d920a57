"""What helps on the way from a failure to its cause: advice, the failed row, mocks and the debugger."""

import re
import sys

import pytest

from tests.support.reports import run_with_reports

pytestmark = pytest.mark.parametrize("bound", [False, True])


def write(project, bound, steps, feature):
    project.steps(steps)
    project.feature(f"Feature: F\n{feature}")
    if bound:
        project.bind()


def test_a_missing_fixture_names_what_was_meant(project, bound):
    steps = """
        from pytest_gherkinreports import before_scenario

        @before_scenario("@hook")
        def hook(scenario): ...

        @pytest.fixture
        def log(feature): ...

        @given("a table")
        def wrong_name(table): ...

        @given("no table")
        def no_table(datatable): ...

        @given("a log")
        def a_log(log): ...
    """
    advice = {"ok": "gherkin_scenario", "a table": "parameter datatable", "no table": "datatable=None"}
    advice["a log"] = "gherkin_scenario"
    write(project, bound, steps, "@hook\n" + "".join(f"Scenario: {each}\nGiven {each}\n" for each in advice))
    reports = run_with_reports(project)
    for name, text in advice.items():
        assert reports.test(name).last.failures()[0].error.message.count(text) == 1
    reports.result.stdout.fnmatch_lines(
        [line for text in advice.values() for line in ("E*fixture '*' not found", f"E*{text}.")]
    )


def test_a_failed_row_is_shown_with_its_values(project, bound):
    feature = "Scenario Outline: Log in as <name>\nGiven <how>\nExamples:\n|name|how|\n|a|ok|\n|bobby|boom|"
    write(project, bound, "", feature)
    project.run("-n1").stdout.fnmatch_lines(
        [
            "_* test_log_in_as_name*" if bound else "_* Log in as bobby[[]1.2] _*",
            "features/a.feature:7: in row 1.2",
            "    Scenario Outline: Log in as bobby",
            "      | name  | how  |",
            "      | bobby | boom |",
            "features/a.feature:3: in step",
        ]
    )


def test_trace_stops_in_each_step_in_turn(project, bound):
    steps = """
        @pytest.fixture
        def cart():
            return []

        @given("first")
        def first(cart):
            cart.append(1)

        @given("second")
        async def second(cart):
            cart.append(2)
    """
    write(project, bound, steps, "Scenario: A\nGiven first\nAnd second\nAnd ok\nScenario: B\nGiven second")
    result = project.pytester.run(
        sys.executable, "-m", "pytest", "--trace", stdin=b"n\nn\np cart\nc\nc\n", timeout=300
    )
    stops = re.findall(r"(?m)> .*?(\w+\.py)\(\d+\)(\w+)\(\).*\n-> (.*)", result.stdout.str())
    first, second = ("conftest.py", "first", "cart.append(1)"), ("conftest.py", "second", "cart.append(2)")
    assert stops == [first, first, second, second]  # The second stop is at the step's return.
    result.stdout.fnmatch_lines(["(Pdb) [[]1]", "*2 passed*"])
