"""What becomes a pytest item: direct, bound, selected, or passed over."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .suite import Suite

# A function, since a run makes its suite only when it meets a feature file.
SUITE: pytest.StashKey[Callable[[], Suite]] = pytest.StashKey()
