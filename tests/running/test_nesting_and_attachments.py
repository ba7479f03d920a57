import pytest

from tests.support.reports import run_with_reports

CALLS = """
    from contextlib import suppress
    from pytest_gherkinreports import attach, call, substep

    @step(parsers.parse('I call "{path}" for "{name}"'))
    def calls(path, name):
        call(path, scenario=name)

    @step("a user", target_fixture="user")
    def user():
        with substep("outer"):
            print("outside")
            with substep("inner"):
                attach("deep")
                print("inside")
        return "ann"

    @step("it is ann")
    def is_ann(user):
        assert user == "ann"

    @step("a caught failure")
    def caught():
        with suppress(KeyError), substep("first try"):
            raise KeyError("caught")
        with substep("second try"):
            raise ValueError("real")
"""


def tree(step):
    return (step.title, step.status, *map(tree, step.children))


def test_calls_and_substeps_form_a_tree(project):
    project.ini(norecursedirs="shared")
    project.steps(CALLS)
    project.feature(
        """
        Feature: Shared
          Scenario: Log in
            Given a user
          Scenario: Break
            Given boom
            And ok
          Scenario: Loop
            Given I call "../a.feature" for "Cycle"
        """,
        "features/shared/login.feature",
    )
    project.feature(
        """
        Feature: F
          Scenario: Shares fixtures
            Given I call "shared/login.feature" for "Log in"
            Then it is ann
          Scenario: Fails inside
            Given I call "features/shared/login.feature" for "Break"
          Scenario: Cycle
            Given I call "shared/login.feature" for "Loop"
          Scenario: Typo
            Given I call "shared/login.feature" for "Log out"
          Scenario: Caught
            Given a caught failure
        """
    )
    reports = run_with_reports(project)
    reports.result.assert_outcomes(passed=1, failed=4)
    top = reports.steps("Shares fixtures")[0]
    assert tree(top)[2] == (
        "Scenario: Log in",
        "passed",
        ("Given a user", "passed", ("outer", "passed", ("inner", "passed"))),
    )
    assert [step.stdout for step in top.walk() if step.stdout] == ["outside\n", "inside\n"]
    assert any(
        each["data"] == "ZGVlcA==" for each in reports.cucumber["Shares fixtures"]["steps"][0]["embeddings"]
    )
    inside = tree(reports.steps("Fails inside")[0])[2]
    assert inside == ("Scenario: Break", "failed", ("Given boom", "failed"), ("And ok", "skipped"))
    reports.result.stdout.fnmatch_lines(
        ["features/a.feature:6: in step", "features/shared/login.feature:5: in step"]
    )
    assert reports.test("Cycle").failure_class == reports.test("Typo").failure_class == "input"
    cycle = "a.feature:7 (Cycle) → features/shared/login.feature:7 (Loop) → features/a.feature:7 (Cycle)"
    assert cycle in reports.junit["Cycle"].find("failure").text
    assert [each.error.message for each in reports.test("Caught").last.failures()] == ["real"]


@pytest.mark.parametrize("args", [(), ("-n1",)])
def test_an_attachment_stays_on_what_produced_it(project, args):
    project.ini(gherkin_attachment_limit="1 KiB")
    project.steps(
        """
        import threading
        from pytest_gherkinreports import attach

        @pytest.fixture(autouse=True)
        def around():
            attach("from setup")
            yield
            attach("from teardown")

        @step("attach")
        def attaches(tmp_path):
            file = tmp_path / "table.csv"
            file.write_text("a,b")
            attach(file)
            file.unlink()
            attach({"a": 1})
            attach(b"\\x89PNG\\0", name="shot")
            attach(b"\\0" * 1024, name="fits")
            attach(b"\\0" * 1025, name="large")
            thread = threading.Thread(target=attach, args=["from a thread"])
            thread.start()
            thread.join()

        def pytest_bdd_after_step(step):
            attach(f"after {step.name}")
        """
    )
    project.feature("Feature: F\n  Scenario: S\n    Given attach\n    And ok\n")
    project.write(
        "test_plain.py",
        "from pytest_gherkinreports import attach\ndef test_plain(record_property):\n"
        "    attach('plain')\n    record_property('ticket', 7)",
    )
    reports = run_with_reports(project, *args)
    reports.result.assert_outcomes(passed=2)
    setup, first, second, teardown = (
        [each.body.read() for each in step.attachments] for step in reports.test("S").last.steps
    )
    assert (setup, second, teardown) == ([b"from setup"], [b"after ok"], [b"from teardown"])
    assert first[:4] == [b"a,b", b'{\n  "a": 1\n}', b"\x89PNG\0", b"\0" * 1024]
    assert b"'large' was refused: it has 1,025 bytes" in first[4]
    assert first[5:] == [b"from a thread", b"after attach"]
    assert [each.media_type for each in reports.steps("S")[0].attachments[1:3]] == [
        "application/json",
        "image/png",
    ]
    plain = reports.test("test_plain.py::test_plain").last
    assert (plain.steps[1].attachments[0].body.read(), plain.properties) == (b"plain", (("ticket", "7"),))


@pytest.mark.parametrize("capture", ["fd", "sys", "tee-sys", "no"])
def test_output_stays_on_its_step_and_in_pytests_report(project, capture):
    project.steps(
        """
        import logging, sys

        @step(parsers.parse("say {word}"))
        def say(word):
            print(word)
            print(word * 2, file=sys.stderr)
            logging.getLogger("app").warning(word * 3)
        """
    )
    project.feature("Feature: F\n  Scenario: S\n    Given say é\n    And say b\n    And boom\n")
    reports = run_with_reports(project, f"--capture={capture}")
    outputs = [
        (step.stdout.strip(), step.stderr.strip(), step.log.strip()[-3:])
        for step in reports.test("S").last.steps
    ]
    assert [each for each in outputs if any(each)] == [("é", "éé", "ééé"), ("b", "bb", "bbb")]
    heading = [] if capture == "no" else ["*Captured stdout call*"]
    reports.result.stdout.fnmatch_lines([*heading, "*é", "b"])
