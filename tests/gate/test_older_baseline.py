"""Baselines and calibrations that an earlier version's grading made, through the real command."""

import json
import shutil
from pathlib import Path

import pytest

from goldgate.judges import load_judge

APP = """
    import json
    from pathlib import Path

    def answer(query):
        return json.loads(Path("answers.json").read_text())[query]
"""
CASES = [
    {"id": "days", "query": "How long is the return window?", "reference_answer": "30 days"},
    {"id": "city", "query": "Where is the depot?", "expected_facts": "Leeds"},
]
RIGHT = ["It is 30 days.", "In Leeds."]


def answer(project, texts):
    pairs = zip(CASES, texts, strict=True)
    project.write("answers.json", json.dumps({case["query"]: text for case, text in pairs}))


def aged(project, name, judge):
    """The file as an earlier version of `rules` would have left it."""
    path = project.folder / name
    text = path.read_text().replace(judge.fingerprint, judge.earlier_fingerprints[-1])
    path.write_text(json.dumps({k: v for k, v in json.loads(text).items() if k != "grading"}))


@pytest.fixture
def older(project):
    project.suite(
        APP, CASES, "gate: {deterministic: true, keep_runs: false, floors: {pass_rate: 1}}"
    )
    answer(project, RIGHT)
    assert project.run("baseline").returncode == 0
    aged(project, "goldgate.baseline.json", load_judge("rules"))


def test_it_gates_with_a_warning_until_it_is_measured_again(project, older):
    code, document = project.json("run")
    assert (code, ["earlier version" in each for each in document["warnings"]]) == (0, [True])
    answer(project, ["It is 90 days.", "In York."])
    code, document = project.json("run")
    assert (code, document["regressed"]) == (1, ["days", "city"])
    answer(project, RIGHT)
    project.run("baseline", "--update")
    assert project.json("run")[1]["warnings"] == []


def test_a_near_miss_is_shown_and_named_but_blocks_only_against_a_new_baseline(project, older):
    answer(project, ["It is not 30 days.", "In Leeds."])
    code, document = project.json("run")
    assert (code, document["counts"]["failed"], document["regressed"]) == (0, 1, [])
    assert document["reasons"][0] == "1 of 2 cases passed"
    assert "not gated: days." in document["warnings"][0]
    answer(project, RIGHT)
    project.run("baseline")
    answer(project, ["It is not 30 days.", "In Leeds."])
    assert project.json("run")[1]["regressed"] == ["days"]


def test_a_calibration_still_meets_min_kappa_with_a_warning(project, older):
    rows = [f"q{n},{n} days,{n + n % 2} days,{'fail' if n % 2 else 'pass'}" for n in range(20, 44)]
    project.write("labels.csv", "\n".join(["query,reference,answer,label", *rows]))
    project.run("calibrate", "labels.csv")
    aged(project, "goldgate.calibration.json", load_judge("rules"))
    project.suite(APP, CASES, "gate: {min_kappa: 0.6}")
    code, document = project.json("run")
    (trust,) = document["calibration"]
    assert (code, trust["earlier_version"], trust["corrected"]) == (0, True, None)
    assert any("run `goldgate calibrate` again" in each for each in document["warnings"])
    project.run("calibrate", "labels.csv")
    assert not project.json("run")[1]["calibration"][0]["earlier_version"]


def test_earlier_results_are_compared_in_the_same_way(project, older):
    before, rules = project.folder / project.json("run")[1]["results"], load_judge("rules")
    before.write_text(before.read_text().replace(rules.fingerprint, rules.earlier_fingerprints[-1]))
    answer(project, ["It is not 30 days.", "In York."])
    _, compared = project.json("compare", before, project.json("run")[1]["results"])
    assert compared["regressed"] == ["city"]
    assert "not gated: days." in compared["warnings"][0]


def test_each_release_of_the_offline_judges_is_known():
    rules = load_judge("rules")
    assert "6da5babeb783" in (rules.fingerprint, *rules.earlier_fingerprints)


RELEASED = Path(__file__).parents[1] / "compatibility" / "stored" / "baseline-1-graded.json"
POLICY = [{"id": "returns.md", "text": "Goods can be returned within 30 days of delivery."}]
# Each passed in release 0.1.0, which wrote RELEASED: expectations, the answer, and a clear failure.
GRADED_OTHERWISE = {
    "negated": ({"expected_facts": "30 days"}, "It is not 30 days.", "It is 90 days."),
    "markup": ({"expected_facts": "200"}, "It is \\boxed{7{,}200}.", "It is 300."),
    "reasoning": ({"checks": [{"contains": "Lyon"}]}, "<think>Lyon?</think>It is Nice.", "Nice."),
    "declined": (
        {"checks": ["declining"]},
        "None of the supplied documents relate to sabbaticals.",
        {"answer": "No.", "declined": True},
    ),
    "outdated": (
        {"reference_answer": "30 days"},
        "It used to be 30 days. Now it is 14 days.",
        "It is 14 days.",
    ),
    "grounded": (
        {"checks": ["faithfulness"], "critical": True},
        {"answer": "Goods can be returned within 30 days.", "contexts": POLICY},
        {"answer": "Goods can be returned within 90 days.", "contexts": POLICY},
    ),
}


def released_suite(project, column):
    cases = [
        {"id": key, "query": f"How long for returns? ({key})", **row[0]}
        for key, row in GRADED_OTHERWISE.items()
    ]
    project.suite(APP, cases, "gate: {deterministic: true, floors: {pass_rate: 1}}")
    replies = zip(cases, GRADED_OTHERWISE.values(), strict=True)
    project.write("answers.json", json.dumps({case["query"]: row[column] for case, row in replies}))


def test_a_released_baseline_passes_the_same_answers_and_blocks_clearly_worse_ones(project):
    released_suite(project, 1)
    shutil.copy(RELEASED, project.folder / "goldgate.baseline.json")
    code, document = project.json("run")
    assert (code, document["edited"], document["counts"]["failed"] >= 4) == (0, [], True)
    assert "not gated: negated, markup, reasoning, declined" in document["warnings"][0]
    released_suite(project, 2)
    code, document = project.json("run")
    assert (code, document["regressed"]) == (1, list(GRADED_OTHERWISE))
