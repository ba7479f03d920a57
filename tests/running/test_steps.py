"""Expressions, async steps, undefined steps and what a failure looks like."""

import pytest

from tests.support.reports import run_with_reports


def scenario(*steps):
    return "Feature: F\n  Scenario: S\n" + "".join(f"    {step}\n" for step in steps)


def test_expressions_fill_the_leading_parameters(project):
    project.steps(
        """
        import re
        from pytest_gherkinreports import expression, parameter_type

        @given(expression("I have {int} {colour} cuke(s) in my belly/bag"), target_fixture="got")
        def have(count, colour, tmp_path):
            return [count, colour, tmp_path.is_dir()]

        @parameter_type("colour", "red|green")
        def colour(text):
            return text.upper()

        parameter_type("trip", r"(\\w+)-(\\w+)", lambda start, end: (start, end))

        @when(expression("{string} flies {trip} for {float}"))
        def flies(*args, got, datatable):
            got += [args, datatable]

        @when(expression(re.compile(r"wait (\\d+)")))
        def wait(seconds, got):
            got.append(seconds)

        @then("all arrived")
        def arrived(got):
            assert got == [1, "RED", True, ("Ann", ("LHR", "CDG"), 2.5), [["a"]], 3]
        """
    )
    project.feature(
        scenario(
            "Given I have 1 red cuke in my bag",
            'When "Ann" flies LHR-CDG for 2.5',
            "  | a |",
            "And wait 3",
            "Then all arrived",
        )
    )
    reports = run_with_reports(project)
    reports.result.assert_outcomes(passed=1)
    arguments = reports.steps("S")[0].matches[0].arguments
    assert [(each.value, each.start, each.type_name) for each in arguments] == [
        ("1", 7, "int"),
        ("red", 9, "colour"),
    ]


def test_mistakes_in_expressions_are_named(project):
    header = "from pytest_gherkinreports import expression\n"
    project.steps(header + '@given(expression("{airport} is closed"))\ndef closed(airport): pass')
    project.feature(scenario("Given CDG is closed"))
    project.run().stdout.fnmatch_lines(
        ["*conftest.py:* cannot match: its parameter type {airport} is not defined.*"]
    )
    project.steps(header + '@given(expression("{word} is closed"))\ndef closed(): pass')
    project.run().stdout.fnmatch_lines(["*the expression gives 1 arguments, but closed() takes 0"])
    project.steps(header + '@given(expression("(open"))\ndef closed(): pass')
    project.run().stderr.fnmatch_lines(["conftest.py:*", "*does not have a matching*"])


def test_async_steps_share_one_loop_and_context(project):
    project.steps(
        """
        import asyncio, contextvars

        who = contextvars.ContextVar("who")

        @given("a task", target_fixture="task")
        async def task():
            who.set("ann")
            loop = asyncio.get_running_loop()
            yield loop.create_task(asyncio.sleep(0.01, "done"))
            assert asyncio.get_running_loop() is loop
            print("cleaned up")

        @when("plain")
        def plain():
            assert who.get() == "ann"
            who.set("bob")

        @then("it ends")
        async def ends(task):
            assert (await task, who.get()) == ("done", "bob")
        """
    )
    project.feature(scenario("Given a task", "When plain", "Then it ends"))
    result = project.run("-s", "-W", "error")
    result.assert_outcomes(passed=1)
    assert "cleaned up" in result.stdout.str()


@pytest.mark.parametrize("bound", [False, True])
def test_a_failure_starts_at_the_step_and_shows_only_the_users_frames(project, bound):
    project.steps(
        """
        @pytest.fixture
        def broken():
            raise RuntimeError("no database")

        @step("uses it")
        async def uses(broken):
            pass
        """
    )
    project.feature(scenario("Given ok", "When uses it"))
    if bound:
        project.bind()
    result = project.run("-q")
    result.stdout.fnmatch_lines(["features/a.feature:4: in step", "    When uses it", "E*no database"])
    for machinery in ("_pytest", "pluggy", "pytest_bdd", "pytest_gherkinreports", "asyncio"):
        assert machinery not in result.stdout.str()
    assert "runner.py" in project.run("--full-trace").stdout.str()


def test_a_target_fixture_ends_with_its_attempt(project):
    project.steps(
        """
        @pytest.fixture
        def cart():
            return []

        @step("fill", target_fixture="cart")
        def fill(cart):
            return [*cart, 1]

        @step("one, the second time")
        def check(cart, request):
            assert (cart, request.node.execution_count) == ([1], 2)
        """
    )
    project.feature(scenario("Given fill", "Then one, the second time"))
    assert project.run("--gherkin-retry=1").parseoutcomes() == {"passed": 1, "rerun": 1}


def test_a_parameter_type_is_defined_once_in_a_run_and_anew_in_the_next(project):
    define = "from pytest_gherkinreports import parameter_type\nparameter_type('shade', 'red|green')\n"
    project.write("conftest.py", define)
    assert project.run().ret == pytest.ExitCode.NO_TESTS_COLLECTED

    project.write("conftest.py", f"# moved\n{define}")
    assert project.run().ret == pytest.ExitCode.NO_TESTS_COLLECTED

    project.write("test_again.py", define)
    project.run().stdout.fnmatch_lines(["*type {shade} is already defined at *conftest.py:3"])
