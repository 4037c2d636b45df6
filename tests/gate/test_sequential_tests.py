import pytest

from goldgate.gate import build_baseline
from tests.gate.factories import baseline_of, drive, results_of, suite

SOUND = baseline_of(suite(40, "ppppp"))


def failing(cases, letters="f", others="p"):
    return results_of(suite(40, others) | {f"c{i}": letters for i in cases})


@pytest.mark.parametrize(
    "cases", [range(8), range(15, 23), range(32, 40), range(0, 24, 2), range(40)]
)
def test_wrong_calls_that_reruns_do_not_repeat_pass(cases):
    verdict = drive(failing(cases), SOUND)
    assert (verdict.decision, verdict.regressed) == ("pass", [])
    assert verdict.reruns >= 40
    assert "pass_rate fell" in verdict.warnings[0]


def test_a_burst_that_runs_on_into_the_reruns_passes():
    def rerun(key, attempt):
        return "f" if attempt == 1 and int(key[1:]) < 5 else "p"

    assert drive(failing(range(35, 40)), SOUND, rerun).decision == "pass"


def test_a_burst_under_planned_repeats_passes():
    assert drive(failing(range(12), "pfppp", "ppppp"), SOUND).decision == "pass"


def test_neighbouring_cases_that_keep_failing_half_the_time_fail():
    def rerun(key, attempt):
        return "f" if int(key[1:]) < 8 and (int(key[1:]) + attempt) % 2 else "p"

    verdict = drive(failing(range(8)), SOUND, rerun)
    assert verdict.decision == "fail"
    assert "pass_rate fell" in verdict.reasons[0]


def test_a_clear_drop_that_cannot_be_rerun_still_fails():
    verdict = drive(failing(range(8)), SOUND, left=0)
    assert verdict.decision == "fail"
    assert "not rerun to confirm" in verdict.reasons[0]


def pooled(*failures):
    """A measurement for each number: that many of every five runs fail."""
    baseline = None
    for count in failures:
        results = results_of(suite(40, "f" * count + "p" * (5 - count)))
        baseline = build_baseline(results, checks="", judge="", previous=baseline, pool=True)
    return baseline


def test_a_pooled_baseline_allows_for_how_its_invocations_differed():
    def verdict(baseline):
        def rerun(key, attempt):
            return "f" if (int(key[1:]) + attempt) % 5 < 2 else "p"

        return drive(failing(i for i in range(40) if i % 5 < 2), baseline, rerun)

    steady, shifting = verdict(pooled(1, 1, 1)), verdict(pooled(0, 1, 2))
    assert (steady.decision, shifting.decision) == ("fail", "pass")
    assert shifting.detectable_drop > 2 * steady.detectable_drop
