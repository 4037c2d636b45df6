"""Goldgate's own spans, and where they go."""

import gzip
import json
import socket
import threading
import time
from pathlib import Path

import pytest

from goldgate import evaluate
from goldgate.harness import Harness
from goldgate.models import ScriptedModel
from goldgate.tracing import collect_spans, environment
from goldgate.tracing.read import spans_from_otlp, spans_from_protobuf
from tests.harness.shop import Shop, ask
from tests.project import echo_cases
from tests.tracing.agents import serving

PRIVATE = "hunter-7391"


def clerk(*script):
    return Harness(ScriptedModel(script or [ask("stock", sku="A-1"), "Five."]), Shop)


def echo(query):
    return query


def in_file():
    lines = Path("spans.jsonl").read_text().splitlines()
    return [span for line in lines for span in spans_from_otlp(json.loads(line))]


def test_a_run_is_an_agent_span_over_its_calls_with_their_times_and_its_scores():
    harness = clerk([ask("pause", seconds=0.02), ask("nothing")], "Five.")
    with collect_spans() as spans:
        evaluate(harness, [{"id": "c1", "query": "Stock?", "expected_facts": "Six"}])
    agent, *children = spans
    chat = "chat stand-in:scripted"
    names = ["invoke_agent", chat, "execute_tool pause", "execute_tool nothing", chat]
    assert [span.name for span in spans] == names
    assert {(s.trace_id, s.parent_id) for s in children} == {(agent.trace_id, agent.span_id)}
    times = [agent.start, *(time for s in children for time in (s.start, s.end)), agent.end]
    assert times == sorted(times)
    assert children[1].end - children[1].start >= 20_000_000
    assert [span.status for span in children[1:3]] == ["unset", "error"]
    scores = {e.attributes["gen_ai.evaluation.name"]: e.attributes for e in agent.events}
    assert {event.name for event in agent.events} == {"gen_ai.evaluation.result"}
    assert scores["answer_correctness"]["gen_ai.evaluation.score.label"] == "fail"
    assert "Six" in scores["answer_correctness"]["gen_ai.evaluation.explanation"]


def test_a_harness_alone_exports_each_turn_even_a_broken_one(monkeypatch):
    monkeypatch.setenv("GOLDGATE_TRACE_FILE", "spans.jsonl")
    clerk().run("Stock?")
    clerk(RuntimeError("down")).run("Stock?")
    agents = [span for span in in_file() if span.name == "invoke_agent"]
    assert [span.status for span in agents] == ["unset", "error"]
    assert len(in_file()) == 5


def test_a_harness_alone_joins_the_application_s_provider(app, monkeypatch):
    monkeypatch.setattr("opentelemetry.trace._TRACER_PROVIDER", app.provider)

    def stock(sku: str) -> int:
        """Units in stock."""
        app.tracer.start_span("SELECT").end()
        return 5

    with app.tracer.start_as_current_span("request"):
        Harness(ScriptedModel([ask("stock", sku="A-1"), "Five."]), [stock]).run("Stock?")
    spans = app.exporter.get_finished_spans()
    names = {span.context.span_id: span.name for span in spans}
    assert {span.name: span.parent and names[span.parent.span_id] for span in spans} == {
        "request": None,
        "invoke_agent": "request",
        "chat stand-in:scripted": "invoke_agent",
        "execute_tool stock": "invoke_agent",
        "SELECT": "execute_tool stock",
    }


@pytest.mark.parametrize("way", ["shown", "switch", "redact"])
def test_private_text_is_kept_out_by_the_switch_or_by_redaction(monkeypatch, way):
    monkeypatch.setenv("GOLDGATE_TRACE_FILE", "spans.jsonl")
    if way == "switch":
        monkeypatch.setenv(environment.CONTENT, "false")
    calls = [ask("restock", sku=PRIVATE, units=1), ask("stock", sku=f"{PRIVATE}x")]
    cases = [{"query": PRIVATE, "forbidden_facts": PRIVATE}]
    settings = {"redact": lambda text: text.replace(PRIVATE, "X")} if way == "redact" else {}

    def second_opinion(case, run):
        return bool(clerk().run(run.answer).answer)

    harness = clerk(calls, f"It is {PRIVATE}.")
    assert evaluate(harness, cases, checks=[second_opinion], **settings).verdict == "fail"
    assert (PRIVATE in Path("spans.jsonl").read_text()) == (way == "shown")
    assert len(in_file()) == 5


def test_values_from_the_environment_are_masked(project):
    app = "def answer(query, token): raise ValueError(token)"
    project.suite(app, echo_cases(1), "options: {token: '${TOKEN}'}")
    project.run("run", env={"TOKEN": PRIVATE, "GOLDGATE_TRACE_FILE": "spans.jsonl"})
    [span] = in_file()
    assert "${TOKEN}" in span.status_message
    assert PRIVATE not in Path("spans.jsonl").read_text()


@pytest.mark.parametrize("protocol", ["http/protobuf", "http/json"])
def test_a_collector_gets_every_span_as_the_variables_say(monkeypatch, caplog, protocol):
    received, refusals = [], [(503, {})]

    def collector(path, headers, body):
        if refusals:
            return refusals.pop()
        body = gzip.decompress(body)
        is_json = "json" in headers["content-type"]
        spans = spans_from_otlp(json.loads(body)) if is_json else spans_from_protobuf(body)
        received.extend((path, headers["x-key"], is_json, span) for span in spans)
        return 200, {}

    with serving(collector) as url, collect_spans() as spans:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{url}/otel/")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-key=a%20b")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
        monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "5")
        monkeypatch.setenv("OTEL_BSP_EXPORT_TIMEOUT", "20000")
        monkeypatch.setenv("OTEL_SERVICE_NAME", "shop")
        evaluate(clerk(), echo_cases(3))
    assert received == [("/otel/v1/traces", "a b", "json" in protocol, span) for span in spans]
    assert (len(spans), spans[0].resource, caplog.text) == (12, {"service.name": "shop"}, "")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {}), "3 of 3 spans were not exported: the collector answered 401"),
        ((200, {"partialSuccess": {"rejectedSpans": "1"}}), "of 3 spans were not exported"),
    ],
)
def test_a_refusal_is_one_warning_that_holds_no_secret(monkeypatch, caplog, reply, said):
    with serving(lambda *request: reply) as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{url}/?key={PRIVATE}")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"x-key={PRIVATE}")
        monkeypatch.setenv("OTEL_BSP_EXPORT_TIMEOUT", "20000")
        assert evaluate(echo, echo_cases(3))
    [warning] = caplog.messages
    assert (said in warning, PRIVATE in warning) == (True, False)


def test_a_collector_that_refuses_connections_fails_no_run(monkeypatch, caplog):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{dead.getsockname()[1]}"
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        assert evaluate(echo, echo_cases(3))
    [warning] = caplog.messages
    assert "3 of 3 spans were not exported: the collector could not be reached" in warning


def test_the_suite_ends_while_a_collector_is_still_silent(monkeypatch, caplog):
    released = threading.Event()
    with serving(lambda *request: (released.wait(60), (200, {}))[1]) as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
        monkeypatch.setenv("OTEL_BSP_EXPORT_TIMEOUT", "100")
        assert evaluate(echo, echo_cases(3))
        released.set()
    [warning] = caplog.messages
    assert "3 of 3 spans were not exported: the collector was too slow" in warning


def test_a_collector_that_has_accepted_spans_is_waited_for(monkeypatch, caplog):
    received, accepted = [], threading.Event()

    def collector(path, headers, body):
        received.append(body)
        if len(received) > 1:
            accepted.set()
            time.sleep(0.2)
        return 200, {}

    def answer(query):
        return query if query != "word2" or accepted.wait(60) else ""

    with serving(collector) as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")
        monkeypatch.setenv("OTEL_BSP_EXPORT_TIMEOUT", "1")
        assert evaluate(answer, echo_cases(3))
    assert (len(received), caplog.messages) == (3, [])


def test_a_file_that_cannot_be_written_is_one_warning(monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("GOLDGATE_TRACE_FILE", str(tmp_path))
    assert evaluate(echo, echo_cases(3))
    [warning] = caplog.messages
    assert "spans were not written" in warning


@pytest.mark.parametrize(
    "variable", ["OTEL_SDK_DISABLED=true", "OTEL_TRACES_SAMPLER=parentbased_always_off"]
)
def test_export_can_be_switched_off(monkeypatch, variable):
    monkeypatch.setenv("GOLDGATE_TRACE_FILE", "spans.jsonl")
    monkeypatch.setenv(*variable.split("="))
    assert evaluate(echo, echo_cases(1))
    assert not Path("spans.jsonl").exists()


def test_there_is_no_collector_until_one_is_named(monkeypatch):
    assert environment.endpoint() is None
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector.invalid")
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "none")
    assert environment.endpoint() is None


def test_the_console_is_standard_error(monkeypatch, capsys):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "console")
    evaluate(echo, echo_cases(1))
    out, err = capsys.readouterr()
    assert (out, [span.name for span in spans_from_otlp(json.loads(err))]) == ("", ["invoke_agent"])
