"""The snippets of a run, pasted beside its definitions, match each step exactly once."""

import random
import re

import pytest

from tests.support.reports import run_with_reports
from tests.support.snippets import printed

HEAD = "from pytest_gherkinreports import given, parameter_type, step, then, when\n"


def definitions(code):
    """Each as one line, without its body."""
    found = re.findall(r"(?m)^((?:@.*\n)+)def _(\(.*\)):", code)
    return sorted(" ".join([*decorators.splitlines(), parameters]) for decorators, parameters in found)


def paste(project, existing, code):
    project.write("conftest.py", HEAD + existing + "\n" + code.replace("    pending()", "    pass"))


def feature(*scenarios):
    return "Feature: F\n" + "".join(f"Scenario: S{n}\n{steps}\n" for n, steps in enumerate(scenarios))


@pytest.mark.parametrize(("bound", "options"), [(False, ["-n2"]), (True, [])])
def test_steps_that_are_alike_get_one_definition(project, bound, options):
    existing = '@given("I own 3 pets")\ndef _(): pass\nparameter_type("hue", "red|green")'
    paste(project, existing, "")
    project.ini(gherkin_ambiguous="fail")
    scenarios = [
        "Given it costs 5",
        "Given it costs 5.25",
        "When a list\n| a |",
        "When a list",
        'Then a text\n"""\n"""',
        "Given it rains",
        "* it rains",
        'Given I say "hi"\nThen I say "bye"',
        "Given I own 3 pets\nAnd I own 4 pets",
        "Given a red door (no. 7) at /a in version 1.2.3",
        'Given <who> pays <sum> for "<what>"\nExamples:\n|who|sum|what|\n|amy|1|tea|\n|bob|2.5|a bun|',
        "Then I see <message>\nExamples:\n|message|\n|an error|\n|nothing|",
    ]
    project.feature(feature(*scenarios))
    if bound:
        project.bind()
    reports = run_with_reports(project, *options)
    code = printed(reports.result)
    assert definitions(code) == [
        '@given("I own 4 pets") ()',
        '@given("I say {string}") @then("I say {string}") (text)',
        '@given("it costs {float}") (number)',
        '@given("{word} pays {float} for {string}") (who, sum, what)',
        r'@given(r"a {hue} door \(no. {int}\) at \/a in version 1.2.3") (hue, number)',
        '@step("it rains") ()',
        '@then("I see {}") (message)',
        '@then("a text") (docstring)',
        '@when("a list") (datatable=None)',
    ]
    in_reports = {step.snippet for test in reports.run.tests for step in test.last.steps}
    assert definitions("\n".join(in_reports)) == definitions(code)
    project.write("conftest.py", HEAD + existing + "\n" + code)
    assert run_with_reports(project).statuses("S7") == ["pending", "skipped"]
    paste(project, existing, code)
    project.run().assert_outcomes(passed=14)


def test_a_snippet_spares_the_steps_of_files_that_were_not_collected(project):
    existing = '@given("it costs {int}")\ndef _(price): pass'
    paste(project, existing, "")
    project.feature(feature("Given it costs 5.25"))
    project.feature(feature("Given it costs 5"), "features/b.feature")
    paste(project, existing, printed(project.run("features/a.feature")))
    project.run().assert_outcomes(passed=2)


def test_a_step_that_only_a_call_brings_gets_a_snippet(project):
    existing = 'from pytest_gherkinreports import call\n@given("a call")\ndef _(): call("b.feature")'
    paste(project, existing, "")
    project.feature(feature("Given a call"))
    project.feature(feature("Given 5 (five)\n| a |"), "features/b.feature")
    paste(project, existing, printed(project.run("features/a.feature")))
    project.run().assert_outcomes(passed=2)


def test_a_snippet_matches_a_text_with_a_secret_and_does_not_hold_it(project, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "open sesame now")
    existing = (
        "from pytest_gherkinreports import mask\n"
        '@given("a late secret")\ndef _(): mask("mellon" + "-friend")\n'
        '@when("I open the shop")\ndef _(): pass'
    )
    paste(project, existing, "")
    scenarios = [
        "When I open /reset?token=expired\nAnd I open the shop",
        "When I open /reset?token=unheard",
        "When I connect to postgres://amy:swordfish@db/shop",
        "When I say open sesame now twice",
        'When I type "open sesame now" 3 times',
        "Given a late secret\nWhen I whisper mellon-friend",
        "When I send api_key=k3y-0f-th3-d00r\nThen the log hides k3y-0f-th3-d00r",
        "When I run mysql --password={DB_PASSWORD} (no secret)",
    ]
    project.feature(feature(*scenarios))
    code = printed(project.run())
    assert not re.search(r"expired|unheard|swordfish|sesame|mellon|k3y|\*\*\*", code)
    assert r'@when(r"I open \/reset?token={word}")' in code
    paste(project, existing, code)
    project.run().assert_outcomes(passed=8)


WORDS = ["I", "pay", "pay", "to", "the", "über", "個"]
VALUES = ["5", "-3", "5.25", ".5", "1.2.3", "1E3", "2-1", '"a"', '"a b"', '""', "'c'", '"5"', "it's", "red"]
ODD = [
    "(s)",
    ")",
    "{x}",
    "}",
    "a/b",
    "/",
    "\\",
    '"',
    "'",
    "%s",
    "$",
    ".*",
    "\t",
    "\N{NO-BREAK SPACE}x",
    '\\"',
]
CELLS = [*VALUES, "amy", "bob", "two words", "", r"a\nb", "(", "5px"]
EXISTING = ["I pay {int}", "pay 5", "{string} to", "the {word} pay", "to {float} I"]


def random_scenario(chance, keywords):
    is_outline = chance.random() < 0.3
    pools = [WORDS] * 5 + [VALUES] * 3 + [ODD] + [["<a>", "<class>", '"<a>"']] * 3 * is_outline
    lines = []
    for _ in range(chance.randint(1, 4)):
        pieces = [chance.choice(chance.choice(pools)) for _ in range(chance.randint(1, 3))]
        text = chance.choice([" "] * 5 + ["", "-"]).join(pieces).strip() or "I"
        lines += [f"{chance.choice(keywords)} {text}", chance.choice([""] * 6 + ["| a |", '"""\n"""'])]
    if is_outline:
        rows = [f"| {chance.choice(CELLS)} | {chance.choice(CELLS)} |" for _ in range(3)]
        lines += ["Examples:", "| a | class |", *rows]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(4))
def test_any_snippets_can_be_pasted(project, seed):
    chance = random.Random(seed)
    # No snippet can help a `*` step that fits both an existing @given and the @when that is missing.
    has_stars = seed % 2
    keywords = ["Given", "When", "Then", "And", *["*"] * has_stars]
    decorators = ["step"] if has_stars else ["given", "when", "then", "step"]
    existing = 'parameter_type("hue", "red|green")\n' + "".join(
        f'@{chance.choice(decorators)}("{pattern}")\ndef _(*values): pass\n' for pattern in EXISTING
    )
    paste(project, existing, "")
    for name in "ab":
        scenarios = [f"Given I\n{random_scenario(chance, keywords)}" for _ in range(40)]
        scenarios += [random_scenario(chance, ["*"]) for _ in range(10 * has_stars)]
        project.feature(feature(*scenarios), f"features/{name}.feature")
    result = project.run("--tb=no", *["-n2"] * (seed == 1))
    outcomes = result.parseoutcomes()
    assert outcomes["failed"] >= 80
    paste(project, existing, printed(result))
    project.run("--tb=short").assert_outcomes(passed=outcomes["failed"] + outcomes.get("passed", 0))
