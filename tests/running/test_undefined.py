"""An undefined step says why."""

import pytest

from tests.support.reports import run_with_reports

DEFINITIONS = r"""
    import re
    import pytest_bdd
    from pytest_gherkinreports import given, when
    from helpers import by_name

    @pytest_bdd.given("I have {int} cukes")
    @pytest_bdd.given("I have {count:d} figs")
    @pytest_bdd.given(r"^I have (\d+) pears$")
    @pytest_bdd.given("I have <count> plums")
    @given("I have {count:d} limes")
    @given("I have {count} dates")
    @given("I visit shop/cart")
    @given("I wait (at most 5 s)")
    @given("page {int} of a/b")
    @given("it rains")
    @given("the basket is empty")
    @given("ready")
    @given("I add {int} {string}")
    @given("the s3 bucket answers 200")
    @given("the s3 bucket answers 404")
    @when("the s3 bucket answers 404")
    @given("the s4 bucket answers 404")
    @when("I order {int} copies of {string}")
    @given(re.compile(r"^the shelf holds (\d+) books$"))
    def anything(*values):
        pass
"""
STEP = "from pytest_gherkinreports import given\n\n@given({!r})\ndef by_name(*values): pass\n"
REASONS = {
    "Given I have 3 cukes": "conftest.py:6: * is a Cucumber Expression, * import them from pytest_gherkinr*",
    "Given I have 3 figs": "conftest.py:6: * is a parse format: wrap it in parsers.parse()*",
    "Given I have 3 pears": "conftest.py:6: * is a regular expression in a string*",
    "Given I have 3 plums": "conftest.py:6: * has a <placeholder>*",
    "Given I have 3 limes": "conftest.py:6: * is a parse format*",
    "Given I have 3 dates": "* type {count} is not defined. For a parse format, wrap it in parsers.parse().",
    "Given I visit shop/cart": "conftest.py:6: * put a backslash before it.",
    "Given I wait (at most 5 s)": "conftest.py:6: * put a backslash before it.",
    "Given page 2 of a/b": "conftest.py:6: * put a backslash before it.",
    "When it rains": "conftest.py:6 matches the text, but is for given steps; @step is for all.",
    "Given the baskit is empty": "The nearest definition is conftest.py:6: the basket is empty",
    "Given The basket is empty.": "The nearest definition is conftest.py:6: the basket is empty",
    "Given the s3 buckit answers 404": "The nearest definition is conftest.py:6: the s3 bucket answers 404",
    "Given I add 2 cucumbers": "The nearest definition is conftest.py:6: I add {int} {string}",
    "Given I add two “cucumbers”": "The nearest definition is conftest.py:6: I add {int} {string}",
    "Given raedy": "The nearest definition is conftest.py:6: ready",
    "Given I order 1 copy of 'Emma'": "The nearest definition, for when steps, is *: I order {int} copies*",
    "Given the shelf holds 2.5 books": "The nearest definition is *: ^the shelf holds*",
    "Given 1 by name": "helpers.py:3 matches, * conftest.py imports by_name by name, *from helpers import*",
    "Given 1 next door": "other/conftest.py:3 matches, but * serves only what is under other/.",
    "Given 1 in a test module": "test_other.py:3 matches, but this scenario cannot see it. A*scenario sees*",
    "Given 1 left alone": "step_defs/cart.py:3 matches, but this run has not imported that file. A*",
    "Given 1 for behave": "step_defs/old.py:3 matches, but its decorator is behave's*",
    "Given something quite new": None,
}


def reasons(reports, name):
    return reports.steps(name)[0].error.message.splitlines()[1:]


@pytest.mark.parametrize("bound", [False, True])
def test_each_cause_is_named(project, bound):
    project.write("conftest.py", DEFINITIONS)
    project.write("helpers.py", STEP.format("{int} by name"))
    project.write("other/conftest.py", STEP.format("{int} next door"))
    project.write("test_other.py", STEP.format("{int} in a test module"))
    project.write("step_defs/cart.py", STEP.format("{int} left alone"))
    for_behave = STEP.format("{count:d} for behave").replace("pytest_gherkinreports", "behave")
    project.write("step_defs/old.py", for_behave)
    project.feature("Feature: F\n" + "".join(f"Scenario: {step}\n{step}\n" for step in REASONS))
    if bound:
        project.bind()
    reports = run_with_reports(project)
    for step, expected in REASONS.items():
        assert len(reasons(reports, step)) == bool(expected), step
        pytest.LineMatcher(reasons(reports, step)).fnmatch_lines([expected] if expected else [])


def test_the_console_explains_later_steps_too(project):
    project.steps('@given("the basket is empty")\ndef empty(): pass')
    project.feature("Feature: F\nScenario: S\nGiven something new\nAnd the baskit is empty")
    project.run().stdout.fnmatch_lines(
        ["*Also undefined: features/a.feature:4: And the baskit is empty", "*The nearest definition is*"],
        consecutive=True,
    )
