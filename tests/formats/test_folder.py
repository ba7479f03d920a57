"""--gherkin-reports=DIR"""

import re

from pytest_gherkinreports.formats import IN_FOLDER

from .checks import attachment_markers, read_ctrf, read_junit


def write_project(project, note):
    project.steps(
        f"""
        from pytest_gherkinreports import attach

        @step("a note")
        def note():
            attach({note!r}, name="note")
        """
    )
    project.feature("Feature: F\nScenario: S\nGiven a note\nAnd boom")


def test_the_folder_holds_every_format_and_can_be_moved(project):
    write_project(project, "first")
    project.run("--gherkin-reports=out").assert_outcomes(failed=1)
    folder = (project.path / "out").rename(project.path / "elsewhere")

    assert all((folder / f"gherkin-report{each.suffix}").stat().st_size for each in IN_FOLDER.values())
    links = [
        *attachment_markers(read_junit(folder / "gherkin-report.xml")),
        *(each["path"] for each in read_ctrf(folder / "gherkin-report.ctrf.json")["tests"][0]["attachments"]),
        *re.findall(r"\]\((.+?)\)", project.read("elsewhere/gherkin-report.md")),
    ]
    assert [(folder / link).read_bytes() for link in links] == [b"first"] * 3
    assert len(set(links)) == 1, "the formats share one copy"


def test_stale_attachments_go_and_foreign_files_stay(project):
    write_project(project, "first")
    project.run("--gherkin-reports=out")
    names = ("out/notes.txt", "out/gherkin-report-attachments/0123456789abcdef-note.txt")
    for name in names:
        project.write(name, "mine")

    write_project(project, "the second")
    project.run("--gherkin-reports=out")
    assert [project.read(name) for name in names] == ["mine", "mine"]
    attachments = (project.path / "out/gherkin-report-attachments").glob("*.txt")
    assert sorted(path.read_bytes() for path in attachments) == [b"mine", b"the second"]


def test_a_timestamp_gives_each_run_its_own_folder(project):
    write_project(project, "first")
    for _ in range(2):
        project.run("--gherkin-reports=out/{timestamp}")
    reports = list(project.path.glob("out/*/gherkin-report.xml"))
    assert len(reports) == 2
    for report in reports:
        (link,) = attachment_markers(read_junit(report))
        assert not link.startswith(str(project.path))
        assert (report.parent / link).read_bytes() == b"first"
