import os
import socket
import subprocess
import sys

import pytest

from tests.html.mishaps import FILES as MISHAPS
from tests.html.sample import FILES
from tests.support import needs
from tests.support.browsers import QUIET
from tests.support.fixtures import AMBIENT, PLUGINS

PATIENCE = (
    20_000  # milliseconds. A test waits only through calls that give up: `evaluate` is for what is at hand.
)
GITHUB = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": "https://ci.example",
    "GITHUB_REPOSITORY": "shop/shop",
    "GITHUB_RUN_ID": "77",
    "GITHUB_SHA": "0123456789abcdef0123456789abcdef01234567",
    "GITHUB_HEAD_REF": "pears",
}


def run_project(folder, files, *options):
    """Leaves report.html, report.json and pytest's console.txt in the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.lstrip("\n"), encoding="utf-8")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)}
    options += ("--gherkin-evidence", "--gherkin-html=report.html", "--gherkin-json=report.json")
    with (folder / "console.txt").open("wb") as console:
        subprocess.run(
            [
                sys.executable,
                "-m",
                "pytest",
                "--disable-plugin-autoload",
                *options,
                *(f"-p{name}" for name in PLUGINS),
            ],
            cwd=folder,
            env=environment | GITHUB | {"no_proxy": "*"},
            stdout=console,
            timeout=300,
        )
    return folder


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))  # Ours, and not listening.
        port = f"--dead-port={dead.getsockname()[1]}"
        return run_project(tmp_path_factory.mktemp("sample"), FILES, "-n2", port)


@pytest.fixture(scope="session")
def mishaps(tmp_path_factory):
    return run_project(tmp_path_factory.mktemp("mishaps"), MISHAPS) / "report.html"


# For one module at a time: while Playwright runs, so does its event loop, which other tests must not meet.
@pytest.fixture(scope="module")
def browser():
    needs.package("playwright")
    executable = needs.chromium()
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def visit(browser):
    """Opens a report from disk. The test fails if the page throws, or asks for anything beyond its folder."""
    contexts, faults = [], []

    def open_report(path, fragment="", **options):
        def check(request):
            if not request.url.startswith(
                (path.as_uri(), f"{path.with_suffix('').as_uri()}-attachments/", "blob:", "data:")
            ):
                faults.append(f"requested {request.url}")

        contexts.append(browser.new_context(offline=True, **options))
        contexts[-1].set_default_timeout(PATIENCE)
        page = contexts[-1].new_page()
        page.on("request", check)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(path.as_uri() + fragment)
        if options.get("java_script_enabled", True):
            page.locator("#unscripted").wait_for(state="detached")
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def report(sample, visit):
    return lambda fragment="", **options: visit(sample / "report.html", fragment, **options)


@pytest.fixture
def mishap(mishaps, visit):
    return lambda fragment="", **options: visit(mishaps, fragment, **options)
