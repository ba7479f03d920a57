import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest

from tests.support.fixtures import AMBIENT, PLUGINS

from .sample import FILES


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """One real run of the sample project, in a subfolder of its checkout, with every format on."""
    checkout = tmp_path_factory.mktemp("checkout")
    root = checkout / "service"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    summary = checkout / "summary.md"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)} | {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": " ".join(f"-p {name}" for name in PLUGINS),
        "PYTHONUTF8": "1",
        "GITHUB_WORKSPACE": str(checkout),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    options = ["--gherkin-reports=out", "--gherkin-cucumber-json=features-json/{feature}.json"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--gherkin-github", "--gherkin-evidence"],
        cwd=root,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert result.returncode == 1, result.stdout + result.stderr
    return SimpleNamespace(
        report=lambda suffix: root / "out" / f"gherkin-report{suffix}",
        per_feature=root / "features-json",
        summary=summary,
        console=result.stdout,
    )
