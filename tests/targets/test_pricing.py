import sys

import pytest

import goldgate
from goldgate.core.run import COST_UNKNOWN, ModelCall, Run
from goldgate.models.settings import Price
from goldgate.targets.pricing import add_costs

CASES = [{"query": "Hi", "expected_facts": ["ok"]}]


def priced(model, prices=None, **more):
    run = Run(model_calls=[ModelCall(model, 1000, 100, **more)])
    add_costs(run, prices)
    return run


def using(model):
    calls = [{"model": model, "input_tokens": 1000, "output_tokens": 100}]
    return lambda query: {"answer": "ok", "model_calls": calls}


@pytest.mark.parametrize(
    ("model", "cost"),
    [
        ("gpt-4o-mini-2024-07-18", 210e-6),
        ("openai/gpt-4o-mini", 210e-6),
        ("models/gemini-2.5-flash", 550e-6),
        ("us.amazon.nova-lite-v1:0", 84e-6),
    ],
)
def test_a_listed_name_gives_the_cost(model, cost):
    assert priced(model).cost == pytest.approx(cost)


@pytest.mark.parametrize(("model", "why"), [("mine", "no list price"), (None, "names no model")])
def test_another_stays_unknown_and_says_why(model, why):
    run = priced(model)
    assert run.cost is None
    assert why in run.metadata[COST_UNKNOWN]


def test_the_target_s_cost_beats_the_suite_s_price_which_beats_the_list():
    prices = {"gpt-4o": Price(input=1, output=0)}
    assert priced("gpt-4o", prices, cost=5.0).cost == 5.0
    assert priced("gpt-4o-2024-08-06", prices).cost == pytest.approx(0.001)
    assert priced("gpt-4o-mini", prices).cost == pytest.approx(210e-6)


@pytest.mark.parametrize("by_name", [False, True])
def test_a_suite_takes_one_price_or_one_for_each_name(tmp_path, by_name):
    price = {"input": 1, "output": 10}
    price = {"mine": price} if by_name else price
    found = goldgate.evaluate(using("mine"), CASES, folder=tmp_path, price=price)
    assert [run.cost for run in found.runs()] == [pytest.approx(0.002)]


def test_a_mistyped_price_is_refused(tmp_path):
    with pytest.raises(goldgate.InputError, match="ouput"):
        goldgate.evaluate(using("mine"), CASES, folder=tmp_path, price={"input": 1, "ouput": 1})


def test_without_the_price_list_the_verdict_and_the_check_name_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    report = goldgate.evaluate(using("gpt-4o"), CASES, folder=tmp_path).to_dict()
    assert ["'prices' extra" in each for each in report["warnings"]] == [True]
    checks = [{"cost": {"max": 1}}]
    report = goldgate.evaluate(using("gpt-4o"), CASES, folder=tmp_path, checks=checks).to_dict()
    assert "'prices' extra" in str(report["cases"])
