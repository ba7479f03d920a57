"""What collection leaves out is named, with its reason, on the console and in every report."""

import json

import pytest
from lxml import etree

from pytest_gherkinreports.cli import main
from tests.support.reports import collected, run_with_reports

FEATURE = "Feature: F\n  Scenario: One\n    Given ok\n  Scenario: Two\n    Given ok\n"
FAILING = "Feature: F\n  Scenario: Red\n    Given boom\n"
BINDS_ONE = "from pytest_bdd import scenario\n@scenario('features/a.feature', 'One')\ndef test_one(): pass\n"


def passed_over(project, *args):
    project.run("--gherkin-json=r.json", *args)
    return {each.get("name") or each["path"]: each["reason"] for each in listed(project)}


def listed(project, name="r.json"):
    return json.loads(project.read(name)).get("passedOver", [])


@pytest.fixture(autouse=True)
def _steps(project):
    project.steps()


@pytest.mark.parametrize("args", [(), ("-n1",)])
def test_every_report_names_an_unbound_scenario(project, monkeypatch, args):
    project.feature(FEATURE.replace("Two", "Two <b>"))
    project.write("test_one.py", BINDS_ONE)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    result = project.run("--gherkin-reports=out", "--gherkin-github", "-v", *args)

    result.stdout.fnmatch_lines(["passed over: 1 scenario left unbound*", "  features/a.feature:4: Two <b>"])
    (entry,) = listed(project, "out/gherkin-report.json")
    assert (entry["kind"], entry["path"], entry["line"]) == ("scenario", "features/a.feature", 4)
    for name in (
        "summary.md",
        *(f"out/gherkin-report.{each}" for each in ("md", "cucumber.json", "ctrf.json")),
    ):
        assert "Two <b>" in project.read(name)
    assert "Two &lt;b&gt;" in project.read("out/gherkin-report.html")
    junit = etree.parse(project.path / "out/gherkin-report.xml")
    assert "a.feature:4: Two <b>" in junit.xpath("string(//property[@name='passed_over']/@value)")
    assert len(junit.xpath("//testcase")) == 1
    assert main(["out/gherkin-report.ndjson", "-o", "again.json"]) == 0
    assert project.read("again.json") == project.read("out/gherkin-report.json")


@pytest.mark.parametrize(
    "files",
    [
        {"legacy/steps/old.py": "from behave import given"},
        {"legacy/environment.py": "import behave", "behave.ini": "[behave]\npaths = legacy"},
        {"steps/context.py": "context = 1", "environment.py": ""},
        {"tests/test_a.py": "import pytest\n@pytest.mark.scenario('x')\ndef test_a(): pass"},
        {"tests/test_a.py": "from sim import scenario\nscenario('x')", "tests/sim.py": "scenario = print"},
        {"samples/test_s.py": "from pytest_bdd import scenarios\nscenarios('../tests')"},
        {
            "tests/test_a.py": "from util import one",
            "tests/util.py": "import pytest_bdd\none = 1\nb = pytest_bdd.scenario",
        },
        {
            "tests/old/test_s.py": "from pytest_bdd import scenarios\nscenarios('.')",
            "tests/conftest.py": "collect_ignore = ['old']",
        },
        {"tests/skipped/test_s.py": "from pytest_bdd import scenarios\nscenarios('.')"},
    ],
)
def test_what_lies_around_a_feature_does_not_switch_it_off(project, files):
    project.ini(testpaths="tests", addopts="--ignore=tests/skipped", markers="scenario")
    project.feature(FAILING, "tests/a.feature")
    for name, text in files.items():
        project.write(name, text)
    assert run_with_reports(project).test("Red").red


@pytest.mark.parametrize(
    ("files", "evidence"),
    [
        (
            {"environment.py": "import behave", "steps/all.py": "from library import *"},
            "environment.py imports",
        ),
        ({"behave.ini": "[behave]", "steps/all.py": "from library import *"}, "behave.ini is its"),
        ({"steps/shop.py": "from behave_django import x"}, "steps/shop.py imports"),
        ({"steps/shop.py": "@given('ok')\ndef ok(context): pass"}, "steps/shop.py holds"),
    ],
)
def test_behave_keeps_its_own_folder_only(project, files, evidence):
    project.feature(FEATURE, "features/shop/a.feature")
    project.feature(FAILING, "tests/b.feature")
    for name, text in files.items():
        project.write(f"features/{name}", text)
    reasons = passed_over(project)
    assert list(reasons) == ["One", "Two"]
    assert reasons["One"].startswith(f"left to behave, since features/{evidence}")
    assert collected(project) == ["tests/b.feature::Red"]


def test_a_module_outside_the_test_paths_binds_only_there(project):
    project.ini(testpaths="tests")
    project.feature(FAILING, "tests/b.feature")
    project.feature(FEATURE, "samples/features/a.feature")
    project.write("samples/test_one.py", BINDS_ONE)
    assert collected(project, "samples", "tests") == ["samples/test_one.py::test_one", "tests/b.feature::Red"]
    assert list(passed_over(project, "samples", "tests")) == ["Two"]


@pytest.mark.parametrize("bound", [False, True])
def test_scenarios_without_rows(project, bound):
    project.feature("""
        Feature: F
          Scenario: Bare
            Given boom
            Examples:
          Scenario Outline: Headed
            Given <what>
            Examples:
              | what |
          Scenario Outline: Headless
            Given <what>
            Examples:
          Scenario: Plain
            Given ok
    """)
    if bound:
        project.bind()
    left = ["Headed", "Headless"] if bound else ["Bare", "Headed", "Headless"]
    assert passed_over(project) == dict.fromkeys(left, "without Examples rows")
    assert run_with_reports(project).result.ret == bound


def test_a_binding_that_gives_no_test(project):
    project.feature(FEATURE)
    project.write("test_one.py", BINDS_ONE + "@scenario('features/a.feature', 'Two')\ndef test_one(): pass")
    assert passed_over(project) == {"One": "bound to a function that pytest does not collect"}
    assert passed_over(project, "test_one.py::test_one") == {}


def test_a_binding_that_a_decorator_hides_is_not_listed(project):
    project.feature(FEATURE)
    project.bind()
    project.write(
        "test_one.py",
        """
        from pytest_bdd import scenario
        def hide(test):
            return lambda request: test(request, {})
        test_one = hide(scenario("other.feature", "Red")(lambda: None))
        """,
    )
    project.feature(FAILING, "other.feature")
    assert passed_over(project) == {}


def test_a_module_that_the_run_leaves_out_is_named_until_a_merge_has_it(project):
    project.feature(FEATURE)
    project.bind()
    reasons = passed_over(project, "features", "--gherkin-messages=1.ndjson")
    assert reasons == dict.fromkeys(["One", "Two"], "bound by test_bound.py, which this run did not collect")
    assert "passed over: 2 scenarios" in json.loads(project.read("r.json"))["problems"][0]["message"]
    project.run("test_bound.py::test_one", "--gherkin-messages=2.ndjson")
    main(["1.ndjson", "2.ndjson", "-o", "r.json"])
    assert [each["name"] for each in listed(project)] == ["Two"]


def test_files_that_are_no_gherkin_and_the_choice_never(project):
    project.bind()
    project.feature(FEATURE)
    project.write("news/12.feature", "Added a cart.")
    project.write("drafts/b.feature", "Feature: B\n  Scenario: S\n    Given ok\n  nonsense")
    project.feature(FAILING, "drafts/c.feature")
    project.run("--gherkin-json=r.json", "-o", "gherkin_collect=never")
    assert {each["path"]: each["reason"].partition(";")[0] for each in listed(project)} == {
        "drafts/b.feature": "that cannot be read as Gherkin",
        "drafts/c.feature": "left unbound, with gherkin_collect = never",
        "news/12.feature": "in towncrier's changelog",
    }


def test_feature_files_beside_the_test_paths_of_a_project_that_binds(project):
    project.ini(testpaths="tests", bdd_features_base_dir=".")
    project.feature(FEATURE)
    project.feature(FAILING, "features/b.feature")
    project.write("tests/test_one.py", BINDS_ONE)
    assert list(passed_over(project)) == ["Two", "Red"]


@pytest.fixture
def beside(project):
    project.ini(testpaths="tests")
    project.feature(FEATURE)
    project.write("tests/test_a.py", "def test_a(): pass")
    return project


@pytest.mark.parametrize("args", [(), ("-n1",), ("-o", "gherkin_collect=always")])
@pytest.mark.parametrize("other", ["", "tests/b.feature"])
def test_feature_files_beside_the_test_paths_of_a_project_that_binds_nothing(beside, args, other):
    if other:
        beside.feature(FEATURE, other)
    result = beside.run("-v", *args)

    assert result.ret == 0
    result.stdout.fnmatch_lines(
        ["passed over: 2 scenarios outside testpaths; add their folder to it*", "  features/a.feature:2: One"]
    )
    assert list(passed_over(beside, *args)) == ["One", "Two"]


@pytest.mark.parametrize(
    "args",
    [
        ("tests",),
        ("--ignore=features",),
        ("--ignore-glob=*/a.feature",),
        ("-o", "norecursedirs=features"),
        ("-o", "gherkin_collect=never"),
    ],
)
def test_what_the_user_leaves_outside_the_test_paths_is_not_listed(beside, args):
    assert passed_over(beside, *args) == {}
    beside.feature(FEATURE.replace("One", "In").replace("Two", "In"), "tests/b.feature")
    assert "One" not in passed_over(beside, *args)


@pytest.mark.parametrize(
    ("name", "text", "reason", "place"),
    [
        ("docs/a.feature", "Some prose.", "outside testpaths that cannot be read as Gherkin", ":1: *prose*"),
        ("spec/a.feature", FEATURE + "  nonsense", "outside testpaths that cannot be read", ":6: *nonsense*"),
        ("spec/a.feature", FAILING.replace("Sc", "S"), "outside testpaths that cannot be", ":2: *Senario*"),
        ("a.feature", FAILING, "outside testpaths", ":2: Red"),
        ("docs/a.feature.md", "Some prose.", "in Markdown without a scenario", ""),
        ("docs/1.feature.md", "# Cart\n## Example: Red\n* Given boom", "outside testpaths", ":2: Red"),
        ("changelog.d/12.feature", "Added a cart.", "in towncrier's changelog", ""),
        ("changelog.d/13.feature.md", "Added a cart.", "in towncrier's changelog", ""),
        ("unreleased/13.feature.md", "Added a cart.", "in towncrier's changelog", ""),
    ],
)
def test_a_notice_says_what_the_file_is_and_how_to_end_it(project, name, text, reason, place):
    project.ini(testpaths="tests")
    project.write("tests/test_a.py", "def test_a(): pass")
    if "towncrier" in reason:
        project.feature(FEATURE, "tests/b.feature")
    project.write(name, text)
    project.run("-v").stdout.fnmatch_lines(
        [f"passed over: 1 * {reason}*; *--ignore=PATH*addopts*", f"  {name}{place}"]
    )
    project.ini(testpaths="tests", addopts=f"--ignore={name}")
    project.run().stdout.no_fnmatch_line("passed over*")


def test_other_tools_outside_the_test_paths_leave_a_plain_suite_alone(beside):
    beside.write("features/environment.py", "import behave")
    beside.write("news/12.feature", "Added a cart.")
    beside.run().stdout.no_fnmatch_line("passed over*")


@pytest.mark.parametrize("name", ["a.feature", "spec/shop/cart/a.feature", "features/shop/a.feature"])
def test_the_search_outside_the_test_paths_is_not_lost_in_data(beside, name):
    (beside.path / "features/a.feature").unlink()
    beside.feature(FEATURE, name)
    for number in range(300 if name.startswith("features") else 50):
        (beside.path / f"data/{number}").mkdir(parents=True)
    assert list(passed_over(beside)) == ["One", "Two"]


@pytest.mark.parametrize("args", [(), ("-o", "gherkin_collect=always"), ("features/a.feature",)])
def test_the_encoding_that_scenarios_is_given(project, args):
    project.feature("").write_bytes("Feature: F\n  Scenario: Café\n    Given ok\n".encode("latin-1"))
    project.write(
        "test_bound.py", "from pytest_bdd import scenarios\nscenarios('features', encoding='latin-1')"
    )
    result = project.run(*args)
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("passed over*")


def test_a_renamed_pytest_hook_in_a_step_module_is_an_error(project):
    project.feature(FEATURE)
    project.write(
        "steps/hooks.py",
        "import pytest\n@pytest.hookimpl(specname='pytest_runtest_setup')\ndef pytest_mine(): pass",
    )
    project.run().stdout.fnmatch_lines(["steps/hooks.py:*: pytest never calls pytest_mine*"])


def test_pytest_plugins_in_a_step_module_is_an_error_unless_they_are_loaded(project):
    project.feature(FEATURE)
    project.write("checks.py", "")
    project.write("steps/cart.py", "pytest_plugins = ['checks']")
    project.run().stdout.fnmatch_lines(["steps/cart.py: pytest never loads checks*root conftest.py."])
    project.steps("pytest_plugins = 'checks'")
    assert project.run("--collect-only").ret == pytest.ExitCode.OK


@pytest.mark.parametrize("hook", ["pytest_bdd_after_scenario", "pytest_runtest_setup"])
def test_a_pytest_hook_in_a_step_module_is_an_error_unless_it_is_called(project, hook):
    project.feature(FEATURE)
    project.write("steps/hooks.py", f"import pytest\ndef {hook}(): assert False")
    project.run().stdout.fnmatch_lines([f"steps/hooks.py:2: pytest never calls {hook}*conftest.py."])
    project.steps("from steps.hooks import *")
    assert project.run().ret == pytest.ExitCode.TESTS_FAILED


def test_a_fixture_that_another_step_module_replaces(project):
    project.feature(FEATURE)
    for name in "ab":
        project.write(f"steps/{name}.py", "import pytest\n@pytest.fixture(autouse=True)\ndef check(): pass")
    assert passed_over(project) == {"check": "replaced by one of the same name in steps/b.py"}


def test_markdown_in_which_gherkin_finds_nothing(project):
    project.feature("# Fonctionnalité: F\n## Scénario: S\n* Soit boom\n", "features/a.feature.md")
    assert list(passed_over(project)) == ["features/a.feature.md"]
