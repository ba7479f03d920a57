"""Measures the runners side by side: python tests/benchmarks/run.py [GROUP...]

It needs Linux or macOS, the dependency group `benchmark`, and for cucumber-js `npm ci` in tests/node.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from suites import PATTERNS, Suite

CUCUMBER = Path(__file__).resolve().parents[1] / "node" / "node_modules" / "@cucumber" / "cucumber"
PYTEST = [sys.executable, "-m", "pytest", "-q"]
WITH_BDD = [*PYTEST, "-p", "pytest-bdd"]
WITH_US = [*WITH_BDD, "-p", "gherkinreports"]
NEIGHBOURS = ["-p", "playwright", "-p", "asyncio"]
FOUR_REPORTS = [
    "--gherkin-junit=out/report.xml",
    "--gherkin-cucumber-json=out/report.json",
    "--gherkin-messages=out/report.ndjson",
    "--gherkin-html=out/report.html",
]


@dataclass
class Case:
    name: str
    write: Callable[[Path], None]
    command: list[str]
    exit_code: int = 0
    seconds: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)

    def measure(self, folder):
        """CPU time of the process with its children, and the peak memory of the largest of them."""
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        for setting in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
            environment.pop(setting, None)
        with (folder / "console.txt").open("wb") as console:
            process = subprocess.Popen(
                self.command, cwd=folder, env=environment, stdout=console, stderr=subprocess.STDOUT
            )
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != self.exit_code:
            sys.exit(f"{self.name} failed:\n{(folder / 'console.txt').read_text(errors='replace')[-3000:]}")
        self.seconds.append(usage.ru_utime + usage.ru_stime)
        self.megabytes.append(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def direct(name, suite, *options):
    return Case(name, suite.write_direct, [*WITH_US, *FOUR_REPORTS, *options], int(suite.outcome != "passed"))


def floor(name, suite, *options):
    command = [*PYTEST, "--junitxml=out/report.xml", *options]
    return Case(name, suite.write_plain, command, int(suite.outcome != "passed"))


def behave(name, suite):
    reports = ["--junit", "-f", "json", "-o", "report.json", "-f", "progress"]
    return Case(
        name, suite.write_behave, [sys.executable, "-m", "behave", *reports], int(suite.outcome != "passed")
    )


def runners():
    suite = Suite()
    yield behave("behave, JSON and JUnit", suite)
    yield direct("direct scenarios, four reports", suite)
    yield direct("the same, with --cache-clear", suite, "--cache-clear")
    yield direct("Cucumber Expressions and a fixture", Suite(pattern="expression", shared_fixture=True))
    yield floor("empty pytest functions, --junitxml", suite)
    if CUCUMBER.exists():
        formats = ("junit:r.xml", "json:r.json", "message:r.ndjson", "html:r.html")
        command = ["node", str(CUCUMBER / "bin" / "cucumber.js"), *(f"--format={each}" for each in formats)]
        yield Case("cucumber-js, four reports", partial(suite.write_cucumber_js, cucumber=CUCUMBER), command)


def neighbours():
    yield floor("empty pytest functions, with the two plugins", Suite(), *NEIGHBOURS)
    yield direct("direct scenarios, with the two plugins", Suite(), *NEIGHBOURS)


def red(outcome):
    suite = Suite(scenarios=1000, outcome=outcome)
    yield behave(f"behave, all {outcome}", suite)
    yield direct(f"direct scenarios, all {outcome}", suite)
    yield direct("the same, with the two plugins", suite, *NEIGHBOURS)
    if outcome == "failed":
        yield floor("pytest functions that fail, with the two plugins", suite, *NEIGHBOURS)


def step_module():
    """The green runs show what it costs merely to have the definitions."""
    for outcome in ("passed", "failed"):
        for unused in (0, 2700):
            suite = Suite(scenarios=1000, unused_definitions=unused, outcome=outcome)
            yield direct(f"{suite.definitions + unused:,} definitions, all {outcome}", suite)


def bound():
    write = Suite().write_bound
    yield Case("bound scenarios, four reports", write, [*WITH_US, *FOUR_REPORTS])
    yield Case(
        "pytest-bdd alone, JUnit and JSON", write, [*WITH_BDD, "--junitxml=r.xml", "--cucumberjson=r.json"]
    )


def scenarios():
    yield direct("2,000 scenarios", Suite())
    yield direct("20,000 scenarios", Suite(scenarios=20_000))
    yield direct("2,000 with target_fixture", Suite(target_fixture=True))
    yield direct("20,000 with target_fixture", Suite(scenarios=20_000, target_fixture=True))
    yield floor("20,000 empty pytest functions", Suite(scenarios=20_000))


def definitions(pattern, shared_start):
    for count in (300, 3000):
        name = f"{count:,} {pattern} definitions{', shared first words' if shared_start else ''}"
        yield direct(name, Suite(definitions=count, pattern=pattern, shared_start=shared_start))


def attachments(*options):
    for name, size in (("no attachments", 0), ("2,000 attachments of 500 KB", 500_000)):
        yield direct(" ".join((name, *options[-1:])), Suite(attachment_bytes=size), *options)


def idle():
    yield Case("plain tests, pytest-bdd alone", Suite().write_plain, WITH_BDD)
    yield Case("plain tests, with this plugin", Suite().write_plain, WITH_US)


# Each group is a list of comparisons. The first case of a comparison is its baseline.
GROUPS = {
    "runners": [runners()],
    "neighbours": [neighbours()],
    "red": [red("failed")],
    "step-module": [step_module()],
    "undefined": [red("undefined")],
    "bound": [bound()],
    "scenarios": [scenarios()],
    "definitions": [definitions(pattern, shared) for pattern in PATTERNS for shared in (False, True)],
    "attachments": [attachments(), attachments("-p", "xdist", "-n2")],
    "idle": [idle()],
}


def compare(cases, rounds):
    """The cases take turns, so that a busy moment of the machine falls on all of them."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(cases))]
        for case, folder in zip(cases, folders, strict=True):
            case.write(folder)
        for _ in range(1 + rounds):
            for case, folder in zip(cases, folders, strict=True):
                case.measure(folder)
    # The first round compiles the suite's Python files and fills pytest's cache, and does not count.
    medians = [statistics.median(case.seconds[1:]) for case in cases]
    for case, seconds in zip(cases, medians, strict=True):
        spread = f"{min(case.seconds[1:]):.1f}–{max(case.seconds[1:]):.1f}"
        figures = (f"{seconds:.2f}", spread, f"{seconds / medians[0]:.2f}", f"{max(case.megabytes[1:]):.0f}")
        print(f"| {case.name} | {' | '.join(figures)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--rounds", type=int, default=3, help="how many measurements each median is of")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"unknown group: {', '.join(sorted(unknown))}")
    for group in arguments.groups or GROUPS:
        print(f"\n| {group} | CPU s | Range | Ratio | Peak MB |\n|---|--:|--:|--:|--:|")
        for cases in GROUPS[group]:
            compare(list(cases), arguments.rounds)


if __name__ == "__main__":
    main()
