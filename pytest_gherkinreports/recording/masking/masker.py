"""Takes secrets out of everything that is recorded, before any writer sees it."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from ...model.evidence import Attachment
from ...model.gherkin import Data, Feature
from ...model.results import Test
from .credentials import Credentials, readings
from .names import SecretNames
from .needles import Needles, Span
from .rewriting import Edit, Rewriter, Style, edited

P = TypeVar("P", bound=Data)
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
        self._names = SecretNames(names)
        self._credentials = Credentials(self._names)
        self._known = Needles()  # from mask() and the environment, for the rest of the run
        self._found = Needles()  # from headers, URLs and fields, for one record
        self._taken = 0  # how many of the values given to mask() are known
        self._environment: dict[Any, Any] = {}
        self._encode = msgspec.msgpack.Encoder().encode
        self._lock = threading.RLock()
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
        return self._masked(lambda: edited(text, self.edits(text, "prose")))

    def record(self, part: P) -> P:
        """The part without secrets or lone surrogates, in its text attachments too.

        What needs a change is copied, never altered.
        """
        with self._lock:
            self._catch_up()
            return part if self._is_clean(part) else self._masked(lambda: Rewriter(self).part(part))

    def edits(self, text: str, style: Style, name: str = "") -> list[Edit]:
        spans = [] if self._reveal or style == "key" else self._spans(text, style, name)
        edits = _replacing(text, spans) if spans else []
        if not text.isascii():
            lone = re.finditer("[\ud800-\udfff]", text)
            edits = sorted([*edits, *((*each.span(), ascii(each[0])[1:-1]) for each in lone)])
        return edits

    def edited_body(self, attachment: Attachment) -> bytes | None:
        if self._reveal or (text := _text_of(attachment)) is None:
            return None
        edits = _replacing(text, self._spans(text, "prose"))
        return edited(text, edits).encode("utf-8", "surrogateescape") if edits else None

    def _masked(self, work: Callable[[], V]) -> V:
        with self._lock:
            self._catch_up()
            try:
                masked = work()
                # A value that was found late may also stand in an earlier string.
                return work() if self._found.values else masked
            finally:
                self._found = Needles()

    def _learn_variable(self, name: str, value: str) -> None:
        if len(value) >= SHORTEST_VARIABLE and self._names.is_secret_variable(name):
            self._known.add(value)
        # A URL, a connection string or a JSON key file holds secrets that are then used on their own.
        for start, end in self._credentials.find(value):
            for secret in readings(value[start:end]):
                self._known.add(secret)

    def _catch_up(self) -> None:
        while self._taken < len(_given) and not self._reveal:
            self._known.add(_given[self._taken])
            self._taken += 1

    def _is_clean(self, part: Data) -> bool:
        """Most records are, and one look at all their strings together tells."""
        try:
            data = self._encode(_texts_of(part))
        except (UnicodeEncodeError, OverflowError, TypeError):
            return False  # a lone surrogate, or an attachment's Body
        if self._reveal:
            return True
        if self._credentials.may_be_in(data):
            return False
        if not self._known.values:
            return True
        text = data.decode("latin-1")
        # Pieces of a secret are looked for beside a gap, and in an Error, known by its field's name.
        may_hold_pieces = any(sign in text for sign in ("...", "\xe2\x80\xa6", "'\n", "\xa7message"))
        return not (may_hold_pieces or self._known.may_be_in(text))

    def _spans(self, text: str, style: Style, name: str = "") -> list[Span]:
        spans = list(self._credentials.find(text, is_code=style == "code"))
        if name:
            spans += self._credentials.in_value(name, text)
        if not (spans or self._known.values or self._found.values):
            return spans
        for written in {text[start:end] for start, end in spans}:
            for value in readings(written.strip("'\"")):
                self._found.add(value)
        for needles in (self._known, self._found):
            if needles.values:
                spans += needles.find(text, in_failure=style == "failure")
        return _merged(spans)


def _texts_of(part: Data) -> object:
    """All the strings of the part, with fewer of the field names and ids that make up most of it."""
    if isinstance(part, Feature):
        # The document holds pieces of the source, but without escapes and the indent of doc strings.
        differs = any(sign in part.source for sign in ("\\", '"""', "```"))
        return part.uri, part.source, part.description, differs and part.document
    if not (isinstance(part, Test) and part.scenario and len(part.attempts) == 1):
        return part
    texts: list[object] = [replace(part, attempts=[replace(part.last, steps=[])])]
    for step in part.last.steps:
        if not step.is_bare:
            texts.append(step)
        elif gherkin := step.gherkin:  # Its arguments are stretches of its text.
            texts += gherkin.text, gherkin.template, gherkin.background, gherkin.table, gherkin.doc_string
    return texts


def _replacing(text: str, spans: Iterable[Span]) -> list[Edit]:
    """A number in JSON becomes a string, so that the JSON stays valid."""

    def is_json_number(start: int, end: int) -> bool:
        is_value = text.endswith(('":', '": '), 0, start) and text.startswith((",", "}", "\n"), end)
        return is_value and text[start:end].isdigit()

    return [(*span, f'"{MASK}"' if is_json_number(*span) else MASK) for span in spans]


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _text_of(attachment: Attachment) -> str | None:
    """None for binary data. Bytes that are not UTF-8 survive the way back."""
    if attachment.is_text or re.match(_TEXT_TYPE, attachment.media_type):
        return attachment.body.read().decode("utf-8", "surrogateescape")
    if re.match(_BINARY_TYPE, attachment.media_type):
        return None
    # A log file has no known type, and need not be UTF-8 throughout.
    data = attachment.body.read()
    return None if b"\0" in data else data.decode("utf-8", "surrogateescape")
