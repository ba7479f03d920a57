import sqlite3

from pytest_gherkinreports import after_scenario, attach, before_all


@before_all
def note_versions():
    attach(f"SQLite {sqlite3.sqlite_version}", name="Database")


@after_scenario("@orders", name="Count the stock")
def count_stock(shop):
    with shop.transaction() as db:
        rows = [f"{title},{stock}" for title, stock in db.execute("SELECT title, stock FROM books")]
    attach("\n".join(["title,stock", *rows]), "text/csv", "stock.csv")
