"""Wrong answers that keep nearly every term of their source."""

import pytest

from goldgate.judges.rules import RulesJudge
from tests.judges.offline_cases import correctness, faithfulness

JUDGE = RulesJudge()
QUERY = "Explain the terms."
SOURCE = (
    "Admins can export audit logs. Members can only view audit logs. The fee is waived if the "
    "item is defective. Norvik acquired Altair in August. The job copies records from Salesforce "
    "to Snowflake. Bring a passport and a utility bill. Diarrhea is common, and acidosis is rare. "
    "Primary caregivers get 16 weeks, and secondary caregivers get 6 weeks. Some integrations "
    "need a licence. Meals are served on long flights. Staff may carry over up to 5 days."
)
ANSWER = f"Sure! {SOURCE}"
CAREGIVERS = "Primary caregivers get 16 weeks, and secondary caregivers get 6 weeks."
GRADERS = pytest.mark.parametrize("grade", [correctness, faithfulness])


@GRADERS
@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Admins can export", "Members can export", "Members"),
        ("waived if", "waived unless", "unless"),
        ("Norvik acquired Altair", "Altair acquired Norvik", "another order"),
        ("Norvik acquired", "Norvik was acquired by", "another order"),
        ("from Salesforce to", "to Salesforce from", '"from" for "to"'),
        ("passport and", "passport or", '"or" for "and"'),
        ("common, and acidosis is rare", "rare, and acidosis is common", "common"),
        (CAREGIVERS, "\n\n| Primary | 6 weeks |\n| Secondary | 16 weeks |\n\n", "16 weeks"),
        ("Some integrations", "All integrations", '"All" for "Some"'),
        ("served", "sold", "sold"),
        ("5 days", "5 business days", "business"),
    ],
)
def test_a_rearranged_answer_is_never_a_sure_pass(grade, old, new, named):
    judgment = grade(JUDGE, QUERY, SOURCE, ANSWER.replace(old, new))
    assert not (judgment.passed and judgment.sure)
    assert named in judgment.reason


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Sure!", "Sure!"),
        ("Norvik acquired Altair", "Altair was acquired by Norvik"),
        ("from Salesforce to Snowflake", "to Snowflake from Salesforce"),
        ("up to 5", "at most 5"),
        ("Diarrhea is common, and acidosis is rare", "Acidosis is rare, and diarrhea is common"),
    ],
)
def test_the_same_facts_in_another_order_stay_sure(old, new):
    judgment = correctness(JUDGE, QUERY, SOURCE, ANSWER.replace(old, new))
    assert (judgment.passed, judgment.sure) == (True, True), judgment.reason


@GRADERS
@pytest.mark.parametrize("source", [SOURCE, "Staff may carry over up to 5 days."])
def test_a_reversed_bound_fails(grade, source):
    assert not grade(JUDGE, QUERY, source, source.replace("up to", "at least")).passed


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("30 minutes before breakfast", "Take it 30 minutes before dinner."),
        ("40 seats", "We had 40 seats, but they have all been booked."),
        ("$20", "$20, or nothing with the code SPRING."),
        ("Yes, the sender pays the wire fee.", "Yes, the recipient pays the wire fee."),
        (SOURCE, ANSWER.replace("need a licence", "come with a discount")),
        (SOURCE, f"{ANSWER} Flights are insured."),
    ],
)
def test_other_words_in_the_place_of_the_reference_s_are_unsure(reference, answer):
    judgment = correctness(JUDGE, QUERY, reference, answer)
    assert not (judgment.passed and judgment.sure)


def test_the_none_of_code_denies_nothing():
    source = "It returns None when the key is missing."
    assert faithfulness(JUDGE, QUERY, source, "A missing key returns `None`.").passed
