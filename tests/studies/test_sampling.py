import json
from collections import Counter

import pytest

from goldgate import evaluate
from goldgate.core.run import Run
from goldgate.judges import Submission
from goldgate.studies.calibration.label_file import (
    Candidate,
    LabelFile,
    candidates,
    stratified_sample,
)
from goldgate.suite import Suite
from tests.studies.calibration_helpers import study

ASKED = Submission(check="answer_correctness", query="q", answer="a", references=("a",))
POPULATION = [
    Candidate(f"c{n}", f"g{n % 3}", ASKED, "fail" if n < 12 else "pass", None) for n in range(60)
]


def test_a_sample_keeps_the_proportions_of_verdicts_and_groups():
    for seed in range(20):
        sample = stratified_sample(POPULATION, 15, seed)
        assert len({each.id for each in sample}) == 15
        assert Counter(each.verdict for each in sample) == {"fail": 3, "pass": 12}
        assert set(Counter(each.group for each in sample).values()) == {5}


def test_every_answer_is_equally_likely_and_order_gives_nothing_away():
    samples = [stratified_sample(POPULATION, 7, seed) for seed in range(2000)]
    times = Counter(each.id for sample in samples for each in sample)
    assert all(times[each.id] / 2000 == pytest.approx(7 / 60, abs=0.03) for each in POPULATION)
    assert sum(s[0].verdict == "fail" for s in samples) / 2000 == pytest.approx(0.2, abs=0.03)


def test_undo_leaves_a_file_that_was_edited_meanwhile(tmp_path):
    sheet = LabelFile(tmp_path / "labels.csv")
    sheet.add(POPULATION[0], "pass", "")
    sheet.path.write_text(edited := sheet.path.read_text().replace("pass", "fail"))
    assert not sheet.undo(POPULATION[0])
    assert sheet.path.read_text() == edited


def test_a_recording_is_redacted_before_it_is_shown_or_written(tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_text(json.dumps({"query": "Ann?", "answer": "Ann", "reference": "Ann Lee"}))
    suite = Suite({"redact": lambda text: text.replace("Ann", "X")}, tmp_path)
    (found,) = candidates(path, None, suite)
    assert "Ann" not in repr(found)
    assert found.submission.references == ("X Lee",)


def test_calibration_sees_exactly_what_the_suite_showed_its_judge(tmp_path):
    seen = []

    def judge(asked):
        seen.append(asked)
        return True

    def target(query):
        call = {"name": "stock", "args": {"sku": 1}, "result": {"units": 4}}
        context = {"text": "a | b", "document": "d.txt"}
        return Run(answer=f"{query} is 4.", tool_calls=[call], contexts=[context])

    cases = [
        {"query": "one", "reference_answer": ["4", "four"], "expected_facts": "4"},
        {"query": "two", "checks": [{"rubric": {"criterion": "Is brief", "negate": True}}]},
        {"turns": [{"query": "three", "rubric": "Is kind"}, {"query": "four"}]},
    ]
    done = evaluate(target, cases, judge=judge, checks=["faithfulness"], folder=tmp_path)
    by_suite = set(seen)
    seen.clear()
    for check in ("answer_correctness", "faithfulness", "rubric"):
        sheet = LabelFile(tmp_path / f"{check}.jsonl")
        for each in candidates(done.results, check, Suite({}, tmp_path)):
            sheet.add(each, "pass", "")
        study(tmp_path, map(json.loads, sheet.path.read_text().splitlines()), judge)
    assert set(seen) == by_suite
    assert len(by_suite) == 6
