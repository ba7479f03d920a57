"""Histograms, thresholds and merging, on figures whose truth is known."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_gherkinreports.load.schedule import Share, due_times
from pytest_gherkinreports.model.histogram import Histogram
from pytest_gherkinreports.model.load import (
    MAX_INTERVALS,
    SECOND,
    Interval,
    Load,
    Measured,
    Row,
    Setup,
    Shape,
    Starts,
    Threshold,
    merge_loads,
)
from pytest_gherkinreports.model.load_findings import notes_on
from pytest_gherkinreports.model.thresholds import judge

MS = SECOND // 1000
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
durations = st.lists(st.integers(1000, 3600 * SECOND), min_size=1, max_size=200)


@quick
@given(durations, durations)
def test_histograms_add_up_exactly_and_read_back_within_half_a_percent(some, others):
    both = Histogram.of(some) + Histogram.of(others)
    values = sorted(some + others)

    assert both == Histogram.of(values)
    assert both.max == values[-1]
    for tenths in (500, 900, 950, 990, 999):
        truth = values[-(-tenths * len(values) // 1000) - 1]
        assert both.percentile(tenths / 10) == pytest.approx(truth, rel=0.0061)


@quick
@given(st.integers(1, 300), st.integers(1, 20), st.floats(0, 1), st.integers(1, 5))
def test_generators_together_keep_the_schedule_of_one(rate, seconds, ramp, generators):
    shape = Shape(seconds * SECOND, rate, ramp=int(ramp * seconds) * SECOND)
    alone = list(due_times(shape, Share()))

    assert (
        sorted(t for place in range(generators) for t in due_times(shape, Share(place, generators))) == alone
    )
    assert len(alone) == math.ceil(rate * (seconds - int(ramp * seconds) / 2))
    assert alone[-1] < shape.duration


def row(kind, name, ms, scheduled=(), **counts):
    return Row(
        kind, name, Histogram.of([n * MS for n in ms]), Histogram.of([n * MS for n in scheduled]), **counts
    )


def load_of(*rows, thresholds=(), start=0, second=0):
    mix = tuple((each.name, 1) for each in rows if each.kind == "scenario")
    load = Load(Setup(Shape(10 * SECOND, 5, 2, mix=mix), start * SECOND, thresholds))
    load.add(Measured(10 * SECOND, (Interval(second, rows),)))
    return load


ROWS = (
    row("scenario", "Browse", [10, 20], [10, 900], starts=Starts(1, 1)),
    row("scenario", "Buy", [30, 40], [30, 40], failed=1, starts=Starts(2, 0, 2)),
    row("endpoint", "GET /", [5, 6], [5, 800]),
)


@pytest.mark.parametrize(
    ("threshold", "passed", "value", "name"),
    [
        (Threshold("", "p99", 900, "ms"), False, 900, "Browse"),
        (Threshold("", "max", 900, "ms", inclusive=True), True, 900, "Browse"),
        (Threshold("", "mean", 50, "ms", name="Buy"), True, 35, "Buy"),
        (Threshold("", "p95", 50, "ms", name="GET /"), True, 6, "GET /"),
        (Threshold("", "late", 50, "%"), False, 50, "Browse"),
        (Threshold("", "p95", 50, "ms", name="GET /nothing"), False, None, "GET /nothing"),
        (Threshold("", "late", 5, "", name="GET /"), False, None, "GET /"),
    ],
)
def test_a_threshold_is_judged_by_the_row_that_did_worst(threshold, passed, value, name):
    judgement = judge(load_of(*ROWS, thresholds=(threshold,)))[0]
    assert (judgement.passed, judgement.value, judgement.name) == (passed, value, name)


def test_failed_iterations_and_missed_starts_break_a_run_unless_a_threshold_allows_them():
    def broken(*thresholds):
        return [
            each.threshold.expression
            for each in judge(load_of(*ROWS, thresholds=thresholds))
            if not each.passed
        ]

    assert broken() == broken(Threshold("", "failed", 60, "%", name="Browse")) == ["failed<=0", "missed<=0"]
    assert broken(Threshold("", "failed", 60, "%"), Threshold("", "missed", 3, "", name="Buy")) == []


def test_a_long_run_is_kept_in_wider_intervals_and_loses_nothing():
    load = load_of()
    for second in range(2 * MAX_INTERVALS + 1):
        load.add(Measured(0, (Interval(second, ROWS[:1]),)))
    again = Load(load.setup)
    for record in load.records():
        again.add(record)

    assert (load.width, len(load.intervals)) == (4, MAX_INTERVALS // 2 + 1)
    assert sum(each.rows[0].count for each in load.intervals.values()) == load.iterations.count
    assert again == load


@pytest.mark.parametrize(("start", "rate", "users", "elapsed"), [(2, 10, 4, 12), (60, 5, 2, 20)])
def test_merged_loads_are_placed_by_their_clocks(start, rate, users, elapsed):
    merged = merge_loads([load_of(*ROWS, start=start), load_of(*ROWS, second=1)])

    assert (merged.shape.rate, merged.shape.users, merged.elapsed) == (rate, users, elapsed * SECOND)
    assert sorted(merged.intervals) == [1, start]
    assert merged.rows == [each + each for each in ROWS]


@pytest.mark.parametrize(
    ("seconds", "notes"),
    [
        (0, []),
        (2.5, ["These figures cover only the first 2.50 s of 20 s."]),
        (21.5, []),
        (30, ["The last iteration ended well after the load, so rates are over 30.0 s, not 20 s."]),
    ],
)
def test_a_note_tells_when_the_time_measured_is_not_the_time_asked_for(seconds, notes):
    assert notes_on(Load(Setup(Shape(20 * SECOND, 10), 0), int(seconds * SECOND))) == notes
