"""What every adapter makes of a reply, through its real SDK."""

import asyncio
import json
import re
import time

import pytest

from goldgate.models import Message, Request, ToolRequest, ToolSpec, load_model
from tests.providers import Failure, Says

STOCK = ToolSpec("get_stock", "Units in stock", {"type": "object", "properties": {"sku": {}}})
SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
SCHEMA_FIELD = {
    "openai": "response_format",
    "openai-responses": "text",
    "anthropic": "output_config",
    "bedrock": "outputConfig",
}
HI = Message("user", "Hi")


def test_text_tokens_and_the_model_that_served(provider, ask):
    provider.replies = [Says("42 units", input_tokens=100, cached=60, output_tokens=7)]
    reply = ask(provider, system="Be brief", max_output_tokens=77)
    assert (reply.text, reply.stop_reason, reply.tool_calls) == ("42 units", "end", ())
    call = reply.call
    assert (call.input_tokens, call.cache_read_tokens, call.output_tokens) == (100, 60, 7)
    assert call.model == ("claude-test" if provider.kind == "bedrock" else "served-1")
    sent = json.dumps(provider.requests[0])
    assert "Be brief" in sent
    assert re.search(r'"max_?(output_)?[tT]okens": 77', sent)
    assert "temperature" not in sent
    assert "tool" not in sent


def test_parallel_calls_keep_their_order(provider, ask):
    provider.replies = [Says("Looking", [("get_stock", {"sku": "A"}), ("get_stock", {"sku": "é"})])]
    reply = ask(provider, tools=[STOCK])
    assert reply.stop_reason == "tool_calls"
    assert reply.tool_calls == (
        ToolRequest("get_stock", {"sku": "A"}, "id0"),
        ToolRequest("get_stock", {"sku": "é"}, "id1"),
    )


def test_an_id_that_the_conversation_has_seen_is_replaced(provider, ask):
    provider.replies = [Says(calls=[("get_stock", {})])]
    model = load_model(provider.spec())
    first = ask(model, tools=[STOCK])
    second = ask(model, HI, first.message, Message("tool", "3", call_id="id0"), tools=[STOCK])
    assert second.tool_calls[0].id not in ("", "id0")


def test_malformed_arguments_are_kept_and_replayed_as_an_object(provider, ask):
    provider.replies = [Says(calls=[("get_stock", '{"sku": ')]), "Sorry"]
    model = load_model(provider.spec())
    reply = ask(model, tools=[STOCK])
    assert reply.tool_calls == (ToolRequest("get_stock", None, "id0", '{"sku": '),)
    ask(model, HI, reply.message, Message("tool", "bad", call_id="id0"), tools=[STOCK])
    said = provider.requests[1]["input" if provider.kind == "openai-responses" else "messages"][1]
    if provider.kind == "openai-responses":
        replayed = json.loads(said["arguments"])
    elif provider.kind == "openai":
        replayed = json.loads(said["tool_calls"][0]["function"]["arguments"])
    else:
        replayed = said["content"][0].get("toolUse", said["content"][0])["input"]
    assert replayed == {"invalid_json": '{"sku": '}


def test_a_call_cut_off_by_the_limit_is_not_taken_for_a_whole_one(provider, ask):
    calls = [("get_stock", {"sku": "A"}), ("get_stock", {})]
    provider.replies = [Says("Let me", calls, stop="cut")]
    reply = ask(provider, tools=[STOCK])
    assert reply.stop_reason == reply.call.stop_reason == "max_tokens"
    assert [call.args for call in reply.tool_calls] == [{"sku": "A"}, None]


def test_a_refusal_is_a_reply(provider, ask):
    provider.replies = [Says("I cannot help", stop="refused")]
    reply = ask(provider)
    assert (reply.stop_reason, reply.refusal) == ("refusal", "I cannot help")


def test_names_that_providers_reject_are_mapped_and_restored(provider, ask):
    names = ["stock.get", "stock_get", "x" * 100 + "a", "x" * 100 + "b"]

    def call_them_all(body):
        offered = re.findall(r'"name": "([^"]*)"', json.dumps(body))
        assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in offered)
        return Says(calls=[(name, {}) for name in dict.fromkeys(offered)])

    provider.replies = call_them_all
    model, tools = load_model(provider.spec(retries=0)), [ToolSpec(name) for name in names]
    reply = ask(model, tools=tools)
    assert [call.name for call in reply.tool_calls] == names
    results = [Message("tool", "ok", call_id=call.id) for call in reply.tool_calls]
    again = ask(model, HI, reply.message, *results, tools=tools)
    assert [call.name for call in again.tool_calls] == names


def test_structured_output_is_asked_for_natively(provider, ask):
    provider.replies = ['{"ok": true}']
    assert json.loads(ask(provider, output_schema=SCHEMA).text) == {"ok": True}
    assert "additionalProperties" in json.dumps(provider.requests[0][SCHEMA_FIELD[provider.kind]])
    assert "additionalProperties" not in SCHEMA


def test_a_server_without_structured_output_is_told_the_schema_from_then_on(provider, ask):
    field = SCHEMA_FIELD[provider.kind]
    named = "text.format" if field == "text" else field
    refusal, fenced = Failure(400, f"{named} is not supported"), '```json\n{"ok": true}\n```'
    provider.replies = lambda body: refusal if field in body else fenced
    model = load_model(provider.spec(retries=0))
    assert [ask(model, output_schema=SCHEMA).text for _ in range(2)] == ['{"ok": true}'] * 2
    assert [field in body for body in provider.requests] == [True, False, False]
    assert "JSON Schema" in json.dumps(provider.requests[-1])


def test_a_preferred_temperature_is_dropped_for_a_model_that_rejects_it(provider, ask):
    refusal = Failure(400, "`temperature` is deprecated for this model")
    provider.replies = lambda body: refusal if "temperature" in json.dumps(body) else "Fine"
    model = load_model(provider.spec(retries=0))
    assert [ask(model, temperature=0).text for _ in range(2)] == ["Fine"] * 2
    assert len(provider.requests) == 3


def test_the_models_own_settings_win(provider, ask):
    key = "additionalModelRequestFields" if provider.kind == "bedrock" else "custom"
    spec = provider.spec(temperature=0.5, max_output_tokens=4000, extra={key: {"top_k": 3}})
    ask(load_model(spec), temperature=0, max_output_tokens=10)
    sent = json.dumps(provider.requests[0])
    assert 'okens": 4000' in sent
    assert '"temperature": 0.5' in sent
    assert provider.requests[0][key] == {"top_k": 3}


def test_half_a_surrogate_pair_does_not_stop_a_request(provider, ask):
    assert ask(provider, Message("user", "a\ud800b")).text == "Hello"
    assert "a?b" in json.dumps(provider.requests[0])


def test_a_local_namesake_of_a_hosted_model_has_no_price_unless_given_one(provider, ask):
    name = {"openai": "gpt-4o", "anthropic": "claude-sonnet-4-5"}.get(
        provider.kind, "amazon.nova-lite-v1:0"
    )
    provider.replies = [Says("Hi", model=name, input_tokens=1000, cached=400, output_tokens=100)]
    assert ask(load_model(provider.spec(name))).call.cost is None
    price = {"input": 2, "output": 10, "cache_read": 0.5}
    cost = ask(load_model(provider.spec(name, price=price))).call.cost
    assert cost == pytest.approx((600 * 2 + 400 * 0.5 + 100 * 10) / 1e6)


def test_one_model_serves_many_calls_at_once_on_several_loops(provider):
    provider.replies = lambda body: re.search(r"number \d+", json.dumps(body))[0]
    model, words = load_model(provider.spec(retries=0)), [f"number {n}" for n in range(16)]

    async def all_at_once():
        requests = [Request([Message("user", word)]) for word in words]
        return [reply.text for reply in await asyncio.gather(*map(model.complete, requests))]

    async def on_two_more_loops():
        return await asyncio.gather(*(asyncio.to_thread(asyncio.run, all_at_once()) for _ in "ab"))

    assert asyncio.run(all_at_once()) == words
    assert asyncio.run(on_two_more_loops()) == [words, words]


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_connections_close_with_their_loop(kind, serve, ask):
    provider = serve(kind)
    model = load_model(provider.spec())
    ask(model)
    deadline = time.monotonic() + 10
    while provider.open_connections and time.monotonic() < deadline:
        time.sleep(0.01)
    assert provider.open_connections == 0
