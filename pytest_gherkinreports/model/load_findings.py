"""What the figures of a load show: what held it back, and why its iterations failed."""

from __future__ import annotations

from .causes import find_causes
from .gherkin import Data
from .load import OTHER_ENDPOINTS, SAMPLES_PER_CAUSE, SECOND, Interval, Load
from .load_wording import latency_text, span_text
from .results import Test

_FULL_CORE = 0.9
_TELLING_SHARE = 0.1  # of the time, or of the starts


class LoadCause(Data):
    failure_class: str
    headline: str
    location: str
    count: int
    samples: list[Test]


def load_causes(load: Load) -> list[LoadCause]:
    """The largest first. They are grouped as failed tests are, by the iterations that were kept."""
    groups = sorted(load.failures.values(), key=lambda each: (-each.count, each.cause))
    # One of each wording comes before the second of any.
    kept = [
        (group, test)
        for rank in range(SAMPLES_PER_CAUSE)
        for group in groups
        for test in group.samples[rank : rank + 1]
    ]
    causes = []
    for cause in find_causes([test for _, test in kept]):
        found = [kept[number] for number in sorted(cause.tests)]
        if count := sum(group.count for group, test in found if test is group.samples[0]):
            samples = sorted((test for _, test in found), key=_lacks_diff)[:SAMPLES_PER_CAUSE]
            causes.append(LoadCause(cause.failure_class, cause.headline, cause.location, count, samples))
    return sorted(causes, key=lambda cause: -cause.count)


def _lacks_diff(test: Test) -> bool:
    return not any(failure.error.diff for failure in test.last.failures())


def is_strained(load: Load, interval: Interval) -> bool:
    return interval.cpu >= _FULL_CORE or interval.lag > load.setup.late_after


def generator_limit(load: Load) -> str:
    """Says so if the generator, and not the service, held the load back. Else it is empty."""
    intervals, starts = load.intervals.values(), load.iterations.starts
    seconds = max(1, round(load.elapsed / SECOND))
    strained = [each for each in intervals if is_strained(load, each)]
    reasons = []
    if len(strained) * load.width >= _TELLING_SHARE * seconds:
        hot = any(each.cpu >= _FULL_CORE for each in strained)
        what = "used a whole core" if hot else "was slow to wake its users"
        reasons.append(f"it {what} for {min(seconds, len(strained) * load.width):,} of {seconds:,} s")
    if starts.overslept and starts.overslept >= _TELLING_SHARE * starts.due:
        reasons.append(f"{starts.overslept:,} starts were late although a user was free")
    return "".join(
        f"The generator was the limit: {' and '.join(reasons)}. Latencies include its delays. "
        "Add processes (-n) or machines, or look for a blocking call in an async step."
        for _ in reasons[:1]
    )


def notes_on(load: Load) -> list[str]:
    """What a reader must know before trusting the figures."""
    starts = load.iterations.starts
    notes = [limit] if (limit := generator_limit(load)) else []
    waited = starts.late - starts.overslept + starts.missed
    if not limit and waited and waited * 100 >= starts.due:
        notes.append(
            f"{waited:,} of {starts.due:,} starts found no user free: "
            "the service was slow, or --gherkin-users is too low for this rate."
        )
    elapsed, duration = load.elapsed, load.shape.duration
    if 0 < elapsed < duration:
        notes.append(f"These figures cover only the first {latency_text(elapsed)} of {span_text(duration)}.")
    elif elapsed - duration > max(SECOND, _TELLING_SHARE * duration):
        notes.append(
            f"The last iteration ended well after the load, so rates are over {latency_text(elapsed)}, "
            f"not {span_text(duration)}."
        )
    if others := load.totals.get(("endpoint", OTHER_ENDPOINTS)):
        notes.append(
            f"There are too many endpoints to list, so {others.count:,} requests are counted as "
            f"{OTHER_ENDPOINTS}. Name the paths that vary with endpoint()."
        )
    return notes
