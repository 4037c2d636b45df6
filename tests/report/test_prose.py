from goldgate.core.calibration import Estimate, JudgeReliability
from goldgate.core.judge import JudgeUsage
from goldgate.report.html.study_pages import calibration_page
from goldgate.report.prose import calibration_note, judge_note
from tests.studies.calibration_helpers import items, study


def test_tokens_that_were_not_reported_are_not_shown_as_zero():
    usage = JudgeUsage("m", judgments=2, calls=2, unpriced_calls=2)
    assert judge_note(usage) == "Judge: m, 2 judgments, 2 calls, cost unknown for 2 calls"


def test_a_judged_pass_rate_says_how_few_cases_it_covers():
    corrected = Estimate(1, 0.1, 1)
    trust = JudgeReliability(
        score="tone", standing="measured", cases=1, pass_rate=1, corrected=corrected
    )
    assert "on the 1 case that it judged is 1.00" in calibration_note(trust)


def test_the_page_does_not_credit_the_judge_with_an_item_that_it_never_saw(tmp_path):
    rows = items()
    assert "not asked" not in calibration_page(study(tmp_path, rows))
    rows[-1]["answer"] = ""
    assert "not asked" in calibration_page(study(tmp_path, rows))
