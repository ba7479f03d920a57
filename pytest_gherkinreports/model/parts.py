"""Whether the shards of a merge add up to the selection that was split."""

from __future__ import annotations

from collections.abc import Iterable

from .problems import count
from .run import Part, Run

_MOST_NAMED = 10


def _gaps(runs: Iterable[Run]) -> tuple[str, int]:
    """Sentences that say what the runs lack, or none; and how many selected tests are in no part."""
    splits: dict[tuple[str, int], list[Part]] = {}
    for run in runs:
        if run.part:
            splits.setdefault((run.settings.label, run.part.of), []).append(run.part)
    sentences, lost = [], 0
    for (label, of), parts in splits.items():
        where = f" of {label}" if label else ""
        missing = sorted(set(range(1, of + 1)) - {part.number for part in parts})
        assigned = {node_id for part in parts for node_id in part.own}
        left_out = [*{node_id: None for part in parts for node_id in part.others if node_id not in assigned}]
        lost += len(left_out)
        if missing:
            numbers = ", ".join(map(str, missing))
            subject = (
                f"Parts {numbers} of {of}{where} are" if missing[1:] else f"Part {numbers} of {of}{where} is"
            )
            sentences.append(f"{subject} missing.")
        elif left_out:
            sentences.append(f"The {of} parts{where} differ in their selection, order or durations file.")
        if left_out:
            more = f" and {len(left_out) - _MOST_NAMED:,} more" if left_out[_MOST_NAMED:] else ""
            names = ", ".join(left_out[:_MOST_NAMED]) + more
            sentences.append(f"No part has {count(len(left_out), 'selected test')}: {names}.")
    return " ".join(sentences), lost


def require_all_parts(merged: Run, runs: Iterable[Run]) -> str:
    """Makes the merge of these runs red if they lack something, and returns what."""
    text, lost = _gaps(runs)
    if text:
        ending = merged.ending
        ending.success, ending.stopped = False, f"{text} {ending.stopped}".rstrip()
        ending.exit_status = ending.exit_status or None  # No pytest run ended with this verdict.
        merged.collected = (merged.collected or 0) + lost
        merged.part = None  # It now stands for the whole selection, also if it is saved and read again.
    return text
