from tests.support.reports import collected, run_with_reports

STEPS = """
    @pytest.fixture(params=["chromium", "firefox"], scope="session")
    def browser(request):
        return request.param

    @pytest.fixture
    def page(browser):
        return browser

    @step("a page")
    def a_page(page):
        assert page == "chromium"

    @step("my own page", target_fixture="page")
    def own_page():
        return "chromium"

    @step(parsers.parse("the browser {browser}"))
    def named(browser):
        pass

    @step("a size")
    def a_size(size):
        assert size in (1, 2)

    def pytest_generate_tests(metafunc):
        if "size" in metafunc.fixturenames:
            metafunc.parametrize("size", [1, 2])
"""
FEATURE = """
    Feature: F
      Scenario Outline: Page
        Given a page
        Examples:
          | n |
          | 1 |
      Scenario: Size
        Given a size
      Scenario: Own
        Given my own page
        And a page
        And the browser lynx
"""


def test_a_fixture_that_a_step_takes_multiplies_its_scenario(project):
    project.steps(STEPS)
    project.feature(FEATURE)
    reports = run_with_reports(project)
    assert {name: reports.junit_result(name) for name in reports.junit} == {
        "Page - #1.1 [chromium]": "passed",
        "Page - #1.1 [firefox]": "failure",
        "Size [1]": "passed",
        "Size [2]": "passed",
        "Own": "passed",
    }
    assert reports.cucumber.keys() == reports.junit.keys()
    failed = ["features/a.feature::Page[1.1-firefox]"]
    assert collected(project, "--lf") == collected(project, *failed) == failed


def test_an_autouse_fixture_multiplies_direct_and_bound_scenarios(project):
    project.steps('@pytest.fixture(params=["en", "fr"], autouse=True)\ndef locale():\n    pass')
    project.feature(
        "Feature: F\n  Scenario Outline: S\n    Given ok\n    Examples:\n      | n |\n      | 7 |\n"
    )
    direct = run_with_reports(project)
    project.bind()
    assert list(direct.junit) == list(run_with_reports(project).junit) == ["S - #1.1 [en]", "S - #1.1 [fr]"]


def test_a_fixture_is_set_up_when_its_step_runs(project):
    project.steps(
        """
        @step("a user", target_fixture="user")
        def a_user():
            return "ann"

        @pytest.fixture
        def greeting(user):
            return f"hello {user}"

        @step("greeted")
        def greeted(greeting):
            assert greeting == "hello ann"
        """
    )
    project.feature("Feature: F\n  Scenario: S\n    Given a user\n    Then greeted\n")
    project.run().assert_outcomes(passed=1)
