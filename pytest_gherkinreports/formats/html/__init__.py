"""The HTML report, and the JSON report that holds the same data."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from ...model.run import Run


def write(run: Run, out: BinaryIO, path: Path) -> None:
    from .page import write_page  # Here, because the JSON report in this package needs no Jinja2.

    write_page(run, out, path)
