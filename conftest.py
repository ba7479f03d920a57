import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["pytester", "tests.support.fixtures"]
