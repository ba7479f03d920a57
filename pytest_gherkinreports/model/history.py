"""How a run compares with earlier ones. docs/history.md has the rules. Times are nanoseconds."""

from __future__ import annotations

from typing import Literal

from .gherkin import Data

Change = Literal["broken", "fixed", "still_failing", "new", "unchanged"]
CHANGES: tuple[Change, ...] = ("broken", "fixed", "still_failing", "new", "unchanged")
# It passed on a retry; it both passed and failed on one commit; it keeps changing.
Flakiness = Literal["retry", "same_commit", "changing"]

# A test's result in one run is a letter, in the history file and in reports.
PASSED, RETRIED, FAILED, OUTAGE, SKIPPED = "P", "R", "F", "O", "S"
GONE = "G"  # only in the file: the run found that the test no longer exists
PASSES = PASSED + RETRIED
FAILURES = FAILED + OUTAGE


class PastRun(Data):
    """The tests of one label in one run."""

    start: int
    duration: int
    label: str = ""
    branch: str = ""
    revision: str = ""
    modified: bool = False  # the checkout differed from the revision
    build_number: str = ""
    url: str = ""
    passed: int = 0
    flaky: int = 0  # passed on a retry
    failed: int = 0
    skipped: int = 0
    outage: bool = False

    @property
    def total(self) -> int:
        return self.passed + self.flaky + self.failed + self.skipped


class TestHistory(Data):
    """Runs are named by their positions in `History.runs`."""

    __test__ = False

    change: Change
    results: str = ""  # the recent ones, a letter each, ending with this run's
    runs: tuple[int, ...] = ()  # the run of each
    since: int | None = None  # if it is still failing or fixed, the first run of its failures
    earlier_cause: str = ""  # if it is still failing, but failed in another way before
    flaky: tuple[Flakiness, ...] = ()
    flaky_rate: float = 0.0
    usual_duration: int | None = None  # if it is slower
    moved_from: str = ""  # in the first run after its file moved


def urgency(history: TestHistory | None) -> int:
    """A key that sorts what a run broke before its new failures, and those before its old ones."""
    return {"broken": 0, "new": 1}.get(history.change, 2) if history else 0


class LoadFigures(Data):
    count: int
    failed: int
    p50: int
    p95: int
    p99: int
    scheduled_p95: int | None = None


class LoadChange(Data):
    kind: str
    name: str
    before: LoadFigures
    now: LoadFigures


class LoadComparison(Data):
    run: int  # the last one of the same shape
    rows: tuple[LoadChange, ...]  # those that both runs measured


class History(Data):
    """The part that no single test holds."""

    runs: tuple[PastRun, ...]  # oldest first
    current: tuple[int, ...]  # which of them are this run: one for each label
    base: str = ""  # another branch, whose runs this one was compared with
    pace: float | None = None  # how many times its usual duration most tests took, if that is news
    load: LoadComparison | None = None
