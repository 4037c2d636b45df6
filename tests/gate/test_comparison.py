import json

import pytest
from scipy.stats import binomtest

from goldgate.core.score import Score
from goldgate.gate import GateSettings, compare
from tests.gate.factories import results_of, suite


def test_the_smaller_model_on_tau_bench_retail(public_data):
    def side(model):
        runs = json.loads((public_data / f"tau-bench/{model}-retail.json").read_bytes())
        return results_of({str(run["task_id"]): "p" if run["reward"] == 1 else "f" for run in runs})

    large, small = side("gpt-4o"), side("gpt-4o-mini")
    found = compare(large, small)
    assert (found.verdict, len(found.regressed), len(found.improved)) == ("fail", 30, 7)
    assert found.p_value == pytest.approx(binomtest(7, 37).pvalue)
    change = found.metrics["pass_rate"]
    assert change.low < change.change == pytest.approx(-0.2)
    assert change.change < change.high < 0
    assert compare(small, large).verdict == "pass"


@pytest.mark.parametrize(
    ("worse", "verdict"), [(0, "pass"), (1, "pass"), (4, "inconclusive"), (6, "fail")]
)
def test_single_runs(worse, verdict):
    found = compare(results_of(suite(30, "p")), results_of(suite(30, "p") | suite(worse, "f")))
    assert (found.verdict, len(found.regressed)) == (verdict, worse)


def test_a_broken_case_is_not_hidden_by_gains_elsewhere():
    before = results_of(suite(10, "pf" * 5, x="p" * 10))
    found = compare(before, results_of(suite(10, "pp" + "pf" * 4, x="f" * 10)))
    assert (found.verdict, found.regressed, found.p_value) == ("fail", ["x"], pytest.approx(1))


def test_errors_are_neither_regressions_nor_green():
    good, bad = results_of(suite(20, "p")), results_of(suite(20, "e", c0="p"))
    for found in (compare(good, bad), compare(bad, good)):
        assert (found.verdict, found.regressed, found.improved) == ("broken", [], [])
        assert len(found.unmeasured) == 19


def test_cases_on_one_side():
    found = compare(results_of({"a": "p", "b": "p"}), results_of({"b": "p", "c": "f"}))
    assert (found.verdict, found.only_before, found.only_after) == ("pass", ["a"], ["c"])
    assert compare(results_of({"a": "p"}), results_of({"c": "p"})).verdict == "broken"


def test_a_metric_that_worsened():
    found = compare(results_of(suite(30, "p"), cost=1.0), results_of(suite(30, "p"), cost=2.0))
    assert found.reasons == ["cost rose from 1 to 2 (margin 0.1)"]
    assert (found.metrics["cost"].change, found.metrics["cost"].unit) == (1, "usd")


def test_only_a_new_breach_of_a_hard_rule_fails():
    breached = results_of({"a": "f"}, must_not_call_ok=Score("fail", 0.0, "called wipe"))
    assert compare(results_of({"a": "p"}), breached).verdict == "fail"
    assert compare(breached, breached).verdict == "pass"


def test_a_compared_metric_that_could_not_be_measured_is_broken():
    before = results_of(suite(5, "p"), faithfulness=1)
    after = results_of(suite(5, "p"), faithfulness=Score("error", decides=False))
    assert compare(before, after).verdict == "broken"
    assert compare(before, after, GateSettings(margins={"faithfulness": None})).verdict == "pass"
