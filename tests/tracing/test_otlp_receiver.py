"""Commands and services, whose spans come over OTLP from the real SDK's exporter."""

import gzip
import json
import socket
import sys
import threading
from pathlib import Path

import httpx
import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.propagate import extract
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from goldgate import evaluate
from goldgate.tracing import Span
from goldgate.tracing.otlp_encoding import as_json
from goldgate.tracing.otlp_receiver import JSON, MAX_REQUEST_BYTES, PROTOBUF
from tests.tracing.agents import Application, reasons, serving, stock_cases

AGENT = {"gen_ai.operation.name": "invoke_agent"}
TOOL = {"gen_ai.tool.name": "stock", "gen_ai.tool.call.arguments": '{"sku": "A-0"}'}
COMMAND = """
import json, os, sys
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

assert "127.0.0.1" in os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
args = json.dumps({"sku": json.load(sys.stdin)["query"]})
attributes = {"gen_ai.tool.name": "stock", "gen_ai.tool.call.arguments": args}
provider.get_tracer("shop").start_span("stock", attributes=attributes).end()
print("done")
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def against(service, port, cases=1, wait=20, **settings):
    def respond(path, headers, body):
        service(json.loads(body)["query"], {"traceparent": headers["traceparent"]})
        return 200, {"answer": "done"}

    with serving(respond) as url:
        traces = {"port": port, "wait": wait}
        return evaluate({"http": url}, stock_cases(cases), traces=traces, **settings)


def exporting_to(port):
    url = f"http://127.0.0.1:{port}/v1/traces"
    return Application(OTLPSpanExporter(url, compression=Compression.Gzip))


def post(port, body, signal="traces", kind=JSON, encoding="identity"):
    headers = {"content-type": kind, "content-encoding": encoding}
    url = f"http://127.0.0.1:{port}/v1/{signal}"
    return httpx.post(url, content=body, headers=headers, verify=False).status_code


def spans_under(headers):
    _, trace, parent, _ = headers["traceparent"].split("-")
    agent = Span(trace, "a" * 16, parent, "agent", 1, 9, dict(AGENT))
    return agent, Span(trace, "b" * 16, agent.span_id, "stock", 2, 3, dict(TOOL))


@pytest.mark.slow
def test_commands_that_run_at_once_are_told_apart_without_following_traceparent():
    Path("agent.py").write_text(COMMAND)
    result = evaluate({"command": [sys.executable, "agent.py"]}, stock_cases(2), traces=True)
    assert result.counts.passed == 2


@pytest.mark.slow
def test_a_command_that_sends_nothing_is_an_error_with_the_hint():
    result = evaluate({"command": ["sh", "-c", "echo $TRACEPARENT"]}, stock_cases(1), traces=True)
    assert "flush before it exits" in reasons(result)[0]
    assert next(result.runs()).answer.count("-") == 3


def test_a_service_s_overlapping_runs_each_get_their_own_calls(port):
    app = exporting_to(port)

    def service(query, headers):
        with app.agent(extract(headers)):
            app.call(query)

    assert against(service, port, cases=8, concurrency=4).counts.passed == 8


def test_spans_that_follow_the_reply_cost_neither_latency_nor_timeout(port):
    def service(query, headers):
        agent, tool = spans_under(headers)
        post(port, as_json([tool]))
        threading.Timer(2.5, post, (port, as_json([agent]))).start()

    result = against(service, port, timeout=2)
    assert (result.verdict, next(result.runs()).latency < 2) == ("pass", True)


def test_a_trace_with_a_missing_parent_is_not_scored(port):
    def service(query, headers):
        post(port, as_json(spans_under(headers)[1:]))

    assert "only some of its spans" in reasons(against(service, port, wait=0.05))[0]


def test_a_service_that_ignores_traceparent_is_told_so(port):
    app = exporting_to(port)
    result = against(lambda query, headers: app.answer(query), port, wait=0.05)
    assert "follow `traceparent`" in reasons(result)[0]


def test_a_silent_service_is_an_error_that_names_the_endpoint(port):
    result = against(lambda query, headers: None, port, cases=5, wait=0.05, concurrency=1)
    assert all(f"no spans arrived at http://127.0.0.1:{port}" in each for each in reasons(result))


def test_content_may_come_in_log_records(port):
    def service(query, headers):
        agent, tool = spans_under(headers)
        arguments = tool.attributes.pop("gen_ai.tool.call.arguments")
        logs = LogsData()
        record = logs.resource_logs.add().scope_logs.add().log_records.add()
        record.trace_id, record.span_id = map(bytes.fromhex, (tool.trace_id, tool.span_id))
        record.event_name = "gen_ai.tool.message"
        record.body.kvlist_value.values.add(key="content").value.string_value = arguments
        post(port, logs.SerializeToString(), "logs", PROTOBUF)
        post(port, as_json([agent, tool]))

    assert against(service, port)


@pytest.mark.parametrize(
    ("body", "how", "status"),
    [
        (lambda: b" " * (MAX_REQUEST_BYTES + 1), {}, 413),
        (lambda: gzip.compress(b" " * (MAX_REQUEST_BYTES + 1), 1), {"encoding": "gzip"}, 413),
        (lambda: gzip.compress(b"{}")[:-4], {"encoding": "gzip"}, 400),
        (lambda: b"{", {}, 400),
        (lambda: b'{"resourceSpans": 3}', {}, 400),
        (lambda: b"\xff\xff", {"kind": PROTOBUF}, 400),
        (lambda: b"{}", {"kind": "text/plain"}, 415),
    ],
)
def test_a_refused_batch_leaves_the_calls_unknown_though_the_rest_look_whole(
    port, body, how, status
):
    statuses = []

    def service(query, headers):
        statuses.extend([post(port, as_json(spans_under(headers))), post(port, body(), **how)])

    assert "a batch of spans was refused" in reasons(against(service, port))[0]
    assert statuses == [200, status]


def test_a_port_that_is_taken_stops_the_suite_before_any_call():
    asked = []
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = against(lambda *request: asked.append(request), taken.getsockname()[1], cases=3)
    assert (result.verdict, asked) == ("broken", [])
    assert "Name a free port" in " ".join(result.reasons)
