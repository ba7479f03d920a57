"""Both sides of a failed `==`."""

import re
from collections import OrderedDict, namedtuple
from dataclasses import dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_gherkinreports.model.evidence import Change
from pytest_gherkinreports.recording.failures.diffs import CHANGE_LIMIT, DIFF_LIMIT, SIDE_LIMIT, diff_of

from .running import run_cases, write_cases

CASES = """
    import gc, unittest, weakref

    @case
    def nested():
        order = {"id": "x" * 500, "lines": [{"price": 1}, {"price": 5}]}
        try:
            assert order == {
                "lines": [{"price": 1}, {"price": 4}],
                "id": "x" * 500,
            }, "the order"
        finally:
            order.clear()

    @case
    def arithmetic():
        one = 1
        assert one + 1 == 3

    @case
    async def second_of_two():
        one = 1
        assert one == 1 and one == 2

    @case
    def either():
        three = 3
        assert (
            three == 1
            or three == 2
        ), "é"

    @case
    def neither():
        two = 2
        assert not (two == 1 or two == 2)

    @case
    def as_an_operand():
        two = 2
        assert (two == 1) is None

    @case
    def with_a_default():
        none = None
        assert (none or "x or y") == "z" and all(each == 1 for each in ())

    @case
    def equal_sides():
        one = 1
        assert not one == 1

    @case
    def after_a_caught_one():
        try:
            assert 1 == 2
        except AssertionError:
            pass
        assert [], "1 == 2"

    @case
    def same_line_other_reason():
        for value in (1, None):
            try:
                assert value and value == 2
            except AssertionError:
                if value is None:
                    raise

    @case
    def gathered():
        errors = []
        for value in (1, 2):
            try:
                assert value == 3
            except AssertionError as error:
                errors.append(error)
        raise ExceptionGroup("soft", errors)

    @case
    def by_unittest():
        unittest.TestCase().assertEqual([1, 2], [1, 3])

    class Mute:
        def __repr__(self):
            raise RuntimeError

    @case
    def operands_die():
        def compare(value):
            try:
                assert value == 1
            except AssertionError:
                pass
            return weakref.ref(value)
        reference = compare(Mute())
        gc.collect()
        raise KeyError(reference() is None)
"""


@pytest.mark.parametrize("options", [[], ["-vv", "--color=yes"]], ids=["plain", "verbose"])
def test_a_diff_belongs_to_its_exception(project, options):
    # In this process, pytester would keep the arguments of every hook alive.
    errors = run_cases(project, CASES, *options, subprocess=True)

    def sides(error):
        return error.diff and (error.diff.actual, error.diff.expected)

    diff = errors["nested"].diff
    assert diff.changes == (Change("lines[1].price", "4", "5"),)
    assert "x" * 500 in diff.expected
    assert [line for line in diff.lines if line[0] in "+-"] == ["-      'price': 4,", "+      'price': 5,"]
    assert sides(errors["arithmetic"]) == ("2", "3")
    assert sides(errors["second_of_two"]) == ("1", "2")
    assert [sides(each) for each in errors["gathered"].causes] == [("1", "3"), ("2", "3")]
    assert errors["by_unittest"].diff.changes == (Change("[1]", "3", "2"),)
    assert errors["operands_die"].message == "True"
    assert sides(errors["with_a_default"]) == ("'x or y'", "'z'")
    for name in (
        "either",
        "neither",
        "as_an_operand",
        "equal_sides",
        "after_a_caught_one",
        "same_line_other_reason",
    ):
        assert errors[name].diff is None


def test_the_console_shows_what_pytest_says(project):
    project.write("test_plain.py", "def test_a(): assert {'a': [1, 2]} == {'a': [1, 3]}")
    write_cases(project, "")

    def explanation(*args):
        return [line for line in project.run(*args).outlines if re.match(r"E\s", line)]

    assert explanation("--gherkin-messages=run.ndjson") == explanation("-p", "no:gherkinreports") != []


@dataclass
class User:
    name: str
    pin: str = field(default="hidden", repr=False)


Point = namedtuple("Point", "x y")


@pytest.mark.parametrize(
    ("actual", "expected", "changes"),
    [
        ({"a": 1, "c d": 2}, {"a": 1, "b": 3}, [("b", "3", None), ("['c d']", None, "2")]),
        ([1.05, 3], pytest.approx([1, 2], abs=0.1), [("[1]", "2 ± 0.1", "3")]),
        ([1, 2, 3], [1, 2], [("[2]", None, "3")]),
        ({"a": {1, 2}}, {"a": {1, 3}}, [("a", None, "2"), ("a", "3", None)]),
        ([User("ann")], [User("bob")], [("[0].name", "'bob'", "'ann'")]),
        (Point(1, 2), Point(1, 3), [("y", "3", "2")]),
        (Point(1, 2), (1, 3), [("[1]", "3", "2")]),
        (OrderedDict(a=1, b=2), {"a": 1, "b": 3}, [("b", "3", "2")]),
        ({"a": [1]}, {"a": (1,)}, [("a", "(1,)", "[1]")]),
        ({"a": 0.3, "b": 1}, {"a": pytest.approx(0.1 + 0.2), "b": "1"}, [("b", "'1'", "1")]),
    ],
)
def test_paths(actual, expected, changes):
    diff = diff_of(actual, expected)
    assert diff.changes == tuple(Change(*change) for change in changes)
    assert "hidden" not in diff.actual


def test_what_a_matcher_accepts_is_no_difference():
    diff = diff_of({"a": 0.3, "b": 1}, {"a": pytest.approx(0.1 + 0.2), "b": 2})
    assert [line for line in diff.lines if line[0] in "+-"] == ["-  'b': 2,", "+  'b': 1,"]


def test_text_is_compared_by_line_and_shows_control_characters():
    same = "same\n" * 10
    diff = diff_of(same + "a\r\nend", same + "a\nend")
    assert diff.lines == ("@@ 7 equal lines @@", " same", " same", " same", "-a", "+a\\r", " end")


def test_floods_are_cut_visibly():
    diff = diff_of(list(range(300_000)), list(range(300_000, 0, -1)))
    assert len(diff.actual) < SIDE_LIMIT + 100
    assert "items cut" in diff.actual
    assert len(diff.changes) == CHANGE_LIMIT + 1
    assert sum(map(len, diff.lines)) < DIFF_LIMIT + 100
    assert "lines cut" in diff.lines[-1]


def test_a_difference_deep_in_a_long_line_is_shown():
    diff = diff_of("a" * 500_000 + "X" + "a" * 500_000, "a" * 500_000 + "Y" + "a" * 500_000)
    assert ["aYa" in diff.lines[0], "aXa" in diff.lines[1]] == [True, True]


def test_cycles_and_depth():
    cyclic, deep = [1], []
    cyclic.append(cyclic)
    for _ in range(5000):
        deep = [deep]
    assert diff_of(cyclic, [2]).actual == "[\n  1,\n  […],\n]"
    assert "[…]" in diff_of(deep, [deep]).actual


LINES = st.lists(st.sampled_from("abc"), min_size=2, max_size=30)


@settings(derandomize=True, database=None, deadline=None)
@given(LINES, LINES)
def test_the_diff_turns_expected_into_actual(actual, expected):
    rest, rebuilt = iter(expected), []
    for line in diff_of("\n".join(actual), "\n".join(expected)).lines:
        if line[0] == "@":
            rebuilt += [next(rest) for _ in range(int(line.split()[1]))]
            continue
        if line[0] in " -":
            assert next(rest) == line[1:]
        if line[0] in " +":
            rebuilt.append(line[1:])
    assert (rebuilt, list(rest)) == (actual, [])
