import json
import random
from dataclasses import replace

import pytest

from goldgate.checks.run_metrics import MEASURES
from goldgate.core.run import Context, ModelCall, Run, ToolCall
from goldgate.tracing.otlp_encoding import as_json
from goldgate.tracing.read import run_from_spans, spans_from_otlp
from goldgate.tracing.run_spans import turn_spans
from goldgate.tracing.timeline import Timeline
from tests.tracing.read.factories import (
    START,
    agent,
    assert_is_stock_run,
    calls,
    chat,
    run_of,
    runs_in,
    said,
    span,
    stock_trace,
    tokens,
    tool,
    write,
)

QUERY, ANSWER = "Is A1 in stock?", "There are 42 units of A1."
ARGS, RESULT = '{"sku": "A1"}', '{"sku": "A1", "units": 42}'
REQUEST = {"id": "c1", "type": "function", "function": {"name": "get_stock", "arguments": ARGS}}
PART = {"type": "tool_call", "id": "c1", "name": "get_stock", "arguments": {"sku": "A1"}}


def under(prefix, fields):
    return {f"{prefix}.{key}": value for key, value in fields.items()}


def logged(number, name, body, order=0):
    ids = {key: span(number)[key] for key in ("traceId", "spanId")}
    return {**ids, "timeUnixNano": START + order, "attributes": {"event.name": name}, "body": body}


def event(name, **attributes):
    return {"name": name, "attributes": attributes}


def cloudwatch(number, given, returned):
    body = {"input": {"messages": [given]}, "output": {"messages": [returned]}}
    return logged(number, "strands.telemetry.tracer", body)


GENAI_ASKS = chat(10) | {
    "gen_ai.input.messages": said("user", QUERY),
    "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [PART]}]),
}
GENAI_ANSWERS = chat(20) | {
    "gen_ai.input.messages": [
        {"role": "assistant", "parts": [PART]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": RESULT}]},
    ],
    "gen_ai.output.messages": said("assistant", ANSWER),
}
INFERENCE_ASKS = {
    "openinference.span.kind": "LLM",
    "llm.token_count.prompt": 10,
    **under("llm.input_messages.10.message", {"role": "user", "content": QUERY}),
    **under("llm.input_messages.2.message", {"role": "user", "content": "An earlier question"}),
    "llm.output_messages.0.message.role": "assistant",
    **under(
        "llm.output_messages.0.message.tool_calls.0.tool_call",
        {"id": "c1", "function.name": "get_stock", "function.arguments": ARGS},
    ),
}
INFERENCE_TOOL = {
    "openinference.span.kind": "TOOL",
    "tool.name": "get_stock",
    "tool.parameters": '{"type": "object"}',
    "input.value": ARGS,
    "output.value": RESULT,
}
INFERENCE_ANSWERS = {
    "openinference.span.kind": "LLM",
    "llm.token_count.prompt": 20,
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.contents.0.message_content.text": ANSWER,
}
LLMETRY_ASKS = {
    "llm.request.type": "chat",
    "gen_ai.usage.prompt_tokens": 10,
    **under("gen_ai.prompt.0", {"role": "user", "content": QUERY}),
    **under("gen_ai.completion.0.tool_calls.0", {"name": "get_stock", "arguments": ARGS}),
}
LLMETRY_TOOL = {
    "traceloop.span.kind": "tool",
    "traceloop.entity.name": "get_stock",
    "traceloop.entity.input": json.dumps({"args": [], "kwargs": {"sku": "A1"}}),
    "traceloop.entity.output": RESULT,
}
LLMETRY_LANGCHAIN_TOOL = tool(
    args=json.dumps({"input_str": "{'sku': 'A1'}", "tags": [], "inputs": {"sku": "A1"}}),
    result=json.dumps({"output": RESULT, "kwargs": {}}),
)
LLMETRY_ANSWERS = {
    "llm.request.type": "chat",
    "gen_ai.usage.prompt_tokens": 20,
    **under("gen_ai.completion.0", {"role": "assistant", "content": ANSWER}),
}


@pytest.mark.parametrize("asks", [GENAI_ASKS, INFERENCE_ASKS, LLMETRY_ASKS])
@pytest.mark.parametrize("ran", [tool(), INFERENCE_TOOL, LLMETRY_TOOL, LLMETRY_LANGCHAIN_TOOL])
@pytest.mark.parametrize("answers", [GENAI_ANSWERS, INFERENCE_ANSWERS, LLMETRY_ANSWERS])
def test_conventions_mix_in_one_trace(tmp_path, asks, ran, answers):
    spans = [span(1), span(2, 1, asks), span(3, 1, ran), span(4, 1, answers)]
    assert_is_stock_run(run_of(tmp_path, spans))


DETAILS = "gen_ai.client.inference.operation.details"
BODIES = [
    (2, "gen_ai.user.message", {"content": QUERY}),
    (2, "gen_ai.choice", {"finish_reason": "tool_calls", "message": {"tool_calls": [REQUEST]}}),
    (4, "gen_ai.assistant.message", {"tool_calls": [REQUEST]}),
    (4, "gen_ai.tool.message", {"id": "c1", "content": RESULT}),
    (4, "gen_ai.choice", {"finish_reason": "stop", "message": {"content": ANSWER}}),
]


def with_events(number, attributes):
    bodies = [(name, json.dumps(body)) for at, name, body in BODIES if at == number]
    events = [event(name, **{"gen_ai.event.content": body}) for name, body in bodies]
    return span(number, 1, attributes, events=events)


APART = {
    "no tool span": [span(2, 1, GENAI_ASKS), span(4, 1, GENAI_ANSWERS)],
    "log records": [
        *(logged(*each, order) for order, each in enumerate(BODIES)),
        *(span(2, 1, chat(10)), span(4, 1, chat(20))),
    ],
    "span events": [with_events(2, chat(10)), with_events(4, chat(20))],
    "details": [
        span(2, 1, events=[event(DETAILS, **GENAI_ASKS)]),
        span(4, 1, events=[event(DETAILS, **GENAI_ANSWERS)]),
    ],
    "agentcore": [
        span(1, None, {"gen_ai.operation.name": "invoke_agent"}),
        *(span(2, 1, chat(10)), span(4, 1, chat(20))),
        span(3, 1, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_stock"}),
        cloudwatch(
            1,
            {"role": "user", "content": {"content": json.dumps([{"text": QUERY}])}},
            {"role": "assistant", "content": {"message": ANSWER, "finish_reason": "end_turn"}},
        ),
        cloudwatch(
            3,
            {"role": "tool", "content": {"content": ARGS, "role": "tool", "id": "c1"}},
            {"role": "assistant", "content": {"message": json.dumps([{"text": RESULT}])}},
        ),
    ],
}


@pytest.mark.parametrize("name", APART)
def test_content_is_found_wherever_it_travels(tmp_path, name):
    assert_is_stock_run(run_of(tmp_path, APART[name]))


def test_an_agents_tokens_are_not_added_to_its_models(tmp_path):
    root = span(1, None, agent() | {"gen_ai.usage.input_tokens": 30})
    assert tokens(run_of(tmp_path, [root, span(2, 1, chat(10)), span(3, 1, chat(20))])) == [10, 20]
    alone = run_of(tmp_path, [root])
    assert tokens(alone) == [30]
    assert MEASURES["context_growth"].read(alone) is None


def test_a_call_reported_twice_counts_once_and_a_repeated_call_twice(tmp_path):
    nested = [span(5, 2, chat(10), at=2), span(6, 3, INFERENCE_TOOL, at=3)]
    assert_is_stock_run(run_of(tmp_path, stock_trace() + nested))
    assert len(run_of(tmp_path, [*stock_trace(), span(7, 1, tool())]).tool_calls) == 2


def test_missing_content_is_unknown(tmp_path):
    bare = [span(1, None, {"gen_ai.operation.name": "invoke_agent"}), span(2, 1, chat(10))]
    run = run_of(tmp_path, bare)
    assert [run.query, run.answer, run.tool_calls, run.contexts, run.termination] == [None] * 5
    hidden = INFERENCE_TOOL | {"input.value": "__REDACTED__", "output.value": "__REDACTED__"}
    assert calls(run_of(tmp_path, [*bare, span(3, 1, hidden)])) == [("get_stock", None, None)]


@pytest.mark.parametrize(
    "retrieval",
    [
        {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.documents": '[{"id": "d1", "score": 0.5, "content": "Text"}]',
        },
        {
            "openinference.span.kind": "RETRIEVER",
            **under("retrieval.documents.0.document", {"id": "d1", "score": 0.5}),
            "retrieval.documents.0.document.content": "Text",
        },
        {
            "gen_ai.operation.name": "vector_db_retrieve",
            "gen_ai.task.output": '{"documents":[{"id":"d1","score":0.5,"page_content":"Text"}]}',
        },
    ],
)
def test_retrieved_documents_are_contexts(tmp_path, retrieval):
    run = run_of(tmp_path, [span(1, None, agent()), span(2, 1, retrieval)])
    assert run.contexts == [Context(text="Text", id="d1", score=0.5)]


@pytest.mark.parametrize(
    ("inputs", "query"),
    [
        ({"messages": [["user", QUERY]]}, QUERY),
        ({"question": QUERY}, QUERY),
        ({"a": 1, "b": 2}, None),
    ],
)
def test_a_chains_name_is_not_its_query(tmp_path, inputs, query):
    given = json.dumps({"inputs": inputs, "kwargs": {"name": "LangGraph"}})
    chain = {"traceloop.span.kind": "workflow", "traceloop.entity.input": given}
    assert run_of(tmp_path, [span(1, None, chain), span(2, 1, chat(10))]).query == query


@pytest.mark.parametrize(
    ("parameters", "args"), [('{"sku": {}, "site": {}}', {"sku": "A1", "site": 2}), (None, None)]
)
def test_positional_arguments_take_their_names_from_the_definition(tmp_path, parameters, args):
    given = '{"args": ["A1"], "kwargs": {"site": 2}}'
    ran = INFERENCE_TOOL | {"input.value": given, "tool.parameters": parameters}
    assert run_of(tmp_path, [span(1, None, ran)]).tool_calls[0].args == args


def test_an_operation_of_a_providers_own_still_counts(tmp_path):
    own = chat(7) | {"gen_ai.operation.name": "converse"}
    assert tokens(run_of(tmp_path, [*stock_trace(), span(5, 1, own)])) == [10, 20, 7]


def test_a_missing_time_leaves_the_latency_unknown(tmp_path):
    assert run_of(tmp_path, [span(1, None, agent(), startTimeUnixNano=None)]).latency is None


def test_errors_and_sub_agents(tmp_path):
    failed = {"code": "ERROR", "message": "timed out"}
    spans = [
        span(1, None, {"gen_ai.operation.name": "invoke_agent"}, status=failed),
        span(2, 1, tool("delegate"), lasts=100),
        span(3, 2, agent(answer="Only for the manager") | {"agent.name": "clerk"}),
        span(4, 3, tool(result=None), status=failed),
    ]
    run = run_of(tmp_path, spans)
    assert (run.answer, run.termination) == (None, "ERROR")
    made = [(call.name, call.agent, call.error) for call in run.tool_calls]
    assert made == [("delegate", None, None), ("get_stock", "clerk", "timed out")]


def test_a_cycle_and_a_deep_chain_of_parents_are_read(tmp_path):
    chain = [span(n, n - 1) for n in range(2, 1500)]
    run = run_of(tmp_path, [span(1, 1500, agent()), *chain, span(1500, 1499, tool())])
    assert [call.name for call in run.tool_calls] == ["get_stock"]


def test_the_order_of_spans_changes_nothing(tmp_path):
    spans = [each for n in range(1, 9) for each in stock_trace(n, session_id=f"s{n % 3}")]
    expected = runs_in(write(tmp_path, spans))
    assert [len(run.turns) for run in expected] == [3, 3, 2]
    for seed in range(5):
        random.Random(seed).shuffle(spans)
        assert runs_in(write(tmp_path, spans)) == expected


@pytest.mark.parametrize(
    "run",
    [
        Run(query="Hi", answer='{"answer": 1}'),
        Run(query="Hi", answer="", tool_calls=[], contexts=[], citations=[], declined=False),
        Run(query="Hi", error="the target crashed"),
        Run(
            query="New task:\nHi",
            answer="<think>aloud</think> Hello",
            interim_texts=["Looking"],
            termination="MAX_STEPS",
            state={"stock": [1]},
            contexts=[Context(text="Text", id="d1", score=0.5)],
            model_calls=[ModelCall("m", 10, 2, cost=0.1, stop_reason="MAX_TOKENS")],
            tool_calls=[
                ToolCall("a", {"kwargs": {"x": 1}}, "42", id="c1", step=1, agent="clerk"),
                ToolCall("a", {}, "Error: this is only text", id="c1"),
                ToolCall("b", raw_args="{oops", status="invalid", error="not JSON"),
                ToolCall("final_result", {}, status="blocked", error="not allowed", step=2),
            ],
        ),
    ],
)
def test_goldgates_own_spans_give_back_the_run(run):
    exported = as_json(list(turn_spans(run, Timeline(START)).values()))
    read = run_from_spans(spans_from_otlp(json.loads(exported)))
    assert replace(read, latency=None) == run
