import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from goldgate.transcripts.runs import run_from_messages


def user(content):
    return {"role": "user", "content": content}


def says(content, **more):
    return {"role": "assistant", "content": content, **more}


def asks(*calls):
    listed = [{"id": id_, "function": {"name": n, "arguments": args}} for id_, n, args in calls]
    return says(None, tool_calls=listed)


def returns(call_id, content, **more):
    return {"role": "tool", "tool_call_id": call_id, "content": content, **more}


OPENAI = [
    {"role": "system", "content": "Be brief."},
    user([{"type": "text", "text": "Stock?"}]),
    asks(("a", "stock", '{"sku": "A1"}'), ("b", "price", "{}")),
    returns("b", "Error: closed"),
    returns("a", '{"units": 42}'),
    says("<think>{maybe 7}</think>42 units"),
]
RESPONSES = [
    user([{"type": "input_text", "text": "Stock?"}]),
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "call_id": "a", "name": "stock", "arguments": '{"sku": "A1"}'},
    {"type": "function_call", "call_id": "b", "name": "price", "arguments": ""},
    {"type": "function_call_output", "call_id": "b", "output": '{"error": "Error: closed"}'},
    {"type": "function_call_output", "call_id": "a", "output": '{"units": 42}'},
    says([{"type": "output_text", "text": "42 units"}], type="message"),
]
ANTHROPIC = [
    user("Stock?"),
    says(
        [
            {"type": "text", "text": "Let me look."},
            {"type": "tool_use", "id": "a", "name": "stock", "input": {"sku": "A1"}},
            {"type": "tool_use", "id": "b", "name": "price", "input": {}},
        ]
    ),
    user(
        [
            {"type": "tool_result", "tool_use_id": "b", "content": "closed", "is_error": True},
            {
                "type": "tool_result",
                "tool_use_id": "a",
                "content": [{"type": "text", "text": '{"units": 42}'}],
            },
        ]
    ),
    says([{"type": "thinking", "thinking": "maybe 7"}, {"type": "text", "text": "42 units"}]),
]
BEDROCK = [
    user([{"text": "Stock?"}]),
    says(
        [
            {"toolUse": {"toolUseId": "a", "name": "stock", "input": {"sku": "A1"}}},
            {"toolUse": {"toolUseId": "b", "name": "price", "input": {}}},
        ]
    ),
    user(
        [
            {"toolResult": {"toolUseId": "b", "content": [{"text": "closed"}], "status": "error"}},
            {"toolResult": {"toolUseId": "a", "content": [{"json": {"units": 42}}]}},
        ]
    ),
    says([{"reasoningContent": {"reasoningText": {"text": "maybe 7"}}}, {"text": "42 units"}]),
]


@pytest.mark.parametrize("messages", [OPENAI, RESPONSES, ANTHROPIC, BEDROCK])
def test_every_dialect_gives_the_same_run(messages):
    run = run_from_messages(messages)
    assert (run.query, run.answer, run.termination) == ("Stock?", "42 units", "COMPLETED")
    assert (run.turns, run.model_calls) == ((), None)
    stock, price = run.tool_calls
    assert (stock.args, stock.result, stock.error) == ({"sku": "A1"}, {"units": 42}, None)
    assert price.args == {}
    assert "closed" in price.error
    assert stock.step == price.step == 1


def test_objects_with_model_dump_are_read():
    class Reply(BaseModel):
        role: str = "assistant"
        content: str | None = None
        refusal: str | None = None
        tool_calls: list | None = None

    run = run_from_messages([Reply(refusal="I cannot.")])
    assert (run.answer, run.declined, run.tool_calls) == ("I cannot.", True, [])


def test_a_closing_user_message_keeps_the_answer_and_the_ending():
    run = run_from_messages([says("Hello!"), *OPENAI, *ANTHROPIC, user("Thanks")])
    assert [turn.answer for turn in run.turns] == ["42 units", "42 units", None]
    assert (run.query, run.answer, run.termination) == ("Stock?", "42 units", "COMPLETED")
    assert [call.step for call in run.tool_calls] == [1, 1, 2, 2]


def test_a_greeting_is_not_an_answer():
    assert run_from_messages([says("Hello!"), user("Stock?")]).answer is None


def test_a_reused_id_is_answered_for_its_newest_call():
    run = run_from_messages([asks(("x", "f", "{}")), asks(("x", "g", "{}")), returns("x", "1")])
    assert [call.result for call in run.tool_calls] == [None, 1]
    assert run.termination is None


def test_results_without_ids_pair_by_name_then_order():
    calls = asks((None, "f", "{}"), (None, "g", "{}"), (None, "f", "{}"))
    results = [returns(None, "2", name="g"), returns(None, "1"), returns(None, "3")]
    assert [call.result for call in run_from_messages([calls, *results]).tool_calls] == [1, 2, 3]


def test_a_legacy_function_call():
    call = says(None, function_call={"name": "f", "arguments": '{"a": 1}'})
    run = run_from_messages([call, {"role": "function", "name": "f", "content": "ok"}])
    assert [(each.args, each.result) for each in run.tool_calls] == [({"a": 1}, "ok")]


@pytest.mark.parametrize("raw", ['{"sku": ', "[1]", "null", '{"n": NaN}', '{"n": 1e999}'])
def test_arguments_that_are_not_an_object_make_the_call_invalid(raw):
    (call,) = run_from_messages([asks(("a", "f", raw))]).tool_calls
    assert (call.status, call.args, call.raw_args) == ("invalid", None, raw)


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ("KeyError: 'sku'", True),
        ('{"error": {"code": 404}}', True),
        ("Error rates fell", False),
        ('{"error": null, "units": 1}', False),
        ('{"error": 0.02}', False),
    ],
)
def test_only_a_plain_error_marks_a_call(result, failed):
    (call,) = run_from_messages([asks(("a", "f", "{}")), returns("a", result)]).tool_calls
    assert (call.error is not None) == failed


@pytest.mark.parametrize(
    "reply",
    [
        {
            "choices": [{"message": says("Hi"), "finish_reason": "length"}],
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 5,
                "prompt_tokens_details": {"cached_tokens": 80},
            },
        },
        says(
            "Hi",
            stop_reason="max_tokens",
            usage={"input_tokens": 20, "output_tokens": 5, "cache_read_input_tokens": 80},
        ),
        {
            "output": {"message": says([{"text": "Hi"}])},
            "stopReason": "max_tokens",
            "usage": {"inputTokens": 20, "outputTokens": 5, "cacheReadInputTokens": 80},
        },
    ],
)
def test_input_tokens_include_the_cached_ones_once(reply):
    run = run_from_messages([user("Hi"), reply])
    (call,) = run.model_calls
    assert (call.input_tokens, call.cache_read_tokens, call.output_tokens) == (100, 80, 5)
    assert (run.answer, run.termination) == ("Hi", "MAX_TOKENS")


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ("Hi", "list of messages"),
        ([], "no message"),
        ([user("Hi"), "Hello"], "message 2 .* must be an object"),
        ([{"text": "Hi"}], "no role"),
        ([says("Done", toolInvocations=[{"toolName": "f"}])], "tool_invocations"),
        ([says([{"type": "tool-rm", "input": {}}])], "tool-rm"),
        ([says([{"type": "action", "name": "rm", "args": {}}])], "action"),
        ([says([{"toolCall": {"name": "rm"}}])], "toolCall"),
    ],
)
def test_what_is_not_a_transcript_is_refused(messages, problem):
    with pytest.raises(ValueError, match=problem):
        run_from_messages(messages)


RM = {"name": "rm", "args": {"path": "a"}}


@pytest.mark.parametrize(
    "message",
    [
        says("", toolCalls=[RM]),
        says("", functionCall=RM),
        says("", additional_kwargs={"tool_calls": [{"function": RM}]}),
        says([{"type": "tool-call", "toolName": "rm", "input": {"path": "a"}}]),
        {"type": "ai", "content": "", "tool_calls": [RM]},
        {"role": "model", "parts": [{"function_call": RM, "text": None}]},
        {"role": "model", "parts": [{"functionCall": RM}]},
    ],
)
def test_other_spellings_of_a_call(message):
    (call,) = run_from_messages([user("Hi"), message]).tool_calls
    assert (call.name, call.args) == ("rm", {"path": "a"})


def test_a_gemini_conversation():
    run = run_from_messages(
        [
            {"role": "user", "parts": [{"text": "Hi"}]},
            {"role": "model", "parts": [{"functionCall": RM}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "rm", "response": 1}}]},
            {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"text": "Done"}]},
        ]
    )
    assert (run.query, run.answer, run.tool_calls[0].result, run.turns) == ("Hi", "Done", 1, ())


def test_the_closing_messages_are_the_answer_and_the_rest_is_kept():
    run = run_from_messages([*ANTHROPIC, says("Anything else?")])
    assert (run.answer, run.interim_texts) == ("42 units\n\nAnything else?", ["Let me look."])


def test_a_whole_reply_keeps_what_came_before_its_search():
    output = [says("Looking"), {"type": "web_search_call", "id": "s"}, says("42")]
    run = run_from_messages([user("Hi"), {"output": output}])
    assert (run.answer, run.interim_texts) == ("42", ["Looking"])


@pytest.mark.parametrize("length", [2, 3])
def test_a_cut_off_transcript_has_calls_and_no_answer(length):
    run = run_from_messages(ANTHROPIC[:length])
    assert (run.answer, len(run.tool_calls)) == (None, 2)


def test_without_a_reply_the_calls_are_unknown():
    assert run_from_messages([user("Hi")]).tool_calls is None


@given(st.permutations(range(5)))
def test_results_pair_by_id_in_any_order(order):
    calls = asks(*((f"c{n}", "f", json.dumps({"n": n})) for n in range(5)))
    run = run_from_messages([calls, *(returns(f"c{n}", str(n)) for n in order)])
    assert [call.result for call in run.tool_calls] == list(range(5))


WORDS = st.sampled_from(
    "role type content text name tool_calls function arguments usage output choices toolUse "  # noqa: SIM905
    "tool_use tool_result function_call user assistant tool".split()
)
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@given(st.sampled_from(["user", "assistant", "tool"]), st.dictionaries(WORDS, VALUES, max_size=4))
def test_a_damaged_message_is_read_or_refused_plainly(role, rest):
    with contextlib.suppress(ValueError):
        assert run_from_messages([user("Hi"), {"role": role, **rest}]).query.startswith("Hi")


@pytest.mark.parametrize(
    "result",
    [
        {"role": "tool", "tool_call_id": "a", "content": "No", "isError": True},
        {"role": "user", "content": [{"type": "tool_result", "content": "No", "isError": True}]},
        {"type": "function_call_output", "call_id": "a", "output": "No", "isError": True},
    ],
)
def test_mcps_error_flag_is_read_on_a_message_or_a_block(result):
    call = {"type": "function_call", "call_id": "a", "name": "look", "arguments": "{}"}
    run = run_from_messages([{"role": "user", "content": "Hi"}, call, result])
    assert run.tool_calls[0].error == "No"


def test_a_message_that_was_logged_as_its_repr_names_the_fix():
    with pytest.raises(ValueError, match=r"message 1 .* not text.*model_dump"):
        run_from_messages(["content='Hello' additional_kwargs={}"])
