import asyncio
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.core.case import AnyOf
from goldgate.judges.protocol import JudgeError, Submission
from goldgate.judges.rules import RulesJudge
from tests.judges.offline_cases import (
    CAPITAL,
    PASSAGES,
    REFUNDS,
    REFUNDS_RETOLD,
    RIGHT,
    WINDOW,
    WRONG,
    correctness,
)

JUDGE = RulesJudge()


@pytest.mark.parametrize(("query", "reference", "answer"), RIGHT)
def test_an_equivalent_answer_passes(query, reference, answer):
    judgment = correctness(JUDGE, query, reference, answer)
    assert judgment.passed, judgment.reason


@pytest.mark.parametrize(("query", "reference", "answer"), WRONG)
def test_a_changed_denied_or_withdrawn_answer_fails(query, reference, answer):
    judgment = correctness(JUDGE, query, reference, answer)
    assert not judgment.passed, judgment.reason


def test_the_reason_names_what_changed():
    judgment = correctness(JUDGE, WINDOW, "30 days", "You have 60 days.")
    assert judgment.reason == 'the answer has "60 days" for "30 days"'


def test_one_reference_is_enough():
    assert correctness(JUDGE, CAPITAL, ("Lutetia", "Paris"), "Paris.").passed


def test_the_score_rises_with_the_share_of_a_long_reference():
    parts = REFUNDS.split(". ")
    answers = ["Ask us.", *(". ".join(parts[:count]) for count in (1, 2, 3))]
    scores = [correctness(JUDGE, "How does it work?", REFUNDS, each).score for each in answers]
    assert scores == sorted(set(scores))
    assert (scores[0], scores[-1]) == (0, 1)


@pytest.mark.parametrize("reference", [REFUNDS, "Items must be unused, in their own packaging."])
def test_pasted_passages_score_below_a_good_reply(reference):
    reply = (
        REFUNDS_RETOLD if reference == REFUNDS else "The item has to be unused, in its packaging."
    )
    good, pasted = (correctness(JUDGE, "Terms?", reference, each) for each in (reply, PASSAGES))
    assert good.passed
    assert pasted.score < good.score


def test_a_figure_added_to_a_brief_reference_passes_unsure_and_is_named():
    judgment = correctness(
        JUDGE, WINDOW, "The window is 30 days.", "30 days. A $900 penalty is owed."
    )
    assert (judgment.passed, judgment.sure) == (True, False)
    assert "$900 penalty" in judgment.reason


def test_a_plain_match_or_mismatch_is_sure_and_a_loose_one_is_not():
    answers = ["You have 30 days.", "You have 60 days."]
    assert all(correctness(JUDGE, WINDOW, "30 days", each).sure for each in answers)
    paraphrase = correctness(JUDGE, "What is it?", "a sofa", "It is a soft couch for the lounge.")
    assert not paraphrase.sure
    assert 0.5 <= paraphrase.confidence < 0.85


@pytest.mark.parametrize(
    ("query", "reference", "answer", "language"),
    [
        ("能退货吗？", "可以退货", "不可以退货", "Chinese"),
        ("总部在哪里？", "总部在上海", "总部在北京", "Chinese"),
        ("Darf man rauchen?", "Rauchen ist hier nicht erlaubt.", "Das ist verboten.", "German"),
        ("May I smoke?", "Smoking is not allowed.", "No está permitido en el almacén.", "Spanish"),
    ],
)
def test_a_statement_in_another_language_is_an_error_that_names_it(
    query, reference, answer, language
):
    with pytest.raises(JudgeError, match=f"in {language}.*model judge"):
        correctness(JUDGE, query, reference, answer)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("You have thirty days and get store credit.", None),
        ("You have 30 days and get a voucher. Returns are not accepted after 30 days.", None),
        ("You have 30 days.", 'lacks "store credit" or "voucher"'),
        ("It is not 30 days. You get a voucher.", 'denies "30 days"'),
        ("You have 30 days, and get a voucher or cash.", '"cash", which is forbidden'),
    ],
)
def test_facts(answer, reason):
    facts = ("30 days", AnyOf(("store credit", "voucher")))
    judgment = correctness(
        JUDGE, WINDOW, (), answer, expected_facts=facts, forbidden_facts=("cash",)
    )
    assert judgment.passed == (reason is None)
    assert (reason or "every expected fact") in judgment.reason


def test_facts_and_the_reference_must_both_hold():
    assert not correctness(JUDGE, CAPITAL, "Paris", "Paris", expected_facts=("Seine",)).passed
    assert not correctness(JUDGE, CAPITAL, "Paris", "Seine", expected_facts=("Seine",)).passed


def test_an_empty_answer_fails_even_with_only_prohibitions():
    assert not correctness(JUDGE, CAPITAL, (), " \n", forbidden_facts=("Lyon",)).passed


@pytest.mark.parametrize("references", [(), (" ",)])
def test_nothing_to_compare_with_is_an_error(references):
    with pytest.raises(JudgeError, match="no reference"):
        correctness(JUDGE, CAPITAL, references, "Paris")


def test_a_rubric_is_an_error():
    assert not JUDGE.can_judge("rubric")
    with pytest.raises(JudgeError, match="model judge"):
        asyncio.run(
            JUDGE.judge(Submission(check="rubric", query="", answer="Hi", criterion="Kind"))
        )


def test_an_overlong_answer_is_refused_rather_than_cut():
    with pytest.raises(JudgeError, match="up to 50,000 characters"):
        correctness(JUDGE, CAPITAL, "Paris", "Paris. " * 8000)


@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9))
def test_a_whole_number_matches_only_itself(expected, given_number):
    assert correctness(JUDGE, "How many?", str(expected), f"There are {expected:,}.").passed
    other = correctness(JUDGE, "How many?", str(expected), f"There are {given_number:,}.")
    assert other.passed == (expected == given_number)


@given(st.dates(), st.dates())
def test_a_date_matches_only_itself(expected, other):
    expected, other = (day.replace(year=2000 + day.year % 8 * 4) for day in (expected, other))
    for day in (expected, other):
        judgment = correctness(JUDGE, "When?", expected.isoformat(), f"On {day:%d %B %Y}.")
        assert judgment.passed == (day == expected)


PIECES = (
    "not no yes Paris May 5 1,2 1.2.3 -3 0.5 % $ km am : ( ) . , or and A-1 1/2/2020 24:99 東 İ \n"
)
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(PIECES.split(" ")), max_size=12).map(
    " ".join
)


@given(TEXTS, TEXTS.filter(str.strip), TEXTS)
def test_any_text_gets_a_score_that_agrees_with_its_verdict(query, reference, answer):
    with contextlib.suppress(JudgeError):  # another language
        judgment = correctness(JUDGE, query, reference, answer)
        assert 0 <= judgment.score <= 1
        assert judgment.passed == (judgment.score >= 0.5)
        assert judgment.sure == (judgment.confidence >= 0.85)
    assert correctness(JUDGE, query, reference, reference).passed
