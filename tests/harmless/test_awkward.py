"""Awkward tests end the same way with no report and with all of them."""

import json
import os
from pathlib import Path

import pytest

from pytest_gherkinreports.formats.messages.reader import read
from tests.support.needs import package

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork() and POSIX signals")

ALL_REPORTS = (
    "--gherkin-reports=out",
    "--gherkin-rerun=again",
    "--gherkin-usage=usage.txt",
    "--gherkin-github",
    "--gherkin-evidence",
)
CONFTEST = """
    import inspect, json, os
    from pathlib import Path

    import test_things
    from test_things import mocked_stdout, mocked_write

    process, outcomes = os.getpid(), {}

    @step(parsers.parse("it runs {name}"))
    def run(name, request):
        test = getattr(test_things, name)
        test(*map(request.getfixturevalue, inspect.signature(test).parameters))

    def pytest_collection_modifyitems(items):
        for item in items:
            if "time_limit" in item.name:
                item.add_marker(pytest.mark.timeout(0.2))

    def pytest_runtest_logreport(report):
        if report.when == "call" or not report.passed:
            outcomes[report.nodeid] = report.outcome

    def pytest_terminal_summary():
        if os.getpid() == process and "PYTEST_XDIST_WORKER" not in os.environ:
            Path("outcomes.json").write_text(json.dumps(outcomes))
"""


@pytest.mark.parametrize(("bound", "args"), [(False, []), (True, ["-s"]), (False, ["-n1"])])
def test_awkward_tests_end_the_same_way_with_and_without_reports(project, bound, args):
    package("pytest_timeout")
    source = Path(__file__).with_name("awkward.py").read_text()
    names = [line[4:].partition("(")[0] for line in source.splitlines() if line.startswith("def test_")]
    project.write("test_things.py", source)
    project.steps(CONFTEST)
    project.feature("Feature: F\n" + "".join(f"  Scenario: {name}\n    * it runs {name}\n" for name in names))
    if bound:
        project.bind()

    def outcomes(*reports):
        result = project.run("-p", "timeout", "--timeout=60", "--tb=short", *args, *reports, subprocess=True)
        assert result.ret == pytest.ExitCode.TESTS_FAILED
        assert "ERROR" not in result.stderr.str()
        return json.loads(project.read("outcomes.json"))

    without = outcomes()
    assert len(without) == 2 * len(names)
    assert all((outcome == "failed") == ("fails" in name) for name, outcome in without.items()), without
    assert outcomes(*ALL_REPORTS) == without
    with (project.path / "out" / "gherkin-report.ndjson").open("rb") as lines:
        run = read(lines, "the run").run
    assert {test.node_id: test.verdict for test in run.tests} == without
    assert {len(test.attempts) for test in run.tests} == {1}
