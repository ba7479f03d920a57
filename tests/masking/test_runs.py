"""Secrets that only a real run shows: in pytest's explanations, passing variables and the ids of tests."""

import json
import re

import pytest

from pytest_gherkinreports.model.identity import identities
from tests.failures.running import run_cases, saved_run
from tests.masking.test_planted import LEAK, decoded

ASSERTIONS = """
    import http.cookies, os, types, unittest
    from unittest import mock
    import httpx, requests
    from pytest_gherkinreports import mask

    def secret(name, times=3):
        return "jx7qz"[::-1] * times + name

    def jar_of(kind, times=3):
        jar = kind()
        for number in range(4):
            jar.set(f"name{number}", secret(f"A{number}", times), domain="shop.test")
        return types.SimpleNamespace(cookies=jar)

    @case
    def jar_of_requests():
        response = jar_of(requests.cookies.RequestsCookieJar)
        assert "csrftoken" in response.cookies

    @case
    def jar_of_httpx():
        response = jar_of(httpx.Cookies)
        assert "csrftoken" in response.cookies

    @case
    def jar_cut_within_values():
        found = jar_of(httpx.Cookies, 17).cookies
        assert not found

    @case
    def jar_of_the_standard_library():
        found = http.cookies.SimpleCookie({"a": secret("B"), "b": secret("C")})
        assert "csrftoken" in found

    @case
    def jar_as_a_dict():
        response = jar_of(httpx.Cookies)
        assert dict(response.cookies) == {}

    @case
    def one_cookie():
        response = jar_of(httpx.Cookies)
        assert response.cookies.get("name1") == "other"

    @case
    def compared():
        body = {"access_token": secret("D", 12)}
        assert body["access_token"] == "other"

    @case
    def compared_on_the_right():
        user = types.SimpleNamespace(api_key=secret("E"))
        assert "other" == user.api_key.strip()

    @case
    def compared_with_another():
        token, got = secret("F"), secret("G")[3:]
        assert got == token, "not the same"

    @case
    def compared_over_lines():
        headers = {"Authorization": "Bearer " + secret("H")}
        assert (
            headers.get("Authorization")
            == "Bearer other"
        )

    @case
    def compared_after_a_colon():
        token = secret("U", 9)
        if token: assert token == "other"

    @case
    def compared_over_many_lines():
        body = {"token": secret("V", 9)}
        assert body["token"] == (
            "a"
            "b"
            "c"
            "d"
            "e"
            "f"
        )

    @case
    def compared_in_a_conjunction():
        token = secret("W", 9)
        assert token and token == "other"

    @case
    def compared_in_a_list():
        tokens = [secret("X", 9), secret("Y", 9)[2:]]
        assert tokens == []

    @case
    def compared_as_bytes():
        password = secret("I").encode()
        assert password == b"other"

    @case
    def plain_word():
        password = "hsifdrows"[::-1]
        assert password == "other"

    @case
    def by_unittest():
        token = secret("J", 30)
        unittest.TestCase().assertEqual(token, "other")

    @case
    def not_none():
        token = secret("K", 60)
        assert token is None

    @case
    def measured():
        token = secret("L")
        assert len(token) == 5

    @case
    def its_method():
        token = secret("M")
        assert token.startswith("ey")

    @case
    def passed_on():
        log_in, password = lambda *_: 401, secret("N")
        assert log_in("ann@example.org", password) == 200

    @case
    def passed_on_for_a_result():
        fetch, token = lambda _: types.SimpleNamespace(state="order-4711"), secret("S")
        assert fetch(token).state == "order-4712"

    @case
    def among_others():
        user, password = "ann", secret("T")
        assert (user, password) == ("ann", "other")

    @case
    def through_a_session():
        session = types.SimpleNamespace(find=lambda _: None)
        order = "a1b2" + "c3d4"
        assert session.find(order)

    @case
    def set_for_a_moment():
        with mock.patch.dict(os.environ, API_TOKEN=secret("O")):
            raise ValueError(os.environ["API_TOKEN"])

    @case
    def set_and_deleted():
        os.environ["DB_URL"] = f"postgres://app:{secret('P')}@db"
        del os.environ["DB_URL"]
        raise ValueError(secret("P"))

    @case
    def in_a_replaced_environment(monkeypatch):
        monkeypatch.setattr(os, "environ", {"PORT": 8080, 1: None, "API_TOKEN": secret("Q")})
        raise ValueError(secret("Q"))

    @case
    def given_as_a_view():
        mask({"a": secret("R")}.values())
        raise ValueError(secret("R"))

    @case
    def about_a_token():
        token = types.SimpleNamespace(scope="orders:read")
        assert token.scope == "orders:write"

    @case
    def a_name_in_quotes():
        body = ["error-4711"]
        assert "access_token" in body
"""


@pytest.mark.parametrize("options", [[], ["-vv"]], ids=["shortened", "verbose"])
def test_failures_hold_no_secret_and_still_explain(project, options):
    errors = run_cases(project, ASSERTIONS, *options, subprocess=True)

    saved = b"\n".join(decoded((project.path / "run.ndjson").read_bytes())).decode("latin-1")
    assert [name for name, error in errors.items() if re.search(f"{LEAK}|swordfish", repr(error))] == []
    assert not re.search(f"{LEAK}|swordfish", saved)
    assert errors["compared"].message.startswith("assert '***' == 'other'")
    assert (errors["compared"].diff.expected, errors["compared"].diff.actual) == ("'other'", "'***'")
    assert "<Cookie name0=*** for shop.test" in errors["jar_of_httpx"].message
    assert "'ann@example.org', '***'" in errors["passed_on"].message
    assert errors["passed_on_for_a_result"].message.startswith("assert 'order-4711' == 'order-4712'")
    assert "***" not in repr(
        [errors[name] for name in ("about_a_token", "a_name_in_quotes", "through_a_session")]
    )


TWINS = """
    Feature: Keys
      Scenario: Open with Tr0ub4dor-1
        Given ok
      Scenario: Open with Tr0ub4dor-2
        Given ok
      Scenario Outline: Send
        Given I send <word>
        Examples:
          | word       |
          | c0rrect-h1 |
          | c0rrect-h2 |
"""
TWIN_STEPS = """
    from pytest_gherkinreports import mask

    mask(["Tr0ub4dor-1", "Tr0ub4dor-2"])

    @step(parsers.parse("I send {word}"))
    def send(word):
        print(f"password={word}")
"""
PLAIN_TWINS = """
    import pytest

    @pytest.mark.parametrize("key", ["Tr0ub4dor-1", "Tr0ub4dor-2"])
    def test_open(key):
        pass
"""


@pytest.mark.parametrize("options", [[], ["-n2"]], ids=["serial", "xdist"])
@pytest.mark.parametrize("bound", [False, True], ids=["direct", "bound"])
def test_tests_that_differ_only_in_a_secret_stay_apart(project, options, bound):
    feature = project.feature(TWINS)
    project.steps(TWIN_STEPS)
    binding = f"\n    from pytest_bdd import scenarios\n    scenarios({str(feature)!r})" if bound else ""
    project.write("test_plain.py", PLAIN_TWINS + binding)

    project.run("--gherkin-ctrf=run.ctrf.json", "--gherkin-messages=run.ndjson", *options, subprocess=True)
    project.run("--gherkin-messages=second.ndjson", "-k", "Tr0ub4dor-2 or h2 or 1.2", subprocess=True)

    ids = [test["testId"] for test in json.loads(project.read("run.ctrf.json"))["results"]["tests"]]
    assert len(set(ids)) == 6
    assert "tr0ub4dor" not in project.read("run.ndjson").lower()
    assert {"test_plain.py::test_open[***]", "test_plain.py::test_open[***] #2"} <= set(ids)
    run, second = saved_run(project), saved_run(project, "second.ndjson")
    by_identity = {identity: test.node_id for identity, test in zip(identities(run), run.tests, strict=True)}
    assert len(by_identity) == 6
    assert len(second.tests) >= 2
    assert [by_identity[each] for each in identities(second)] == [test.node_id for test in second.tests]
