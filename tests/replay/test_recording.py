import copy
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.core.errors import InputError
from goldgate.replay import Capture, Exchange, ModelRequest, Recording
from goldgate.replay.responses import ModelResponse
from tests.providers import KEY, Says
from tests.replay.agents import AGENTS, QUERIES, run_all
from tests.replay.provider import StockModel

ONE = QUERIES[:1]
VERSION_1 = json.loads((Path(__file__).parent / "recording-1.json").read_text())
REPLY = ModelResponse("json", Says("Hi").body("openai"))


def text_of(recording):
    return json.dumps(recording.to_data())


def recording_of(conversations):
    requests = [
        ModelRequest("chat", "chat/completions", "m", {"messages": c}) for c in conversations
    ]
    return Recording(tuple(Exchange(request, REPLY) for request in requests))


def test_version_1_opens_whole_and_replays_through_each_sdk(model):
    recording, capture = Recording.from_data(VERSION_1), Capture(offline=True)
    assert json.dumps(recording.to_data()) == json.dumps(VERSION_1)
    session = capture.session(recording)
    with capture.installed(), session.activate():
        for api, stream in [("chat", False), ("anthropic", True), ("bedrock", True)]:
            assert AGENTS[api](model.url, stream)("A-1?").startswith("Left: 11.")
    assert (session.is_exact, session.changes()) == (True, [])


def test_prompts_and_tools_are_stored_once_for_all_runs(agent):
    definitions, recordings = {}, [each.stored for each in run_all(agent)]
    stored = [recording.to_data(definitions) for recording in recordings]
    everything = json.dumps([definitions, stored])
    assert (everything.count("Never guess."), everything.count("Units in stock.")) == (1, 1)
    assert [Recording.from_data(data, definitions) for data in stored] == recordings


@pytest.mark.parametrize("kind", ["growing", "new prompt each time", "recurring", "trimmed"])
def test_storage_is_linear_in_the_length_of_the_conversation(kind):
    def size(turns):
        texts = ["go on" if kind == "recurring" and n % 2 else f"{n:05}" for n in range(turns)]
        said = [{"role": "user", "content": text} for text in texts]
        prompts = [f"{n:05}" if "prompt" in kind else "" for n in range(turns)]
        conversations = [
            [{"role": "system", "content": prompt}, *said[n // 2 if kind == "trimmed" else 0 : n]]
            for n, prompt in enumerate(prompts)
        ]
        return len(text_of(recording_of(conversations)))

    assert size(400) < 4.2 * size(100)


@given(
    st.lists(st.lists(st.tuples(st.sampled_from(["user", "system"]), st.text("ab", max_size=1))))
)
def test_any_conversations_come_back_as_they_were(said):
    recording = recording_of([{"role": r, "content": text} for r, text in each] for each in said)
    assert Recording.from_data(json.loads(text_of(recording))) == recording


@pytest.mark.parametrize("api", AGENTS)
def test_no_header_key_or_host_is_stored(api):
    with StockModel(api) as model:
        text = text_of(run_all(AGENTS[api](model.url), ONE)[0].stored)
    assert "Never guess." in text
    assert not re.search(f"(?i){KEY}|AKIA|signature|authorization|user-agent|127.0.0.1", text)


@pytest.mark.parametrize("query", ["X-Amz-Date=1&X-Amz-Signature=", "sv=1&sig=", "Signature="])
def test_a_signed_url_is_sent_whole_but_neither_stored_nor_matched(model, agent, query):
    baseline = run_all(agent, [f"See https://files.example/a.png?{query}secret1&b=2 now"])
    assert "secret1" in json.dumps(model.requests)
    assert "See https://files.example/a.png now" in text_of(baseline[0].stored)
    [again] = run_all(agent, [f"See https://files.example/a.png?{query}secret2 now"], baseline)
    assert again.session.is_exact


def test_an_mcp_server_s_credentials_are_not_stored():
    with StockModel("responses") as model:
        create = AGENTS["responses"](model.url).client.responses.create
        tool = {
            "type": "mcp",
            "server_label": "s",
            "authorization": "hush",
            "headers": {"a": "hush"},
        }
        [outcome] = run_all(lambda query: create(model="m", input=query, tools=[tool]).id, ["Hi"])
    assert "hush" not in text_of(outcome.stored)
    assert (model.requests[0]["tools"], outcome.stored.redacted) == ([tool], False)


def test_the_request_s_own_key_is_masked_wherever_it_turns_up(agent):
    agent.client.api_key = "0123456789abcdef-plain"
    [outcome] = run_all(agent, [f"My key is {agent.client.api_key}"])
    assert "My key is [redacted]" in text_of(outcome.stored)


@pytest.mark.parametrize("api", AGENTS)
def test_redaction_finds_text_that_a_stream_cut_up_and_stops_the_replay(api):
    with StockModel(api, stream=True) as model:
        model.think = lambda body: Says("Write to ann@example.com today")
        agent = AGENTS[api](model.url, stream=True)
        [first] = run_all(agent, ONE)
        redacted = first.session.recording(lambda text: re.sub(r"\w+@\w+\.com", "[email]", text))
        capture = Capture()
        session = capture.session(Recording.from_data(redacted.to_data()))
        with capture.installed(), session.activate():
            assert "ann@example.com" in agent(ONE[0])
        session.close()
    assert redacted.to_data()["redacted"] is True
    assert "Write to [email] today" in text_of(redacted)
    assert "ann@" not in text_of(redacted)
    assert (session.replayed.calls, session.live.calls, session.changes()) == (0, 1, [])


def test_redaction_reaches_a_tool_s_numbers_but_not_the_protocol_s():
    def redact(text):
        return re.sub(r"\b1(?:00)?\b|5550100", "#", text)

    with StockModel("bedrock") as model:
        agent = AGENTS["bedrock"](model.url)
        assert not run_all(agent, ["Hi"])[0].session.recording(redact).redacted
        agent.stock["A-7"] = 5550100
        assert "5550100" not in text_of(run_all(agent, ["A-7"])[0].session.recording(redact))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.update(version=2), "format version 2.*Upgrade"),
        (lambda data: data.pop("version"), "version"),
        (lambda data: data["definitions"].clear(), "call 1: .* is missing"),
        (lambda data: data["messages"].pop(), "a message is missing"),
        (lambda data: data["calls"][0].update(api="other"), "calls.0.api"),
        (lambda data: data["calls"][0].update(response=None), "call 1: the recording is damaged"),
        (lambda data: data["calls"][0].update(cost=-1), "calls.0.cost"),
    ],
)
def test_a_damaged_recording_is_refused_by_name(damage, message):
    damage(data := copy.deepcopy(VERSION_1))
    with pytest.raises(InputError, match=f"(?s)c1.json.*{message}"):
        Recording.from_data(data, file="c1.json")


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_any_one_wrong_value_is_refused_or_can_be_used():
    data, refused = copy.deepcopy(VERSION_1), 0
    for holder, key in list(places(data)):
        original = holder[key]
        for holder[key] in (None, 7, ["x"]):
            try:
                recording = Recording.from_data(data)
            except InputError:
                refused += 1
                continue
            Capture().session(recording).changes()
        holder[key] = original
    assert refused > 100
