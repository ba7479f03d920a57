"""Under a locale that is not UTF-8, as on most Windows machines."""

import os
import subprocess
import sys

import pytest

from tests.formats.checks import read_annotations
from tests.support import needs

FEATURE = (
    "Feature: Menu\nScenario: Café crème\nGiven boom\nScenario: Fine\nGiven ok\nScenario: Борщ\nGiven boom"
)


@pytest.fixture
def run_in_cp1252(project, tmp_path):
    made = subprocess.run(
        [needs.program("localedef"), "-f", "CP1252", "-i", "en_US", tmp_path / "en_US.CP1252"]
    )
    needs.need(made.returncode == 0, "the sources of locales")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    environment |= {"LOCPATH": str(tmp_path), "LC_ALL": "en_US.CP1252", "PYTHONUTF8": "0"}

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "--tb=no", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, timeout=300).stdout

    project.steps()
    project.feature(FEATURE)
    return run


def test_annotations_are_utf8(run_in_cp1252):
    output = run_in_cp1252("--gherkin-github")
    assert "::Café crème".encode("cp1252") in output
    titles = [each["title"] for _, each, _ in read_annotations(output.decode(errors="replace"))]
    assert [title.partition(" (")[0] for title in titles] == ["Menu: Café crème", "Menu: Борщ"]
