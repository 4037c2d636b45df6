import json
from xml.etree import ElementTree

from tests.project import echo_cases

# `plan` maps a query to what its next calls do; the last entry repeats.
APP = """
    import json, os, threading
    PLAN, LOCK = json.loads(os.environ.get("PLAN", "{}")), threading.Lock()
    def answer(query):
        with LOCK, open("calls", "a") as calls:
            calls.write(query + "\\n")
            steps = PLAN.get(query, ["pass"])
            step = steps.pop(0) if len(steps) > 1 else steps[0]
        return {"pass": query, "fail": "no"}[step]
"""


def plan(**steps):
    return {"PLAN": json.dumps(steps)}


def measured(project, count=15, settings=""):
    project.suite(APP, echo_cases(count), settings)
    assert project.run("baseline").returncode == 0
    assert len(project.lines("calls")) == count * 5
    (project.folder / "calls").unlink()


def test_a_broken_case_is_confirmed_named_and_reported_everywhere(project):
    measured(project)
    env = plan(word3=["fail"]) | {"GITHUB_STEP_SUMMARY": "summary.md"}
    code, document = project.json("run", "--junit", "j.xml", "--markdown", "pr.md", env=env)
    assert (code, document["regressed"]) == (1, ["c3"])
    assert document["reruns"] == len(project.lines("calls")) - 15 > 0
    assert document["cases"][3]["attempts"] == 1
    suite = ElementTree.parse(project.folder / "j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("15", "1")
    assert "c3 regressed" in "".join(project.lines("pr.md"))
    assert project.lines("summary.md")[0] == project.lines("pr.md")[0]


def test_one_unlucky_run_is_cleared_without_flattering_the_pass_rate(project):
    measured(project)
    code, document = project.json("run", "--junit", "j.xml", env=plan(word3=["fail", "pass"]))
    assert (code, document["flaky"]) == (0, ["c3"])
    assert document["metrics"]["pass_rate"]["value"] == 14 / 15
    assert ElementTree.parse(project.folder / "j.xml").getroot().get("failures") == "0"


def test_an_outage_in_reruns_is_broken_and_no_budget_is_inconclusive(project):
    measured(project)
    code, document = project.json("run", env=plan(word3=["fail", "crash"]))
    assert (code, document["regressed"]) == (3, [])
    project.suite(APP, echo_cases(15), "budget: {runs: 15}")
    assert project.run("run", env=plan(word3=["fail"])).returncode == 4


def test_errors_are_retried_and_an_unfinished_baseline_resumes(project):
    project.suite(APP, echo_cases(3))
    code, _ = project.json("baseline", env=plan(word0=["crash", "pass"], word1=["crash"]))
    assert (code, project.lines("goldgate.baseline.json")) == (3, [])
    (project.folder / "calls").unlink()
    code, document = project.json("baseline", "--resume")
    assert (code, document["flaky"], project.lines("calls")) == (0, [], ["word1"] * 5)


def test_update_runs_only_new_and_edited_cases(project):
    measured(project, 4)
    cases = echo_cases(5)[1:]
    cases[0]["query"] = cases[0]["expected_facts"] = "other"
    project.suite(APP, cases)
    _, document = project.json("run")
    assert [document[key] for key in ("added", "edited", "removed")] == [["c4"], ["c1"], ["c0"]]
    (project.folder / "calls").unlink()
    assert project.run("baseline", "--update").returncode == 0
    assert sorted(project.lines("calls")) == ["other"] * 5 + ["word4"] * 5
    _, document = project.json("run", "--only", "c2")
    assert [document[key] for key in ("added", "edited", "removed")] == [[], [], []]


def test_with_no_stored_runs_changed_checks_are_refused_before_anything_is_spent(project):
    measured(project, 2, "gate: {keep_runs: false}")
    assert not (project.folder / "goldgate.baseline").exists()
    project.suite(APP, echo_cases(2), "checks: [{regex: word}]")
    done = project.run("run")
    assert (done.returncode, project.lines("calls")) == (2, [])
    assert "goldgate baseline" in done.stderr
    assert "keeps its runs" in done.stderr


def test_a_baseline_from_results_calls_nothing_and_warns_of_one_repeat(project):
    project.suite(APP, echo_cases(2))
    results = project.json("run")[1]["results"]
    code, document = project.json("baseline", "--from", results)
    assert (code, len(project.lines("calls"))) == (0, 2)
    assert "one repeat" in " ".join(document["warnings"])


def test_a_metric_that_the_judge_missed_is_told_and_never_left_out_of_the_baseline(project):
    app = """
        import os
        def answer(query):
            with open("calls", "a") as calls:
                calls.write(query + "\\n")
            return {"answer": f"It is {query}.", "contexts": [f"It is {query}."]}
        def judge(submission):
            return {"up": True}[os.environ["JUDGE"]]
    """
    project.suite(app, echo_cases(1), "judge: app:judge\nmetrics: [faithfulness]")
    code, document = project.json("run", env={"JUDGE": "down"})
    assert code == 0
    assert "faithfulness could not be measured in 1 run" in document["warnings"][0]

    code, document = project.json("baseline", env={"JUDGE": "down"})
    assert (code, project.lines("goldgate.baseline.json")) == (3, [])
    assert f"--from {document['results']}" in document["error"]
    project.run("baseline", "--from", document["results"], env={"JUDGE": "up"})
    assert '"faithfulness": 1' in "".join(project.lines("goldgate.baseline.json"))
    assert len(project.lines("calls")) == 6


def test_scoring_blocked_results_without_their_baseline_never_passes(project):
    measured(project, settings="gate: {floors: {pass_rate: 0.5}}")
    _, document = project.json("run", env=plan(word3=["fail"]))
    alone = project.run("score", document["results"])
    assert (alone.returncode, "Add --suite" in alone.stdout) == (3, True)
