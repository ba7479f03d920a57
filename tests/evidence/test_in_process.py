"""Clients that call the application in the test's own process."""

from tests.support import needs
from tests.support.recorded import gherkin_steps, record

APP = """
    import sqlite3
    from fastapi import FastAPI, WebSocket

    app = FastAPI()

    @app.post("/books", status_code=201)
    def add(book: dict):
        sqlite3.connect(":memory:").execute("select 1").connection.close()
        return book

    @app.get("/crash")
    async def crash():
        raise KeyError("stock")

    @app.websocket("/news")
    async def news(socket: WebSocket):
        await socket.accept()
        await socket.send_text("hello")
        await socket.close()
"""

STEPS = """
    import httpx2
    from fastapi.testclient import TestClient
    from shop import app

    @pytest.fixture(scope="session")
    def client():
        with TestClient(app) as client:
            yield client

    @step("post")
    def post(client):
        assert client.post("/books", json={"title": "Emma"}).status_code == 201

    @step("post without blocking")
    async def post_async():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://shop") as client:
            assert (await client.post("/books", json={"title": "Emma"})).status_code == 201

    @step("listen")
    def listen(client):
        with client.websocket_connect("/news") as socket:
            assert socket.receive_text() == "hello"

    @step("crash")
    def crash(client):
        client.get("/crash")
"""


def test_an_applications_exchanges_and_statements_stand_under_their_steps(project):
    needs.package("fastapi")
    project.write("shop.py", APP)
    project.steps(STEPS)
    project.feature("""
        Feature: Shop
          Scenario: First
            * post
            * post without blocking
            * listen
          Scenario: Second
            * post
            * crash
    """)
    result, tests = record(project, "--gherkin-evidence")
    result.assert_outcomes(passed=1, failed=1)
    post, post_async, listen = gherkin_steps(tests["First"])
    again, crash = gherkin_steps(tests["Second"])
    for step in (post, post_async, again):
        [exchange] = step.exchanges
        assert (exchange.method, exchange.status) == ("POST", 201)
        assert exchange.request_body == exchange.response_body == '{\n  "title": "Emma"\n}'
        assert len(step.statements) == 1
    assert listen.exchanges == ()
    assert crash.exchanges[0].error == "KeyError: 'stock'"
    assert [frame.function for frame in crash.error.frames] == ["crash", "crash"]
    result.stdout.fnmatch_lines(['> *client.get("/crash")', '> *raise KeyError("stock")'])
    result.stdout.no_fnmatch_line("*starlette*: in *")
    project.run("--tb=short", subprocess=True).stdout.fnmatch_lines(["*starlette*: in *"])


def test_httpx2_under_the_name_httpx_is_recorded_once(project, site):
    needs.package("httpx2")
    project.write("early.py", "import httpx2\nhttpx2.alias_httpx()")
    project.steps(f"""
        import httpx

        @step("get")
        def get():
            httpx.get("{site}/json")
    """)
    project.feature("Feature: F\n Scenario: S\n  * get")
    _, tests = record(project, "--gherkin-evidence", "-p", "early")
    assert [each.status for each in gherkin_steps(tests["S"])[0].exchanges] == [200]
