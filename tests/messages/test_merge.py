import json

import pytest

from pytest_gherkinreports.cli import main
from pytest_gherkinreports.model.wording import full_name

from .streams import load, verdicts

FEATURE = """
    Feature: F
      Scenario: A
        Given ok
      Scenario: B
        Given it depends
      Scenario: C
        Given ok
"""


@pytest.fixture
def save(project, monkeypatch):
    """Runs the suite with B passing, failing or skipping."""
    project.feature(FEATURE)
    project.steps("""
        import os

        @step("it depends")
        def depends():
            if os.environ["B"] == "skip":
                pytest.skip()
            assert os.environ["B"] == "pass"
    """)

    def run(path, b, *arguments):
        monkeypatch.setenv("B", b)
        project.run(f"--gherkin-messages={path}", *arguments)
        return path

    return run


def merged(*arguments):
    assert main([*arguments, "-o", "merged.ndjson", "-o", "merged.html", "-o", "merged.xml"]) == 0
    return load("merged.ndjson")


def test_shards_come_together_in_file_order_without_labels(save):
    run = merged(
        save("1.ndjson", "pass", "features/a.feature:4"), save("2.ndjson", "pass", "features/a.feature::C")
    )
    assert verdicts(run) == [("B", "", "passed"), ("C", "", "passed")]
    assert (run.green, run.collected, run.ending.exit_status) == (True, 2, 0)
    assert [test.node_id for test in merged("2.ndjson", "1.ndjson").tests] == [
        test.node_id for test in run.tests
    ]
    assert len(run.definitions) == len(load("1.ndjson").definitions)


def test_a_pass_in_one_input_does_not_hide_a_failure_in_another(project, save):
    only_b = "features/a.feature::B"
    run = merged(save("ci/linux/run.ndjson", "fail", only_b), save("ci/windows/run.ndjson", "pass", only_b))

    assert verdicts(run) == [("B", "linux", "failed"), ("B", "windows", "passed")]
    assert list(map(full_name, run.tests)) == ["B (linux)", "B (windows)"]
    assert (run.green, run.ending.exit_status) == (False, 1)

    (project.path / "merged.ndjson").rename("both.ndjson")
    again = merged("both.ndjson", save("mac.ndjson", "pass", only_b))
    assert [test.label for test in again.tests] == ["linux", "windows", "mac"]


def test_the_timeline_has_one_lane_for_an_input_of_which_only_some_tests_repeat(project, save):
    main([save("all.ndjson", "pass"), save("one.ndjson", "pass", "features/a.feature::B"), "-o", "r.json"])
    lanes = json.loads(project.read("r.json"))["timeline"]
    assert [(lane["worker"], len(lane["spans"])) for lane in lanes] == [("all", 3), ("one", 1)]


def test_reruns_become_attempts_in_the_order_given(save):
    first, second = save("first.ndjson", "fail"), save("second.ndjson", "pass", "--lf")

    run = merged(first, second, "--reruns")
    assert verdicts(run) == [("A", "", "passed"), ("B", "", "flaky"), ("C", "", "passed")]
    assert [(each.worker, each.retried) for each in run.tests[1].attempts] == [
        ("first", True),
        ("second", False),
    ]
    assert run.green
    assert not merged(second, first, "--reruns").green


def test_a_skipped_rerun_does_not_clear_a_failure(save):
    run = merged(save("first.ndjson", "fail"), save("second.ndjson", "skip", "--lf"), "--reruns")
    assert verdicts(run)[1:3] == [("B", "first", "failed"), ("B", "second", "skipped")]
    assert not run.green


def test_an_early_stop_stands_until_a_rerun_reaches_the_rest(save):
    first = save("first.ndjson", "fail", "-x", "--gherkin-rerun=rest.txt")

    partly = merged(first, save("failed.ndjson", "pass", "features/a.feature::B"), "--reruns")
    assert (partly.green, partly.not_run) == (False, 1)
    assert partly.ending.stopped.startswith("first: ")

    wholly = merged(first, save("rest.ndjson", "pass", "@rest.txt"), "--reruns")
    assert (wholly.green, wholly.not_run, len(wholly.tests)) == (True, 0, 3)


def test_a_killed_shard_keeps_the_merge_red(project, save):
    path = project.path / save("killed.ndjson", "pass", "features/a.feature::A")
    path.write_bytes(path.read_bytes()[:-20])
    run = merged("killed.ndjson", save("whole.ndjson", "pass"), "--reruns")
    assert run.ending.stopped.startswith("killed: ")
    assert not run.green


def test_a_run_killed_before_any_failure_is_made_up_for_by_a_full_rerun_only(project, save):
    path = project.path / save("killed.ndjson", "pass", "features/a.feature::A", "features/a.feature::B")
    path.write_bytes(path.read_bytes().rpartition(b'{"testCaseStarted"')[0])
    assert merged("killed.ndjson", save("whole.ndjson", "pass"), "--reruns").green
    assert not merged(
        "killed.ndjson", save("shard.ndjson", "pass", "features/a.feature::C"), "--reruns"
    ).green


def test_results_keep_their_own_steps_when_the_feature_file_changed(project, save):
    before = save("before.ndjson", "fail")
    project.feature("Feature: F\n  Scenario: B\n    When ok\n")
    after = save("after.ndjson", "pass")

    for arguments in ([], ["--reruns"]):
        tests = [test for test in merged(before, after, *arguments).tests if test.node_id.endswith("::B")]
        steps = [
            step.title for test in tests for each in test.attempts for step in each.steps if step.gherkin
        ]
        assert sorted(steps) == ["Given it depends", "When ok"]
        assert len(tests) == (1 if arguments else 2)
