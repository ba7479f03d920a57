"""Groups failed tests by what probably felled them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .gherkin import Data
from .results import Failure, Test
from .wording import step_location

_CONNECTION_CLASSES = ("transport", "db_connection")
_LONGEST_HEADLINE = 300

# The ways in which clients name a server: requests, aiohttp, libpq, and any URL.
_SERVER = re.compile(
    r"""host='([^']+)',\ port=(\d+)
      | to\ host\ ([\w.-]+):(\d+)
      | server\ at\ "([^"]+)"(?:\ \([^)]*\))?,\ port\ (\d+)
      | ://(?:[^/@\s]*@)?(\[[\w:]+\]|[\w.-]+)(?::(\d+))?""",
    re.VERBOSE,
)
_NUMBER_OR_ID = re.compile(r"\b0x[\da-f]+\b|\b[\da-f][\da-f-]{7,}\b|\d+(?:\.\d+)?", re.IGNORECASE)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


class Cause(Data):
    failure_class: str
    headline: str
    location: str
    tests: list[int]  # positions among the run's tests


def first_failure(test: Test) -> Failure | None:
    return next(iter(test.last.failures()), None)


def headline(failure: Failure) -> str:
    """A failure in one line, for a list."""
    error, step = failure.error, failure.path[-1]
    module = error.type.rpartition(".")[0]
    text = error.headline.removeprefix(module and f"{module}.")
    if step.status == "undefined":
        text = f"Undefined step: {step.title}"
    elif error.diff and error.diff.changes and error.message.startswith("assert "):
        # The first difference says more than the two cut reprs in pytest's message.
        first, *others = error.diff.changes
        found = "is missing" if first.actual is None else f"is {first.actual}"
        wanted = "not expected" if first.expected is None else f"expected {first.expected}"
        text = f"{error.type}: {first.path} {found}, {wanted}" + (f" (+{len(others)} more)" if others else "")
    return text if len(text) <= _LONGEST_HEADLINE else text[:_LONGEST_HEADLINE] + "…"


def find_causes(tests: Sequence[Test]) -> list[Cause]:
    """Every red test in exactly one group, the largest group first."""
    causes: dict[tuple[str, ...], Cause] = {}
    for number, test in enumerate(tests):
        if not test.red:
            continue
        class_ = test.failure_class or ""
        if failure := first_failure(test):
            location, likeness = _fingerprint(test, failure)
            title = headline(failure)
        else:
            location, likeness, title = "", "", test.last.reason or test.verdict.capitalize()
        cause = causes.setdefault((class_, likeness), Cause(class_, title, location, []))
        cause.tests.append(number)
        if cause.location != location:
            cause.location = ""
    return sorted(causes.values(), key=lambda cause: -len(cause.tests))


def _fingerprint(test: Test, failure: Failure) -> tuple[str, str]:
    """Where it failed, and a text that is equal for failures with one cause."""
    error, step = failure.error, failure.path[-1]
    location = step_location(test, step)
    if error.frames:
        location = f"{error.frames[-1].path}:{error.frames[-1].line}"
    if error.failure_class in _CONNECTION_CLASSES:
        # A dead service fails many steps, each with a URL of its own.
        if server := _server(failure):
            return server, server
        return location, _NUMBER_OR_ID.sub("#", (error.causes or (error,))[-1].headline)
    if step.status == "undefined":
        return location, step.snippet or (step.gherkin.text if step.gherkin else step.title)
    if test.kind == "collection":
        return location, error.headline
    wording = _NUMBER_OR_ID.sub("#", headline(failure))
    if error.failure_class == "assertion":
        # One check that fails for many values is one problem; two checks that read alike are two.
        check = location if error.frames or not step.matches else step.matches[0].definition_id
        return location, f"{check} {_QUOTED.sub('#', wording)}"
    return location, wording


def _server(failure: Failure) -> str:
    texts = [error.message for error in (failure.error, *failure.error.causes)]
    texts += [exchange.url for exchange in reversed(failure.path[-1].exchanges) if exchange.error]
    found = next(filter(None, map(_SERVER.search, texts)), None)
    return ":".join(filter(None, found.groups())) if found else ""
