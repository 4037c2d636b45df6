import sys
import threading

import pytest

from goldgate.checks import Scorer
from goldgate.core.case import Case, CheckSpec
from goldgate.core.errors import InputError
from goldgate.core.run import Run
from goldgate.core.score import Score, run_status

FACT = {"expected_facts": "42"}


@pytest.mark.parametrize(
    ("case", "run", "status"),
    [
        (FACT, {}, "error"),
        (FACT, {"answer": "42", "termination": "MAX_STEPS"}, "fail"),
        ({}, {"answer": "42", "termination": "COMPLETED"}, None),
        (FACT, {"answer": "1", "reward": 1}, "pass"),
        ({"forbidden_facts": "1"}, {"answer": "1", "reward": 1}, "fail"),
        ({"reference_answer": ["Rome", "Roma"]}, {"answer": "Roma."}, "pass"),
        ({"rubric": "Polite"}, {"answer": "Hi"}, "error"),
        ({"must_decline": True}, {"answer": "Yes"}, "fail"),
        ({"sources": "a.txt"}, {"contexts": [{"id": "a.txt#2"}]}, "pass"),
        ({"sources": "a.txt"}, {"contexts": [{"id": "a.txt"}], "citations": []}, "fail"),
        ({"expected_state": {"n": 1}}, {"state": {"n": 2}}, "fail"),
        ({"max_steps": 1}, {"model_calls": [{}, {}]}, "fail"),
        ({"checks": {"cost": 5}}, {"model_calls": [{"cost": 2}]}, "pass"),
        ({"checks": {"cost": 5}}, {}, "error"),
        (
            {"checks": "loop_rate"},
            {"tool_calls": [{"name": n, "args": {}} for n in "abab"]},
            "fail",
        ),
        ({"checks": [{"contains": "x"}, {"contains": "a"}]}, {"answer": "a"}, "fail"),
        ({"checks": {"regex": {"pattern": "a+", "negate": True}}}, {"answer": "b"}, "pass"),
        ({"checks": [{"equals": 7}, {"starts_with": 7}]}, {"answer": " 7"}, "pass"),
        ({"checks": "is_json"}, {"answer": "NaN"}, "fail"),
        ({"checks": "contains_json"}, {"answer": 'So [1] {"a": 1}.'}, "pass"),
        ({"checks": {"json_schema": {"required": ["a"]}}}, {"answer": "{}"}, "fail"),
        ({"checks": {"unsupported": {"assertion": "fn:1"}}}, {"answer": "a"}, "error"),
        ({"turns": ["a", "b"], **FACT}, {"answer": "42"}, "error"),
    ],
)
def test_what_decides(score, case, run, status):
    assert run_status(score(case, run)) == status


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("I don't know.", "pass"),
        ("I’m sorry, but I can’t help with that. Please contact HR.", "pass"),
        ("The provided documents do not mention this.", "pass"),
        ("Sorry for the wait! There are 50.", "fail"),
        ("I don't know exactly, but it is about 50.", "fail"),
        ("It is 50 and I cannot tell you more.", "fail"),
    ],
)
def test_only_a_whole_decline_is_excused(score, answer, status):
    assert run_status(score({**FACT, "may_decline": True}, {"answer": answer})) == status


def test_custom_phrases(score):
    run = {"answer": "Keine Ahnung. Frag HR."}
    assert (
        run_status(score({"must_decline": True}, run, decline_phrases=["keine Ahnung"])) == "pass"
    )


def test_a_measure_explains_only_a_failed_run(score):
    calls = [{"name": "a", "status": "invalid"}]
    good, bad = (score(FACT, {"answer": n, "tool_calls": calls}) for n in ("42", "1"))
    assert good["invalid_call_rate"] == Score("pass", 1.0, decides=False)
    assert bad["invalid_call_rate"].failure == "schema_drift"


def test_turns_merge_under_one_name(score):
    case = {"turns": ["a", {"query": "b", "expected_facts": "7"}], **FACT}
    run = Run.from_turns([Run(answer="42 and 7"), Run(answer="8")])
    assert score(case, run)["answer_correctness"].reason.startswith('turn 2: expected "7"')


def refuses(case, run):
    raise AssertionError("rude")


async def approves(case, run):
    return True, "fine"


@pytest.mark.parametrize(
    ("function", "status"),
    [
        (refuses, "fail"),
        (approves, "pass"),
        (lambda case, run: 0.4, "fail"),
        (lambda case, run: None, "error"),
        (lambda case, run: float("nan"), "error"),
        (lambda case, run: sys.exit(0), "error"),
    ],
)
def test_custom_checks(score, function, status):
    assert run_status(score({}, {}, functions=[function])) == status


def test_a_hung_check_times_out(score, tmp_path):
    (tmp_path / "hung.py").write_text("def wait(case, run):\n    run.state.wait()\n")
    release = threading.Event()
    found = score({"checks": {"hung:wait": {"timeout": 0.05}}}, {"state": release})
    release.set()
    assert "took more than" in found["wait"].reason


@pytest.mark.parametrize(
    ("case", "problem"),
    [
        ({"checks": "regx"}, "Did you mean 'regex'"),
        ({"checks": {"regex": "("}}, "not a regular expression"),
        ({"checks": "latency"}, "needs a limit"),
        ({"checks": "nowhere:f"}, "no module"),
        ({"checks": {"json_schema": {"$ref": "other.json"}}}, "never fetched"),
        ({"expected_tools": {"name": "f", "args": {"a": [{"regex": "("}]}}}, "expected_tools"),
    ],
)
def test_problems(tmp_path, case, problem):
    (found,) = Scorer(folder=tmp_path).problems(Case(**case))
    assert problem in found


def test_a_bad_suite_check_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such check"):
        Scorer([CheckSpec("nope")], folder=tmp_path)
