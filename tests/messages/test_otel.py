"""Traces, as a receiver on the loopback interface decodes them with the official protocol classes."""

import gzip
import json
import random
import re
import socket
import sys
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from pytest_gherkinreports.cli import main
from pytest_gherkinreports.formats.otel import send
from pytest_gherkinreports.formats.otel.delivery import _timeout

from .streams import VERSION_1, load

ERROR = 2


def hex_ids_as_base64(node):
    """OTLP's one departure from protobuf's JSON."""
    for key in node.keys() & {"traceId", "spanId", "parentSpanId"}:
        node[key] = b64encode(bytes.fromhex(node[key])).decode()
    return node


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        server.requests.append((self.path, self.headers))
        answer = server.answers.pop(0) if server.answers else 200
        if answer == "trickle":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not server.closing.wait(0.02):
                self.wfile.write(b".")
            return
        if answer == 200:
            assert not re.search(rb'"(kind|code)": ?"', body), "OTLP wants enums as numbers"
            request = ParseDict(json.loads(body, object_hook=hex_ids_as_base64), ExportTraceServiceRequest())
            for each in request.resource_spans:
                server.resource = attributes(each.resource)
                server.spans += [span for scope in each.scope_spans for span in scope.spans]
        reply = server.reply if answer == 200 else b""
        self.send_response(answer)
        self.send_header("Retry-After", "0")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


def attributes(owner):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in owner.attributes}


@pytest.fixture
def collector(project, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.spans, server.answers, server.closing = [], [], [], threading.Event()
        server.reply = b""
        server.url = f"http://127.0.0.1:{server.server_port}"
        # So that not even a fault sends anything to the exporter's default address.
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{server.url}/base")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def span_count(run):
    attempts = [attempt for test in run.tests for attempt in test.attempts]
    steps = [step for each in attempts for step in each.steps] + [hook.step for hook in run.run_hooks]
    return 1 + len({test.path for test in run.tests}) + len(attempts) + sum(len([*s.walk()]) for s in steps)


def test_a_saved_run_arrives_as_one_tree_with_its_recorded_times(collector):
    assert main([str(VERSION_1), f"--otel={collector.url}"]) == 0

    run, spans = load(VERSION_1), collector.spans
    by_id, by_name = {span.span_id: span for span in spans}, {span.name: span for span in spans}
    assert len(by_id) == span_count(run)
    assert len({span.trace_id for span in spans}) == 1
    assert collector.requests[0][0] == "/v1/traces"
    assert collector.requests[0][1]["Content-Type"] == "application/json"
    assert collector.resource["service.name"] == run.environment.implementation.name

    lineage = [by_name["inner"]]
    while lineage[-1].parent_span_id:
        lineage.append(by_id[lineage[-1].parent_span_id])
    inner, _, _, attempt, _, root = lineage
    names = ["inner", "outer", "When a nested step fails", "Nested", "Everything", "test run"]
    assert [(span.name, span.status.code) for span in lineage] == [(name, ERROR) for name in names]
    assert (
        attributes(inner.events[0]).items()
        >= {"exception.type": "ValueError", "exception.message": "deep"}.items()
    )
    assert (
        attributes(attempt).items()
        >= {"test.case.name": "Everything.Nested", "test.case.result.status": "fail"}.items()
    )
    assert attributes(root)["test.suite.run.status"] == "failure"
    assert (root.start_time_unix_nano, root.end_time_unix_nano) == (run.start, run.ending.time)
    recorded = next(test.last for test in run.tests if test.node_id.endswith("::Nested"))
    assert (attempt.start_time_unix_nano, attempt.end_time_unix_nano - recorded.start) == (
        recorded.start,
        recorded.duration,
    )
    assert [attributes(span)["test.case.result.status"] for span in spans if span.name == "Flaky"] == [
        "fail",
        "pass",
    ]
    assert "test.case.result.status" not in attributes(by_name["Skips"])


def test_a_live_run_joins_traceparent(project, collector, monkeypatch):
    monkeypatch.setenv("TRACEPARENT", f"00-{'ab' * 16}-{'cd' * 8}-01")
    project.feature("Feature: F\n  Scenario: S\n    Given ok\n")
    project.steps()

    assert project.run(f"--gherkin-otel={collector.url}/own/path").ret == 0

    root = collector.spans[-1]
    assert (root.trace_id.hex(), root.parent_span_id.hex()) == ("ab" * 16, "cd" * 8)
    assert attributes(root)["test.suite.run.status"] == "success"
    assert [path for path, _ in collector.requests] == ["/own/path"]


def test_the_standard_settings_are_honoured(collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=shop")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
    monkeypatch.setenv("OTEL_SERVICE_NAME", "checkout")
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "stage=ci")

    assert send(load(VERSION_1), "") is None

    ((path, headers),) = collector.requests
    assert (path, headers["x-team"], headers["Content-Encoding"]) == ("/base/v1/traces", "shop", "gzip")
    assert (collector.resource["service.name"], collector.resource["stage"]) == ("checkout", "ci")
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    assert send(load(VERSION_1), "") is None
    assert len(collector.requests) == 1


def test_a_large_run_loses_no_span_even_to_a_busy_collector(collector):
    run = load(VERSION_1)
    run.tests *= 20
    collector.answers = [200, 503, 429]
    assert send(run, collector.url) is None
    assert len({span.span_id for span in collector.spans}) == span_count(run) > 2048


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        (
            b'{"partialSuccess": {"rejectedSpans": "3", "errorMessage": "too old"}}',
            "3 spans of the trace: too old",
        ),
        (b'{"partialSuccess": {"rejectedSpans": 1}}', "1 span of the trace"),
        (b'{"partialSuccess": {}}', None),
        (b"OK", None),
    ],
)
def test_spans_that_the_collector_rejects_cost_a_warning(collector, reply, warning):
    collector.reply = reply
    assert send(load(VERSION_1), collector.url) == (warning and f"the collector rejected {warning}")


def test_a_suite_that_seeds_random_still_gets_a_new_trace(collector):
    for _ in range(2):
        random.seed(1)
        send(load(VERSION_1), collector.url)
    assert len({span.trace_id for span in collector.spans}) == 2


@pytest.mark.parametrize(
    ("answers", "warning"), [([401], "401"), ([200, 400], "in part (10 spans)"), (["trickle"], "too slow")]
)
def test_a_bad_collector_costs_one_warning_and_no_further_request(
    collector, monkeypatch, caplog, answers, warning
):
    monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "10")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "500" if "trickle" in answers else "30000")
    collector.answers = list(answers)
    said = send(load(VERSION_1), f"{collector.url}/v1/traces?key=hunter2")
    assert warning in said
    assert "hunter2" not in said
    assert len(collector.requests) == len(answers)
    assert not caplog.records


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("10000", 10), ("250", 0.25), ("30", 30), ("9e9", 60), ("0", 60), ("-1", 10), ("5s", 10)],
)
def test_the_timeout_is_in_milliseconds_and_always_bounded(monkeypatch, value, seconds):
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", raising=False)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", value)
    assert _timeout() == seconds


def test_a_collector_that_is_down_does_not_fail_the_run(project, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "1.5")  # long enough for one retry
    project.write("test_a.py", "def test_a(): pass")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        result = project.run(
            f"--gherkin-otel=http://127.0.0.1:{not_listening.getsockname()[1]}?key=hunter2", "-Werror"
        )
    assert result.ret == 0
    (warning,) = (line for line in result.outlines + result.errlines if "the trace was not sent" in line)
    assert "hunter2" not in warning


def test_a_bad_url_or_a_missing_extra_is_explained(collector, monkeypatch):
    run = load(VERSION_1)
    assert "must begin with http://" in send(run, collector.url.removeprefix("http://"))
    monkeypatch.setitem(sys.modules, "pytest_gherkinreports.formats.otel.delivery", None)
    assert "pytest-gherkinreports[otel]" in send(run, collector.url)
