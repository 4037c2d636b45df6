from hypothesis import example, given
from hypothesis import strategies as st

from goldgate.checks.tool_calls import align, argument_correctness, tool_selection
from goldgate.core.case import Case
from goldgate.core.run import Run, ToolCall

FAULTS = {"missing", "unexpected", "out_of_order", "wrong_arguments"}

names = st.sampled_from("abc")
arguments = st.sampled_from([{"n": 1}, {"n": 2}])
cases = st.builds(
    Case,
    expected_tools=st.lists(
        st.fixed_dictionaries({"name": names, "args": st.none() | arguments}), max_size=3
    ),
    trajectory_match_mode=st.sampled_from(
        ["exact", "in_order_subset", "any_order", "any_order_subset"]
    ),
    args_match=st.sampled_from(["subset", "exact", "ignore"]),
    ignore_tools=st.sampled_from([(), ("c",)]),
)
calls = st.builds(
    ToolCall,
    name=names,
    args=arguments,
    step=st.none() | st.just(1),
    status=st.sampled_from(["executed"] * 4 + ["blocked"]),
)


@example(
    Case(expected_tools=[{"name": "b", "args": {"n": 1}}, "b"]),
    [ToolCall("b", {"n": 2}), ToolCall("b", {"n": 1})],
)
@given(cases, st.lists(calls, max_size=4))
def test_a_fault_is_marked_exactly_when_a_check_fails(case, made):
    run = Run(tool_calls=made)
    rows = align(case, run)
    failed = "fail" in (tool_selection(case, run).status, argument_correctness(case, run).status)
    assert any(row.mark in FAULTS for row in rows) == failed
    assert [id(row.call) for row in rows if row.call] == list(map(id, made))


def marks(made, **case):
    return [row.mark for row in align(Case(**case), Run(tool_calls=list(map(ToolCall, made))))]


def test_each_kind_of_call_has_its_mark():
    assert marks("ba", expected_tools=["a", "b"]) == ["matched", "out_of_order"]
    assert marks("ac", expected_tools=["a", "b", "c"]) == ["matched", "missing", "matched"]
    assert marks("ab", expected_tools=["a"], ignore_tools=["b"]) == ["matched", "ignored"]
    assert marks("ab", must_not_call=["b"]) == ["unchecked", "forbidden"]
    subset = {"expected_tools": ["a", "b"], "trajectory_match_mode": "in_order_subset"}
    assert marks("bab", **subset) == ["allowed", "matched", "matched"]
