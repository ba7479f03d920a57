"""Durations, kept as a DDSketch: any number of them add up exactly, and each reads back within 0.5%."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from msgspec import Struct

ACCURACY = 0.005  # Saved runs hold bin numbers, so it cannot change.


@cache
def _mapping() -> Any:
    from ddsketch.mapping import LogarithmicMapping  # Only a load run needs it.

    return LogarithmicMapping(ACCURACY)


class Value(Struct, frozen=True, omit_defaults=True, gc=False):
    """Data that never changes, so that sums can share their parts."""


class Histogram(Value, frozen=True):
    """In nanoseconds. A run keeps thousands, so it holds only the bins in use."""

    count: int = 0
    total: int = 0
    max: int = 0
    bins: tuple[int, ...] = ()  # for each: how far its number is above the one before, then its count

    @classmethod
    def of(cls, durations: Sequence[int]) -> Histogram:
        key = _mapping().key
        counts = Counter([key(each if each > 0 else 1) for each in durations])
        return cls(len(durations), sum(durations), max(durations, default=0), _packed(counts))

    def __add__(self, other: Histogram) -> Histogram:
        if not (self.count and other.count):
            return self if self.count else other
        counts = dict(self._counts())
        for key, count in other._counts():
            counts[key] = counts.get(key, 0) + count
        return Histogram(
            self.count + other.count, self.total + other.total, max(self.max, other.max), _packed(counts)
        )

    @property
    def mean(self) -> int:
        return self.total // self.count if self.count else 0

    def percentile(self, percent: float) -> int:
        """The least duration that this share of them does not exceed. It is 0 if there are none."""
        rank = -(-round(percent * 1000) * self.count // 100_000)  # rounded up, in whole numbers
        if rank >= self.count:
            return self.max
        place = bisect_left(list(accumulate(self.bins[1::2])), rank)
        return min(int(_mapping().value(sum(self.bins[: 2 * place + 1 : 2]))), self.max)

    def _counts(self) -> Iterator[tuple[int, int]]:
        return zip(accumulate(self.bins[::2]), self.bins[1::2], strict=True)


def _packed(counts: Mapping[int, int]) -> tuple[int, ...]:
    packed: list[int] = []
    before = 0
    for key in sorted(counts):
        packed += key - before, counts[key]
        before = key
    return tuple(packed)
