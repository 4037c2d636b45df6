from dataclasses import replace
from pathlib import Path

import pytest

from goldgate.core.calibration import Confusion
from goldgate.core.case import Case
from goldgate.core.errors import InputError
from goldgate.core.results import Outcome, Results
from goldgate.core.score import Score
from goldgate.gate import GateSettings, decide
from goldgate.gate.calibration_file import read_calibrations, save_calibrations
from goldgate.report.prose import calibration_note

STORED = Path(__file__).parents[1] / "compatibility" / "stored" / "calibration-1.json"
(SAVED,) = read_calibrations(STORED)


def verdict(calibrations, min_kappa=None, name="answer_correctness", judged=True, left_out=()):
    results = Results({f"c{n}": Case(id=f"c{n}") for n in range(50)}, left_out=frozenset(left_out))
    for number, case_id in enumerate(results.cases):
        status = "pass" if number < 39 else "fail"
        score = Score(status, float(number < 39), judged=status if judged else None)
        results.outcomes.append(Outcome(case_id, 0, status, {name: score}))
    settings = GateSettings(floors={"pass_rate": 0.5}, min_kappa=min_kappa)
    return decide(results, settings, judge=SAVED.fingerprint, calibrations=calibrations)


def counts(*cells):
    return [replace(SAVED, confusion=Confusion(*cells))]


@pytest.mark.parametrize("name", ["answer_correctness", "answer_correctness#2"])
def test_a_judged_rate_is_corrected_for_the_judges_errors(name):
    found = verdict([SAVED], min_kappa=0.6, name=name)
    (trust,) = found.trust
    assert (found.decision, trust.labels, trust.pass_rate) == ("pass", 100, 0.78)
    assert (trust.kappa.value, trust.corrected.value) == pytest.approx((0.6, 0.8))
    assert trust.corrected.low < 0.6
    assert "biased in verbosity" in calibration_note(trust)


@pytest.mark.parametrize(
    ("calibrations", "said"),
    [
        ([], "is unmeasured"),
        ([replace(SAVED, check="faithfulness")], "is unmeasured"),
        ([replace(SAVED, fingerprint="other")], "has changed since"),
        (counts(6, 4, 4, 6), "has a kappa of 0.2"),
        (counts(30, 0, 0, 0), "has no kappa"),
        (counts(1, 0, 0, 1), "cannot be told from chance"),
    ],
)
def test_min_kappa_never_passes_without_a_fitting_calibration(calibrations, said):
    found = verdict(calibrations, min_kappa=0.5)
    assert (found.decision, verdict(calibrations).decision) == ("broken", "pass")
    assert said in found.reasons[0]
    assert found.trust[0].corrected is None
    assert calibration_note(found.trust[0]).startswith("The judge of answer_correctness")


def test_min_kappa_with_nothing_judged_is_no_silent_pass():
    assert verdict([SAVED], 0.5, judged=False).decision == "broken"
    assert "no score here" in verdict([SAVED], 0.5, judged=False, left_out=["x"]).warnings[0]


def test_saving_replaces_only_the_same_check_and_judge(tmp_path):
    path, other = tmp_path / "c.json", replace(SAVED, fingerprint="other")
    save_calibrations(path, [SAVED, other])
    save_calibrations(path, counts(1, 2, 3, 4))
    assert read_calibrations(path) == [*counts(1, 2, 3, 4), other]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"version": 1', '"version": 3', "Upgrade Goldgate"),
        ("goldgate-calibration", "other", "not a Goldgate calibration"),
        ("45", "-45", "impossible"),
        ("45", '"many"', "line 11"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(tmp_path, old, new, said):
    path = tmp_path / "c.json"
    path.write_text(STORED.read_text().replace(f" {old}", f" {new}").replace(f'"{old}', f'"{new}'))
    with pytest.raises(InputError, match=said):
        read_calibrations(path)
