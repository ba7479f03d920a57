import pytest

from pytest_gherkinreports.recording import masking


@pytest.fixture(autouse=True)
def _no_earlier_values(monkeypatch):
    """mask() remembers for the life of the process, which these tests share."""
    monkeypatch.setattr(masking, "_given", [])
