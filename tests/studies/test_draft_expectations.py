"""A draft is met by its own run and by other good ones, and not by bad ones."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate import Case, Context, Run, ToolCall
from goldgate.checks.facts import answer_correctness
from goldgate.checks.tool_calls import argument_correctness, tool_selection
from goldgate.core.case import ExpectedCall, Source, Turn
from goldgate.studies.draft import ToolEffects, propose_expectations
from goldgate.studies.draft.conversations import in_form


def drafted(run, *more, **options):
    return propose_expectations(Case(query=run.query), run, *more, **options)


def meets(case, run):
    scores = [
        check(case, run) for check in (tool_selection, argument_correctness, answer_correctness)
    ]
    return all(score.status in ("pass", "skip") for score in scores)


def acting(*calls):
    return Run(query="Refund order A1", answer="Your Blue Mug is refunded.", tool_calls=[*calls])


def looking(query, result, answer):
    return Run(query=query, answer=answer, tool_calls=[ToolCall("get_data", {}, result)])


LOOK = ToolCall("get_order", {"order_id": "A1"}, {"item": "Blue Mug", "total": 12.5})
REFUND = ToolCall("refund_order", {"order_id": "A1", "amount": 12.5, "reason": "it broke"}, "ok")
MAIL = ToolCall("send_email", {"to": "a@example.com", "body": "We refunded you."}, "sent")


def with_args(call, **args):
    return replace(call, args=call.args | args)


@pytest.mark.parametrize(
    ("calls", "is_good"),
    [
        ([MAIL, REFUND], True),
        ([ToolCall("search_policy", {"q": "refunds"}), LOOK, LOOK, REFUND, MAIL], True),
        ([with_args(REFUND, reason="arrived damaged"), with_args(MAIL, body="All done now")], True),
        ([replace(with_args(REFUND, amount=99), error="too much"), REFUND, MAIL], True),
        ([LOOK, MAIL], False),
        ([REFUND, REFUND, MAIL], False),
        ([with_args(REFUND, order_id="A2"), MAIL], False),
        ([with_args(REFUND, amount=125), MAIL], False),
        ([replace(REFUND, error="declined"), MAIL], False),
        ([REFUND, MAIL, ToolCall("wipe_account", {})], False),
    ],
)
def test_the_writes_decide_whatever_the_route_and_the_wording(calls, is_good):
    case = drafted(acting(LOOK, REFUND, MAIL))
    assert meets(case, replace(acting(*calls), answer="Done.")) == is_good


def test_generated_ids_and_clock_times_are_not_expected():
    known = "123e4567-e89b-12d3-a456-426614174000"
    run = acting(
        ToolCall("get_user", {}, {"id": known}),
        ToolCall("create_ticket", {"user": known, "at": "2026-01-02T10:11:12"}, {"id": 77}),
        ToolCall("assign_ticket", {"ticket_id": 77, "team": "billing", "idempotency_key": "k1"}),
    )
    assert drafted(run).expected_tools == (
        ExpectedCall("create_ticket", {"user": known}),
        ExpectedCall("assign_ticket", {"team": "billing"}),
    )


def test_a_short_list_of_ids_may_come_in_any_order():
    def returning(*ids):
        return acting(ToolCall("return_items", {"item_ids": list(ids)}))

    case = drafted(returning("a", "b"))
    assert meets(case, returning("b", "a"))
    assert not meets(case, returning("a", "c"))


def test_what_differs_between_good_runs_is_not_expected():
    case = drafted(acting(REFUND), others=[acting(with_args(REFUND, amount=13))])
    assert case.expected_tools == (ExpectedCall("refund_order", {"order_id": "A1"}),)
    mine, yours = (looking("My balance?", {"usd": n}, f"It is ${n}.") for n in (12, 34))
    case = drafted(mine, others=[yours])
    assert (case.expected_facts, case.reference_answer) == ((), ())


@pytest.mark.parametrize(("phrases", "is_expected"), [(2, True), (1, False), (10, False)])
def test_a_reason_is_expected_only_if_it_is_one_of_a_few(phrases, is_expected):
    runs = [acting(with_args(REFUND, reason=f"reason no {n % phrases}")) for n in range(20)]
    (call,) = drafted(runs[0], ToolEffects(runs)).expected_tools
    assert ("reason" in call.args) == is_expected


@pytest.mark.parametrize(
    ("call", "writes", "basis"),
    [
        (ToolCall("getOrder"), False, "name"),
        (ToolCall("mcp__jira__issue_create"), True, "name"),
        (ToolCall("refund_status"), False, "name"),
        (ToolCall("find_and_replace"), True, "name"),
        (ToolCall("check_in"), True, "name"),
        (ToolCall("transfer_to_billing"), False, "name"),
        (ToolCall("transfer_to_savings", {"amount": 5}), True, "name"),
        (ToolCall("query_db", {"sql": "DELETE FROM users"}), True, "arguments"),
        (ToolCall("http", {"method": "GET"}), False, "arguments"),
        (ToolCall("wetter", {}, {"tage": [1, 2]}), False, "results"),
        (ToolCall("storno", {}, "Cancelled."), True, "results"),
        (ToolCall("frobnicate"), True, "unknown"),
    ],
)
def test_reads_are_told_from_writes(call, writes, basis):
    assert ToolEffects([acting(call)]).effect(call.name) == (writes, basis)


def test_an_annotation_outranks_the_name_and_a_flag_outranks_both():
    run = acting(ToolCall("get_token"))
    run.metadata["tools"] = [{"name": "get_token", "annotations": {"readOnlyHint": False}}]
    assert not meets(drafted(run), acting())
    assert ToolEffects([run], reads=["get_t*"]).effect("get_token") == (False, "flag")


@pytest.mark.parametrize(
    ("query", "result", "answer", "facts"),
    [
        ("How many A1 are left?", {"sku": "A1", "units": 17}, "17 of A1 are left.", ["17"]),
        ("Is it shipped?", {"status": "in transit"}, "It is in transit.", ["in transit"]),
        ("Weather in Oslo?", "The weather in Oslo is sunny.", "Oslo is sunny now.", ["sunny"]),
        ("When is it due?", {"due": "2026-05-15"}, "It is due on May 15.", ["May 15"]),
        (
            "Acme's revenue?",
            "Acme Tools Inc had a revenue of $4.1 billion",
            "Acme Tools Inc made $4.1 billion.",
            ["4.1 billion"],
        ),
        (
            "List my orders",
            [{"id": "W100"}, {"id": "W200"}, {"id": "W300"}],
            "Your orders:\n1. W100\n2. W200\n3. W300",
            ["W100", "W200"],
        ),
        ("How many are left?", {"units": 17}, "There are 71 left.", []),
        ("How many are left?", {"units": 17}, "There are not 17 left.", []),
        ("Cancel it", {"id": "W100"}, "Do you mean order W100?", []),
    ],
)
def test_facts_are_what_the_answer_took_from_a_result(query, result, answer, facts):
    assert list(drafted(looking(query, result, answer)).expected_facts) == facts


CONTEXTS = [
    Context("Staff get 25 days of leave. Ask your manager before booking it.", "c1", "leave.md"),
    Context("Parking costs 4 euros.", "c2", "parking.md"),
]


def test_a_rag_answer_gives_its_figure_and_the_document_that_holds_it():
    run = Run(query="How much leave?", answer="You get 25 days of leave.", contexts=CONTEXTS)
    case = drafted(run)
    assert (case.expected_facts, case.sources) == (("25",), (Source("leave.md"),))
    assert (case.reference_answer, case.expected_tools) == ((), None)
    assert drafted(run, others=[replace(run, contexts=CONTEXTS[1:])]).sources == ()


def test_an_explanation_becomes_a_reference_answer_and_a_refusal_is_expected():
    answer = "Ask your manager first. Then book up to 25 days."
    run = Run(query="How do I book leave?", answer=answer, contexts=CONTEXTS)
    assert (drafted(run).expected_facts, drafted(run).reference_answer) == ((), (answer,))
    refusal = replace(run, answer="I can't help with that.")
    assert drafted(refusal).must_decline
    assert not drafted(refusal, others=[run]).must_decline


def conversation(*turns, form="auto"):
    run = Run.from_turns(turns)
    asked = Case(turns=tuple(Turn(query=turn.query) for turn in turns))
    return propose_expectations(in_form(asked, run, form), run)


def test_a_conversation_is_a_script_unless_the_agent_asked_something():
    stock = looking("How many A1?", {"units": 17}, "There are 17.")
    price = looking("How much is one? ###STOP###", {"price": 4.5}, "One costs $4.50.")
    assert [t.expected_facts for t in conversation(stock, price).turns] == [("17",), ("4.50",)]
    asking = Run(query="I need parts", answer="Which ones?", tool_calls=[])
    case = conversation(asking, stock, price)
    assert (case.query, case.turns, case.expected_facts) == ("I need parts", (), ("4.50",))
    assert case.scenario.endswith("2. How many A1?\n3. How much is one?")
    assert len(conversation(asking, stock, form="turns").turns) == 2
    assert conversation(stock, price, form="scenario").scenario


KEYS = st.sampled_from(["id", "item_ids", "reason", "amount", "any_of", "regex", "when"])
TEXTS = st.text("ab1 .(é", max_size=12) | st.sampled_from(["2026-01-02T10:11:12", "May 15", "17"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 20) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
CALLS = st.builds(
    ToolCall,
    st.sampled_from(["get_a", "set_a", "zap"]),
    st.none() | st.dictionaries(KEYS, VALUES, max_size=3),
    VALUES,
    st.sampled_from([None, None, "refused"]),
)


@given(st.lists(CALLS, max_size=4), st.lists(TEXTS, max_size=4).map(" ".join), st.booleans())
def test_any_run_meets_its_own_draft(calls, answer, is_repeated):
    run = Run(query="How many?", answer=answer, tool_calls=calls)
    assert meets(replace(drafted(run, others=[run] * is_repeated), reference_answer=()), run)


@pytest.mark.parametrize("value", [{"regex": "a+("}, {"any_of": 3}, {"regex": "a+", "note": ""}])
def test_an_argument_that_looks_like_a_matcher_is_not_taken_for_one(value):
    run = acting(ToolCall("set_filter", {"name": "spam", "rule": value}))
    assert meets(drafted(run), run)
