"""A pytest-bdd suite behaves the same with and without this plugin."""

import json

import pytest

from tests.formats.checks import junit_cases

CONFTEST = """
    import copy, json

    class Shouting(parsers.StepParser):
        def is_matching(self, name):
            return name == self.name.upper()

        def parse_arguments(self, name):
            return {"length": len(name)}

    events = []

    @given(Shouting("hello"))
    def hello(length):
        events.append(length)

    @given(parsers.cfparse("numbers {numbers:Number+}", {"Number": int}), target_fixture="numbers")
    def numbers(numbers):
        yield numbers
        events.append("torn down")

    @given(parsers.re(r"twice (?P<n>\\d+)"), converters={"n": int})
    def twice(n, tmp_path, unused=3):
        events.append([n * 2, unused])

    @then("they are used")
    def used(numbers, datatable, docstring):
        events.append([numbers, datatable, docstring])

    @given(parsers.parse("overlap {word}"))
    def overlap_parse(word):
        events.append("parse")

    @given("overlap here")
    def overlap_exact():
        events.append("exact")

    @given(parsers.re("overlap .*"))
    def overlap_regex():
        events.append("regex")

    @given(parsers.parse("echo {text}"))
    def echo(text):
        events.append(text)

    @given("overridden")
    def far():
        events.append("far")

    def describe(step):
        return [step.name, step.type, step.keyword, step.line_number, step.indent]

    def pytest_bdd_before_scenario(request, feature, scenario):
        events.append([request.node.nodeid, feature.rel_filename, scenario.name, sorted(scenario.tags)])
        if scenario.name == "Rewritten":
            del scenario.steps[-1]

    def pytest_bdd_after_scenario(scenario):
        events.append(["after", scenario.name])

    def pytest_bdd_before_step(step, step_func):
        step.name = step.name.replace("$USER", "ann")
        events.append(["before step", describe(step), step_func.__name__])

    def pytest_bdd_before_step_call(step_func_args):
        events.append(["call", sorted(step_func_args)])

    def pytest_bdd_after_step(scenario, step):
        if step.name == "echo macro":
            extra = copy.copy(step)
            extra.name = "echo expanded"
            scenario.steps.insert(scenario.steps.index(step) + 1, extra)
        elif step.name == "echo cut":
            del scenario.steps[2:]
        events.append(["after step", step.name])

    def pytest_bdd_step_error(step, exception):
        events.append(["error", step.name, type(exception).__name__])

    def pytest_bdd_step_func_lookup_error(step, exception):
        events.append(["lookup", step.name, type(exception).__name__])

    def pytest_runtest_logreport(report):
        events.append([report.nodeid, report.when, report.outcome, report.location[1]])

    def pytest_unconfigure():
        with open("events.json", "w") as file:
            json.dump(events, file)
"""
FEATURE = '''
    Feature: Old
      Background:
        Given echo <n> in the background
      @slow
      Scenario: Vocabulary
        Given HELLO
        * numbers 1, 2
        And twice 4
        And overlap here
        And overridden
        Then they are used
          | a | b |
          """
            indented
          """
      Scenario Outline: Rows of <n>
        Given echo <n>
        Examples:
          | n |
          | x |
          | x |
      Scenario: Fails
        Given boom
      Scenario: Missing
        When HELLO
      Scenario: Empty
      Scenario: Rewritten
        Given echo $USER
        And boom
      Scenario: Grows
        Given echo macro
        And boom
      Scenario: Shrinks
        Given echo cut
        And boom
      Scenario: Twin
        Given echo first twin
      Scenario: Twin
        Given echo last twin
'''
MODULE = """
    import conftest
    from pytest_bdd import given, scenario, scenarios

    @scenario("features/a.feature", "Vocabulary")
    def test_named(numbers):
        conftest.events.append(numbers)

    scenarios("features")

    @given("overridden")
    def near():
        conftest.events.append("near")

    @conftest.pytest.fixture
    def numbers():
        return "not yet"
"""


@pytest.fixture
def old_suite(project):
    project.ini(markers="slow")
    project.steps(CONFTEST)
    project.feature(FEATURE)
    project.write("test_old.py", MODULE)
    return project


def test_ids_outcomes_hooks_and_arguments_are_unchanged(old_suite, monkeypatch):
    ours = old_suite.run("-k", "not duplicate", "--gherkin-reports=out")
    events = json.loads(old_suite.read("events.json"))
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p pytest-bdd")
    theirs = old_suite.run()
    assert events == json.loads(old_suite.read("events.json"))
    assert "last twin" in events
    theirs.assert_outcomes(passed=7, failed=3)
    ours.assert_outcomes(passed=7, failed=3, deselected=1)


def test_its_own_reports_keep_working(old_suite):
    result = old_suite.run("--cucumberjson=theirs.json", "--gherkin-terminal-reporter", "-vv")
    result.stdout.fnmatch_lines(["*Scenario: Vocabulary", "*Given HELLO*"])
    (feature,) = json.loads(old_suite.read("theirs.json"))
    assert len(feature["elements"]) == 11
    old_suite.run("--generate-missing", "--feature=features").stdout.fnmatch_lines(
        ['*When "HELLO" is not defined*']
    )


def test_its_recorder_is_off_unless_asked_for(project):
    project.steps(
        """
        @step("unrecorded")
        def unrecorded(request):
            from pytest_bdd.reporting import scenario_reports_registry

            assert request.node not in scenario_reports_registry
        """
    )
    project.feature("Feature: F\n  Scenario: S\n    Given unrecorded\n")
    project.bind()
    project.run().assert_outcomes(passed=1)
    project.write("conftest.py", "from pytest_bdd import reporting\n" + project.read("conftest.py"))
    project.run().assert_outcomes(failed=1)


def test_a_scenario_behind_a_decorator_or_called_by_hand_is_reported(project):
    project.steps()
    project.feature("Feature: F\n  Scenario: One\n    Given ok\n  Scenario: Two\n    Given boom\n")
    project.write(
        "test_hidden.py",
        """
        from pytest_bdd import scenario

        one = scenario("features/a.feature", "One")(lambda: None)
        two = scenario("features/a.feature", "Two")(lambda: None)

        def test_both(request):
            one(request, {})
            two(request, {})
        """,
    )
    project.run("--gherkin-junit=r.xml").assert_outcomes(failed=1)
    assert "features/a.feature:5: Given boom" in project.read("r.xml")


def test_a_file_of_comments_alone_gives_no_tests(project):
    project.feature("# nothing yet\n")
    project.bind()
    assert project.run().ret == pytest.ExitCode.NO_TESTS_COLLECTED


def test_an_examples_tag_can_add_a_fixture(project):
    project.steps(
        """
        @pytest.fixture
        def broken():
            raise RuntimeError

        def pytest_bdd_apply_tag(tag, function):
            return pytest.mark.usefixtures(tag)(function)
        """
    )
    table = "    Examples:\n      | n |\n      | 1 |\n"
    project.feature(f"Feature: F\n  Scenario Outline: S\n    Given ok\n{table}    @broken\n{table}")
    project.run().assert_outcomes(passed=1, errors=1)
    project.bind()
    project.run().assert_outcomes(passed=1, errors=1)


def test_a_row_is_a_plain_dict_that_xdist_can_carry(project):
    project.steps(
        """
        @step("note")
        def note(record_property, _pytest_bdd_example):
            record_property("row", _pytest_bdd_example)
        """
    )
    project.feature(
        "Feature: F\n  Scenario Outline: S\n    Given note\n    Examples:\n      | n |\n      | 1 |\n"
    )
    project.bind()
    project.run("-n1").assert_outcomes(passed=1)


def test_a_second_run_in_one_process_knows_the_scenarios_and_their_rows(old_suite):
    script = """
        import pytest
        for name in "ab":
            pytest.main(["--gherkin-dry-run", f"--gherkin-junit={name}.xml"])
    """
    old_suite.pytester.runpython(old_suite.write("twice.py", script))
    first, second = (list(junit_cases(old_suite.path / f"{name}.xml")) for name in "ab")
    assert first == second
    assert "Rows of <n> - #1.2: Rows of x" in second
