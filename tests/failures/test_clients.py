"""Failure classes of what real HTTP and gRPC clients and browsers raise."""

import textwrap
import threading
import time
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from tests.support.browsers import use_selenium, use_system_chromium
from tests.support.needs import package
from tests.support.ports import closed_port, silent_port  # noqa: F401

from .running import assert_classes, run_cases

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
def addresses(monkeypatch, closed_port):  # noqa: F811
    """Python source that names a troubled server of this test, and a port without one."""
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.running = server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"PORT = {server.server_address[1]}\nSITE = f'http://127.0.0.1:{{PORT}}'\n" + (
            f"CLOSED = 'http://127.0.0.1:{closed_port}/'\n"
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
CLIENTS["httpx2"] = CLIENTS["httpx"].replace("import httpx", "import httpx2 as httpx")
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


def test_grpc(project, closed_port, silent_port):  # noqa: F811
    package("grpc")
    source = f"""
        from concurrent.futures import ThreadPoolExecutor
        import grpc

        DIRECT = [("grpc.enable_http_proxy", 0)]

        def ask(port, timeout=30):
            with grpc.insecure_channel(f"127.0.0.1:{{port}}", DIRECT) as channel:
                channel.unary_unary("/shop/Order")(b"", timeout=timeout)

        @case
        def transport__refused():
            ask({closed_port})

        @case
        async def transport__refused_without_blocking():
            async with grpc.aio.insecure_channel("127.0.0.1:{closed_port}", DIRECT) as channel:
                await channel.unary_unary("/shop/Order")(b"", timeout=30)

        @case
        def transport__deadline():
            ask({silent_port}, 0.1)

        @case
        def unclassified__the_server_answered(request):
            server = grpc.server(ThreadPoolExecutor(1))
            port = server.add_insecure_port("127.0.0.1:0")
            server.start()
            request.addfinalizer(lambda: server.stop(0).wait())
            ask(port)
    """
    assert_classes(run_cases(project, source, subprocess=True))


def test_an_application_under_an_in_process_client(project, closed_port):  # noqa: F811
    package("fastapi")
    source = f"""
        import asyncio, anyio, httpx, httpx2
        from fastapi import FastAPI
        from fastapi.testclient import TestClient

        app = FastAPI()

        @app.get("/wait_for")
        async def wait_for():
            await asyncio.wait_for(asyncio.Event().wait(), 0.01)

        @app.get("/fail_after")
        async def fail_after():
            with anyio.fail_after(0.01):
                await anyio.sleep_forever()

        @app.get("/pipe")
        def pipe():
            raise BrokenPipeError

        @app.get("/payments")
        def payments():
            httpx2.get("http://127.0.0.1:{closed_port}/", trust_env=False)

        async def get(library, path):
            async with library.AsyncClient(transport=library.ASGITransport(app)) as client:
                await client.get(f"http://shop{{path}}")

        @case
        def unclassified__wait_for():
            TestClient(app).get("/wait_for")

        @case
        async def unclassified__wait_for_under_httpx():
            await get(httpx, "/wait_for")

        @case
        async def unclassified__fail_after():
            await get(httpx2, "/fail_after")

        @case
        def unclassified__broken_pipe():
            TestClient(app).get("/pipe")

        @case
        def transport__the_application_calls_a_dead_server():
            TestClient(app).get("/payments")
    """
    assert_classes(run_cases(project, source, "--gherkin-evidence", subprocess=True))
