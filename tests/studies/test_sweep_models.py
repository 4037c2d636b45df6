import pytest

from tests.providers import Failure
from tests.studies.shop import CASES, shop_model, think, write_shop

PRICES = """
    replay: true
    price:
      model-1: {input: 10, output: 10}
      small: {input: 2, output: 2}
      tiny: {input: 1, output: 1}
      huge: {input: 900, output: 900}
"""


def by_name(sweep):
    return {each["name"]: each for each in sweep["settings"]}


@pytest.mark.parametrize("api", ["chat", "anthropic"])
def test_it_names_the_cheapest_model_that_the_gate_passes(project, api):
    with shop_model(api) as model:
        write_shop(project, model, PRICES)
        assert project.run("baseline").returncode == 0
        model.requests.clear()
        code, sweep = project.json("sweep", "--model", "small,tiny", "--html", "sweep.html")
    current, small, tiny = sweep["settings"]
    assert (code, sweep["cheapest"], sweep["current_models"]) == (0, "small", ["model-1"])
    assert [each["verdict"] for each in sweep["settings"]] == ["pass", "pass", "fail"]
    assert (small["lost"], tiny["lost"]) == ([], ["unknown"])
    cost = current["metrics"]["cost"]["value"]
    assert small["metrics"]["cost"]["value"] == pytest.approx(cost / 5)
    assert sweep["baseline"]["cost"] == pytest.approx(cost)
    assert all(each["metrics"]["latency"]["value"] > 0 for each in sweep["settings"])
    asked = [request["model"] for request in model.requests]
    assert asked[:14] == ["model-1"] * 7 + ["small"] * 7
    assert set(asked[14:]) == {"tiny"}, "the gate's reruns keep the model"
    assert len(asked[14:]) > 7
    assert "the gate would pass is small" in (project.folder / "sweep.html").read_text()


def test_the_agents_own_price_is_not_taken_for_the_new_models(project):
    more = """
    def answer(query):
        return {"answer": agent(query), "model_calls": [{"model": "model-1", "cost": 0.5}]}
    """
    with shop_model() as model:
        write_shop(project, model, more=more)
        done = project.run("sweep", "--model", "small", "--model", "tiny")
    text = " ".join(done.stdout.split())
    assert "the cheapest of known cost that the gate would pass is current (model-1)" in text
    assert "The gate would pass small, at an unknown cost" in text
    assert "Lost: unknown" in text


def test_a_price_that_names_no_model_is_not_taken_for_the_new_models(project):
    with shop_model() as model:
        write_shop(project, model, "replay: true\nprice: {input: 10, output: 10}\n")
        project.run("baseline", "--repeats", "1")
        code, sweep = project.json("sweep", "--model", "small")
    current, small = sweep["settings"]
    assert (code, small["verdict"], sweep["cheapest"]) == (0, "pass", "current")
    assert current["metrics"]["cost"]["value"] > 0
    assert "cost" not in small["metrics"]
    assert "would pass small, at an unknown cost" in sweep["notes"][0]


def test_runs_that_a_cache_or_a_fallback_answered_are_not_the_models(project):
    more = """
    seen = {}
    def answer(query):
        try:
            if query not in seen or "A-1" not in query:
                seen[query] = agent(query)
        except Exception:
            pass
        return seen[query]
    """
    with shop_model() as model:
        refusal = Failure(404, "no such model")
        model.think = lambda body: refusal if body["model"] == "tiny" else think(body)
        write_shop(project, model, PRICES, more=more)
        code, sweep = project.json("sweep", "--model", "small,tiny")
    _, small, tiny = sweep["settings"]
    assert (code, sweep["cheapest"]) == (3, "current")
    assert (small["verdict"], small["counts"]["errors"]) == ("broken", 1)
    assert "no request to a model was seen" in small["reasons"][0]
    assert (tiny["verdict"], tiny["counts"]["errors"]) == ("broken", 4)


def test_one_of_two_models_is_replaced_and_a_case_without_it_is_left_out(project):
    more = """
    other = AGENTS["chat"](str(agent.client.base_url))
    other.model = "router"
    def answer(query):
        return other(query) if query == "Hi" else agent(query)
    """
    cases = [*CASES, {"id": "hello", "query": "Hi", "expected_facts": "SKU"}]
    with shop_model() as model:
        write_shop(project, model, PRICES, more=more, cases=cases)
        code, sweep = project.json("sweep", "--model", "model-1=small,absent=small,tiny")
    trials = by_name(sweep)
    assert code == 3
    assert (trials["model-1=small"]["verdict"], trials["model-1=small"]["counts"]["cases"]) == (
        ("pass", 4)
    )
    assert trials["absent=small"]["counts"]["errors"] == 5
    warnings = " ".join(sweep["warnings"])
    assert "model-1=small leaves out hello" in warnings
    assert "asks for model-1, router, and all were replaced" in warnings


def test_reruns_leave_the_budget_that_later_models_need(project):
    with shop_model() as model:
        write_shop(project, model, PRICES)
        project.run("baseline")
        write_shop(project, model, PRICES + "    budget: {runs: 13}\n")
        _, sweep = project.json("sweep", "--model", "tiny,small")
    assert (sweep["runs"], sweep["cheapest"]) == (13, "small")


def test_a_model_that_only_costs_more_loses_no_case(project):
    with shop_model() as model:
        write_shop(project, model, PRICES)
        project.run("baseline")
        _, sweep = project.json("sweep", "--model", "huge")
    huge = sweep["settings"][1]
    assert (huge["verdict"], huge["lost"], sweep["cheapest"]) == ("fail", [], "current")
    assert project.run("accept", "stock1", "--reason", "intended").returncode == 0
    assert "huge" not in "".join(
        path.read_text() for path in project.folder.glob("goldgate.baseline/**/*.*")
    )


@pytest.mark.parametrize(
    ("settings", "model", "problem"),
    [("", "a,,b", "is not a model's name"), ("replay: {mode: offline}", "a", "is offline")],
)
def test_bad_input_is_refused(project, settings, model, problem):
    project.suite("answer = str", CASES, settings)
    done = project.run("sweep", "--model", model)
    assert (done.returncode, problem in done.stderr) == (2, True)
