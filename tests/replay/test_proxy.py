import asyncio
import http.client
import os
import shutil
from pathlib import Path

import httpx
import pytest

from goldgate.core.errors import InputError
from goldgate.core.run import Run
from goldgate.replay import (
    RUN_HEADER,
    Capture,
    Proxy,
    configured_upstreams,
    placeholder_keys,
)
from tests.providers import KEY, Failure, Provider, Says
from tests.replay.agents import AGENTS, QUERIES, Outcome
from tests.replay.provider import StockModel, events, streamed
from tests.replay.test_sdks import aws_signature

NODE_AGENT = Path(__file__).with_name("agent.mjs")
HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


def run_node(upstreams, variables, baseline=None, offline=False):
    capture = Capture(offline=offline)

    async def one(proxy, query, recording):
        session = capture.session(recording)
        environment = {"PATH": os.environ["PATH"], **variables, **proxy.environment(session)}
        process = await asyncio.create_subprocess_exec(
            "node", NODE_AGENT, query, env=environment, stdout=-1, stderr=-1
        )
        out, err = await process.communicate()
        session.fill(run := Run(answer=out.decode(), error=err.decode() or None))
        session.close()
        return Outcome(run, session)

    async def every(proxy):
        recordings = [each.stored for each in baseline] if baseline else [None] * 16
        return await asyncio.gather(*map(one, [proxy] * 16, QUERIES, recordings))

    with Proxy(capture, upstreams) as proxy:
        return asyncio.run(every(proxy))


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.slow
def test_a_node_agent_records_replays_and_goes_live():
    variables = {"OPENAI_API_KEY": KEY}
    with StockModel("chat", stream=True) as model:
        upstreams = {"openai": f"{model.url}/v1/"}
        baseline = run_node(upstreams, variables)
        changed = run_node(upstreams, variables | {"SOLD_OUT": "A-3"}, baseline)
    assert (len(model.requests), set(model.paths)) == (33, {"/v1/chat/completions"})
    assert model.headers[0]["authorization"] == f"Bearer {KEY}"
    assert [call.result["units"] for call in baseline[1].run.tool_calls] == [11, 111]
    assert [at for at in range(16) if changed[at].run != baseline[at].run] == [3]

    variables |= placeholder_keys({}) | {"SOLD_OUT": "A-5"}
    offline = run_node({}, variables, baseline, offline=True)
    assert [at for at in range(16) if not offline[at].session.is_exact] == [5]
    assert "no model is called offline" in offline[5].run.error


def test_a_service_names_its_run_in_a_header_that_goes_no_further(model):
    capture = Capture()
    with (
        Proxy(capture, {"openai": f"{model.url}/v1?api-version=1"}) as proxy,
        httpx.Client() as web,
    ):
        url = f"{proxy.environment()['OPENAI_BASE_URL']}/chat/completions"
        first = capture.session()
        said = web.post(url, json=HELLO, headers=proxy.headers(first)).json()
        first.close()
        again = capture.session(first.recording())
        assert web.post(url, json=HELLO, headers=proxy.headers(again)).json() == said
        assert again.is_exact
        for headers in ({}, proxy.headers(first)):
            assert web.post(url, json=HELLO, headers=headers).json() != said
    assert (capture.unattributed_calls, again.is_exact) == (2, False)
    assert model.paths == ["/v1/chat/completions?api-version=1"] * 3
    assert not any(RUN_HEADER in headers for headers in model.headers)


@pytest.mark.parametrize("stream", [False, True])
def test_bedrock_is_signed_again_for_its_own_host_and_only_for_a_run(stream):
    capture = Capture()
    with StockModel("bedrock", stream) as model, Proxy(capture, {"bedrock": model.url}) as proxy:

        def ask(session):
            url = proxy.environment(session)["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"]
            return AGENTS["bedrock"](url, stream)("A-1?")

        answer = ask(first := capture.session())
        first.close()
        assert ask(capture.session(first.recording())) == answer
        with pytest.raises(Exception, match="signs only a run's calls"):
            ask(None)
    assert len(model.requests) == 2
    for path, headers, body in zip(model.paths, model.headers, model.requests, strict=True):
        assert f"http://{headers['host']}" == model.url
        assert headers["authorization"].endswith(aws_signature(path, headers, body))


def test_nothing_is_sent_anywhere_but_to_the_configured_upstream(model):
    with Provider("openai") as other, Proxy(Capture(), {"openai": f"{model.url}/v1"}) as proxy:
        address = other.url.removeprefix("http://")
        model.think = lambda body: Failure(307, headers={"Location": other.url})

        def status(target, **headers):
            connection = http.client.HTTPConnection(proxy.url.removeprefix("http://"))
            connection.request("POST", target, "{}", headers)
            with connection.getresponse() as response:
                connection.close()
                return response.status

        for target in (other.url, f"/openai@{address}/", "/anthropic/x", "/openai/%2e%2e/admin"):
            assert status(target) == 404
        assert status("/openai/files", Host=address) == 307
        assert status("/openai/files", **{"Content-Length": str(2**30)}) == 413
        assert status("/openai/files", **{"Content-Length": "-1"}) == 411
    assert (other.requests, model.paths) == ([], ["/v1/files"])


def test_a_stream_that_the_provider_drops_is_dropped_for_the_agent_too(model):
    content = b"".join(events("chat", Says("Hello there"))[:2])
    model.think = lambda body: streamed("chat", content, missing=9)
    capture = Capture()
    session = capture.session()
    with Proxy(capture, {"openai": model.url}) as proxy:
        url = f"{proxy.environment(session)['OPENAI_BASE_URL']}/chat/completions"
        with pytest.raises(httpx.RemoteProtocolError):
            httpx.post(url, json=HELLO)
    session.close()
    assert (session.failed_calls, session.recording().exchanges) == (1, ())


def test_only_the_providers_that_the_environment_names_are_upstreams():
    environment = {"OPENAI_BASE_URL": "http://gateway/v1", "ANTHROPIC_API_KEY": "k"}
    assert configured_upstreams(environment | {"AWS_ACCESS_KEY_ID": "k"}) == {
        "openai": "http://gateway/v1",
        "anthropic": "https://api.anthropic.com",
    }
    assert "ANTHROPIC_API_KEY" not in placeholder_keys(environment)


def test_placeholders_leave_the_tools_their_aws_credentials(tmp_path):
    assert "AWS_ACCESS_KEY_ID" in placeholder_keys({"HOME": str(tmp_path)})
    (tmp_path / ".aws").mkdir()
    for environment in ({"HOME": str(tmp_path)}, {"AWS_PROFILE": "shop"}):
        assert "AWS_ACCESS_KEY_ID" not in placeholder_keys(environment)


@pytest.mark.parametrize(
    ("upstreams", "message"),
    [({"opnai": "http://a"}, "Did you mean 'openai'"), ({"openai": "a"}, "not a URL")],
)
def test_a_bad_upstream_is_named(upstreams, message):
    with pytest.raises(InputError, match=message):
        Proxy(Capture(), upstreams)
