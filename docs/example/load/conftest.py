import uuid

import pytest
from bookshop import Bookshop

from pytest_gherkinreports import given

BOOKS = {"Emma": 850, "Moby-Dick": 1200, "War and Peace": 2100}


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """One shop for all users, in place of one for each scenario."""
    shop = Bookshop(tmp_path_factory.mktemp("shop") / "shop.db")
    with shop.transaction() as db:
        db.executemany("INSERT INTO books VALUES (?, ?, 1000000)", BOOKS.items())
    yield shop
    shop.stop()


@given("a new customer is signed in")
def sign_in_new_customer(shop, client):
    customer = {"name": f"reader-{uuid.uuid4()}", "password": "open sesame"}
    with shop.transaction() as db:
        db.execute("INSERT INTO customers (name, password) VALUES (:name, :password)", customer)
    token = client.send("/sessions", customer).body["token"]
    client.headers["Authorization"] = f"Bearer {token}"
