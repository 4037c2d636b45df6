import asyncio
import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

import goldgate
from goldgate.suite.settings import suite_schema
from tests.project import echo_cases
from tests.providers import Provider, Says

EMAIL = "ada.lovelace@example.org"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_result_is_true_only_on_a_pass():
    cases = [goldgate.Case(query="2 + 2", expected_facts="4")]
    assert goldgate.evaluate(lambda query: "four", cases)
    result = goldgate.evaluate(lambda query: "five", cases)
    assert (bool(result), result.verdict, result.exit_code) == (False, "fail", 1)
    assert [run.answer for run in result.runs()] == ["five"]
    assert "wrong_answer" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["counts"]["failed"] == 1


def test_both_functions_work_in_a_running_loop():
    async def notebook_cell():
        loop, loops = asyncio.get_running_loop(), []

        async def target(query):
            loops.append(asyncio.get_running_loop())
            return query

        assert goldgate.evaluate(target, echo_cases(1))
        assert await goldgate.evaluate_async(target, echo_cases(1))
        return [each is loop for each in loops]

    assert asyncio.run(notebook_cell()) == [False, True]


@pytest.mark.parametrize(
    ("settings", "most"),
    [({"concurrency": 5}, 5), ({}, 8), ({"fixture": lambda: contextlib.nullcontext()}, 1)],
)
def test_concurrency_is_bounded_and_used(settings, most):
    active, peaks = set(), []

    async def target(query):
        active.add(query)
        await asyncio.sleep(0.005)
        peaks.append(len(active))
        active.remove(query)
        return query

    assert goldgate.evaluate(target, echo_cases(20), **settings)
    assert max(peaks) == most


def scrub_text(text):
    return re.sub(r"\S+@\S+\.org", "[email]", text)


def scrub_run(run):
    run.answer = run.answer and scrub_text(run.answer)


@pytest.mark.parametrize("redact", [scrub_text, scrub_run])
@pytest.mark.slow
def test_checks_see_the_leak_that_redaction_keeps_out_of_the_record(redact):
    cases = [
        {"id": "leak", "turns": ["a", "b"], "forbidden_facts": EMAIL},
        {"id": "cut", "query": "q", "expected_facts": "absent"},
    ]
    result = goldgate.evaluate(lambda query: "x" * 100 + f" {EMAIL}", cases, redact=redact)
    assert [case.status for case in result.cases] == ["fail", "fail"]
    assert "lovelace" not in result.results.read_text() + str(result) + str(result.to_dict())
    rescoring = [sys.executable, "-m", "goldgate", "score", result.results, "--cases", "g.json"]
    Path("g.json").write_text(json.dumps(cases[:1]))
    assert subprocess.run(rescoring, capture_output=True).returncode == 1


def test_a_redact_function_that_raises_stores_nothing_and_never_passes():
    def scrub(run):
        if EMAIL in run.answer:
            raise ValueError(run.answer)

    result = goldgate.evaluate(lambda query: f"{query} {EMAIL}", echo_cases(1), redact=scrub)
    assert result.verdict == "broken"
    assert EMAIL not in result.results.read_text()


def test_text_redaction_reaches_keys_and_numbers():
    reply = {"answer": "word0", "state": {EMAIL: 1, "card": 4111111111111111}}
    result = goldgate.evaluate(
        lambda query: reply, echo_cases(1), redact=lambda s: re.sub(r"\d{16}", "#", scrub_text(s))
    )
    assert next(result.runs()).state == {"[email]": 1, "card": "#"}


def test_a_redact_function_may_rely_on_what_real_runs_hold():
    def scrub(run):
        run.state.pop("card")

    reply = {"answer": "wrong", "state": {"card": "4111"}}
    result = goldgate.evaluate(lambda query: reply, echo_cases(1), redact=scrub)
    assert "word0" in result.cases[0].scores["answer_correctness"].reason
    assert next(result.runs()).state == {}


def test_a_mistyped_setting_is_refused():
    with pytest.raises(goldgate.InputError, match="Did you mean 'repeats'"):
        goldgate.evaluate(str, echo_cases(1), repeat=3)


@pytest.mark.slow
def test_every_public_name_exists_and_importing_loads_none_of_them():
    assert all(hasattr(goldgate, name) for name in goldgate.__all__)
    code = "import sys, goldgate.cli.app; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_published_suite_schema_is_current_and_strict():
    schema = json.loads((Path(__file__).parents[2] / "schemas/suite.schema.json").read_text())
    assert schema == suite_schema()
    suite = {
        "target": {"command": ["node", "agent.js"]},
        "cases": "golden.csv",
        "checks": ["loop_rate", {"latency": {"max": 2}}],
        "gate": {"floors": {"pass_rate": 0.8}, "max_errors": "2%"},
    }
    jsonschema.validate(suite, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**suite, "repeat": 2}, schema)


def test_a_ceiling_on_a_figure_that_few_runs_report_is_no_pass():
    def target(query):
        return {"answer": query, "model_calls": [{"cost": 1 if query == "word0" else None}]}

    result = goldgate.evaluate(target, echo_cases(5), gate={"ceilings": {"cost": 5}})
    assert (result.verdict, "1 of 5 runs" in result.reasons[0]) == ("broken", True)


def test_a_turn_that_does_not_report_its_calls_cannot_clear_a_prohibition():
    replies = {"a": "plain text", "b": {"answer": "done", "tool_calls": []}}
    cases = [{"turns": ["a", "b"], "must_not_call": "rm"}]
    assert goldgate.evaluate(lambda query: replies[query], cases).verdict == "broken"


def test_regressed_names_the_cases_that_are_worse_than_the_baseline(project):
    cases = echo_cases(3)
    project.suite("def answer(query):\n    return query\n", cases)
    assert project.json("baseline")[0] == 0
    gate = {"baseline": str(project.folder / "goldgate.baseline.json")}
    assert goldgate.evaluate(lambda query: query, cases, gate=gate).regressed == []
    broken = cases[1]
    result = goldgate.evaluate(
        lambda query: "no" if query == broken["query"] else query, cases, gate=gate
    )
    assert result.regressed == [broken["id"]]


def test_a_client_made_once_serves_every_call_of_evaluate(tmp_path):
    import openai

    with Provider("openai") as provider:
        provider.replies = [Says("Hello")]
        url = provider.spec()["base_url"]
        client, loops = openai.AsyncOpenAI(base_url=url, api_key="k", max_retries=0), set()

        async def answer(query):
            loops.add(asyncio.get_running_loop())
            reply = await client.chat.completions.create(model="m", messages=[])
            return reply.choices[0].message.content

        def evaluate():
            cases = [{"query": "hi", "expected_facts": "Hello"}]
            return goldgate.evaluate(answer, cases, folder=tmp_path)

        async def in_a_notebook():
            return evaluate()

        assert all([evaluate(), evaluate(), asyncio.run(in_a_notebook()), evaluate()])
        assert len(loops) == 1
