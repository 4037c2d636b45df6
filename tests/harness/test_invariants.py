"""Whatever a model asks for, under whatever limits."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from goldgate._util.json_values import as_text
from goldgate.harness import Ending, block, halt
from goldgate.harness.transcript import DROPPED
from goldgate.models import ToolRequest
from goldgate.tools import ToolError
from tests.harness.shop import events, play

NEXT = {
    "PLAN": {"CALL_MODEL", "FAILED"},
    "CALL_MODEL": {"EXECUTE_TOOLS", "DONE", "FAILED"},
    "EXECUTE_TOOLS": {"OBSERVE", "FAILED"},
    "OBSERVE": {"PLAN"},
}

valid = st.fixed_dictionaries({"size": st.integers(0, 40)})
invalid = st.sampled_from([None, {}, {"size": "3"}, {"size": 1.5}, {"size": 1, "more": 1}])
requests = st.builds(
    ToolRequest,
    name=st.sampled_from(["read"] * 5 + ["absent"]),
    args=st.one_of(valid, valid, invalid),
    id=st.sampled_from(["", "a", "a_2", "call_2_1"]),
)
limits = st.fixed_dictionaries(
    {
        "max_steps": st.integers(1, 9),
        "token_budget": st.none() | st.integers(100, 8000),
        "compact_above": st.none() | st.integers(1, 1500),
        "repeated_calls": st.none() | st.integers(2, 4),
        "max_output_tokens": st.just(60),
    }
)


async def guard(call, context):
    return {7: block("seven"), 13: halt("thirteen")}.get(call.args["size"])


@given(st.lists(st.lists(requests, min_size=1, max_size=4), max_size=8), limits)
def test_the_loops_invariants(script, limits):
    executed = []

    async def read(size: int) -> str:
        executed.append({"size": size})
        if size == 5:
            raise ToolError("five")
        return "word " * 20 * size

    run, sent = play(*script, "Done.", tools=[read], limits=limits, guards=[guard])
    assert run.error is None

    shown = {call.id: as_text(call.result) for call in run.tool_calls}
    assert len(shown) == len(run.tool_calls) == sum(map(len, script[: len(sent)]))
    for request in sent:
        open_ids = []
        for message in request.messages:
            if message.role == "tool":
                assert message.call_id == open_ids.pop(0)
                assert message.text in (shown[message.call_id], DROPPED)
            else:
                assert not open_ids
                open_ids = [call.id for call in message.tool_calls]
        assert not open_ids
    if sent:
        dropped = sum(message.text == DROPPED for message in sent[-1].messages)
        assert dropped == sum(event.step <= len(sent) for event in events(run, "compaction"))

    assert len(sent) == len(run.model_calls) <= limits["max_steps"]
    spent = sum(call.input_tokens + call.output_tokens for call in run.model_calls)
    assert spent <= (limits["token_budget"] or spent)

    ran = [call for call in run.tool_calls if call.status == "executed"]
    assert executed == [call.args for call in ran]
    for call in ran:
        assert (call.name, type(call.args["size"])) == ("read", int)
        assert call.args["size"] not in (7, 13)
        assert executed.count(call.args) < (limits["repeated_calls"] or 99)

    states = [event.subject for event in events(run, "transition")]
    assert all(after in NEXT[before] for before, after in pairwise(states))
    assert states[-1] == ("DONE" if Ending(run.termination) is Ending.COMPLETED else "FAILED")
