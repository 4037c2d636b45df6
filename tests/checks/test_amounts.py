"""A user's check that returns an Amount: through `evaluate`, the real command and pytest."""

import csv
import json
import math
from fractions import Fraction

import pytest

from goldgate import Amount, Score, evaluate
from tests.project import echo_cases
from tests.testing.test_plugin import pytest_in

APP = """
    import os
    from goldgate import Amount

    def answer(query, size=0):
        return " ".join([query] * (size or int(os.environ.get("SIZE", 10))))

    def length(case, run, limit=None):
        unit, better = os.environ.get("UNIT", "words"), os.environ.get("BETTER", "lower")
        return Amount(len(run.answer.split()), unit, better, limit=limit)

    units = iter(["words", "pages"] * 100)

    def fickle(case, run):
        return Amount(1, next(units), "lower")
"""


def evaluated(check, **settings):
    return evaluate(lambda query: query, echo_cases(2), checks=[check], **settings)


def score_of(returned):
    def size(case, run):
        return returned()

    evaluation = evaluated(size)
    return evaluation.verdict, evaluation.cases[0].scores["size"]


@pytest.mark.parametrize(
    ("amount", "verdict", "decides", "reason"),
    [
        (Amount(42, "words", "lower"), "pass", False, ""),
        (Amount(42, "words", "lower", limit=42), "pass", True, ""),
        (Amount(43, "words", "lower", limit=42), "fail", True, "at most 42 words; measured 43"),
        (Amount(-1, "°C", "higher", limit=0), "fail", True, "at least 0 °C; measured -1"),
        (Amount(Fraction(1, 2), "km/h", "higher", limit=0), "pass", True, ""),
        (Amount(7, "links", "higher", passed=False, reason="dead"), "fail", True, "7 links: dead"),
    ],
)
def test_a_limit_or_a_flag_decides_the_run(amount, verdict, decides, reason):
    found, score = score_of(lambda: amount)
    assert (found, score.decides, score.value) == (verdict, decides, amount.value)
    assert (score.unit, score.direction) == (amount.unit, amount.better)
    assert score.reason.endswith(reason)


@pytest.mark.parametrize(
    ("returned", "told"),
    [
        (lambda: 42, 'goldgate.Amount(42, unit="words"'),
        (lambda: Score("pass", 42), 'goldgate.Amount(42, unit="words"'),
        (lambda: Score("pass", 1, unit="words", direction="lower"), "takes no unit"),
        (lambda: Amount(math.nan, "words", "lower"), "finite"),
        (lambda: Amount(-math.inf, "words", "lower"), "finite"),
        (lambda: Amount(1e300, "words", "lower"), "within 1e+100"),
        (lambda: Amount(1, "words", "lower", limit=math.nan), "limit is a finite"),
        (lambda: Amount("42", "words", "lower"), "int or float"),
        (lambda: Amount(True, "words", "lower"), "int or float"),
        (lambda: Amount(2, "rate", "lower"), "between 0 and 1"),
        (lambda: Amount(1, "", "lower"), "a unit is"),
        (lambda: Amount(1, "<b>|\n", "lower"), "a unit is"),
        (lambda: Amount(1, "words", "less"), "'higher' or 'lower'"),
        (lambda: Amount(1, "words", "lower", passed="no"), "True or False"),
        (lambda: Amount(1, "words", "lower", limit=2, passed=True), "not both"),
    ],
)
def test_what_is_no_amount_is_an_error_that_names_the_fix(returned, told):
    verdict, score = score_of(returned)
    assert (verdict, score.status) == ("broken", "error")
    assert told in score.reason


@pytest.mark.parametrize(
    "other", [Amount(1, "pages", "lower"), Amount(1, "words", "higher"), True, 0.9]
)
def test_a_check_that_varies_its_unit_breaks_the_verdict_and_gives_no_metric(other):
    def size(case, run):
        return other if case.id == "c0" else Amount(5, "words", "lower")

    evaluation = evaluated(size, gate={"ceilings": {"size": 2}})
    assert (evaluation.verdict, "size" in evaluation.metrics) == ("broken", False)
    [reason] = evaluation.reasons
    assert "in words (lower is better)" in reason


def test_a_skip_is_no_change_of_unit_and_a_small_amount_is_no_rate():
    def size(case, run):
        return Score("skip") if case.id == "c0" else Amount(0.5, "km", "lower")

    evaluation = evaluated(size)
    metric = evaluation.metrics["size"]
    assert (evaluation.verdict, metric.value, metric.n, metric.unit) == ("pass", 0.5, 1, "km")


@pytest.mark.parametrize(
    ("better", "gate", "verdict", "told"),
    [
        ("lower", {"ceilings": {"size": 50}}, "pass", "size is 42 words, within its ceiling"),
        ("lower", {"ceilings": {"size": 40}}, "fail", "size is 42 words, above its ceiling of 40"),
        ("higher", {"floors": {"size": 50}}, "fail", "size is 42 words, below its floor of 50"),
        ("lower", {"floors": {"size": 1}}, "broken", "so list it under ceilings"),
        ("higher", {"ceilings": {"size": 50}}, "broken", "so list it under floors"),
        ("lower", {"floors": {"size": 45}, "ceilings": {"size": 50}}, "fail", "below its floor"),
    ],
)
def test_floors_and_ceilings(better, gate, verdict, told):
    def size(case, run):
        return Amount(42, "words", better)

    evaluation = evaluated(size, gate=gate)
    assert (evaluation.verdict, evaluation.metrics["size"].direction) == (verdict, better)
    assert told in " ".join(evaluation.reasons)


@pytest.mark.parametrize(("answer", "limit"), [("Hello", None), ("", 5)])
def test_neither_a_measurement_nor_an_empty_answer_within_its_limit_is_a_pass(answer, limit):
    def size(case, run):
        return Amount(len(run.answer.split()), "words", "lower", limit=limit)

    assert evaluate(lambda query: answer, [{"query": "Hi"}], checks=[size]).verdict == "broken"


def results_files(project):
    return sorted(project.folder.glob(".goldgate/results/*.jsonl"), key=lambda p: p.stat().st_mtime)


def test_every_report_and_a_rescoring_show_the_unit(project):
    project.suite(APP, echo_cases(3), "checks: [app:length]")
    files = {"--markdown": "r.md", "--html": "r.html", "--junit": "r.xml", "--csv": "r.csv"}
    done = project.run("run", "-v", *(part for pair in files.items() for part in pair))
    assert (done.returncode, "10 words" in done.stdout) == (0, True)
    assert "10 words" in "".join(project.lines("r.md"))
    assert "10 words" in "".join(project.lines("r.html"))
    assert 'name="length.unit" value="words"' in "".join(project.lines("r.xml"))
    assert next(csv.DictReader(project.lines("r.csv")))["length.unit"] == "words"
    [stored] = results_files(project)
    assert json.loads(stored.read_text().partition("\n")[0])["version"] == 1
    code, report = project.json("score", stored, "--suite", "goldgate.yaml")
    for shown in (report["metrics"]["length"], report["cases"][0]["scores"]["length"]):
        assert (code, shown["value"], shown["unit"], shown["direction"]) == (
            0,
            10,
            "words",
            "lower",
        )


def test_the_baseline_and_compare_follow_the_direction_and_refuse_another_unit(project):
    project.suite(APP, echo_cases(12), "checks: [app:length]")
    assert project.run("baseline").returncode == 0
    assert project.run("run", env={"SIZE": "5"}).returncode == 0
    code, report = project.json("run", env={"SIZE": "20"})
    assert (code, "length rose from 10 to 20 words" in report["reasons"][0]) == (1, True)
    for change in ({"UNIT": "pages"}, {"BETTER": "higher"}):
        _, report = project.json("run", env=change)
        assert report["verdict"] == "broken"
        assert "in words (lower is better) before" in report["reasons"][0]

    _, short, long, pages, _ = results_files(project)
    _, report = project.json("compare", short, long)
    moved = report["metrics"]["length"]
    assert (report["verdict"], moved["change"], moved["unit"]) == ("fail", 15, "words")
    assert project.run("compare", long, short).returncode == 0
    _, report = project.json("compare", short, pages)
    assert (report["verdict"], "length" in report["metrics"]) == ("broken", False)


def test_a_fall_blocks_when_higher_is_better(project):
    project.suite(APP, echo_cases(3), "checks: [app:length]\ngate: {deterministic: true}")
    project.environment["BETTER"] = "higher"
    assert project.run("baseline").returncode == 0
    done = project.run("run", env={"SIZE": "5"})
    assert (done.returncode, "length fell from 10 to 5 words" in done.stdout) == (1, True)


def test_no_baseline_is_written_in_two_units(project):
    project.suite(APP, echo_cases(2), "checks: [app:fickle]")
    done = project.run("baseline")
    assert done.returncode != 0
    assert "in pages" in " ".join((done.stdout + done.stderr).split())
    assert not list(project.folder.glob("*baseline*"))


def test_a_threshold_is_not_silently_ignored(project):
    project.suite(APP, echo_cases(1), "checks: [{app:length: {threshold: 0.9}}]")
    _, report = project.json("run")
    assert (report["verdict"], "`limit`" in report["cases"][0]["error"]) == ("broken", True)


def test_a_sweep_ranks_settings_by_the_direction(project):
    project.suite(APP, echo_cases(20), "checks: [app:length]\noptions: {size: 10}")
    _, report = project.json("sweep", "--grid", "size=5,20")
    settings = report["settings"]
    assert [each["standing"] for each in settings] == ["current", "better", "worse"]
    assert settings[1]["metrics"]["length"]["unit"] == "words"


def test_under_pytest_a_limit_or_a_changing_unit_fails_its_case(project):
    checks = [{"app:length": {"limit": 10}}, {"app:length": {"limit": 9}}, "app:fickle"]
    cases = [{**case, "checks": [check]} for case, check in zip(echo_cases(3), checks, strict=True)]
    project.suite(APP, cases, "repeats: 2")
    printed, results = pytest_in(project, "goldgate.yaml")
    assert results == {"c0": "passed", "c1": "failure", "c2": "failure"}
    assert "expected at most 9 words; measured 10" in printed
    assert "fickle was measured in pages" in printed
