"""Failure classes of what real HTTP clients, browsers and database drivers raise."""

import textwrap
import threading
import time
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from tests.support.browsers import use_selenium, use_system_chromium
from tests.support.needs import package
from tests.support.postgres import free_port, postgres  # noqa: F401

from .running import assert_classes, run_cases, saved_run

ANSWERS = {
    b"/dropped": b"",
    b"/short": b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nless",
    b"/broken": b"HTTP/1.1 500 Broken\r\nContent-Length: 0\r\n\r\n",
}
PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 13\r\n\r\n<h1>Shop</h1>"


class Handler(BaseRequestHandler):
    def handle(self):
        request = self.request.recv(65536)
        if request.startswith(b"GET /slow"):
            while self.server.running:
                time.sleep(0.05)
        else:
            path = request.partition(b" ")[2].partition(b" ")[0]
            self.request.sendall(ANSWERS.get(path, PAGE))


@pytest.fixture
def addresses(monkeypatch):
    """Python source that names a troubled server of this test, and a port without one."""
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.running = server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"PORT = {server.server_address[1]}\nSITE = f'http://127.0.0.1:{{PORT}}'\n" + (
            f"CLOSED = 'http://127.0.0.1:{free_port()}/'\n"
        )
        server.running = False
        server.shutdown()


CLIENTS = {
    "urllib": """
        import urllib.request
        def get(url, timeout):
            urllib.request.urlopen(url, timeout=timeout).read()
        """,
    "requests": """
        import requests
        def get(url, timeout):
            requests.get(url, timeout=timeout).raise_for_status()
        """,
    "httpx": """
        import httpx
        def get(url, timeout):
            httpx.get(url, timeout=timeout).raise_for_status()
        """,
    "aiohttp": """
        import aiohttp, asyncio
        async def fetch(url, timeout):
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(timeout)) as session:
                await (await session.get(url, raise_for_status=True)).read()
        def get(url, timeout):
            asyncio.run(fetch(url, timeout))
        """,
}
TROUBLES = """
    import socket

    @case
    def transport__refused():
        get(CLOSED, 30)

    @case
    def transport__dns(monkeypatch):
        def resolve(*args, **kwargs):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        get(f"http://localhost:{PORT}/", 30)

    @case
    def transport__tls():
        get(SITE.replace("http", "https"), 30)

    @case
    def transport__timeout():
        get(SITE + "/slow", 0.1)

    @case
    def transport__dropped():
        get(SITE + "/dropped", 30)

    @case
    def transport__short_body():
        get(SITE + "/short", 30)

    @case
    def transport__wrapped():
        try:
            get(CLOSED, 30)
        except Exception as error:
            raise RuntimeError("the shop is shut") from error

    @case
    def unclassified__status_500():
        get(SITE + "/broken", 30)

    @case
    def unclassified__bad_url():
        get("nonsense://", 30)
"""


@pytest.mark.parametrize("client", CLIENTS)
def test_http_clients(project, addresses, client):
    package(client)
    source = addresses + textwrap.dedent(CLIENTS[client]) + textwrap.dedent(TROUBLES)
    errors = run_cases(project, source, "--gherkin-evidence", subprocess=True)
    assert_classes(errors)
    for error in errors.values():
        assert {frame.path for each in (error, *error.causes) for frame in each.frames} == {"conftest.py"}
    project.result.stdout.fnmatch_lines(["*failed: 9 (7 transport, 2 unclassified)*"])


def test_playwright(project, addresses):
    source = """
        from playwright.sync_api import expect

        @case
        def transport__refused(page):
            page.goto(CLOSED)

        @case
        def transport__timeout(page):
            page.goto(SITE + "/slow", timeout=100)

        @case
        def transport__api_request(page):
            page.request.get(CLOSED)

        @case
        def assertion__expect(page):
            page.goto(SITE)
            expect(page.get_by_role("heading")).to_have_text("net::ERR_FAILED", timeout=100)

        @case
        def unclassified__click(page):
            page.get_by_text("net::ERR_FAILED").click(timeout=100)
    """
    errors = run_cases(
        project, addresses + textwrap.dedent(source), *use_system_chromium(project), subprocess=True
    )
    assert_classes(errors)
    assert all([frame.function for frame in error.frames] == [name] for name, error in errors.items())


def test_selenium(project, addresses):
    source = """
        @case
        def transport__refused(driver):
            driver.get(CLOSED)

        @case
        def unclassified__no_such_element(driver):
            driver.get(SITE)
            driver.find_element("id", "basket")

        @case
        def transport__timeout(driver):
            driver.set_page_load_timeout(0.5)
            driver.get(SITE + "/slow")
    """
    errors = run_cases(project, addresses + textwrap.dedent(source), *use_selenium(project), subprocess=True)
    assert_classes(errors)
    assert "Stacktrace" not in errors["transport__refused"].message


def test_sqlite(project):
    source = """
        import sqlite3

        @pytest.fixture
        def db():
            db = sqlite3.connect(":memory:")
            yield db
            db.close()

        @case
        def db_connection__no_file(tmp_path):
            sqlite3.connect(tmp_path / "no" / "such.db")

        @case
        def db_connection__closed(db):
            db.close()
            db.execute("select 1")

        @case
        def db_statement__no_table(db):
            db.execute("select * from nothing_here")

        @case
        def db_statement__constraint(db):
            db.execute("create table t (a not null)")
            db.execute("insert into t values (null)")

        @case
        def unclassified__misuse(db):
            db.execute(5)
    """
    assert_classes(run_cases(project, source, "--gherkin-evidence", subprocess=True))


def test_postgresql_that_stops_in_mid_scenario(project, postgres):  # noqa: F811
    package("sqlalchemy")
    source = f"""
        import subprocess
        import psycopg, sqlalchemy

        URL = {postgres.url!r}

        @pytest.fixture(scope="session")
        def engine():
            return sqlalchemy.create_engine(URL.replace("postgresql", "postgresql+psycopg"))

        @pytest.fixture(scope="session")
        def orm(engine):
            return engine.connect().execution_options(isolation_level="AUTOCOMMIT")

        @pytest.fixture(scope="session")
        def db():
            return psycopg.connect(URL, autocommit=True)

        @case
        def db_statement__syntax(db):
            db.execute("selekt 1")

        @case
        def db_statement__cancelled(db):
            db.execute("set local statement_timeout = 10; select pg_sleep(5)")

        @case
        def db_statement__sqlalchemy(orm):
            orm.exec_driver_sql("select 1 / 0")

        @case
        def db_connection__wrong_password():
            psycopg.connect(URL, password="wrong")

        @case
        def db_connection__sqlalchemy_over_sqlite(tmp_path):
            sqlalchemy.create_engine(f"sqlite:///{{tmp_path}}/no/such.db").connect()

        @step("the server stops")
        def stop():
            subprocess.run({postgres.stop_command!r}, user={postgres.user!r}, cwd="/", check=True)

        @step("a query")
        def query(db):
            db.execute("select 1")

        @step("a query through SQLAlchemy")
        def orm_query(orm):
            orm.exec_driver_sql("select 1")

        @step("a new connection")
        def connect():
            psycopg.connect({postgres.url!r})

        @pytest.fixture
        def fresh(engine):
            return engine.connect()

        @step("a fixture that connects")
        def connecting(fresh):
            pass
    """
    feature = """
        Scenario: db_connection__lost
          Given a query
          When the server stops
          Then a query
        Scenario: db_connection__closed
          Given a query
        Scenario: db_connection__lost_to_sqlalchemy
          Given a query through SQLAlchemy
        Scenario: db_connection__refused
          Given a new connection
        Scenario: db_connection__in_a_fixture
          Given a fixture that connects
    """
    assert_classes(run_cases(project, source, feature=feature, subprocess=True))
    lost = next(test for test in saved_run(project).tests if test.scenario.name == "db_connection__lost")
    assert [step.status for step in lost.last.steps if step.gherkin] == ["passed", "passed", "failed"]
    assert postgres.password not in project.read("run.ndjson")
