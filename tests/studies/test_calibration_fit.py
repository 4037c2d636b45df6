"""`calibrate --fit`, and the runs that then use its threshold."""

import json
import random
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import cohen_kappa_score

from goldgate import InputError
from goldgate.gate.calibration_file import read_calibrations, save_calibrations
from goldgate.studies.calibration.fit import best_threshold, fit_threshold
from tests.judges.helpers import says
from tests.providers import Provider

STORED = Path(__file__).parents[1] / "compatibility" / "stored" / "calibration-2.json"
APP = """
    from goldgate.judges import Judgment

    def answer(query):
        return query

    def harsh(submission):
        score = float(submission.answer)
        confidence = max(score, 1 - score)
        return Judgment(score >= 0.5, score, "read", confidence=confidence, sure=confidence > 0.85)

    harsh.fingerprint = "1"
"""
GOOD, BAD = [0.3 + n / 40 for n in range(20)], [n / 200 for n in range(20)]


def write_labels(project, name="labels.csv"):
    rows = [f"q,r,{score:.3f},{'pass' if score in GOOD else 'fail'}" for score in GOOD + BAD]
    project.write(name, "\n".join(["query,reference,answer,label", *rows]))


def suite(project, judge="app:harsh", settings=""):
    cases = [{"id": text, "query": text, "reference_answer": "r"} for text in ("0.35", "0.9")]
    project.suite(APP, cases, f"judge: {json.dumps(judge)}\n{settings}")
    write_labels(project)


def test_runs_use_the_threshold_without_judging_again_until_it_is_dropped(project):
    suite(project, settings="gate: {min_kappa: 0.8}")
    assert project.json("run")[1]["counts"]["passed"] == 1
    _, study = project.json("calibrate", "labels.csv", "--fit")
    assert (study["threshold"], study["kappa"], study["fit"]["folds"]) == (0.2, 1, 10)
    assert study["fit"]["kappa_before"] == pytest.approx(0.6)
    code, document = project.json("run")
    (trust,) = document["calibration"]
    assert (code, trust["standing"], trust["threshold"]) == (0, "measured", 0.2)
    assert document["judge"]["cache_hits"] == 2
    assert project.json("score", document["results"])[1]["calibration"][0]["standing"] == "measured"
    project.run("calibrate", "labels.csv", "--no-fit")
    assert json.loads((project.folder / "goldgate.calibration.json").read_text())["version"] == 1
    assert project.json("run")[1]["counts"]["passed"] == 1


def test_a_baseline_is_rescored_at_the_new_threshold(project):
    suite(project, settings="gate: {deterministic: true}")
    project.run("baseline")
    fitted = project.run("calibrate", "labels.csv", "--fit").stdout
    assert "goldgate baseline --update" in " ".join(fitted.split())
    assert "cross-validated" in fitted
    code, document = project.json("run")
    assert (code, document["fixed"], document["baseline_metrics"]["pass_rate"]) == (0, [], 1)


def test_only_other_labels_replace_the_cross_validated_figures(project):
    suite(project)
    project.run("calibrate", "labels.csv", "--fit")
    _, same = project.json("calibrate", "labels.csv")
    assert (same["threshold"], same["saved"]) == (0.2, None)
    assert "flatters" in same["warnings"][0]
    write_labels(project, "fresh.csv")
    project.run("calibrate", "fresh.csv")
    (saved,) = read_calibrations(project.folder / "goldgate.calibration.json")
    assert (saved.threshold, saved.labels, saved.fitted_on) == (0.2, "fresh.csv", "labels.csv")


def test_the_threshold_moves_what_is_escalated(project):
    with Provider("openai", [says("pass")]) as provider:
        suite(project, {"model": "app:harsh", "escalate": provider.spec()})
        _, study = project.json("calibrate", "labels.csv", "--fit")
        assert study["usage"]["judgments"] == 40
        assert 0 < study["usage"]["escalated"] == len(provider.requests) < 40
        assert study["kappa"] < study["fit"]["kappa"] == 1  # The second judge passes anything.
        document = project.json("run")[1]
        assert (document["judge"]["escalated"], document["calibration"][0]["labels"]) == (1, 40)


@pytest.mark.parametrize("flags", [["--judge", "recorded"], ["--check", "context_recall"]])
def test_what_has_no_threshold_is_refused(project, flags):
    project.write("labels.csv", "query,reference,answer,label,judge_label\nq,r,r,pass,pass\n")
    assert project.run("calibrate", "labels.csv", "--fit", *flags).returncode == 2


@pytest.mark.parametrize("seed", range(5))
def test_no_cut_has_a_higher_kappa(seed):
    rng = random.Random(seed)
    labels = [rng.random() < 0.7 for _ in range(25)]
    scores = [round(rng.random() * 0.7 + 0.3 * label, 1) for label in labels]

    def at(cut):
        return cohen_kappa_score(labels, [score >= cut for score in scores])

    best = max(map(at, sorted(set(scores))[1:]))
    assert at(best_threshold([*zip(scores, labels, strict=True)])) == pytest.approx(best)


def test_cross_validation_finds_no_skill_in_noise():
    rng, kappas = random.Random(0), []
    for _ in range(100):
        items = [(rng.random(), index % 2 == 0) for index in range(30)]
        fit, _ = fit_threshold(items, [score >= 0.5 for score, _ in items], [*map(str, items)])
        assert (fit.threshold is None) == (fit.kappa < fit.kappa_before)
        kappas.append(fit.kappa)
    assert abs(sum(kappas) / len(kappas)) < 0.06


def test_too_few_labels_fit_nothing():
    items = [(0.1 * n, n > 3) for n in range(10)]
    fit, thresholds = fit_threshold(items, [True] * 10, [*map(str, items)])
    assert (fit.threshold, thresholds) == (None, None)


def test_the_stored_format_does_not_change_and_a_wild_threshold_is_refused(tmp_path):
    path = Path(shutil.copy(STORED, tmp_path))
    save_calibrations(path, read_calibrations(path))
    assert path.read_text() == STORED.read_text()
    path.write_text(STORED.read_text().replace('"threshold": 0.2', '"threshold": 20'))
    with pytest.raises(InputError, match="between 0 and 1"):
        read_calibrations(path)
