import pytest

from tests.support.reports import collected

FEATURE = """
    @shop
    Feature: F
      @ticket=T-1
      Scenario: One
        Given ok
      @fast
      Rule: R
        Scenario Outline: Rows
          Given ok
          @small
          Examples:
            | n |
            | 1 |
            | 2 |
          Examples:
            | n |
            | 3 |
"""


@pytest.fixture
def names(project):
    project.steps()
    project.feature(FEATURE)
    project.write("test_plain.py", "def test_plain(): pass")
    return lambda *args: [each.partition("::")[2] for each in collected(project, *args)]


def test_by_tag(names):
    assert names("--gherkin-tags=@ticket=T-1") == ["One"]
    assert names("--gherkin-tags", "shop and fast and not @small") == ["Rows[2.1]"]
    assert names("--gherkin-tags=not absent") == ["One", "Rows[1.1]", "Rows[1.2]", "Rows[2.1]"]


def test_each_tag_expression_holds(names):
    assert names("--gherkin-tags=small or ticket=T-1", "--gherkin-tags=not fast") == ["One"]
    assert names("--gherkin-tags=@sizes=1,2") == []


def test_by_keyword(project, names):
    project.feature(
        FEATURE.replace("Rule: R", "Rule: Refunds")
        .replace("Examples:", "Examples: Tiny", 1)
        .replace("| 3", "| bob")
    )
    assert names("-k", "bob") == ["Rows[2.1]"]
    assert names("-k", "tiny") == ["Rows[1.1]", "Rows[1.2]"]
    assert len(names("-k", "refunds")) == 3


def test_by_the_line_of_a_step_or_rule(names):
    assert names("features/a.feature:5") == ["One"]
    assert (
        names("features/a.feature:9")
        == names("features/a.feature:7")
        == ["Rows[1.1]", "Rows[1.2]", "Rows[2.1]"]
    )


@pytest.mark.parametrize("path", ["'features'", "str('features')"])
def test_a_bound_scenario_runs_through_its_module(project, names, path):
    project.write("conftest.py", "")
    module = (
        f"from pytest_bdd import *\nscenarios({path})\n@given('ok')\ndef ok(): pass\ndef test_other(): pass"
    )
    project.write("test_bound.py", module)
    assert names("features/a.feature:13") == ["test_rows[1]"]
    assert names("features/a.feature:4", "test_bound.py::test_other") == ["test_one", "test_other"]
    assert len(names("features/a.feature")) == 4
    project.run("features/a.feature:4", "-n1").assert_outcomes(passed=1)


def test_bound_scenarios_by_tag(project, names):
    project.bind()
    assert names("--gherkin-tags=small") == ["test_rows[1]", "test_rows[2]"]


def test_by_line(project, names):
    assert names("features/a.feature:4") == ["One"]
    assert names("features/a.feature:8") == ["Rows[1.1]", "Rows[1.2]", "Rows[2.1]"]
    assert names("features/a.feature:11") == ["Rows[1.1]", "Rows[1.2]"]
    assert names("features/a.feature:14:17") == ["Rows[1.2]", "Rows[2.1]"]
    mixed = names("features/a.feature:13", "features/a.feature::One", "test_plain.py")
    assert mixed == ["One", "Rows[1.1]", "test_plain"]
    assert len(names("features/a.feature:4", "features")) == 4
    project.run("features/a.feature:13", "-n2").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--gherkin-tags=@a and", "--gherkin-tags: '@a and' is not a tag expression*"),
        ("--gherkin-tags=~@slow", "--gherkin-tags: '~@slow' is not*as in 'not (@slow or @wip)'."),
        ("--gherkin-tags=not @slow,@wip", "--gherkin-tags: *and, or, not*"),
        ("--gherkin-tags=slow,wip", "--gherkin-tags: *and, or, not*"),
        ("features/a.feature:6", "features/a.feature:6: there is no scenario*above it is on line 5"),
        ("features/a.feature:99", "features/a.feature:99: there is no scenario*"),
        ("features/absent.feature:3", "file or directory not found*"),
    ],
)
@pytest.mark.usefixtures("names")
def test_usage_errors(project, argument, message):
    result = project.run(argument)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: {message}"])
