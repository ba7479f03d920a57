"""A failure belongs to a row's values, and not to its position."""

import pytest

from pytest_gherkinreports.cli import main
from tests.messages.streams import load


@pytest.fixture
def rows(project):
    project.steps("@step(parsers.parse('I am {name}'))\ndef _(name): assert not name.startswith('bob')")

    def write(*names):
        table = "".join(f"| {name} |\n" for name in ("name", *names))
        project.feature(f"Feature: F\nScenario Outline: Log in\nGiven I am <name>\nExamples:\n{table}")

    return write


@pytest.mark.parametrize("args", [(), ("-n1",)])
def test_last_failed_follows_a_row(project, rows, args):
    rows("bob", "cy")
    project.run(*args)
    rows("amy", "bob", "cy")
    result = project.run("--lf", *args)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["FAILED *Log in[[]1.2[]]*"])


def test_a_pass_in_the_old_place_does_not_clear_the_failure(project, rows):
    rows("bob")
    project.run()
    rows("amy", "bob", "cy")
    project.run("-k", "amy").assert_outcomes(passed=1, deselected=2)
    project.run("--lf").assert_outcomes(failed=1)


def test_an_edited_row_is_among_the_new_ones(project, rows):
    rows("bob", "cy")
    project.run()
    rows("amy", "bobby", "cy")
    project.run("--lf").assert_outcomes(passed=1, failed=1)


def test_last_failed_follows_a_scenario_among_those_of_its_name(project):
    project.steps("@pytest.fixture(params='xy', autouse=True)\ndef browser(): pass")
    project.feature("Feature: F\nScenario: Pay-out\nGiven boom\n")
    project.run()
    project.feature("Feature: F\nScenario: Pay-out\nGiven ok\nScenario: Pay-out\nGiven boom\n")
    project.run("--lf").assert_outcomes(failed=2)


def test_a_merge_pairs_rows_by_their_values(project, rows):
    rows("bob")
    project.run("--gherkin-messages=1.ndjson")
    rows("amy", "bob")
    project.run("--gherkin-messages=2.ndjson", "features/a.feature::Log in[1.1]")
    project.run("--gherkin-messages=3.ndjson", "features/a.feature::Log in[1.2]")
    main(["1.ndjson", "2.ndjson", "3.ndjson", "--reruns", "-o", "all.ndjson"])
    tests = load("all.ndjson").tests
    assert {test.scenario.row.cells[0]: (test.verdict, len(test.attempts)) for test in tests} == {
        "amy": ("passed", 1),
        "bob": ("failed", 2),
    }


@pytest.mark.parametrize("bound", [False, True])
def test_a_merge_keeps_scenarios_of_one_name_apart(project, bound):
    project.steps()
    project.feature("Feature: F\nScenario: Pay\nGiven boom\nScenario: Pay\nGiven ok\n")
    if bound:
        project.bind()
    project.run("--gherkin-messages=1.ndjson", "features/a.feature:2")
    project.run("--gherkin-messages=2.ndjson", "features/a.feature:4")
    main(["1.ndjson", "2.ndjson", "--reruns", "-o", "all.ndjson"])
    assert [test.verdict for test in load("all.ndjson").tests] == ["failed", "passed"]
