"""Pastes the snippets for folders of feature files, and checks that every scenario then passes.

python tests/benchmarks/snippets.py FOLDER... [-n WORKERS]
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Other projects' tags, such as @skip, must not keep a scenario from running.
CONFTEST = "def pytest_bdd_apply_tag(tag, function):\n    return True\n\n\n"


def run_pytest(project, workers):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-rN", "--continue-on-collection-errors"]
    plugins = ["--disable-plugin-autoload", "-p", "pytest-bdd", "-p", "gherkinreports", "-p", "xdist"]
    return subprocess.run(
        [*command, *plugins, f"-n{workers}"],
        cwd=project,
        env={**os.environ, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    ).stdout


def check(folder, workers):
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        for number, path in enumerate(sorted(folder.rglob("*.feature"))):
            shutil.copy(path, project / f"file_{number}.feature")
        (project / "pytest.ini").touch()
        (project / "conftest.py").write_text(CONFTEST)
        before = run_pytest(project, workers)
        code = re.search(r"(?s)snippets for undefined steps -+\n(.*?)\n-+ scenarios", before)[1]
        (project / "conftest.py").write_text(CONFTEST + code.replace("    pending()", "    pass"), "utf-8")
        after = run_pytest(project, workers)
    steps = re.search(r"(?m)^\d+ steps? .*", after)[0]
    print(f"{folder.name}: {code.count('    pending()')} snippets; {steps}")
    print(f"  before: {before.splitlines()[-1]}\n  after:  {after.splitlines()[-1]}", flush=True)
    return re.fullmatch(r"(\d+) steps? \(\1 passed\)", steps) is not None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-n", type=int, default=0, dest="workers")
    arguments = parser.parse_args()
    results = [check(folder, arguments.workers) for folder in arguments.folders]
    sys.exit(not all(results))
