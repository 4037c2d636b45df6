"""What `goldgate baseline` stores, and how the stored runs are scored again."""

import json
import shutil

import pytest

from goldgate.gate import read_baseline
from tests.cli.test_baseline import APP, measured, plan
from tests.project import echo_cases


def files(project):
    paths = [project.folder / "goldgate.baseline.json"]
    paths += (project.folder / "goldgate.baseline").rglob("*.json")
    return {path.name: path.read_text("utf-8") for path in paths}


def records(project):
    return read_baseline(project.folder / "goldgate.baseline.json").cases


def test_measuring_again_changes_only_the_files_of_changed_cases(project):
    project.suite(APP, echo_cases(3))
    project.run("baseline", env=plan(word0=["fail", "pass"]))
    before = files(project)
    project.run("baseline", env=plan(word0=["pass", "pass", "fail", "pass"]))
    assert files(project) == before
    project.suite(APP, echo_cases(2))
    project.run("baseline")
    after = files(project)
    changed = sorted(name[:2] for name in before if before[name] != after.get(name))
    assert (changed, len(after)) == (["c0", "c2", "go"], 3)


def test_no_secret_and_no_held_out_run_is_stored(project):
    app = """
        def answer(query):
            return f"{query} for ann@example.com with sk-{'a' * 30}"
        def redact(text):
            return text.replace("ann@example.com", "[email]")
    """
    cases = echo_cases(2)
    project.suite(app, cases, "redact: app:redact")
    project.run("baseline")
    assert "word1 for [email] with [redacted]" in "".join(files(project).values())
    cases[1]["held_out"] = True
    project.suite(app, cases, "redact: app:redact")
    for flags in (["--update"], ["--release"]):
        assert project.json("baseline", *flags)[1]["warnings"] == []
        assert "word1" not in "".join(files(project).values())
        assert records(project)["c1"].passes == 5


@pytest.mark.parametrize("change", ["defaults: {forbidden_facts: [zzz]}", "checks: [{regex: .}]"])
def test_a_new_check_rescores_the_stored_runs_and_the_gate_still_blocks(project, change):
    measured(project, 20)
    project.suite(APP, echo_cases(20), change)
    code, document = project.json("run")
    assert (code, len(document["rescored"]), document["edited"]) == (0, 20, [])
    assert len(project.lines("calls")) == 20
    flaky = {f"word{n}": ["fail", "pass"] * 30 for n in range(10)}
    assert project.run("run", env=plan(**flaky)).returncode == 1

    (project.folder / "calls").unlink()
    assert len(project.json("baseline", "--update")[1]["rescored"]) == 20
    assert project.lines("calls") == []
    assert project.json("run")[1]["rescored"] == []


def test_an_edit_of_a_check_or_a_judge_is_no_regression(project):
    app = """
        def answer(query): return query
        def check(case, run): return run.answer != "{}"
        def judge(submission): return submission.answer != "{}"
    """
    cases, settings = echo_cases(3, rubric="Is polite"), "checks: [app:check]\njudge: app:judge"
    project.suite(app.format("", ""), cases, settings)
    project.run("baseline")
    for rejected in (("word1", ""), ("", "word1")):
        project.suite(app.format(*rejected), cases, settings)
        code, document = project.json("run")
        assert (code, document["regressed"], len(document["rescored"])) == (0, [], 3)
        assert "fail in another way: c1" in " ".join(document["warnings"])


WORDY = """
    import os, uuid
    def answer(query):
        said = os.environ.get(query, query)
        return f"{said} {uuid.uuid4().hex}" if "VARY" in os.environ else said
"""


@pytest.mark.parametrize(
    ("edit", "env", "code"),
    [
        ({"checks": [{"contains": "units"}]}, {"VARY": "1"}, 0),
        ({"checks": [{"contains": "units"}]}, {"word1": "no"}, 1),
        ({"checks": [{"contains": "units"}]}, {"word1": "units"}, 1),
        ({"expected_facts": ["word1", "units"]}, {}, 0),
        ({"expected_facts": ["word1", "units"]}, {"word1": "no"}, 1),
        ({"expected_facts": "units"}, {"word1": "units"}, 0),
        ({"expected_facts": "units"}, {"word1": "no"}, 1),
    ],
)
def test_a_check_that_the_stored_runs_fail_hides_no_break(project, edit, env, code):
    cases = echo_cases(3)
    project.suite(WORDY, cases)
    project.run("baseline")
    cases[1] |= edit
    project.suite(WORDY, cases)
    found, document = project.json("run", env=env)
    assert (found, document["regressed"]) == (code, ["c1"] * code)
    assert [group["cases"] for group in document["differences"]] == [["c1"]] * code


def test_such_a_break_needs_confirming_and_saving_the_scores_is_warned_of(project):
    measured(project, 3)
    cases = echo_cases(3)
    cases[1]["checks"] = [{"contains": "units"}]
    project.suite(APP, cases)
    assert project.run("run", env=plan(word1=["fail", "fail", "pass"])).returncode == 0
    project.suite(APP, cases, "gate: {max_reruns: 0}")
    assert project.run("run", env=plan(word1=["fail"])).returncode == 4
    assert "no longer gated: c1" in project.run("baseline", "--update").stdout


def test_a_case_that_cannot_be_rescored_hides_no_break(project):
    measured(project, 3)
    app = APP + '\n    def quick(case, run): return case.id != "c1" or run.latency < 60'
    project.suite(app, echo_cases(3), "checks: [app:quick]")
    code, document = project.json("run", env=plan(word1=["fail"]))
    assert (code, document["edited"]) == (1, ["c1"])


def test_pooling_a_broken_case_is_warned_of(project):
    measured(project, 2)
    warnings = project.json("baseline", "--pool", env=plan(word1=["fail"]))[1]["warnings"]
    assert "never in this measurement: c1." in " ".join(warnings)


def test_redaction_never_makes_a_passing_record_fail(project):
    app = APP + '\n    def redact(text): return text.replace("word1", "[name]")'
    project.suite(app, echo_cases(3), "redact: app:redact")
    project.run("baseline")
    project.suite(app, echo_cases(3), "redact: app:redact\nchecks: [{regex: .}]")
    code, document = project.json("run", env=plan(word1=["fail"]))
    assert (code, document["regressed"]) == (1, ["c1"])
    assert "measured stand for c1" in " ".join(document["warnings"])
    project.suite(app, echo_cases(3), "redact: app:redact\nchecks: [{regex: word}]")
    code, document = project.json("run", env=plan(word1=["fail"]))
    assert (code, document["edited"]) == (1, ["c1"])
    (project.folder / "calls").unlink()
    project.run("baseline", "--update")
    assert project.lines("calls") == ["word1"] * 5


def test_a_new_limit_on_latency_needs_no_stored_timings(project):
    measured(project, 2)
    project.suite(APP, echo_cases(2), "checks: [{latency: {max: 100}}]")
    code, document = project.json("run")
    assert (code, document["rescored"]) == (0, ["c0", "c1"])


def test_without_its_folder_a_baseline_gates_by_counts(project):
    measured(project, 3)
    shutil.rmtree(project.folder / "goldgate.baseline")
    assert project.json("run", env=plan(word1=["fail"]))[1]["regressed"] == ["c1"]
    project.suite(APP, echo_cases(3), "checks: [{regex: .}]")
    assert project.run("run").returncode == 2


def test_pooled_measurements_keep_their_own_counts_through_rescoring(project):
    measured(project, 2)
    project.run("baseline", "--pool", "--repeats", 3, env=plan(word0=["fail", "pass"]))
    record = records(project)["c0"]
    assert (record.passes, record.measurements) == (7, {1: (5, 5), 2: (2, 3)})
    assert record.metrics["answer_correctness"] == pytest.approx((7 / 8, 8**-0.5, 8), rel=1e-5)
    cases = echo_cases(2)
    cases[0]["expected_facts"] = "no"
    project.write("golden.json", json.dumps(cases))
    project.run("baseline", "--update")
    assert records(project)["c0"].measurements == {1: (0, 5), 2: (1, 3)}
