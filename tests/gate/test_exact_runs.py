import random

import pytest

from benchmarks.gate_error_rates import changes, measure
from goldgate.core.traffic import RecordedResult, Traffic
from tests.gate.factories import baseline_of, drive, results_of, suite


def replayed(runs, *, live=(), failed=(), before=None, **values):
    """Cases in `live` replayed only their start. Those in `failed` replayed a recorded failure."""
    results = results_of(runs, **values)
    for run in results.outcomes:
        status = "fail" if run.case_id in failed else "pass"
        then = {"answer_correctness": float(status == "pass"), **(before or values)}
        recorded, is_exact = RecordedResult(0, status, then), run.case_id not in live
        run.traffic = Traffic(replayed_calls=1, is_exact=is_exact, recorded=recorded)
    return results


def reruns(results):
    return [run.case_id for run in results.outcomes if run.phase == "rerun"]


def test_replaying_every_recorded_failure_is_no_regression():
    results = replayed(suite(30, "f"), failed=suite(30, ""))
    verdict = drive(results, baseline_of(suite(30, "ppppf")))
    assert (verdict.decision, verdict.reruns, len(verdict.flaky)) == ("pass", 0, 30)


def test_a_recorded_pass_that_fails_blocks_with_no_rerun_however_flaky_its_case():
    results = replayed(suite(10, "p", c0="f", c1="f"), live=["c1"])
    verdict = drive(results, baseline_of(suite(10, "ppppp", c0="pffff")))
    assert (verdict.decision, verdict.regressed, verdict.reruns) == ("fail", ["c0"], 0)


def test_only_cases_with_a_live_call_are_rerun():
    live = [f"c{i}" for i in range(5)]
    results = replayed(suite(50, "p") | dict.fromkeys(live, "f"), live=live)
    verdict = drive(results, baseline_of(suite(50, "ppppp")))
    assert (verdict.decision, set(reruns(results))) == ("pass", set(live))


def test_a_start_shared_with_a_recorded_failure_does_not_lengthen_a_streak():
    def failures_needed(failed):
        results = replayed(suite(5, "p", c0="f"), live=["c0"], failed=failed)
        verdict = drive(results, baseline_of(suite(5, "ppppp", c0="ppppf")), lambda *_: "f")
        assert verdict.regressed == ["c0"]
        return verdict.reruns

    assert failures_needed(["c0"]) == failures_needed([]) + 1


def test_a_metric_is_held_against_the_recorded_run_and_not_the_mean():
    baseline = baseline_of(suite(10, "ppppp"), faithfulness=0.9)
    assert drive(replayed(suite(10, "p"), faithfulness=0.5), baseline).decision == "pass"
    verdict = drive(
        replayed(suite(10, "p"), before={"faithfulness": 1}, faithfulness=0.9), baseline
    )
    assert (verdict.decision, verdict.reruns) == ("fail", 0)
    assert "faithfulness fell from 1 to 0.9" in verdict.reasons[0]


@pytest.mark.parametrize(("tokens", "decision"), [(150, "pass"), (290, "fail")])
def test_a_margin_stays_on_the_whole_suite_s_mean(tokens, decision):
    live = [f"c{i}" for i in range(5)]
    results = replayed(suite(50, "p"), live=live, input_tokens=100)
    dearer = results_of(dict.fromkeys(live, "p"), input_tokens=tokens).outcomes
    for run, other in zip(results.outcomes, dearer, strict=False):
        run.scores = other.scores
    baseline = baseline_of(suite(50, "ppppp"), input_tokens=100)
    verdict = drive(results, baseline, values={"input_tokens": tokens})
    assert verdict.decision == decision
    assert set(reruns(results)) <= set(live)


@pytest.mark.parametrize(("row", "blocks"), [("unchanged", 0), ("broken-code", 40)])
def test_simulated_replays_are_decided_without_a_call(row, blocks):
    totals = measure(changes()[f"replay-{row}"], 40, random.Random(1))
    assert (totals["blocks"], totals["calls"]) == (blocks, 0)
