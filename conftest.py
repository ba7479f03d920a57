import pytest

pytest.register_assert_rewrite("tests.support", "tests.formats.checks")
pytest_plugins = ["pytester", "tests.support.fixtures"]
