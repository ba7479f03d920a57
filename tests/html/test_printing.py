"""Printouts, as Chromium makes them and as poppler reads them."""

import random
import re
import struct
import subprocess
import zlib

from pytest_gherkinreports.model.evidence import Error
from tests.html.models import attachment, run_of, scenario, step, written
from tests.support import needs


def printed(page, expect, tool, *options):
    expect(page.locator("html")).to_contain_class("printable")
    command = [needs.program(tool), *options]
    return subprocess.run(
        command, input=page.pdf(), capture_output=True, check=True, timeout=120
    ).stdout.decode()


def noise_png(seed):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + random.Random(seed * 30 + row).randbytes(90) for row in range(30))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30, 30, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def test_every_failure_is_named_and_tables_are_whole(mishap, expect):
    text = " ".join(printed(mishap("#expand=all"), expect, "pdftotext", "-raw", "-", "-").split())
    assert all(f"Ask #1.{row} " in text for row in range(1, 11))
    assert "buyer 40" in text
    assert text.replace(" ", "").count("columnnumber12") == 2
    assert not re.search(r"Show \d+ more", text)
    assert "Unpacking" not in text


def test_images_are_drawn_beyond_what_the_screen_has_shown(visit, expect, tmp_path):
    def failing(number):
        if number % 10:
            return step()
        files = attachment(noise_png(number), "image/png"), attachment(b"log " * 600, "text/plain")
        return step(error=Error(f"Error{number}", "no"), attachments=files)

    run = run_of([scenario(f"Test {number}", failing(number), line=number + 2) for number in range(350)])
    page = visit(written(run, tmp_path / "report.html"))
    images = printed(page, expect, "pdfimages", "-list", "-").splitlines()
    assert sum(line.split()[3:5] == ["30", "30"] for line in images) == 35
    expect(page.locator("[aria-busy]")).to_have_count(0)
