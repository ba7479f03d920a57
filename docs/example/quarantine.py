"""A pytest plugin with a fault, to show the failure class "plugin"."""

import os


def pytest_runtest_setup(item):
    if item.get_closest_marker("quarantined"):
        item.user_properties.append(("quarantine", os.environ["BOOKSHOP_QUARANTINE_LIST"]))
