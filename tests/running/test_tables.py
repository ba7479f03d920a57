"""records() turns a data table into dicts or objects."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

import msgspec
import pytest

from pytest_gherkinreports import records
from tests.support import needs
from tests.support.reports import run_with_reports


class Cover(enum.Enum):
    SOFT = "soft"


@dataclass
class Book:
    title: str
    stock: int
    unit_price: Decimal = Decimal(1)
    published: date | None = None
    signed: bool = False
    cover: Cover = Cover.SOFT
    size: Literal["S", "L"] = "S"
    scan: Path | None = None
    shelf: int | str = ""
    launch: time | None = None
    tags: list[str] = field(default_factory=list)


class AsTuple(NamedTuple):
    title: str
    stock: int


class AsDict(TypedDict):
    title: str
    stock: int


class AsStruct(msgspec.Struct):
    title: str
    stock: int


class AsClass:
    def __init__(self, title, stock: int):
        if stock < 0:
            raise ValueError("no debts")
        self.both = title, stock

    def __eq__(self, other):
        return self.both == other.both


def as_function(title: str, stock: int):
    return title, stock


def table(text):
    return [line.split("|") for line in text.split("\n")]


def test_rows_become_dicts():
    assert records(table("title|stock\nEmma|5")) == [{"title": "Emma", "stock": "5"}]
    assert records(table("title|stock")) == []


def test_cells_are_converted_and_empty_ones_take_the_default():
    rows = table(
        "title|stock|Unit price|published|signed|cover|size|scan|shelf|launch\n"
        "Emma|007|7.50|1815-12-23|Yes|soft|L|a/b|3|\n"
        "|0|||false||||top|10:30"
    )
    assert records(rows, Book) == [
        Book("Emma", 7, Decimal("7.50"), date(1815, 12, 23), True, Cover.SOFT, "L", Path("a/b"), 3),
        Book("", 0, shelf="top", launch=time(10, 30)),
    ]


@pytest.mark.parametrize("kind", [AsTuple, AsDict, AsStruct, AsClass, as_function])
def test_any_annotated_type_will_do(kind):
    assert records(table("stock|title\n5|Emma"), kind) == [kind(title="Emma", stock=5)]


def test_pydantic_converts_for_itself():
    needs.package("pydantic")
    import pydantic

    model = pydantic.create_model("Shop", url=pydantic.HttpUrl, stock=pydantic.PositiveInt)
    assert records(table("url|stock\nhttps://a.example/|5"), model)[0].stock == 5
    with pytest.raises(ValueError, match=r"(?s)Shop refuses row 1.*stock"):
        records(table("url|stock\nhttps://a.example/|0"), model)


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("title|stock\nEmma|5\nKim|five", Book, "In row 2 (| Kim | five |), column 'stock': 'five' is no"),
        ("title|stock\nEmma|", Book, "column 'stock': '' is no int"),
        ("title|stock|signed\nEmma|1|maybe", Book, "column 'signed': 'maybe' is no bool"),
        ("title|stock|tags\nEmma|1|new", Book, "column 'tags': 'new' is no list[str]"),
        ("title|stok\nEmma|1", Book, "Book has no field for the column 'stok'; it has title, stock"),
        ("title\nEmma", AsDict, "no column for AsDict.stock"),
        ("title|Title|stock\na|b|1", Book, "two columns for Book.title"),
        ("a|a\n1|2", None, "two columns named 'a'"),
        ("title|stock\nEmma|-1", AsClass, "AsClass refuses row 1 (| Emma | -1 |): no debts"),
    ],
)
def test_an_error_names_its_place(text, kind, message):
    with pytest.raises(ValueError) as caught:  # noqa: PT011
        records(table(text), kind)
    assert message in str(caught.value)


def test_a_bad_cell_is_a_fault_of_the_input(project):
    project.steps(
        """
        from pytest_gherkinreports import records

        def book(stock: int): ...

        @given("books")
        def books(datatable):
            records(datatable, book)
        """
    )
    project.feature("Feature: F\nScenario: S\nGiven books\n| stock |\n| five |")
    assert run_with_reports(project).test("S").failure_class == "input"
