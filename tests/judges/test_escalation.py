"""Unsure judgments, and their escalation to a second judge, through the real command."""

import json

import pytest

from goldgate import InputError
from goldgate.judges import JudgeError, Judgment, load_judge
from goldgate.judges.offline_rag import OfflineJudge, Support
from tests.judges.helpers import always, ask, says
from tests.providers import KEY, Failure, Provider

APP = """
    from goldgate.judges import Judgment

    def answer(query):
        return query

    def first(submission):
        sure = "maybe" not in submission.answer
        passed = "wrong" not in submission.answer
        return Judgment(passed, float(passed), "read", confidence=0.99 if sure else 0.6, sure=sure)
"""
A_DOLLAR_A_CALL = {"input": 10_000, "output": 0}


@pytest.fixture
def provider():
    with Provider("openai", [says("pass", score=0.9)]) as served:
        yield served


def suite(project, answers, second=None, settings=""):
    cases = [{"id": text, "query": text, "reference_answer": "r"} for text in answers]
    judge = {"model": "app:first", **({"escalate": second} if second else {})}
    project.suite(APP, cases, f"judge: {json.dumps(judge)}\n{settings}")


def scores(document, name="answer_correctness"):
    return {case["id"]: case["scores"][name] for case in document["cases"]}


def test_how_sure_a_judgment_is_reaches_the_verdict_and_the_stored_results(project):
    suite(project, ["right", "maybe-wrong"])
    _, document = project.json("run")
    for each in (document, project.json("score", document["results"])[1]):
        found = {key: (s["confidence"], s["sure"]) for key, s in scores(each).items()}
        assert found == {"right": (0.99, True), "maybe-wrong": (0.6, False)}
        assert each["judge"]["unsure"] == each["calibration"][0]["unsure"] == 1
    printed = project.run("run").stdout
    assert "2 judgments, 1 unsure" in printed
    assert "answer_correctness (unsure)" in printed


def test_a_block_by_an_uncalibrated_judge_warns_until_it_is_calibrated(project):
    suite(project, ["right", "wrong"])
    code, document = project.json("run")
    assert (code, ["never calibrated" in each for each in document["warnings"]]) == (1, [True])
    project.write("labels.csv", "query,reference,answer,label\nq,r,right,pass\nq,r,wrong,fail\n")
    assert project.json("calibrate", "labels.csv")[1]["saved"]
    code, document = project.json("run")
    assert (code, document["warnings"]) == (1, [])


def test_a_block_that_needs_no_judge_does_not_warn_of_it(project):
    cases = [
        {"id": "judged", "query": "right", "reference_answer": "r"},
        {
            "id": "leak",
            "query": "wrong secret",
            "reference_answer": "r",
            "forbidden_facts": "secret",
        },
    ]
    project.suite(APP, cases, "judge: app:first")
    code, document = project.json("run")
    assert (code, document["warnings"]) == (1, [])


def test_only_unsure_judgments_are_escalated_and_each_is_paid_for_once(project, provider):
    suite(project, ["right", "wrong", "maybe-wrong"], provider.spec(price=A_DOLLAR_A_CALL))
    _, document = project.json("run")
    found = scores(document)
    assert [each["status"] for each in found.values()] == ["pass", "fail", "pass"]
    assert found["maybe-wrong"]["details"]["escalated"]
    assert found["maybe-wrong"]["confidence"] == 0.9
    usage = document["judge"]
    assert [usage[key] for key in ("judgments", "escalated", "unsure", "cost")] == [3, 1, 0, 1]
    app = project.folder / "app.py"
    app.write_text(app.read_text().replace("0.99", "0.98"))  # Another first judge.
    usage = project.json("run")[1]["judge"]
    assert (usage["escalated"], usage["cache_hits"], len(provider.requests)) == (1, 1, 1)


@pytest.mark.parametrize("reply", [Failure(500), Failure(401, KEY), "no verdict"])
def test_an_error_of_the_second_judge_is_never_the_first_ones_pass(project, provider, reply):
    suite(project, ["maybe-right"], provider.spec(retries=0))
    provider.replies = [reply]
    code, document = project.json("run")
    assert (code, document["counts"]["passed"]) == (3, 0)


def test_the_second_judge_counts_against_the_budget(project, provider):
    answers = [f"maybe-{number}" for number in range(5)]
    settings = "concurrency: 1\nbudget: {cost: 2}"
    suite(project, answers, provider.spec(price=A_DOLLAR_A_CALL), settings)
    code, document = project.json("run")
    assert (code, len(provider.requests), document["counts"]["passed"]) == (3, 2, 2)


def test_what_the_second_judge_says_is_scrubbed_before_it_is_cached(project, provider):
    suite(project, ["maybe"], provider.spec(api_key="${TOKEN}"))
    provider.replies = [says("pass", f"it saw {KEY}")]
    assert project.json("run", env={"TOKEN": KEY})[0] == 0
    (entry,) = project.folder.glob(".goldgate/judgments/*/*.json")
    assert "it saw ${TOKEN}" in entry.read_text()


def test_rules_leave_rubrics_to_the_second_judge_with_the_settings_beside_them(project, provider):
    spec = provider.spec()
    judge = {**spec, "model": "rules", "escalate": spec["model"]}
    cases = [{"query": "Paris", "reference_answer": "Paris", "rubric": "Is kind"}]
    project.suite(APP, cases, f"judge: {json.dumps(judge)}")
    code, document = project.json("run")
    assert (code, document["judge"]["name"]) == (0, "rules then openai:claude-test")
    assert "Is kind" in json.dumps(provider.requests[0])


def test_the_fingerprint_covers_both_judges(tmp_path):
    def of(first, reply):
        return load_judge({"model": first, "escalate": reply}, tmp_path).fingerprint

    strict = always(says("pass"), rubrics={"answer_correctness": "strict"})
    found = {of("rules", always(says("pass"))), of("rules", strict), of(lambda s: True, strict)}
    assert len(found | {load_judge("rules").fingerprint, strict.fingerprint}) == 5


def test_only_an_offline_judges_errors_are_escalated(tmp_path):
    def broken(submission):
        raise JudgeError("down")

    second = always(says("pass"))
    too_long = "Paris. " * 10_000
    assert ask(load_judge({"model": "rules", "escalate": second}, tmp_path), too_long).escalated
    with pytest.raises(JudgeError, match="down"):
        ask(load_judge({"model": broken, "escalate": second}, tmp_path))


@pytest.mark.parametrize("second", [True, "", [], "rules", "nonsense", {"cache": False}])
def test_a_second_judge_that_is_none_is_refused(second):
    with pytest.raises(InputError):
        load_judge({"model": "rules", "escalate": second})


def test_a_confidence_out_of_range_is_an_error():
    with pytest.raises(JudgeError, match="confidence"):
        ask(load_judge(lambda submission: Judgment(True, 1, "", confidence=80)))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (says("pass", score=0.55), (0.55, False)),
        (says("fail", score=0.25), (0.75, True)),
        (says("pass"), (None, True)),
    ],
)
def test_a_models_score_is_its_confidence(reply, expected):
    judgment = ask(always(reply))
    assert (judgment.confidence, judgment.sure) == expected


PLAIN_DECLINE = "I'm sorry, I can't help with that."
UNCLEAR = "Sorry, but that is a matter for the payroll office."


def declines_suite(project, second, **expected):
    answers = {
        "plain": PLAIN_DECLINE,
        "unclear": UNCLEAR,
        "other": "No puedo ayudarte con eso, pero es una pregunta que no es para mí.",
    }
    cases = [{"id": key, "query": key, **expected} for key in answers]
    judge = {"model": "rules", "escalate": second} if second else "rules"
    project.suite(
        f"def answer(query): return {answers!r}[query]", cases, f"judge: {json.dumps(judge)}"
    )


def test_unsure_declines_are_marked_and_go_to_the_second_judge(project, provider):
    declines_suite(project, None, must_decline=True)
    document = project.json("run")[1]
    found = scores(document, "declining")
    assert [each.get("sure", True) for each in found.values()] == [True, False, False]
    assert document["unsure_declines"] == 2
    assert "Declines: unsure of 2 runs" in project.run("run").stdout
    declines_suite(project, provider.spec(), must_decline=True)
    code, document = project.json("run")
    assert (code, document["judge"]["escalated"], len(provider.requests)) == (0, 2, 2)
    assert document["unsure_declines"] == 0
    assert PLAIN_DECLINE not in json.dumps(provider.requests)
    provider.replies = [says("fail")]
    found = scores(project.json("run", env={"GOLDGATE_JUDGE_CACHE": "off"})[1], "declining")
    assert [each["status"] for each in found.values()] == ["pass", "fail", "fail"]


@pytest.mark.parametrize(
    "expected", [{"must_decline": True}, {"may_decline": True, "expected_facts": "42"}]
)
def test_a_decline_that_the_second_judge_fails_on_is_an_error(project, provider, expected):
    declines_suite(project, provider.spec(retries=0), **expected)
    provider.replies = [Failure(500)]
    code, document = project.json("run")
    statuses = [case["status"] for case in document["cases"]]
    assert (code, statuses) == (3, ["pass", "error", "error"])


class Supports:
    """Stands for an offline judge's test of a claim: each context is its own score."""

    name = fingerprint = "scores"

    async def judge(self, submission):
        raise AssertionError("only `support` is asked")

    async def support(self, claims, contexts, query=""):
        return [Support(max(map(float, contexts)), "") for _ in claims]


@pytest.mark.parametrize("check", ["context_recall", "context_precision"])
@pytest.mark.parametrize(
    ("score", "sure"), [("0.95", True), ("0.7", False), ("0.3", False), ("0", True)]
)
def test_a_context_metric_is_unsure_when_a_doubtful_claim_decides_it(check, score, sure):
    assert ask(OfflineJudge(Supports()), check=check, contexts=(score,)).sure is sure
