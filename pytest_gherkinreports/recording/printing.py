"""Listens to what is printed while pytest captures nothing: under -s, and in run hooks."""

from __future__ import annotations

from collections import deque
from typing import Any


class PrintTap:
    """The streams stay the same objects, and get all their text as before."""

    def __init__(self, streams: tuple[object, object], limit: int) -> None:
        self._listeners = [_Listener(stream, limit) for stream in streams]

    def take(self) -> list[str]:
        """[stdout, stderr] since the last call."""
        return [listener.take() for listener in self._listeners]

    def close(self) -> None:
        for listener in reversed(self._listeners):
            listener.close()


class _Listener:
    def __init__(self, stream: Any, limit: int) -> None:
        self._half = limit // 2
        self._head = ""
        self._tail: deque[str] = deque(maxlen=self._half)
        self._length = 0
        self._attributes = getattr(stream, "__dict__", {})
        self._earlier = self._attributes.get("write")
        self._write: Any = getattr(stream, "write", None)
        # Any other is the test's own stand-in, which it may ask about its calls.
        if self._earlier is None or isinstance(getattr(self._earlier, "__self__", None), _Listener):
            self._attributes["write"] = self.write

    def write(self, text: str) -> Any:
        written = self._write(text)
        if isinstance(text, str):
            room = self._half - len(self._head)
            self._head += text[:room]
            self._tail.extend(text[max(room, len(text) - self._half) :])
            self._length += len(text)
        return written

    def take(self) -> str:
        missing = self._length - len(self._head) - len(self._tail)
        text = self._head + (f"\n[… {missing:,} characters cut …]\n" if missing else "") + "".join(self._tail)
        self._head, self._length = "", 0
        self._tail.clear()
        return text

    def close(self) -> None:
        if self._attributes.get("write") == self.write:
            del self._attributes["write"]
            if self._earlier:
                self._attributes["write"] = self._earlier
