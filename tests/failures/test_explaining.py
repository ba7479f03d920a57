"""Whatever is cut or summed up, a failure keeps what explains it."""

import json
import re
import shlex

import pytest

from pytest_gherkinreports.model.rerun import rerun_command
from tests.formats.checks import read_annotations, read_markdown
from tests.html.models import run_of, scenario, step

from .running import run_cases, saved_run, write_cases
from .test_causes import STATUS_ROWS, STATUS_STEP


def test_the_console_and_both_summaries_list_the_same_causes(project, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    write_cases(project, STATUS_STEP, STATUS_ROWS + "Scenario: Other\n  Given boom\n")
    expected = [
        "- 10 tests, assertion: One check, different values: assert got == wanted at conftest.py:17",
        "  - 7 tests: AssertionError: assert 503 == 200",
        "  - 1 test: AssertionError: assert 500 == 200",
        "  - 1 test: AssertionError: assert 404 == 200",
        "  - 1 test: AssertionError: assert 200 == 403",
        "- 1 test, assertion: AssertionError: assert 1 == 2 at conftest.py:10",
    ]
    # Only pytest's closing line follows, however many tests its own summary lists.
    assert project.run("--tb=no").outlines[-7:-1] == expected
    result = project.run("--tb=no", "--gherkin-markdown=r.md", "--gherkin-github")
    result.stdout.fnmatch_lines(expected, consecutive=True)
    assert "\n".join(expected) in project.read("summary.md").replace("`", "")
    causes = read_markdown(project.path / "r.md").parts["causes", "causes"].replace("`", "")
    assert "\n".join(expected) in re.sub(r", first t\d+", "", causes)
    assert re.findall(r"first (t\d+)", causes) == ["t1", "t2", "t1", "t9", "t10", "t11"]

    # GitHub shows ten, so repeats come last.
    messages = [text for level, _, text in read_annotations(result.stdout.str()) if level == "error"]
    assert len({re.search(r"AssertionError: (.*)", text)[1] for text in messages[:5]}) == 5


def test_many_causes_are_summed_up_on_the_console(project):
    steps = "".join(f"@step('check {n}')\ndef _():\n    assert {n} < 0\n" for n in range(8))
    project.steps(steps)
    project.feature("Feature: F\n" + "".join(f"Scenario: S{n}\nGiven check {n % 8}\n" for n in range(16)))
    assert project.run("--tb=no").outlines[-2] == "- 6 tests with 3 other causes"


@pytest.mark.parametrize("bound", [False, True])
def test_a_failed_row_has_its_values_in_every_format(project, monkeypatch, bound):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    project.steps()
    project.feature("Feature: F\nScenario Outline: Pay\nGiven boom\nExamples:\n| who | sum |\n| Zoë | |")
    if bound:
        project.bind()
    result = project.run("--gherkin-reports=out", "--gherkin-github", "--gherkin-pretty")
    values = 'who = Zoë, sum = ""'
    result.stdout.fnmatch_lines([f"    with {values}"])
    [(_, properties, _)] = read_annotations(result.stdout.str())
    assert values in properties["title"]
    assert values in read_markdown(project.path / "out/gherkin-report.md").entries[0][0]
    for name in (
        "summary.md",
        *(f"out/gherkin-report{end}" for end in (".xml", ".cucumber.json", ".ctrf.json")),
    ):
        assert values in project.read(name).replace('\\"', '"'), name


EVIDENCE = """
    import httpx, sqlite3
    from pytest_gherkinreports import substep

    def answer(request):
        if request.url.path == "/41":
            return httpx.Response(500, text="a frame\\n" * 9000 + "KeyError: 'stock'")
        return httpx.Response(404 if request.url.path.startswith("/none") else 200)

    @when("the shop is busy")
    def busy():
        client = httpx.Client(transport=httpx.MockTransport(answer), base_url="http://shop")
        for path in [*range(1, 42), *(f"none{n}" for n in range(60)), *range(42, 80)]:
            client.get(f"/{path}")
        database = sqlite3.connect(":memory:")
        for number in range(400):
            try:
                database.execute("select nothing" if number == 150 else "select 1")
            except sqlite3.Error:
                pass
        database.close()
        for _ in range(3):
            print("noise\\n" * 20_000)
            with substep("a pause"):
                pass
        print("the reason")
    """


def test_limits_keep_what_explains_a_failure_and_the_reports_show_it(project, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "summary.md"))
    options = "--gherkin-evidence", "--gherkin-markdown=r.md", "--gherkin-github"
    run_cases(project, EVIDENCE, *options, feature="Scenario: S\nWhen the shop is busy\nThen boom")
    busy = next(each for each in saved_run(project).tests[0].last.steps if each.gherkin)
    assert len(busy.exchanges) == 75
    assert [each.sql for each in busy.statements if each.error] == ["select nothing"]
    assert (
        "This step had 400 SQL statements; only the first 100 and the last 100 are kept, "
        "and 1 between them that failed."
    ) in busy.notes
    start, missing, end = re.split(r"\n\[… ([\d,]+) characters cut …\]\n", busy.stdout)
    assert end.endswith("the reason\n")
    assert len(start + end) + int(missing.replace(",", "")) == 3 * 120_001 + len("the reason\n")

    error = read_markdown(project.path / "r.md").parts["error", "t1"]
    for text in (error, project.read("summary.md")):
        assert "Failed request, in When the shop is busy" in text
        assert "GET http://shop/41 → 500" in text
        assert "KeyError: 'stock'" in text
        assert "select nothing" in text


def test_each_attempt_has_its_own_class_in_markdown(project):
    project.steps(
        "errors = [KeyError(), ConnectionError()]\n@step('odd')\ndef odd():\n    raise errors.pop()"
    )
    project.feature("Feature: F\nScenario: S\nGiven odd")
    project.run("--gherkin-retry=1", "--gherkin-markdown=r.md")
    assert re.findall(r'begin (test|attempt) .*class="(\w+)"', project.read("r.md")) == [
        ("test", "unclassified"),
        ("attempt", "transport"),
    ]


@pytest.mark.parametrize(
    ("start", "arguments", "command"),
    [
        (".", ["shop"], "pytest shop/features/a.feature::Pay"),
        ("shop/features", [], "pytest a.feature::Pay"),
        (".", ["-c", "shop/ci.ini", "shop"], "pytest -c shop/ci.ini shop/features/a.feature::Pay"),
    ],
)
def test_the_rerun_command_works_from_where_the_run_started(project, monkeypatch, start, arguments, command):
    project.write("shop/pytest.ini", "[pytest]")
    project.write("shop/ci.ini", "[pytest]")
    project.steps().rename(project.path / "shop/conftest.py")
    project.feature(
        "Feature: F\nScenario: Pay\nGiven boom\nScenario: Fine\nGiven ok", "shop/features/a.feature"
    )
    monkeypatch.chdir(project.path / start)
    project.run(*arguments, f"--gherkin-json={project.path}/r.json")
    assert json.loads(project.read("r.json"))["tests"][0]["rerun"] == command
    project.run(*shlex.split(command)[1:]).assert_outcomes(failed=1)


@pytest.mark.parametrize(
    ("name", "started_in", "command"),
    [
        ("Pay", "", "pytest cart.feature::Pay"),
        ("It's <free> & fun", "C:\\work", '''pytest "shop/cart.feature::It's <free> & fun"'''),
        ('Pay "5%" of $x', "", "pytest cart.feature:2"),
        ("Pay", "D:\\", "pytest C:/work/shop/cart.feature::Pay"),
    ],
)
def test_a_run_on_windows_has_a_command_for_its_shells(name, started_in, command):
    run = run_of([scenario(name, step())], started_in=started_in)
    run.settings.root = "C:\\work\\shop"
    assert rerun_command(run, run.tests[0]) == command
