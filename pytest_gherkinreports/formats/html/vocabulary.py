"""The page's words for verdicts and times. Its markup and its scripts both take them from here."""

from __future__ import annotations

from ...model.results import FAILING_STATUSES, VERDICTS
from ...model.wording import SHORT_TIMES
from ..history import SIGNS

_STATUS_WORDS = {"xfailed": "expected to fail", "xpassed": "passed unexpectedly"}
# The status "flaky" speaks of this run alone.
_CHANGE_WORDS = {"still_failing": "still failing", "flaky": "flaky lately"}

FOR_SCRIPTS = {
    "verdicts": VERDICTS,
    "failing": sorted(FAILING_STATUSES),
    "statusWords": _STATUS_WORDS,
    "changeWords": _CHANGE_WORDS,
    "flakySigns": SIGNS,
    "shortTimes": SHORT_TIMES,
}


def change_word(change: str) -> str:
    return _CHANGE_WORDS.get(change, change)


def status_word(status: str) -> str:
    return _STATUS_WORDS.get(status, status)
