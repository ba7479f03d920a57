"""A feature file's whole source is in the reports, whichever of its scenarios run."""

import pytest


@pytest.mark.parametrize("selection", [("-k", "Caller"), ("features/a.feature::Caller",)])
def test_arguments_of_scenarios_that_are_left_out_or_called(project, selection):
    project.steps("""
        from pytest_gherkinreports import call

        @step(parsers.parse("I enter {password}"))
        def _(password): pass

        @step("I am logged in")
        def _(): call("../lib/login.feature")
    """)
    project.feature(
        "Feature: F\nScenario: Caller\nGiven I am logged in\nScenario: Other\nGiven I enter swordfish"
    )
    project.feature("Feature: L\nScenario: Login\nGiven I enter marzipan", "lib/login.feature")
    project.run("--gherkin-messages=run.ndjson", *selection)
    messages = project.read("run.ndjson")
    assert messages.count("I enter ***") >= 2
    assert "swordfish" not in messages
    assert "marzipan" not in messages


def test_arguments_that_a_parser_or_type_of_the_users_reads(project):
    project.steps("""
        class Knock(parsers.StepParser):
            def is_matching(self, name):
                return name.startswith("I knock ")

            def parse_arguments(self, name):
                return {"password": name.split()[-1]}

        @step(Knock("knock"))
        def _(password): pass

        @step(parsers.parse("I enter {password} in {room:Room}", extra_types={"Room": str.upper}))
        def _(password, room): pass
    """)
    project.feature("Feature: F\nScenario: S\nGiven I knock swordfish\nAnd I enter marzipan in hall")
    project.run("--gherkin-messages=run.ndjson").assert_outcomes(passed=1)
    messages = project.read("run.ndjson")
    assert "I enter *** in hall" in messages
    assert "swordfish" not in messages
    assert "marzipan" not in messages
