import json
from pathlib import Path

import pytest

from tests.project import echo_cases

STORED = Path(__file__).parents[1] / "compatibility" / "stored"


def transcript(query, answer):
    return [{"role": "user", "content": query}, {"role": "assistant", "content": answer}]


def test_the_airline_file_gives_the_published_pass_k(project, public_data):
    _, document = project.json("score", public_data / "tau-bench/gpt-4o-airline.json")
    found = [document["metrics"][f"pass^{k}"]["value"] for k in (1, 2, 3, 4)]
    assert found == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=0.0005)
    assert "tool_selection" in document["metrics"]


def test_compare_finds_the_retail_regressions(project, public_data):
    files = [public_data / f"tau-bench/{model}-retail.json" for model in ("gpt-4o", "gpt-4o-mini")]
    code, document = project.json("compare", *files)
    assert (code, len(document["regressed"]), len(document["improved"])) == (1, 30, 7)
    assert document["p_value"] == pytest.approx(0.000191, rel=0.01)


def test_runs_are_matched_by_query_and_a_case_with_no_run_is_an_error(project):
    project.write("golden.json", json.dumps(echo_cases(3)))
    runs = [transcript(" Word0", "word0"), transcript("word1", "word1"), transcript("other", "x")]
    project.write("chat.json", json.dumps(runs))
    code, document = project.json("score", "chat.json", "--cases", "golden.json")
    assert (code, [case["status"] for case in document["cases"]]) == (3, ["pass", "pass", "error"])
    assert "match no chosen case" in " ".join(document["warnings"])


def test_with_no_cases_only_explicit_limits_can_fail(project):
    call = {"name": "f", "args": {}}
    project.write(
        "runs.json", json.dumps([{"query": "q", "answer": "a", "tool_calls": [call] * 4}])
    )
    code, document = project.json("score", "runs.json")
    assert (code, "pass_rate" in document["metrics"]) == (0, False)
    project.write("suite.yaml", "gate: {ceilings: {loop_rate: 0.1}}")
    assert project.run("score", "runs.json", "--suite", "suite.yaml").returncode == 1
    project.write("suite.yaml", "gate: {floors: {pass_rate: 0.9}}")
    assert project.run("score", "runs.json", "--suite", "suite.yaml").returncode == 2


def test_own_results_keep_their_scores_or_are_rescored_without_the_target(project):
    project.suite("def answer(query): return query", echo_cases(2))
    _, ran = project.json("run", "--repeats", "2")
    (project.folder / "app.py").unlink()
    code, again = project.json("score", ran["results"])
    assert (code, again["metrics"]) == (0, ran["metrics"])
    project.write("golden.json", json.dumps(echo_cases(2, forbidden_facts="word1")))
    code, again = project.json("score", ran["results"], "--suite", "goldgate.yaml")
    assert (code, again["counts"]["failed"]) == (1, 1)


def test_results_of_format_1_open_whole_and_a_newer_format_is_refused(project):
    code, document = project.json("score", STORED / "results-1.jsonl")
    assert (code, document["counts"]["passed"]) == (0, 6)
    runs = project.json("show", STORED / "results-1.jsonl", "order-cancel")[1]
    assert [call["name"] for call in runs[0]["tool_calls"]] == ["get_order", "cancel_order"]
    newer = (STORED / "results-1.jsonl").read_text().replace('"version": 1', '"version": 99')
    done = project.run("score", project.write("newer.jsonl", newer))
    assert (done.returncode, "Upgrade" in done.stderr) == (2, True)


def test_the_users_cases_outrank_a_recorded_reward(project):
    project.write("golden.json", json.dumps(echo_cases(1)))
    project.write("runs.csv", "id,answer,reward\nc0,wrong,1\n")
    assert project.run("score", "runs.csv", "--cases", "golden.json").returncode == 1
