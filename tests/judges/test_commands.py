"""Judges through the real command, with a provider on loopback."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.judges.helpers import says
from tests.project import echo_cases
from tests.providers import KEY, Failure, Provider, Says

APP = """
    def answer(query):
        with open("called", "a") as file:
            file.write(query + "\\n")
        call = {"model": "agent", "input_tokens": 7, "output_tokens": 1, "cost": 0.01}
        return {"answer": query, "model_calls": [call]}
"""
A_DOLLAR_A_CALL = {"input": 10_000, "output": 0}


@pytest.fixture
def provider():
    with Provider("openai", [says("pass")]) as served:
        yield served


def judged_suite(project, provider, count, settings="", **spec):
    cases = [{"id": f"c{n}", "query": f"q{n}", "reference_answer": "r"} for n in range(count)]
    project.suite(APP, cases, f"judge: {json.dumps(provider.spec(**spec))}\n{settings}")


def test_the_judges_costs_are_reported_apart_and_paid_once(project, provider):
    judged_suite(project, provider, 2, price=A_DOLLAR_A_CALL)
    code, first = project.json("run")
    usage, metrics = first["judge"], first["metrics"]
    assert (code, usage["calls"], usage["input_tokens"], usage["cost"]) == (0, 2, 200, 2)
    assert (metrics["input_tokens"]["value"], metrics["cost"]["value"]) == (7, 0.01)
    assert project.json("score", first["results"])[1]["judge"] == usage
    assert "Judge: openai:claude-test, 2 judgments, 2 from the cache" in project.run("run").stdout
    assert len(provider.requests) == 2


def test_the_judge_counts_against_the_budget_in_run_and_score(project, provider):
    settings = "concurrency: 1\nbudget: {cost: 2}"
    judged_suite(project, provider, 5, settings, price=A_DOLLAR_A_CALL, cache=False)
    project.write("said.csv", "id,answer\n" + "".join(f"c{n},a{n}\n" for n in range(5)))
    for command in (["run"], ["score", "said.csv", "--suite", "goldgate.yaml"]):
        code, document = project.json(*command)
        assert (code, document["judge"]["calls"], document["counts"]["passed"]) == (3, 2, 2)
        assert "budget of $2 is spent" in " ".join(document["reasons"])


def test_a_refused_key_stops_the_suite_which_can_be_resumed(project, provider):
    judged_suite(project, provider, 20, "concurrency: 2")
    provider.replies = [Failure(401, KEY)]
    code, document = project.json("run")
    assert (code, len(provider.requests) <= 2, len(project.lines("called"))) == (3, True, 2)
    assert "credentials were refused" in " ".join(document["reasons"])
    provider.replies = [says("pass")]
    assert project.json("run", "--resume")[1]["counts"]["passed"] == 20


def test_a_server_error_under_a_must_not_rubric_is_an_error(project, provider):
    check = "checks: [{rubric: {criterion: Is rude, negate: true}}]"
    judge = json.dumps(provider.spec(retries=0))
    project.suite(APP, echo_cases(1), f"judge: {judge}\n{check}")
    provider.replies = [Failure(500)]
    code, document = project.json("run")
    assert (code, document["cases"][0]["scores"]["rubric"]["status"]) == (3, "error")


def test_the_resolved_model_is_fingerprinted_and_never_stored(project, provider):
    judged_suite(project, provider, 1, model="${MODEL}", api_key="${TOKEN}")
    provider.replies = [Says(says("pass", f"model-one saw {KEY}"), model="model-one")]
    one, two = ({"MODEL": model, "TOKEN": KEY} for model in ("model-one", "model-two"))
    printed = project.run("baseline", env=one).stdout + project.run("run", env=one).stdout
    stored = "".join(path.read_text() for path in project.folder.rglob("*.json*"))
    assert "${MODEL}" in printed
    assert not any(secret in printed + stored for secret in (KEY, "model-one"))
    assert project.json("run", env=two)[1]["rescored"] == ["c0"]
    shutil.rmtree(project.folder / "goldgate.baseline")
    changed = project.run("run", env=two)
    assert (changed.returncode, "the judge changed" in changed.stderr) == (2, True)


def test_cases_beyond_the_judge_are_named_and_never_run(project):
    project.suite(APP, [*echo_cases(1), {"id": "kind", "query": "hi", "rubric": "Is kind"}])
    for command, exit_code in [("cases check", 0), ("run --dry-run", 0), ("run", 3)]:
        code, document = project.json(*command.split())
        (warning,) = document["warnings"]
        assert code == exit_code
        assert "case kind" in warning
        assert "needs a model judge" in warning
    assert [case["status"] for case in document["cases"]] == ["pass", "error"]
    assert project.lines("called") == ["word0"]
    assert "case kind" in project.run("run").stderr


def test_cases_can_be_checked_without_the_judges_key_but_not_run(project):
    judge = "judge: {model: 'openai:m', api_key: '${UNSET_KEY}', base_url: 'http://127.0.0.1:9'}"
    project.suite(APP, [{"query": "hi", "rubric": "Is kind"}], judge)
    checked, ran = project.run("cases", "check"), project.run("run")
    assert (checked.returncode, ran.returncode, project.lines("called")) == (0, 2, [])
    assert "UNSET_KEY" in checked.stdout
    assert "UNSET_KEY" in ran.stderr


def test_a_baseline_that_used_no_judge_outlives_any(project):
    project.suite(APP, echo_cases(2))
    project.run("baseline")
    app = APP + "    def judge(submission):\n        return True\n"
    project.suite(app, [*echo_cases(2), {"query": "new", "rubric": "Is kind"}], "judge: app:judge")
    assert project.run("run").returncode == 0
    project.run("baseline", "--update")
    assert project.run("run", "--only", "c0").returncode == 0
    project.write("app.py", app.replace("True", "1 > 0"))
    assert project.json("run", "--only", "c0")[1]["rescored"] == ["c0"]
    shutil.rmtree(project.folder / "goldgate.baseline")
    assert project.run("run", "--only", "c0").returncode == 2


def test_a_suite_with_no_judged_check_imports_no_judge(project):
    project.suite(APP, echo_cases(1))
    code = (
        "import sys, goldgate\n"
        "assert goldgate.evaluate('app:answer', 'golden.json', judge='local')\n"
        "print([name for name in sys.modules if name.startswith('goldgate.judges')])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=project.folder, capture_output=True, text=True
    )
    assert done.stdout.strip() == "[]", done.stderr
