"""The page's words for verdicts and times. Its markup and its scripts both take them from here."""

from __future__ import annotations

from ...model.results import FAILING_STATUSES, VERDICTS
from ...model.wording import SHORT_TIMES

_STATUS_WORDS = {"xfailed": "expected to fail", "xpassed": "passed unexpectedly"}

FOR_SCRIPTS = {
    "verdicts": VERDICTS,
    "failing": sorted(FAILING_STATUSES),
    "statusWords": _STATUS_WORDS,
    "shortTimes": SHORT_TIMES,
}


def status_word(status: str) -> str:
    return _STATUS_WORDS.get(status, status)
