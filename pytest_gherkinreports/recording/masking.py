"""Takes secrets out of everything that is recorded, before any writer sees it."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from ..model.gherkin import Part
from .credentials import Credentials, readings, url_passwords
from .needles import Needles, Span
from .rewriting import Edit, Rewriter, Style, edited

P = TypeVar("P", bound=Part)
V = TypeVar("V")

MASK = "***"
SHORTEST_VARIABLE = 8

_CURRENT_TEST = b"PYTEST_CURRENT_TEST" if os.supports_bytes_environ else "PYTEST_CURRENT_TEST"
_TEXT_TYPE = r"(?i)text/|[^;]*(?:json|xml|yaml|toml|script|sql|urlencoded|http)\s*(?:;|$)"
_BINARY_TYPE = r"(?i)(?:image|audio|video|font)/|application/(?:pdf|g?zip)"

_given: list[str] = []


def mask(value: V) -> V:
    """Keeps the value out of the reports of this test and of later ones. Returns the value.

    Of a list, tuple or set every member is masked, and of a mapping every value.
    """
    if isinstance(value, bytes | bytearray):
        _given.extend((value.decode("utf-8", "surrogateescape"), repr(bytes(value))[2:-1]))
    elif isinstance(value, Mapping | list | tuple | set | frozenset):
        for member in value.values() if isinstance(value, Mapping) else value:
            mask(member)
    elif isinstance(value, str):
        _given.append(str.__str__(value))  # str() of an Enum member is its name
    elif value is not None and not isinstance(value, bool):
        _given.append(str(value))
    return value


class Masker:
    def __init__(self, names: Sequence[str], reveal: bool) -> None:
        self._reveal = reveal
        self._credentials = Credentials(names)
        self._known = Needles()  # from mask() and the environment, for the rest of the run
        self._found = Needles()  # from headers, URLs and fields, until their test is recorded
        self._taken = 0  # how many of the values given to mask() are known
        self._environment: dict[Any, Any] = {}
        self._encode = msgspec.msgpack.Encoder(enc_hook=lambda body: None).encode
        self._lock = threading.RLock()  # attach() may be called from any thread
        self.refresh()

    def refresh(self) -> None:
        """Learns the secret variables that were set since the last call."""
        # os.environ decodes every name and value on each pass, which takes fifty times as long.
        now = dict(getattr(os.environ, "_data", os.environ))
        now.pop(_CURRENT_TEST, None)
        if now != self._environment and not self._reveal:
            with self._lock:
                for name, value in now.items() - self._environment.items():
                    self._learn_variable(os.fsdecode(name), os.fsdecode(value))
                self._environment = now

    def text(self, text: str) -> str:
        with self._lock:
            self._catch_up()
            count = len(self._found.values)
            edits = self._edits(text, "prose")
            return edited(text, edits if len(self._found.values) == count else self._edits(text, "prose"))

    def attachment(self, data: bytes, media_type: str, is_text: bool) -> bytes:
        if self._reveal or not (is_text or _is_text(data, media_type)):
            return data
        text = data.decode("utf-8", "surrogateescape")
        with self._lock:
            self._catch_up()
            spans = self._spans(text, "prose")
        if not spans:
            return data
        return edited(text, [(*span, MASK) for span in spans]).encode("utf-8", "surrogateescape")

    def record(self, part: P) -> P:
        """The part without secrets or lone surrogates. What needs a change is copied, never altered."""
        with self._lock:
            self._catch_up()
            try:
                if self._is_clean(part):
                    return part
                count = len(self._found.values)
                masked = Rewriter(self._edits).part(part)
                # A value that was found late may also stand in an earlier string.
                return masked if len(self._found.values) == count else Rewriter(self._edits).part(part)
            finally:
                if self._found.values:
                    self._found = Needles()

    def _learn_variable(self, name: str, value: str) -> None:
        if len(value) >= SHORTEST_VARIABLE and self._credentials.is_secret_variable(name):
            self._known.add(value)
        for start, end in url_passwords(value):
            for password in readings(value[start:end]):
                self._known.add(password)

    def _catch_up(self) -> None:
        while self._taken < len(_given) and not self._reveal:
            self._known.add(_given[self._taken])
            self._taken += 1

    def _is_clean(self, part: Part) -> bool:
        """Most records are, and one look at all their strings together tells."""
        try:
            data = self._encode(part)
        except (UnicodeEncodeError, OverflowError):
            return False
        if self._reveal:
            return True
        if self._found.values or self._credentials.may_be_in(data):
            return False
        if not self._known.values:
            return True
        text = data.decode("latin-1")
        shortened = "..." in text or "\xe2\x80\xa6" in text or "Skipping " in text or "'\n" in text
        return not (shortened or self._known.may_be_in(text))

    def _edits(self, text: str, style: Style, name: str = "") -> list[Edit]:
        spans = [] if self._reveal or style == "key" else self._spans(text, style, name)
        edits = [(*span, MASK) for span in spans]
        if not text.isascii():
            lone = re.finditer("[\ud800-\udfff]", text)
            edits = sorted([*edits, *((*each.span(), ascii(each[0])[1:-1]) for each in lone)])
        return edits

    def _spans(self, text: str, style: Style, name: str = "") -> list[Span]:
        spans = list(self._credentials.find(text, is_code=style == "code"))
        if name:
            spans += self._credentials.in_value(name, text)
        for written in {text[start:end] for start, end in spans}:
            for value in readings(written.strip("'\"")):
                self._found.add(value)
        for needles in (self._known, self._found):
            if needles.values:
                spans += needles.find(text, in_failure=style == "failure")
        return _merged(spans)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _is_text(data: bytes, media_type: str) -> bool:
    if re.match(_TEXT_TYPE, media_type):
        return True
    if re.match(_BINARY_TYPE, media_type) or b"\0" in data:
        return False
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return False
    return True
