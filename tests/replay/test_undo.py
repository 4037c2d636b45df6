import copy
import json
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.replay import ModelRequest, edits, view_request
from goldgate.replay.changes import compare_requests
from goldgate.replay.matching import Matcher
from goldgate.replay.undo import RecordedRequests, Undo, change_key

APIS = ("chat", "responses", "anthropic", "bedrock", "google")
SKU = {"sku": {"type": "string", "description": "The SKU."}}
OLD = {
    "model": "model-1",
    "system": ["You keep the stock.\nNever guess.", "Be brief.\n\nBe kind."],
    "user": "Page 1.\nHow many?",
    "tools": {"get_stock": ("Units in stock.", SKU), "search": ("Finds products.", SKU)},
    "result": {"units": 10, "at": "A"},
    "temperature": 0.5,
}
NEW = {
    "model": "model-2",
    "system": ["You keep the stock.", "Be very brief.\n\nBe kind.\nSign off."],
    "user": "Page 2.\nHow many?",
    "tools": {
        "get_stock": ("Anything.", SKU | {"n": {"type": "integer"}}),
        "order": ("Buys.", SKU),
    },
    "result": {"units": 1},
    "temperature": None,
}


def request_of(api, model, system, user, tools, result, temperature):
    specs = [
        ({"name": name, "description": text}, {"type": "object", "properties": fields})
        for name, (text, fields) in tools.items()
    ]
    setting = {} if temperature is None else {"temperature": temperature}
    args, name, text = {"sku": "A-0"}, {"name": "get_stock"}, json.dumps(result)
    call = name | {"arguments": json.dumps(args)}
    asked = [*({"role": "system", "content": s} for s in system), {"role": "user", "content": user}]
    bodies = {
        "chat": {
            "messages": [
                *asked,
                {"role": "assistant", "tool_calls": [{"id": "c", "function": call}]},
                {"role": "tool", "tool_call_id": "c", "content": text},
            ],
            "tools": [{"type": "function", "function": t | {"parameters": s}} for t, s in specs],
            **setting,
        },
        "responses": {
            "input": [
                *asked,
                {"type": "function_call", "call_id": "c", **call},
                {"type": "function_call_output", "call_id": "c", "output": text},
            ],
            "tools": [{"type": "function", **t, "parameters": s} for t, s in specs],
            **setting,
        },
        "anthropic": {
            "system": [{"type": "text", "text": s, "cache_control": {"ttl": "5m"}} for s in system],
            "messages": [
                asked[-1],
                {
                    "role": "assistant",
                    "content": [{"type": "tool_use", "id": "c", "input": args, **name}],
                },
                {
                    "role": "user",
                    "content": [{"type": "tool_result", "tool_use_id": "c", "content": text}],
                },
            ],
            "tools": [t | {"input_schema": s} for t, s in specs],
            **setting,
        },
        "bedrock": {
            "system": [*({"text": s} for s in system), {"cachePoint": {"type": "default"}}],
            "messages": [
                {"role": "user", "content": [{"text": user}]},
                {
                    "role": "assistant",
                    "content": [{"toolUse": {"toolUseId": "c", "input": args, **name}}],
                },
                {
                    "role": "user",
                    "content": [{"toolResult": {"toolUseId": "c", "content": [{"json": result}]}}],
                },
            ],
            "toolConfig": {
                "tools": [{"toolSpec": t | {"inputSchema": {"json": s}}} for t, s in specs]
            },
            **({"inferenceConfig": setting} if setting else {}),
        },
        "google": {
            "systemInstruction": {"parts": [{"text": s} for s in system]},
            "contents": [
                {"role": "user", "parts": [{"text": user}]},
                {"role": "model", "parts": [{"functionCall": name | {"args": args}}]},
                {"role": "user", "parts": [{"functionResponse": name | {"response": result}}]},
            ],
            "tools": [{"functionDeclarations": [t | {"parameters": s} for t, s in specs]}],
            **({"generationConfig": setting} if setting else {}),
        },
    }
    return ModelRequest(api, api, model, copy.deepcopy(bodies[api]))


def keys(old, new):
    return {change_key(change) for change in compare_requests(old, new, Matcher())}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("sides", [(OLD, NEW), (NEW, OLD)], ids=["forward", "backward"])
def test_any_changes_are_undone_and_the_others_kept(api, sides):
    old, new = (request_of(api, **side) for side in sides)
    sent, changes = copy.deepcopy(new), compare_requests(old, new, Matcher())
    assert len({change.kind for change in changes}) == 9
    for undone in (*combinations(changes, 1), *combinations(changes, len(changes) - 1)):
        left = keys(old, Undo(undone, [old], Matcher())(new))
        assert left == keys(old, new) - set(map(change_key, undone)), undone
    assert Matcher().key(Undo(changes, [old], Matcher())(new)) == Matcher().key(old)
    assert new == sent


PROMPTS = st.lists(st.sampled_from([*"abcdef", "a b c", "a b d", ""]), max_size=7).map("\n".join)


@given(PROMPTS, PROMPTS, st.sampled_from(APIS))
def test_undoing_every_line_gives_the_old_prompt(before, after, api):
    old, new = (request_of(api, **OLD | {"system": [f"Hi.\n{text}"]}) for text in (before, after))
    changes = [each for each in compare_requests(old, new, Matcher()) if each.kind == "prompt"]
    assert Undo(changes, [old], Matcher())(new) == (old if changes else new)


@pytest.mark.parametrize("api", APIS)
def test_a_prompt_keeps_its_blocks_and_sends_no_blank_one(api):
    request = request_of(api, **OLD)
    dropped = edits.set_system_prompt(request, "You keep the stock.\nBe brief.\n\nBe kind.")
    assert dropped == request_of(api, **OLD | {"system": ["You keep the stock.", OLD["system"][1]]})
    assert edits.set_system_prompt(request, "Be kind.") == request_of(
        api, **OLD | {"system": ["Be kind."]}
    )
    bare = edits.set_system_prompt(request, "")
    assert not edits.text_blocks(bare, "system")
    assert not {"system", "systemInstruction"} & bare.body.keys()
    assert view_request(edits.set_system_prompt(bare, "Hello.")).system == "Hello."


@pytest.mark.parametrize("api", APIS)
def test_the_last_tool_can_be_removed_and_put_back(api):
    request = request_of(api, **OLD)
    bare = edits.remove_tool(edits.remove_tool(request, "search"), "get_stock")
    assert not {"tools", "toolConfig"} & bare.body.keys()
    assert (
        edits.copy_tool(edits.copy_tool(bare, "search", request), "get_stock", request) == request
    )


@pytest.mark.parametrize("api", APIS)
def test_a_result_becomes_text(api):
    request = edits.map_tool_results(request_of(api, **OLD), lambda call, _: f"{call.name} failed")
    [(_, result)] = view_request(request).tool_results()
    assert result.value in ("get_stock failed", {"result": "get_stock failed"})


@pytest.mark.parametrize("api", APIS)
def test_reordered_tools_are_put_back_in_order(api):
    old = request_of(api, **OLD)
    new = request_of(api, **OLD | {"tools": dict(reversed(OLD["tools"].items()))})
    assert Undo(compare_requests(old, new, Matcher()), [old], Matcher())(new) == old


def test_each_agents_prompt_is_undone_against_its_own_recording():
    writer = OLD | {"system": ["You write poems.\nNever guess."], "tools": {}}
    recorded = [request_of("chat", **side) for side in (OLD, writer)]
    new = request_of("chat", **writer | {"system": ["You write poems."]})
    undo = Undo(compare_requests(recorded[1], new, Matcher()), recorded, Matcher())
    assert (undo(new), undo(recorded[0])) == (recorded[1], recorded[0])


def test_a_result_is_undone_for_a_call_that_was_worded_anew():
    old, new = request_of("chat", **OLD), request_of("chat", **OLD | {"result": {"units": 1}})
    undo = Undo(compare_requests(old, new, Matcher()), [old], Matcher())
    new.messages[-2]["tool_calls"][0]["function"]["arguments"] = '{"sku": "a-0"}'
    assert undo(new).messages[-2:] == [new.messages[-2], old.messages[-1]]


def test_each_recorded_request_is_sent_once():
    old, new = request_of("chat", **OLD), request_of("chat", **NEW)
    rewrite = RecordedRequests([old])
    assert (rewrite(new), rewrite(new)) == (old, new)


def test_a_long_line_is_compared_and_undone_a_sentence_at_a_time():
    def with_prompt(text):
        return request_of("chat", **OLD | {"system": [f"Hi.\n{'Very ' * 40}long. {text}"]})

    old, new = with_prompt("Never guess. Cite. Be brief."), with_prompt("Cite. Be terse.")
    removed, reworded = compare_requests(old, new, Matcher())
    assert (removed.before, removed.after) == ("Never guess.", None)
    assert (reworded.after, reworded.location) == ("Be terse.", "sentence 4 of line 2")
    assert Undo([removed], [old], Matcher())(new) == with_prompt("Never guess. Cite. Be terse.")
    assert Undo([removed, reworded], [old], Matcher())(new) == old
