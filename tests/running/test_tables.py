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


def test_a_pydantic_field_is_filled_under_its_name_or_any_alias():
    needs.package("pydantic")
    from pydantic import AliasChoices, Field, create_model

    model = create_model(
        "Line",
        price=(float, Field(1, alias="unit-price")),
        copies=(int, Field(1, validation_alias=AliasChoices("count", "number"))),
        first_name=(str, Field("", alias="firstName")),
    )
    for header in ("price|copies|First name", "unit-price|number|firstName", "Unit price|Count|first_name"):
        (line,) = records(table(f"{header}\n2.5|3|Amy"), model)
        assert (line.price, line.copies, line.first_name) == (2.5, 3, "Amy")


def test_a_model_that_checks_nothing_when_called_is_converted_too():
    needs.package("pydantic")
    import pydantic

    class AsSqlModelTable(pydantic.BaseModel):
        stock: int

        def __init__(self, **values):
            vars(self).update(values)

        __init__.__pydantic_base_init__ = True

    assert records(table("stock\n5"), AsSqlModelTable)[0].stock == 5


def test_a_column_finds_its_field_in_any_case():
    def line(unitPrice: int, ISBN: str):
        return unitPrice, ISBN

    assert records(table("Unit price|isbn\n5|x"), line) == [(5, "x")]


@pytest.mark.parametrize(
    "arguments", [("a doc string",), (None,), ([],), ([["title"]], list[Book]), ([["title"]], dict)]
)
def test_a_wrong_argument_is_refused(arguments):
    with pytest.raises(TypeError, match=r"records\(\) takes"):
        records(*arguments)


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
