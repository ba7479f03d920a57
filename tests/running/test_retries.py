import pytest

from tests.support.reports import run_with_reports

STEPS = """
    from pytest_gherkinreports import pending

    @step("third time lucky")
    def lucky(request):
        assert getattr(request.node, "execution_count", 1) == 3

    @step("later")
    def later():
        pending()

    @step("twin")
    def one(): pass

    @step("twin")
    def other(): pass

    @step("a teardown that fails once")
    def fails_once(request):
        yield
        assert request.node.execution_count > 1
"""
FEATURE = """
    Feature: F
      @net @flaky
      Scenario: Lucky
        Given third time lucky
      @flaky
      Scenario: Broken
        Given boom
      Scenario: Teardown
        Given a teardown that fails once
      Scenario: Undefined
        Given nothing
      Scenario: Pending
        Given later
      Scenario: Ambiguous
        Given twin
"""


def attempts(reports):
    return {test.scenario.name: len(test.attempts) for test in reports.run.tests if len(test.attempts) > 1}


@pytest.mark.parametrize("args", [(), ("-n2",)])
def test_only_what_could_pass_is_retried(project, args):
    project.steps(STEPS)
    project.feature(FEATURE)
    reports = run_with_reports(project, "--gherkin-retry=2", *args)
    assert attempts(reports) == {"Lucky": 3, "Broken": 3, "Teardown": 2}
    assert [each.outcome for each in reports.test("Teardown").attempts] == ["error", "passed"]
    assert len(reports.junit["Broken"].findall("rerunFailure")) == 2
    reports.result.stdout.fnmatch_lines(
        ["flaky: features/a.feature::Lucky (passed on attempt 3)", "flaky: *Teardown*"]
    )


def test_tags_confine_retries_and_override_a_bare_flaky(project):
    project.steps(STEPS)
    project.feature(FEATURE)
    assert attempts(run_with_reports(project, "--gherkin-retry=2", "--gherkin-retry-tags=net")) == {
        "Lucky": 3
    }
    assert attempts(run_with_reports(project, "--gherkin-retry=0")) == {}
    assert attempts(run_with_reports(project)) == {"Lucky": 2, "Broken": 2}


def test_usage_errors(project, monkeypatch):
    project.run("--gherkin-retry-tags=net").stderr.fnmatch_lines(["*needs --gherkin-retry=N"])
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p pytest-bdd -p gherkinreports")
    result = project.run("--gherkin-retry=1")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*pip install pytest-rerunfailures*"])


def test_a_plugin_that_retries_without_logging_the_failure_gives_a_flaky_test(project):
    project.steps(
        """
        from _pytest.runner import runtestprotocol

        tries = []

        @step("second time lucky")
        def lucky():
            tries.append(1)
            assert len(tries) == 2

        def pytest_runtest_protocol(item, nextitem):
            if not tries:
                item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
                runtestprotocol(item, log=False)
                item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        """
    )
    project.feature("Feature: F\n  Scenario: S\n    Given second time lucky\n")
    assert run_with_reports(project).test("S").verdict == "flaky"
