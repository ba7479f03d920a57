"""A failure on the page: its cause, its values, and the evidence that explains it."""

import re

import pytest

from pytest_gherkinreports.model.evidence import Error, Exchange
from pytest_gherkinreports.model.gherkin import Examples, Row
from pytest_gherkinreports.model.merge import merge
from tests.html.models import attachment, run_of, scenario, step, written
from tests.html.test_attachments import GIF
from tests.html.test_page import copied

EVIDENCE = "features/api/evidence.feature::"
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}


def test_distinct_failures_come_before_repeats(mishap, expect):
    page = mishap()
    expect(page.locator(".totals")).to_have_text(
        "14 of 58 tests failed, from 5 causes with 8 distinct failures"
    )
    card = page.locator(".cause").first
    expect(card.locator("h3")).to_contain_text("assert status == wanted")
    expect(card.locator(".way b")).to_have_text(["7 ×", "1 ×", "1 ×", "1 ×"])
    expect(card.locator(".way").last).to_be_in_viewport()
    values = [
        "503, wanted = 200",
        "500, wanted = 200",
        "404, wanted = 200",
        "200, wanted = 403",
        "503, wanted = 200",
    ]
    expect(card.locator(".values")).to_have_text([f"answer = {each}" for each in values])
    card.get_by_role("button", name=re.compile("^1 ×.*404")).click()
    expect(page.locator(".cause .values")).to_have_text(["answer = 404, wanted = 200"])


@pytest.mark.parametrize("width", [380, 1040])
def test_classes_and_causes_are_told_at_any_width(report, expect, width):
    page = report(viewport={"width": width, "height": 900})
    expect(page.locator(".classes > div")).to_have_text(
        [
            "Product 3 assertion a check did not hold",
            "Surroundings 3 transport a server did not answer",
            "Tests 1 input a scenario cannot run as written 1 reset setting up or cleaning up failed",
        ]
    )
    expect(page.locator(".causes-list .entry:visible")).to_have_count(5)


def test_a_failed_row_is_never_folded_away_or_without_its_values(mishap, expect):
    page = mishap("#file=features/shop/checkout/", **CLIPBOARD)
    expect(page.locator(".example.failed .cell")).to_have_text(["37", "buyer 37"])
    expect(page.locator(".examples .more")).to_have_text(["Show 12 more", "Show 3 more"])
    expect(page.locator(".cause .values")).to_have_text("amount = 37, buyer = buyer 37")
    assert "- Row: amount = 37, buyer = buyer 37" in copied(page, page.get_by_text("Copy as Markdown"))
    page.get_by_role("link", name="Link").click()
    expect(page.locator(".stage[data-view=test] .values")).to_have_text("amount = 37, buyer = buyer 37")


def test_what_explains_a_failure_is_shown(mishap, expect):
    page = mishap(f"#test={EVIDENCE}Statements")
    expect(page.locator(".statement", has_text="from nowhere")).to_contain_text("no such table")

    page = mishap(f"#test={EVIDENCE}Requests", **CLIPBOARD)
    expect(page.locator(".hints")).to_contain_text("45 HTTP (1 failed)")
    expect(page.locator(".exchange[open]")).to_contain_text(re.compile("/500/41.*the ledger is locked", re.S))
    expect(page.locator(".step.failed .panel pre").last).to_contain_text("199\nthe disk is full")
    markdown = copied(page, page.get_by_text("Copy as Markdown"))
    assert re.search("Failed request, in When the 41st.*/500/41 → 500.*ledger is locked", markdown, re.S)
    assert "the disk is full" in markdown


def test_an_expected_refusal_is_no_clue(visit, expect, tmp_path):
    refused, fine = (step(exchanges=(Exchange("GET", f"/{each}", 0, 0, each),)) for each in (401, 200))
    run = run_of([scenario("One", refused, fine, step(error=Error("E", "no")))])
    page = visit(written(run, tmp_path / "report.html"))
    expect(page.locator(".hints")).to_have_text(["HTTP 401", "HTTP 200"])
    expect(page.locator(".exchange")).to_have_count(0)


def test_an_earlier_attempt_is_copied_with_its_own_class(mishap):
    page = mishap("#status=flaky", **CLIPBOARD)
    markdown = copied(page, page.get_by_text("Copy as Markdown"))
    assert "- Status: flaky; attempt 1 of 2: failed (transport)" in markdown


def test_a_merge_names_the_input_and_keeps_each_header(visit, expect, tmp_path):
    def row(header, cells, error=None):
        examples = Examples("Examples", "", "", 4, 1, header, ())
        return scenario("Pay", step(error=error), row=Row(examples, "1", 1, 6, 1, cells))

    long = "a long value that makes this table wider than a phone"
    only = scenario("Only here", step(error=Error("E", "no")), line=9)
    linux = run_of([row(("who", "sum"), (long, "5"))])
    windows = run_of([row(("sum", "who"), ("5", long), Error("F", "bad")), only])
    path = written(merge({"linux": linux, "windows": windows}), tmp_path / "report.html")

    page = visit(path, viewport={"width": 380, "height": 2400})
    expect(page.locator(".cause .test > summary .badge")).to_have_text(["windows", "windows"])
    for table, texts in zip(page.locator(".examples").all(), (["who", "sum"], ["sum", "who"]), strict=True):
        expect(table.locator("th bdi")).to_have_text(texts)
        expect(table.locator(".cell").nth(texts.index("sum"))).to_have_text("5")
        expect(table.locator(".badge")).to_be_in_viewport(ratio=1)
    assert "Only here (windows)" in visit(path, java_script_enabled=False).inner_text("body")


def test_a_missing_video_and_a_transparent_image(visit, expect, tmp_path):
    files = attachment(b"film", "video/webm"), attachment(GIF, "image/gif")
    path = written(run_of([scenario("One", step(attachments=files))], html_embed="none"), tmp_path / "r.html")
    next(tmp_path.glob("r-attachments/*.webm")).unlink()
    page = visit(path, color_scheme="dark")
    expect(page.locator(".attachment").first).to_contain_text("This video is missing")
    expect(page.locator(".attachment img")).to_have_css("background-image", re.compile("conic-gradient"))


def test_downloads_get_the_extension_of_their_type(visit, tmp_path):
    sheet = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    names = {
        "Invoice for 12.50.pdf": attachment(b"%PDF", "application/pdf", "Invoice for 12.50"),
        "Sales.xlsx": attachment(b"PK" * 2000, sheet, "Sales"),
        "film.webm.txt": attachment(b"refused", "text/plain", "film.webm", is_text=True),
    }
    run = run_of([scenario("One", step(attachments=tuple(names.values())))])
    page = visit(written(run, tmp_path / "report.html"))
    for number, (name, attached) in enumerate(names.items()):
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").nth(number).click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes() == attached.body.read()
