"""What was tested: the title, links, and the values that describe the whole run."""

import json

import pytest
from lxml import etree

from pytest_gherkinreports.cli import main
from tests.support import needs

INI = r"""
[pytest]
gherkin_title = Shop <b>acceptance</b>
gherkin_links =
    (SHOP|PAY)-\d+ https://tracker.example/browse/{}
    @issue=(.+)   https://code.example/issues/{1}
"""
CONFTEST = """
import pytest
from pytest_gherkinreports import mask

@pytest.fixture(scope="session", autouse=True)
def describe(record_testsuite_property, metadata):
    record_testsuite_property("build", 4711)
    record_testsuite_property("api_token", "tok-of-the-suite")
    metadata["Customer"] = "id " + mask("known-to-a-worker")
"""


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_values_of_a_run_are_saved_masked(project, workers):
    needs.package("pytest_metadata")
    project.write("pytest.ini", INI)
    project.feature("Feature: A\n @SHOP-1 @issue=a&b @SHOP-1x\n Scenario: 1\n  * ok\n Scenario: 2\n  * ok")
    project.steps(CONFTEST)
    metadata = ["-p", "metadata", "--metadata", "Stage", "blue", "--metadata", "db_password", "pw-of-the-db"]
    outputs = ["--gherkin-json=a.json", "--gherkin-junit=a.xml", "--gherkin-messages=a.ndjson"]
    outputs += ["--gherkin-markdown=a.md", "-o", "gherkin_markdown_detail=all"]
    result = project.run("-n", workers, *metadata, *outputs, "--junitxml=own.xml", subprocess=True)
    assert result.ret == 0

    where = json.loads((project.path / "a.json").read_bytes())["environment"]
    assert where["title"] == "Shop <b>acceptance</b>"
    assert where["properties"] == [["build", "4711"], ["api_token", "***"]]
    assert {"Stage": "blue", "db_password": "***", "Customer": "id ***"}.items() <= dict(
        where["metadata"]
    ).items()
    assert len(where["metadata"]) == len(dict(where["metadata"]))
    assert where["links"] == {
        "@SHOP-1": "https://tracker.example/browse/SHOP-1",
        "@issue=a&b": "https://code.example/issues/a%26b",
    }
    link = "- links: [`@SHOP-1`](<https://tracker.example/browse/SHOP-1>) [`@issue=a&b`]"
    assert link in (project.path / "a.md").read_text(encoding="utf-8")
    value = "//testsuite/properties/property[@name='build']/@value"
    assert etree.parse(project.path / "a.xml").xpath(value) == ["4711"]
    assert workers != "0" or etree.parse(project.path / "own.xml").xpath(value) == ["4711"]
    saved = (project.path / "a.ndjson").read_text(encoding="utf-8")
    assert not any(secret in saved for secret in ("tok-of-the", "pw-of-the", "known-to-a"))

    main([str(project.path / "a.ndjson"), "-o", str(project.path / "b.json")])
    assert (project.path / "b.json").read_bytes() == (project.path / "a.json").read_bytes()


def test_recording_a_value_raises_no_warning(project):
    project.write("test_a.py", "def test_a(record_testsuite_property): record_testsuite_property('build', 7)")
    project.run("-Werror::pytest.PytestWarning", "--gherkin-json=a.json").assert_outcomes(passed=1)
    assert json.loads((project.path / "a.json").read_bytes())["environment"]["properties"] == [["build", "7"]]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("SHOP-.* ftp://tracker.example/{}", "http:// or https://"),
        ("https://tracker.example/{}", "PATTERN URL"),
        ("SHOP-( https://tracker.example/{}", "not a regular expression"),
        ("SHOP-.* https://tracker.example/{1}", "a group that its pattern does not have"),
    ],
)
def test_a_wrong_link_is_a_usage_error(project, line, fault):
    result = project.run("-o", f"gherkin_links={line}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert all(part in result.stderr.str() for part in (line, fault))


def test_nested_metadata_reads_as_a_list(project):
    needs.package("pytest_metadata")
    project.write("test_a.py", "def test_a(): pass")
    nested = '{"Shop": {"regions": ["eu", "us"], "db": {"port": 5432, "password": "pw-of-the-db"}}}'
    metadata = ["--metadata-from-json", nested, "--metadata", "Note", "[draft]"]
    project.run("-p", "metadata", *metadata, "--gherkin-html=a.html", subprocess=True)
    facts = [
        "".join(each.itertext())
        for each in etree.HTML(project.read("a.html")).xpath("//ul[@class='facts']/li")
    ]
    assert {"Shop regions (eu, us), db (port 5432, password ***)", "Note [draft]"} <= set(facts)
    assert any(each.startswith(f"Packages pytest {pytest.__version__}, pluggy ") for each in facts)
