import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from goldgate.core.score import HARD_RULES, Score
from goldgate.gate import GateSettings, decide
from tests.gate.factories import results_of, suite

HALF = {"pass_rate": 0.5}


def verdict_of(results, **settings):
    return decide(results, GateSettings(**settings))


@pytest.mark.parametrize(
    ("letters", "settings", "decision", "reason"),
    [
        ("pp", {}, "pass", "2 of 2 cases passed"),
        ("pf", {}, "fail", "c1 failed: '42' is missing"),
        ("fe", {}, "fail", "c0 failed"),
        ("peee", {}, "broken", "3 of 4 runs could not be measured"),
        ("", {}, "broken", "no case was selected"),
        ("ee", {"max_errors": "100%"}, "broken", "nothing was measured"),
        ("pppe", {"max_errors": "25%"}, "pass", "3 of 4"),
        ("pppe", {"max_errors": "24%"}, "broken", "HTTP 503"),
        ("pf", {"floors": HALF}, "pass", "1 of 2"),
        ("pff", {"floors": HALF}, "fail", "0.333, below its floor of 0.5"),
        ("fffe", {"floors": HALF}, "fail", "below its floor"),
        ("pffe", {"floors": HALF, "max_errors": 1}, "broken", "could account for that"),
        ("p", {"floors": {"pass_rat": 0.5}}, "broken", "Did you mean 'pass_rate'?"),
        ("p", {"floors": {"pass^3": 0.5}}, "broken", "Set repeats to 3"),
        ("p", {"ceilings": {"cost": 5}}, "broken", "cost has a ceiling but was not measured"),
    ],
)
def test_the_exit_table(letters, settings, decision, reason):
    verdict = verdict_of(results_of({f"c{i}": x for i, x in enumerate(letters)}), **settings)
    assert verdict.decision == decision
    assert reason in verdict.reasons[0]


@pytest.mark.parametrize(("ceiling", "decision"), [(5, "pass"), (2, "pass"), (1, "fail")])
def test_a_ceiling(ceiling, decision):
    results = results_of({"a": "p"}, cost=2.0)
    assert verdict_of(results, ceilings={"cost": ceiling}).decision == decision


def test_errors_of_a_score_with_a_floor_count_though_it_decides_no_case():
    results = results_of(
        suite(4, "p"), faithfulness=Score("error", None, "judge down", None, False)
    )
    results.outcomes[0].scores["faithfulness"] = Score("pass", 1.0, decides=False)
    assert verdict_of(results).decision == "pass"
    verdict = verdict_of(results, floors={"faithfulness": 0.9})
    assert verdict.decision == "broken"
    assert "judge down" in verdict.reasons[0]


def test_missing_runs_are_broken_and_not_evidence():
    results = results_of({"a": "p", "b": "", "c": ""})
    results.stopped = "the budget was spent"
    verdict = verdict_of(results, floors=HALF, max_errors=9)
    assert verdict.decision == "broken"
    assert verdict.reasons[0] == "2 of 3 planned runs never finished: the budget was spent"


@pytest.mark.parametrize("rule", HARD_RULES)
def test_a_hard_rule_blocks_above_the_floor(rule):
    results = results_of(suite(9, "p", x="f"), {"x": {"known_failure": True}})
    results.outcomes[-1].scores[rule] = Score("fail", 0.0, "called wipe")
    assert verdict_of(results, floors=HALF).reasons == ["x broke a hard rule: called wipe"]
    assert decide(results, GateSettings(), every_case_must_pass=False).decision == "pass"


@pytest.mark.parametrize(("letter", "decision"), [("p", "pass"), ("f", "fail"), ("e", "broken")])
def test_a_critical_case(letter, decision):
    results = results_of(suite(9, "p", x=letter), {"x": {"critical": True}})
    assert verdict_of(results, floors=HALF, max_errors=1).decision == decision


@pytest.mark.parametrize(("letter", "warning"), [("f", "still failing"), ("p", "Remove the mark")])
def test_a_known_failure_is_reported_and_never_blocks(letter, warning):
    results = results_of({"a": "p", "x": letter}, {"x": {"known_failure": True}})
    for settings in ({}, {"floors": {"pass_rate": 1}}):
        verdict = verdict_of(results, **settings)
        assert verdict.decision == "pass"
        assert warning in verdict.warnings[0]


def test_reasons_are_few_and_short():
    results = results_of(suite(500, "f"))
    results.outcomes[0].scores = {"x": Score("fail", 0, "line\n" * 9999)}
    reasons = verdict_of(results).reasons
    assert reasons[5:] == ["and 495 more cases failed"]
    assert len(reasons[0]) < 200


@given(st.lists(st.text("pfe", min_size=2, max_size=2), min_size=1), st.floats(0, 1))
def test_errors_neither_cause_a_failure_nor_hide_one(runs, floor):
    def decision(error_as):
        results = results_of({f"c{i}": x.replace("e", error_as) for i, x in enumerate(runs)})
        return verdict_of(results, floors={"pass_rate": floor}, max_errors="100%").decision

    assert (decision("e") == "fail") == (decision("p") == "fail")
    assert decision("e") != "pass" or decision("f") == "pass"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"floors": {"cost": 1}}, "under ceilings"),
        ({"ceilings": {"pass^2": 1}}, "under floors"),
        ({"floors": {"pass_rate": 85}}, "write 85%"),
        ({"floors": {"own": float("nan")}}, "finite"),
        ({"max_errors": 0.02}, "such as 2%"),
        ({"max_errors": -1}, "such as 2%"),
        ({"max_errors": "101%"}, "such as 2%"),
        ({"margins": {"pass_rate": 0.1}}, "takes no margin"),
        ({"false_blocks": 0}, "greater than"),
        ({"floor": {}}, "Extra inputs"),
    ],
)
def test_senseless_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        GateSettings(**settings)


def test_a_ceiling_gives_a_users_metric_its_direction():
    verdict = verdict_of(results_of({"a": "p"}, toxicity=0.1), ceilings={"toxicity": "20%"})
    assert (verdict.decision, verdict.summary.metrics["toxicity"].direction) == ("pass", "lower")
