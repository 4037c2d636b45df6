"""Replay through the SDKs that the development environment lacks."""

import asyncio
import json
import os
from dataclasses import replace

import pytest

from tests.providers import AWS_ENVIRONMENT, KEY, Provider, Raw, Says
from tests.replay.agents import QUERIES, Agent, Chat, check_record_and_replay, run_all
from tests.replay.provider import StockModel, events, streamed

# Or LiteLLM downloads its price list when it is imported.
os.environ.update(AWS_ENVIRONMENT, LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_TELEMETRY="False")
os.environ.update(LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True")

ONE = QUERIES[:1]


class Gemini(Agent):
    def connect(self, url):
        from google import genai

        self.owner = genai.Client(api_key=KEY, http_options={"base_url": url})
        return self.owner.aio if self.is_async else self.owner

    def user(self, query):
        return {"role": "user", "parts": [{"text": query}]}

    def create(self, messages):
        models = self.client.models
        config = {
            "system_instruction": self.prompt,
            "tools": [{"function_declarations": [self.function()]}],
        }
        generate = models.generate_content_stream if self.stream else models.generate_content
        return generate(model=self.model, contents=messages, config=config)

    def read(self, reply):
        chunks = reply if self.stream else [reply]
        parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
        calls = [part.function_call.args for part in parts if part.function_call]
        return "".join(part.text or "" for part in parts), calls

    def turn(self, calls, results):
        asked = [{"function_call": {"id": i, "name": "get_stock", "args": a}} for i, a in calls]
        told = [
            {"function_response": {"id": i, "name": "get_stock", "response": r}} for i, r in results
        ]
        return [{"role": "model", "parts": asked}, {"role": "user", "parts": told}]


class LiteLLM(Chat):
    def connect(self, url):
        import litellm

        self.url = url
        return litellm.acompletion if self.is_async else litellm.completion

    def create(self, messages):
        is_aws = self.model.startswith("bedrock/")
        access = {"aws_region_name": "us-east-1"} if is_aws else {"api_key": KEY}
        arguments = self.arguments(messages)
        del arguments["user"]
        return self.client(**arguments, **access, api_base=self.url)

    def step(self, messages, reply):
        """Gemini is sent no ids, so its results must keep their order."""
        answer = super().step(messages, reply)
        if answer is None and self.model.startswith("gemini/"):
            ids = [call["id"] for call in messages[1]["tool_calls"]]
            messages[2:] = sorted(messages[2:], key=lambda m: ids.index(m["tool_call_id"]))
        return answer


MODELS = {
    "chat": "openai/gpt-4o",
    "anthropic": "anthropic/claude-sonnet-4-5",
    "google": "gemini/gemini-2.5-flash",
    "bedrock": "bedrock/converse/anthropic.claude-sonnet-4-5-20250929-v1:0",
}


@pytest.fixture(scope="module")
def loop():
    with asyncio.Runner() as runner:
        yield runner


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("library", ["httpx2", "async httpx2", "aiohttp"])
def test_google(library, stream, loop, monkeypatch):
    monkeypatch.setattr("google.genai._api_client.has_aiohttp", library == "aiohttp")
    with StockModel("google", stream) as model:
        check_record_and_replay(model, Gemini(model.url, stream, library != "httpx2"), loop)


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
def test_google_s_embeddings(is_async, loop):
    with Provider("google", [Raw({"embeddings": [{"values": [0.5]}]})]) as model:
        agent = Gemini(model.url, is_async=is_async)

        async def embed(query, session):
            reply = agent.client.models.embed_content(model="embedding-1", contents=query)
            return str((await reply if is_async else reply).embeddings[0].values)

        [again] = run_all(embed, ["a"], run_all(embed, ["a"], loop=loop), loop=loop)
    assert (again.run.answer, len(model.requests)) == ("[0.5]", 1)


def test_a_rewrite_swaps_google_s_model_through_aiohttp(loop):
    with StockModel("google") as model:
        agent = Gemini(model.url, is_async=True)
        [outcome] = run_all(agent, ONE, rewrite=lambda r: replace(r, model="other"), loop=loop)
    assert outcome.run.answer.startswith("Left: 10, 110.")
    assert [path.split("/", 2)[2] for path in model.paths] == ["models/other:generateContent"] * 2


@pytest.mark.parametrize("missing", [0, 9])
def test_a_stream_that_is_cut_off_under_aiohttp_is_not_recorded(missing, loop):
    content = b"".join(events("google", Says("A long answer that is cut off"))[:2])
    with StockModel("google", stream=True) as model:
        model.think = lambda body: streamed("google", content, missing=missing)
        [cut] = run_all(Gemini(model.url, stream=True, is_async=True), ONE, loop=loop)
    assert (cut.stored.exchanges, bool(cut.run.error)) == ((), bool(missing))


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("api", MODELS)
def test_litellm(api, is_async, stream, loop):
    with StockModel(api, stream) as model:
        agent = LiteLLM(model.url, stream, is_async)
        agent.model = MODELS[api]
        check_record_and_replay(model, agent, loop)


def test_litellm_s_bedrock_request_is_signed_again_after_a_rewrite(loop):
    from tests.replay.test_sdks import aws_signature

    def rewrite(request):
        return replace(request, body=json.loads(json.dumps(request.body).replace("Never", "Do")))

    with StockModel("bedrock") as model:
        agent = LiteLLM(model.url, is_async=True)
        agent.model = MODELS["bedrock"]
        run_all(agent, ONE, rewrite=rewrite, loop=loop)
    path, headers, body = model.paths[0], model.headers[0], model.requests[0]
    assert "Do guess." in body["system"][0]["text"]
    assert headers["authorization"].endswith(aws_signature(path, headers, body))
