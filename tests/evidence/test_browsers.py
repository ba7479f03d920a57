import zipfile
from io import BytesIO

import pytest

from tests.support.browsers import use_selenium, use_system_chromium
from tests.support.needs import package
from tests.support.recorded import gherkin_steps, record


def pictures(step):
    found = [each for each in step.attachments if each.media_type == "image/png"]
    assert all(each.body.read().startswith(b"\x89PNG") for each in found)
    return [(each.name, each.of_failure) for each in found]


def urls(step):
    return [each.body.read().decode() for each in step.attachments if each.media_type == "text/uri-list"]


def failed(test):
    return test.last.failures()[0].path[-1]


def assert_shows(test, url):
    assert pictures(failed(test)) == [("Screenshot at failure", True)]
    assert urls(failed(test)) == [url]
    assert sum(each.of_failure for step in test.last.steps for each in step.all_attachments()) == 1


@pytest.mark.parametrize("bound", [False, True], ids=["direct", "bound"])
def test_pytest_playwright(project, site, bound):
    project.steps("""
        import asyncio, os
        from playwright.sync_api import expect
        from pytest_gherkinreports import after_scenario, screenshot, substep

        URL = os.environ["SITE"] + "/page"

        class ShopPage:
            __slots__ = ("parts",)

            @property
            def lazy(self):
                raise SystemExit("a property was read")

        @step("the shop")
        def shop(page):
            page.goto(URL)
            screenshot("Arrived")

        @step("a heading that is not there")
        def heading(page):
            expect(page.get_by_role("heading")).to_have_text("Bank", timeout=100)

        @step("an async step")
        async def async_step():
            await asyncio.sleep(0)

        @step("an async step that fails")
        async def async_failure():
            await asyncio.sleep(0)
            assert False

        @step("a page object", target_fixture="shop_page")
        def page_object(new_context):
            shop_page = ShopPage()
            shop_page.parts = {"main": new_context().new_page()}
            shop_page.parts["main"].goto(URL + "?object")
            return shop_page

        @step("four tabs in a context")
        def tabs(context):
            for number in range(4):
                context.new_page().goto(f"{URL}?{number}")

        @step("the page closes")
        def close(page):
            page.close()

        @step("a substep fails")
        def nested():
            with substep("inner"):
                assert False

        @after_scenario("@hook")
        def failing_hook():
            assert False
    """)
    project.feature("""
        Feature: F
          Scenario: Expect
            * the shop
            * an async step
            * a heading that is not there
          Scenario: Async
            * the shop
            * an async step that fails
          Scenario: Page object
            * a page object
            * boom
          Scenario: Context
            * four tabs in a context
            * boom
          Scenario: Closed
            * the shop
            * the page closes
            * boom
          Scenario: Nested
            * the shop
            * a substep fails
          @hook
          Scenario: Hook
            * the shop
          Scenario: No browser
            * boom
    """)
    project.write(
        "test_plain.py",
        """
        import os

        def test_plain(page):
            page.goto(os.environ["SITE"] + "/page")
            assert False
        """,
    )
    if bound:
        project.bind()
    result, tests = record(project, *use_system_chromium(project))
    result.assert_outcomes(failed=9)

    for name in ("Expect", "Async", "Nested", "Hook", "test_plain[chromium]"):
        assert_shows(tests[name], f"{site}/page")
    assert tests["Expect"].failure_class == "assertion"
    assert pictures(gherkin_steps(tests["Expect"])[0]) == [("Arrived", False)]
    assert_shows(tests["Page object"], f"{site}/page?object")
    assert urls(failed(tests["Context"])) == [f"{site}/page?{number}" for number in (3, 2, 1)]
    assert failed(tests["Context"]).notes == ("Only 3 of 4 open pages have a screenshot.",)
    [note] = failed(tests["Closed"]).notes
    assert note.startswith(f"No screenshot of {site}/page could be taken")
    assert (failed(tests["No browser"]).attachments, failed(tests["No browser"]).notes) == ((), ())


def test_artifacts_of_pytest_playwright_and_a_page_that_hangs(project, site):
    project.steps("""
        import os

        @step("the shop")
        def shop(page):
            page.goto(os.environ["SITE"] + "/page")

        @step("a page that hangs")
        def hang(browser):
            page = browser.new_page()
            page.evaluate("setTimeout(() => { for (;;); })")
    """)
    project.feature("""
        Feature: F
          Scenario: Passes
            * the shop
          Scenario: Hangs
            * a page that hangs
            * boom
    """)
    result, tests = record(project, *use_system_chromium(project), "--screenshot=on", "--tracing=on", "-n1")
    result.assert_outcomes(passed=1, failed=1)
    picture, trace = tests["Passes"].last.steps[-1].attachments
    assert (picture.name, picture.media_type) == ("test-finished-1.png", "image/png")
    assert any(name.endswith(".trace") for name in zipfile.ZipFile(BytesIO(trace.body.read())).namelist())
    assert "Timeout 5000ms" in failed(tests["Hangs"]).notes[0]


PLAIN_ASYNC_TEST = """
    import pytest

    @pytest.mark.asyncio
    async def test_plain(tab):
        assert False
"""
TAB_FROM_STEP = '@step("a tab", target_fixture="tab")'
TAB_FROM_FIXTURE = """
        import pytest_asyncio

        @step("a tab")
        def a_tab(tab):
            pass

        @pytest_asyncio.fixture"""


@pytest.mark.parametrize(
    ("opener", "plugins"),
    [(TAB_FROM_STEP, []), (TAB_FROM_FIXTURE, ["-p", "asyncio"])],
    ids=["step", "fixture"],
)
def test_async_playwright(project, site, opener, plugins):
    package("pytest_asyncio")
    use_system_chromium(project)
    project.steps(f"""
        import os
        from launching import LAUNCH
        from playwright.async_api import async_playwright
        from pytest_gherkinreports import screenshot, substep

        {opener}
        async def tab():
            async with async_playwright() as driver, await driver.chromium.launch(**LAUNCH) as browser:
                page = await browser.new_page()
                await page.goto(os.environ["SITE"] + "/page")
                yield page

        @step("pictures")
        async def in_async():
            await screenshot("Awaited")
            screenshot("Not awaited")

        @step("an async substep that fails")
        async def nested():
            with substep("inner"):
                assert False

        @step("a picture from a plain step")
        def in_sync():
            screenshot()

        @step("an async step that fails")
        async def async_failure():
            assert False
    """)
    project.feature("""
        Feature: F
          Scenario: S
            * a tab
            * pictures
            * a picture from a plain step
            * an async step that fails
          Scenario: Nested
            * a tab
            * an async substep that fails
    """)
    if plugins:
        project.write("test_plain.py", PLAIN_ASYNC_TEST)
    result, tests = record(project, *plugins)
    result.assert_outcomes(failed=3 if plugins else 2)
    _, in_async, in_sync, _ = gherkin_steps(tests["S"])
    assert pictures(in_async) == [("Awaited", False), ("Not awaited", False)]
    assert pictures(in_sync) == [("Screenshot", False)]
    for test in tests.values():
        assert_shows(test, f"{site}/page")


def test_selenium(project, site):
    project.steps("""
        import os
        from pytest_gherkinreports import screenshot

        @step("the shop")
        def shop(driver):
            driver.get(os.environ["SITE"] + "/page")
            screenshot()

        @step("an async step that fails")
        async def async_failure():
            assert False

        @step("the browser quits")
        def quit(driver):
            driver.quit()
    """)
    project.feature("""
        Feature: F
          Scenario: Fails
            * the shop
            * an async step that fails
          Scenario: No browser
            * boom
          Scenario: Dead
            * the browser quits
            * boom
    """)
    result, tests = record(project, *use_selenium(project))
    result.assert_outcomes(failed=3)
    assert pictures(gherkin_steps(tests["Fails"])[0]) == [("Screenshot", False)]
    assert_shows(tests["Fails"], f"{site}/page")
    assert failed(tests["No browser"]).attachments == ()
    assert failed(tests["Dead"]).notes[0].startswith("No screenshot could be taken")
    assert tests["Dead"].failure_class == "assertion"


def test_screenshot_without_a_browser_says_so(project):
    project.steps("""
        import sys
        from pytest_gherkinreports import screenshot

        @step("a picture")
        def picture():
            screenshot()

        def pytest_unconfigure():
            assert not {"playwright", "selenium"} & set(sys.modules)
    """)
    project.feature("Feature: F\n Scenario: S\n  * a picture")
    result, tests = record(project)
    assert result.ret == 0
    assert "found no Playwright page or Selenium driver" in gherkin_steps(tests["S"])[0].notes[0]
