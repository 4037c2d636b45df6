import json

import pytest

from goldgate.core.score import Score
from goldgate.core.verdict import Counts
from goldgate.gate import GateSettings, decide, summarise
from tests.gate.factories import outcome, results_of, suite


def test_statuses_and_pass_rate():
    summary = summarise(results_of({"a": "pp", "b": "pe", "c": "ef", "d": "", "e": "p"}))
    assert [case.status for case in summary.cases] == ["pass", "error", "fail", "error", "error"]
    assert summary.counts == Counts(5, 1, 1, 3)
    assert summary.cases[1].error == "HTTP 503"
    assert summary.metrics["pass_rate"].value == pytest.approx(2.5 / 5)
    assert summary.metrics["answer_correctness"].n == 4


def test_reruns_enter_no_figure():
    results = results_of({"a": "f", "b": "p"}, latency=1.0)
    before = summarise(results)
    results.outcomes += [outcome("a", i, "p", "rerun", latency=9.0) for i in (1, 2)]
    assert summarise(results) == before


def test_a_metric_weighs_cases_equally():
    results = results_of({"a": "ppp"}, cost=1.0)
    other = results_of({"b": "p"}, cost=3.0)
    results.cases |= other.cases
    results.outcomes += other.outcomes
    metric = summarise(results).metrics["cost"]
    assert (metric.value, metric.n, metric.unit, metric.direction) == (2, 2, "usd", "lower")
    assert metric.low == 0


def test_copies_of_a_run_do_not_narrow_the_interval():
    once, often = (summarise(results_of(suite(9, "p" * n, x="f" * n))) for n in (1, 10))
    assert once.metrics["pass_rate"] == often.metrics["pass_rate"]


def test_deciding_failures_are_listed_first():
    results = results_of({"a": "f", "b": "p"})
    for run in results.outcomes:
        run.scores = {"loop_rate": Score("fail", 1, "", "loop_or_retry", False)} | run.scores
    failures = [case.failures for case in summarise(results).cases]
    assert failures == [("wrong_answer", "loop_or_retry"), ()]


def test_held_out_cases_have_their_own_line_and_a_gap():
    fields = {key: {"held_out": True, "group": "new"} for key in "xy"}
    verdict = decide(results_of(suite(8, "p", x="p", y="f"), fields), GateSettings())
    assert verdict.summary.held_out == verdict.summary.groups["new"] == Counts(2, 1, 1, 0)
    assert (
        verdict.held_out_gap.low < verdict.held_out_gap.change == -0.5 < verdict.held_out_gap.high
    )


def test_published_figures_of_tau_bench(public_data):
    runs = {}
    for run in json.loads((public_data / "tau-bench/gpt-4o-airline.json").read_bytes()):
        key = str(run["task_id"])
        runs[key] = runs.get(key, "") + ("p" if run["reward"] == 1 else "f")
    metrics = summarise(results_of(runs)).metrics
    assert [round(metrics[f"pass^{k}"].value, 3) for k in (1, 2, 3, 4)] == [0.42, 0.273, 0.22, 0.2]
    assert metrics["pass@4"].value == sum("p" in each for each in runs.values()) / 50
