"""Replaying up to the first change, and what a session then tells."""

import random
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from goldgate.core.errors import InputError
from goldgate.core.run import ModelCall, Run
from goldgate.core.traffic import Change
from goldgate.models.settings import Price
from goldgate.replay import TRAFFIC_UNUSED, Capture, Usage, suggest_mask
from tests.providers import Says
from tests.replay.agents import PROMPT, QUERIES, run_all

ONE = QUERIES[:1]


def test_each_repeat_replays_its_own_replies(agent):
    baseline = run_all(agent, ["Hi"] * 4)
    answers = [each.run.answer for each in run_all(agent, ["Hi"] * 4, baseline, offline=True)]
    assert answers == [each.run.answer for each in baseline]
    assert len(set(answers)) == 4


def test_equal_requests_get_their_replies_in_order_and_only_once(model, agent):
    def target(query):
        return " ".join(agent("Hi") for _ in range(int(query)))

    [first] = baseline = run_all(target, ["3"])
    [longer] = run_all(target, ["4"], baseline)
    [shorter] = run_all(target, ["2"], baseline)
    assert longer.run.answer.startswith(first.run.answer)
    assert (longer.session.live.calls, len(model.requests)) == (1, 4)
    added, removed = longer.session.changes() + shorter.session.changes()
    assert (added.kind, added.before, removed.kind, removed.after) == ("code", None, "code", None)


def test_a_run_stays_live_after_its_first_changed_request(agent):
    def target(query):
        return " ".join(map(agent, query.split()))

    [changed] = run_all(target, ["a x c"], run_all(target, ["a b c"]))
    assert (changed.session.replayed.calls, changed.session.live.calls) == (1, 2)
    assert [(c.before, c.after) for c in changed.session.changes()] == [("b", "x")]


def test_parallel_calls_replay_and_are_stored_alike_in_any_order(model, agent):
    def target(query):
        with ThreadPoolExecutor(3) as pool:
            return str(sorted(pool.map(agent, random.sample("abcdefgh", 8))))

    model.think = lambda body: Says(body["messages"][-1]["content"].upper())
    first, second = baseline = run_all(target, ["?"] * 2)
    assert first.session.recording().to_data() == second.session.recording().to_data()
    assert all(each.session.is_exact for each in run_all(target, ["?"] * 2, baseline))


def test_a_run_that_calls_no_model_is_not_exact(agent):
    [silent] = run_all(str, ONE, run_all(agent, ONE))
    assert not silent.session.is_exact
    assert (silent.run.model_calls, silent.run.tool_calls) == (None, None)


def test_an_agent_that_hides_an_offline_refusal_still_needed_a_call(agent):
    def target(query):
        try:
            return agent(query)
        except Exception:
            return "Sorry."

    [outcome] = run_all(target, ONE, offline=True)
    assert (outcome.run.answer, outcome.session.needed_calls) == ("Sorry.", 1)
    assert outcome.session.error.startswith("a call to model-1 was needed")


def test_replayed_calls_cost_what_they_did_when_they_were_made(agent):
    baseline = run_all(agent, ONE, prices={"model-1": Price(input=1000, output=10_000)})
    agent.stock["A-0"] = 1
    [changed] = run_all(agent, ONE, baseline, prices={"model-1": Price(input=100, output=1000)})
    assert changed.session.replayed == Usage(1, 100, 10, pytest.approx(0.2))
    assert changed.session.live == Usage(1, 100, 10, pytest.approx(0.02))
    assert changed.run.cost == pytest.approx(0.22)
    assert run_all(agent, ONE)[0].session.live == Usage(2, 200, 20, None)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Today is 2026-12-25.", "Today is 2027-01-02."),
        ("Today is 2026-12-25.", "Today is 2026-12-26."),
        ("It is Friday, 25 December.", "It is Monday, 4 January."),
        (
            "Session (new): 3f2b8c1e-0a4d-4e6f-9b7a-5c1d2e3f4a5b ends soon",
            "Session (new): 91c07d2a-77be-4c10-8f3e-aa01b2c3d4e5 ends soon",
        ),
    ],
)
def test_the_suggested_mask_makes_an_old_recording_replay(model, agent, before, after):
    agent.prompt = f"{PROMPT}\n{before}"
    baseline = run_all(agent, ONE)
    agent.prompt = f"{PROMPT}\n{after}"
    [change] = run_all(agent, ONE, baseline)[0].session.changes()
    assert (change.before, change.after, change.location) == (before, after, "line 4")
    masks = [suggest_mask(change)]
    assert run_all(agent, ONE, baseline, masks=masks)[0].session.is_exact

    agent.stock["A-0"] = 7
    [changed] = run_all(agent, ONE, baseline, masks=masks)
    assert [c.kind for c in changed.session.changes()] == ["tool_result"]
    assert after in model.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize("mask", ["(", r"\d*"])
def test_a_bad_mask_is_named(mask):
    with pytest.raises(InputError, match="the mask '"):
        Capture(masks=[mask])


def test_a_last_requested_call_is_not_said_to_have_run(model, agent):
    def asks_only(query):
        agent.send([agent.user(query)])
        return "Awaiting approval."

    [outcome] = run_all(asks_only, ONE)
    assert (outcome.run.tool_calls, len(outcome.run.model_calls)) == (None, 1)
    assert "asked for get_stock" in outcome.run.metadata[TRAFFIC_UNUSED]


def test_an_earlier_result_does_not_answer_a_repeated_call(model, agent):
    def stops_at_the_second(query):
        messages = [agent.user(query)]
        agent.step(messages, agent.send(messages))
        agent.send(messages)
        agent.send(messages)
        return "Gave up."

    replies = [Says(calls=[("get_stock", {"sku": "A-1"})])] * 2 + [Says("Done")]
    model.think = lambda body: replies.pop(0)
    assert run_all(stops_at_the_second, ONE)[0].run.tool_calls is None


def test_no_call_is_known_only_if_tools_were_offered(agent):
    def without_tools(query):
        return str(agent.client.chat.completions.create(model="m", messages=[agent.user(query)]))

    assert run_all(agent, ["Hi"])[0].run.tool_calls == []
    assert run_all(without_tools, ["Hi"])[0].run.tool_calls is None


def test_each_turn_is_filled_from_its_own_calls_and_keeps_what_it_stated(agent):
    capture = Capture()
    session, stated = capture.session(), Run(tool_calls=[], model_calls=[ModelCall("mine")])
    turns = [Run(), stated, Run()]
    with capture.installed(), session.activate():
        for turn, query in zip(turns, ["A-1", "A-2", "A-3"], strict=True):
            agent(query)
            session.fill(turn)
    assert stated == Run(tool_calls=[], model_calls=[ModelCall("mine")])
    assert [call.result for call in turns[2].tool_calls] == [{"sku": "A-3", "units": 13}]
    assert [call.model for call in turns[2].model_calls] == ["served-1"] * 2


def test_a_live_session_takes_no_change_from_what_the_model_said(model, agent):
    def target(query):
        return agent(agent(query))

    model.think = lambda body: Says(f"Reply {len(model.requests)}")
    [recorded] = run_all(target, ["Hi"])
    capture = Capture()
    for query, kinds in (("Hi", []), ("Bye", ["context"])):
        session = capture.session(recorded.session.recording(), is_live=True)
        with capture.installed(), session.activate():
            target(query)
        session.close()
        assert (session.live.calls, [each.kind for each in session.changes()]) == (2, kinds)


def test_the_mask_for_a_uuid_fits_every_question():
    before, after = (f"Is it left? (request {uuid.uuid4()})" for _ in range(2))
    mask = suggest_mask(Change("context", "user", before, after))
    assert re.sub(mask, "", f"Who? (request {uuid.uuid4()})") == "Who? )"
