import anthropic
import boto3
import openai
import pytest
from botocore.config import Config

import goldgate
from tests.providers import AWS_ENVIRONMENT, KEY, KINDS, Failure, Provider, Says

CASES = [{"query": "hi", "expected_facts": "Hello"}]
MESSAGES = [{"role": "user", "content": "hi"}]


def sdk_target(kind, provider):
    url = provider.spec()["base_url"]
    if kind == "openai":
        chat = openai.OpenAI(base_url=url, api_key=KEY, max_retries=0).chat.completions
        return lambda query: chat.create(model="m", messages=MESSAGES).choices[0].message.content
    if kind == "anthropic":
        api = anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0).messages
        return lambda query: api.create(model="m", max_tokens=9, messages=MESSAGES).content[0].text
    config = Config(retries={"total_max_attempts": 1})
    client = boto3.client("bedrock-runtime", "us-east-1", endpoint_url=url, config=config)

    def converse(query):
        try:
            reply = client.converse(modelId="m", messages=[])
        except Exception as error:
            raise RuntimeError("the model call failed") from error
        return reply["output"]["message"]["content"][0]["text"]

    return converse


@pytest.mark.parametrize("kind", KINDS)
def test_a_rate_limit_is_retried_only_when_asked(kind, tmp_path, monkeypatch):
    for name, value in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with Provider(kind) as provider:
        provider.replies = [Failure(429), Failure(429), Says("Hello")]
        target = sdk_target(kind, provider)
        [case] = goldgate.evaluate(target, CASES, folder=tmp_path).cases
        assert "set `rate_limit_retries: 5`" in case.error
        assert len(provider.requests) == 1
        assert goldgate.evaluate(target, CASES, folder=tmp_path, rate_limit_retries=1)
        assert len(provider.requests) == 3


@pytest.mark.parametrize(
    ("failure", "requests"),
    [(Failure(429), 2), (Failure(500), 1), (Failure(429, "insufficient_quota"), 1)],
)
def test_retries_are_counted_and_only_for_what_waiting_mends(failure, requests, tmp_path):
    with Provider("openai") as provider:
        provider.replies = [failure]
        target = sdk_target("openai", provider)
        result = goldgate.evaluate(target, CASES, folder=tmp_path, rate_limit_retries=1)
        assert (result.verdict, len(provider.requests)) == ("broken", requests)
