"""What CI servers do with a report's names and size, as their sources and manuals tell."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from pytest_gherkinreports.formats import junit_size
from pytest_gherkinreports.model.evidence import Error, Exchange
from tests.html.models import attachment, run_of, scenario, step, written

from .checks import attachment_markers, read_ctrf, read_junit

TITLE = "Покупатель <кто> оплачивает заказ картой и получает письмо с чеком на почту"


def junit_of(project):
    project.run("--gherkin-junit=r.xml")
    return [
        (case.get("classname"), case.get("name"))
        for case in read_junit(project.path / "r.xml").iter("testcase")
    ]


@pytest.mark.parametrize("bound", [False, True])
def test_long_names_fit_a_folders_name_and_stay_unique(project, bound):
    project.steps()
    rows = "Examples:\n| кто |\n| Аня |\n| Боря |\n"
    outlines = "".join(f"Scenario Outline: {TITLE}{end}\nGiven ok\n{rows}" for end in ("", " ещё"))
    project.feature(f"Feature: {TITLE * 2}\n{outlines}")
    project.write("test_plain.py", f"class Test{'o' * 300}:\n    def test_a(self): pass")
    if bound:
        project.bind()
    addresses = junit_of(project)
    assert len(set(addresses)) == 5
    assert max(len(f"{class_name}-output.txt".encode()) for class_name, _ in addresses) <= 255
    assert max(len(name.encode()) for _, name in addresses) <= 255
    assert "#1.2: Покупатель Боря" in addresses[1][1]


def test_no_class_name_leads_out_of_the_reports_folder(project):
    project.steps()
    odd = ["/home", "_home", "..", ".", "a/../..", "C:\\Users", "\\\\host\\share"]
    ordinary = ["Import/export", "Shop: the cart...", "v1.2"]
    for number, title in enumerate(odd + ordinary):
        project.feature(f"Feature: {title}\nScenario: ..\nGiven ok", f"features/f{number}.feature")
    addresses = junit_of(project)
    assert len({class_name for class_name, _ in addresses}) == len(odd + ordinary)
    assert [class_name for class_name, _ in addresses[len(odd) :]] == ordinary
    for text in (each for address in addresses for each in address):
        for path in (PurePosixPath(text), PureWindowsPath(text)):
            assert path.parts
            assert not path.root
            assert ".." not in path.parts


def calling(name, body, error=None):
    exchange = Exchange("GET", "http://shop/", 0, status=200, response_body=body)
    return scenario(name, step(error=error, exchanges=(exchange,), attachments=(attachment(b"shot"),)))


def test_junit_stays_within_gitlabs_limit_and_failures_keep_their_detail(tmp_path):
    body = "<td>é & 😀</td>\n" * 2000
    tests = [calling(f"Passes {number}", body) for number in range(500)]
    tests += [calling("Small", "ok"), calling("Fails", body, Error("Error", "no " * 5000))]
    report = written(run_of(tests), tmp_path / "r.xml", "junit")
    assert 28_000_000 < report.stat().st_size < 30_000_000
    *passing, small, failing = read_junit(report).iter("testcase")
    assert all("characters cut …]" in case.findtext("system-out") for case in passing)
    assert all(len(attachment_markers(case)) == 1 for case in passing)
    assert "cut" not in small.findtext("system-out")
    assert failing.findtext("system-out").count("<td>") == 2000


def test_where_failures_alone_are_too_large_their_traces_come_first(tmp_path, monkeypatch):
    monkeypatch.setattr(junit_size, "MOST_BYTES", 150_000)
    error = Error("Error", "no " * 300)
    tests = [calling(f"Fails {number}", "<" * 9000 + "x" * 9000, error) for number in range(10)]
    report = written(run_of([*tests, calling("Passes", "y" * 9000)]), tmp_path / "r.xml", "junit")
    assert report.stat().st_size <= 150_000
    *failing, passing = read_junit(report).iter("testcase")
    assert all(error.message in case.findtext("failure") for case in failing)
    assert all("xxx" in case.findtext("system-out") for case in failing)
    assert "y" not in passing.findtext("system-out").partition("[[")[0]


def test_ctrf_names_are_unique_in_the_run(project):
    project.steps()
    for file, title in (("a", "Cart"), ("b", "Till"), ("c", "Till")):
        project.feature(
            f"Feature: {title}\nScenario: Pay\nGiven ok\nScenario: Only {file}\nGiven ok", f"{file}.feature"
        )
    for file in ("test_a.py", "test_b.py"):
        project.write(file, "def test_pay(): pass")
    project.run("--gherkin-ctrf=r.json")
    assert [test["name"] for test in read_ctrf(project.path / "r.json")["tests"]] == [
        *("Cart: Pay", "Only a", "b.feature: Pay", "Only b", "c.feature: Pay", "Only c"),
        *("test_a.py: test_pay", "test_b.py: test_pay"),
    ]
