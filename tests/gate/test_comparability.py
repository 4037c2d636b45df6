import pytest

from goldgate.core.score import Score
from goldgate.gate import compare
from tests.gate.factories import baseline_of, drive, results_of, suite

BASELINE = baseline_of(suite(20, "ppppp"))


def each(count, **fields):
    return {f"c{i}": fields for i in range(count)}


@pytest.mark.parametrize(("edited", "decision"), [(10, "pass"), (11, "broken"), (20, "broken")])
def test_half_of_the_cases_must_be_comparable(edited, decision):
    verdict = drive(results_of(suite(20, "p"), each(edited, forbidden_facts=["zzz"])), BASELINE)
    assert verdict.decision == decision
    assert f"{20 - edited} " in verdict.reasons[-1]


@pytest.mark.parametrize(("kept", "decision"), [(1, "broken"), (9, "broken"), (10, "pass")])
def test_a_golden_set_that_lost_most_of_its_cases(kept, decision):
    assert drive(results_of(suite(kept, "p")), BASELINE).decision == decision


def test_renaming_every_case_is_broken():
    verdict = drive(results_of({f"r{i}": "p" for i in range(20)}), BASELINE)
    assert verdict.decision == "broken"
    assert "baseline --update" in verdict.reasons[0]


@pytest.mark.parametrize(
    ("key", "told"), [("c0", "1 case compared with the baseline; 19 more"), ("new", "no case was")]
)
def test_a_filter_passes_and_says_what_it_left_out(key, told):
    results = results_of({key: "p"})
    results.left_out = frozenset(BASELINE.cases) - {key}
    verdict = drive(results, BASELINE)
    assert verdict.decision == "pass"
    assert told in verdict.reasons[-1]


@pytest.mark.parametrize(("marked", "decision"), [(1, "pass"), (11, "broken")])
def test_marking_cases_as_known_failures_is_not_silent(marked, decision):
    results = results_of(suite(20, "p") | suite(marked, "f"), each(marked, known_failure=True))
    verdict = drive(results, BASELINE)
    assert verdict.decision == decision
    assert "passed in the baseline" in " ".join(verdict.reasons + verdict.warnings)


def test_limits_and_margins_say_when_no_baseline_was_used():
    verdict = drive(results_of(suite(5, "p")), None, floors={"pass_rate": 0.5}, margins={"cost": 1})
    assert verdict.decision == "pass"
    assert "no baseline was used" in verdict.reasons[-1]
    assert "margins protect nothing: cost" in verdict.warnings[0]


@pytest.mark.parametrize(("letter", "decision"), [("e", "broken"), ("f", "fail"), ("p", "pass")])
@pytest.mark.parametrize("key", ["new", "c3"])
def test_a_case_that_crashed_within_max_errors_is_judged_by_its_reruns(key, letter, decision):
    results = results_of(suite(20, "p") | {key: "e"})
    verdict = drive(results, BASELINE, lambda *_: letter, max_errors=1)
    assert verdict.decision == decision
    assert decision == "pass" or key in verdict.reasons[0]


@pytest.mark.parametrize(("margins", "decision"), [({}, "pass"), ({"recall": 0.1}, "broken")])
def test_a_check_that_is_now_skipped_in_most_cases(margins, decision):
    results = results_of(suite(10, "p"), recall=1)
    for run in results.outcomes[2:]:
        run.scores["recall"] = Score("skip", decides=False)
    verdict = drive(results, baseline_of(suite(10, "ppppp"), recall=1), margins=margins)
    assert verdict.decision == decision
    assert "recall has no value now in 8 of 10" in " ".join(verdict.reasons + verdict.warnings)


def test_a_metric_that_the_baseline_lacks_is_named():
    verdict = drive(results_of(suite(20, "p"), cost=9, latency=1, tool_error_rate=0), BASELINE)
    assert verdict.warnings == [
        "not in the baseline, so not compared: cost. Run `goldgate baseline`"
    ]


def test_failing_tools_do_not_pass_a_baseline_that_holds_no_tool_errors():
    assert drive(results_of(suite(20, "p"), tool_error_rate=1), BASELINE).decision == "broken"


def test_compare_needs_half_of_each_side_unless_a_filter_left_them_out():
    whole, part = results_of(suite(20, "p")), results_of(suite(1, "p"))
    assert compare(whole, part).verdict == compare(part, whole).verdict == "broken"
    part.left_out = frozenset(whole.cases) - {"c0"}
    assert compare(whole, part).verdict == compare(part, whole).verdict == "pass"
