from datetime import date

import pytest

from pytest_gherkinreports import call, given, pending, when


@given("the shop has stopped")
def stop_shop(shop):
    shop.stop()


@given("the database has moved to a disk that is not mounted")
def move_database(shop, tmp_path):
    shop.database = tmp_path / "not-mounted" / "shop.db"


@pytest.fixture
def invoices(tmp_path):
    folder = tmp_path / "invoices"
    folder.mkdir()
    yield folder
    folder.rmdir()  # Fails once the folder holds a file.


@given("a folder for invoices")
def check_folder(invoices):
    assert invoices.is_dir()


@when("an invoice is filed")
def file_invoice(invoices):
    (invoices / "1.txt").touch()


@when("I ask the wholesaler for prices")
def ask_wholesaler():
    raise PermissionError("the licence for the wholesaler's price list has expired")


@when("I pay with a gift card")
def pay_with_gift_card():
    pending("the shop takes no gift cards yet")


@when("I return {int} books")
def return_some(count):
    pass


@when("I return {word} books")
def return_a_kind(kind):
    pass


@when("I ask for delivery on {word}", converters={"day": date.fromisoformat})
def ask_for_delivery(day):
    pass


@when("I print a label")
def print_label(label_printer):
    pass


@when("I start over")
def start_over():
    call("scenarios.feature", scenario="A scenario calls itself")
