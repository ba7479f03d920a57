"""Whatever fails pytest, however late, makes the reports red, and no rerun clears it."""

import pytest

from pytest_gherkinreports.cli import main
from tests.messages.streams import load
from tests.support import needs
from tests.support.reports import collected, run_with_reports

LATE = {
    "unclosed socket": """
        import gc, socket
        gc.disable()
        @pytest.fixture(autouse=True)
        def leak():
            cycle = [socket.socket()]
            cycle.append(cycle)
    """,
    "unconfigure": "@pytest.hookimpl(trylast=True)\ndef pytest_unconfigure(): raise OSError('late')",
    "clean-up": "def pytest_configure(config): config.add_cleanup(lambda: 1 / 0)",
    "exit": "def pytest_unconfigure(): raise SystemExit(9)",
    "status": "@pytest.hookimpl(wrapper=True)\ndef pytest_cmdline_main(): return (yield) or 8",
    "after_all": "from pytest_gherkinreports import after_all\n@after_all\ndef check(): assert False",
}


@pytest.fixture(autouse=True)
def _scenarios(project):
    project.steps()
    project.feature("Feature: F\nScenario: One\nGiven ok\nScenario: Two\nGiven ok\n")


@pytest.mark.parametrize("name", LATE)
def test_a_late_failure(project, name):
    project.ini(filterwarnings="error")
    project.steps(LATE[name])
    reports = run_with_reports(project, "--gherkin-rerun=again", subprocess=True)
    assert reports.run.ending.exit_status == reports.result.ret != 0
    assert [test.verdict for test in reports.run.tests] == ["passed", "passed"]
    project.steps()
    rerun = run_with_reports(project, "@again", "--gherkin-rerun=again").result
    assert rerun.ret == project.run("@again").ret == pytest.ExitCode.TESTS_FAILED
    rerun.stdout.fnmatch_lines(["FAILED: no rerun clears what failed the earlier run (*)"])


@pytest.mark.parametrize("step", ["ok", "boom"])
def test_no_rerun_clears_a_coverage_threshold(project, step):
    needs.package("pytest_cov")
    project.write("shop.py", "def unused():\n    return 1")
    project.feature(f"Feature: F\nScenario: One\nGiven {step}\n")
    coverage = ("-p", "pytest_cov", "--cov=.", "--cov-fail-under=100")
    project.run(*coverage, "--gherkin-rerun=again", "--gherkin-messages=1.ndjson", subprocess=True)
    project.feature("Feature: F\nScenario: One\nGiven ok\n")
    result = project.run("@again")
    result.assert_outcomes(passed=int(step == "boom"))
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    project.run("--gherkin-messages=2.ndjson")
    main(["1.ndjson", "2.ndjson", "--reruns", "-o", "all.ndjson"])
    assert not load("all.ndjson").green


@pytest.mark.parametrize("old", ["--gherkin-nothing-to-rerun", "features/a.feature::One"])
def test_a_killed_run_leaves_no_old_list(project, old):
    project.write("again", old)
    project.steps("import os\n@pytest.fixture(autouse=True)\ndef die(): os._exit(9)")
    project.run("--gherkin-rerun=again", subprocess=True)
    assert collected(project, "@again") == ["features/a.feature::One", "features/a.feature::Two"]

    project.write("again", old)
    project.steps("import os\nos._exit(9)")
    project.run("--gherkin-rerun=again", subprocess=True)
    project.steps()
    assert project.run("@again").ret == pytest.ExitCode.TESTS_FAILED


def test_a_run_says_why_it_ran_nothing(project):
    reason = run_with_reports(project, "--gherkin-tags=absent").run.ending.reason
    assert reason.endswith("--gherkin-tags='absent' matches none of 2 tests.")
    reason = run_with_reports(project, "--gherkin-nothing-to-rerun").run.ending.reason
    assert reason == "The earlier run left nothing to rerun."
