"""Finds known secrets in text: whole, escaped, or as the stumps that shortening leaves."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

Span = tuple[int, int]

SHORTEST_ANYWHERE = 4  # a shorter value is found only as a whole word
_SHORTEST_LINE = 8  # of a value with several lines, which diffs and indentation tear apart
_FEW = 24  # up to here, one search for each needle beats the index
_GRAM = 4
_LONG_PIECE = 16  # so much of a secret is no coincidence, as in a comparison that nearly held

_OUR_CUT = r"\s?\[… [^\]\n]{1,80} …\]\s?"
_GAP = _OUR_CUT + r"|\.{3,}|…"
# pprint continues a long string on the next line; pytest may put a line of ^ marks between the two.
NEXT_LINE = r"\n(?: *\?.*\n)?[-+ ]+"
_WRAP = rf"""['"]{NEXT_LINE}b?['"]"""
_DIFF_LINE = r"\n *[-+]? "


def spellings(value: str) -> set[str]:
    """The value as it may be written: itself, and escaped for JSON, repr, URLs, HTML, SQL and tables."""
    if value.isascii() and value.replace("-", "").replace("_", "").isalnum():
        return {value}
    lines = [line.strip() for line in value.splitlines()]
    plain = {value, value.strip(), *(line for line in lines if len(line) >= _SHORTEST_LINE)}
    forms = set(plain)
    for text in plain:
        data = text.encode("utf-8", "replace")
        quoted = {quote(data, safe=safe) for safe in ("", "/", "!'()*", "!#$%&'()*+,/:;=?@[]")}
        quoted |= {quote_plus(data), quote_plus(data, safe="*")}
        forms |= quoted | {re.sub("%..", lambda code: code[0].lower(), each) for each in quoted}
        escaped = _escaped(text) | {repr(data)[2:-1], json.dumps(text)[1:-1].replace("/", "\\/")}
        forms |= escaped.union(*map(_escaped, escaped))  # twice: the repr of a JSON body
        markup = html.escape(text)
        forms |= {
            markup,
            html.escape(text, quote=False),
            markup.replace("&#x27;", "&#39;").replace("&quot;", "&#34;"),
        }
        forms |= {text.replace("'", "''"), text.replace("\\", "\\\\").replace("|", "\\|")}
        # Also how the value looks in encoded data that is searched without decoding it.
        forms.add(data.decode("latin-1"))
    return forms - {""}


def _escaped(text: str) -> set[str]:
    return {
        json.dumps(text)[1:-1],
        json.dumps(text, ensure_ascii=False)[1:-1],
        repr(text)[1:-1],
        repr(text + '"')[1:-2],  # within a longer string, which holds both kinds of quote
        ascii(text)[1:-1],
    }


class _Tier:
    """Needles of like length. Searching takes the same time for a hundred of them as for a million.

    Wherever a needle lies, one of its first few grams starts at a multiple of the stride. So only those
    places of the text are looked up.
    """

    def __init__(self, gram: int, stride: int) -> None:
        self._gram = gram
        self._stride = stride
        self._needles: set[str] = set()
        self._places: dict[
            str, set[tuple[int, int]]
        ] = {}  # gram: its offset in a needle, and that one's length

    def add(self, needle: str) -> None:
        self._needles.add(needle)
        for offset in range(self._stride):
            self._places.setdefault(needle[offset : offset + self._gram], set()).add((offset, len(needle)))

    def find(self, text: str) -> Iterator[Span]:
        if len(self._needles) <= _FEW:
            for needle in self._needles:
                start = text.find(needle)
                while start >= 0:
                    yield start, start + len(needle)
                    start = text.find(needle, start + 1)
            return
        gram, places = self._gram, self._places
        for at in [at for at in range(0, len(text), self._stride) if text[at : at + gram] in places]:
            for offset, length in places[text[at : at + gram]]:
                start = at - offset
                if 0 <= start <= len(text) - length and text[start : start + length] in self._needles:
                    yield start, start + length


class Needles:
    def __init__(self) -> None:
        self.values: set[str] = set()
        self._tiers: dict[tuple[int, int], _Tier] = {}
        self._grams: set[str] = set()
        self._joined = "\0"  # every spelling, with a NUL on each side
        self._long_pieces: set[str] = set()
        self._unindexed: list[str] = []  # pieces are seldom looked for, so they are indexed on demand

    def add(self, value: str) -> None:
        if value in self.values or not value.strip():
            return
        self.values.add(value)
        for needle in spellings(value):
            size = (4, 5) if len(needle) >= 8 else (2, 3) if len(needle) >= 4 else (1, 1)
            self._tiers.setdefault(size, _Tier(*size)).add(needle)
            self._unindexed.append(needle)

    def may_be_in(self, text: str) -> bool:
        return any(next(tier.find(text), None) for tier in self._tiers.values())

    def find(self, text: str, *, in_failure: bool) -> Iterator[Span]:
        for tier in self._tiers.values():
            for start, end in tier.find(text):
                if end - start >= SHORTEST_ANYWHERE or _is_whole_word(text, start, end):
                    yield start, end
        if in_failure or "..." in text or "…" in text or "'\n" in text:
            self._index_pieces()
            yield from self._stumps(text, in_failure)
        if in_failure and self._long_pieces:
            for at, piece in enumerate(_pieces(text, _LONG_PIECE)):
                if piece in self._long_pieces:
                    yield at, at + _LONG_PIECE

    def _index_pieces(self) -> None:
        if self._unindexed:
            self._joined += "\0".join(self._unindexed) + "\0"
        while self._unindexed:
            needle = self._unindexed.pop()
            self._grams.update(_pieces(needle, _GRAM))
            # Indentation within a secret of several lines is not what makes it one.
            self._long_pieces.update(piece for piece in _pieces(needle, _LONG_PIECE) if "  " not in piece)

    def _stumps(self, text: str, in_failure: bool) -> Iterator[Span]:
        """The start of a secret before a gap, its end after one, and its middle between two."""
        pattern = f"{_GAP}|{_WRAP}"
        if in_failure and re.search(r"Skipping \d+ identical|is contained here:", text):
            pattern += f"|{_DIFF_LINE}|$"
        gaps = list(re.finditer(pattern, text))
        for index, gap in enumerate(gaps):
            # Outside failures, three dots are mostly prose: "Loading test..." gives nothing away.
            shortest = _GRAM if in_failure or gap[0].strip(".…") else 2 * _GRAM
            left = gaps[index - 1].end() if index else 0
            right = gaps[index + 1].start() if index + 1 < len(gaps) else len(text)
            before, after = text[left : gap.start()], text[gap.end() : right]
            if index and len(before) >= shortest and self._holds(before):
                yield left, gap.start()
            elif length := self._stump(before, shortest, at_end=True):
                yield gap.start() - length, gap.start()
            if length := self._stump(after, shortest, at_end=False):
                yield gap.end(), gap.end() + length

    def _stump(self, text: str, shortest: int, *, at_end: bool) -> int:
        """The length of the longest end of the text that starts a secret, or start that ends one."""

        def piece(length: int) -> str:
            return text[-length:] if at_end else text[:length]

        if len(text) < shortest or not self._holds(piece(shortest)):
            return 0
        low, high = shortest, len(text)
        while low < high:
            middle = min((low + high + 1) // 2, low * 2)
            low, high = (middle, high) if self._holds(piece(middle)) else (low, middle - 1)
        if low >= 2 * _GRAM > shortest:
            return low  # Beside a sure cut, a longer piece counts wherever in the secret it lies.
        anchored = "\0{}" if at_end else "{}\0"
        lengths = range(low, shortest - 1, -1)
        return next((length for length in lengths if anchored.format(piece(length)) in self._joined), 0)

    def _holds(self, piece: str) -> bool:
        return piece[:_GRAM] in self._grams and piece[-_GRAM:] in self._grams and piece in self._joined


def _pieces(text: str, length: int) -> Iterator[str]:
    return (text[at : at + length] for at in range(len(text) - length + 1))


def _is_whole_word(text: str, start: int, end: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
