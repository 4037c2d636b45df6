from hypothesis import given
from hypothesis import strategies as st

from goldgate.judges.rules.regression import Assessment, Regression

MODEL = Regression(0.0, {"odds": 1.0})
ODDS = st.floats(-1000, 1000)


@given(ODDS, ODDS, st.booleans())
def test_an_overruled_score_is_on_the_rules_side_and_keeps_its_order(one, other, verdict):
    low, high = (Assessment({"odds": odds}, verdict).score(MODEL) for odds in sorted((one, other)))
    assert 0 <= low <= high + 1e-12 <= 1 + 1e-12
    assert (low >= 0.5, high >= 0.5) == (verdict, verdict)
