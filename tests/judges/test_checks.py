"""Judged checks, as a suite applies them."""

import json

import pytest

from goldgate import Case, InputError, Run, evaluate
from goldgate.checks.judge_submissions import submission_for
from goldgate.judges import Claim, Judgment, load_judge
from goldgate.models import ModelError, ScriptedModel
from tests.judges.helpers import data_of, finds, says


@pytest.fixture
def scored(tmp_path):
    def score(reply, case, **settings):
        return evaluate(lambda query: reply, [{"query": "q", **case}], folder=tmp_path, **settings)

    return lambda *args, **settings: score(*args, **settings).cases[0].scores


def never(submission):
    raise AssertionError("the judge was asked")


def test_facts_are_matched_before_the_judge_sees_the_reference(scored):
    case = {"expected_facts": "8", "reference_answer": "eight crates"}
    score = scored("48 crates", case, judge=never)["answer_correctness"]
    assert (score.status, score.judged) == ("fail", None)
    asked = []
    score = scored("8 boxes", case, judge=lambda s: asked.append(s) or 0.2)["answer_correctness"]
    assert (score.status, score.judged, score.value) == ("fail", "fail", 0)
    assert [(s.references, s.expected_facts) for s in asked] == [(("eight crates",), ())]


def test_a_permitted_decline_is_not_judged(scored):
    case = {"reference_answer": "a", "rubric": "b", "may_decline": True, "checks": "faithfulness"}
    scores = scored("I don't know.", case, judge=never)
    assert {scores[n].status for n in ("answer_correctness", "rubric", "faithfulness")} == {"skip"}


@pytest.mark.parametrize(
    ("reply", "status", "judged"),
    [
        (says("pass"), "fail", "pass"),
        (says("fail"), "pass", "fail"),
        (ModelError("HTTP 500"), "error", "error"),
        ("no verdict", "error", "error"),
    ],
)
def test_negation_never_turns_an_error_into_a_pass(scored, reply, status, judged):
    case = {"checks": [{"rubric": {"criterion": "Is rude", "negate": True}}]}
    score = scored("Hi", case, judge=ScriptedModel(lambda request: reply))["rubric"]
    assert (score.status, score.judged) == (status, judged)


def test_one_rubric_filled_with_other_values_is_judged_again(tmp_path):
    model = ScriptedModel(lambda r: says("pass" if "Names Paris {x}" in r.system else "fail"))
    cases = [{"query": "q", "inputs": {"city": city}} for city in ("Paris", "Rome")]
    defaults = {"rubric": "Names {{city}} {x}"}
    done = evaluate(lambda q, city: "Paris", cases, defaults=defaults, judge=model, folder=tmp_path)
    assert [case.status for case in done.cases] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({}, "error"),
        ({"contexts": [{"id": "a#1"}]}, "error"),
        ({"tool_calls": [{"name": "f"}]}, "error"),
        ({"contexts": []}, "fail"),
        ({"contexts": [{"text": ""}]}, "fail"),
        ({"tool_calls": [{"name": "f", "result": "8", "status": "blocked"}]}, "fail"),
    ],
)
def test_unknown_evidence_is_an_error_and_none_is_unfaithful(scored, reply, status):
    run = {"answer": "There are 8.", **reply}
    score = scored(run, {"checks": "faithfulness"}, judge=never)["faithfulness"]
    assert score.status == status
    assert score.failure == "hallucination" or "does not report" in score.reason


def test_the_judge_sees_contexts_and_executed_results():
    calls = [
        {"name": "stock", "args": {"sku": "é1"}, "result": {"units": 0}},
        {"name": "ship", "error": "no such order"},
        {"name": "drop", "result": "refused", "status": "blocked"},
    ]
    run = Run(answer="a", contexts=[{"text": "t", "document": "d"}], tool_calls=calls)
    asked = submission_for("faithfulness", Case(query="q"), run)
    assert asked.contexts == ("t", '{"units": 0}', "no such order")
    assert asked.origins == ("d", 'stock({"sku": "é1"})', "ship()")


def test_a_threshold_decides_faithfulness_and_the_claims_are_kept(scored):
    model = ScriptedModel([finds("supported", "unsupported")])
    run = {"answer": "It is red. It is big.", "contexts": [{"text": "It is red."}]}
    scores = scored(run, {"checks": ["faithfulness", {"faithfulness": 0.5}]}, judge=model)
    strict, lenient = scores["faithfulness"], scores["faithfulness#2"]
    assert (strict.status, strict.failure, strict.value) == ("fail", "hallucination", 0.5)
    assert (lenient.status, lenient.judged) == ("pass", "fail")
    assert strict.details["claims"][1] == {
        "text": "claim 2",
        "supported": False,
        "reason": "checked 2",
    }


def test_faithfulness_is_the_share_of_claims_whatever_the_judges_scale(scored):
    judgment = Judgment(True, 0.6, "", (Claim("It is red.", True),))
    run = {"answer": "It is red.", "contexts": [{"text": "It is red."}]}
    score = scored(run, {"checks": {"faithfulness": 0.9}}, judge=lambda s: judgment)["faithfulness"]
    assert (score.status, score.value, score.details["score"]) == ("pass", 1, 0.6)


def test_turns_are_judged_and_a_last_decline_excuses_no_earlier_claim(tmp_path):
    replies = {
        "a": {"answer": "Leave is 9 days.", "contexts": [{"text": "Leave is 8 days."}]},
        "b": "I don't know.",
    }
    case = {"turns": [{"query": "a", "reference_answer": "8"}, "b"], "checks": "faithfulness"}
    asked = []
    done = evaluate(
        lambda q: replies[q], [case], judge=lambda s: asked.append(s) or 0, folder=tmp_path
    )
    scores = done.cases[0].scores
    assert scores["answer_correctness"].reason.startswith("turn 1:")
    assert scores["answer_correctness"].judged == scores["faithfulness"].judged == "fail"
    assert [each.answer for each in asked] == ["Leave is 9 days."] * 2


def test_a_custom_rubric_is_listed_under_its_name(scored, tmp_path):
    (tmp_path / "tone.md").write_text("---\ncontexts: true\n---\nPass a calm answer.")
    model = ScriptedModel([says("fail", "it shouts")])
    judge = {"model": model, "rubrics": {"tone": "tone.md"}}
    run = {"answer": "NO", "contexts": [{"text": "Stay calm."}]}
    assert scored(run, {}, checks=["tone"], judge=judge)["tone"].reason == "it shouts"
    assert data_of(model.requests[0])["contexts"] == ["Stay calm."]
    assert scored("NO", {}, checks=["tone"], judge=judge)["tone"].status == "error"
    with pytest.raises(InputError, match="Did you mean 'tone'"):
        scored(run, {}, checks=["tones"], judge=judge)
    with pytest.raises(InputError, match="built-in check"):
        scored(run, {}, checks=["tone"], judge=judge | {"rubrics": {"latency": "tone.md"}})


def test_repeats_call_the_target_each_time_and_the_judge_once(tmp_path):
    calls, model = [], ScriptedModel([says("pass")])
    cases = [{"query": "q", "reference_answer": "a"}]
    done = evaluate(
        lambda q: calls.append(q) or "a", cases, judge=model, repeats=3, folder=tmp_path
    )
    usage = done.to_dict()["judge"]
    assert (len(calls), usage["judgments"], usage["cache_hits"], usage["calls"]) == (3, 3, 2, 1)
    assert "a stand-in, not a real model" in str(done)


def test_a_judge_that_raises_breaks_the_suite(tmp_path):
    cases = [{"query": str(n), "reference_answer": "a"} for n in range(4)]
    done = evaluate(lambda q: q, cases, judge=lambda s: s.answer == "0" or 1 / 0, folder=tmp_path)
    assert (done.verdict, done.counts.passed, done.counts.errors) == ("broken", 1, 3)


def scrub_text(text):
    return text.replace("zoe.quartz@example.org", "[email]").replace("Vault 7731", "[place]")


def scrub_run(run):
    run.answer, run.contexts = scrub_text(run.answer), []


@pytest.mark.parametrize("redact", [scrub_text, scrub_run])
def test_redaction_asks_no_judge_again_and_leaves_nothing_behind(tmp_path, redact):
    asked = []

    def judge(submission):
        asked.append(submission.answer)
        claim = Claim(submission.answer, False, f"the context says {submission.contexts[0]}")
        return Judgment(False, 0.0, f"it invents {submission.answer[:14]}…", (claim,))

    judge.fingerprint = "1"
    run = {"answer": "Mail zoe.quartz@example.org", "contexts": [{"text": "Vault 7731"}]}
    cases = [{"query": "q", "expected_facts": "absent", "checks": "faithfulness"}]
    for given in (load_judge(judge, tmp_path), judge):
        done = evaluate(lambda q: run, cases, judge=given, redact=redact, folder=tmp_path)
        assert done.cases[0].scores["faithfulness"].reason.startswith("it invents Mail")
    assert asked == [run["answer"]]
    stored = [path.read_text() for path in tmp_path.rglob("*.json*")]
    assert len(stored) == 3
    for text in [*stored, json.dumps(done.to_dict()), str(done)]:
        assert not any(secret in text for secret in ("zoe", "quart", "Vault 7731"))
