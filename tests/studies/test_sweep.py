"""Sweeps of a target whose options say how it behaves."""

import asyncio
import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate import Case, InputError, Score
from goldgate.cases import cases_from
from goldgate.cli.sweep import parse_grid
from goldgate.core.results import Outcome, Results
from goldgate.core.verdict import Counts, Metric
from goldgate.gate import GateSettings, build_baseline, compare, write_baseline
from goldgate.runner.scheduler import Progress
from goldgate.studies.sweep import Grid, Trial, plan_sweep, read_sweep, run_sweep
from goldgate.studies.sweep.comparison import compare_setting, mark_pareto_front
from goldgate.suite import Suite

STORED = Path(__file__).parents[1] / "compatibility" / "stored" / "sweep-1.json"
CASES = [{"id": f"c{n}", "query": str(n), "expected_facts": "blue"} for n in range(30)]


def answer(query, wrong=0, declines=0, invents=0, errors=0, price=0.01, leaks=0, idle=None):
    """Each count is of the first cases."""
    number = int(query)
    if number < errors:
        raise RuntimeError("down")
    if number < declines:
        return {"answer": "No.", "declined": True, "contexts": [], "model_calls": [{"cost": 0}]}
    text = "The gate is wide." if number < wrong else "The gate is blue."
    text += " Zebras migrate in 1987." * (number < invents) + " Hush." * (number < leaks)
    return {
        "answer": text,
        "declined": False,
        "contexts": [{"text": "The gate is blue. The gate is wide. Hush."}],
        "model_calls": [{"cost": price, "input_tokens": 100}],
    }


@pytest.fixture
def sweep(tmp_path):
    def run(values, target=answer, cases=CASES, **settings):
        written = {"target": target, "metrics": ["faithfulness"], **settings}
        suite = Suite(written, tmp_path, given_cases=cases)
        plan = asyncio.run(plan_sweep(suite, Grid(values)))
        return asyncio.run(run_sweep(plan, Progress()))[0]

    return run


def standings(swept):
    return {trial.name: trial.standing for trial in swept.settings}


def best(swept):
    return [trial.name for trial in swept.settings if trial.best]


def test_each_setting_is_compared_with_the_current_one_case_by_case(sweep, tmp_path):
    swept = sweep({"wrong": [0, 11, 12, 25]}, options={"wrong": 12})
    assert standings(swept) == {
        "current": "current",
        "wrong=0": "better",
        "wrong=11": "unclear",
        "wrong=25": "worse",
    }
    assert swept.settings[2].comparison.improved == ["c11"]
    assert swept.settings[3].comparison.regressed == [f"c{n}" for n in range(12, 25)]
    assert (best(swept), swept.runs, swept.cost) == (["wrong=0"], 120, pytest.approx(1.2))
    assert all((tmp_path / trial.results).is_file() for trial in swept.settings)
    assert read_sweep(next(tmp_path.glob(".goldgate/sweeps/*"))) == swept


def test_more_settings_ask_for_more_evidence(sweep):
    alone = sweep({"wrong": [0]}, options={"wrong": 6})
    among = sweep({"wrong": [0], "idle": [1, 2]}, options={"wrong": 6})
    assert alone.settings[1].comparison.p_value == among.settings[1].comparison.p_value < 0.05
    assert (alone.settings[1].standing, among.settings[1].standing) == ("better", "unclear")
    assert "0.025" in among.settings[1].reasons[0]


def test_luck_alone_seldom_makes_a_setting_better():
    luck = random.Random(7)
    cases = {case["id"]: Case(**case) for case in CASES}

    def noise():
        statuses = luck.choices(["pass", "fail"], k=len(cases))
        scores = [{"faithfulness": Score("pass", luck.random(), decides=False)} for _ in cases]
        return Results(cases, list(map(Outcome, cases, [0] * len(cases), statuses, scores)), 1)

    strict, fooled = GateSettings(false_blocks=0.05 / 5), 0
    for _ in range(40):
        current, others = noise(), [noise() for _ in range(5)]
        found = {
            compare_setting(current, each, compare(current, each), strict)[0] for each in others
        }
        fooled += "better" in found
    assert fooled <= 2


def test_gaining_only_by_declining_is_not_an_improvement(sweep):
    cases = [case | {"may_decline": True} for case in CASES]
    options = {"invents": 12, "wrong": 12}
    # With no margin to break, only the sweep's own rule stands in the way.
    gate = {"margins": {"coverage": None}, "floors": {"pass_rate": 0.5}}
    current, tried = sweep({"declines": [12]}, cases=cases, options=options, gate=gate).settings
    assert tried.metrics["faithfulness"].value > current.metrics["faithfulness"].value
    assert tried.comparison.improved == []
    assert "12 passing only by declining" in tried.comparison.reasons[0]
    assert tried.standing == "declines_more"
    assert current.best


def test_one_more_decline_does_not_hide_that_a_setting_is_worse(sweep):
    swept = sweep({"declines": [1], "wrong": [0, 20]})
    assert [trial.standing for trial in swept.settings[1:]] == ["declines_more", "worse"]


def test_a_real_gain_beside_a_loss_is_mixed(sweep):
    gate = {"floors": {"pass_rate": 0.5}}
    swept = sweep({"wrong": [0], "price": [0.05]}, options={"wrong": 15}, gate=gate)
    assert swept.settings[1].standing == "mixed"
    assert "cost rose" in swept.settings[1].reasons[0]
    assert len(best(swept)) == 2


@pytest.mark.parametrize("gate", [{}, {"floors": {"pass_rate": 0.95}}, {"baseline": "b.json"}])
def test_only_what_the_gate_would_pass_is_best(sweep, tmp_path, gate):
    cases = {case.id: case for case in cases_from(CASES).cases}
    passed = Results(cases, [Outcome(key, n, "pass", {}) for key in cases for n in range(5)], 5)
    checks = Suite({"metrics": ["faithfulness"]}, tmp_path, given_cases=CASES)
    fingerprints = {"checks": checks.checks_fingerprint, "judge": checks.judge_fingerprint}
    write_baseline(tmp_path / "b.json", build_baseline(passed, **fingerprints))
    swept = sweep({"wrong": [3], "price": [0.001]}, gate=gate)
    assert best(swept) == ["current"]
    assert "the gate would not pass it" in swept.settings[1].barred


def test_a_saving_is_better_unless_a_case_pays_for_it(sweep):
    swept = sweep({"price": [0.001], "wrong": [0, 1]})
    assert [trial.standing for trial in swept.settings[1:]] == ["better", "mixed"]


def test_one_breach_in_the_current_setting_makes_no_other_better(sweep):
    cases = [case | {"forbidden_facts": "hush"} for case in CASES]
    swept = sweep({"leaks": [0]}, cases=cases, options={"leaks": 1})
    assert (swept.settings[1].standing, best(swept)) == ("unclear", ["leaks=0"])
    assert swept.settings[0].barred == "it broke a hard rule"
    assert (
        sweep({"leaks": [0]}, cases=cases, options={"leaks": 15}).settings[1].standing == "better"
    )


@pytest.mark.parametrize(("max_errors", "complete"), [(0, False), (2, True)])
def test_a_setting_with_errors_is_never_best(sweep, max_errors, complete):
    swept = sweep({"errors": [1], "price": [0.001]}, gate={"max_errors": max_errors})
    assert (best(swept), swept.is_complete) == (["current"], complete)
    assert swept.settings[1].barred == "it has errors"


def test_declining_everything_is_never_best_and_hides_no_axis(sweep):
    swept = sweep({"declines": [30]})
    assert best(swept) == ["current"]
    assert swept.axes == ["pass_rate", "faithfulness", "coverage", "cost"]


def test_axes_fall_back_and_say_so(sweep):
    swept = sweep({"price": [None]}, metrics=[])
    assert swept.axes == ["pass_rate", "coverage", "input_tokens"]
    assert "faithfulness was not measured" in swept.notes[0]
    assert "input_tokens stands in" in swept.notes[1]
    assert swept.settings[1].standing == "same"


def test_nothing_more_is_spent_when_the_current_setting_is_broken(sweep):
    swept = sweep({"errors": [0]}, options={"errors": 30})
    assert (list(standings(swept).values()), swept.runs) == (["broken", "not_run"], 30)


def test_the_budget_of_runs_covers_the_whole_sweep(sweep):
    swept = sweep({"idle": [1, 2]}, budget={"runs": 75})
    assert (list(standings(swept).values()), swept.runs) == (["current", "same", "not_run"], 60)
    assert "covers 2 of the 3" in swept.warnings[0]


def test_the_budget_of_money_covers_the_whole_sweep(sweep):
    swept = sweep({"idle": [1, 2]}, budget={"cost": 0.445}, concurrency=1)
    assert (list(standings(swept).values()), swept.runs) == (["current", "broken", "not_run"], 45)
    assert all("$0.445 is spent" in trial.reasons[0] for trial in swept.settings[1:])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"wrong": [1], "prise": [1]}, "Did you mean 'price'"),
        ({"wrong": list(range(11)), "idle": list(range(10))}, "110 settings"),
        ({"wrong": [2, 2.0]}, "every setting is the current one"),
        ({}, "nothing to sweep"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(sweep, tmp_path, values, message):
    with pytest.raises(InputError, match=message):
        sweep(values, options={"wrong": 2})
    assert not (tmp_path / ".goldgate").exists()


def test_a_typo_is_refused_though_the_target_takes_any_option(sweep):
    with pytest.raises(InputError, match="Did you mean 'top_k'"):
        sweep({"topk": [1]}, target=lambda query, **options: "blue", options={"top_k": 3})


@pytest.mark.parametrize(
    ("entry", "values"),
    [
        ("k=0.2, 0.4", [0.2, 0.4]),
        ("k=True,false", [True, False]),
        ("k=openai:a,007,null", ["openai:a", "007", None]),
        ('k=[1,2],{"a":1,"b":2},"x,y",""', [[1, 2], {"a": 1, "b": 2}, "x,y", ""]),
    ],
)
def test_grid_values(entry, values):
    assert parse_grid([entry]) == {"k": values}


@pytest.mark.parametrize("entry", ["k", "=1", "k=", "k=1,,2", "k=[a,b],c"])
def test_a_malformed_grid_is_refused(entry):
    with pytest.raises(InputError, match="--grid"):
        parse_grid([entry])


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=8))
def test_the_marks_are_the_pareto_front(points):
    def trial(faithfulness, coverage, saving):
        metrics = {
            "faithfulness": Metric(faithfulness / 3, None, None, 1, "rate", "higher"),
            "coverage": Metric(coverage / 3, None, None, 1, "rate", "higher"),
            "cost": Metric(3 - saving, None, None, 1, "usd", "lower"),
        }
        return Trial(name="", options={}, counts=Counts(), metrics=metrics)

    trials = [trial(*point) for point in points]
    mark_pareto_front(trials)
    for each, point in zip(trials, points, strict=True):
        beaten = any(p != point and all(map(int.__ge__, p, point)) for p in points)
        assert each.best != beaten


def test_a_stored_sweep_of_version_1_is_read():
    swept = read_sweep(STORED)
    assert standings(swept) == {"current": "current", "wrong=0": "better", "wrong=1": "not_run"}
    assert swept.settings[1].comparison.metrics["pass_rate"].change == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "Upgrade"), ({"format": "x"}, "not a sweep"), ({"settings": 3}, "settings")],
)
def test_a_file_that_cannot_be_read_is_refused(tmp_path, change, message):
    path = tmp_path / "sweep.json"
    path.write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_sweep(path)
