"""Failures that pytest hears of late: soft assertions, and fixtures that fail with a page open."""

import pytest

from tests.support.browsers import use_system_chromium
from tests.support.recorded import gherkin_steps, record

from .test_browsers import assert_shows, pictures

STEPS = """
    import os
    from playwright.sync_api import expect
    from pytest_gherkinreports import substep

    URL = os.environ["SITE"] + "/page"

    @step("the shop")
    def shop(page):
        page.goto(URL)

    def check(page, text):
        expect.soft(page.get_by_role("heading"), f"not {text}").to_have_text(text, timeout=50)

    @step(parsers.parse("the heading is {texts}"))
    def heading(page, texts):
        for text in texts.split():
            check(page, text)

    @step("a substep fails softly")
    def in_a_substep(page):
        with substep("first"):
            check(page, "Bank")
        with substep("second"):
            pass

    @step("both kinds fail")
    def both(page):
        check(page, "Bank")
        raise KeyError("hard")

    @pytest.fixture
    def signed_in(page):
        page.goto(URL + "?setup")
        raise KeyError("no account")

    @pytest.fixture
    def clean_console(page):
        yield
        page.goto(URL + "?teardown")
        raise KeyError("errors in the console")

    @step("a step that fails after its yield")
    def later(page):
        yield
        page.goto(URL + "?yield")
        pytest.fail("left over")

    @step("a built-in finalizer fails")
    def built_in(request):
        request.addfinalizer({}.popitem)

    def pytest_bdd_apply_tag(tag, function):
        return pytest.mark.usefixtures(tag)(function) if tag != "xfail" else None
"""
FEATURE = """
    Feature: F
      Background:
        * the shop
      Scenario: One
        * the heading is Bank
        * ok
      Scenario: Several
        * the heading is Bank Inn
        * a substep fails softly
        * both kinds fail
        * ok
      @xfail
      Scenario: Expected
        * the heading is Bank
      @signed_in
      Scenario: Setup
        * ok
      @clean_console
      Scenario: Teardown
        * ok
      Scenario: Yield
        * a step that fails after its yield
      Scenario: Built in
        * a built-in finalizer fails
"""


def headlines(test):
    return [each.error.message.partition("\n")[0] for each in test.last.failures()]


@pytest.mark.parametrize("bound", [False, True], ids=["direct", "bound"])
def test_each_failure_stands_where_it_happened(project, site, bound):
    project.steps(STEPS)
    project.feature(FEATURE)
    if bound:
        project.bind()
    result, tests = record(project, *use_system_chromium(project))
    result.assert_outcomes(failed=2, xfailed=1, passed=3, errors=4)

    _, soft, after = gherkin_steps(tests["One"])
    assert (soft.status, after.status, tests["One"].failure_class) == ("failed", "passed", "assertion")
    assert [frame.function for frame in soft.error.frames] == ["heading", "check"]
    assert "expect.soft" in soft.error.frames[-1].source[-1]
    assert headlines(tests["One"]) == ["not Bank"]
    assert_shows(tests["One"], f"{site}/page")
    result.stdout.fnmatch_lines(
        ["*a.feature:5: in step", "> *check(page, text)", "> *expect.soft*", "E *not Bank"]
    )
    result.stdout.no_fnmatch_line("*pytest_playwright.py*")

    _, twice, nested, both, unrun = gherkin_steps(tests["Several"])
    assert [each.status for each in (twice, nested, both, unrun)] == ["failed"] * 3 + ["skipped"]
    assert [each.status for each in nested.children] == ["failed", "passed"]
    assert sorted(headlines(tests["Several"])) == ["'hard'", "not Bank", "not Bank", "not Bank", "not Inn"]
    assert len(pictures(twice)) == len(pictures(both)) == 1
    assert "call" not in [step.kind for step in tests["Several"].last.steps]
    result.stdout.fnmatch_lines([f"*a.feature:{line}: in step" for line in (8, 9, 10)])

    assert gherkin_steps(tests["Expected"])[1].status == "xfailed"
    for name in ("Setup", "Teardown", "Yield"):
        assert_shows(tests[name], f"{site}/page?{name.lower()}")
    assert tests["Built in"].failure_class == "reset"


def test_a_soft_assertion_of_the_async_api(project, site):
    project.steps(f"""
        from launching import LAUNCH
        from playwright.async_api import async_playwright, expect
        from pytest_gherkinreports import after_scenario

        @after_scenario
        def tell(gherkin_scenario):
            print("The hook sees:", gherkin_scenario.status, gherkin_scenario.error)

        @step("the shop", target_fixture="tab")
        async def shop():
            async with async_playwright() as playwright:
                tab = await (await playwright.chromium.launch(**LAUNCH)).new_page()
                await tab.goto("{site}/page")
                yield tab

        @step("a bank")
        async def bank(tab):
            await expect.soft(tab).to_have_title("Bank", timeout=50)
    """)
    project.feature("Feature: F\n Scenario: S\n  * the shop\n  * a bank\n  * ok")
    result, tests = record(project, *use_system_chromium(project))
    result.stdout.fnmatch_lines(["The hook sees: failed Page title expected to be 'Bank'"])
    assert [step.status for step in gherkin_steps(tests["S"])] == ["passed", "failed", "passed"]
    assert [frame.function for frame in gherkin_steps(tests["S"])[1].error.frames] == ["bank"]
    assert_shows(tests["S"], f"{site}/page")
