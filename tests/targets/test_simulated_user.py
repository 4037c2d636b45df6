"""Scenarios, led by a simulated user."""

import asyncio
import json
import sys
from dataclasses import replace

import pytest

from goldgate import evaluate
from goldgate.core.errors import InputError
from goldgate.core.run import ModelCall
from goldgate.models import FatalModelError, ModelError, Reply, ScriptedModel
from tests.providers import KEY, Failure, Provider, Says

CASE = {"id": "refund", "scenario": "Get order 7 refunded.", "expected_facts": "refunded"}
APP = """
def answer(query, history):
    text = "Order 7 is refunded." if "7" in query else "Which order?"
    call = {"model": "agent-1", "input_tokens": 50, "output_tokens": 5, "cost": 0.01}
    return {"answer": text, "model_calls": [call]}

def user(scenario, history):
    return ["I want a refund", "Order 7", None][len(history) // 2]
"""
_app = {}
exec(APP, _app)
agent, customer = _app["answer"], _app["user"]


@pytest.fixture
def lead(tmp_path):
    """The evaluation of one scenario, and its first run."""

    def lead(user, target=agent, case=(), **settings):
        result = evaluate(target, [CASE | dict(case)], user=user, folder=tmp_path, **settings)
        return result, next(result.runs(), None)

    return lead


def queries(run):
    return [turn.query for turn in run.turns or [run]]


async def async_customer(scenario, history):
    return customer(scenario, history)


@pytest.mark.parametrize(
    "user",
    [
        customer,
        async_customer,
        lambda scenario, history: async_customer(scenario, history),
        ScriptedModel(["I want a refund", "Order 7", "[DONE]"]),
        lambda: ScriptedModel(["I want a refund", "Order 7", " [DONE]\n"]),
    ],
)
def test_a_user_leads_until_it_is_done(lead, user):
    result, run = lead(user, repeats=3)
    assert result.passed
    assert queries(run) == ["I want a refund", "Order 7"]
    assert run.metadata["conversation_ended"] == "done"


def test_words_beside_the_end_mark_still_reach_the_target(lead):
    result, run = lead(ScriptedModel(["Refund", "Yes, order 7. [DONE]"]))
    assert result.passed
    assert queries(run) == ["Refund", "Yes, order 7."]


@pytest.mark.parametrize(("case", "turns"), [({"max_turns": 3}, 3), ({}, 10)])
def test_max_turns_ends_it_and_the_run_is_scored_as_it_stands(lead, case, turns):
    result, run = lead(lambda scenario, history: "Hello?", case=case)
    assert result.verdict == "fail"
    assert (len(run.turns), run.metadata["conversation_ended"]) == (turns, "max_turns")


def test_a_query_opens_the_conversation(lead):
    assert queries(lead(customer, case={"query": "Money back"})[1]) == ["Money back", "Order 7"]


def test_scripted_turns_need_no_user(lead):
    result, run = lead(None, case={"turns": ["Hi", "Order 7"]})
    assert result.passed
    assert queries(run) == ["Hi", "Order 7"]


def test_each_side_sees_only_what_it_should(lead):
    user, seen = ScriptedModel(["Refund", "Order 7", "[DONE]"]), []

    def target(query, history, **inputs):
        seen.append((query, history, inputs))
        return {**agent(query, history), "tool_calls": [{"name": "hidden_tool"}]}

    lead(user, target, {"forbidden_facts": "hidden_fact", "inputs": {"key": "hidden_input"}})
    assert "hidden" not in repr(user.requests)
    assert CASE["scenario"] in user.requests[0].system
    assert CASE["scenario"] not in repr(seen)
    assert [(message.role, message.text) for message in user.requests[1].messages[1:]] == [
        ("assistant", "Refund"),
        ("user", "Which order?"),
    ]


async def hangs(scenario, history):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("user", "error"),
    [
        (lambda scenario, history: 1 / 0, "raised ZeroDivisionError"),
        (lambda scenario, history: sys.exit(), "raised SystemExit"),
        (lambda scenario, history: None, "before saying anything"),
        (lambda scenario, history: " ", "returned blank text"),
        (lambda scenario, history: {"text": "Hi"}, "returned dict"),
        (hangs, "timed out"),
        (ScriptedModel(["Order 7", ModelError("down")]), "got no reply: down"),
        (ScriptedModel(["Hi", Reply("No", refusal="No")]), "refusal"),
        (ScriptedModel([Reply("Order 7", stop_reason="max_tokens")]), "max_output_tokens"),
        (ScriptedModel([""]), "empty"),
    ],
)
def test_the_users_failure_is_an_error_and_never_the_agents(lead, user, error):
    result, run = lead(user, timeout=0.2 if user is hangs else 60)
    assert (result.verdict, result.counts.failed, result.counts.errors) == ("broken", 0, 1)
    assert run.error.startswith("the simulated user")
    assert error in run.error


def test_a_fatal_failure_of_the_user_stops_the_suite(lead):
    user = ScriptedModel([FatalModelError("key refused")])
    result, _ = lead(user, repeats=5, concurrency=1)
    assert (result.verdict, len(user.requests)) == ("broken", 1)
    assert "the simulated user got no reply: key refused" in " ".join(result.reasons)


def test_the_targets_crash_ends_the_conversation(lead):
    user = ScriptedModel(["Hi", "Hi"])
    assert "the target raised" in lead(user, lambda query: 1 / 0)[1].error
    assert len(user.requests) == 1


def test_the_users_calls_count_against_the_budget_but_not_in_the_metrics(lead):
    dear = Reply(call=ModelCall(input_tokens=9000, cost=1.0))
    user = ScriptedModel([replace(dear, text="Order 7"), replace(dear, text="[DONE]")])
    result, _ = lead(user, repeats=5, concurrency=1, budget={"cost": 3})
    assert (result.verdict, result.cases[0].attempts) == ("broken", 2)
    assert result.metrics["cost"].value == pytest.approx(0.01)
    assert result.metrics["input_tokens"].value == 50


def test_the_users_time_is_not_the_agents(lead):
    async def slow(scenario, history):
        await asyncio.sleep(0.01)
        return customer(scenario, history)

    _, run = lead(slow)
    assert run.latency == sum(turn.latency for turn in run.turns)


def test_a_fixture_spans_the_whole_conversation(lead):
    heard = []

    def fixture():
        heard.clear()
        yield heard

    def target(query):
        heard.append(query)
        return "refunded"

    assert lead(customer, target, fixture=fixture)[1].state == ["I want a refund", "Order 7"]


@pytest.mark.slow
def test_a_command_can_be_led_too(lead):
    code = "import json, sys; print('refunded', len(json.load(sys.stdin)['history']))"
    _, run = lead(customer, {"command": [sys.executable, "-c", code]})
    assert [turn.answer for turn in run.turns] == ["refunded 0", "refunded 2"]


@pytest.mark.parametrize(
    ("user", "message"),
    [
        (None, "case 'refund' is a scenario"),
        (lambda query: "Hi", "scenario, history"),
        ({"model": "openai:x", "temprature": 1}, "Did you mean 'temperature'"),
        (3, "expected"),
    ],
)
def test_a_missing_or_unfit_user_is_refused_before_any_run(tmp_path, user, message):
    called = []
    cases = [{"query": "Hi", "expected_facts": "x"}, CASE]
    with pytest.raises(InputError, match=message):
        evaluate(lambda query: called.append(query), cases, user=user, folder=tmp_path)
    assert not called


def test_a_hosted_user_through_the_command(project):
    replies = [Failure(429)] * 2 + [Says(text, model="user-1") for text in ("Order 7", "[DONE]")]

    with Provider("openai", replies) as provider:
        user = json.dumps(provider.spec(api_key="${USER_KEY}"))
        project.suite(APP, [CASE], f"user: {user}\nbudget: {{cost: 5}}")
        code, document = project.json("run", env={"USER_KEY": KEY})
    assert (code, document["cases"][0]["attempts"], len(provider.requests)) == (0, 1, 4)
    assert document["models"] == [{"name": "agent-1", "runs": 1, "stand_in": False}]
    assert document["user_models"] == [{"name": "user-1", "runs": 1, "stand_in": False}]
    assert "the cost of 1 of 1 runs is unknown" in document["warnings"][0]
    assert KEY not in project.stored()
    # Scoring again needs neither the user nor its key.
    code, again = project.json("score", document["results"], "--suite", "goldgate.yaml")
    assert (code, again["user_models"]) == (0, document["user_models"])


def test_reports_name_the_models_and_label_a_stand_in(project):
    app = APP.replace("agent-1", "stand-in:planner")
    app += "from goldgate.models import ScriptedModel\nscript = ScriptedModel(['Order 7'])\n"
    project.suite(app, [CASE | {"max_turns": 1}], "user: app:script")
    scorecard = project.run("run", "--markdown", "report.md").stdout
    assert "Model: planner [a stand-in, not a real model] in 1 run" in scorecard
    assert "Simulated user: scripted [a stand-in, not a real model] in 1 run" in scorecard
    assert "not a real model" in (project.folder / "report.md").read_text()
    shown = project.run("show", *project.folder.glob(".goldgate/results/*.jsonl")).stdout
    assert "planner [a stand-in, not a real model]" in shown
    assert "max_turns was reached" in shown


def test_resuming_with_another_user_is_refused(project):
    project.suite(APP, [CASE], "user: app:user\nrepeats: 3\nbudget: {runs: 1}")
    assert project.run("run").returncode == 3
    project.suite(APP.replace("I want", "Give me"), [CASE], "user: app:user\nrepeats: 3")
    refused = project.run("run", "--resume")
    assert (refused.returncode, "(its user)" in refused.stderr) == (2, True)
    project.write("app.py", APP)
    assert project.run("run", "--resume").returncode == 0
