"""Each kind of target through the real command, at a concurrency of 16."""

import json
import shutil
import socket
from pathlib import Path

import pytest

from goldgate.replay import RUN_HEADER
from tests.providers import Provider, Raw, Says
from tests.replay.agents import AGENTS, Chat
from tests.replay.provider import StockModel
from tests.replay.stock_suite import CASES, check_replay, stock_suite

APP = """
    import os
    from tests.replay.agents import AGENTS

    agent = AGENTS["{api}"](os.environ["OPENAI_BASE_URL"], {stream}, {is_async})
    agent.stock = {{os.environ.get("SOLD_OUT"): 0}}
    answer = agent.run_async if {is_async} else agent
"""
ONE_CALL = """
    import os, httpx

    def complete(text):
        body = {"model": "model-1", "messages": [{"role": "user", "content": text}]}
        reply = httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body)
        return reply.raise_for_status().json()["choices"][0]["message"]["content"]

    def answer(query):
        return complete(query) + os.environ.get("ENDING", "")

    def user(scenario, history):
        return None if history else complete("Play a customer.") and "Hi"
"""


def set_target(project, target):
    path = project.folder / "goldgate.yaml"
    path.write_text(path.read_text().replace("app:answer", json.dumps(target)))


@pytest.mark.parametrize("api", sorted(AGENTS.keys() - {"invoke"}))
def test_a_python_agent_on_each_sdk(project, api):
    stream, is_async = api != "chat", api in ("chat", "anthropic")
    with StockModel(api, stream) as model:
        stock_suite(project, model, APP.format(api=api, stream=stream, is_async=is_async))
        check_replay(project, model)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_node_agent_through_the_proxy(project):
    with StockModel("chat", stream=True) as model:
        stock_suite(project, model, "")
        script = Path(__file__).with_name("agent.mjs").read_text()
        query = 'JSON.parse((await import("node:fs")).readFileSync(0, "utf8")).query'
        project.write("agent.mjs", script.replace("process.argv[2]", query))
        # The suite's own base URL is where the proxy forwards to.
        del project.environment["OPENAI_BASE_URL"]
        set_target(project, {"command": "node agent.mjs", "env": {"OPENAI_BASE_URL": model.url}})
        check_replay(project, model)


@pytest.mark.parametrize("passes_header", [True, False])
def test_a_service_is_replayed_only_if_it_passes_the_header_on(project, model, passes_header):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    proxy = Chat(f"http://127.0.0.1:{port}/openai")

    def serve(body):
        asked = next(
            h for b, h in zip(service.requests, service.headers, strict=False) if b is body
        )
        agent = Chat.__new__(Chat)
        headers = {RUN_HEADER: asked[RUN_HEADER]} if passes_header else {}
        vars(agent).update(vars(proxy), client=proxy.client.with_options(default_headers=headers))
        try:
            return Raw({"answer": agent(body["query"]), "tool_calls": [{"name": "get_stock"}] * 2})
        except Exception:
            return Raw({"answer": "Sorry.", "tool_calls": []})

    with Provider("openai", serve) as service:
        stock_suite(project, model, "")
        set_target(project, {"http": service.url})
        assert "by a fixed port" in project.run("run").stderr
        stock_suite(project, model, "", f"replay: {{port: {port}}}")
        set_target(project, {"http": service.url})
        _, measured = project.json("baseline", "--repeats", "1")
        code, verdict = project.json("run", "--offline")
    assert len(model.requests) == 32
    if passes_header:
        assert (code, verdict["replay"]["replayed_runs"]) == (0, len(CASES))
    else:
        assert "32 model calls could be tied to no run" in measured["warnings"][0]
        assert (code, verdict["counts"]["errors"]) == (4, len(CASES))


def test_a_model_judge_is_not_asked_twice_nor_at_all_offline(project, model):
    ruling = Says(json.dumps({"reason": "It greets.", "verdict": "pass", "score": 1}))
    with Provider("openai", [ruling]) as judge:
        named = json.dumps(judge.spec(cache=False))
        stock_suite(project, model, ONE_CALL, f"replay: true\njudge: {named}")
        cases = [{"id": f"c{n}", "query": "Hi", "rubric": "It greets."} for n in range(8)]
        project.write("golden.json", json.dumps(cases))
        code, measured = project.json("baseline", "--repeats", "1")
        assert (code, len(judge.requests)) == (0, 8), measured
        code, verdict = project.json("run")
        assert (code, verdict["counts"]["passed"], len(judge.requests)) == (0, 8, 8)
        code, verdict = project.json("run", "--offline", env={"ENDING": " Bye."})
        assert (code, len(judge.requests), len(model.requests)) == (4, 8, 8), verdict
        code, verdict = project.json("run", env={"ENDING": " Bye."})
        assert (code, len(judge.requests), len(model.requests)) == (0, 16, 8)


def test_a_simulated_user_s_calls_are_no_part_of_the_run(project, model):
    stock_suite(project, model, ONE_CALL, "replay: true\nuser: app:user")
    case = {"id": "a", "scenario": "Greet.", "expected_facts": "Hello"}
    project.write("golden.json", json.dumps([case]))
    code, measured = project.json("baseline", "--repeats", "1")
    assert code == 0, measured
    code, verdict = project.json("run")
    assert (code, verdict["replay"]["replayed_calls"], len(model.requests)) == (0, 1, 3)
    assert (project.run("run", "--offline").returncode, len(model.requests)) == (4, 3)


def test_a_check_on_unknown_tool_calls_says_why_the_traffic_did_not_tell(project, model):
    stock_suite(project, model, ONE_CALL)
    model.think = lambda body: Says("10 and 110", calls=[("get_stock", {})])
    code, verdict = project.json("run", "--only", "c0")
    assert code == 3
    assert "was sent no result" in verdict["cases"][0]["error"]


def test_a_mask_that_backtracks_without_end_is_an_error(project, model):
    stock_suite(project, model, ONE_CALL, "replay: {masks: ['(a|aa)+$b']}")
    project.write("golden.json", json.dumps([{"query": "a" * 80 + "!", "expected_facts": "Hello"}]))
    code, verdict = project.json("run")
    assert (code, model.requests) == (3, [])
    assert "mask is too slow" in json.dumps(verdict)


@pytest.mark.parametrize(
    ("setting", "message"),
    [("yes please", "write true, false"), ("{mask: a}", "masks"), ("{masks: '('}", "expression")],
)
def test_a_bad_setting_is_named(project, setting, message):
    project.suite("", CASES, f"replay: {setting}")
    done = project.run("run")
    assert (done.returncode, message in done.stderr, "line 3" in done.stderr) == (2, True, True)


LOOKS_UP = (
    ONE_CALL
    + """
    def answer(query):
        if complete(query) != "Look it up":
            return "No idea"
        return eval(os.environ.get("SHOW", "str"))(complete(os.environ.get("UNITS", "14")))
"""
)


def test_a_recorded_failure_does_not_hide_a_break_that_it_never_reaches(project, model):
    def think(body):
        text = body["messages"][0]["content"]
        return Says(text if text != "Hi" else "Look it up" if len(model.requests) > 1 else "Hm")

    stock_suite(project, model, LOOKS_UP, "replay: true\ngate: {max_reruns: 20}")
    project.write("golden.json", json.dumps([{"id": "a", "query": "Hi", "expected_facts": "14"}]))
    model.think = think
    project.json("baseline", "--concurrency", "1")
    assert len(model.requests) == 9
    code, verdict = project.json("run")
    assert (code, verdict["counts"]["failed"], verdict["reruns"]) == (0, 1, 0), verdict
    code, verdict = project.json("run", env={"SHOW": "lambda text: 1 / 0"})
    assert (code, len(model.requests)) == (3, 9), verdict
    code, verdict = project.json("run", env={"SHOW": "lambda text: text[::-1]"})
    assert (code, verdict["regressed"], len(model.requests)) == (1, ["a"], 9), verdict
    code, verdict = project.json("run", env={"UNITS": "14 units"})
    assert (code, len(model.requests)) == (0, 10), verdict
    code, verdict = project.json("run", env={"UNITS": "0"})
    assert (code, verdict["regressed"]) == (1, ["a"]), verdict
    assert not any("no run to replay" in warning for warning in verdict["warnings"])
    stock_suite(project, model, LOOKS_UP, "replay: true\nbudget: {runs: 1}")
    project.write("golden.json", json.dumps([{"id": "a", "query": "Hi", "expected_facts": "14"}]))
    _, verdict = project.json("run")
    assert any("no run to replay" in warning for warning in verdict["warnings"]), verdict


def test_an_agent_s_cache_costs_no_call(project, model):
    cached = f"{ONE_CALL}\n    import functools\n    complete = functools.cache(complete)\n"
    stock_suite(project, model, cached)
    cases = [{"id": f"c{n}", "query": f"Hi {n}", "expected_facts": "Hello"} for n in range(8)]
    project.write("golden.json", json.dumps(cases))
    project.json("baseline", "--concurrency", "1")
    code, verdict = project.json("run", "--offline")
    assert (code, verdict["replay"]["replayed_runs"], len(model.requests)) == (0, 8, 8), verdict


def test_a_call_on_import_is_reported_and_refused_offline(project, model):
    stock_suite(project, model, f'{ONE_CALL}\n    INDEX = complete("Hi")\n')
    project.write(
        "golden.json", json.dumps([{"id": "a", "query": "Hi", "expected_facts": "Hello"}])
    )
    project.json("baseline", "--repeats", "1")
    code, verdict = project.json("run")
    assert (code, verdict["replay"]["replayed_runs"], len(model.requests)) == (0, 1, 3)
    assert any("loading your code made 1 model call" in each for each in verdict["warnings"])
    assert (project.run("run", "--offline").returncode, len(model.requests)) == (2, 3)
