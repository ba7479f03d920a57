"""Makes OpenTelemetry's usual exporter send JSON.

Its exporter for JSON is released behind the SDK and pins an older one, so it cannot be installed beside it.
"""

from __future__ import annotations

import gzip
import zlib
from base64 import b64decode
from collections.abc import Callable
from typing import Any

import msgspec
import requests
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

Coder = Callable[[bytes], bytes]

_CODINGS: dict[str, tuple[Coder, Coder]] = {
    "gzip": (gzip.decompress, gzip.compress),
    "deflate": (zlib.decompress, zlib.compress),
}


class JsonSession(requests.Session):
    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        prepared = super().prepare_request(request)
        assert isinstance(prepared.body, bytes)
        unpack, pack = _CODINGS.get(str(prepared.headers.get("Content-Encoding")), (bytes, bytes))
        prepared.body = pack(_as_json(unpack(prepared.body)))
        prepared.headers.update(
            {"Content-Type": "application/json", "Content-Length": str(len(prepared.body))}
        )
        return prepared


def _as_json(data: bytes) -> bytes:
    """OTLP departs from protobuf's JSON in two ways: enums are numbers, and ids are hexadecimal."""
    message: Any = MessageToDict(ExportTraceServiceRequest.FromString(data), use_integers_for_enums=True)
    scopes = (scope for resource in message["resourceSpans"] for scope in resource["scopeSpans"])
    for span in (span for scope in scopes for span in scope["spans"]):
        for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[key] = b64decode(span[key]).hex()
    return msgspec.json.encode(message)
