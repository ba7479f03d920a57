"""A test that no longer exists leaves the list of failing tests. One that a run only left out stays."""

import pytest

from pytest_gherkinreports.cli import main

from ..support.needs import package

MODULE = """
    import pytest

    def test_good(): pass
    def test_kept(): assert False
    def test_dropped(): assert False

    @pytest.mark.parametrize("case", ["kept", "also", "dropped"])
    def test_cases(case): assert False

    class TestClass:
        def test_kept(self): assert False
        def test_dropped(self): assert False
"""
KEPT = {"test_kept", "test_cases[kept]", "test_cases[also]", "TestClass::test_kept"}
DROPPED = {"test_dropped", "test_cases[dropped]", "TestClass::test_dropped"}
HISTORY = "--gherkin-history=h.db"


@pytest.fixture
def failing(project, capsys):
    def listed(*options):
        capsys.readouterr()
        assert main(["--history=h.db", *options]) == 0
        return {line.split()[0].partition("::")[2] for line in capsys.readouterr().out.splitlines()} - {""}

    return listed


def drop(project):
    lines = MODULE.replace(', "dropped"', "").splitlines()
    project.write("test_a.py", "\n".join(line for line in lines if "dropped" not in line))


@pytest.mark.parametrize(
    ("arguments", "still_listed"),
    [
        ([], set()),
        (["-n2"], set()),
        (["-k", "not good"], set()),
        (["-k", "good"], {"test_cases[dropped]"}),
        (["-x"], {"test_cases[dropped]"}),
        (["test_a.py::test_good"], DROPPED),
        (["test_a.py::TestClass"], DROPPED),
        (["--lf"], DROPPED),
        (["--ignore=test_a.py"], DROPPED),
    ],
)
def test_a_run_retires_what_it_knows_to_be_gone(project, failing, arguments, still_listed):
    project.write("test_a.py", MODULE)
    project.write("test_b.py", "def test_other(): pass")
    project.run(HISTORY)
    drop(project)
    project.run(HISTORY, *arguments)
    assert failing() == KEPT | still_listed


@pytest.mark.parametrize(
    ("source", "still_listed"),
    [
        ("", set()),
        ("import nowhere", KEPT | DROPPED),
        ("import pytest; pytest.importorskip('nowhere')", KEPT | DROPPED),
        (
            MODULE.replace("def test_kept(self)", "pytestmark = 1\n        def test_kept(self)"),
            KEPT | DROPPED,
        ),
    ],
    ids=["emptied", "broken", "skipped", "broken class"],
)
def test_a_file_that_gives_no_tests(project, failing, source, still_listed):
    project.write("test_a.py", MODULE)
    project.write("test_b.py", "def test_other(): pass")
    project.run(HISTORY)
    project.write("test_a.py", source)
    project.run(HISTORY, "--continue-on-collection-errors")
    assert failing() - {"TestClass"} == still_listed


def test_merged_shards_retire_a_case_that_no_shard_could(project, failing):
    package("pytest_split")
    project.write("test_a.py", MODULE)
    project.run(HISTORY)
    drop(project)
    for part in "12":
        project.run(
            "-p", "pytest-split", "--splits=2", f"--group={part}", f"--gherkin-messages={part}.ndjson"
        )
    main(["1.ndjson", "--partial", "--history=h.db"])
    assert failing() == KEPT | {"test_cases[dropped]"}
    main(["1.ndjson", "2.ndjson", "--history=h.db"])
    assert failing() == KEPT


def test_a_scenario_loses_a_fixture_parameter(project, failing):
    project.feature("Feature: F\n Scenario: A\n  Given boom")
    for browsers in (["old", "new"], ["new"]):
        project.steps(f"@pytest.fixture(autouse=True, params={browsers})\ndef browser(): pass")
        project.run(HISTORY)
    assert failing() == {"A[new]"}


def test_each_branch_has_its_own_tests(project, failing):
    def run(branch, *arguments):
        project.run("--gherkin-messages=run.ndjson", *arguments)
        main(["run.ndjson", "--history=h.db", f"--branch={branch}"])

    project.write("test_a.py", MODULE)
    run("main")
    run("main", "-k", "good")
    drop(project)
    run("topic")
    assert (failing("--branch=main"), failing("--branch=topic")) == (KEPT | DROPPED, KEPT)
    project.write("test_a.py", MODULE)
    run("main")
    assert failing("--branch=topic") == KEPT
    run("topic")
    assert failing("--branch=topic") == KEPT | DROPPED
