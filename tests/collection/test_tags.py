"""Tags that pytest or another plugin would stumble over."""

import pytest

from tests.support import needs
from tests.support.reports import collected, run_with_reports


@pytest.fixture(params=["direct", "bound"])
def tagged(request, project):
    project.steps()
    if request.param == "bound":
        project.bind()
    return lambda tags: project.feature(
        f"Feature: F\n  {tags}\n  Scenario: Tagged\n    Given ok\n  Scenario: Other\n    Given ok\n"
    )


def test_any_tag_that_gherkin_allows_runs(project, tagged):
    tagged("@_private @ @parametrize @usefixtures @parameterize @issue:12 @a(b) @JIRA-203")
    project.run("--strict-markers", "-Werror").assert_outcomes(passed=2)
    assert len(collected(project, "-m", "_private")) == 1


def test_strict_markers_know_every_tag_of_the_project(project, tagged):
    tagged("@JIRA-203 @slow")
    project.write("unit/test_plain.py", "def test_plain(): pass")
    project.run("--strict-markers", "-m", "JIRA-203").assert_outcomes(passed=1, deselected=2)
    project.run("unit", "--strict-markers", "-m", "not slow").assert_outcomes(passed=1)
    if pytest.version_tuple >= (9, 2):
        assert project.run("--strict-markers", "-m", "slwo").ret == pytest.ExitCode.USAGE_ERROR


def test_a_timeout_tag_with_pytest_timeout(project, tagged):
    needs.package("pytest_timeout")
    tagged("@timeout")
    reports = run_with_reports(project, "-p", "timeout", "-Werror")
    assert [test.verdict for test in reports.run.tests] == ["passed", "passed"]
    reports.result.stdout.fnmatch_lines(["*a.feature:2: PytestWarning: A plugin took the tag @timeout*"])
    project.run("-p", "timeout", "-m", "timeout").assert_outcomes(passed=1, deselected=1)


def test_a_warning_does_not_blame_one_of_two_suspect_tags(project, tagged):
    tagged("@repeat @order")
    project.ini(markers="repeat(n): again\n  order(n): first")
    project.steps(
        "def pytest_collection_modifyitems(items): [m.args[0] for m in items[0].iter_markers('repeat')]"
    )
    result = project.run()
    result.assert_outcomes(passed=2, warnings=1)
    result.stdout.fnmatch_lines(["*the tag @order or @repeat*each was left off."])


@pytest.mark.parametrize(
    "hook",
    [
        "def pytest_generate_tests(metafunc): read(metafunc.definition)",
        "def pytest_collection_modifyitems(items): list(map(read, items))",
    ],
)
def test_a_tag_that_a_plugin_misreads_in_collection(project, tagged, hook):
    tagged("@repeat")
    project.ini(markers="repeat(n): again")
    project.steps(f"def read(node): [mark.args[0] for mark in node.iter_markers('repeat')]\n{hook}")
    result = project.run()
    result.assert_outcomes(passed=2, warnings=1)
    result.stdout.fnmatch_lines(["*a.feature:2: *@repeat*IndexError*"])
