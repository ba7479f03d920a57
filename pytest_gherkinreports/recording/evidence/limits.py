"""Keeps a step's evidence small, and says what is missing."""

from __future__ import annotations

import re
import threading
from typing import TypeVar

from ...model.evidence import Exchange, Statement
from ...model.results import Step

EXCHANGES_PER_STEP = 50
STATEMENTS_PER_STEP = 200
BODY_CHARACTERS = 32_000
HEADER_CHARACTERS = 4_000  # also of a URL
SQL_CHARACTERS = 4_000
LINE_SEARCH = 200  # how far a cut moves back to fall between two lines

Record = TypeVar("Record")
_lock = threading.RLock()


def add_exchange(step: Step, exchange: Exchange) -> None:
    with _lock:
        step.exchanges = _append(step, step.exchanges, exchange, EXCHANGES_PER_STEP, "HTTP exchanges")


def add_statement(step: Step, statement: Statement) -> None:
    with _lock:
        step.statements = _append(step, step.statements, statement, STATEMENTS_PER_STEP, "SQL statements")


def _append(step: Step, kept: tuple[Record, ...], new: Record, limit: int, noun: str) -> tuple[Record, ...]:
    """Past the limit the middle gives way, since the last record is the likeliest cause of a failure."""
    if len(kept) < limit:
        return (*kept, new)
    half = limit // 2
    ending = f" {noun}; only the first {half} and the last {half} are kept."
    earlier = next((note for note in step.notes if note.endswith(ending)), None)
    total = int(re.findall(r"\d+", earlier)[0]) if earlier else limit
    step.notes = (*(note for note in step.notes if note != earlier), f"This step had {total + 1}{ending}")
    return (*kept[:half], *kept[half + 1 :], new)


def head(text: str, limit: int) -> str:
    """The text, or its beginning and a note in the form after which masking looks for half a secret."""
    if len(text) <= limit:
        return text
    line_end = text.rfind("\n", limit - LINE_SEARCH, limit)
    end = line_end if line_end > 0 else limit
    return f"{text[:end]}\n[… {len(text) - end:,} characters cut …]"


def error_line(error: BaseException) -> str:
    return head(f"{type(error).__name__}: {error}".removesuffix(": ").partition("\n")[0], SQL_CHARACTERS)
