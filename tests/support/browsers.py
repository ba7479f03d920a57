"""Points pytest-playwright, in a run under test, at the Chromium on PATH."""

from .needs import chromium, package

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
