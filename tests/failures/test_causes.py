"""Failed tests are grouped by cause, and a group's title is true of each."""

import json
import socket

import pytest

from pytest_gherkinreports.model.causes import find_causes, fingerprint
from pytest_gherkinreports.model.evidence import Error, Exchange, Frame
from tests.html.models import scenario, step
from tests.support.browsers import use_system_chromium
from tests.support.needs import package

from .running import run_cases, saved_run

STATUS_STEP = """
    @then(parsers.parse("{got:d} is {wanted:d}"))
    def status(got, wanted):
        assert got == wanted
    """
STATUS_ROWS = (
    "Scenario Outline: Status\n  Then <got> is <wanted>\n  Examples:\n  | got | wanted |\n"
    + "".join(
        f"  | {got} | {wanted} |\n" for got, wanted in [(500, 200), *[(503, 200)] * 7, (404, 200), (200, 403)]
    )
)


def named_groups(project):
    tests = saved_run(project).tests
    return {
        cause.headline: sorted(tests[number].scenario.name for number in cause.tests)
        for cause in find_causes(tests)
    }


@pytest.fixture
def dead_ports(monkeypatch):
    """Two ports that are bound, so that nothing else can listen on them."""
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        yield first.getsockname()[1], second.getsockname()[1]


@pytest.mark.parametrize("bound", [False, True])
def test_one_check_is_one_family_with_its_distinct_failures_counted(project, bound):
    if bound:
        project.bind()
    run_cases(project, STATUS_STEP, feature=STATUS_ROWS)
    [cause] = find_causes(saved_run(project).tests)
    assert cause.headline == "One check, different values: assert got == wanted"
    assert [(each.headline.removeprefix("AssertionError: "), len(each.tests)) for each in cause.failures] == [
        ("assert 503 == 200", 7),
        ("assert 500 == 200", 1),
        ("assert 404 == 200", 1),
        ("assert 200 == 403", 1),
    ]


@pytest.mark.parametrize(
    ("actual", "words"),
    [
        ("{'n': 3, 'price': 5}", "n should be absent, but is 3 (first of 2 differences)"),
        ("{}", "price is missing, expected 4"),
        ("dict.fromkeys(range(500), 1)", "[0] should be absent, but is 1 (first of many differences)"),
    ],
)
def test_a_headline_words_the_first_difference(project, actual, words):
    project.steps(f"@step('it is checked')\ndef checked(): assert {actual} == {{'price': 4}}")
    project.feature("Feature: F\n  Scenario: S\n    Then it is checked")
    project.run("--gherkin-json=r.json")

    assert json.loads(project.read("r.json"))["causes"][0]["headline"] == f"AssertionError: {words}"


def test_errors_that_only_read_alike_stay_apart(project):
    source = """
        import asyncio

        def fail_in_a_group(error):
            async def fail():
                raise error
            async def both():
                async with asyncio.TaskGroup() as group:
                    group.create_task(fail())
            asyncio.run(both())

        def wrap(error):
            raise RuntimeError("no cart") from error

        def expect_ok(status):
            assert status == 200, "wrong status"

        @case
        def stock():
            fail_in_a_group(ValueError("no stock"))
        @case
        def price():
            fail_in_a_group(ValueError("no price"))
        @case
        def order():
            {}["id"]
        @case
        def customer():
            {}["id"]
        @case
        def wrapped_key():
            wrap(KeyError())
        @case
        def wrapped_index():
            wrap(IndexError())
        @case
        def down():
            expect_ok(503)
        @case
        def missing():
            expect_ok(404)
        """
    run_cases(project, source)
    assert [(cause.headline, len(cause.failures)) for cause in find_causes(saved_run(project).tests)] == [
        ("AssertionError: wrong status (assert … == 200)", 2),
        ("ExceptionGroup of ValueError: no stock", 1),
        ("ExceptionGroup of ValueError: no price", 1),
        ("KeyError: 'id'", 1),
        ("KeyError: 'id'", 1),
        ("RuntimeError: no cart, from KeyError", 1),
        ("RuntimeError: no cart, from IndexError", 1),
    ]


def test_a_dead_server_is_one_cause_whichever_client_called_it(project, dead_ports):
    for name in ("requests", "httpx", "aiohttp"):
        package(name)
    source = """
        import asyncio, socket, urllib.request, aiohttp, httpx, requests

        async def by_aiohttp(url):
            async with aiohttp.ClientSession() as session:
                await session.get(url)

        async def by_async_httpx(url):
            async with httpx.AsyncClient(verify=False) as client:
                await client.get(url)

        CLIENTS = {
            "requests": requests.get,
            "httpx": lambda url: httpx.get(url, verify=False),
            "urllib": urllib.request.urlopen,
            "aiohttp": lambda url: asyncio.run(by_aiohttp(url)),
            "async-httpx": lambda url: asyncio.run(by_async_httpx(url)),
        }

        @given(parsers.parse("{client} calls {port:d}"))
        def call(client, port):
            CLIENTS[client](f"http://127.0.0.1:{port}/{client}")
        """
    clients = ["aiohttp", "async-httpx", "httpx", "requests", "urllib"]
    feature = "".join(
        f"Scenario: {client} {port}\n  Given {client} calls {port}\n"
        for client in clients
        for port in dead_ports
    )
    run_cases(project, source, feature=feature, subprocess=True)
    assert named_groups(project) == {
        f"Calls to 127.0.0.1:{port} failed": [f"{client} {port}" for client in clients] for port in dead_ports
    }


def test_no_server_is_named_that_was_never_called(project, dead_ports):
    for name in ("sqlalchemy", "psycopg", "requests"):
        package(name)
    first, second = dead_ports
    source = f"""
        import psycopg, requests, sqlalchemy

        @case
        def orders():
            sqlalchemy.create_engine("postgresql+psycopg://me:pw@127.0.0.1:{first}/a").connect()
        @case
        def stock():
            sqlalchemy.create_engine("postgresql+psycopg://me:pw@127.0.0.1:{second}/a").connect()
        @case
        def driver():
            psycopg.connect(host="127.0.0.1", port={second})
        @case
        def file(tmp_path):
            sqlalchemy.create_engine(f"sqlite:///{{tmp_path}}/no/such.db").connect()
        @case
        def proxy(monkeypatch):
            monkeypatch.delenv("no_proxy")
            monkeypatch.delenv("NO_PROXY", raising=False)
            requests.get("http://127.0.0.1:{first}/", proxies={{"http": "http://127.0.0.1:{second}"}})
        @case
        def said():
            raise ConnectionError("see https://manual.example/errors")
        """
    errors = run_cases(project, source, subprocess=True)
    assert {name: error.server.removeprefix("127.0.0.1:") for name, error in errors.items()} == {
        "orders": str(first),
        **dict.fromkeys(["stock", "driver", "proxy"], str(second)),
        **dict.fromkeys(["file", "said"], ""),
    }


def failing(message, failure_class="unclassified", line=1, server="", **evidence):
    error = Error("Error", message, failure_class, (Frame("steps.py", line),), server=server)
    return scenario("Pay", step(error=error, **evidence))


def groups(*tests):
    return [cause.tests for cause in find_causes(tests)]


@pytest.mark.parametrize(
    "message",
    [
        "HTTPConnectionPool(host='shop', port={port}): Max retries exceeded with url: {path}",
        "Page.goto: net::ERR_CONNECTION_REFUSED at http://shop:{port}{path}",
        "connect ECONNREFUSED 127.0.0.1:{port}",
    ],
)
def test_without_a_recorded_server_two_in_the_messages_stay_apart(message):
    places = [(81, "/cart", 1), (80, "/cart", 1), (80, "/stock", 2)]
    tests = [failing(message.format(port=port, path=path), "transport", line) for port, path, line in places]
    assert groups(*tests) == [[1, 2], [0]]


def test_without_a_recorded_server_the_failed_request_names_it():
    def refused(url):
        return failing("Refused", "transport", exchanges=(Exchange("GET", url, 0, error="refused"),))

    assert groups(refused("http://a/1"), refused("http://b/1"), refused("http://me:***@a/2")) == [[0, 2], [1]]


def test_each_element_that_playwright_waited_for_is_a_cause():
    def timed_out(locator, line):
        log = f'Call log:\n  - waiting for locator("{locator}")'
        return failing(f"Locator.click: Timeout 50ms exceeded.\n{log}", line=line)

    pay, cart = find_causes([timed_out("#pay", 1), timed_out("#cart", 1), timed_out("#pay", 2)])
    assert (pay.tests, cart.tests) == ([0, 2], [1])
    assert pay.headline == 'Error: Locator.click: Timeout 50ms exceeded. (waiting for locator("#pay"))'


def test_another_runners_values_are_told_apart():
    def jest(got):
        error = Error(
            "Error", f"expect(received).toBe(expected)\n\nExpected: 200\nReceived: {got}", "assertion"
        )
        return scenario("Pay", step(error=error))

    [cause] = find_causes([jest(503), jest(404), jest(404)])
    assert cause.headline == "Error: expect(received).toBe(expected) (Expected: 200; Received: …)"
    assert [each.tests for each in cause.failures] == [[1, 2], [0]]


def test_a_refused_statement_is_one_cause_in_any_step():
    messages = ["no table 'a'", "no table 'b'", "no table 'a'"]
    tests = [failing(message, "db_statement", line) for line, message in enumerate(messages)]
    assert groups(*tests, scenario("Passes", step())) == [[0, 2], [1]]
    assert find_causes(tests)[0].location == ""


def test_thousands_of_failures_come_down_to_their_few_causes():
    def name(number):
        return "".join(chr(ord("k") + int(digit)) for digit in str(number))

    tests = [failing(f"order {number} at 0x7f{number} is lost") for number in range(1000)]
    tests += [failing(f"user {name(number)} is unknown", line=2) for number in range(999)]
    tests.append(failing("the disk is full"))
    assert [(cause.headline, len(cause.tests)) for cause in find_causes(tests)] == [
        ("Error: order … at 0x… is lost", 1000),
        ("Error: user … is unknown", 999),
        ("Error: the disk is full", 1),
    ]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("assert 503 == 200", "assert 503 == 200", True),
        ("assert 503 == 200", "assert 500 == 200", False),
        ("no table 'a'", "no table 'b'", False),
        ("order 81234 of 2026-01-02T10:11:12.5", "order 99871 of 2026-01-03T09:00:01.75", True),
        ("no /tmp/pytest-7/3fa85f64-5717-4562", "no /tmp/pytest-12/9bc11e02-aaaa-1b2c", True),
        ("<Cart object at 0x7f3a> took 1.52 s", "<Cart object at 0x9bcd> took 3 s", True),
    ],
)
def test_a_fingerprint_outlasts_lines_ids_and_times(first, second, same):
    assert (fingerprint(failing(first, line=1)) == fingerprint(failing(second, line=9))) is same


def test_a_fingerprint_knows_the_host_but_not_a_random_port():
    one, same, other = (failing("No", "transport", server=name) for name in ("a:40001", "a:51234", "b:40001"))
    assert fingerprint(one) == fingerprint(same) != fingerprint(other)
    assert fingerprint(scenario("Passes", step())) == ""


def test_playwrights_own_errors_name_their_element_and_their_server(project, dead_ports):
    source = f"""
        from playwright.sync_api import expect

        def click(page, selector):
            page.locator(selector).click(timeout=50)

        @case
        def pay(page):
            click(page, "#pay")
        @case
        def cart(page):
            click(page, "#cart")
        @case
        def total(page):
            expect(page.locator("#total")).to_be_visible(timeout=50)
        @case
        def visit(page):
            page.goto("http://127.0.0.1:{dead_ports[0]}/cart")
        """
    run_cases(project, source, *use_system_chromium(project), subprocess=True)
    titles = {names[0]: title for title, names in named_groups(project).items()}
    assert titles.pop("visit").startswith(f"Calls to 127.0.0.1:{dead_ports[0]} failed")
    assert [name for name, title in titles.items() if f'locator("#{name}")' in title] == [
        "pay",
        "cart",
        "total",
    ]
