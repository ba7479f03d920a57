"""Judges a load by its thresholds."""

from __future__ import annotations

from .gherkin import Data
from .load import Load, Row, Threshold

COUNTED = ("failed", "late", "missed")
# These hold for each scenario that no threshold of the same metric covers.
_IMPLIED = (
    Threshold("failed<=0", "failed", 0, "", inclusive=True),
    Threshold("missed<=0", "missed", 0, "", inclusive=True),
)


class Judgement(Data):
    threshold: Threshold
    passed: bool
    value: float | None = None  # in the threshold's unit, of the row that did worst; None without data
    name: str = ""  # of that row
    scheduled: bool = False  # the value is a scheduled latency
    implied: bool = False  # The user did not write it, so it is listed only when it is broken.


def judge(load: Load) -> list[Judgement]:
    rows, written = load.rows, load.setup.thresholds
    judgements = [_judge(each, [row for row in rows if covers(each, row)]) for each in written]
    for rule in _IMPLIED:
        allowing = [each for each in written if each.metric == rule.metric]
        others = [row for row in rows if covers(rule, row) and not any(covers(t, row) for t in allowing)]
        if broken := [row for row in others if _value(rule, row)]:
            total = sum(_value(rule, row) or 0 for row in broken)
            name = broken[0].name if len(broken) == 1 else ""
            judgements.append(Judgement(rule, False, total, name, implied=True))
    return judgements


def covers(threshold: Threshold, row: Row) -> bool:
    if row.kind != "scenario":
        return row.name == threshold.name
    # A scenario's row may add its fixture parameters, or its place, in square brackets.
    return threshold.name in ("", row.name) or row.name.startswith(f"{threshold.name} [")


def _judge(threshold: Threshold, rows: list[Row]) -> Judgement:
    values = [(value, row) for row in rows if (value := _value(threshold, row)) is not None]
    if not values or len(values) < len(rows):
        name = next((row.name for row in rows if _value(threshold, row) is None), threshold.name)
        return Judgement(threshold, False, None, name)
    value, row = max(values, key=lambda each: each[0])
    passed = value <= threshold.limit if threshold.inclusive else value < threshold.limit
    name = row.name if value or len(rows) == 1 else ""  # None did worse than another.
    return Judgement(threshold, passed, value, name, threshold.unit == "ms" and _is_scheduled(row))


def _is_scheduled(row: Row) -> bool:
    return row.kind == "scenario" and bool(row.scheduled.count)


def _value(threshold: Threshold, row: Row) -> float | None:
    metric = threshold.metric
    if metric in COUNTED:
        part, whole = (
            (row.failed, row.count) if metric == "failed" else (getattr(row.starts, metric), row.starts.due)
        )
        if not whole:
            return None
        return 100 * part / whole if threshold.unit == "%" else part
    histogram = row.scheduled if _is_scheduled(row) else row.latency
    if not histogram.count:
        return None
    time: int = histogram.percentile(float(metric[1:])) if metric[0] == "p" else getattr(histogram, metric)
    return time // 1000 / 1000
