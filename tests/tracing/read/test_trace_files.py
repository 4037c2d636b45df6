import base64
import gzip
import io
import json

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from goldgate.core.errors import InputError
from goldgate.recordings import traces as recorded_traces
from goldgate.tracing.read import files
from tests.tracing.read.factories import (
    agent,
    assert_is_stock_run,
    chat,
    lines,
    otlp,
    run_of,
    runs_in,
    span,
    stock_trace,
    tool,
    write,
)

SPANS = stock_trace()
IDS = ("traceId", "spanId", "parentSpanId")
ON_LINES = lines(otlp([each]) for each in SPANS)


def with_ids(convert):
    return otlp([each | {key: convert(each[key]) for key in IDS} for each in SPANS])


def jaeger_span(each):
    parent = each["parentSpanId"].lstrip("0")
    return {
        "traceID": each["traceId"].lstrip("0"),
        "spanID": each["spanId"],
        "operationName": each["name"],
        "references": [{"refType": "CHILD_OF", "spanID": parent}] if parent else [],
        "startTime": each["startTimeUnixNano"] // 1000,
        "duration": (each["endTimeUnixNano"] - each["startTimeUnixNano"]) // 1000,
        "tags": [{"key": key, "value": value} for key, value in each["attributes"].items()],
        "processID": "p1",
    }


def zipkin_span(each):
    jaeger = jaeger_span(each)
    return {
        "traceId": each["traceId"],
        "id": each["spanId"],
        "parentId": each["parentSpanId"] or None,
        "timestamp": jaeger["startTime"],
        "duration": jaeger["duration"],
        "tags": {key: str(value) for key, value in each["attributes"].items()},
    }


JAEGER = {"spans": list(map(jaeger_span, SPANS)), "processes": {"p1": {"serviceName": "shop"}}}
LAYOUTS = {
    "document": json.dumps(otlp(SPANS), indent=2),
    "lines": ON_LINES,
    "lines after metrics": lines([{"resourceMetrics": []}]) + ON_LINES,
    "array": json.dumps([otlp([each]) for each in SPANS]),
    "side by side": ON_LINES.replace("\n", ""),
    "windows": "\ufeff" + ON_LINES.replace("\n", "\r\n"),
    "base64": json.dumps(with_ids(lambda id_: base64.b64encode(bytes.fromhex(id_)).decode())),
    "upper case": json.dumps(with_ids(lambda id_: id_.replace("0", "a").upper())),
    "tempo": json.dumps({"batches": otlp(SPANS)["resourceSpans"]}),
    "tempo 2": json.dumps({"trace": otlp(SPANS)}),
    "jaeger": json.dumps({"data": [JAEGER]}),
    "zipkin": json.dumps(list(map(zipkin_span, SPANS))),
    "flat": json.dumps(SPANS),
    "flat, twice": lines(SPANS * 2),
    "log events": json.dumps({"events": [{"message": json.dumps(each)} for each in SPANS]}),
    "logs insights": json.dumps(
        {"results": [[{"field": "@message", "value": json.dumps(each)}] for each in SPANS]}
    ),
    "export to s3": "".join(f"2026-03-01T12:00:00.000Z {json.dumps(each)}\n" for each in SPANS),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "pack"), [("spans.json", bytes), ("spans.gz", gzip.compress)])
def test_every_layout_gives_the_same_run(tmp_path, layout, name, pack):
    (tmp_path / name).write_bytes(pack(LAYOUTS[layout].encode()))
    (run,) = runs_in(tmp_path)
    assert_is_stock_run(run)
    assert run.latency == 1


@pytest.fixture(scope="module")
def from_the_sdk():
    memory, console = InMemorySpanExporter(), io.StringIO()
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(memory))
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=console)))
    tracer = provider.get_tracer("shop")
    with tracer.start_as_current_span("agent", attributes=agent()):
        for attributes in (chat(10), tool(), chat(20)):
            tracer.start_span("step", attributes=attributes).end()
    spans, printed = memory.get_finished_spans(), console.getvalue()
    messages = [encode_spans([each]).SerializeToString() for each in spans]
    return {
        "console.json": printed.encode(),
        "utf16.json": printed.encode("utf-16"),
        "app.log": ("Starting\n" + printed.replace("\n}\n", "\n}\nworking {ok}\n")).encode(),
        "request.pb": encode_spans(spans).SerializeToString(),
        "request.pb.gz": gzip.compress(encode_spans(spans).SerializeToString()),
        "collector": b"".join(len(each).to_bytes(4) + each for each in messages),
    }


@pytest.mark.parametrize(
    "name", ["console.json", "utf16.json", "app.log", "request.pb", "request.pb.gz", "collector"]
)
def test_what_the_sdk_writes(tmp_path, from_the_sdk, name):
    (tmp_path / name).write_bytes(from_the_sdk[name])
    (run,) = runs_in(tmp_path / name)
    assert_is_stock_run(run)


def test_log_records_in_protobuf_join_their_spans(tmp_path):
    logs = LogsData()
    record = logs.resource_logs.add().scope_logs.add().log_records.add()
    record.trace_id, record.span_id = (1).to_bytes(16), (1).to_bytes(8)
    record.event_name = "gen_ai.user.message"
    record.body.kvlist_value.values.add(key="content").value.string_value = "Hello"
    (tmp_path / "logs.pb").write_bytes(logs.SerializeToString())
    write(tmp_path, [span(1, None, chat(10))])
    assert [run.query for run in runs_in(tmp_path)] == ["Hello"]


def test_a_trace_may_span_files_beside_other_recordings(tmp_path):
    write(tmp_path, SPANS[2:], "a.jsonl")
    write(tmp_path, SPANS[:2], "c.jsonl")
    write(tmp_path, [{"query": "Hi", "answer": "Hello", "trace_id": "ab"}], "b.jsonl")
    row, traced = runs_in(tmp_path)
    assert row.answer == "Hello"
    assert_is_stock_run(traced)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ON_LINES[:-30], "line 4: the last line is cut off"),
        (ON_LINES[:-30] + "\n" + ON_LINES, "line 4.*not valid JSON"),
        (ON_LINES + '{"hello": 1}\n', "line 5.*expected a span"),
        (lines([span(1, None, agent(), spanId="")]), "line 1.*no span id"),
        (lines([span(1, None, agent(), startTimeUnixNano="noon")]), "'noon' is not a time"),
        ('{"resourceSpans": [{"scopeSpans": [{"spans": [3]}]}]}', "wrong type"),
        ('{"resourceSpans": ' + "[" * 5000, "nested more than 100"),
        ('{"resourceSpans": []}', "no span here is understood"),
        (lines([span(1, None, agent(goldgate_citations="3"))]), "trace 0+1.*goldgate.citations"),
        (gzip.compress(ON_LINES.encode())[:-20], "damaged or cut off"),
        (gzip.compress(b"query,answer\n"), "holds no spans"),
        (b"\n\x7f\x12\x03abc", "not valid OTLP protobuf"),
        (b"\0\0\0\x20\n\x02\x12\0", "message 1.*cut off"),
        (b"\x28\xb5\x2f\xfd\0", "zstd"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_files_are_refused_with_their_place(tmp_path, content, message):
    path = tmp_path / "spans.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=message) as raised:
        runs_in(path)
    assert "spans.json" in str(raised.value)


def test_valid_spans_that_are_not_understood_are_an_error(tmp_path):
    with pytest.raises(InputError, match=r"no span here is understood.*acme\.question"):
        run_of(tmp_path, [span(1, None, {"acme.question": "Hi", "acme.reply": "Hello"})])


def test_size_is_limited_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b'{"resourceSpans": [' + b" " * 2**21 + b"]}"))
    with pytest.raises(InputError, match="over 1 MB"):
        runs_in(tmp_path)


def test_a_trace_has_a_limit_on_its_spans(tmp_path, monkeypatch):
    monkeypatch.setattr(recorded_traces, "MOST_SPANS", 3)
    with pytest.raises(InputError, match="over 3 spans"):
        run_of(tmp_path, SPANS)
