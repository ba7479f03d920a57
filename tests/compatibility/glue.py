"""Our step definitions for each sample of the kit, as the text of a conftest.py."""

from textwrap import dedent, indent

HEADER = """\
import re
from itertools import count
from pathlib import Path

import pytest
from pytest_bdd import step

from pytest_gherkinreports import *

HERE = Path(__file__).parent
LOG = "text/x.cucumber.log+plain"

@pytest.fixture
def world():
    return {}
"""
FAIL = "raise RuntimeError('on purpose')"
SKIP = "pytest.skip('on purpose')"


def function(decorator, body="pass", parameters=""):
    return f"@{decorator}\ndef NAME({parameters}):\n{indent(dedent(body).strip(), '    ')}\n"


def step(pattern, body="pass", parameters="*arguments"):
    source = f"re.compile({pattern!r})" if pattern.startswith("^") else repr(pattern)
    return function(f"step(expression({source}))", body, parameters)


def steps(*patterns):
    return [step(pattern) for pattern in patterns]


def attaches_file(pattern, name, media_type, shown_as=None):
    return step(pattern, f"attach((HERE / {name!r}).read_bytes(), {media_type!r}, {shown_as!r})")


BEFORE, AFTER = function("before_scenario"), function("after_scenario")
BEFORE_ALL, AFTER_ALL = function("before_all"), function("after_all")
PASSES, FAILS = step("a step passes"), step("a step fails", FAIL)
ORDER = step("an order for {string}")
SVG = "attach((HERE / 'cucumber.svg').read_bytes(), 'image/svg+xml')"
RAINBOW = "".join(
    f"\x1b[{colour}m{letter}\x1b[0m"
    for colour, letter in zip((31, 91, 33, 32, 34, 95, 35), "rainbow", strict=True)
)
EVERY_STATUS = [
    *steps("^a step$", "^an ambiguous (.*?)$", "^(.*?) ambiguous step$"),
    step("^a failing step$", FAIL),
    step("^a pending step$", "pending()"),
    step("^a skipped step$", SKIP),
]
CUCUMBERS = [
    step("there are {int} cucumbers", "world['left'] = number", "number, world"),
    step("I eat {int} cucumbers", "world['left'] -= number", "number, world"),
    step("I should have {int} cucumbers", "assert world['left'] == number", "number, world"),
]

GLUE = {
    "all-statuses": EVERY_STATUS,
    "ambiguous": steps("^a (.*?) with (.*?)$", "^a step with (.*?)$"),
    "attachments": [
        step("the string {string} is attached as {string}", "attach(*arguments)"),
        step("the string {string} is logged", "attach(text, LOG)", "text"),
        step("text with ANSI escapes is logged", f"attach('This displays a ' + {RAINBOW!r}, LOG)"),
        step("the following string is attached as {string}:", "attach(docstring, kind)", "kind, docstring"),
        step("an array with {int} bytes is attached as {string}", "attach(bytes(range(n)), kind)", "n, kind"),
        attaches_file(
            "a PDF document is attached and renamed", "document.pdf", "application/pdf", "renamed.pdf"
        ),
        step("a link to {string} is attached", "attach(url, 'text/uri-list')", "url"),
        step("the string {string} is attached as {string} before a failure", f"attach(*arguments)\n{FAIL}"),
    ],
    "backgrounds": [ORDER, *steps("an action", "an outcome")],
    "cdata": steps("I have {int} <![CDATA[cukes]]> in my belly"),
    "data-tables": [
        step("the following table is transposed:", "world['table'] = zip(*datatable)", "datatable, world"),
        step("it should be:", "assert list(map(list, world['table'])) == datatable", "datatable, world"),
    ],
    "data-tables-doc-strings": [
        step(pattern, "assert {datatable[0][0], docstring} == {'hello', 'world'}", "datatable, docstring")
        for pattern in ("a step with a data table a doc string", "a step with a doc string a data table")
    ],
    "data-tables-with-expression": [
        step("a {string} with a table", "assert name and datatable", "name, datatable")
    ],
    "doc-strings-with-expression": [
        step("a {string} with a doc string:", "assert name and docstring", "name, docstring")
    ],
    "doc-strings": [step("a doc string:", "assert docstring", "docstring")],
    "empty": [],
    "examples-tables": [
        *CUCUMBERS,
        step("there are {int} friends", "world['people'] = number + 1", "number, world"),
        step(
            "each person can eat {int} cucumbers", "assert world['left'] // world['people'] == n", "n, world"
        ),
    ],
    "examples-tables-attachment": [
        attaches_file("a JPEG image is attached", "cucumber.jpeg", "image/jpeg"),
        attaches_file("a PNG image is attached", "cucumber.png", "image/png"),
    ],
    "examples-tables-undefined": CUCUMBERS,
    "examples-tables-undefined-multiple": CUCUMBERS,
    "failedish-combinations": EVERY_STATUS,
    "global-hooks": [BEFORE_ALL, BEFORE_ALL, PASSES, FAILS, AFTER_ALL, AFTER_ALL],
    "global-hooks-afterall-error": [
        BEFORE_ALL,
        BEFORE_ALL,
        PASSES,
        AFTER_ALL,
        function("after_all", FAIL),
        AFTER_ALL,
    ],
    "global-hooks-attachments": [
        function("before_all", "attach('Attachment from BeforeAll hook', 'text/plain')"),
        PASSES,
        function("after_all", "attach('Attachment from AfterAll hook', 'text/plain')"),
    ],
    "global-hooks-beforeall-error": [
        BEFORE_ALL,
        function("before_all", FAIL),
        BEFORE_ALL,
        PASSES,
        AFTER_ALL,
        AFTER_ALL,
    ],
    "hooks": [BEFORE, PASSES, FAILS, AFTER],
    "hooks-attachment": [function("before_scenario", SVG), PASSES, function("after_scenario", SVG)],
    "hooks-conditional": [
        function("before_scenario('@passing-hook')"),
        function("before_scenario('@fail-before')", FAIL),
        PASSES,
        function("after_scenario('@fail-after')", FAIL),
        function("after_scenario('@passing-hook')"),
    ],
    "hooks-named": [
        function("before_scenario(name='A named before hook')"),
        PASSES,
        function("after_scenario(name='A named after hook')"),
    ],
    "hooks-skipped": [
        *(BEFORE, function("before_scenario('@skip-before')", SKIP), BEFORE),
        *(step("a normal step"), step("a step that skips", SKIP)),
        *(AFTER, function("after_scenario('@skip-after')", SKIP), AFTER),
    ],
    "hooks-undefined": [BEFORE, AFTER],
    "markdown": [
        step("some TypeScript code:", "assert docstring", "docstring"),
        step("some classic Gherkin:", "assert docstring", "docstring"),
        step(
            "we use a data table and attach something and then {word}",
            "attach(f'We are logging some plain text ({word})', LOG)\nassert datatable and word != 'fail'",
            "word, datatable",
        ),
        step("this might or might not run"),
    ],
    "minimal": [step("I have {int} cukes in my belly", "assert number == 42", "number")],
    "multiple-features": [ORDER],
    "multiple-features-reversed": [ORDER, "def pytest_collection_modifyitems(items):\n    items.reverse()\n"],
    "parameter-types": [
        "parameter_type('flight', '([A-Z]{3})-([A-Z]{3})', lambda start, end: (start, end))\n",
        step("{flight} has been delayed", "assert flight == ('LHR', 'CDG')", "flight"),
    ],
    "pending": [
        *steps("an implemented non-pending step", "an implemented step that is skipped"),
        step("an unimplemented pending step", "pending()"),
    ],
    "pending-exception": [step("an unimplemented pending step", "pending('TODO')")],
    "regular-expression": steps("^a (.*?)(?: and a (.*?))?(?: and a (.*?))?$"),
    "retry": [
        "second, third = count(1), count(1)\n",
        step("a step that always passes"),
        step("a step that passes the second time", "assert next(second) == 2"),
        step("a step that passes the third time", "assert next(third) == 3"),
        step("a step that always fails", FAIL),
    ],
    "retry-ambiguous": steps("an ambiguous step", "an ambiguous step"),
    "retry-pending": [step("a pending step", "pending()")],
    "retry-undefined": [],
    "rules": [
        step("the customer has {int} cents", "world['cents'] = cents", "cents, world"),
        step("there are chocolate bars in stock", "world['bars'] = 1", "world"),
        step("there are no chocolate bars in stock", "world['bars'] = 0", "world"),
        step(
            "the customer tries to buy a {int} cent chocolate bar",
            "world['sold'] = world['bars'] and world['cents'] >= price",
            "price, world",
        ),
        step("the sale should not happen", "assert not world['sold']", "world"),
        step("the sale should happen", "assert world['sold']", "world"),
    ],
    "rules-backgrounds": [ORDER, *steps("an action", "an outcome")],
    "skipped": [*steps("a step that does not skip", "a step that is skipped"), step("I skip a step", SKIP)],
    "skipped-exception": [step("I skip a step", "pytest.skip('skipping')")],
    "skipped-failing-hook": [step("a step that skips", SKIP), function("after_scenario", FAIL)],
    "stack-traces": [step("a step throws an exception", FAIL)],
    "test-run-exception": [step("a step"), "def pytest_runtestloop():\n    raise RuntimeError('Whoops!')\n"],
    "undefined": steps("an implemented step", "a step that will be skipped"),
    "undefined-multiple": steps("an implemented step", "a step that will be skipped"),
    "unknown-parameter-type": [step("{airport} is closed because of a strike", FAIL)],
    "unused-steps": steps("a step that is used", "a step that is not used"),
}


def conftest(sample):
    parts = (part.replace("NAME", f"glue_{number}") for number, part in enumerate(GLUE[sample]))
    return "\n".join((HEADER, *parts))
