"""Real boto3 against a loopback server, whose events are checked against botocore's model."""

import json
import struct
import zlib
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote

import botocore.session
import pytest
from botocore.validate import validate_parameters
from hypothesis import given
from hypothesis import strategies as st

from goldgate import evaluate
from goldgate.core.errors import InputError, TargetError
from goldgate.targets.agentcore.harness import read_stream
from tests.providers import AWS_ENVIRONMENT, KEY, Failure, Provider, Raw

RUNTIME = "arn:aws:bedrock-agentcore:eu-west-1:123456789012:runtime/shop-AbCdE12345"
HARNESS = RUNTIME.replace(":runtime/", ":harness/")
SESSION = "x-amzn-bedrock-agentcore-runtime-session-id"
CASE = {"id": "a", "query": "stock of A1?", "expected_facts": "42"}


@dataclass
class Events(Raw):
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


@cache
def stream_shape():
    model = botocore.session.get_session().get_service_model("bedrock-agentcore")
    return model.operation_model("InvokeHarness").output_shape.members["stream"]


def frames(events):
    """AWS's binary event stream."""
    data = b""
    for event in events:
        ((kind, body),) = event.items()
        validate_parameters(body, stream_shape().members[kind])
        sort = "exception" if kind.endswith(("Error", "Exception")) else "event"
        headers = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(text)) + text.encode()
            for name, text in {":message-type": sort, f":{sort}-type": kind}.items()
        )
        payload = json.dumps(body).encode()
        frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
        data += frame + struct.pack(">I", zlib.crc32(frame))
    return data


def delta(index, **content):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": content}}


def start(index, **content):
    return {"contentBlockStart": {"contentBlockIndex": index, "start": content}}


def stop(reason):
    return {"messageStop": {"stopReason": reason}}


def message(role, reason, *events):
    return [{"messageStart": {"role": role}}, *events, stop(reason)]


def usage(fresh, output, **more):
    counts = {"inputTokens": fresh, "outputTokens": output, "totalTokens": fresh + output}
    return {"metadata": {"usage": counts | more, "metrics": {"latencyMs": 5}}}


ASKS = message(
    "assistant",
    "tool_use",
    delta(0, reasoningContent={"text": "private"}),
    delta(1, text="Looking."),
    start(2, toolUse={"toolUseId": "t1", "name": "get_stock"}),
    delta(2, toolUse={"input": '{"sku":'}),
    start(3, toolUse={"toolUseId": "t2", "name": "list_sites"}),
    delta(2, toolUse={"input": ' "A1"}'}),
)
RESULTS = message(
    "user",
    "tool_result",
    start(0, toolResult={"toolUseId": "t2", "status": "error"}),
    delta(0, toolResult=[{"text": "down"}]),
    start(1, toolResult={"toolUseId": "t1", "status": "success"}),
    delta(1, toolResult=[{"text": '{"units": 4'}]),
    delta(1, toolResult=[{"text": "2}"}]),
)
ANSWERS = message("assistant", "end_turn", delta(0, text="4"), delta(0, text="2 units"))


@pytest.fixture
def aws(monkeypatch, tmp_path):
    for name, value in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with Provider("bedrock") as server:

        def gate(target, replies, cases=(CASE,), **settings):
            server.replies = replies
            target = {**target, "base_url": server.url}
            return evaluate(target, cases, folder=tmp_path, concurrency=1, **settings)

        server.gate = gate
        yield server


def runtime(**more):
    return {"agentcore_runtime": RUNTIME, "stop_sessions": False, **more}


def test_a_conversation_has_one_signed_session_which_is_then_stopped(aws):
    reply = {"answer": "42", "tool_calls": [{"name": "get_stock"}]}
    case = {"turns": ["hello", "stock?"], "expected_tools": ["get_stock", "get_stock"]}
    target = {"agentcore_runtime": RUNTIME, "qualifier": "staging"}
    refusing_stops = lambda body: Raw(reply) if "prompt" in body else Failure(403)  # noqa: E731
    assert aws.gate(target, refusing_stops, [case], repeats=2).passed
    called = f"/runtimes/{RUNTIME}/invocations?qualifier=staging"
    stopped = called.replace("invocations", "stopruntimesession")
    assert list(map(unquote, aws.paths)) == [called, called, stopped] * 2
    sessions = [headers[SESSION] for headers in aws.headers]
    assert sessions == [sessions[0]] * 3 + [sessions[3]] * 3
    assert sessions[0] != sessions[3]
    assert "/eu-west-1/bedrock-agentcore/aws4_request" in aws.headers[0]["authorization"]
    assert (aws.requests[1]["prompt"], len(aws.requests[1]["history"])) == ("stock?", 2)


def test_body_and_reply_are_the_agents_own(aws):
    target = runtime(body={"q": "{query}", "k": "{options.k}"}, reply="result.content.0.text")
    assert aws.gate(target, [Raw({"result": {"content": [{"text": "42"}]}})], options={"k": 3})
    assert aws.requests == [{"q": "stock of A1?", "k": 3}]


def test_a_streamed_reply_is_joined(aws):
    result = aws.gate(runtime(), [Events(b'data: "4"\n\ndata: "2 units"\n\n')])
    assert [run.answer for run in result.runs()] == ["42 units"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Events(b'data: "42"\n\ndata: {"error": "model down"}\n\n'), "model down"),
        (Events(b'data: "42"\n\n', missing=9), "cut"),
        (Failure(424, f"crashed with {KEY}", "RuntimeClientError"), "${AWS_SECRET_ACCESS_KEY}"),
        (Failure(500, "oops", "InternalServerException"), "oops"),
        (Raw(b"42" + b" " * 2**24), "larger than"),
    ],
)
def test_a_failed_call_is_an_error_and_is_not_sent_again(aws, reply, said):
    result = aws.gate(runtime(), [reply])
    assert (result.verdict, len(aws.requests)) == ("broken", 1)
    assert said in result.cases[0].error


def test_a_call_that_was_not_served_is_sent_again(aws):
    refusals = [Failure(429, code="ThrottlingException")]
    refusals.append(Failure(409, code="RetryableConflictException"))
    assert aws.gate(runtime(), [*refusals, Raw("42")]).passed
    assert len(aws.requests) == 3


@pytest.mark.parametrize(("status", "hint"), [(403, "InvokeAgentRuntime"), (404, "its ARN")])
def test_a_lasting_refusal_stops_the_suite(aws, status, hint):
    result = aws.gate(runtime(), [Failure(status)], repeats=3)
    assert (result.verdict, len(aws.requests)) == ("broken", 1)
    assert hint in " ".join(result.reasons)


@pytest.mark.parametrize(
    ("target", "options", "said"),
    [
        ({"agentcore_runtime": HARNESS}, {}, "not a runtime's ARN"),
        (runtime(body={"prompt": "query"}), {}, "would not hold the case"),
        (runtime(body={"prompt": "{query}"}), {"k": 1}, "does not use the option 'k'"),
        (runtime(qualifer="x"), {}, "Did you mean 'qualifier'"),
        ({"agentcore_harness": HARNESS}, {"k": 1}, "in overrides"),
        ({"agentcore_harness": HARNESS, "overrides": {"maxIteration": 3}}, {}, "maxIterations"),
        ({"agentcore_harness": HARNESS, "overrides": {"messages": []}}, {}, "be overridden"),
        ({"agentcore_harness": HARNESS, "overrides": {"systemPrompt": "x"}}, {}, "Invalid type"),
    ],
)
def test_a_wrong_target_is_refused_before_any_call(aws, target, options, said):
    with pytest.raises(InputError, match=said):
        aws.gate(target, [], options=options)
    assert not aws.requests


def test_a_harness_stream_gives_the_whole_trajectory(aws):
    hook = {"hookEventId": "0" * 36, "name": "audit", "type": "before_tool_call"}
    events = [*ASKS, usage(100, 10), {"hookEvent": hook | {"decision": "allow"}}, *RESULTS]
    events += [*ANSWERS, usage(50, 5, cacheReadInputTokens=100)]
    model = {"bedrockModelConfig": {"modelId": "{options.model}"}}
    target = {"agentcore_harness": HARNESS, "overrides": {"model": model}}
    target["price"] = {"input": 1, "output": 10}
    result = aws.gate(target, [Raw(frames(events))], options={"model": "nova"})
    (run,) = result.runs()
    assert result.passed
    assert (run.answer, run.interim_texts, run.termination) == (
        "42 units",
        ["Looking."],
        "COMPLETED",
    )
    assert [(c.name, c.args, c.result, c.error, c.step) for c in run.tool_calls] == [
        ("get_stock", {"sku": "A1"}, {"units": 42}, None, 1),
        ("list_sites", {}, "down", "down", 1),
    ]
    assert [(c.model, c.input_tokens) for c in run.model_calls] == [("nova", 100), ("nova", 150)]
    assert run.cost == pytest.approx(400e-6)
    assert [(e.subject, e.reason) for e in run.events] == [("audit", "before_tool_call: allow")]
    assert aws.requests[0] == {
        "messages": [{"role": "user", "content": [{"text": "stock of A1?"}]}],
        "model": {"bedrockModelConfig": {"modelId": "nova"}},
    }


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda: frames([*ANSWERS, {"runtimeClientError": {"message": "no role"}}]), "no role"),
        (lambda: frames(ANSWERS)[:-5], "cut"),
        (lambda: frames(ASKS), "inline function"),
    ],
)
def test_a_broken_harness_stream_is_an_error(aws, reply, said):
    result = aws.gate({"agentcore_harness": HARNESS}, [Raw(reply())])
    assert (result.verdict, len(aws.requests)) == ("broken", 1)
    assert said in result.cases[0].error


@pytest.mark.parametrize(
    ("events", "ending", "calls"),
    [
        ([*ASKS, *RESULTS, stop("max_iterations_exceeded")], "MAX_STEPS", 2),
        ([*ASKS, stop("timeout_exceeded")], "WALL_CLOCK", 2),
        ([stop("hook_stopped")], "GUARD_HALT", 0),
        (message("assistant", "interrupted"), "INTERRUPTED", 0),
    ],
)
def test_a_harness_that_stops_early_has_not_completed(events, ending, calls):
    run = read_stream(events)
    assert (run.termination, run.answer, len(run.tool_calls)) == (ending, "", calls)


def test_no_beginning_of_a_stream_is_taken_for_the_whole():
    events = [*ASKS, usage(1, 1), *RESULTS, *ANSWERS]
    for count in range(len(events)):
        with pytest.raises(TargetError, match="cut"):
            read_stream(events[:count])


def test_usage_that_is_missing_stays_unknown():
    run = read_stream([*ASKS, *RESULTS, *ANSWERS, usage(7, 1)])
    assert [call.input_tokens for call in run.model_calls] == [None, 7]


@given(st.dictionaries(st.text(), st.text() | st.integers()), st.integers(1, 9))
def test_arguments_may_be_cut_anywhere(arguments, size):
    text = json.dumps(arguments)
    pieces = [delta(0, toolUse={"input": text[at : at + size]}) for at in range(0, len(text), size)]
    call = start(0, toolUse={"toolUseId": "t", "name": "act"})
    run = read_stream([*message("assistant", "tool_use", call, *pieces), *ANSWERS])
    assert run.tool_calls[0].args == arguments
