"""A load as the attributes of spans: one for the load, and one for each endpoint, not for each request."""

from __future__ import annotations

from ...model.histogram import Histogram
from ...model.load import Load, Row
from ...model.load_findings import generator_limit
from ...model.load_wording import PERCENTILES

Figures = dict[str, str | int | float | bool | None]


def load_attributes(load: Load) -> Figures:
    total = load.iterations
    return {
        "gherkin.load.target_rate": load.shape.rate,
        "gherkin.load.users": load.shape.users,
        "gherkin.load.generator_limited": bool(generator_limit(load)),
        **{
            f"gherkin.load.starts.{how}": getattr(total.starts, how)
            for how in ("due", "on_time", "late", "missed")
        },
        **row_attributes(load, total),
    }


def row_attributes(load: Load, row: Row) -> Figures:
    return {
        "gherkin.load.count": row.count,
        "gherkin.load.failed": row.failed,
        "gherkin.load.rate": round(load.rate_of(row), 3),
        **_spread("latency_ms", row.latency),
        **_spread("scheduled_ms", row.scheduled),
    }


def _spread(name: str, histogram: Histogram) -> Figures:
    times = {f"p{each}": histogram.percentile(each) for each in PERCENTILES} | {"max": histogram.max}
    return {
        f"gherkin.load.{name}.{key}": round(time / 1e6, 3) for key, time in times.items() if histogram.count
    }
