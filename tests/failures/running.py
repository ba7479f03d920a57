"""Runs a scenario for each function marked `@case`, and reads the results back."""

import re
import textwrap

from pytest_gherkinreports.formats.messages.reader import read


def saved_run(project, name="run.ndjson"):
    with (project.path / name).open("rb") as lines:
        return read(lines, name).run


def write_cases(project, source, feature=""):
    """A case is the one step of the scenario of its name. `feature` holds further scenarios."""
    source = textwrap.dedent(source)
    project.steps(
        f"\ndef case(function):\n    return step(function.__name__, stacklevel=2)(function)\n{source}"
    )
    names = re.findall(r"@case\n(?:async )?def (\w+)", source)
    scenarios = "".join(f"Scenario: {name}\n  Given {name}\n" for name in names)
    project.feature(f"Feature: Cases\n{scenarios}{textwrap.dedent(feature)}")


def run_cases(project, source, *args, feature="", subprocess=False):
    """The first error of each test, by the test's name. Every test must fail."""
    write_cases(project, source, feature)
    project.result = project.run("--gherkin-messages=run.ndjson", "--tb=line", *args, subprocess=subprocess)
    tests = saved_run(project).tests
    assert tests
    assert not (others := [test.node_id for test in tests if test.verdict != "failed"]), others
    return {
        test.scenario.name if test.scenario else test.node_id: test.last.failures()[0].error for test in tests
    }


def assert_classes(errors):
    """A case is named `<its class>__<what it does>`."""
    wrong = [
        f"{name} is {error.failure_class}: {error.headline}"
        for name, error in errors.items()
        if error.failure_class != name.partition("__")[0]
    ]
    assert not wrong, "\n".join(wrong)
