"""Makes OpenTelemetry's usual exporter send JSON.

Its exporter for JSON is released behind the SDK and pins an older one, so it cannot be installed beside it.
"""

from __future__ import annotations

import gzip
import zlib
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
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


class _Rejection(msgspec.Struct, rename="camel"):
    rejected_spans: int = 0
    error_message: str = ""


class _Answer(msgspec.Struct, rename="camel"):
    partial_success: _Rejection


class JsonSession(requests.Session):
    # The exporter takes every 200 for a success, though its body may say that spans were dropped.
    rejected = 0
    why_rejected = ""

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        response = super().send(request, **options)
        with suppress(msgspec.DecodeError):
            rejection = msgspec.json.decode(response.content, type=_Answer, strict=False).partial_success
            self.rejected += rejection.rejected_spans
            self.why_rejected = self.why_rejected or rejection.error_message
        return response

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
