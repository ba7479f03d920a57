"""Assembles the HTML page: a summary that reads without scripts, then the data in compressed blocks."""

from __future__ import annotations

import re
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from msgspec.json import encode

from ...model.problems import run_problems
from ...model.run import Run
from ...model.wording import cut, error_text, full_name
from .details import Details
from .embedding import Embedding
from .overview import overview
from .search import searchable_text
from .shapes import ReportData
from .unscripted import LONGEST_TRACE, unscripted

_HERE = Path(__file__).parent
_TESTS_PER_BLOCK = 100
_COMPRESSION = 3  # Level 6 takes twice as long, for a page that is a tenth smaller.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_page(run: Run, out: BinaryIO, path: Path) -> None:
    embedding = Embedding(run.settings.html_embed, path)
    embedding.reserve_screenshots(test for test in run.tests if test.red)
    details = Details(run, embedding.place)
    report = overview(run, details)
    order = _failures_first(report)

    out.write(_markup(run, report).encode())
    # The script follows the overview, so it draws the first screen while the rest of the file is read.
    index = {"report": report, "order": order, "testsPerBlock": _TESTS_PER_BLOCK}
    _write_block(out, "overview", [encode(index)])
    out.write(
        f'<script>\n"use strict";\n(() => {{\n{_joined("scripts")}\nstart();\n}})();\n</script>\n'.encode()
    )
    for number, first in enumerate(range(0, len(order), _TESTS_PER_BLOCK)):
        tests = [details.of(run.tests[each]) for each in order[first : first + _TESTS_PER_BLOCK]]
        _write_block(out, f"details-{number}", [encode(tests)])
    _write_block(out, "search", (f"{searchable_text(test)}\n".encode() for test in run.tests))
    for number, body in enumerate(embedding.blocks):
        _write_block(out, f"attachment-{number}", [body.read()])
    out.write(b"</body>\n</html>\n")


def _failures_first(report: ReportData) -> list[int]:
    """Test numbers in the order in which a reader needs their details, and they claim the budget."""
    shown_open = [cause.tests[0] for cause in report.causes]
    also_red = [number for cause in report.causes for number in cause.tests[1:]]
    flaky = [number for number, test in enumerate(report.tests) if test.verdict == "flaky"]
    return list(dict.fromkeys([*shown_open, *also_red, *flaky, *range(len(report.tests))]))


def _markup(run: Run, report: ReportData) -> str:
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(
        full_name=full_name,
        duration=_duration,
        number="{:,}".format,
        trace=lambda error: cut(error_text(error), LONGEST_TRACE),
    )
    markup = templates.get_template("page.html").render(
        summary=report.summary,
        where=report.environment,
        causes=report.causes,
        stopped=run.ending.stopped,
        problems=run_problems(run),
        plain=unscripted(run.tests, report.causes),
        styles=_joined("styles"),
        icons=(_HERE / "templates" / "icons.svg").read_text(encoding="utf-8"),
    )
    # HTML has no place for control characters, so each becomes its picture: ␀, ␛.
    return _CONTROLS.sub(lambda found: chr(0x2400 + ord(found[0])), markup)


def _joined(folder: str) -> str:
    files = sorted(file for file in (_HERE / folder).iterdir() if file.suffix in (".css", ".js"))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def _duration(milliseconds: float) -> str:
    if milliseconds < 59_950:
        return f"{milliseconds:.0f} ms" if milliseconds < 999.5 else f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _write_block(out: BinaryIO, name: str, pieces: Iterable[bytes]) -> None:
    """Data that no browser parses or runs: base64 holds nothing that could end the element."""
    out.write(f'<script type="application/octet-stream" id="data-{name}">'.encode())
    out.write(b64encode(b"".join(_deflated(pieces))))
    out.write(b"</script>\n")


def _deflated(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(_COMPRESSION)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()
