"""Helpers for tests of saved runs."""

import io
from pathlib import Path

from pytest_gherkinreports.formats.messages import write
from pytest_gherkinreports.formats.messages.reader import read

# A run of everything.py with --gherkin-retry=1.
VERSION_1 = Path(__file__).with_name("saved") / "version-1.ndjson"


def load(path):
    with open(path, "rb") as file:
        return read(file, str(path)).run


def rewritten(run):
    """The run, written as a whole and read again."""
    out = io.BytesIO()
    write(run, out, Path("unused.ndjson"))
    return read(io.BytesIO(out.getvalue()), "rewritten").run


def verdicts(run):
    return [(test.node_id.partition("::")[2] or test.node_id, test.label, test.verdict) for test in run.tests]
