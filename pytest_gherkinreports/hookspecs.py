"""The hooks that this plugin offers."""

import pytest


@pytest.hookspec(firstresult=True)
def pytest_gherkin_classify(exception: BaseException) -> str | None:
    """Return the failure class of an exception, or None to leave it to the others.

    The name may be one of the built-in classes or your own.
    """
