import json

import pytest

from goldgate.recordings import read_recordings, run_from_messages

ASK = {"role": "user", "content": "Stock of A1?"}
LANGCHAIN = [
    ("human", "HumanMessage", {"content": "Stock of A1?"}),
    ("ai", "AIMessage", {"content": "", "tool_calls": [{"name": "stock", "args": {}, "id": "1"}]}),
    ("tool", "ToolMessage", {"content": "42", "tool_call_id": "1"}),
    (
        "ai",
        "AIMessageChunk",
        {
            "content": "42 units",
            "response_metadata": {"model_name": "m", "finish_reason": "length"},
            "usage_metadata": {"input_tokens": 9, "output_tokens": 2},
        },
    ),
]


def read(tmp_path, messages):
    (tmp_path / "chat.json").write_text(json.dumps(messages))
    (recorded,) = read_recordings([tmp_path / "chat.json"])
    return recorded.run


@pytest.mark.parametrize(
    "write",
    [
        lambda kind, name, body: {"type": kind, **body},
        lambda kind, name, body: {"type": kind, "data": body},
        lambda kind, name, body: {"type": "constructor", "id": ["langchain", name], "kwargs": body},
    ],
)
def test_langchain_messages_in_each_stored_form(tmp_path, write):
    run = read(tmp_path, [write(*each) for each in LANGCHAIN])
    assert (run.query, run.answer, run.termination) == ("Stock of A1?", "42 units", "MAX_TOKENS")
    assert [(call.name, call.result) for call in run.tool_calls] == [("stock", 42)]
    assert (run.model_calls[-1].model, run.model_calls[-1].input_tokens) == ("m", 9)


def test_what_a_real_pydantic_ai_agent_stores(tmp_path):
    pydantic_ai = pytest.importorskip("pydantic_ai")
    agent = pydantic_ai.Agent("test", output_type=list[int])
    tries = []

    @agent.tool_plain
    def stock(sku: str) -> int:
        tries.append(sku)
        if len(tries) == 1:
            raise pydantic_ai.ModelRetry("busy")
        return 42

    result = agent.run_sync("Stock of A1?")
    run = read(tmp_path, json.loads(result.all_messages_json()))
    assert (run.query, json.loads(run.answer)) == ("Stock of A1?", result.output)
    assert [(call.name, call.error) for call in run.tool_calls] == [
        ("stock", "busy"),
        ("stock", None),
    ]
    assert len(run.model_calls) == 3
    assert all(call.input_tokens for call in run.model_calls)


def test_a_reply_that_pydantic_ai_rejected_is_not_the_answer():
    def message(kind, part, content):
        return {"kind": kind, "parts": [{"part_kind": part, "content": content}]}

    run = run_from_messages(
        [
            message("request", "user-prompt", "Capital of Peru?"),
            message("response", "text", "Quito"),
            message("request", "retry-prompt", "Try again"),
            message("response", "text", "Lima"),
        ]
    )
    assert (run.answer, run.interim_texts, run.turns) == ("Lima", ["Quito"], ())


CALL = {"toolCallId": "1", "toolName": "stock"}
LOOKING, DONE = {"type": "text", "text": "Looking."}, {"type": "text", "text": "42 units"}
V4 = {**CALL, "state": "result", "args": {"sku": "A1"}, "result": 42}
V5 = {"toolCallId": "1", "state": "output-available", "input": {"sku": "A1"}, "output": 42}


@pytest.mark.parametrize(
    "replies",
    [
        [{"parts": [{"type": "step-start"}, LOOKING, {"type": "tool-stock", **V5}, DONE]}],
        [{"parts": [{"type": "dynamic-tool", **CALL, **V5}, {"type": "reasoning"}, DONE]}],
        [{"parts": [LOOKING, {"type": "tool-invocation", "toolInvocation": V4}, DONE]}],
        [{"content": "42 units", "toolInvocations": [V4]}],
        [
            {"content": [{"type": "tool-call", **CALL, "input": {"sku": "A1"}}, LOOKING]},
            {
                "role": "tool",
                "content": [
                    {"type": "tool-result", **CALL, "output": {"type": "json", "value": 42}}
                ],
            },
            {"content": [DONE]},
        ],
    ],
)
def test_vercel_messages_of_each_version(tmp_path, replies):
    run = read(tmp_path, [ASK, *({"role": "assistant", **each} for each in replies)])
    assert run.answer == "42 units"
    assert [(call.name, call.args, call.result) for call in run.tool_calls] == [
        ("stock", {"sku": "A1"}, 42)
    ]


def test_a_vercel_call_that_failed_or_awaits_approval():
    parts = [
        LOOKING,
        {"type": "tool-a", "toolCallId": "1", "state": "output-error", "errorText": "down"},
        {"type": "tool-b", "toolCallId": "2", "state": "approval-requested", "input": {}},
    ]
    run = run_from_messages([ASK, {"role": "assistant", "parts": parts}])
    assert (run.answer, run.termination) == (None, "AWAITING_APPROVAL")
    assert [(call.status, call.error) for call in run.tool_calls] == [
        ("executed", "down"),
        ("pending", None),
    ]


def test_a_malformed_message_is_named():
    with pytest.raises(ValueError, match="message 2 cannot be read: it has no 'tool_name'"):
        run_from_messages([ASK, {"kind": "response", "parts": [{"part_kind": "tool-call"}]}])
