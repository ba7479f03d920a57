"""Which tests exist, selected or not. It holds no parameters, which may be secrets that no test has named."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from .gherkin import Data


class Listing(Data):
    """A file that pytest collected whole, and without an error."""

    size: int  # how many tests it gave
    functions: dict[str, int]  # those of its plain tests, each with its number of cases


Inventory = dict[str, Listing]  # by the file's node id
# What may have kept tests from being collected, so that nothing counts them.
SelectedBy = Literal["", "node id", "--lf", "--ignore", "path"]


def file_and_function(node_id: str) -> tuple[str, str]:
    file, _, name = node_id.partition("::")
    return file, name.partition("[")[0].partition("@")[0]  # xdist's loadgroup adds "@group".


def joined(inventories: Iterable[Inventory]) -> Inventory:
    """Where they differ, as between platforms, a test exists if any has it."""
    whole: Inventory = {}
    for inventory in inventories:
        for file, listing in inventory.items():
            other = whole.get(file, listing)
            functions = Counter(listing.functions) | Counter(other.functions)
            whole[file] = Listing(max(listing.size, other.size), dict(functions))
    return whole


class Census:
    """Sets some tests, by their node ids, against all that exist."""

    def __init__(self, inventory: Inventory, node_ids: Iterable[str]) -> None:
        self._inventory = inventory
        places = [*map(file_and_function, set(node_ids))]
        self._by_function = Counter(places)
        self._by_file = Counter(file for file, _ in places)

    @property
    def left_out(self) -> int:
        return sum(max(0, each.size - self._by_file[file]) for file, each in self._inventory.items())

    def rules_out(self, node_id: str, is_scenario: bool) -> bool:
        """Whether a test that is not among them cannot exist either."""
        file, function = file_and_function(node_id)
        if (listing := self._inventory.get(file)) is None:
            return False
        if is_scenario:
            return self._by_file[file] >= listing.size
        return self._by_function[file, function] >= listing.functions.get(function, 0)
