"""What VS Code's and PyCharm's pytest plugins need of a scenario."""

import json
import re

import pytest

from tests.support.needs import package

FEATURE = """
    Feature: Cart

      Scenario: Add an item
        Given ok

      Rule: Limits
        Scenario: Pay v1.2 :: [really] "now"
          Given boom

        Scenario Outline: Eat <n>
          Given a size
          Examples:
            | n |
            | 1 |
            | 2 |

        @skip
        Scenario: Add an item
          Given ok
"""
STEPS = """
    @pytest.fixture(params=["small", "large"])
    def size(request):
        return request.param

    @step("a size")
    def a_size(size):
        assert size == "small"
"""
# The line of each item, and its outcome as VS Code words it.
EXPECTED = [
    (3, "success"),
    (7, "failure"),
    (14, "success"),
    (14, "failure"),
    (15, "success"),
    (15, "failure"),
    (18, "skipped"),
]

# Reads items as VS Code does, at the end of the session.
PROBE = """
    import json, pathlib

    def pytest_sessionfinish(session):
        items = [
            {
                "id": "::".join([str(item.path), *item.nodeid.split("::")[1:]]),
                "name": item.name,
                "line": item.location[1] + 1,
                "file": str(item.parent.path),
                "callspec": hasattr(item, "callspec"),
            }
            for item in session.items
        ]
        pathlib.Path("items.json").write_text(json.dumps(items), encoding="utf-8")
"""


@pytest.fixture
def cart(project):
    project.steps(STEPS)
    return project.feature(FEATURE, "features/cart.feature")


def test_items_are_as_vs_code_needs_them(project, cart):
    project.write("probe.py", PROBE)
    project.pytester.syspathinsert()
    project.run("-p", "probe", "--collect-only")
    items = json.loads(project.read("items.json"))
    assert [item["line"] for item in items] == [line for line, _ in EXPECTED]
    assert {item["file"] for item in items} == {str(cart)}
    assert len({item["id"] for item in items}) == len({item["name"] for item in items}) == len(EXPECTED)
    # VS Code's discovery fails as a whole on a callspec outside a .py file.
    assert not any(item["callspec"] for item in items)
    for item, (_, outcome) in zip(items, EXPECTED, strict=True):
        word = {"success": "passed", "failure": "failed"}.get(outcome, outcome)
        project.run(item["id"]).assert_outcomes(**{word: 1})


@pytest.mark.parametrize("workers", [[], ["-n2"]], ids=["serial", "xdist"])
def test_teamcity_messages_reports_each_scenario_once(project, cart, workers):
    package("teamcity")
    result = project.run("-p", "pytest-teamcity", "--teamcity", *workers, subprocess=True)
    events = re.findall(r"##teamcity\[(test\w+) .*?\bname='((?:\|.|[^'])*)'", result.stdout.str())

    def names(kind):
        return sorted(name.replace("|", "") for event, name in events if event == kind)

    assert names("testStarted") == names("testFinished")
    assert len(set(names("testStarted"))) == len(names("testStarted")) == len(EXPECTED)
    assert "features.cart_feature.Add an item" in names("testStarted")
    assert len(names("testFailed")) == 3
    assert names("testIgnored") == ["features.cart_feature.Add an item #2"]
    assert "cart.feature:8" in next(
        line for line in result.outlines if "testFailed" in line and "Pay" in line
    )
