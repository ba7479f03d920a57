import secrets

import pytest
from bookshop import Bookshop
from client import Client

from pytest_gherkinreports import mask


def pytest_addoption(parser):
    parser.addoption("--show-failures", action="store_true", help="also run the scenarios in failures/")


def pytest_ignore_collect(collection_path, config):
    if collection_path.name == "failures" and not config.getoption("--show-failures"):
        return True
    if collection_path.name == "load" and not config.getoption("--gherkin-load"):
        return True
    return None


def pytest_gherkin_classify(exception):
    return "licence" if isinstance(exception, PermissionError) and "licence" in str(exception) else None


@pytest.fixture
def shop(tmp_path):
    shop = Bookshop(tmp_path / "shop.db")
    yield shop
    shop.stop()


@pytest.fixture
def client(shop):
    return Client(shop.url)


@pytest.fixture
def password():
    password = secrets.token_urlsafe(12)
    mask(password)
    return password
