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
        ("features/a.feature:5", "features/a.feature:5: there is no scenario*nearest above it is on line 4"),
        ("features/a.feature:99", "features/a.feature:99: there is no scenario*"),
        ("features/absent.feature:3", "file or directory not found*"),
    ],
)
@pytest.mark.usefixtures("names")
def test_usage_errors(project, argument, message):
    result = project.run(argument)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: {message}"])
