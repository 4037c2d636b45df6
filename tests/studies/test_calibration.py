import csv
import json
import random

import pytest
from sklearn import metrics

from goldgate.core.errors import FatalTargetError, InputError
from goldgate.core.run import ModelCall
from goldgate.judges import Judgment
from tests.studies.calibration_helpers import fair, items, study


def recorded(rows, wrong=()):
    flip = {"pass": "fail", "fail": "pass"}
    return [
        row | {"judge_label": flip[row["human_label"]] if n in wrong else row["human_label"]}
        for n, row in enumerate(rows)
    ]


def test_the_figures_agree_with_scikit_learn(tmp_path):
    rng, rows = random.Random(0), items(40, 25)
    truth = [row["human_label"] == "pass" for row in rows]
    scores = [round(rng.random() * 0.7 + 0.3 * good, 1) for good in truth]
    passed = [score >= 0.5 for score in scores]
    for row, score in zip(rows, scores, strict=True):
        row |= {"judge_label": score >= 0.5, "judge_score": score, "human_score": score * 5}
    found = study(tmp_path, rows).measurement
    assert (found.judge, found.n, found.errors) == ("recorded", 65, 0)
    assert found.agreement == pytest.approx(metrics.accuracy_score(truth, passed))
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(truth, passed))
    assert found.sensitivity == pytest.approx(metrics.recall_score(truth, passed))
    assert found.specificity == pytest.approx(metrics.recall_score(truth, passed, pos_label=False))
    assert found.auroc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert found.score_correlation == pytest.approx(1)
    known = metrics.confusion_matrix(truth, passed, labels=[True, False])
    assert found.confusion.matrix == known.tolist()


@pytest.mark.parametrize("wrong", [(), (0,)])
def test_labels_of_one_class_are_explained(tmp_path, wrong):
    found = study(tmp_path, recorded(items(6, 0), wrong)).measurement
    assert (found.kappa, found.specificity, found.auroc) == (None, None, None)
    assert found.undefined.keys() == {"kappa", "specificity", "auroc"}
    assert found.sensitivity == found.agreement == pytest.approx(1 - len(wrong) / 6)


def failing_on(*numbers):
    def judge(asked):
        if any(f"part {n} " in asked.query for n in numbers):
            raise RuntimeError("HTTP 500")
        return fair(asked)

    return judge


def test_an_error_is_counted_and_is_no_verdict(tmp_path):
    found = study(tmp_path, items(), failing_on(20))
    lost = found.measurement.items[20]
    assert (found.verdict, found.measurement.n, found.measurement.errors) == ("pass", 23, 1)
    assert (lost.passed, lost.score, found.measurement.confusion.true_fail) == (None, None, 11)
    assert "HTTP 500" in found.warnings[0]


@pytest.mark.parametrize(("numbers", "allowed"), [((1, 2), "5%"), (range(24), "100%")])
def test_too_many_errors_break_it_and_nothing_is_saved(tmp_path, numbers, allowed):
    found = study(tmp_path, items(), failing_on(*numbers), max_errors=allowed, save=True)
    assert (found.verdict, found.saved) == ("broken", None)
    assert not list(tmp_path.glob("*.calibration.json"))


def test_blank_and_unreadable_recorded_verdicts_are_errors(tmp_path):
    rows = recorded(items())
    rows[0]["judge_label"], rows[13]["judge_label"] = "", "timeout"
    found = study(tmp_path, rows, max_errors="2").measurement
    assert (found.n, found.errors, found.kappa) == (22, 2, 1)


def test_a_refused_key_or_a_spent_budget_stops_the_asking(tmp_path):
    calls = []

    def refused(asked):
        calls.append(asked)
        raise FatalTargetError("the key was refused")

    def dear(asked):
        calls.append(asked)
        return Judgment(True, 1, "", model_calls=(ModelCall(cost=1.0),))

    for judge, most in ((refused, 1), (dear, 3)):
        calls.clear()
        settings = {"concurrency": 1, "budget": {"cost": 2.5}}
        found = study(tmp_path, items(), judge, settings, max_errors="100%", save=True)
        assert (found.verdict, len(calls), found.saved) == ("broken", most, None)


def test_rows_without_a_label_and_probe_groups_stay_out_of_the_figures(tmp_path):
    rows = items()
    rows[0]["human_label"] = ""
    rows += [
        rows[1] | {"probe_group": "wording", "answer": answer}
        for answer in ("101 units", "a hundred and one")
    ]
    found = study(tmp_path, rows, fair)
    assert (found.measurement.n, found.measurement.kappa) == (23, 1)
    assert found.measurement.split_groups == ["wording"]
    assert "no label" in found.warnings[0]


def test_facts_decide_first_as_in_a_suite_but_earn_the_judge_no_credit(tmp_path):
    rows = [row | {"expected_facts": row["reference_answer"]} for row in items()]
    found = study(tmp_path, rows, lambda asked: True, save=True)
    (saved,) = json.loads((tmp_path / "goldgate.calibration.json").read_text())["calibrations"]
    assert (found.measurement.n, found.measurement.kappa) == (12, None)
    assert saved["confusion"] == {"true_pass": 12, "false_fail": 0, "false_pass": 0, "true_fail": 0}
    assert study(tmp_path, rows, lambda asked: True, min_kappa=0.6).verdict == "broken"


def test_a_judge_that_was_never_asked_is_not_measured(tmp_path):
    found = study(tmp_path, [row | {"expected_facts": "zebra"} for row in items()], save=True)
    assert (found.verdict, found.saved) == ("broken", None)


def test_whatever_is_left_out_filled_in_or_not_saved_is_said(tmp_path):
    rows = recorded(items(), ())
    rows[0] |= {"check": "answer_corectness"}
    rows[1] |= {"check": "answer_correctness", "judge_score": 0.9}
    other, scores, unsaved = study(tmp_path, rows, save=True).warnings
    assert other == "1 item(s) are for another check and are left out: answer_corectness"
    assert scores.startswith("22 item(s) have no judge_score")
    assert unsaved.startswith("nothing is saved")


def test_faithfulness_is_judged_by_the_context(tmp_path):
    rows = [row | {"context": f"There are {row['reference_answer']}."} for row in items()]
    rows[0]["context"] = ""
    found = study(tmp_path, rows, check="faithfulness")
    assert (found.measurement.n, found.measurement.agreement) == (23, 1)
    assert found.warnings[-1].endswith("1 of them, first i0, labelled pass")


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"check": "faithfulness"}, "Add a context column"),
        ({"check": "faithfullness"}, "Did you mean 'faithfulness'"),
        ({"check": "rubric"}, "Name a model"),
        ({"check": "pairwise"}, "Add a rival column"),
        ({"check": "context_recall"}, "Add context and reference_answer"),
        ({"judges": ["recorded"]}, "no verdicts are recorded"),
        ({"judges": ["rules"] * 3}, "only two"),
        ({"max_errors": "many"}, "a percentage"),
    ],
)
def test_what_cannot_be_measured_is_refused(tmp_path, asked, said):
    with pytest.raises(InputError, match=said):
        study(tmp_path, items(), **asked)


@pytest.mark.parametrize(
    ("wrong", "order", "verdict", "p_value"),
    [
        (range(7), ["rules", "recorded"], "better", 2 / 128),
        (range(7), ["recorded", "rules"], "worse", 2 / 128),
        (range(5), ["rules", "recorded"], "different", 2 / 32),
        ((), ["rules", "recorded"], "same", 1),
    ],
)
def test_two_judges_are_compared_by_an_exact_paired_test(tmp_path, wrong, order, verdict, p_value):
    found = study(tmp_path, recorded(items(), wrong), judges=order).comparison
    assert (found.verdict, found.differ) == (verdict, len(wrong))
    assert found.p_value == pytest.approx(p_value)


def test_a_minimum_kappa_is_held(tmp_path):
    rows = recorded(items(), range(3))
    verdicts = [study(tmp_path, rows, min_kappa=least).verdict for least in (0.75, 0.76)]
    assert verdicts == ["pass", "fail"]
    assert study(tmp_path, recorded(items(5, 0)), min_kappa=0).verdict == "broken"
    lucky = study(tmp_path, recorded(items(1, 1), ()), min_kappa=0.9)
    assert (lucky.measurement.kappa, lucky.verdict) == (1, "fail")


def test_pairs_are_put_to_a_judge_that_grades_each(tmp_path):
    rows = [row | {"rival": "No idea.", "human_label": "a"} for row in items(6, 0)]
    rows += [
        row | {"answer": "", "rival": row["answer"], "human_label": "B"} for row in items(6, 0)
    ]
    found = study(tmp_path, rows, save=True)
    assert (found.measurement.kappa, found.measurement.order_agreement) == (1, 1)
    assert (found.measurement.sensitivity, found.saved) == (None, None)


def test_the_recorded_verdicts_of_nq301(tmp_path, public_data):
    def table(name):
        with (public_data / "labels/nq301" / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    # Joined by row, since a spreadsheet turned one answer of the second file into a date.
    rows = []
    for human, model in zip(table("NQ301_human.tsv"), table("NQ301_gpt-4.tsv"), strict=True):
        assert human["Question"] == model["Question"]
        rows.append(human | {"label": human["Acceptable?"], "judge_label": model["Acceptable?"]})
    assert study(tmp_path, rows).measurement.errors == 2
    filled = [row | {"judge_label": row["judge_label"] or "No"} for row in rows]
    found = study(tmp_path, filled).measurement
    assert (round(found.agreement, 3), round(found.kappa, 3)) == (0.848, 0.696)


@pytest.mark.parametrize(
    ("model", "share", "position"), [("GPT-4", 0.95, "clear"), ("ChatGPT", 0.71, "biased")]
)
def test_the_recorded_verdicts_of_llmbar(tmp_path, public_data, model, share, position):
    rows = json.loads((public_data / f"labels/llmbar/{model}.result.json").read_text())
    for row in rows:
        (orders,) = row.pop("results")
        row["judge_label"] = orders["swap = False"]["winner"]
        row["judge_label_swapped"] = orders["swap = True"]["winner"]
    found = study(tmp_path, rows).measurement
    assert (found.n, found.order_agreement, found.probes[0].status) == (100, share, position)
