"""The plugin beside other pytest plugins: they do their job, and the reports stay true."""

import html
import json
import signal

import pytest

from tests.support.browsers import use_system_chromium
from tests.support.needs import package
from tests.support.recorded import gherkin_steps, read_tests, record

FEATURE = """
    Feature: Shop
      @smoke
      Scenario: Passes
        Given ok
      Scenario: Fails
        Given ok
        When boom
        Then ok
      Scenario Outline: Row <n>
        Given ok
        Examples:
          | n |
          | 1 |
          | 2 |
"""
VERDICTS = {"Passes": "passed", "Fails": "failed", "Row 1": "passed", "Row 2": "passed"}
DJANGO_SETTINGS = """
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth"]
"""
DJANGO_STEPS = """
    @step("the only user signs up")
    def sign_up(db, django_user_model):
        django_user_model.objects.create(username="ann")
        assert django_user_model.objects.count() == 1

    @step("the users are counted")
    def count():
        from django.contrib.auth.models import User

        assert User.objects.count() == 0
"""


def verdicts(tests):
    return {name: test.verdict for name, test in tests.items()}


def allure_results(project):
    paths = (project.path / "allure").glob("*-result.json")
    return [json.loads(path.read_text(encoding="utf-8")) for path in paths]


def test_cov_measures_steps_and_its_threshold_turns_the_reports_red(suite):
    package("pytest_cov")
    suite.write("shop.py", "def used():\n    return 1\n\ndef unused():\n    return 2\n")
    suite.steps('@step("the shop")\ndef shop():\n    __import__("shop").used()\n')
    suite.feature("Feature: F\n Scenario: S\n  Given the shop")
    coverage = ["--cov=shop", "--cov-context=test", "--cov-report=json", "--cov-fail-under=100"]
    result, tests = record(
        suite, "-p", "pytest_cov", *coverage, "--gherkin-evidence", "--gherkin-junit=j.xml"
    )
    assert result.ret == 1
    assert json.loads(suite.read("coverage.json"))["files"]["shop.py"]["missing_lines"] == [5]
    assert verdicts(tests) == {"S": "passed"}
    assert "Run failed" in suite.read("j.xml")
    assert not [each for step in tests["S"].last.steps for each in step.statements]


SLOW = """
    Feature: F
      Scenario: Before
        Given ok
      Scenario: Slow
        Given ok
        When {step}
        Then ok
      Scenario: After
        Given ok
"""
SLOW_STEPS = """
    import asyncio, time

    @step("it hangs")
    def hang():
        time.sleep(200)

    @step("it awaits for ever")
    async def hang_async():
        await asyncio.sleep(200)

    def pytest_collection_modifyitems(items):
        items[1].add_marker(pytest.mark.timeout(1))
"""


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="needs SIGALRM")
@pytest.mark.parametrize("step", ["it hangs", "it awaits for ever"])
def test_timeout_by_signal_fails_the_step(suite, step):
    package("pytest_timeout")
    suite.steps(SLOW_STEPS)
    suite.feature(SLOW.format(step=step))
    result, tests = record(suite, "-p", "timeout", "--timeout-method=signal")
    result.assert_outcomes(passed=2, failed=1)
    steps = gherkin_steps(tests["Slow"])
    assert [each.status for each in steps] == ["passed", "failed", "skipped"]
    assert "Timeout" in steps[1].error.message


def test_timeout_by_thread_ends_the_process_and_keeps_finished_results(suite):
    package("pytest_timeout")
    suite.steps(SLOW_STEPS)
    suite.feature(SLOW.format(step="it hangs"))
    result, tests = record(suite, "-p", "timeout", "--timeout-method=thread", "--gherkin-junit=j.xml")
    assert result.ret == 1
    assert tests["Before"].verdict == "passed"
    assert "testRunFinished" not in suite.read("run.ndjson")
    assert suite.read("j.xml") == ""

    _, tests = record(suite, "-p", "timeout", "--timeout-method=thread", "-n1")
    assert verdicts(tests) == {"Before": "passed", "Slow": "failed", "After": "passed"}
    assert tests["Slow"].failure_class == "plugin"


def test_randomly_shuffles_and_seeds_scenarios(suite):
    package("pytest_randomly")
    suite.steps('import random\n@step("a draw")\ndef draw():\n    print(random.random())\n')
    suite.feature("Feature: F\n" + "".join(f" Scenario: S{n}\n  Given a draw\n" for n in range(8)))
    _, serial = record(suite, "-p", "randomly", "-p", "no:cacheprovider", "--randomly-seed=1")
    _, parallel = record(suite, "-p", "randomly", "--randomly-seed=1", "-n2")
    orders = [test.order for test in serial.values()]
    assert orders == [test.order for test in parallel.values()] != sorted(orders)
    assert list(serial) == list(parallel) == sorted(serial)  # Reports keep the order of the file.
    assert verdicts(serial) == {f"S{n}": "passed" for n in range(8)}
    for name, test in serial.items():
        assert gherkin_steps(test)[0].stdout == gherkin_steps(parallel[name])[0].stdout != ""


@pytest.mark.parametrize(("mode", "scope"), [("strict", "function"), ("auto", "session")])
def test_asyncio_shares_its_loop_with_steps(suite, mode, scope):
    package("pytest_asyncio")
    suite.ini(
        asyncio_mode=mode, asyncio_default_fixture_loop_scope=scope, asyncio_default_test_loop_scope=scope
    )
    suite.steps("""
        import asyncio, pytest_asyncio

        @pytest_asyncio.fixture
        async def fixture_loop():
            loop = asyncio.get_running_loop()
            yield loop
            assert asyncio.get_running_loop() is loop

        @step("a task", target_fixture="task")
        async def start():
            return asyncio.create_task(asyncio.sleep(0.01, "done"))

        @step("it ends on the fixture's loop")
        async def finish(task, fixture_loop):
            assert asyncio.get_running_loop() is fixture_loop
            assert await task == "done"
    """)
    steps = "  Given a task\n  And ok\n  Then it ends on the fixture's loop\n"
    suite.feature(f"Feature: F\n Scenario: One\n{steps} Scenario: Two\n{steps}")
    suite.write(
        "test_plain.py",
        """
        import asyncio, pytest

        @pytest.mark.asyncio
        async def test_plain(fixture_loop):
            assert asyncio.get_running_loop() is fixture_loop
        """,
    )
    result, tests = record(suite, "-p", "asyncio", "-Werror")
    result.assert_outcomes(passed=3)
    assert set(verdicts(tests).values()) == {"passed"}


def test_django_gives_steps_a_database_that_is_rolled_back(suite):
    package("pytest_django")
    suite.write("settings.py", DJANGO_SETTINGS)
    suite.steps(DJANGO_STEPS)
    suite.feature("""
        Feature: F
          Scenario: One
            Given the only user signs up
          Scenario: Two
            Given the only user signs up
          @django_db
          Scenario: Tagged
            Given the users are counted
          Scenario: Blocked
            Given the users are counted
    """)
    _, tests = record(suite, "-p", "django", "--ds=settings", "--gherkin-evidence")
    assert verdicts(tests) == {"One": "passed", "Two": "passed", "Tagged": "passed", "Blocked": "failed"}
    assert "Database access not allowed" in gherkin_steps(tests["Blocked"])[0].error.message
    [insert] = [each for each in gherkin_steps(tests["Two"])[0].statements if each.sql.startswith("INSERT")]
    assert '"username": "ann"' in insert.parameters


def test_django_sets_up_its_database_when_only_a_step_asks_for_it(project):
    """A bound scenario needs @django_db for that, as with pytest-bdd alone."""
    package("pytest_django")
    project.write("settings.py", DJANGO_SETTINGS)
    project.steps(DJANGO_STEPS)
    project.feature("Feature: F\n Scenario: One\n  Given the only user signs up")
    _, tests = record(project, "-p", "django", "--ds=settings")
    assert verdicts(tests) == {"One": "passed"}


def test_html_lists_each_scenario(suite):
    package("pytest_html")
    suite.steps()
    suite.feature(FEATURE)
    _, tests = record(suite, "-p", "html", "-p", "metadata", "--html=other.html", "-n1")
    assert verdicts(tests) == VERDICTS
    data = html.unescape(suite.read("other.html").partition('data-jsonblob="')[2].partition('"')[0])
    listed = {node_id: row["result"].lower() for node_id, [row] in json.loads(data)["tests"].items()}
    assert listed == {test.node_id: test.verdict for test in tests.values()}


def test_allure_gets_scenarios_steps_and_tags(suite):
    package("allure_pytest_bdd")
    suite.steps()
    suite.feature(FEATURE)
    _, tests = record(suite, "-p", "allure_pytest_bdd", "--alluredir=allure")
    assert verdicts(tests) == VERDICTS
    results = {each["name"]: each for each in allure_results(suite)}
    assert {name: each["status"] for name, each in results.items()} == VERDICTS
    assert [(step["name"], step["status"]) for step in results["Fails"]["steps"]] == [
        ("Given ok", "passed"),
        ("When boom", "failed"),
        ("Then ok", "skipped"),
    ]
    assert {"name": "tag", "value": "smoke"} in results["Passes"]["labels"]
    assert results["Row 1"]["historyId"] != results["Row 2"]["historyId"]
    assert results["Row 2"]["parameters"] == [{"name": "n", "value": "2"}]


def test_playwright_runs_a_direct_scenario_once_per_browser(project):
    project.steps("""
        @pytest.fixture(scope="session")
        def browser_type(playwright, browser_name):
            return playwright.chromium  # It stands in for Firefox, which need not be installed.

        @step("a page")
        def a_page(page, browser_name):
            page.set_content(browser_name)
            assert page.inner_text("body") == "chromium"
    """)
    project.feature("Feature: F\n Scenario: Page\n  Given a page\n Scenario: No page\n  Given ok")
    record(project, *use_system_chromium(project), "--browser=chromium", "--browser=firefox")
    assert sorted((test.scenario.name, test.variant, test.verdict) for test in read_tests(project)) == [
        ("No page", "", "passed"),
        ("Page", "chromium", "passed"),
        ("Page", "firefox", "failed"),
    ]


def test_all_at_once(suite):
    plugins = [
        "allure_pytest_bdd",
        "asyncio",
        "django",
        "html",
        "metadata",
        "pytest_cov",
        "randomly",
        "timeout",
    ]
    for name in plugins:
        package(name if "pytest" in name else f"pytest_{name}")
    suite.write("settings.py", DJANGO_SETTINGS)
    suite.steps(
        DJANGO_STEPS
        + """
    import asyncio, os

    # Django takes the event loop of Playwright's sync API for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

    @step("a page")
    def a_page(page):
        page.set_content("hello")

    @step("a pause")
    async def pause():
        await asyncio.sleep(0)
    """
    )
    suite.feature(
        FEATURE
        + """
      Scenario: Page
        Given a page
        And a pause
        Then boom
      Scenario: Async
        Given a pause
      @django_db
      Scenario: Database
        Given the only user signs up
    """
    )
    options = ["--alluredir=allure", "--ds=settings", "--html=other.html", "--cov=.", "--timeout=200"]
    options += ["--randomly-seed=1", "--reruns=1", "-n2", "--gherkin-evidence", "--gherkin-junit=j.xml"]
    result, tests = record(suite, *use_system_chromium(suite), *(f"-p{name}" for name in plugins), *options)
    result.assert_outcomes(passed=5, failed=2)
    assert verdicts(tests) == VERDICTS | {"Page": "failed", "Async": "passed", "Database": "passed"}
    assert [
        attempt.failures()[0].path[-1].attachments[0].of_failure for attempt in tests["Page"].attempts
    ] == [
        True,
        True,
    ]
    assert len(allure_results(suite)) == 9
