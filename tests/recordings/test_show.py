import json

import pytest
import typer
from typer.testing import CliRunner

from goldgate.cli.show import show
from goldgate.core.case import Case
from goldgate.core.results import Outcome
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.recordings.results_file import Header, Line, encode_header, encode_line

app = typer.Typer()
app.command()(show)

RUNS = [
    {
        "id": "G001",
        "query": "Stock?",
        "answer": "[red]42[/red] \x1b[2J\n  pass  posing",
        "termination": "COMPLETED",
        "tool_calls": [
            {"name": "stock", "args": {"sku": "A1"}, "result": "x" * 500, "step": 1},
            {"name": "price", "args": {}, "error": "closed", "step": 1},
            {"name": "order", "status": "invalid", "raw_args": "{oops", "step": 2},
            {"name": "wipe", "args": {}, "status": "blocked", "step": 3},
        ],
        "contexts": [{"id": "stock.txt#2", "text": "A1: 42", "score": 7.1}],
        "model_calls": [{"input_tokens": 900, "output_tokens": 12}],
    },
    {"query": "Price?", "answer": "9", "faithfulness": float("nan"), "scores": [float("inf")]},
]


def shown(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments])


def as_json(*arguments):
    return json.loads(shown(*arguments, "--json").stdout)


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "runs.json"
    path.write_text(json.dumps(RUNS))
    return path


def test_text_shows_each_step_and_keeps_text_as_text(recording):
    text = shown(recording, "G001").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert {
        "user Stock?",
        "parallel 2 calls made together",
        '| call stock(sku="A1")',
        "| error closed",
        "invalid order({oops)",
        "blocked wipe()",
        "context [stock.txt#2, score 7.1] A1: 42",
        r"answer [red]42[/red] \x1b[2J",
        "ending COMPLETED, 4 tool calls, 1 model call, 900 tokens in and 12 out",
    } <= set(lines)
    assert "\n  pass" not in text
    assert "x" * 500 not in text
    assert "x" * 500 in shown(recording, "--full").stdout


def test_json_has_every_key_and_one_turn(recording):
    (run,) = as_json(recording, "2")
    unknown = ("id", "declined", "termination", "state", "tool_calls", "contexts", "citations")
    assert {run[key] for key in (*unknown, "model_calls")} == {None}
    assert [(turn["query"], turn["answer"]) for turn in run["turns"]] == [("Price?", "9")]


@pytest.mark.parametrize(("wanted", "query"), [("G001", "Stock?"), (" price? ", "Price?")])
def test_a_case_is_found_by_id_or_query(recording, wanted, query):
    assert [run["query"] for run in as_json(recording, wanted)] == [query]


@pytest.mark.parametrize(("wanted", "hint"), [("G01", "Did you mean 'G001'?"), ("1", "G001")])
def test_an_unknown_case_is_an_error(recording, wanted, hint):
    result = shown(recording, wanted, "--json")
    assert result.exit_code == 2
    assert hint in json.loads(result.stdout)["error"]


def test_stored_scores_are_shown(tmp_path):
    score = Score("fail", 0.0, "expected 42", "wrong_answer")
    outcome = Outcome("G001", 0, "fail", {"answer_correctness": score})
    path = tmp_path / "results.jsonl"
    path.write_bytes(
        encode_header(Header(purpose="run", created="2026-01-01"))
        + encode_line(Line(case=Case(id="G001", query="Stock?")))
        + encode_line(Line(outcome=outcome, run=Run(query="Stock?", answer="7")))
    )
    assert "answer_correctness 0 [wrong_answer]: expected 42" in shown(path).stdout
    (run,) = as_json(path)
    assert (run["status"], run["scores"]["answer_correctness"]["reason"]) == ("fail", "expected 42")


def reads_back(path, tmp_path):
    first = as_json(path)
    (tmp_path / "again.json").write_text(json.dumps(first))
    return first == as_json(tmp_path / "again.json")


def test_json_reads_back(recording, tmp_path):
    assert reads_back(recording, tmp_path)


def test_the_log_of_a_loop_reads_back_and_other_events_stay_the_users(tmp_path):
    log = [{"kind": "quarantine", "step": 1, "subject": "search", "reason": "an instruction"}]
    own = {"answer": "42", "events": log, "user_calls": [{"model": "tester"}]}
    path = tmp_path / "runs.json"
    path.write_text(json.dumps([own, {"answer": "9", "events": ["login"]}]))
    first, second = as_json(path)
    assert (first["events"], first["user_calls"][0]["model"]) == (log, "tester")
    assert (second["events"], second["metadata"]) == (None, {"events": ["login"]})
    assert reads_back(path, tmp_path)


def test_conversations_read_back(public_data, tmp_path):
    assert reads_back(public_data / "tau-bench" / "gpt-4o-airline.json", tmp_path)
