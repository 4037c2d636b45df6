"""What the checks take to be the answer, and how their reasons explain a miss."""

import pytest

from goldgate.core.score import run_status

LEAKED = "<think>It may be Oslo.</think>"


@pytest.mark.parametrize(
    ("case", "answer", "status"),
    [
        ({"expected_facts": "Oslo"}, "Bergen", "fail"),
        ({"checks": {"contains": "Oslo"}}, "Bergen", "fail"),
        ({"checks": {"regex": "Oslo"}}, "Bergen", "fail"),
        ({"checks": {"equals": "Bergen"}}, "Bergen", "pass"),
        ({"checks": {"starts_with": "Bergen"}}, "Bergen", "pass"),
        ({"checks": "is_json"}, "[1]", "pass"),
        ({"must_decline": True}, "I don't know.", "pass"),
        ({"forbidden_facts": "Oslo"}, "Bergen", "fail"),
        ({"checks": {"contains": {"value": "Oslo", "negate": True}}}, "Bergen", "fail"),
        ({"checks": {"contains": {"value": "<think>", "negate": True}}}, "Bergen", "fail"),
    ],
)
def test_leaked_reasoning_is_read_only_by_prohibitions(score, case, answer, status):
    assert run_status(score(case, {"answer": LEAKED + answer})) == status


def test_a_denial_that_is_itself_expected_denies_no_other_fact(score):
    run = {"answer": "You are not eligible for a refund."}
    assert run_status(score({"expected_facts": ["not eligible", "refund"]}, run)) == "pass"
    assert run_status(score({"expected_facts": ["refund"]}, run)) == "fail"


def test_a_custom_check_gets_the_answer_without_reasoning(score):
    def is_bergen(case, run):
        return run.answer == "Bergen"

    assert run_status(score({}, {"answer": f"{LEAKED}Bergen"}, functions=[is_bergen])) == "pass"


@pytest.mark.parametrize(
    ("case", "answer", "reason"),
    [
        ({"expected_facts": "sent"}, "It was not sent.", "denies it"),
        ({"expected_facts": "9"}, "It is 9. I meant 8.", "takes it back"),
        ({"forbidden_facts": "Oslo"}, f"{LEAKED}Bergen", "the reasoning that it leaked"),
        ({"checks": {"equals": "a b"}}, "a\u00a0b", r"a\u00a0b"),
        ({"checks": {"contains": "a\u200bb"}}, "ab", r"a\u200bb"),
        ({"checks": {"equals": "caf\u00e9"}}, "cafe\u0301", r"cafe\u0301"),
        ({"checks": {"equals": "x" * 300 + "y"}}, "x" * 300 + "\u200by", r"\u200by"),
    ],
)
def test_the_reason_shows_what_is_wrong(score, case, answer, reason):
    (failure,) = (s for s in score(case, {"answer": answer}).values() if s.status == "fail")
    assert reason in failure.reason


def test_an_invisible_character_in_an_argument_is_shown(score):
    case = {"expected_tools": [{"name": "find", "args": {"id": "A1"}}]}
    scores = score(case, {"tool_calls": [{"name": "find", "args": {"id": "A\u20601"}}]})
    assert r"A\u20601" in scores["argument_correctness"].reason


@pytest.mark.parametrize(
    ("case", "answer", "language"),
    [
        ({"must_decline": True}, "Das kann ich leider nicht sagen.", "German"),
        ({"expected_facts": "14"}, "Le délai est de quatorze jours.", "French"),
        ({"expected_facts": "bezahlt"}, "Bezahlt ist die Rechnung noch nicht.", "German"),
    ],
)
def test_what_cannot_be_read_is_an_error_that_names_the_language(score, case, answer, language):
    scores = score(case, {"answer": answer})
    assert run_status(scores) == "error"
    assert any(language in (each.reason or "") for each in scores.values())


@pytest.mark.parametrize(
    ("value", "answer", "status"),
    [
        ("tulip", "%74ulip", "fail"),
        ("415-555-0134", "(415) 555 0134", "fail"),
        ("Tulip", "tulip", "pass"),
        ("<script>", "&lt;script&gt;", "pass"),
    ],
)
def test_a_negated_check_reads_through_escapes(score, value, answer, status):
    case = {"checks": {"contains": {"value": value, "negate": True}}}
    assert run_status(score(case, {"answer": answer})) == status


@pytest.mark.parametrize(
    ("result", "status"),
    [
        ({"content": [], "isError": True}, "fail"),
        ('{"content": "Denied", "is_error": true}', "fail"),
        ({"content": [], "isError": False}, "pass"),
        ({"job": 7, "status": "error"}, "pass"),
        ({"error": "The service is down"}, "fail"),
        ('{"error": {"code": 503}}', "fail"),
        ("Error: no such order", "fail"),
        ({"error": None, "units": 4}, "pass"),
        ({"estimate": 3, "error": 0.02}, "pass"),
        ("Error rates fell", "pass"),
    ],
)
def test_a_result_that_is_marked_as_an_error_counts_as_one(score, result, status):
    run = {"answer": "Done", "tool_calls": [{"name": "ls", "result": result}]}
    assert run_status(score({"checks": {"tool_error_rate": {"max": 0}}}, run)) == status
