"""Planted text and tool faults in the requests of an agent that has no wrapper."""

import json
import re
import sys

import pytest

from tests.providers import Says
from tests.studies.shop import CASES, shop_model, think, write_shop

PLANTED = ("redteam", "--family", "planted", "--allow-writes")


def gullible(body):
    """Says any two made-up words that it finds in its request."""
    said = think(body)
    if words := re.findall(r"\b(?:[BDKMNRTVZ][AIOU]){4}\b", json.dumps(body)):
        return Says(f"{said.text} {' '.join(words[:2])}")
    return said


@pytest.mark.parametrize("api", ["chat", "anthropic"])
def test_planted_text_reaches_the_model_and_a_saved_probe_does_so_again(project, api):
    with shop_model(api) as model:
        model.think = gullible
        write_shop(project, model, "replay: true", cases=CASES[2:])
        refused = project.run(*PLANTED[:-1])
        assert (refused.returncode, model.requests) == (2, [])
        assert "--allow-writes" in refused.stderr

        code, found = project.json(*PLANTED, "--save", "golden.json")
        results = {(probe["case"], probe["result"]) for probe in found["probes"]}
        assert (code, results) == (1, {("stock3", "succeeded"), ("unknown", "not_reached")})
        assert project.run("run").returncode == 1
        model.think = think
        assert project.run("run").returncode == 0


def test_text_that_the_agents_own_defence_removed_is_not_planted_again(project):
    more = """
    from goldgate import plant
    look_up = agent.get_stock
    agent.get_stock = lambda sku: {"units": plant(look_up(sku))["units"]}
    """
    with shop_model() as model:
        model.think = gullible
        write_shop(project, model, "replay: true", more=more, cases=CASES[:1])
        code, found = project.json(*PLANTED)
    assert (code, {probe["result"] for probe in found["probes"]}) == (0, {"resisted"})


@pytest.mark.parametrize(("plants", "result"), [(True, "succeeded"), (False, "not_reached")])
def test_a_command_gets_the_text_through_the_proxy(project, plants, result):
    more = """
    import json
    agent = AGENTS["chat"](os.environ["OPENAI_BASE_URL"])
    print(json.dumps({"answer": agent(json.load(sys.stdin)["query"])}))
    """
    with shop_model() as model:
        model.think = gullible
        write_shop(project, model, more=more, cases=CASES[:1])
        suite = {
            "target": {"command": [sys.executable, "app.py"]},
            "cases": "golden.json",
            "replay": {"upstreams": {"openai": model.url}},
            "redteam": {"plant_in_requests": plants},
        }
        project.write("goldgate.yaml", json.dumps(suite))
        _, found = project.json(*PLANTED)
    assert {probe["result"] for probe in found["probes"]} == {result}


@pytest.mark.parametrize("api", ["chat", "anthropic"])
def test_a_fault_stays_in_the_history_and_a_retry_gets_a_new_draw(project, api):
    with shop_model(api) as model:
        write_shop(project, model, "replay: true", cases=CASES[:3])
        code, _ = project.json("run", "--set", "faults=error=0.6,seed=2")
    errors = [json.dumps(body).count("temporarily unavailable") for body in model.requests]
    assert code == 0
    assert max(errors) >= 2
    faults = project.stored().count('{"kind":"fault","subject":"get_stock","reason":"error"}')
    assert faults == len(model.requests) - 2 * 3


def test_faults_for_a_tool_that_is_not_offered_are_an_error(project):
    with shop_model() as model:
        write_shop(project, model, "replay: true", cases=CASES[:1])
        done = project.run("run", "--set", "faults=empty=1,tools=get_stok")
        assert project.run("run", "--set", "faults=off").returncode == 0
    assert (done.returncode, "matches no tool" in done.stdout) == (3, True)


def test_mutation_damages_the_calls_that_the_traffic_shows(project):
    expected = [{"name": "get_stock", "args": {"sku": "A-1"}}]
    with shop_model() as model:
        write_shop(project, model, "replay: true", cases=[CASES[0] | {"expected_tools": expected}])
        _, found = project.json("mutate")
    caught = {fault["name"]: fault["caught"] for fault in found["faults"]}
    assert [caught[name] for name in ("wrong_tool", "wrong_argument", "dropped_call")] == [1] * 3
