"""Generates one suite in the form that each runner needs."""

import random
from dataclasses import dataclass

SCENARIOS_PER_FILE = 20  # ten scenarios, and two outlines of five rows
KINDS = ("given", "when", "then")
VERBS = ("adds", "moves", "counts", "orders", "returns", "checks", "ships", "sorts", "weighs", "packs")
# How each style of pattern takes a number and a quoted word.
PATTERNS = {
    "parse": ("parsers.parse({!r})", "{amount:d}", '"{label}"'),
    "regex": ("parsers.re({!r})", r"(?P<amount>\d+)", '"(?P<label>[^"]*)"'),
    "expression": ("expression({!r})", "{int}", "{string}"),
}


@dataclass(frozen=True)
class Suite:
    scenarios: int = 2000
    definitions: int = 300
    unused_definitions: int = 0  # so many more stand in our step module
    pattern: str = "parse"
    shared_start: bool = False  # definitions differ only in their last words
    target_fixture: bool = False  # every scenario sets one
    shared_fixture: bool = False  # every step takes one
    attachment_bytes: int = 0  # every scenario attaches this much
    # "failed": each scenario fails in its first Then. "undefined": every step has a typing error.
    outcome: str = "passed"

    def text(self, number, amount, label):
        """The text of one definition. Three in four take two arguments."""
        verb, topic = VERBS[number % len(VERBS)], f"topic{number}"
        arguments = f" {amount} items called {label}" if self.takes_arguments(number) else " everything"
        if self.shared_start:
            return f"the user of the shop{arguments} {verb} in {topic}"
        return f"{topic} {verb}{arguments} in the shop"

    def takes_arguments(self, number):
        return number % 4 != 3

    def body(self, number):
        if self.outcome != "failed" or KINDS[number % 3] != "then":
            return "pass"
        return "assert amount == -1" if self.takes_arguments(number) else "assert len(__name__) == -1"

    def write_features(self, folder):
        folder.mkdir(parents=True)
        rng = random.Random(1)

        def steps(kinds, in_outline=False):
            for kind in kinds:
                number = rng.randrange(1, self.definitions // 3) * 3 + KINDS.index(kind)
                values = ("<amount>", '"<label>"') if in_outline else (rng.randrange(10**4), word(rng))
                yield f"    {kind.title()} {self.text(number, *values)}"

        own_steps = ("given", "given", "when", "when", "then", "then")
        for file in range(self.scenarios // SCENARIOS_PER_FILE):
            # Definition 0 is the one that sets a fixture or attaches.
            lines = [f"Feature: Area {file}", "  Background:", f"    Given {self.text(0, file, word(rng))}"]
            lines += steps(["given"])
            for number in range(10):
                lines += [f"  Scenario: Case {number}", *steps(own_steps)]
            for number in range(2):
                lines += [f"  Scenario Outline: Table {number}", *steps(own_steps, in_outline=True)]
                lines += ["    Examples:", "      | amount | label |"]
                lines += [f"      | {rng.randrange(10**4)} | {word(rng)[1:-1]} |" for _ in range(5)]
            if self.outcome == "undefined":
                lines = [line.replace(" shop", " shap") for line in lines]
            write(folder / f"area{file:04}.feature", lines)

    def write_direct(self, root):
        self.write_features(root / "features")
        write(root / "pytest.ini", ["[pytest]"])
        parser, amount, label = PATTERNS[self.pattern]
        lines = ["import os", "from pytest_bdd import given, parsers, then, when"]
        if self.pattern == "expression" or self.attachment_bytes:
            lines.append("from pytest_gherkinreports import attach, expression")
        for number in range(self.definitions + self.unused_definitions):
            text, has_arguments = self.text(number, amount, label), self.takes_arguments(number)
            pattern = parser.format(text) if has_arguments else repr(text)
            target = ", target_fixture='basket'" if number == 0 and self.target_fixture else ""
            attaches = number == 0 and self.attachment_bytes
            body = (
                f"attach(os.urandom({self.attachment_bytes}), 'image/png')" if attaches else self.body(number)
            )
            parameters = ["amount", "label"] * has_arguments + ["shop"] * self.shared_fixture
            lines += [
                f"@{KINDS[number % 3]}({pattern}{target})",
                f"def step{number}({', '.join(parameters)}):",
                f"    {body}",
            ]
        if self.shared_fixture:
            lines += ["import pytest", "@pytest.fixture", "def shop():", "    return {}"]
        write(root / "conftest.py", lines)

    def write_bound(self, root):
        self.write_direct(root)
        for feature in (root / "features").iterdir():
            binding = ["from pytest_bdd import scenarios", f"scenarios('features/{feature.name}')"]
            write(root / f"test_{feature.stem}.py", binding)

    def write_plain(self, root):
        write(root / "pytest.ini", ["[pytest]"])
        for file in range(self.scenarios // SCENARIOS_PER_FILE):
            body = "pass" if self.outcome == "passed" else "assert len(__name__) == -1"
            tests = [f"def test_case{number}():\n    {body}" for number in range(SCENARIOS_PER_FILE)]
            write(root / f"test_area{file:04}.py", tests)

    def write_behave(self, root):
        self.write_features(root / "features")
        lines = ["from behave import given, then, when"]
        for number in range(self.definitions):
            lines += [
                f"@{KINDS[number % 3]}({self.text(number, *PATTERNS['parse'][1:])!r})",
                f"def step{number}(context{', amount, label' if self.takes_arguments(number) else ''}):",
                f"    {self.body(number)}",
            ]
        write(root / "features" / "steps" / "steps.py", lines)

    def write_cucumber_js(self, root, cucumber):
        self.write_features(root / "features")
        lines = [f"const {{ Given, When, Then }} = require({cucumber.as_posix()!r});"]
        for number in range(self.definitions):
            text = self.text(number, *PATTERNS["expression"][1:])
            parameters = "amount, label" if self.takes_arguments(number) else ""
            lines.append(f"{KINDS[number % 3].title()}({text!r}, function ({parameters}) {{}});")
        write(root / "features" / "steps.cjs", lines)


def word(rng):
    return '"' + "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) + '"'


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
