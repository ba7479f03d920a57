"""Runs built as data, for sizes and contents that a real run would be slow or unable to give."""

import random

from pytest_gherkinreports.formats.files import clear, publish
from pytest_gherkinreports.model.bodies import Body
from pytest_gherkinreports.model.evidence import Attachment, Change, Diff, Error, Exchange, Frame, Statement
from pytest_gherkinreports.model.gherkin import (
    Background,
    DocString,
    Examples,
    Feature,
    GherkinStep,
    Row,
    Rule,
    Scenario,
    Tag,
    pack,
)
from pytest_gherkinreports.model.results import Argument, Attempt, Match, Step, Test
from pytest_gherkinreports.model.run import (
    Definition,
    Ending,
    Environment,
    Hook,
    Product,
    Run,
    RunHook,
    Settings,
)

START = 1_800_000_000 * 10**9
MILLISECOND = 10**6


def run_of(tests, **settings):
    product = Product("pytest-gherkinreports", "1")
    run = Run.begin(Environment(*[product] * 4), Settings(root="/shop", **settings), START)
    for order, test in enumerate(tests):
        test.order = order
        run.tests.append(test)
        if test.scenario:
            name = test.path.removesuffix(".feature").title()
            run.features[test.path] = Feature(test.path, "Feature", name, "", 1, "en", (), "", pack({}))
    run.definitions = {
        str(n): Definition(str(n), f"part {n} is {{int}}", "steps.py", n + 1) for n in range(8)
    }
    end = max((test.last.start + test.last.duration for test in tests), default=START)
    red = any(test.red for test in tests)
    run.end(Ending(end, success=not red, exit_status=int(red)))
    return run


def written(run, path, format_name="html"):
    clear(format_name, path)
    publish(run, format_name, path)
    return path


def scenario(name, *steps, path="cart.feature", line=2, row=None, start=START, worker=""):
    """A test whose outcome follows from its steps."""
    outcome = "failed" if any(step.failing for step in steps) else "passed"
    attempt = Attempt(outcome, start, sum(step.duration for step in steps), list(steps), worker)
    written = Scenario(path, str(line), "Scenario", name, name, "", line, 1, "en", row=row)
    node_id = f"{path}::{name}" + (f"[{row.position}]" if row else "")
    return Test("scenario", node_id, path, [attempt], line=line, scenario=written)


def step(text="ok", error=None, **fields):
    gherkin = GherkinStep("1", "Given ", "Context", text, 3)
    return Step("step", "failed" if error else "passed", gherkin=gherkin, error=error, **fields)


def attachment(data, media_type="application/octet-stream", name=None, **fields):
    return Attachment(Body.of(data), media_type, name, **fields)


def large_run(size, *, error=lambda number: None, one_outline=False):
    """Scenarios of 8 steps, a hundred to a file, on four workers. The last step has error(number)."""
    chance = random.Random(1)
    examples = Examples("Examples", "", "", 12, 1, ("amount",), ())
    clocks = [START] * 4
    tests = []
    for number in range(size):
        steps = [
            step(
                f"part {part} is {number * 8 + part}",
                error(number) if part == 7 else None,
                duration=chance.randrange(9 * MILLISECOND),
                matches=(Match(str(part), (Argument(str(number * 8 + part), 10),)),),
            )
            for part in range(8)
        ]
        steps = [Step("setup", "passed"), *steps, Step("teardown", "passed")]
        when = {"start": clocks[number % 4], "worker": f"gw{number % 4}"}
        if one_outline:
            row = Row(examples, str(number), number + 1, 14 + number, 1, (str(number),))
            tests.append(scenario("Order", *steps, row=row, **when))
        else:
            path = f"area{number // 100}.feature"
            tests.append(scenario(f"Order {number}", *steps, path=path, line=2 + number % 100, **when))
        clocks[number % 4] += tests[-1].last.duration
    return run_of(tests)


def run_with_text_everywhere(text):
    """A run in which every text that the page shows is text(the name of its field)."""
    tags = (Tag("@" + text("tag"), "1", 1, 1),)
    frame = Frame(text("frame path"), 1, text("function"), 1, (text("source"),))
    change = Change(text("change path"), text("change expected"), text("change actual"))
    diff = Diff(text("expected"), text("actual"), ("-" + text("removed"), "+" + text("added")), (change,))
    cause = Error(text("cause type"), text("cause message"), trace=text("trace"))
    error = Error(text("type"), text("message"), text("class"), (frame,), diff=diff, causes=(cause,))
    request = ((text("request header"), text("request value")),), text("request body")
    response = ((text("response header"), text("response value")),), text("response body")
    gherkin = GherkinStep(
        "1",
        text("step keyword"),
        "Context",
        text("argument") + text("step text"),
        3,
        background=Background(text("background keyword"), text("background"), text("background about"), 2),
        table=((text("table cell"),),),
        doc_string=DocString(text("doc string"), 4, text("doc string type")),
    )
    own = GherkinStep("2", "Then ", "Outcome", "filled", 5, template=text("template"))
    steps = [
        Step("before", "passed", hook_id="1", name=text("hook")),
        Step(
            "step",
            "failed",
            gherkin=gherkin,
            matches=(Match("1", (Argument(text("argument"), 0),)),),
            error=error,
            snippet=text("snippet"),
            stdout=text("stdout"),
            stderr=text("stderr"),
            log=text("log"),
            attachments=(
                attachment(text("attached").encode(), text("media type"), text("file name"), is_text=True),
            ),
            exchanges=(
                Exchange(text("method"), text("url"), 0, 0, 500, text("refusal"), *request, *response),
            ),
            statements=(Statement(text("sql"), 0, 0, text("parameters"), text("sql error")),),
            notes=(text("note"),),
            children=(Step("nested", "passed", name=text("nested"), uri=text("called file")),),
        ),
        Step("step", "skipped", gherkin=own, reason=text("step reason")),
    ]
    header = (text("column"),)
    examples = Examples(
        text("examples keyword"), text("examples"), text("examples about"), 6, 1, header, tags
    )
    path = text("path")
    about = Scenario(
        *(path, "1", text("keyword"), text("title"), text("name"), text("about"), 2, 1, "en", tags),
        rule=Rule(text("rule keyword"), text("rule"), text("rule about"), 1, tags),
        row=Row(examples, "1", 1, 8, 1, (text("cell"),)),
    )
    properties = ((text("property"), text("property value")),)
    attempt = Attempt("failed", START, MILLISECOND, steps, text("worker"), text("reason"), False, properties)
    test = Test("scenario", text("id"), path, [attempt], 0, 2, "", about, text("variant"), text("label"))

    run = run_of([test])
    run.settings.root = text("project").replace("/", "")
    feature = text("feature keyword"), text("feature"), text("feature about")
    run.features[path] = Feature(path, *feature, 1, "en", tags, "", pack({}))
    run.definitions = {"1": Definition("1", text("pattern"), text("definition file"), 1)}
    run.hooks = {"1": Hook("1", "before", text("hook file"), 1)}
    run.run_hooks = [RunHook(Step("after_all", "failed", name=text("run hook"), error=cause))]
    products = [Product(text(name), text(f"{name} version")) for name in ("runner", "runtime", "os", "cpu")]
    places = text("host"), text("ci"), "javascript:window.ran=1", text("build"), "", "<img src=x>"
    run.environment = Environment(*products, *places, text("branch"), text("git tag"))
    run.ending.stopped = text("stopped")
    return run
