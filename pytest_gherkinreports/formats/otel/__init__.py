"""Sends a run as one OpenTelemetry trace, over OTLP/HTTP with JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...model.run import Run


def send(run: Run, url: str) -> str | None:
    """Returns the text of a warning if the trace did not arrive whole. With no `url`, OTEL_* says where."""
    try:
        from .delivery import deliver
    except ImportError as error:
        return f"the trace was not sent ({error}): pip install 'pytest-gherkinreports[otel]'"
    return deliver(run, url)
