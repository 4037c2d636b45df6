import asyncio
import sys
import threading
import time
from dataclasses import dataclass
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate._util.serialization import to_data
from goldgate.core.case import Case
from goldgate.core.errors import InputError, TargetError
from goldgate.core.run import Run, ToolCall
from goldgate.targets import Driver, Request, build_target
from goldgate.targets.replies import KEYS, read_reply


async def shout(query, end="!"):
    return query + end


class Agent:
    async def __call__(self, query):
        return query + "!"


@dataclass
class Reply:
    answer: str


@pytest.mark.parametrize(
    "target",
    [shout, Agent(), partial(shout, end="!"), lambda q: shout(q), lambda *, query: Reply("hi!")],
)
def test_kinds_of_callable(play, target):
    run = play(target)
    assert (run.query, run.answer, run.error) == ("hi", "hi!", None)
    assert run.latency >= 0


@pytest.mark.parametrize("target", ["absent:f", "http://localhost/x", "os:sep", Agent, lambda: ""])
def test_bad_targets_are_input_errors(play, target):
    with pytest.raises(InputError):
        play(target)


def test_a_mistyped_option_is_refused(play):
    with pytest.raises(InputError, match="Did you mean 'top_k'"):
        play(lambda query, top_k=1: "", options={"topk": 2})


def test_keywords_are_each_runs_own_and_hold_no_expectation(play):
    options, seen = {"tags": []}, []

    def target(query, run_id, **rest):
        seen.append(repr((run_id, rest)))
        rest["tags"].append(1)
        rest["cart"].append(1)
        return "ok"

    play(target, options=options, inputs={"cart": []}, turns=["a", "b"], expected_facts=["x"])
    assert seen == ["('r1', {'cart': [], 'tags': []})"] * 2
    assert options == {"tags": []}


def test_an_echoed_history_is_not_counted_twice(play):
    kept = []

    def target(query, history):
        assert [message["content"] for message in history] == ["yes", "done"] * (len(kept) // 4)
        call = {"id": f"c{len(kept)}", "function": {"name": "f", "arguments": "{}"}}
        kept.append({"role": "user", "content": query})
        kept.append({"role": "assistant", "tool_calls": [call]})
        kept.append({"role": "tool", "tool_call_id": call["id"], "content": "1"})
        kept.append({"role": "assistant", "content": "done"})
        return kept

    run = play(target, turns=["yes", "yes"])
    assert run.error is None
    assert [len(turn.tool_calls) for turn in run.turns] == [1, 1]


@pytest.mark.parametrize("error", [KeyError(), SystemExit(2), asyncio.CancelledError()])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_crash_names_its_line_and_keeps_earlier_turns(play, error, is_async):
    def target(query):
        if query == "b":
            raise error
        return "fine"

    async def twin(query):
        return target(query)

    run = play(twin if is_async else target, turns=["a", "b", "c"])
    assert type(error).__name__ in run.error
    assert f"test_python.py line {target.__code__.co_firstlineno + 2}" in run.error
    assert [turn.answer for turn in run.turns] == ["fine", None]


def test_a_scenario_needs_a_simulated_user(play):
    assert "simulated user" in play(shout, scenario="Ask for a refund").error


def test_a_returned_run_is_copied_without_its_reward(play):
    shared = Run(answer="a", reward=1, tool_calls=[ToolCall("f", {"x": [1]})])
    run = play(lambda query: shared)
    shared.tool_calls[0].args["x"].append(2)
    assert (run.reward, run.tool_calls[0].args, shared.query) == (None, {"x": [1]}, None)


def test_ordinary_forms_of_the_mapping(play):
    calls = ["a", {"type": "function", "function": {"name": "b", "arguments": '{"x": 1}'}}]
    reply = {"answer": 42, "contexts": ["text"], "tool_calls": calls, "reward": 1}
    run = play(lambda query: reply)
    assert run.tool_calls == [ToolCall("a"), ToolCall("b", {"x": 1})]
    assert (run.answer, run.contexts[0].text, run.citations) == ("42", "text", None)
    assert (run.reward, run.metadata) == (None, {"reward": 1})


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (None, "Return a string"),
        (["a", None], "not of chat messages"),
        ({"output": "a"}, "keys output"),
        ({"answer": "a", "toolCalls": []}, "Did you mean 'tool_calls'"),
        ({"tool_calls": [{"name": "f", "arg": {}}]}, "Did you mean 'args'"),
        ({"answer": object()}, "Make it text"),
        ({"answer": ["a"]}, "Make it text"),
        ({"answer": float("nan")}, "is nan"),
        ({"model_calls": [{"cost": float("nan")}]}, "cost' is nan"),
        ({"answer": "a", "error": "quota"}, "quota"),
    ],
)
def test_unusable_replies_say_how_to_fix_them(play, reply, said):
    assert said in play(lambda query: reply).error


KEY = st.sampled_from([*KEYS, "name", "args", "function", "role", "content", "messages", "error"])
VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEY, inner, max_size=3),
)


@given(st.dictionaries(KEY, VALUE, max_size=3))
def test_any_mapping_is_a_storable_run_or_a_target_error(reply):
    try:
        run = read_reply(reply, Request("q", {}, [], {}, "r"))
    except TargetError:
        return
    assert to_data(run)


def test_a_hung_sync_target_times_out(play):
    release = threading.Event()
    assert "timed out after 0.1 s" in play(lambda query: release.wait(), timeout=0.1).error
    release.set()


def test_a_target_that_swallows_cancellation_times_out(play):
    async def stubborn(query):
        try:
            await asyncio.sleep(1000)
        except asyncio.CancelledError:
            await asyncio.sleep(1000)

    assert "timed out" in play(stubborn, timeout=0.1).error


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_blocked_loop_is_freed_and_other_runs_go_on(tmp_path):
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals reach only the main thread")

    async def target(query):
        if query == "block":
            time.sleep(30)
        await asyncio.sleep(0.01)
        return query

    async def main():
        driver = Driver(build_target(target, folder=tmp_path), options={}, timeout=0.5)
        queries = ("a", "block", "block", "b")
        runs = await asyncio.gather(*(driver.run(Case(query=query), "r") for query in queries))
        await driver.aclose()
        return runs

    runs = asyncio.run(main())
    assert [run.answer for run in runs] == ["a", None, None, "b"]
    assert "blocking the event loop" in runs[1].error


def test_a_late_result_is_a_timeout_off_the_main_thread_too(play):
    async def late(query):
        time.sleep(0.1)
        return "late"

    runs = []
    thread = threading.Thread(target=lambda: runs.append(play(late, timeout=0.02)))
    thread.start()
    thread.join()
    assert "timed out" in runs[0].error
