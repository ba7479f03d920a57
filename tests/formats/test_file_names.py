"""An attachment's extension follows from its type, and is the same on every machine."""

import mimetypes

import pytest

from pytest_gherkinreports.formats.sidecars import AttachmentFolder
from pytest_gherkinreports.model.media import file_name
from tests.failures.running import saved_run
from tests.html.models import attachment

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@pytest.mark.parametrize(
    ("name", "media_type", "download", "saved"),
    [
        ("Invoice for 12.50", "application/pdf", "Invoice for 12.50.pdf", "-Invoice-for-12.50.pdf"),
        ("Stock", XLSX, "Stock.xlsx", "-Stock.xlsx"),
        ("video.webm", "text/plain", "video.webm.txt", "-video.txt"),
        ("photo.JPEG", "image/jpeg", "photo.JPEG", "-photo.jpg"),
        ("query.sql", "text/plain; charset=utf-8", "query.sql", "-query.txt"),
        ("shop.example", "application/problem+json", "shop.example.json", "-shop.json"),
        ("rows.parquet", "application/octet-stream", "rows.parquet", "-rows.bin"),
        ("page.html", "application/x-unknown", "page.html", "-page.bin"),
        ("page", "text/html", "page.html", "-page.html.txt"),
        (None, "image/webp", "attachment.webp", ".webp"),
    ],
)
def test_a_file_has_the_extension_of_its_type(tmp_path, name, media_type, download, saved):
    each = attachment(b"data", media_type, name)
    assert file_name(each) == download
    assert AttachmentFolder(tmp_path / "r.xml").save(each).name[16:] == saved


def test_the_machines_own_types_change_nothing(project, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".csv", "application/vnd.ms-excel")  # as with Excel on Windows
    project.steps(
        """
        from pytest_gherkinreports import attach

        @step("it attaches")
        def attaches(tmp_path):
            (tmp_path / "rows.csv").write_text("a,b")
            attach(tmp_path / "rows.csv")
            attach(b"PK", name="Stock.XLSX")
        """
    )
    project.feature("Feature: F\nScenario: S\nGiven it attaches")
    project.run("--gherkin-messages=run.ndjson")
    steps = saved_run(project).tests[0].last.steps
    assert [each.media_type for step in steps for each in step.attachments] == ["text/csv", XLSX]
