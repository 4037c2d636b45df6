"""One small change in an answer that retells its source in another order."""

import pytest

from goldgate.judges.rules import RulesJudge
from tests.judges.offline_cases import correctness, faithfulness

JUDGE = RulesJudge()
QUERY = "Explain the terms."
SOURCE = (
    "Orders ship from our Leeds warehouse by DHL within 2 business days. Shipping is free on "
    "orders over £50. Contractors are not eligible for the staff discount. Opened food does not "
    "earn loyalty points. A voucher should not be used when the balance is below £5."
)
RETOLD = (
    "We send orders by DHL from Leeds within 2 business days, and shipping is free over £50. "
    "Contractors don't qualify for the staff discount, and opened food doesn't earn loyalty "
    "points. A voucher should not be used if the balance is below £5."
)
GRADERS = pytest.mark.parametrize("grade", [correctness, faithfulness])


@GRADERS
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We send", "We send"),
        ("don't qualify for", "are excluded from"),
        ("doesn't earn", "earns no"),
        ("A voucher should not be used", "Avoid using a voucher"),
    ],
)
def test_a_denial_in_other_words_passes(grade, old, new):
    judgment = grade(JUDGE, QUERY, SOURCE, RETOLD.replace(old, new))
    assert judgment.passed, judgment.reason


@GRADERS
@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("DHL", "FedEx", "Fed"),
        ("don't qualify", "also qualify", "not eligible"),
        ("doesn't earn", "does earn", "does not earn"),
        ("should not be", "should be", "should not be"),
        ("below", "above", "below"),
        ("free over", "free under", "over £50"),
    ],
)
def test_a_plain_change_fails_and_is_named(grade, old, new, named):
    judgment = grade(JUDGE, QUERY, SOURCE, RETOLD.replace(old, new))
    assert not judgment.passed
    assert named in judgment.reason


def test_a_faithful_retelling_is_sure():
    assert correctness(JUDGE, QUERY, SOURCE, RETOLD).sure


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (RETOLD.replace("loyalty", "penalty"), '"penalty" for "loyalty"'),
        (f"{RETOLD.replace('send', 'post')[:-1]}, sadly. Couriers often steal parcels.", "steal"),
    ],
)
def test_a_word_or_a_claim_that_may_be_false_is_never_a_sure_pass(answer, named):
    judgment = correctness(JUDGE, QUERY, SOURCE, answer)
    assert not (judgment.passed and judgment.sure)
    assert named in judgment.reason


def test_a_statement_given_in_part_is_unsure():
    reference = "Your manager approves expenses, usually within two days, in the Concur portal."
    answer = "Expenses go in the Concur portal, usually within two days."
    assert not correctness(JUDGE, "Who approves expenses?", reference, answer).sure


def test_a_price_added_to_a_phrase_is_unsure():
    judgment = correctness(JUDGE, "How long?", "3 months", "3 months. Leaving early costs $900.")
    assert (judgment.passed, judgment.sure) == (True, False)


@pytest.mark.parametrize(("heading", "sure"), [("Delivery", True), ("Vouchers cure cancer", False)])
def test_a_heading_with_words_of_its_own_is_unsure(heading, sure):
    answer = f"## {heading}\n\nShipping is free on orders over £50."
    judgment = faithfulness(JUDGE, QUERY, SOURCE, answer)
    assert (judgment.passed, judgment.sure) == (True, sure)
