"""A target may return the very objects that the SDKs gave it."""

import anthropic
import boto3
import openai
import pytest

from goldgate.transcripts.runs import run_from_messages
from tests.providers import KEY, Says

SIGNED = {"type": "thinking", "thinking": "Hm", "signature": "c2ln"}
ASKED = {"role": "user", "content": "Stock?"}


def replies(**more):
    return Says(calls=[("get_stock", {"sku": "A"})], cached=40, **more), Says("42 units")


def assert_read(messages, *, with_usage):
    run = run_from_messages(messages)
    (call,) = run.tool_calls
    assert (run.query, run.answer, run.termination) == ("Stock?", "42 units", "COMPLETED")
    assert (call.name, call.args, str(call.result)) == ("get_stock", {"sku": "A"}, "42")
    if with_usage:
        assert [each.input_tokens for each in run.model_calls] == [100, 100]


@pytest.mark.parametrize("whole", [False, True])
def test_openai_objects(serve, whole):
    with openai.OpenAI(base_url=serve("openai", *replies()).url, api_key=KEY) as client:
        said = [client.chat.completions.create(model="m", messages=[ASKED]) for _ in range(2)]
    first, last = said if whole else [each.choices[0].message for each in said]
    result = {"role": "tool", "tool_call_id": "id0", "content": "42"}
    assert_read([ASKED, first, result, last], with_usage=whole)


@pytest.mark.parametrize("whole", [False, True])
def test_anthropic_objects(serve, whole):
    url = serve("anthropic", *replies(blocks=[SIGNED])).url
    with anthropic.Anthropic(base_url=url, api_key=KEY) as client:
        said = [client.messages.create(model="m", max_tokens=9, messages=[ASKED]) for _ in range(2)]
    first, last = said if whole else [{"role": m.role, "content": m.content} for m in said]
    result = {"type": "tool_result", "tool_use_id": "id0", "content": "42"}
    assert_read([ASKED, first, {"role": "user", "content": [result]}, last], with_usage=whole)


@pytest.mark.parametrize("whole", [False, True])
def test_bedrock_responses(serve, whole):
    url = serve("bedrock", *replies()).url
    client = boto3.Session().client("bedrock-runtime", "us-east-1", endpoint_url=url)
    asked = {"role": "user", "content": [{"text": "Stock?"}]}
    said = [client.converse(modelId="m", messages=[asked]) for _ in range(2)]
    client.close()
    first, last = said if whole else [each["output"]["message"] for each in said]
    result = {"toolResult": {"toolUseId": "id0", "content": [{"text": "42"}]}}
    assert_read([asked, first, {"role": "user", "content": [result]}, last], with_usage=whole)
