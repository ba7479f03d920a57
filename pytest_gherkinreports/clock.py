"""The real time, also in a test that has frozen or moved the clock."""

import time
from collections.abc import Callable

# freezegun replaces every module attribute that is a clock function, and time-machine changes the wall
# clock itself. Neither reaches a monotonic clock held in a default argument.
_ORIGIN = time.time_ns() - time.perf_counter_ns()


def now(_monotonic: Callable[[], int] = time.perf_counter_ns) -> int:
    """Nanoseconds since the Unix epoch."""
    return _ORIGIN + _monotonic()
