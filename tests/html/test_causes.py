import pytest

from pytest_gherkinreports.model.causes import find_causes
from pytest_gherkinreports.model.evidence import Error, Exchange, Frame
from tests.html.models import scenario, step


def failing(message, failure_class="unclassified", line=1, **evidence):
    error = Error("Error", message, failure_class, (Frame("steps.py", line),))
    return scenario("Pay", step(error=error, **evidence))


def groups(*tests):
    return [cause.tests for cause in find_causes(tests)]


@pytest.mark.parametrize(
    "message",
    [
        "HTTPConnectionPool(host='shop', port={port}): Max retries exceeded with url: {path}",
        "Cannot connect to host shop:{port} ssl:default [Connect call failed]",
        "Page.goto: net::ERR_CONNECTION_REFUSED at http://shop:{port}{path}",
        'connection to server at "shop" (::1), port {port} failed: Connection refused',
    ],
)
def test_a_dead_service_is_one_cause_and_another_is_another(message):
    places = [(81, "/cart", 1), (80, "/cart", 1), (80, "/stock", 2)]
    tests = [failing(message.format(port=port, path=path), "transport", line) for port, path, line in places]
    assert groups(*tests) == [[1, 2], [0]]
    assert find_causes(tests)[0].location == "shop:80"


def test_the_failed_request_names_the_server_where_the_error_does_not():
    def refused(url):
        return failing(
            "Connection refused", "transport", exchanges=(Exchange("GET", url, 0, error="refused"),)
        )

    assert groups(refused("http://a/1"), refused("http://b/1"), refused("http://me:***@a/2")) == [[0, 2], [1]]


def test_one_check_is_one_cause_whatever_its_values():
    messages = [("assert 'a' == 4", 1), ("assert 'b' == 7.5", 1), ("assert 'a' == 4", 9)]
    assert groups(*(failing(message, "assertion", line) for message, line in messages)) == [[0, 1], [2]]


def test_other_errors_are_alike_but_for_numbers_and_ids():
    messages = ["order 12 at 0x7f3a is lost", "order 345 at 0x9bcd is lost", "no table 'a'", "no table 'b'"]
    tests = [failing(message, line=line) for line, message in enumerate(messages)]
    assert groups(*tests, scenario("Passes", step())) == [[0, 1], [2], [3]]
    assert find_causes(tests)[0].location == ""
