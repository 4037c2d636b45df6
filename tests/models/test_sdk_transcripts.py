"""A target may return the very objects that the SDKs gave it."""

import anthropic
import boto3
import openai
import pytest

from goldgate.transcripts.runs import run_from_messages
from tests.providers import KEY, Raw, Says, response_message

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


def responded(serve, body):
    url = serve("openai-responses", Raw(body)).url
    with openai.OpenAI(base_url=url, api_key=KEY) as client:
        return client.responses.create(model="m", input=[ASKED])


@pytest.mark.parametrize("whole", [False, True])
def test_commentary_is_not_the_answer(serve, whole):
    said = Says("42 units", blocks=[response_message("Perhaps 99", "commentary")])
    response = responded(serve, said.body("openai-responses"))
    run = run_from_messages([ASKED, *([response] if whole else response.output)])
    assert (run.answer, run.interim_texts) == ("42 units", ["Perhaps 99"])


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        ("max_output_tokens", "MAX_TOKENS"),
        ("content_filter", "CONTENT_FILTERED"),
        ("max_messages", "INCOMPLETE"),
        ("a_new_reason", "INCOMPLETE"),
    ],
)
def test_an_incomplete_response_did_not_complete(serve, reason, ending):
    response = responded(serve, Says("42", stop=reason).body("openai-responses"))
    assert run_from_messages([ASKED, response]).termination == ending


@pytest.mark.parametrize("status", ["failed", "cancelled", "queued"])
@pytest.mark.parametrize("text", ["42", ""])
def test_a_response_that_failed_is_an_error(serve, status, text):
    response = responded(serve, Says(text).body("openai-responses") | {"status": status})
    run = run_from_messages([ASKED, response])
    assert (run.answer, run.error) == (None, f"the response's status is {status}")
