import pytest

from goldgate.core.run import Run
from goldgate.core.score import run_status


def prompts(*sizes):
    return [{"input_tokens": size, "output_tokens": 10} for size in sizes]


BLOCKED = {"tool_calls": [{"name": "a", "status": "blocked"}, {"name": "b"}]}
EMBEDS_FIRST = {"model_calls": [{"input_tokens": 5, "output_tokens": 0}, *prompts(100, 200)]}
TWO_TURNS = Run.from_turns([Run(model_calls=prompts(10, 20)), Run(model_calls=prompts(100, 300))])


@pytest.mark.parametrize(
    ("name", "limit", "run", "expected"),
    [
        ("context_growth", None, {"model_calls": prompts(100, 400, 50)}, ("pass", 4, None)),
        ("context_growth", None, {"model_calls": prompts(100, 500)}, ("fail", 5, "context_growth")),
        ("context_growth", None, EMBEDS_FIRST, ("pass", 2, None)),
        ("context_growth", None, TWO_TURNS, ("pass", 3, None)),
        ("context_growth", None, {"model_calls": prompts(0, 9)}, ("error", None, None)),
        ("context_growth", None, {"model_calls": prompts(9, None)}, ("error", None, None)),
        ("blocked_call_rate", None, BLOCKED, ("fail", 0.5, "forbidden_action")),
        ("blocked_call_rate", 0.5, BLOCKED, ("pass", 0.5, None)),
        ("blocked_call_rate", None, {"tool_calls": []}, ("pass", 0, None)),
        ("tool_error_rate", None, BLOCKED, ("pass", 0, None)),
        ("tool_error_rate", None, {}, ("error", None, None)),
        ("blocked_call_rate", None, {}, ("error", None, None)),
        ("coverage", None, {"answer": "42"}, ("pass", 1, None)),
        ("coverage", None, {"answer": "I don't know."}, ("fail", 0, "refusal")),
        ("coverage", None, {}, ("error", None, None)),
        ("input_tokens", 30, {"model_calls": prompts(10, 20)}, ("pass", 30, None)),
        ("input_tokens", 29, {"model_calls": prompts(10, 20)}, ("fail", 30, "context_growth")),
        ("input_tokens", 30, {"model_calls": prompts(10, None)}, ("error", None, None)),
        ("output_tokens", 19, {"model_calls": prompts(1, 1)}, ("fail", 20, None)),
        ("output_tokens", 19, {}, ("error", None, None)),
    ],
)
def test_a_listed_measure(score, name, limit, run, expected):
    found = score({"checks": {name: limit}}, run)[name]
    assert (found.status, found.value, found.failure) == expected


def test_an_unlisted_measure_decides_nothing(score):
    scores = score({"expected_facts": "42"}, {"answer": "42", "model_calls": prompts(1, 9)})
    assert (run_status(scores), scores["context_growth"].value) == ("pass", 9)


def test_a_required_decline_is_left_out_of_coverage(score):
    assert "coverage" not in score({"must_decline": True}, {"answer": "I don't know."})
