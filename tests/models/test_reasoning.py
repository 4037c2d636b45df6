"""Models that reason: their allowance, their tokens and their signed thinking."""

import json
import re

import pytest

from goldgate.harness import Harness
from goldgate.models import load_model
from tests.providers import Raw, Says

THINKING = {
    "anthropic": {"type": "thinking", "thinking": "Hm", "signature": "c2ln"},
    "bedrock": {"reasoningContent": {"reasoningText": {"text": "Hm", "signature": "c2ln"}}},
}


def limit_sent(provider):
    return int(re.search(r'"max\w*okens": (\d+)', json.dumps(provider.requests[-1]))[1])


def test_a_model_that_reasons_has_room_to_unless_its_own_limit_is_set(provider, ask):
    ask(load_model(provider.spec("claude-opus-5-5")))
    assert limit_sent(provider) == 26_024
    ask(load_model(provider.spec("claude-opus-5-5", max_output_tokens=500)))
    assert limit_sent(provider) == 500


@pytest.mark.parametrize(
    ("name", "extra", "reasons"),
    [
        ("o4-mini", {}, True),
        ("openai/gpt-6-luna", {}, True),
        ("us.anthropic.claude-sonnet-5-5-v1:0", {}, True),
        ("gemini-3-pro", {}, True),
        ("claude-sonnet-4-5", {"thinking": {"type": "enabled", "budget_tokens": 8000}}, True),
        ("gpt-6-luna", {"reasoning_effort": "none"}, False),
        ("gpt-5-chat-latest", {}, False),
        ("gpt-4o", {}, False),
        ("claude-3-5-haiku-20241022", {}, False),
        ("llama3.2", {"chat_template_kwargs": {"enable_thinking": False}}, False),
    ],
)
def test_which_models_reason(serve, ask, name, extra, reasons):
    provider = serve("openai")
    ask(load_model(provider.spec(name, extra=extra)), max_output_tokens=100)
    assert limit_sent(provider) == (25_100 if reasons else 100)


def test_reasoning_stays_within_the_harness_budget(serve):
    provider = serve("openai")
    with Harness(provider.spec("gpt-5"), [], limits={"token_budget": 5000}) as harness:
        assert harness.run("Hi").answer == "Hello"
    assert 4900 < limit_sent(provider) < 5000


def test_reasoning_that_only_the_total_shows_is_output(serve, ask):
    body = Says("Hi", input_tokens=100, output_tokens=10).body("openai")
    body["usage"]["total_tokens"] = 610
    model = load_model(serve("openai", Raw(body)).spec(price={"input": 0, "output": 1}))
    call = ask(model).call
    assert (call.output_tokens, call.cost) == (510, 510 / 1e6)


@pytest.mark.parametrize("kind", THINKING)
def test_compaction_drops_only_the_thinking_that_it_makes_invalid(serve, kind):
    def read(page: int) -> str:
        return "x" * 4000

    steps = [
        Says(calls=[("read", {"page": page})], blocks=[THINKING[kind]], input_tokens=0)
        for page in range(3)
    ]
    provider = serve(kind, *steps, "Done")
    with Harness(provider.spec(), [read], limits={"compact_above": 2500}) as harness:
        assert harness.run("Read").answer == "Done"
    kept = [
        [THINKING[kind] in turn["content"] for turn in body["messages"][1::2]]
        for body in provider.requests[2:]
    ]
    assert kept == [[True, True], [True, False, False]]
