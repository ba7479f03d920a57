"""The reports get a screenshot of the failure with no code for it here."""

import shutil
from pathlib import Path

import pytest

from pytest_gherkinreports import given, screenshot, then

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture
def tab():
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright: pip install playwright")
    with api.sync_playwright() as playwright:
        paths = [*map(shutil.which, ["chromium", "google-chrome"]), playwright.chromium.executable_path]
        path = next((path for path in paths if path and Path(path).exists()), None)
        if path is None:
            pytest.skip("needs Chromium: playwright install chromium")
        with playwright.chromium.launch(executable_path=path, args=QUIET) as browser:
            yield browser.new_page(viewport={"width": 720, "height": 320})


@given("I look at the shop window")
def open_shop_window(tab, shop):
    tab.goto(shop.url)
    screenshot("Before the order")


@then("the shop window shows {string} as {string}")
def check_shop_window(title, label, tab):
    from playwright.sync_api import expect

    tab.reload()
    expect(tab.get_by_role("row", name=title)).to_contain_text(label, timeout=500)
