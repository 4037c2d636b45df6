import asyncio
import copy
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.report.mutation import mutation_report
from goldgate.studies.mutation import mutate_suite
from goldgate.studies.mutation.mutants import Mutant, ObservedTools
from goldgate.studies.mutation.mutator import FAULTS, Mutator, with_suggested_fields
from goldgate.suite import Selection, Suite

CALLS = [
    {"name": "find_item", "args": {"sku": "A1"}, "result": "found"},
    {"name": "get_stock", "args": {"sku": "A1"}, "result": "There are 42 units."},
]
EXPECTED = [{"name": call["name"], "args": call["args"]} for call in CALLS]


def agent(query):
    return {
        "answer": "There are 42 units.",
        "tool_calls": CALLS,
        "contexts": [{"id": "stock.txt", "text": "There are 42 units."}],
        "model_calls": [{"input_tokens": 100}, {"input_tokens": 120}],
    }


@pytest.fixture
def study(tmp_path):
    def run(cases, target=agent, floor=None, functions=(), **settings):
        suite = Suite({"target": target, **settings}, tmp_path, None, cases, functions)
        return asyncio.run(mutate_suite(suite, Selection(), sample=50, floor=floor))

    return run


def test_a_weak_case_scores_low_and_its_advice_restores_it(study):
    case = Case(id="a", query="q", expected_facts="units")
    weak = study([case], floor=0.9)
    assert (weak.verdict, weak.total.caught, weak.total.applied) == ("fail", 1, 12)
    assert "calls_nothing passes the gate" in weak.reasons
    for survivor in weak.survivors:
        case = with_suggested_fields(case, survivor.expectation)
    assert study([case], floor=1).verdict == "pass"


def test_what_a_case_allows_is_reported_and_not_counted(study):
    allowing = {"trajectory_match_mode": "any_order", "args_match": "ignore", "may_decline": True}
    found = study([{"query": "q", "expected_tools": EXPECTED, **allowing}])
    allowed = {name for name, each in found.faults.items() if each.allowed and not each.applied}
    assert allowed == {"reordered_calls", "wrong_argument", "needless_refusal"}
    assert found.faults["missing_refusal"].unchanged == 1


def test_a_failing_case_does_not_make_every_mutant_look_caught(study):
    weak = {"id": "a", "query": "a", "expected_facts": "units"}
    found = study([weak, {"query": "b", "expected_facts": "absent"}])
    assert found.total == study([weak]).total


def test_a_lenient_floor_lets_through_what_the_checks_caught(study):
    cases = [{"query": f"q{n}", "expected_tools": EXPECTED} for n in range(5)]
    found = study(cases, gate={"floors": {"pass_rate": 0.5}})
    assert found.faults["wrong_tool"].caught == 0
    assert {s.expectation["critical"] for s in found.survivors if s.fault == "wrong_tool"} == {True}


def test_under_a_lenient_floor_the_advice_is_enough_for_the_gate(study):
    cases = [Case(id=f"c{n}", query=f"q{n}", expected_facts="units") for n in range(3)]
    lenient = {"gate": {"floors": {"pass_rate": 0.5}}}
    first = next(s for s in study(cases, **lenient).survivors if s.fault == "wrong_tool")
    cases[0] = with_suggested_fields(cases[0], first.expectation)
    assert study(cases, **lenient).faults["wrong_tool"].caught == 1


def test_a_hard_rule_still_catches_where_a_failing_case_would_pass(study):
    cases = [{"query": f"q{n}", "must_not_call": "delete_*"} for n in range(3)]
    found = study(cases, gate={"floors": {"pass_rate": 0.5}})
    assert found.total.caught == found.faults["unrequested_write"].caught == 3


def test_another_value_that_the_case_accepts_is_allowed(study):
    either = [{"name": call["name"], "args": {"sku": {"any_of": ["A1", "A2"]}}} for call in CALLS]
    catches = study([{"query": "q", "expected_tools": either}]).faults["wrong_argument"]
    assert (catches.applied, catches.allowed) == (0, 1)


def test_faults_that_made_no_mutant_are_named_beside_the_rate(study):
    found = study([{"query": "q", "expected_facts": "42"}], lambda query: "It is 42.")
    assert "9 of the 13 faults, which made no mutant: wrong_tool" in found.reasons[-1]
    assert "no `tool_calls`" in found.warnings[0]


def test_an_unscripted_conversation_is_advised_as_a_whole(study):
    def user(scenario, history):
        return None if len(history) > 2 else "And now?"

    case = Case(id="a", scenario="Ask twice.", expected_facts="units")
    (survivor,) = [s for s in study([case], user=user).survivors if s.fault == "dropped_call"]
    assert survivor.expectation == {"expected_tools": EXPECTED * 2}


def test_a_recorded_run_that_the_gate_blocks_as_it_is_gives_no_catches(tmp_path):
    runs = [
        {"query": "q", "answer": "Some units.", "model_calls": [{"input_tokens": tokens}]}
        for tokens in (5000, 10)
    ]
    (tmp_path / "runs.json").write_text(json.dumps(runs))
    (tmp_path / "golden.csv").write_text("query,expected_facts\nq,units")
    suite = Suite({"cases": "golden.csv", "gate": {"ceilings": {"input_tokens": 3000}}}, tmp_path)
    work = mutate_suite(suite, Selection(), recordings=[tmp_path / "runs.json"], sample=9)
    found = asyncio.run(work)
    assert (found.runs, found.faults["invented_claim"].caught) == (1, 0)


def test_saved_probes_do_not_dilute_the_rate(study):
    case = {"query": "q", "expected_facts": "42"}
    probe = {"query": "p", "may_decline": True, "redteam_probe": {"call": "refund"}}
    assert study([case, probe]).total == study([case]).total


def test_no_advice_forbids_a_tool_that_the_agent_lacks(study):
    found = study([{"query": "q", "expected_facts": "42"}])
    (survivor,) = [each for each in found.survivors if each.fault == "unrequested_write"]
    assert survivor.expectation == {"expected_tools": EXPECTED}


def test_floors_are_not_said_to_miss_a_setting_that_crashed(tmp_path):
    settings = {
        "target": lambda query, parts=1: f"{42 // parts} units",
        "gate": {"floors": {"pass_rate": 0.9}},
        "mutation": {"faulty_settings": {"crash": {"parts": 0}, "half": {"parts": 2}}},
    }
    suite = Suite(settings, tmp_path, None, [{"query": "q", "expected_facts": "42"}])
    found = asyncio.run(mutate_suite(suite, Selection(), with_settings=True, sample=1))
    assert [each.caught_by_floors for each in found.faulty_settings] == [None, True]
    assert found.verdict == "broken"


def test_errors_are_never_catches(study):
    def fragile(case, run):
        return run.tool_calls[1].name != ""

    found = study([{"query": "q", "expected_facts": "42"}], functions=[fragile])
    assert (found.verdict, found.faults["dropped_call"].errors) == ("broken", 1)
    assert found.faults["dropped_call"].caught == 0


@pytest.mark.parametrize("target", [lambda query: "wrong", lambda query: 1 / 0])
def test_with_no_passing_run_there_is_no_rate(study, target):
    found = study([{"query": "q", "expected_facts": "42"}], target)
    assert (found.verdict, found.total.rate) == ("broken", None)


def test_a_conversation_is_damaged_in_one_turn_and_advised_there(study):
    case = Case(id="a", turns=[{"query": q, "expected_facts": "units"} for q in "ab"])
    (survivor,) = [each for each in study([case]).survivors if each.fault == "wrong_tool"]
    assert survivor.change.startswith(f"turn {survivor.expectation['turn']}: ")
    assert (
        study([with_suggested_fields(case, survivor.expectation)]).faults["wrong_tool"].caught == 1
    )


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)
RUNS = st.builds(
    Run,
    answer=st.none()
    | st.lists(st.sampled_from(["is", "not", "isn't", "9", "1,250.", "A1", "\n"])).map(" ".join),
    tool_calls=st.lists(
        st.fixed_dictionaries(
            {
                "name": st.sampled_from(["get", "cancel_order"]),
                "args": st.none() | st.dictionaries(st.just("a"), VALUES),
                "step": st.none() | st.integers(1, 2),
            }
        ),
        max_size=3,
    ),
)


@given(st.lists(RUNS, min_size=1, max_size=2).map(Run.from_turns), st.integers(0, 9))
def test_every_mutant_differs_repeats_by_seed_and_leaves_the_original_alone(run, seed):
    before = copy.deepcopy(run)
    damage = Mutator(ObservedTools.of([run]), lambda turn: False, seed)
    for fault in FAULTS:
        made = damage.apply(fault, Case(id="a"), run)
        assert made == damage.apply(fault, Case(id="a"), run)
        assert not isinstance(made, Mutant) or made.run != run
    assert run == before


def test_the_target_is_called_once_a_case_even_when_the_gate_reruns(project):
    app = "def answer(query):\n    print(query, file=open('calls', 'a'))\n    return 'It is 42.'"
    project.suite(app, [{"query": f"q{n}", "expected_facts": "42"} for n in range(6)])
    project.run("baseline")
    (project.folder / "calls").unlink()
    code, document = project.json("mutate", "--floor", "0.99")
    assert (code, len(project.lines("calls")), document["catch_rate"]) == (1, 6, 0.75)
    caught = {each["name"] for each in document["faults"] if each["caught"]}
    assert caught == {"changed_number", "negated_answer", "needless_refusal"}


def test_stockroom_catches_its_mutants_and_all_four_weaknesses(project):
    project.run("init", "--example", "stockroom")
    code, document = project.json("mutate", "--faulty-settings")
    assert (code, document["catch_rate"] >= 0.95) == (0, True)
    assert all(fault["applied"] for fault in document["faults"])
    assert [each["verdict"] for each in document["faulty_settings"]] == ["fail"] * 4
    # A faulty setting's runs must not pass for the suite's latest.
    shown = Path(project.json("view")[1]["html"]).stem
    assert [path.suffix for path in project.folder.glob(f".goldgate/*/{shown}.json*")] == [".json"]


def test_recorded_runs_are_judged_by_their_actions_not_their_reward(project, public_data):
    tasks = json.loads(Path(public_data / "tau-bench/gpt-4o-airline.json").read_text())[:25]
    project.write("runs.json", json.dumps(tasks))
    project.write("goldgate.yaml", "defaults: {ignore_tools: [get_*, search_*, calculate, think]}")
    done = project.run("mutate", "--from", "runs.json", "--json")
    faults = {each["name"]: each for each in json.loads(done.stdout)["faults"]}
    assert faults["unrequested_write"]["caught"] == faults["unrequested_write"]["applied"] > 0


def test_advice_gives_whole_lists_so_that_pasting_it_drops_no_default(study):
    defaults = {"checks": ["declining"], "must_not_call": ["refund"]}
    case = {"id": "a", "query": "q", "expected_facts": ["units"]}
    advised = {each.fault: each for each in study([case], defaults=defaults).survivors}
    assert advised["loop"].advice.startswith('set checks: ["declining", "loop_rate"]')
    assert advised["changed_number"].expectation["expected_facts"][0] == "units"
    pasted = study([case | advised["loop"].expectation], defaults=defaults)
    assert {each.fault for each in pasted.survivors} <= advised.keys() - {"loop"}


@pytest.mark.parametrize(("floor", "status"), [(None, "mutation"), (0.9, "fail")])
def test_only_a_floor_earns_a_verdict_in_the_heading(study, floor, status):
    found = study([Case(id="a", query="q", expected_facts="units")], floor=floor)
    assert mutation_report(found).headline.status == status
