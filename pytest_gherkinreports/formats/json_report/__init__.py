"""--gherkin-json: a run as data, with every attachment in it. The HTML page shows the same data."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from msgspec.json import encode
from msgspec.structs import replace

from ...model.run import Run
from .details import Details, attachment_with
from .overview import overview


def write(run: Run, out: BinaryIO, path: Path) -> None:
    details = Details(run, lambda attachment: attachment_with(attachment, attachment.body.read()))
    report = overview(run, details)
    # The tests come last, a line each, so that only one test's attachments are in memory at a time.
    out.write(encode(replace(report, tests=[])).removesuffix(b"]}"))
    for number, (test, data) in enumerate(zip(run.tests, report.tests, strict=True)):
        out.write(b",\n" if number else b"\n")
        out.write(encode(replace(data, **details.of(test))))
    out.write(b"\n]}\n")
