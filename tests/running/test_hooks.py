import pytest

from tests.support.reports import run_with_reports

HOOKS = """
    from pytest_gherkinreports import after_all, after_scenario, attach, before_all, before_scenario

    @before_all
    def start(pytestconfig):
        print("starting")
        with open("log", "a") as log:
            print("start", file=log)

    @after_all(name="Stop it")
    async def stop():
        with open("log", "a") as log:
            print("stop", file=log)

    @before_scenario(name="Open")
    def first(tmp_path):
        attach("opened")

    @before_scenario("@closed and not @open")
    def closed():
        pytest.skip("closed today")

    @after_scenario
    def last():
        pass

    @after_scenario("leaky")
    async def leak():
        raise RuntimeError("leak")
"""
FEATURE = """
    Feature: F
      Scenario: Plain
        Given ok
      @closed
      Scenario: Closed
        Given boom
      @leaky
      Scenario: Leaky
        Given boom
      @closed @leaky
      Scenario: Both
        Given ok
"""


def outline(reports, name):
    return [f"{step.title}: {step.status}" for step in reports.test(name).last.steps[1:-1]]


@pytest.mark.parametrize("bound", [False, True])
def test_scenario_hooks_are_steps_of_their_own(project, bound):
    project.steps(HOOKS)
    project.feature(FEATURE)
    if bound:
        project.bind()
    reports = run_with_reports(project)
    reports.result.assert_outcomes(passed=1, skipped=1, failed=2)
    assert outline(reports, "Plain") == ["Open: passed", "Given ok: passed", "last: passed"]
    assert outline(reports, "Closed") == [
        "Open: passed",
        "closed: skipped",
        "Given boom: skipped",
        "last: passed",
    ]
    assert outline(reports, "Leaky") == ["Open: passed", "Given boom: failed", "leak: failed", "last: passed"]
    assert (reports.test("Leaky").failure_class, reports.test("Both").failure_class) == ("assertion", "reset")
    assert reports.test("Plain").last.steps[1].attachments[0].body.read() == b"opened"
    reports.result.stdout.fnmatch_lines(["*Also failed: the after_scenario hook leak: RuntimeError: leak"])
    assert project.read("log").split() == ["start", "stop"]


def test_run_hooks_run_once_per_process_and_only_for_scenarios(project):
    project.steps(HOOKS)
    project.feature(FEATURE)
    project.write("test_plain.py", "def test_plain(): pass")
    for args in (["-k", "test_plain"], ["--collect-only"], ["--setup-plan"], ["--gherkin-dry-run"]):
        project.run(*args)
    assert not (project.path / "log").exists()
    reports = run_with_reports(project, "-n2", "features")
    assert sorted(project.read("log").split()) == ["start", "start", "stop", "stop"]
    assert sorted(hook.worker for hook in reports.run.run_hooks) == ["gw0", "gw0", "gw1", "gw1"]
    assert reports.run.run_hooks[0].step.stdout == "starting\n"


def test_a_hook_applies_within_its_scope(project):
    project.steps()
    project.write(
        "a/steps/hooks.py",
        "from pytest_gherkinreports import before_scenario\nbefore_scenario(lambda: 1 / 0)",
    )
    for folder in "ab":
        project.feature("Feature: F\n  Scenario: S\n    Given ok\n", f"{folder}/x.feature")
    project.run().assert_outcomes(passed=1, failed=1)


@pytest.mark.parametrize("args", [(), ("-n1",)])
@pytest.mark.parametrize(("hook", "passed"), [("before_all", 0), ("after_all", 1)])
def test_a_failed_run_hook_fails_the_run(project, hook, passed, args):
    project.steps(
        f"from pytest_gherkinreports import {hook}\n@{hook}\ndef server():\n    raise OSError('no port')"
    )
    project.feature("Feature: F\n  Scenario: S\n    Given ok\n")
    reports = run_with_reports(project, *args)
    assert reports.result.ret == project.run(*args).ret != 0
    assert reports.run.counts()["passed"] == passed
    reports.result.stdout.fnmatch_lines([f"*ERROR in the {hook} hook server*", "OSError: no port"])
    assert "no port" in project.read("out/r.xml")


def test_before_all_can_skip_every_scenario(project):
    project.steps(
        "from pytest_gherkinreports import before_all\n@before_all\ndef _():\n    pytest.skip('no docker')"
    )
    project.feature(FEATURE)
    reports = run_with_reports(project)
    assert {test.last.reason for test in reports.run.tests} == {"no docker"}


def test_a_plugin_that_comes_in_mid_run_gets_pytest_bdds_hooks(project):
    project.steps("""
        class Late:
            def pytest_bdd_before_scenario(self, scenario):
                print(f"before {scenario.name}")

        @step("a plugin comes")
        def comes(pytestconfig):
            pytestconfig.pluginmanager.register(Late())
    """)
    project.feature("Feature: F\n  Scenario: One\n    When a plugin comes\n  Scenario: Two\n    Then ok")
    project.run("-s").stdout.fnmatch_lines(["*before Two"])
