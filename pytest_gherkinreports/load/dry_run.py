"""What a dry run can tell of a load."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

import pytest

from ..model.load import OTHER_ENDPOINTS, Row, Threshold
from ..model.thresholds import covers
from .mix import names_and_weights

_ENDPOINT = re.compile(rf"[A-Z]+ /|{re.escape(OTHER_ENDPOINTS)}")


def dry_run_remarks(
    items: Sequence[pytest.Item], patterns: Iterable[str], thresholds: Sequence[Threshold]
) -> Iterator[str]:
    rows = [Row("scenario", name) for name, *_ in names_and_weights(items)]
    rows += [Row("step", each) for each in patterns]
    yield (
        "no load was started, since this is a dry run: only a real run judges the thresholds, "
        "and shows whether the fixtures can serve several users"
    )
    for each in thresholds:
        # No error, since endpoint() takes any name.
        if not (_ENDPOINT.match(each.name) or any(covers(each, row) for row in rows)):
            yield (
                f"the threshold {each.expression!r} names no selected scenario and no step definition: "
                "it will fail, unless endpoint() is given that name"
            )
