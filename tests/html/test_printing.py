"""Printouts, as Chromium makes them and as poppler reads them."""

import random
import re
import struct
import subprocess
import zlib

from pytest_gherkinreports.model.evidence import Error
from tests.html.models import attachment, large_run, run_of, scenario, step, written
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


def prepared(page, expect):
    """As for a printout, which at this size would take Chromium minutes."""
    expect(page.locator("html")).to_contain_class("printable")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    return page


def test_a_long_printout_has_every_test_and_says_which_are_short(visit, expect, tmp_path):
    page = prepared(visit(written(large_run(1100), tmp_path / "report.html"), "#expand=all"), expect)
    in_full, lines = page.locator("[data-test]").count(), page.text_content(".print-only pre").splitlines()
    assert in_full + len(lines) == 1100
    assert lines[-1].strip() == "passed · area10.feature:101: Order 1099"
    expect(page.locator(".stage > :first-child")).to_contain_text(
        f"This printout is not whole. Of 1,100 tests, it has {len(lines)} only as a line each"
    )


def test_the_last_tests_of_a_large_run_print_their_steps(visit, expect, tmp_path):
    path = written(large_run(3300), tmp_path / "report.html")
    page = visit(path, "#expand=all&file=area31.feature&file=area32.feature")
    text = printed(page, expect, "pdftotext", "-raw", "-", "-")
    assert (text.count("part 7 is"), "not whole" in text) == (200, False)
