"""How often each step definition was used, and how long it took."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..model.run import Definition, Run
from ..model.wording import duration_text


@dataclass
class Usage:
    definition: Definition
    uses: int = 0  # steps that matched it, run or not
    calls: int = 0
    total: int = 0

    @property
    def mean(self) -> int:
        return self.total // max(1, self.calls)


def usages(run: Run) -> list[Usage]:
    """The slowest first, by mean time, and the unused last. Of a retried test, the last attempt counts."""
    found = {key: Usage(definition) for key, definition in run.definitions.items()}
    for step in (step for test in run.tests for top in test.last.steps for step in top.walk()):
        for usage in filter(None, (found.get(match.definition_id) for match in step.matches)):
            usage.uses += 1
            if step.duration and step.status != "ambiguous":
                usage.calls += 1
                usage.total += step.duration
    return sorted(
        found.values(),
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
