"""Users' text and steps, as the XML formats write them."""

from __future__ import annotations

import re

from ..model.results import Step
from ..model.wording import cut, without_colour

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKER = re.compile(r"(\[\[ATTACHMENT)\|", re.IGNORECASE)
_TEXT_LIMIT = 1_000_000  # characters; readers built on libxml2 refuse a text of over 10 MB
_STATUS_COLUMN = 76


def clean(text: str) -> str:
    """Text that XML can hold, and in which no reader finds an attachment marker."""
    if len(text) >= _TEXT_LIMIT or not text.replace("\n", "").isprintable():
        text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], cut(without_colour(text), _TEXT_LIMIT))
    return _MARKER.sub(r"\1¦", text) if "[[" in text else text


def step_line(depth: int, step: Step) -> str:
    """A step and its status, with dots between them, as Cucumber writes it."""
    return f"{'  ' * depth}{step.title}..".ljust(_STATUS_COLUMN, ".") + step.status
