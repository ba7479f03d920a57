"""What the page says of a load without its script."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.load import Load
from ...model.load_findings import failure_lines, load_causes, notes_on
from ...model.load_wording import aligned, latency_tables, shape_text
from ...model.problems import count
from ..json_report.shapes import LoadData


def load_totals(load: LoadData) -> str:
    iterations = count(load.iterations.count, "iteration")
    broken = sum(not each.passed for each in load.thresholds)
    return f"{count(broken, 'threshold')} broken, in {iterations}" if broken else iterations


def load_cards(load: Load) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
    tables = "\n".join(line for line, _ in aligned(latency_tables(load), width=160))
    entries = [("Latencies", "", tables), *((note, "", "") for note in notes_on(load))]
    entries += [
        (cause.headline, count(cause.count, "iteration"), "\n".join(failure_lines(cause)))
        for cause in load_causes(load)
    ]
    yield f"Load: {shape_text(load)}", entries
