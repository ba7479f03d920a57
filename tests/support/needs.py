"""What some tests need beyond the `test` extra. They skip without it, except in CI, where they fail."""

import importlib
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def need(found, what):
    if not found:
        if os.environ.get("GHERKINREPORTS_NO_SKIPS"):
            pytest.fail(f"needs {what}")
        pytest.skip(f"needs {what}")
    return found


def shared(relative):
    """A file or folder of the reference material beside the checkout."""
    path = ROOT.parent / "shared" / relative
    need(path.exists(), f"../shared/{relative}")
    return path


def package(name):
    """Checks that a Python package is installed, without importing it."""
    need(importlib.util.find_spec(name), f"the Python package {name}")


def program(*names):
    return need(next(filter(None, map(shutil.which, names)), None), f"{names[0]} on PATH")


def chromium():
    return program("chromium", "chromium-browser", "google-chrome")


def node_modules():
    """The folder that `npm ci` makes in tests/node."""
    program("node")
    path = ROOT / "tests" / "node" / "node_modules"
    need(path.exists(), "`npm ci` in tests/node")
    return path
