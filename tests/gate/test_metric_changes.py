import random

import pytest

from benchmarks.gate_error_rates import changes, measure
from goldgate.core.score import Score
from goldgate.gate import compare
from tests.gate.factories import baseline_of, drive, results_of, suite


def with_values(letters, name, values):
    """One case for each value, or for each list of its runs' values."""
    results = results_of(suite(len(values), letters))
    for run in results.outcomes:
        value = values[int(run.case_id[1:])]
        value = value[run.attempt] if isinstance(value, list) else value
        run.scores[name] = Score("pass", value, decides=False)
    return results


def one_case(name, usual, planned, rerun, size=40, **settings):
    baseline = baseline_of(suite(size, "ppppp"), **{name: usual})
    results = with_values("p", name, [planned] + [usual] * (size - 1))
    return drive(
        results, baseline, values=lambda key: {name: rerun if key == "c0" else usual}, **settings
    )


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("size", [40, 400])
def test_one_costly_case_is_named(size, deterministic):
    verdict = one_case("cost", 0.01, 1.5, 1.5, size, deterministic=deterministic)
    assert (verdict.decision, verdict.regressed) == ("fail", ["c0"])
    assert verdict.reasons[0] == "cost rose from 0.01 to 1.5 in c0"


def test_one_costly_run_or_a_rise_within_the_suites_margin_passes():
    assert one_case("cost", 1, 150, 1).decision == "pass"
    assert one_case("cost", 1, 4, 4).decision == "pass"
    assert one_case("cost", 1, 150, 150, margins={"cost": None}).decision == "pass"


def test_a_costly_case_that_cannot_be_rerun_is_inconclusive():
    assert one_case("cost", 1, 150, 150, left=0).decision == "inconclusive"
    found = compare(*(with_values("p", "cost", [first] + [1] * 39) for first in (1, 150)))
    assert found.verdict == "inconclusive"
    assert "in c0" in found.reasons[0]


def test_tools_that_now_return_errors_fail():
    baseline = baseline_of(suite(20, "ppppp"), tool_error_rate=0)
    failing = {"tool_error_rate": 1}
    verdict = drive(results_of(suite(20, "p"), **failing), baseline, values=failing)
    assert verdict.decision == "fail"
    assert "tool_error_rate rose from 0 to 1" in verdict.reasons[0]
    assert one_case("tool_error_rate", 0, 1, 1).regressed == ["c0"]
    assert one_case("tool_error_rate", 0, 1, 0).decision == "pass"


def test_a_pass_on_noisy_costs_says_what_it_cannot_rule_out():
    noisy = with_values("ppppp", "cost", [[0.1, 9, 1, 0.3, 4]] * 3)
    assert "cannot be ruled out" in compare(noisy, noisy).warnings[0]
    steady = with_values("ppppp", "cost", [[1, 1.1, 1, 0.9, 1]] * 3)
    assert compare(steady, steady).warnings == []


def test_cheap_cases_that_double_within_the_margin_of_the_mean_pass():
    before, after = ([cheap] * 20 + [100] * 20 for cheap in (1, 2))
    assert compare(*(with_values("ppppp", "cost", v) for v in (before, after))).verdict == "pass"


@pytest.mark.parametrize("repeats", [1, 5])
def test_costs_that_are_often_zero_seldom_seem_to_rise(repeats):
    rng = random.Random(3)

    def side(runs):
        costs = [[rng.choice([0, 0, 1, 30]) for _ in range(runs)] for _ in range(40)]
        return with_values("p" * runs, "cost", costs)

    assert sum(compare(side(repeats), side(6 - repeats)).verdict == "fail" for _ in range(40)) <= 2


@pytest.mark.parametrize(
    ("row", "least", "most"), [("heavy-tails", 48, 60), ("unchanged-tails", 0, 5)]
)
def test_heavy_tails_in_a_short_simulation(row, least, most):
    assert least <= measure(changes()[row], 60, random.Random(5))["blocks"] <= most
