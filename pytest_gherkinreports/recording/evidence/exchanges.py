"""One HTTP exchange as it unfolds, whichever client makes it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from ...clock import now
from ...model.evidence import Exchange
from ..current import current_recording, current_step
from .limits import BODY_CHARACTERS, HEADER_CHARACTERS, add_exchange, both_ends, error_line, head

# JSON can be indented only when it is whole, so more is held than will be shown.
BYTES_HELD = 1 << 20
STREAMED = "[a streamed body, which recording leaves alone]"
UNREAD = "[a body that the test did not read to its end]"

Headers = Iterable[tuple[Any, Any]]


class Transfer:
    """Sees a response's body only as the test itself reads it."""

    def __init__(self, method: str, url: str, headers: Headers, body: object) -> None:
        self._exchange = Exchange(method, _text(url), now(), request_headers=_header_texts(headers))
        self._held = bytearray()
        self._size = 0
        self._test = current_recording()
        if isinstance(body, str):
            body = body.encode(errors="replace")
        if isinstance(body, bytes | bytearray):
            self._exchange.request_body = body_text(body[:BYTES_HELD], len(body))
        elif body is not None:
            self._exchange.request_body = STREAMED
        if step := current_step():
            add_exchange(step, self._exchange)

    def __enter__(self) -> None:
        """Counts the time inside the block, and notes an error that leaves it."""
        self._waiting_since = now()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._update(duration=self._exchange.duration + now() - self._waiting_since)
        if error:
            self._update(error=error_line(error))

    def answered(self, status: int, headers: Headers) -> None:
        texts = _header_texts(headers)
        length = next((value for name, value in texts if name.lower() == "content-length"), None)
        empty = length == "0" or status in (204, 304) or self._exchange.method == "HEAD"
        self._update(status=int(status), response_headers=texts, response_body="" if empty else UNREAD)

    def received(self, chunk: bytes | str) -> None:
        data = chunk.encode(errors="replace") if isinstance(chunk, str) else chunk
        self._held += data[: BYTES_HELD - len(self._held)]
        self._size += len(data)

    def finished(self) -> None:
        failed = (self._exchange.status or 0) >= 400
        self._update(response_body=body_text(self._held, self._size, keep_end=failed))
        self._held = bytearray()

    def _update(self, **fields: object) -> None:
        # A response may outlive its test. That record is masked by then, and must take no more text.
        if self._test is current_recording():
            for name, value in fields.items():
                setattr(self._exchange, name, value)


def body_text(data: bytes | bytearray, size: int, *, keep_end: bool = False) -> str:
    """`data` is the beginning of a body of `size` bytes."""
    if b"\0" in data:
        return f"[{size:,} bytes of binary data]"
    with suppress(msgspec.DecodeError, RecursionError):
        data = msgspec.json.format(data, indent=2)
    shorten = both_ends if keep_end and size <= BYTES_HELD else head
    text = shorten(data.decode(errors="replace"), BODY_CHARACTERS)
    if size > BYTES_HELD:
        return text.rpartition("\n")[0] + f"\n[… cut: the whole body has {size:,} bytes …]"
    return text


def _header_texts(headers: Headers) -> tuple[tuple[str, str], ...]:
    return tuple((_text(name), _text(value)) for name, value in headers)


def _text(value: object) -> str:
    return head(value.decode("latin-1") if isinstance(value, bytes) else str(value), HEADER_CHARACTERS)
