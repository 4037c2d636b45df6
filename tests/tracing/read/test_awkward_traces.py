"""Traces that hold less, or more, than one whole turn."""

import json

import pytest

from goldgate.core.errors import InputError
from goldgate.recordings import read_recordings
from tests.recordings.test_traces import score
from tests.tracing.read.factories import (
    agent,
    assert_is_stock_run,
    chat,
    run_of,
    runs_in,
    span,
    stock_trace,
    tool,
    write,
)
from tests.tracing.read.test_conventions import GENAI_ANSWERS, GENAI_ASKS, QUERY

FAILED = {"code": 2, "message": "boom"}
ASKS = chat(10, **{"gen_ai.response.finish_reasons": ["tool_calls"]})
STOCK = {"id": "a", "query": QUERY, "expected_tools": ["get_stock"]}
BARE_AGENT = {"gen_ai.operation.name": "invoke_agent"}


def statuses(folder, spans, *cases):
    (folder / "cases.json").write_text(json.dumps(cases))
    return [case.status for case in score(folder, spans, cases="cases.json").summary.cases]


def two_agents(first, second, around=None, second_name="shop"):
    """Only the second makes a call."""
    return [
        span(1, None, around),
        span(2, 1, first, name="shop", lasts=1.9),
        span(3, 2, GENAI_ANSWERS),
        span(4, 1, second, name=second_name, lasts=1.9),
        span(5, 4, tool()),
    ]


@pytest.mark.parametrize(
    "spans",
    [
        two_agents(agent(), agent("And B2?")),
        two_agents(agent(goldgate_case_id="a"), agent(goldgate_case_id="b"), second_name="other"),
        [
            span(1, None, agent(goldgate_case_id="a", session_id="s")),
            span(2, 1, GENAI_ANSWERS),
            *stock_trace(2, goldgate_case_id="b", session_id="s"),
        ],
    ],
    ids=["queries in a trace", "ids in a trace", "ids in a session"],
)
def test_a_case_gets_no_credit_for_the_next_one_s_calls(tmp_path, spans):
    second = STOCK | {"id": "b", "query": "And B2?"}
    assert statuses(tmp_path, spans, STOCK, second) == ["fail", "pass"]


@pytest.mark.parametrize(
    "spans",
    [
        two_agents(agent(answer=None), agent()),
        two_agents(agent(answer="Draft"), agent("Improve it"), second_name="editor"),
        two_agents(agent(answer="Draft"), agent("Improve it"), {"http.route": "/chat"}),
        two_agents(agent(answer="Draft"), agent("Improve it"), agent()),
    ],
    ids=["a retry", "two agents", "one request", "an agent around them"],
)
def test_the_steps_of_one_piece_of_work_stay_one_turn(tmp_path, spans):
    run = run_of(tmp_path, spans)
    assert (run.turns, run.query, len(run.tool_calls)) == ((), QUERY, 1)


def test_a_case_repeated_in_one_session_is_scored_each_time(tmp_path):
    ids = {"goldgate_case_id": "a", "session_id": "s"}
    spans = stock_trace(1, answer="None left.", **ids) + stock_trace(2, **ids)
    case = {"id": "a", "query": QUERY, "expected_facts": ["42"]}
    (tmp_path / "cases.json").write_text(json.dumps([case]))
    assert score(tmp_path, spans, cases="cases.json").summary.metrics["pass_rate"].value == 0.5


@pytest.mark.parametrize("asks", [GENAI_ASKS, ASKS, chat(10)])
def test_an_agent_killed_in_mid_work_is_cut_off(tmp_path, asks):
    assert run_of(tmp_path, [span(2, 1, asks), span(3, 1, tool())]).termination == "CUT_OFF"


def test_a_trace_with_an_answer_and_no_root_is_read_with_a_warning(tmp_path):
    spans = [span(2, 1, GENAI_ASKS), span(3, 1, tool()), span(4, 1, GENAI_ANSWERS)]
    for root, warned in (([], 1), ([span(1, 99)], 0)):
        warnings = []
        (read,) = read_recordings([write(tmp_path, spans + root)], None, warnings)
        assert_is_stock_run(read.run)
        assert read.run.termination == "COMPLETED"
        assert sum("other calls may be missing" in each for each in warnings) == warned


@pytest.mark.parametrize("root", [None, agent()])
def test_a_failure_after_the_last_reply_fails_the_case(tmp_path, root):
    spans = [span(1, None, root, status=FAILED), span(2, 1, GENAI_ASKS), span(3, 1, GENAI_ANSWERS)]
    assert statuses(tmp_path, spans, STOCK) == ["fail"]


def test_an_agent_that_failed_at_once_is_not_left_out(tmp_path):
    assert run_of(tmp_path, [span(1, None, BARE_AGENT, status=FAILED)]).termination == "ERROR"


def test_without_content_a_request_with_no_tool_span_leaves_the_calls_unknown(tmp_path):
    spans = [span(1, None, BARE_AGENT), span(2, 1, ASKS), span(3, 1, tool()), span(4, 1, ASKS)]
    assert len(run_of(tmp_path, spans).tool_calls) == 1
    assert run_of(tmp_path, [*spans, span(5, 1, chat(30))]).tool_calls is None


def test_a_turn_with_unknown_calls_leaves_its_session_s_unknown(tmp_path):
    root = span(1, None, BARE_AGENT | {"session.id": "s"}, trace=2)
    hidden = [root, span(2, 1, ASKS, trace=2), span(3, 1, chat(20), trace=2)]
    assert run_of(tmp_path, stock_trace(session_id="s") + hidden).tool_calls is None


@pytest.mark.parametrize(("first", "last", "error"), [(FAILED, {}, None), ({}, FAILED, "boom")])
def test_a_call_that_retries_within_itself_ends_as_its_last_attempt(tmp_path, first, last, error):
    attempts = [span(5, 3, tool(result=None), status=first), span(6, 3, tool(), status=last)]
    assert [call.error for call in run_of(tmp_path, stock_trace() + attempts).tool_calls] == [error]


def test_a_log_s_own_json_is_passed_over_but_not_a_damaged_span(tmp_path):
    printed = [json.dumps({"name": "", **each}, indent=4) for each in stock_trace()]
    log = tmp_path / "app.log"
    log.write_text("\n".join(['{"level": "info"}', *printed[1:], '{"sku": oops}', printed[0]]))
    assert_is_stock_run(*runs_in(log))
    for damaged in (printed[0][:20], json.dumps(stock_trace()[0])[:-9]):
        log.write_text("\n".join([*printed[1:], damaged, "Killed\n"]))
        with pytest.raises(InputError, match="not valid JSON"):
            runs_in(log)


def asking_model(number, parent, name, tokens=True, **more):
    attributes = chat(10) if tokens else {"gen_ai.operation.name": "chat"}
    attributes |= {
        "gen_ai.output.messages": GENAI_ASKS["gen_ai.output.messages"],
        "session.id": "s",
    }
    return span(number, parent, attributes, name=name, **more)


@pytest.mark.parametrize("tokens", [True, False])
@pytest.mark.parametrize("where", ["beside", "own trace"])
def test_two_instrumentors_count_once_without_their_scopes(tmp_path, where, tokens):
    inner = asking_model(3, 1, "ChatCompletion", tokens, at=3, lasts=5)
    if where == "own trace":
        inner |= {"traceId": "f" * 32, "parentSpanId": ""}
    outer = asking_model(2, 1, "ChatOpenAI", lasts=10)
    run = run_of(tmp_path, [span(1, None, agent()), outer, inner])
    assert (len(run.model_calls), len(run.tool_calls), run.turns) == (1, 1, ())


def test_one_library_s_equal_calls_side_by_side_both_count(tmp_path):
    both = [asking_model(n, 1, "ChatOpenAI", lasts=20 - 2 * n) for n in (2, 3)]
    assert len(run_of(tmp_path, [span(1, None, agent()), *both]).model_calls) == 2


@pytest.mark.parametrize(
    "raised",
    [
        lambda name: {"status": {"code": 2, "message": f"{name}(1)"}},
        lambda name: {"attributes": tool(name) | {"error.type": f"langgraph.errors.{name}"}},
    ],
)
def test_a_hand_off_and_a_pause_are_control_flow(tmp_path, raised):
    spans = [span(1, None, agent())]
    for number, name in enumerate(("ParentCommand", "GraphInterrupt"), 2):
        spans.append(span(number, 1, tool(name)) | raised(name))
    run = run_of(tmp_path, spans)
    assert [(c.status, c.error) for c in run.tool_calls] == [("executed", None), ("pending", None)]
    assert run.termination == "AWAITING_APPROVAL"
    run = run_of(tmp_path, [*spans, span(4, 1, tool("GraphInterrupt"))])
    assert [(c.status, c.error) for c in run.tool_calls] == [("executed", None)] * 2
    assert run.termination == "COMPLETED"
