"""The Responses API, through the real SDK."""

import asyncio
import json

import pytest
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from goldgate import evaluate
from goldgate.harness import Harness
from goldgate.judges import ModelJudge
from goldgate.models import FatalModelError, Message, ModelError, Request, ToolRequest, load_model
from goldgate.models.openai import OpenAIModel
from tests.judges.helpers import says, submission
from tests.providers import Failure, Raw, Says, response_message

KIND = "openai-responses"
REASONING = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "Perhaps 99"}],
    "content": [{"type": "reasoning_text", "text": "Perhaps 99"}],
    "encrypted_content": "c2VjcmV0",
}
COMMENTARY = response_message("Let me look", "commentary")
USE_RESPONSES = Failure(
    400,
    "Function tools with reasoning_effort are not supported for gpt-6-luna in /v1/chat/completions."
    " To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)


def get_stock(sku: str, site: str = "main") -> int:
    """Units in stock."""
    return 42


def test_the_harness_calls_a_tool_and_resends_reasoning_and_phase(serve):
    first = Says(calls=[("get_stock", {"sku": "A"})], blocks=[REASONING, COMMENTARY])
    provider = serve(KIND, first, Says("42 units", blocks=[REASONING, COMMENTARY]))
    with Harness(provider.spec("gpt-6-luna"), [get_stock], prompt="Be brief") as harness:
        run = harness.run("Stock of A?")
    assert (run.answer, run.interim_texts) == ("42 units", ["Let me look"])
    assert [(call.name, call.args, call.result) for call in run.tool_calls] == [
        ("get_stock", {"sku": "A"}, 42)
    ]
    sent, output = provider.requests[1], first.body(KIND)["output"]
    assert provider.paths == ["/responses"] * 2
    assert sent["input"] == [
        {"role": "user", "content": "Stock of A?"},
        *output,
        {"type": "function_call_output", "call_id": "id0", "output": "42"},
    ]
    assert (sent["store"], sent["instructions"]) == (False, "Be brief")
    assert (sent["tools"][0]["name"], sent["tools"][0]["strict"]) == ("get_stock", False)
    Response.model_validate(first.body(KIND))
    schema = TypeAdapter(ResponseCreateParamsNonStreaming)
    checked = schema.validate_python(sent)
    assert checked.keys() == sent.keys()
    assert len(list(checked["tools"])) == 1


def test_a_judge_asks_for_its_schema(serve):
    provider = serve(KIND, Says(says("fail"), blocks=[REASONING, COMMENTARY]))
    judgment = asyncio.run(ModelJudge(provider.spec("gpt-6-luna")).judge(submission()))
    assert not judgment.passed
    (sent,) = provider.requests
    assert (sent["text"]["format"]["strict"], sent["max_output_tokens"]) == (True, 26_024)


def test_a_simulated_user_speaks_without_its_reasoning(serve, tmp_path):
    provider = serve(KIND, Says("Order 7", blocks=[REASONING, COMMENTARY]), "[DONE]")
    heard = []

    def agent(query):
        heard.append(query)
        return "Refunded"

    case = {"query": "Hi", "scenario": "You want order 7 refunded", "expected_facts": "Refunded"}
    assert evaluate(agent, [case], user=provider.spec("gpt-6-luna"), folder=tmp_path)
    assert heard == ["Hi", "Order 7"]


def test_another_providers_history_is_sent_as_plain_items(serve, ask):
    provider = serve(KIND)
    blocks = [{"anthropic": {"type": "thinking"}}]
    said = Message("assistant", "Hm", [ToolRequest("look", {}, "a")], provider_blocks=blocks)
    ask(provider, Message("user", "Hi"), said, Message("tool", "", call_id="a"))
    assert provider.requests[0]["input"][1:] == [
        {"role": "assistant", "content": "Hm"},
        {"type": "function_call", "call_id": "a", "name": "look", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "(empty)"},
    ]


def test_a_refusal_part_is_a_refusal(serve, ask):
    item = response_message("") | {"content": [{"type": "refusal", "refusal": "No"}]}
    reply = ask(serve(KIND, Says(blocks=[item])))
    assert (reply.stop_reason, reply.refusal, reply.text) == ("refusal", "No", "")


@pytest.mark.parametrize(
    "ending",
    [
        {"status": "failed", "error": {"code": "server_error", "message": "Oops"}},
        {"status": "cancelled"},
        {"status": "in_progress"},
        {"status": "incomplete"},
        {"status": "incomplete", "incomplete_details": {"reason": "steered"}},
    ],
)
def test_an_unfinished_response_is_never_an_answer(serve, ask, ending):
    with pytest.raises(ModelError):
        ask(serve(KIND, Raw(Says("42").body(KIND) | ending)))


def test_a_server_that_asks_for_responses_gets_them_from_then_on(serve):
    provider = serve("openai")
    provider.replies = lambda body: Raw(Says("Hi").body(KIND)) if "input" in body else USE_RESPONSES
    model = load_model(provider.spec("gpt-6-luna", retries=0))

    async def at_once():
        asked = (model.complete(Request([Message("user", "Hi")])) for _ in range(8))
        return [reply.text for reply in await asyncio.gather(*asked)]

    assert asyncio.run(at_once()) == ["Hi"] * 8
    provider.paths.clear()
    asyncio.run(at_once())
    assert set(provider.paths) == {"/responses"}


def test_extra_fields_are_never_carried_to_the_other_api(serve, ask):
    spec = serve("openai", USE_RESPONSES).spec("gpt-6-luna", extra={"reasoning_effort": "low"})
    with pytest.raises(FatalModelError, match="Name it openai-responses:gpt-6-luna"):
        ask(load_model(spec))


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("gpt-6-luna", "/responses"),
        ("gpt-5.6-sol", "/responses"),
        ("gpt-5.4-mini", "/chat/completions"),
        ("gpt-4.1", "/chat/completions"),
    ],
)
def test_at_openai_the_name_decides(serve, ask, monkeypatch, name, path):
    provider = serve(KIND if path == "/responses" else "openai")
    monkeypatch.setattr(OpenAIModel, "official_url", provider.url)
    assert ask(load_model(provider.spec(name) | {"model": f"openai:{name}"})).text == "Hello"
    assert provider.paths == [path]


def test_extra_fields_join_ours(serve, ask):
    provider = serve(KIND, '{"ok": true}')
    extra = {"text": {"verbosity": "low"}, "reasoning": {"effort": "low"}}
    reply = ask(load_model(provider.spec(extra=extra)), output_schema={"type": "object"})
    assert json.loads(reply.text) == {"ok": True}
    assert provider.requests[0]["text"].keys() == {"verbosity", "format"}
    assert provider.requests[0]["reasoning"] == {"effort": "low"}
