import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.gate_error_rates import Change, changes, measure, usual_suite
from goldgate.core.score import Score
from goldgate.gate import GateSettings, decide
from tests.gate.factories import baseline_of, drive, results_of, suite

STABLE = baseline_of(suite(50, "ppppp"))


def only(case_id, letter):
    return lambda key, attempt: letter if key == case_id else "p"


def test_an_unchanged_run_costs_nothing_more():
    verdict = drive(results_of(suite(50, "p")), STABLE)
    assert (verdict.decision, verdict.reruns) == ("pass", 0)
    assert verdict.baseline_metrics["pass_rate"] == 1


def test_a_broken_case_is_confirmed_and_named():
    verdict = drive(results_of(suite(50, "p", c7="f")), STABLE, only("c7", "f"))
    assert (verdict.decision, verdict.regressed) == ("fail", ["c7"])
    assert verdict.reasons[0].startswith("c7 regressed: 5/5 before, 0/")
    assert verdict.summary.cases[7].attempts == 1


def test_a_stumble_is_cleared_and_called_flaky():
    verdict = drive(results_of(suite(50, "p", c7="f")), STABLE)
    assert (verdict.decision, verdict.flaky, verdict.regressed) == ("pass", ["c7"], [])
    assert verdict.reruns == 1
    assert verdict.summary.metrics["pass_rate"].value == 0.98


@pytest.mark.parametrize("letters", ["f" * 10, "p" + "f" * 9])
def test_ten_repeats_name_the_case_with_no_reruns(letters):
    results = results_of(suite(50, "p" * 10, c7=letters))
    verdict = decide(results, GateSettings(), baseline=baseline_of(suite(50, "p" * 10)))
    assert (verdict.decision, verdict.regressed) == ("fail", ["c7"])


def test_more_cases_and_a_smaller_budget_each_take_more_evidence():
    def streak(size, **settings):
        results = results_of(suite(size, "p", c0="f"))
        drive(results, baseline_of(suite(size, "ppppp")), only("c0", "f"), **settings)
        return sum(run.case_id == "c0" for run in results.outcomes)

    assert streak(15) < streak(50) < streak(50, false_blocks=0.01) < streak(500, false_blocks=0.01)


def test_a_one_repeat_baseline_still_catches_a_broken_case():
    results = results_of(suite(20, "p", c7="f"))
    assert drive(results, baseline_of(suite(20, "p")), only("c7", "f")).regressed == ["c7"]


@pytest.mark.parametrize("budget", [{"left": 0}, {"left": 3}, {"max_reruns": 3}])
def test_a_spent_budget_is_inconclusive(budget):
    verdict = drive(results_of(suite(50, "p", c7="f")), STABLE, only("c7", "f"), **budget)
    assert (verdict.decision, verdict.regressed, verdict.suspects) == ("inconclusive", [], ["c7"])
    assert verdict.reruns == max(budget.values())


@pytest.mark.parametrize("from_attempt", [1, 4])
def test_an_outage_in_reruns_is_broken(from_attempt):
    def rerun(key, attempt):
        return "e" if attempt >= from_attempt else "f" if key == "c7" else "p"

    verdict = drive(results_of(suite(50, "p", c7="f")), STABLE, rerun)
    assert (verdict.decision, verdict.regressed) == ("broken", [])
    assert "HTTP 503" in verdict.reasons[0]


def test_a_stray_error_in_reruns_is_retried():
    results = results_of(suite(50, "p", c7="f"))
    verdict = drive(results, STABLE, lambda key, n: "e" if (key, n) == ("c7", 1) else "p")
    assert verdict.decision == "pass"


def test_a_hard_rule_or_too_many_errors_spend_nothing_more():
    critical = results_of(suite(50, "p", c1="f", c2="f"), {"c1": {"critical": True}})
    verdicts = drive(critical, STABLE), drive(results_of(suite(50, "p", c1="e", c2="f")), STABLE)
    assert [(each.decision, each.reruns) for each in verdicts] == [("fail", 0), ("broken", 0)]


def test_a_collapse_is_not_confirmed_case_by_case():
    verdict = drive(results_of(suite(50, "f")), STABLE, lambda key, attempt: "f")
    assert (verdict.decision, len(verdict.regressed), len(verdict.suspects)) == ("fail", 10, 40)
    assert verdict.reruns < 100


def test_a_case_that_always_failed_does_not_block_and_can_be_fixed():
    baseline = baseline_of(suite(5, "ppppp", x="fffff", y="fffff"))
    verdict = drive(results_of(suite(5, "p", x="f", y="p")), baseline)
    assert (verdict.decision, verdict.fixed, verdict.reruns) == ("pass", ["y"], 0)


@pytest.mark.parametrize(("letters", "decision"), [("ffp", "pass"), ("fffp", "fail")])
@pytest.mark.parametrize("key", ["new", "c1"])
def test_a_new_or_edited_case_has_three_tries(key, letters, decision):
    results = results_of(suite(50, "p") | {key: "f"}, {key: {"expected_facts": ["43"]}})
    verdict = drive(results, STABLE, lambda _, attempt: letters[attempt])
    assert (verdict.decision, verdict.regressed) == (decision, [])
    assert (verdict.added if key == "new" else verdict.edited) == [key]


def test_a_filtered_case_is_not_removed():
    results = results_of(suite(48, "p"))
    results.left_out = frozenset({"c48"})
    verdict = drive(results, STABLE)
    assert (verdict.decision, verdict.removed) == ("pass", ["c49"])
    assert "removed: c49" in verdict.warnings[0]


@pytest.mark.parametrize("part", ["judge", "checks"])
def test_other_scoring_is_never_compared(part):
    results = results_of(suite(50, "f"))
    verdict = decide(results, GateSettings(), baseline=STABLE, runs_left=None, **{part: "other"})
    assert (verdict.decision, verdict.regressed) == ("broken", [])
    assert f"the {part} changed" in verdict.reasons[0]


def test_declared_determinism_needs_no_reruns():
    verdict = drive(results_of(suite(50, "p", c7="f")), STABLE, deterministic=True)
    assert (verdict.decision, verdict.regressed, verdict.reruns) == ("fail", ["c7"], 0)


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize(
    ("name", "before", "after", "margins", "decision"),
    [
        ("input_tokens", 1000, 1300, {}, "fail"),
        ("input_tokens", 1000, 1080, {}, "pass"),
        ("input_tokens", 1000, 500, {}, "pass"),
        ("input_tokens", 1000, 1300, {"input_tokens": "50%"}, "pass"),
        ("input_tokens", 1000, 9000, {"input_tokens": None}, "pass"),
        ("faithfulness", 0.9, 0.8, {}, "fail"),
        ("faithfulness", 0.8, 0.9, {}, "pass"),
        ("coverage", 1, 0.8, {}, "fail"),
        ("latency", 1, 5, {}, "pass"),
        ("latency", 1, 5, {"latency": 0.2}, "fail"),
        ("latency", 1, 5, {"latancy": 0.2}, "broken"),
    ],
)
def test_metrics_have_a_direction_and_a_margin(
    name, before, after, margins, decision, deterministic
):
    baseline = baseline_of(suite(20, "ppppp"), **{name: before})
    results = results_of(suite(20, "p"), **{name: after})
    verdict = drive(
        results, baseline, values={name: after}, margins=margins, deterministic=deterministic
    )
    assert verdict.decision == decision
    assert decision == "pass" or next(iter(margins), name) in verdict.reasons[0]


def test_a_gated_metric_does_not_vanish_unnoticed():
    baseline = baseline_of(suite(5, "ppppp"), faithfulness=0.9)
    assert "faithfulness" in drive(results_of(suite(5, "p")), baseline).warnings[0]
    results = results_of(suite(5, "p"), faithfulness=Score("error", decides=False))
    assert drive(results, baseline).decision == "broken"


@pytest.mark.parametrize(
    ("reporting", "margins", "decision"),
    [(2, {"cost": 0.1}, "broken"), (5, {"cost": 0.1}, "pass"), (2, {}, "pass")],
)
def test_a_measure_that_few_runs_report_is_not_compared_in_silence(reporting, margins, decision):
    results = results_of(suite(10, "p"), cost=1)
    for run in results.outcomes[reporting:]:
        del run.scores["cost"]
    verdict = drive(results, baseline_of(suite(10, "ppppp"), cost=1), margins=margins)
    assert verdict.decision == decision
    told = verdict.warnings if decision == "pass" else verdict.reasons
    assert told == [f"only {reporting} of 10 runs reported what cost needs"]


def test_a_judge_that_is_down_in_reruns_does_not_clear_a_metric():
    def verdict(in_reruns):
        results = results_of(suite(20, "p"), faithfulness=1)
        for run in results.outcomes[:2]:
            run.scores["faithfulness"] = Score("pass", 0.0, decides=False)
        baseline = baseline_of(suite(20, "ppppp"), faithfulness=1)
        return drive(results, baseline, values={"faithfulness": in_reruns})

    assert verdict(1).decision == "pass"
    down = verdict(Score("error", reason="HTTP 500", decides=False))
    assert down.decision == "broken"
    assert down.reasons == ["reruns kept failing to measure faithfulness: HTTP 500"]


@pytest.mark.parametrize(
    ("letter", "left", "decision", "reruns"),
    [("e", None, "broken", 3), ("p", None, "pass", 1), ("e", 0, "pass", 0)],
)
def test_max_errors_does_not_hide_a_case_that_always_crashes(letter, left, decision, reruns):
    results = results_of(suite(50, "p", c7="e"))
    verdict = drive(results, STABLE, only("c7", letter), left, max_errors="2%")
    assert (verdict.decision, verdict.reruns) == (decision, reruns)
    assert "c7" in (verdict.warnings if decision == "pass" else verdict.reasons)[0]


def test_a_baseline_in_which_nothing_passed_does_not_approve_the_same():
    dead = baseline_of(suite(5, "fffff"))
    assert drive(results_of(suite(5, "f")), dead).decision == "broken"
    assert drive(results_of(suite(5, "f", c0="p")), dead).fixed == ["c0"]


def test_a_new_held_out_case_needs_a_release_baseline():
    results = results_of(suite(50, "p", late="p"), {"late": {"held_out": True}})
    assert "baseline --update --release`" in drive(results, STABLE).warnings[0]


def test_a_case_that_broke_a_hard_rule_is_not_also_in_doubt():
    results = results_of(suite(50, "p", c7="f"), {"c7": {"critical": True}})
    verdict = drive(results, STABLE)
    assert (verdict.decision, verdict.warnings) == ("fail", [])


def test_a_group_is_named_though_the_suite_improved():
    fields = {f"c{i}": {"group": "refunds"} for i in range(8)}
    baseline = baseline_of(suite(50, "ppfff") | suite(8, "ppppp"), fields)
    results = results_of(suite(50, "p") | suite(4, "f"), fields)
    verdict = drive(results, baseline, lambda key, n: "f" if key in fields and n % 2 == 0 else "p")
    assert verdict.decision == "fail"
    assert "group refunds fell" in verdict.reasons[0]


@given(st.lists(st.text("pf", min_size=1, max_size=5), min_size=1, max_size=12), st.data())
def test_it_always_ends_within_budget_and_gives_the_same_verdict_again(records, data):
    baseline = baseline_of({f"c{i}": letters for i, letters in enumerate(records)})
    repeats, left = data.draw(st.integers(1, 3)), data.draw(st.none() | st.integers(0, 40))
    rng = random.Random(data.draw(st.integers()))
    results = results_of({f"c{i}": rng.choices("pf", k=repeats) for i in range(len(records) + 1)})
    verdict = drive(results, baseline, lambda key, attempt: rng.choice("ppfffffe"), left)
    rng.shuffle(results.outcomes)
    left = None if left is None else left - verdict.reruns
    assert decide(results, GateSettings(), baseline=baseline, runs_left=left) == verdict


@pytest.mark.parametrize(("row", "least", "most"), [("unchanged", 0, 10), ("thin-drop", 120, 150)])
def test_error_rates_in_a_short_simulation(row, least, most):
    assert least <= measure(changes()[row], 150, random.Random(5))["blocks"] <= most


def test_the_stated_detectable_drop_is_caught_about_four_times_in_five():
    baseline = baseline_of(suite(50, "ppppf") | suite(40, "ppppp"))
    drop = drive(results_of(suite(50, "p")), baseline).detectable_drop
    assert drop < drive(results_of(suite(50, "p")), baseline, left=0).detectable_drop
    rates = usual_suite(50)
    change = Change("", rates, [rate * (1 - drop / 0.932) for rate in rates])
    assert 0.68 <= measure(change, 200, random.Random(5))["blocks"] / 200 <= 0.92
