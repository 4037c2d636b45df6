"""Spans as plain records, and the files that exporters make of them."""

import json

from goldgate.recordings import read_recordings

START = 1_780_000_000 * 10**9


def span(number, parent=None, attributes=None, *, trace=1, at=None, lasts=None, **more):
    """A span starts at its number of milliseconds, and a root outlasts its children."""
    start = START + (trace * 60_000 + (number if at is None else at)) * 10**6
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"span {number}",
        "startTimeUnixNano": start,
        "endTimeUnixNano": start + int((lasts or (0.5 if parent else 1000)) * 10**6),
        "attributes": attributes or {},
        **more,
    }


def said(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def agent(query="Is A1 in stock?", answer="There are 42 units of A1.", **more):
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.input.messages": said("user", query),
        "gen_ai.output.messages": said("assistant", answer),
        **{key.replace("_", "."): value for key, value in more.items()},
    }


def chat(tokens, **more):
    usage = {"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 5}
    return {"gen_ai.operation.name": "chat", **usage, **more}


def tool(name="get_stock", args='{"sku": "A1"}', result='{"sku": "A1", "units": 42}'):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.arguments": args,
        "gen_ai.tool.call.result": result,
    }


def stock_trace(trace=1, **of_agent):
    parts = [chat(10), tool(), chat(20)]
    root = span(1, None, agent(**of_agent), trace=trace)
    return [root, *(span(n, 1, each, trace=trace) for n, each in enumerate(parts, 2))]


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(typed, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": typed(value)} for key, value in attributes.items()]


def otlp(spans, resource=None):
    written = [{**each, "attributes": pairs(each["attributes"])} for each in spans]
    batch = {"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [{"spans": written}]}
    return {"resourceSpans": [batch]}


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def write(folder, spans, name="spans.jsonl"):
    (folder / name).write_text(lines(spans))
    return folder / name


def runs_in(*paths):
    return [each.run for each in read_recordings(paths)]


def run_of(folder, spans):
    (run,) = runs_in(write(folder, spans))
    return run


def calls(run):
    return [(call.name, call.args, call.result) for call in run.tool_calls]


def tokens(run):
    return [call.input_tokens for call in run.model_calls]


def assert_is_stock_run(run):
    assert (run.query, run.answer) == ("Is A1 in stock?", "There are 42 units of A1.")
    assert calls(run) == [("get_stock", {"sku": "A1"}, {"sku": "A1", "units": 42})]
    assert tokens(run) == [10, 20]
