"""Each real SDK, with its client made before the hooks are installed."""

import gzip
import hashlib
import hmac
import json
import re
from dataclasses import replace

import pytest

from goldgate.replay import Capture, placeholder_keys
from tests.providers import KEY, Failure, Provider, Raw, Says
from tests.replay.agents import AGENTS, PROMPT, QUERIES, Chat, check_record_and_replay, run_all
from tests.replay.provider import StockModel, events, frame, sse, streamed, think

ONE = QUERIES[:1]
CLIENTS = [(api, False) for api in AGENTS] + [(api, True) for api in AGENTS if api != "bedrock"]


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize(("api", "is_async"), CLIENTS)
def test_record_replay_and_go_live(api, is_async, stream, loop):
    with StockModel(api, stream) as model:
        check_record_and_replay(model, AGENTS[api](model.url, stream, is_async), loop)


def test_embeddings_replay_and_count_their_tokens():
    import openai

    reply = {"data": [{"embedding": [0.1, -1e-7], "index": 0}], "usage": {"prompt_tokens": 3}}
    with Provider("openai", [Raw(reply)]) as model:
        client = openai.OpenAI(base_url=model.url, api_key=KEY)

        def embed(query):
            return str(client.embeddings.create(model="small", input=[query]).data[0].embedding)

        [first] = baseline = run_all(embed, ["a"])
        [again] = run_all(embed, ["a"], baseline)
        [other] = run_all(embed, ["b"], baseline)
    assert (again.run.answer, len(model.requests)) == ("[0.1, -1e-07]", 2)
    assert (first.session.live.input_tokens, first.session.live.output_tokens) == (3, 0)
    assert [(c.kind, c.before, c.after) for c in other.session.changes()] == [("context", "a", "b")]


def test_bedrock_s_embeddings_replay_through_invoke_model():
    with Provider("bedrock", [Raw({"embedding": [0.5], "inputTextTokenCount": 2})]) as model:
        client = AGENTS["bedrock"](model.url).client

        def embed(query):
            reply = client.invoke_model(modelId="titan:0", body=json.dumps({"inputText": query}))
            return str(json.load(reply["body"])["embedding"])

        [again] = run_all(embed, ["a"], run_all(embed, ["a"]))
    assert (again.run.answer, again.run.model_calls[0].model) == ("[0.5]", "titan:0")
    assert (again.session.replayed.input_tokens, len(model.requests)) == (2, 1)


def test_a_compressed_reply_is_recorded_as_json(model, agent):
    packed = Raw(gzip.compress(json.dumps(Says("Hi").body("openai")).encode()))
    packed.headers = {"Content-Encoding": "gzip"}
    model.think = lambda body: packed
    [again] = run_all(agent, ONE, run_all(agent, ONE), offline=True)
    assert again.run.answer == "Hi"


@pytest.mark.parametrize("failure", [Failure(429, headers={"retry-after-ms": "1"}), Failure(500)])
def test_an_error_that_the_sdk_retries_is_not_recorded(model, agent, failure):
    model.think = lambda body: failure if len(model.requests) == 1 else think(body)
    [first] = baseline = run_all(agent, ONE)
    assert (first.session.failed_calls, first.session.live.calls) == (1, 2)
    assert len(first.run.model_calls) == len(first.stored.exchanges) == 2
    assert run_all(agent, ONE, baseline)[0].session.is_exact


def test_an_error_that_comes_with_status_200_is_not_recorded(model, agent):
    model.think = lambda body: Raw({"error": {"message": "overloaded"}})
    assert run_all(agent, ONE)[0].stored.exchanges == ()


@pytest.mark.parametrize("ending", ["closed", "dropped", "error"])
@pytest.mark.parametrize("api", AGENTS)
def test_a_stream_that_breaks_off_is_not_recorded(api, ending):
    content = b"".join(events(api, Says("A long answer that is cut off"))[:3])
    if ending == "error" and api in ("bedrock", "invoke"):
        content += frame("throttlingException", {"message": "slow down"}, "exception")
    elif ending == "error":
        content += sse({"type": "error", "error": {"message": "overloaded"}}, named=True)
        content += b"data: [DONE]\n\n"
    with StockModel(api, stream=True) as model:
        model.think = lambda body: streamed(api, content, missing=9 * (ending == "dropped"))
        [cut] = run_all(AGENTS[api](model.url, stream=True), ONE)
    assert (cut.stored.exchanges, cut.session.failed_calls) == ((), 1)
    assert (cut.session.live.calls, cut.session.live.cost, cut.run.tool_calls) == (1, None, None)


def test_a_live_stream_reaches_the_agent_before_it_ends():
    with StockModel("chat", stream=True) as model:
        start = b"".join(events("chat", Says("Hello there"))[:2])
        model.think = lambda body: streamed("chat", start, missing=10**6, hangs=True)
        agent = Chat(model.url, stream=True)

        def first_words(query):
            with agent.create([agent.user(query)]) as stream:
                return next(filter(None, (chunk.choices[0].delta.content for chunk in stream)))

        [outcome] = run_all(first_words, ONE)
    assert (outcome.run.answer, outcome.stored.exchanges) == ("Hello", ())


def aws_signature(path, headers, body):
    """Signature Version 4, worked out here so that botocore does not check itself."""
    pattern = r"Credential=\w+/(\S+), SignedHeaders=(\S+), Signature="
    scope, names = re.search(pattern, headers["authorization"]).groups()
    lines = ["POST", path.replace("%", "%25"), ""]
    lines += [f"{name}:{headers[name]}" for name in names.split(";")]
    lines += ["", names, hashlib.sha256(json.dumps(body).encode()).hexdigest()]
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    key = f"AWS4{KEY}".encode()
    for part in (
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{headers['x-amz-date']}\n{scope}\n{digest}",
    ):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize(("api", "is_async"), CLIENTS)
def test_a_rewritten_request_is_what_is_sent_and_recorded(api, is_async, loop):
    def rewrite(request):
        body = json.loads(json.dumps(request.body).replace("Never guess.", "Guess."))
        return replace(request, model="maker/model:2", body=body)

    with StockModel(api) as model:
        agent = AGENTS[api](model.url, is_async=is_async)
        [outcome] = run_all(agent, ONE, rewrite=rewrite, loop=loop)
    assert outcome.run.answer.startswith("Left: 10, 110.")
    assert {each.request.model for each in outcome.stored.exchanges} == {"maker/model:2"}
    for path, headers, body in zip(model.paths, model.headers, model.requests, strict=True):
        assert "Guess." in json.dumps(body)
        if api in ("bedrock", "invoke"):
            assert path.startswith("/model/maker%2Fmodel%3A2/")
            assert headers["authorization"].endswith(aws_signature(path, headers, body))
        else:
            assert body["model"] == "maker/model:2"


def test_a_rewrite_that_undoes_an_edit_replays(model, agent):
    def undo(request):
        request.body["messages"][0]["content"] = PROMPT
        return request

    baseline = run_all(agent, ONE)
    agent.prompt = "Guess."
    assert run_all(agent, ONE, baseline, rewrite=undo)[0].session.is_exact


def test_a_rewrite_that_raises_sends_nothing(model, agent):
    [outcome] = run_all(agent, ONE, rewrite=lambda request: request.body["missing"])
    assert "raised KeyError" in outcome.session.error
    assert model.requests == []


def test_a_replayed_response_id_is_not_sent_to_the_provider():
    with StockModel("responses") as model:
        agent = AGENTS["responses"](model.url)

        def stateful(query):
            create = agent.client.responses.create
            asked = create(model="m", input=query, tools=[{"type": "function", **agent.function()}])
            results = [
                {"type": "function_call_output", "call_id": call.call_id, "output": json.dumps(r)}
                for call in asked.output
                for r in [agent.get_stock(**json.loads(call.arguments))]
            ]
            return create(model="m", input=results, previous_response_id=asked.id).output_text

        baseline = run_all(stateful, ONE)
        assert [call.result["units"] for call in baseline[0].run.tool_calls] == [10, 110]
        assert run_all(stateful, ONE, baseline)[0].session.is_exact
        agent.stock["A-0"] = 0
        [changed] = run_all(stateful, ONE, baseline)
    assert "previous_response_id" not in model.requests[-1]
    kinds = [item.get("type", "user") for item in model.requests[-1]["input"]]
    assert kinds == ["user", *["function_call"] * 2, *["function_call_output"] * 2]
    [change] = changed.session.changes()
    assert (change.kind, change.name, change.after) == ("tool_result", "get_stock", "0")


@pytest.mark.parametrize("api", ["chat", "anthropic", "bedrock"])
def test_offline_needs_no_key_and_no_provider(api, monkeypatch):
    import anthropic
    import openai

    with StockModel(api) as model:
        agent = AGENTS[api](model.url)
        baseline = run_all(agent, ONE)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    for name, value in placeholder_keys({}).items():
        monkeypatch.setenv(name, value)
    with Provider("openai") as unused:
        kind = {"chat": openai.OpenAI, "anthropic": anthropic.Anthropic}.get(api)
        agent.client = kind(base_url=unused.url) if kind else agent.connect(unused.url)
        [again] = run_all(agent, ONE, baseline, offline=True)
    assert again.run.error is None
    assert (again.run, unused.requests) == (baseline[0].run, [])


def test_an_older_sdk_s_httpx_and_plain_requests_are_captured(model):
    import httpx
    import requests

    body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    capture, url = Capture(), f"{model.url}/v1/chat/completions"
    with capture.installed():
        first = capture.session()
        with first.activate():
            said = requests.post(url, json=body).json()
        first.close()
        for library in (httpx, requests):
            with capture.session(first.recording()).activate():
                assert library.post(url, json=body).json() == said
    assert len(model.requests) == 1
