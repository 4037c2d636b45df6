import copy
import json
from dataclasses import astuple, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.replay import Change, ModelRequest, suggest_mask, view_request
from goldgate.replay.changes import compare_requests
from goldgate.replay.matching import Matcher
from tests.replay.agents import AGENTS, PROMPT, QUERIES, SCHEMA, Chat, run_all
from tests.replay.provider import StockModel

ONE = QUERIES[:1]
TOOL = {"name": "get_stock", "description": "Units.", "parameters": SCHEMA}
BODY = {
    "messages": [{"role": "system", "content": PROMPT}, {"role": "user", "content": "Doc.\nWhy?"}],
    "tools": [{"type": "function", "function": TOOL}],
    "temperature": 0,
}


def described(change):
    return astuple(change)[:5]


def chat(body):
    return ModelRequest("chat", "chat/completions", "m", copy.deepcopy(body))


def compared(old, new, masks=()):
    return [described(change) for change in compare_requests(old, new, Matcher(masks))]


@pytest.mark.parametrize("api", AGENTS)
def test_several_edits_are_each_named_in_every_protocol(api):
    with StockModel(api) as model:
        agent = AGENTS[api](model.url)
        baseline = run_all(agent, ONE)
        view = view_request(baseline[0].stored.exchanges[1].request)
        agent.prompt = "You keep the stock.\nBe very brief."
        agent.description, agent.model, agent.stock = "Anything.", "model-2", {"A-0": 1}
        [changed] = run_all(agent, ONE, baseline)
    assert (view.model, view.system, view.messages[0].text) == ("model-1", PROMPT, ONE[0])
    assert view.tools["get_stock"].parameters == SCHEMA
    assert list(map(described, changed.session.changes())) == [
        ("model", "model", "model-1", "model-2", None),
        ("prompt", "system", "Never guess.", None, "line 2"),
        ("prompt", "system", "Be brief.", "Be very brief.", "line 3"),
        ("tool_description", "get_stock", "Units in stock.", "Anything.", "line 1"),
        ("tool_result", "get_stock", "10", "1", "units"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ('"temperature": 0', '"temperature": 1', [("parameter", "temperature", "0", "1", None)]),
        ("Doc.", "Page.", [("context", "user", "Doc.", "Page.", "line 1")]),
        ("Be brief.", "Be brief.\\nSmile.", [("prompt", "system", None, "Smile.", None)]),
        (
            '"string"',
            '"integer"',
            [("tool_schema", "get_stock", "string", "integer", "properties.sku.type")],
        ),
        (
            "get_stock",
            "count",
            [
                ("tool_removed", "get_stock", "Units.", None, None),
                ("tool_added", "count", None, "Units.", None),
            ],
        ),
    ],
)
def test_only_the_piece_that_changed_is_given(old, new, changes):
    edited = json.loads(json.dumps(BODY).replace(old, new))
    assert compared(chat(BODY), chat(edited)) == changes


def test_the_order_of_a_schema_s_properties_is_a_change_and_that_of_other_keys_is_not():
    def with_properties(*names):
        return chat(BODY | {"response_format": {"properties": {name: {} for name in names}}})

    [change] = compared(with_properties("why", "answer"), with_properties("answer", "why"))
    assert change[:4] == ("parameter", "response_format", "why, answer", "answer, why")
    assert compared(chat(BODY), chat(dict(reversed(BODY.items())))) == []


def test_an_edit_to_a_later_step_is_found_and_the_model_s_own_words_are_no_edit(model):
    planner, writer = Chat(model.url), Chat(model.url)
    style = ["Write the final answer for the customer, kindly."]

    def pipeline(query):
        writer.prompt = f"{style[0]}\nFollow the plan below closely.\nPlan: {planner(query)}"
        return writer(query)

    baseline = run_all(pipeline, ["Hi"])
    planner.prompt += "\nPlan first."
    style[0] = "Write the final answer for the customer, curtly."
    [changed] = run_all(pipeline, ["Hi"], baseline)
    assert [change.after for change in changed.session.changes()] == ["Plan first.", style[0]]


@pytest.mark.parametrize(("old", "new"), [("Rule 1: be kind", "Rule 1: be curt"), ("1.5", "2.5")])
def test_neither_new_words_nor_a_bare_number_get_a_mask(old, new):
    assert suggest_mask(Change("tool_result", "look_up", old, new)) is None


def conversation(agent, ids, order, units):
    calls = [(call_id, {"sku": f"A-{at}"}) for at, call_id in enumerate(ids)]
    results = [(ids[at], {"id": at, "units": units[at]}) for at in order]
    return [agent.user("?"), *agent.turn(calls, results)]


IDS = st.lists(st.text("abc123", min_size=1), min_size=3, max_size=3, unique=True)


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic", "bedrock"])
@given(IDS, st.permutations(range(3)), st.permutations([5, 6, 7]), st.booleans())
def test_requests_match_exactly_when_each_call_has_the_same_result(api, ids, order, units, masked):
    agent, matcher = object.__new__(AGENTS[api]), Matcher([r"[abc]\w*[123]"] * masked)
    key = "input" if api == "responses" else "messages"
    old = ModelRequest(api, api, "m", {key: conversation(agent, "xyz", range(3), [5, 6, 7])})
    new = replace(old, body={key: conversation(agent, ids, order, units)})
    assert (matcher.key(old) == matcher.key(new)) == (units == [5, 6, 7])
    assert {c.kind for c in compare_requests(old, new, matcher)} <= {"tool_result"}


def test_results_without_ids_are_paired_by_their_order():
    def gemini(*units):
        told = [{"functionResponse": {"name": "f", "response": {"id": each}}} for each in units]
        return ModelRequest("google", "generateContent", "m", {"contents": [{"parts": told}]})

    assert Matcher().key(gemini(1, 2)) != Matcher().key(gemini(2, 1))


@given(st.text("ab \n"), st.text("ab \n"), st.sampled_from([0, 1]))
def test_requests_that_do_not_match_always_show_a_change(before, after, at):
    old, new = chat(BODY), chat(BODY)
    old.body["messages"][at]["content"], new.body["messages"][at]["content"] = before, after
    assert bool(compared(old, new)) == (before != after)
