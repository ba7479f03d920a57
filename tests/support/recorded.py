"""Runs a project, and reads back what its Messages file holds."""

from pytest_gherkinreports.formats.messages.reader import read


def record(project, *args):
    """Returns pytest's result, and the tests by name.

    It takes a new process, since database drivers and Django cannot be imported twice in one.
    """
    result = project.run("--gherkin-messages=run.ndjson", *args, subprocess=True)
    return result, {name_of(test): test for test in read_tests(project)}


def read_tests(project):
    with (project.path / "run.ndjson").open("rb") as lines:
        return read(lines, "run.ndjson").run.tests


def name_of(test):
    return test.scenario.name if test.scenario else test.node_id.partition("::")[2]


def gherkin_steps(test):
    return [step for step in test.last.steps if step.kind == "step"]
