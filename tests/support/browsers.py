"""Points Playwright and Selenium, in a run under test, at the Chromium on PATH."""

from .needs import chromium, package, program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


def use_system_chromium(project):
    """Writes the module `launching`, and returns the arguments that load it with pytest-playwright."""
    package("pytest_playwright")
    project.write(
        "launching.py",
        f"""
        import pytest

        LAUNCH = dict(executable_path={chromium()!r}, args={QUIET!r})

        @pytest.fixture(scope="session")
        def browser_type_launch_args():
            return LAUNCH
        """,
    )
    return ["-p", "playwright", "-p", "launching"]


def use_selenium(project):
    """Writes a plugin with the session fixture `driver`, and returns the arguments that load it."""
    package("selenium")
    project.write(
        "driving.py",
        f"""
        import pytest
        from selenium import webdriver

        @pytest.fixture(scope="session")
        def driver():
            options = webdriver.ChromeOptions()
            options.binary_location = {chromium()!r}
            for argument in ["--headless", "--no-sandbox", "--disable-dev-shm-usage", *{QUIET!r}]:
                options.add_argument(argument)
            with webdriver.Chrome(options, webdriver.ChromeService({program("chromedriver")!r})) as driver:
                yield driver
        """,
    )
    return ["-p", "driving"]
