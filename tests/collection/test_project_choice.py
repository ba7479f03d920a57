"""Which feature files are collected directly."""

import os

import pytest

from tests.support.reports import collected

FEATURE = "Feature: F\n  Scenario: One\n    Given ok\n  Scenario: Two\n    Given ok\n"
BINDS_ONE = """
    from pytest_bdd import scenario as bind

    @bind("features/a.feature", "One")
    def test_one():
        pass
"""
ONE, TWO = "features/a.feature::One", "features/a.feature::Two"


@pytest.fixture
def migrating(project):
    project.steps()
    project.feature(FEATURE)
    project.write("test_one.py", BINDS_ONE)
    return project


@pytest.mark.parametrize("args", [(), ("-n1",)])
def test_a_project_that_binds_hears_of_its_unbound_scenarios(migrating, args):
    migrating.feature(FEATURE, "features/b.feature")
    result = migrating.run(*args)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["passed over: 3 scenarios left unbound*gherkin_collect = always*"])


def test_what_a_run_collects_does_not_change_the_choice(migrating):
    assert collected(migrating, "--ignore=test_one.py") == collected(migrating, "features") == []
    migrating.write("test_one.py", "    import pytest\n    pytest.importorskip('absent')\n" + BINDS_ONE)
    assert collected(migrating) == []
    migrating.write("test_one.py", BINDS_ONE + "    def typo(:")
    assert collected(migrating) == []


def test_always_adds_only_the_unbound(migrating):
    migrating.ini(gherkin_collect="always")
    assert collected(migrating) == [TWO, "test_one.py::test_one"]
    assert collected(migrating, "features") == [TWO]
    migrating.write("test_one.py", BINDS_ONE.replace('"One"', '"one".title()'))
    assert collected(migrating) == [TWO, "test_one.py::test_one"]


def test_a_named_file_is_always_collected_but_never_twice(migrating):
    both = [TWO, "test_one.py::test_one"]
    assert collected(migrating, "features/a.feature") == both
    assert collected(migrating, "features/a.feature", "-o", "gherkin_collect=never") == both
    assert collected(migrating, "features/a.feature", "test_one.py") == both
    assert collected(migrating, ONE) == [ONE]


def test_binding_through_a_helper_counts(migrating):
    migrating.write("helper.py", "import pytest_bdd\nbind = pytest_bdd.scenario")
    migrating.write("test_one.py", BINDS_ONE.replace("pytest_bdd import scenario as", "helper import"))
    assert collected(migrating) == ["test_one.py::test_one"]


def test_only_real_bindings_count(project):
    project.steps()
    project.feature(FEATURE)
    project.write("test_talk.py", "from pytest_bdd import given\nTEXT = 'scenarios(\"features\")'")
    project.write(".venv/lib/test_other.py", BINDS_ONE)
    assert collected(project) == [ONE, TWO]
    assert collected(project, "-o", "gherkin_collect=never") == []


def test_behave_projects_are_left_alone(project):
    project.feature(FEATURE)
    project.write("features/steps/shop.py", "from behave import given")
    assert collected(project) == []


def test_a_bad_setting_is_a_usage_error(project):
    result = project.run("-o", "gherkin_collect=sometimes")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*gherkin_collect is 'sometimes'*auto, always, never"])


def test_a_binding_that_the_source_hides_still_counts(migrating):
    hidden = "import importlib\nbind = importlib.import_module('pytest' + '_bdd').scenario\n"
    migrating.write("test_one.py", hidden + "test_one = bind('features/a.feature', 'One')(lambda: None)")
    assert collected(migrating) == ["test_one.py::test_one"]


def test_a_binder_passed_on_by_another_module_counts(migrating):
    migrating.write("common.py", "from pytest_bdd import scenario")
    migrating.write(
        "test_one.py",
        BINDS_ONE.replace("pytest_bdd import scenario as bind", "common import *").replace(
            "@bind", "@scenario"
        ),
    )
    assert collected(migrating, "features") == []


def test_a_module_that_is_run_by_name_counts(migrating):
    (migrating.path / "test_one.py").rename("check_cart.py")
    assert collected(migrating) == []


def test_a_hook_parameter_named_scenario_is_no_binding(project):
    project.steps("from pytest_bdd import *\ndef pytest_bdd_before_scenario(scenario):\n    print(scenario)")
    project.write("test_plain.py", "import conftest")
    project.feature(FEATURE)
    assert collected(project) == [ONE, TWO]


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_linked_folder_of_features_is_the_same_folder(project):
    project.steps()
    project.feature(FEATURE, "specs/a.feature")
    (project.path / "features").symlink_to("specs")
    project.bind()
    assert "unbound" not in project.run().stdout.str()
    assert len(collected(project, "-o", "gherkin_collect=always")) == 2


def test_files_of_other_tools_are_passed_over(project):
    project.write("newsfragments/123.feature", "Added a cart.")
    project.write("test_plain.py", "def test_plain(): pass")
    project.run().assert_outcomes(passed=1)
    project.feature(FEATURE)
    project.run().stdout.fnmatch_lines(["*not for pytest, set gherkin_collect = never"])
    project.write("features/environment.py", "")
    project.write("features/steps/shop.py", "@given('ok')\ndef ok(context): pass")
    project.run().assert_outcomes(passed=1)


def test_the_summary_names_a_module_that_may_bind(migrating):
    migrating.write("test_one.py", BINDS_ONE.replace('"One"', '"one".title()'))
    migrating.run("features").stdout.fnmatch_lines(
        ["passed over: 2 scenarios left unbound (unless test_one.py binds them)*"]
    )
