"""What each provider asks of a request, or sends, that the others do not."""

import json

import pytest
from botocore.stub import Stubber

from goldgate.models import (
    FatalModelError,
    Message,
    ModelError,
    ToolRequest,
    ToolSpec,
    load_model,
)
from tests.providers import Failure, Raw, Says

TOOLS = [ToolSpec("look")]
HI = Message("user", "Hi")
CALLS = [ToolRequest("look", {"n": 1}, "a"), ToolRequest("look", {"n": 2}, "b")]
UNTIDY = [
    Message("assistant", "Welcome"),
    HI,
    Message("user", " "),
    Message("assistant", " ", CALLS),
    Message("tool", "", call_id="a"),
    Message("user", "Hurry"),
    Message("tool", "broke", call_id="b", is_error=True),
]
SONNET = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


def completion(message, finish=None, **more):
    return Raw({"choices": [{"message": message, "finish_reason": finish}], **more})


def test_anthropic_turns_alternate_with_results_first_and_no_blank_text(serve, ask):
    provider = serve("anthropic")
    ask(provider, *UNTIDY, tools=TOOLS, system=" ")
    body = provider.requests[0]
    assert [(m["role"], [b["type"] for b in m["content"]]) for m in body["messages"]] == [
        ("user", ["text"]),
        ("assistant", ["text"]),
        ("user", ["text"]),
        ("assistant", ["tool_use", "tool_use"]),
        ("user", ["tool_result", "tool_result", "text"]),
    ]
    results = body["messages"][-1]["content"][:2]
    assert [(r["content"], r["is_error"]) for r in results] == [("(empty)", False), ("broke", True)]
    assert "system" not in body


@pytest.mark.parametrize(
    ("kind", "signed"),
    [
        ("anthropic", {"type": "thinking", "thinking": "Hm", "signature": "c2ln"}),
        ("bedrock", {"reasoningContent": {"reasoningText": {"text": "Hm", "signature": "c2ln"}}}),
        ("bedrock", {"reasoningContent": {"redactedContent": "AAEC/w=="}}),
    ],
)
def test_signed_reasoning_goes_back_unchanged_and_only_to_its_provider(kind, signed, serve, ask):
    provider = serve(kind, Says("Looking", [("look", {})], blocks=[signed]))
    reply = ask(provider, tools=TOOLS)
    assert reply.text == "Looking"
    reworded = Message(
        "assistant", "Short", reply.tool_calls, provider_blocks=reply.provider_blocks
    )
    for said in (reply.message, reworded):
        ask(provider, HI, said, Message("tool", "ok", call_id="id0"), tools=TOOLS)
        first, text, _ = provider.requests[-1]["messages"][1]["content"]
        assert (first, text["text"]) == (signed, said.text)
    other = serve("openai")
    ask(other, HI, reply.message, Message("tool", "ok", call_id="id0"), tools=TOOLS)
    assert set(other.requests[0]["messages"][1]) == {"role", "content", "tool_calls"}


def test_a_paused_turn_is_resent_until_it_ends(serve, ask):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}}
    provider = serve("anthropic", Says("First. ", stop="pause_turn", blocks=[search]), "Second.")
    reply = ask(provider, max_output_tokens=100)
    assert (reply.text, reply.stop_reason, reply.tool_calls) == ("First. Second.", "end", ())
    assert (reply.call.input_tokens, reply.call.output_tokens) == (200, 20)
    assert provider.requests[1]["messages"][-1]["content"][0] == search
    assert provider.requests[1]["max_tokens"] == 90


def test_pausing_has_an_end(serve, ask):
    provider = serve("anthropic", Says("More", stop="pause_turn"))
    with pytest.raises(ModelError, match="paused 6 times"):
        ask(provider)
    assert ask(provider, max_output_tokens=15).stop_reason == "max_tokens"


def test_anthropic_is_sent_no_bounds_in_a_schema(serve, ask):
    provider = serve("anthropic")
    schema = {"type": "object", "properties": {"score": {"type": "number", "maximum": 1}}}
    ask(provider, output_schema=schema)
    sent = provider.requests[0]["output_config"]["format"]["schema"]
    assert "maximum" not in sent["properties"]["score"]


def test_local_servers_may_leave_out_the_ending_the_usage_and_ids(serve, ask):
    calls = [{"function": {"name": "look", "arguments": args}} for args in ({"n": 1}, "")]
    reply = ask(serve("openai", completion({"content": None, "tool_calls": calls}, usage=None)))
    assert reply.stop_reason == "tool_calls"
    assert [call.args for call in reply.tool_calls] == [{"n": 1}, {}]
    assert len({call.id for call in reply.tool_calls} - {""}) == 2
    assert (reply.call.model, reply.call.input_tokens) == ("claude-test", None)


def test_counts_of_zero_are_unknown_not_free(serve, ask):
    provider = serve("openai", Says("Hi", input_tokens=0, output_tokens=0))
    call = ask(load_model(provider.spec(price={"input": 1, "output": 1}))).call
    assert (call.input_tokens, call.output_tokens, call.cost) == (None, None, None)


def test_openai_states_a_refusal_apart_from_the_text(serve, ask):
    reply = ask(serve("openai", completion({"content": None, "refusal": "No."}, "stop")))
    assert (reply.text, reply.refusal, reply.stop_reason) == ("", "No.", "refusal")


def test_nothing_at_all_is_not_a_reply(serve, ask):
    with pytest.raises(ModelError, match="empty and has no stop reason"):
        ask(serve("openai", completion({"content": None})))


def test_compatible_servers_get_their_reasoning_and_signatures_back(serve, ask):
    call = {"id": "a", "function": {"name": "look", "arguments": "{}"}, "extra_content": {"s": 1}}
    provider = serve("openai", completion({"reasoning_content": "Hm", "tool_calls": [call]}))
    reply = ask(provider, tools=TOOLS)
    ask(provider, HI, reply.message, Message("tool", "ok", call_id="a"), tools=TOOLS)
    said = provider.requests[1]["messages"][1]
    assert (said["reasoning_content"], said["tool_calls"][0]["extra_content"]) == ("Hm", {"s": 1})


def test_the_name_of_the_token_limit_is_set_or_learnt(serve, ask):
    problem = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    provider = serve("openai")
    provider.replies = lambda body: Failure(400, problem) if "max_tokens" in body else "Fine"
    ask(load_model(provider.spec(token_limit_name="max_completion_tokens")))
    assert len(provider.requests) == 1
    assert ask(provider).text == "Fine"
    with pytest.raises(ModelError, match="max_tokens"):
        ask(load_model(provider.spec(token_limit_name="max_tokens")))


@pytest.mark.parametrize(("required", "strict"), [(["a"], True), ([], False)])
def test_openai_enforces_only_a_schema_that_it_can(serve, ask, required, strict):
    provider = serve("openai")
    inner = {"type": "object", "properties": {"a": {"type": "string"}}, "required": required}
    listed = {"all": {"type": "array", "items": inner}}
    ask(provider, output_schema={"type": "object", "properties": listed, "required": ["all"]})
    assert provider.requests[0]["response_format"]["json_schema"]["strict"] is strict


def test_bedrock_gives_claude_a_status_and_text_beside_results(serve, ask):
    provider = serve("bedrock")
    ask(provider, *UNTIDY, tools=TOOLS)
    body = provider.requests[0]
    first, second, text = body["messages"][-1]["content"]
    assert first["toolResult"]["content"] == [{"text": "(empty)"}]
    assert (second["toolResult"]["status"], text) == ("error", {"text": "Hurry"})
    assert body["toolConfig"]["tools"][0]["toolSpec"]["description"] == "look"


def test_bedrock_gives_llama_its_results_alone(serve, ask):
    provider = serve("bedrock")
    ask(load_model(provider.spec("meta.llama3-1-70b-instruct-v1:0")), *UNTIDY, tools=TOOLS)
    *_, results, between, text = provider.requests[0]["messages"]
    assert results["content"][1:] == [
        {"toolResult": {"toolUseId": "b", "content": [{"text": "Error: broke"}]}}
    ]
    assert (between["role"], text["content"]) == ("assistant", [{"text": "Hurry"}])


def test_a_request_without_tools_holds_no_tool_blocks(serve, ask):
    provider = serve("bedrock")
    ask(provider, *UNTIDY)
    sent = json.dumps(provider.requests[0])
    assert "toolUse" not in sent
    assert "toolResult" not in sent
    assert "[Tool error] broke" in sent


@pytest.mark.parametrize(
    ("stop", "normalised"),
    [
        ("stop_sequence", "end"),
        ("content_filtered", "refusal"),
        ("malformed_tool_use", "malformed"),
        ("model_context_window_exceeded", "context_window"),
    ],
)
def test_bedrocks_stop_reasons(serve, ask, stop, normalised):
    assert ask(serve("bedrock", Says("Text", stop=stop))).stop_reason == normalised


def test_bedrock_prices_the_model_that_a_router_chose(ask):
    model = load_model({"model": "bedrock:a-router", "region": "us-east-1"})
    arn = f"arn:aws:bedrock:us-east-1:123456789012:inference-profile/{SONNET}"
    response = Says("Hi", input_tokens=1000, cached=500, output_tokens=100).body("bedrock")
    with Stubber(model.client) as stubber:
        stubber.add_client_error("converse", "ThrottlingException", http_status_code=429)
        stubber.add_response(
            "converse", {**response, "trace": {"promptRouter": {"invokedModelId": arn}}}
        )
        call = ask(model).call
    assert call.model == SONNET
    assert call.cost == pytest.approx(1.1 * (500 * 3 + 500 * 0.3 + 100 * 15) / 1e6)


def test_a_refused_signature_is_not_quoted(serve, ask):
    provider = serve("bedrock", Failure(403, "token:FwoG", "InvalidSignatureException"))
    with pytest.raises(FatalModelError, match="AWS credentials") as caught:
        ask(provider)
    assert "FwoG" not in str(caught.value)


def test_no_aws_credentials_is_fatal(serve, ask, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(FatalModelError, match="no usable credentials"):
        ask(serve("bedrock"))


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("openai", "/chat/completions"),
        ("openai-responses", "/responses"),
        ("anthropic", "/v1/messages"),
    ],
)
def test_the_query_of_a_base_url_follows_the_path(serve, ask, kind, path):
    provider = serve(kind, Failure(400, "bad code s3cret-code-123 for 2024-10-21"))
    query = "?api-version=2024-10-21&code=s3cret-code-123"
    model = load_model(provider.spec(base_url=f"{provider.url}/deployments/d{query}"))
    with pytest.raises(ModelError, match="for 2024-10-21") as caught:
        ask(model)
    assert provider.paths == [f"/deployments/d{path}{query}"]
    assert "s3cret" not in str(caught.value)


def test_a_prompt_that_the_server_cut_is_an_error(serve, ask):
    long = Message("user", "Each order ships within two working days. " * 1000)
    with pytest.raises(ModelError, match=r"only 4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
        ask(serve("openai", Says("Yes", input_tokens=4096)), long)
    assert ask(serve("openai", Says("Yes", input_tokens=8000)), long).text == "Yes"
    padded = Message("user", ("word" + " " * 40 + "-" * 40) * 1000)
    assert ask(serve("openai", Says("Yes", input_tokens=3000)), padded).text == "Yes"
