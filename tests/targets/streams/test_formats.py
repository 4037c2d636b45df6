"""Typed streams, served on loopback to an HTTP target.

strands.jsonl is what strands-agents yielded for a scripted model, less its live objects, and
vercel.jsonl what pydantic-ai's Vercel adapter sent. The Responses events are checked by the SDK.
"""

import json
from itertools import chain, takewhile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from goldgate.core.errors import TargetError
from goldgate.targets.http import HttpSpec
from goldgate.targets.sse import StreamedReply
from tests.providers import Provider, Raw, Says, response_message


def response_events(says):
    response = says.body("openai-responses")
    yield {"type": "response.created", "response": response | {"output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        begun = item | {key: type(item[key])() for key in ("content", "arguments") if key in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": begun}
        if item["type"] == "reasoning":
            kind = "response.reasoning_summary_text.delta"
            yield {"type": kind, "delta": "Perhaps 99", "summary_index": 0, **place}
        elif item["type"] == "message":
            place |= {"content_index": 0, "logprobs": []}
            for letter in item["content"][0]["text"]:
                yield {"type": "response.output_text.delta", "delta": letter, **place}
        else:
            kind = "response.function_call_arguments.delta"
            yield {"type": kind, "delta": item["arguments"], **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def stored(name):
    return list(map(json.loads, Path(__file__).with_name(f"{name}.jsonl").read_text().splitlines()))


REASONING = {"type": "reasoning", "id": "rs", "summary": []}
LOOK = [REASONING, response_message("Let me look", "commentary")]
RESPONSES = [
    *response_events(Says(calls=[("get_stock", {"sku": "A"})], blocks=LOOK)),
    *response_events(Says("42 units", blocks=[REASONING])),
]
INTERRUPT = {"stop_reason": "interrupt"}
APPROVAL = {"type": "tool-approval-request", "approvalId": "1", "toolCallId": "a"}
VERCEL, STRANDS = stored("vercel"), stored("strands")
STREAMS = {
    "responses": RESPONSES,
    "responses without the repeated output": [
        event | {"response": event["response"] | {"output": []}} if "response" in event else event
        for event in RESPONSES
    ],
    "vercel": VERCEL,
    "strands": STRANDS,
    "strands' chunks": [event for event in STRANDS if "event" in event],
    # AgentCore sends an event that holds live objects as its repr.
    "strands on AgentCore": [
        repr(event) if event.keys() & {"delta", "result"} else event for event in STRANDS
    ],
}


def encoded(events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"


@pytest.fixture
def stream(play):
    def stream(events, **settings):
        reply = Raw(encoded(events).encode())
        reply.headers = {"Content-Type": "text/event-stream"}
        with Provider("openai", [reply]) as service:
            return play(HttpSpec(http=service.url, **settings))

    return stream


def read(events, done=None):
    reply = StreamedReply({}, done)
    reply.feed(encoded(events).encode())
    return reply.whole()


def test_the_responses_events_are_as_the_sdk_declares():
    schema = TypeAdapter(ResponseStreamEvent)
    checked = [schema.validate_python(event | {"sequence_number": 0}) for event in RESPONSES]
    assert checked[-1].response.output_text == "42 units"


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("has_path", [False, True])
def test_the_answer_and_the_calls_are_read_and_reasoning_is_not(stream, name, has_path):
    path = "data" if name.startswith("strands") else "delta"
    run = stream(STREAMS[name], reply=path if has_path else {})
    assert (run.error, run.answer, run.termination) == (None, "42 units", "COMPLETED")
    assert run.interim_texts == ["Let me look"]
    assert [(call.name, call.args) for call in run.tool_calls] == [("get_stock", {"sku": "A"})]
    if name in ("vercel", "strands", "strands on AgentCore"):
        assert run.tool_calls[0].result == 42
    tokens = [(call.input_tokens, call.output_tokens) for call in run.model_calls or ()]
    assert tokens == ([] if name == "vercel" else [(100, 10)] * 2)


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("done", [None, "[DONE]"])
def test_a_stream_cut_before_its_answer_is_whole_gives_none(name, done):
    events = STREAMS[name]
    answers = []
    for end in range(len(events)):
        try:
            answers.append((end, read(events[:end], done)["answer"]))
        except TargetError:
            continue
    # Strands repeats the whole message, so only its last repetitions may be missing.
    assert all(answer in (None, "42 units") for _, answer in answers)
    assert all(end >= len(events) - 3 and "strands" in name for end, answer in answers if answer)


@pytest.mark.parametrize(
    ("events", "ending", "said"),
    [
        (RESPONSES[:-1], {"type": "error", "message": "Oops"}, "Oops"),
        (
            RESPONSES[:-1],
            {"type": "response.failed", "response": {"error": {"message": "Oops"}}},
            "Oops",
        ),
        (
            RESPONSES[:-1],
            {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "x"}}},
            "response.incomplete: x",
        ),
        (RESPONSES[:-1], {"type": "response.completed", "response": {"status": "failed"}}, "fail"),
        (VERCEL[:-1], {"type": "error", "errorText": "Oops"}, "error: Oops"),
        (VERCEL[:-1], {"type": "abort"}, "aborted"),
        (VERCEL[:-1], {"type": "finish", "finishReason": "error"}, "finishReason"),
        (VERCEL, {"type": "start-step"}, "was cut"),
        (STRANDS[:-1], {"force_stop": True, "force_stop_reason": "Oops"}, "Oops"),
        (STRANDS[:-1], {"error": "Oops", "error_type": "RuntimeError"}, "Oops"),
        (STRANDS[:-1], {"result": {"stop_reason": "cancelled"}}, "cancelled"),
        (STRANDS, {"start_event_loop": True}, "was cut"),
    ],
)
def test_a_bad_ending_is_an_error(stream, events, ending, said):
    run = stream([*events, ending])
    assert run.answer is None
    assert said in run.error


@pytest.mark.parametrize(
    "events",
    [
        [*VERCEL[:-1], {"type": "finish", "finishReason": "length"}],
        [*STRANDS[:-1], {"result": {"stop_reason": "max_tokens"}}],
    ],
)
def test_a_limit_is_the_runs_termination(stream, events):
    assert stream(events).termination == "MAX_TOKENS"


@pytest.mark.parametrize(
    "events",
    [
        [*takewhile(lambda e: "toolResult" not in str(e), STRANDS), {"result": INTERRUPT}],
        [*takewhile(lambda e: "output" not in e, VERCEL), APPROVAL, {"type": "finish"}],
    ],
)
def test_a_call_that_awaits_approval_is_pending(stream, events):
    run = stream(events)
    assert (run.termination, run.tool_calls[0].status) == ("AWAITING_APPROVAL", "pending")


@pytest.mark.parametrize(
    "events",
    [
        [event for event in RESPONSES[-12:] if "delta" in event],
        [event for event in VERCEL[-10:] if "delta" in event],
        [event for event in STRANDS if "delta" in event],
    ],
)
def test_text_alone_needs_an_ending_of_its_own_and_leaves_the_calls_unknown(stream, events):
    assert "set `done`" in stream(events).error
    run = stream([*events, {"type": "over"}], done="over")
    assert (run.answer, run.tool_calls) == ("42 units", None)


def node(name, events):
    yield {"type": "multiagent_node_start", "node_id": name}
    yield from ({"type": "multiagent_node_stream", "node_id": name, "event": e} for e in events)
    yield {"type": "multiagent_node_stop", "node_id": name}


def graph(*events, status="completed"):
    return [*events, {"type": "multiagent_result", "result": {"status": status}}]


def test_the_nodes_of_a_strands_graph_may_be_nested_and_run_at_once(stream):
    first = [json.loads(json.dumps(event).replace("42 units", "Soon")) for event in STRANDS]
    together = chain.from_iterable(zip(node("a", first), node("b", first), strict=True))
    run = stream(graph(*together, *node("team", graph(*node("c", STRANDS)))), reply="event.data")
    assert (run.error, run.answer, len(run.model_calls)) == (None, "42 units", 6)
    assert [(call.agent, call.step) for call in run.tool_calls] == [
        (None, 1),
        ("b", 2),
        ("team", 3),
    ]
    assert run.interim_texts == ["Let me look", "Soon"] * 2 + ["Let me look"]


@pytest.mark.parametrize(
    ("events", "said"),
    [
        (graph(*node("a", STRANDS))[:-1], "was cut"),
        ([*node("a", STRANDS), {"type": "multiagent_result", "result": "a: 42"}], "to_dict"),
        (graph(*node("a", STRANDS), status="failed"), "'failed'"),
        (graph(*node("a", [{"force_stop": True}]), *node("b", STRANDS)), "force_stop"),
    ],
)
def test_a_strands_graph_that_ends_badly_is_an_error(stream, events, said):
    assert said in stream(events).error


def test_paths_add_the_services_own_events(stream):
    own = {"type": "data-final", "data": {"text": "Forty-two", "sources": ["Stock list"]}}
    usage = {"model": "m", "totalUsage": {"inputTokens": 7, "outputTokens": 3}}
    events = [*VERCEL[:-1], own, {"type": "finish", "messageMetadata": usage}]
    run = stream(events, reply={"answer": "data.text", "contexts": "data.sources"})
    assert (run.answer, run.interim_texts) == ("Forty-two", ["Let me look", "42 units"])
    assert (run.contexts[0].text, len(run.tool_calls)) == ("Stock list", 1)
    assert [(call.model, call.input_tokens) for call in run.model_calls] == [("m", 7)]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from([RESPONSES, VERCEL, STRANDS, graph(*node("a", STRANDS))]))
def test_a_damaged_event_never_crashes_or_makes_reasoning_the_answer(data, events):
    index = data.draw(st.integers(0, len(events) - 1))
    key = data.draw(st.sampled_from(sorted(events[index])))
    value = data.draw(st.sampled_from([None, 1, "", "x", [], [1], {}, {"x": 1}]))
    try:
        reply = read([*events[:index], events[index] | {key: value}, *events[index + 1 :]])
    except TargetError:
        return
    assert "99" not in (reply["answer"] or "")
