"""--gherkin-usage: the statistics of the step definitions, as a table or as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..model.run import Run
from ..model.statistics import StepStatistics, step_statistics
from ..model.wording import duration_text


def usages(run: Run) -> list[StepStatistics]:
    """The slowest first, by mean time, and the unused last."""
    return sorted(
        step_statistics(run),
        key=lambda each: (not each.uses, -each.mean, each.definition.uri, each.definition.line),
    )


def usage_lines(run: Run) -> Iterator[str]:
    listed = usages(run)
    width = max((len(each.definition.location) for each in listed), default=0)
    yield f"{'mean':>10} {'total':>10} {'uses':>7}  {'location':<{width}}  pattern"
    for each in listed:
        mean, total = (duration_text(time) if each.calls else "-" for time in (each.mean, each.total))
        place, pattern = each.definition.location, each.definition.pattern
        yield f"{mean:>10} {total:>10} {each.uses or 'unused':>7}  {place:<{width}}  {pattern}"


def write(run: Run, out: BinaryIO, path: Path) -> None:
    if path.suffix != ".json":
        out.write("".join(f"{line}\n" for line in usage_lines(run)).encode())
        return
    definitions = [
        {
            "pattern": each.definition.pattern,
            "location": each.definition.location,
            "uses": each.uses,
            "total_ms": each.total / 1e6,
            "mean_ms": each.mean / 1e6,
        }
        for each in usages(run)
    ]
    out.write(json.dumps({"definitions": definitions}, indent=2, ensure_ascii=False).encode() + b"\n")
