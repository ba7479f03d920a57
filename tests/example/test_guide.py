"""The guide's two starts, with its files as they stand there."""

import re

from tests.support.needs import ROOT, package
from tests.support.recorded import gherkin_steps, record

SERVICE = """
    from fastapi import FastAPI, HTTPException
    from pydantic import BaseModel

    class Book(BaseModel):
        title: str
        stock: int

    class Order(BaseModel):
        title: str
        copies: int

    def create_app():
        app, stock = FastAPI(), {}

        @app.post("/books")
        def add(book: Book):
            stock[book.title] = book.stock

        @app.post("/orders", status_code=201)
        def order(order: Order):
            if order.copies > stock.get(order.title, 0):
                raise HTTPException(409 if order.title in stock else 404)

        return app
"""


def write_files_of(project, heading):
    """Those whose code block starts with their path."""
    guide = (ROOT / "docs" / "guide.md").read_text(encoding="utf-8")
    section = guide.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for text, path in re.findall(r"(?s)```\w+\n(# (\S+)\n.*?)```", section):
        project.write(path, text)


def test_a_first_scenario(project):
    write_files_of(project, "A first scenario")
    project.run().assert_outcomes(passed=1)


def test_adding_scenarios_to_an_existing_project(project):
    package("fastapi")
    (project.path / "pytest.ini").unlink()
    project.write("app/main.py", SERVICE)
    project.write("tests/test_books.py", "def test_none(client):\n    assert client.get('/').is_client_error")
    write_files_of(project, "Adding scenarios to an existing project")
    result, tests = record(project, "--gherkin-evidence")
    result.assert_outcomes(passed=4)
    [exchange] = gherkin_steps(tests["Order 6 of Emma"])[1].exchanges
    assert exchange.status == 409
    project.run("-m", "books", subprocess=True).assert_outcomes(passed=3, deselected=1)
