import asyncio
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.core.errors import InputError
from goldgate.core.run import ModelCall
from goldgate.models import (
    Message,
    ModelError,
    Reply,
    Request,
    ScriptedModel,
    ToolRequest,
    load_model,
    model_fingerprint,
)
from goldgate.models.pricing import call_cost
from goldgate.models.structured import unwrap_json
from goldgate.models.tool_calls import read_call, safe_name
from tests.providers import KEY

HI = Message("user", "Hi")


@pytest.mark.slow
def test_importing_the_package_imports_no_sdk():
    code = (
        "import sys, goldgate.models, goldgate.api\n"
        "print({'openai', 'anthropic', 'boto3', 'botocore', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gpt-4o", "Write openai:MODEL"),
        ("openai:", "Write openai:MODEL"),
        ("opneai:gpt-4o", "Did you mean 'openai'"),
        ("ollama:llama3:8b", "base_url"),
        ("openai:gpt-4o", "Export OPENAI_API_KEY"),
        ("anthropic:claude-sonnet-4-5", "Export ANTHROPIC_API_KEY"),
        ("bedrock:amazon.nova-lite-v1:0", "needs a region"),
        ({"model": "bedrock:x", "region": "us-east-1", "profile": "absent"}, "absent"),
        ({"model": "openai:x", "baseurl": "y"}, "Did you mean 'base_url'"),
        ({"model": "openai:x", "base_url": "localhost:11434"}, "whole URL"),
        ({"model": "openai:x", "region": "eu"}, "'region' does not apply"),
        ({"model": "openai:x", "api_key": "sk-a\nb"}, "line break"),
        ({"model": "openai:x", "price": {"input": 1, "outptu": 2}}, "Did you mean 'output'"),
        ("os:sep", "is not a model"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_hint(spec, message):
    with pytest.raises(InputError, match=message):
        load_model(spec)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(InputError, match=r"pip install .*\[aws\]"):
        load_model("bedrock:x")


@pytest.mark.parametrize(
    ("kind", "variable"),
    [
        ("openai", "OPENAI_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("anthropic", "ANTHROPIC_AUTH_TOKEN"),
    ],
)
def test_the_environments_key_goes_only_to_the_environments_server(
    kind, variable, serve, ask, monkeypatch
):
    usual, other = serve(kind), serve(kind)
    monkeypatch.setenv(f"{kind.upper()}_BASE_URL", usual.url)
    monkeypatch.setenv(variable, f"{KEY}\n")
    ask(load_model(f"{kind}:m"))
    ask(load_model({"model": f"{kind}:m", "base_url": other.url}))
    assert any(value.endswith(KEY) for value in usual.headers[0].values())
    assert KEY not in str(other.headers)


def test_the_users_own_model_or_a_factory_of_one(tmp_path, ask):
    (tmp_path / "own_models.py").write_text(
        "from goldgate.models import Reply\n"
        "class Mine:\n"
        "    name = 'mine'\n"
        "    async def complete(self, request): return Reply('Own')\n"
        "mine = Mine()\n"
    )
    for name in ("own_models:mine", "own_models:Mine"):
        assert ask(load_model(name, tmp_path)).text == "Own"


def test_a_fingerprint_covers_what_decides_replies_and_no_secret(monkeypatch):
    def of(**changes):
        spec = {"model": "openai:a", "base_url": "http://127.0.0.1:1/v1", "api_key": "one"}
        return model_fingerprint(load_model(spec | changes))

    same = [{"api_key": "two"}, {"retries": 0}, {"base_url": "http://me:pw@127.0.0.1:1/v1/"}]
    other = [{"model": "openai:b"}, {"temperature": 1}, {"base_url": "http://127.0.0.1:2/v1"}]
    assert {of(**change) for change in same} == {of()}
    assert len({of(), *(of(**change) for change in other)}) == 4
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    assert of(base_url=None) == of()
    assert model_fingerprint(ScriptedModel(["a"])) != model_fingerprint(ScriptedModel(["b"]))


@pytest.mark.parametrize(
    ("model", "url", "cost"),
    [
        ("gpt-4o-2024-08-06", "https://api.openai.com/v1", 0.002875),
        ("claude-sonnet-4-5", "https://api.anthropic.com", 0.00315),
        ("never-heard-of", "https://api.openai.com/v1", None),
        ("gpt-4o", "https://api.githubcopilot.com", None),
    ],
)
def test_list_prices_count_cached_tokens_and_are_never_zero(model, url, cost):
    assert call_cost(ModelCall(model, 1000, 100, 500), url, None) == pytest.approx(cost)


def test_a_script_starts_from_the_top_in_every_conversation():
    model = ScriptedModel([[ToolRequest("a", {"n": []}), ToolRequest("b")], "Done"])

    async def converse():
        first = await model.complete(Request([HI]))
        first.tool_calls[0].args["n"].append(1)
        await asyncio.sleep(0)
        return first, await model.complete(Request([HI, first.message]))

    async def many():
        return await asyncio.gather(*(converse() for _ in range(8)))

    for first, second in asyncio.run(many()):
        assert (first.stop_reason, second.text) == ("tool_calls", "Done")
        assert first.tool_calls[0].args == {"n": [1]}
        assert len({call.id for call in first.tool_calls}) == 2
        assert first.call.input_tokens < second.call.input_tokens
    assert len(model.requests) == 16


def test_a_script_cannot_pass_for_a_real_model(ask):
    reply = Reply("Hi", call=ModelCall("gpt-4o", 5, 6, cost=0.5))
    call = ask(ScriptedModel([reply], name="planner")).call
    assert (call.model, call.input_tokens, call.cost) == ("stand-in:planner", 5, 0.5)


def test_a_script_may_be_a_function_or_raise(ask):
    async def echo(request):
        return request.messages[-1].text

    assert ask(ScriptedModel(echo)).text == "Hi"
    for script, message in [([ModelError("down")], "down"), ([], "number 1"), ([3], "gave 3")]:
        with pytest.raises(ModelError, match=message):
            ask(ScriptedModel(script))


@given(st.lists(st.text(max_size=130), unique=True))
def test_safe_names_are_valid_and_distinct(names):
    safe = [safe_name(name) for name in names]
    assert len(set(safe)) == len(names)
    assert all(0 < len(name) <= 64 and name.isascii() for name in safe)


@pytest.mark.parametrize("raw", ["[1]", '"{}"', '{"a": NaN}', '{"a": 1e999}', "[" * 5000, "{}{}"])
def test_what_is_no_json_object_is_malformed(raw):
    assert read_call("t", raw, "1") == ToolRequest("t", None, "1", raw)


def test_arguments_may_be_nested_64_deep():
    def nested(depth):
        return read_call("t", '{"a":' * depth + "1" + "}" * depth, "1").args

    assert nested(64) is not None
    assert nested(65) is None


def test_json_is_unwrapped_but_never_dug_out_of_prose():
    assert unwrap_json('<think>{"ok": false}</think>\n```json\n{"ok": true}\n```') == '{"ok": true}'
    quoting = 'The answer says ```json\n{"ok": true}\n``` but it is wrong.'
    assert unwrap_json(quoting) == quoting
