import csv
import json
import os
import pty
import signal

import pytest

from tests.studies.calibration_helpers import items, lines

APP = """
def answer(query):
    number = int(query.split()[4])
    return f"There are {100 + number if number % 4 else 900} units."
"""
JUDGE = """
def judge(asked):
    return asked.references[0] in asked.answer, "SECRET-REASON"
"""
GATE = "judge: grading:judge\ngate: {floors: {pass_rate: 0.5}, min_kappa: 0.7}"


@pytest.fixture
def judged(project):
    cases = [{key: row[key] for key in ("id", "query", "reference_answer")} for row in items()]
    project.suite(APP, cases, GATE)
    project.write("grading.py", JUDGE)
    project.write("labels.jsonl", lines(items()))
    return project


@pytest.fixture
def answers(project):
    rows = [row | {"answer": f"=\x1b[2J[bold]{row['answer']}"} for row in items(3, 2)]
    project.write("runs.jsonl", lines({k: v for k, v in r.items() if k[0] != "h"} for r in rows))
    return project


def label(project, typed, *arguments):
    with project.write("typed.txt", typed).open() as stdin:
        return project.run("label", *arguments, stdin=stdin)


def labelled(project):
    with (project.folder / "labels.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_it_needs_no_suite_and_then_writes_nothing(project):
    rows = items()
    rows[0] |= {"answer": "\x1b[2J[red]none", "rationale": "it is fine"}
    project.write("labels.jsonl", lines(rows))
    code, found = project.json("calibrate", "labels.jsonl")
    assert (code, found["judge"], found["n"], found["errors"]) == (0, "rules", 24, 0)
    assert (found["specificity"], found["saved"]) == (1, None)
    assert found["intervals"]["kappa"][0] < found["kappa"] < 1
    assert [(item["id"], item["passed"]) for item in found["items"][:2]] == [
        ("i0", False),
        ("i1", True),
    ]
    shown = project.run("calibrate", "labels.jsonl", "--against", "rules", "--probes").stdout
    assert "i0: labelled pass, judged fail" in shown
    assert "answer: \\x1b[2J[red]none" in shown
    assert "gave the same verdicts" in shown
    assert [path.name for path in project.folder.iterdir()] == ["labels.jsonl"]


def test_the_gate_follows_the_saved_calibration(judged):
    code, found = judged.json("run")
    assert (code, found["calibration"][0]["standing"]) == (3, "unmeasured")

    assert judged.run("calibrate", "labels.jsonl").returncode == 0
    done = judged.run("run", "--markdown", "r.md", "--junit", "r.xml")
    assert done.returncode == 0
    for report in (done.stdout, *("".join(judged.lines(name)) for name in ("r.md", "r.xml"))):
        assert "has kappa 1.00" in report
        assert "corrected for its errors, 0.75" in report

    kept = max(judged.folder.glob(".goldgate/results/*.jsonl"), key=os.path.getmtime)
    judged.write("grading.py", JUDGE.replace("in asked.answer", "in asked.answer.lower()"))
    code, found = judged.json("run")
    assert (code, found["calibration"][0]["standing"]) == (3, "stale")
    code, found = judged.json("score", kept)  # Those scores are still the measured judge's.
    assert (code, found["calibration"][0]["standing"]) == (0, "measured")


def test_two_rubrics_of_a_model_are_compared_and_no_secret_is_kept(project):
    project.write(
        "grading.py",
        """
        import json
        from goldgate.core.run import ModelCall
        from goldgate.models import Reply

        class Model:
            name = "hush-hush"

            async def complete(self, request):
                data = json.loads(request.messages[0].text)
                good = "Pass all" in request.system or data["references"][0] in data["answer"]
                verdict = {"reason": "hush-hush", "verdict": "pass" if good else "fail"}
                return Reply(text=json.dumps(verdict), call=ModelCall())
        """,
    )
    project.write("goldgate.yaml", "judge: grading:Model\noptions: {key: '${KEY}'}")
    project.write("soft.md", "Pass all.")
    project.write("labels.jsonl", lines(items()))
    rubrics = "--rubric", "strict", "--rubric", "soft.md"
    code, found = project.json("calibrate", "labels.jsonl", *rubrics, env={"KEY": "hush-hush"})
    assert (code, found["comparison"]["verdict"], found["against"]["kappa"]) == (0, "better", 0)
    saved = "".join(project.lines("goldgate.calibration.json"))
    assert len(json.loads(saved)["calibrations"]) == 2
    assert "hush-hush" not in saved + json.dumps(found)


def test_labelling_is_blind_and_feeds_calibrate(judged):
    _, found = judged.json("run")
    done = label(judged, "p\nf it is wrong\n", found["results"], "--count", "2")
    shown = done.stdout + done.stderr + "".join(judged.lines("labels.csv"))
    assert "SECRET-REASON" not in shown
    assert "judge_label" not in shown
    _, found = judged.json("calibrate", "labels.csv")
    assert [(each["label"], each["rationale"]) for each in found["items"]] == [
        ("pass", None),
        ("fail", "it is wrong"),
    ]


def test_labelling_skips_undoes_quits_and_resumes(answers):
    first = label(answers, "p\nu\nf =1+1\ns\np\nq\np\n", "runs.jsonl")
    rows = labelled(answers)
    assert [(r["human_label"], r["rationale"]) for r in rows] == [("fail", "'=1+1"), ("pass", "")]
    assert "3 to go" in first.stdout
    assert "\x1b" not in first.stderr

    stopped = label(answers, "p\npsas\np\n", "runs.jsonl")
    assert (stopped.returncode, len(labelled(answers))) == (2, 3)

    found = json.loads(label(answers, "p\n" * 9, "runs.jsonl", "--json").stdout)
    assert (found["labelled"], found["added"], found["left"]) == (5, 2, 0)
    assert labelled(answers)[:2] == rows
    assert len({row["id"] for row in labelled(answers)}) == 5


def test_on_a_terminal_a_fail_asks_why_and_ctrl_c_loses_nothing(answers):
    keyboard, stdin = pty.openpty()
    with answers.start("label", "runs.jsonl", stdin=stdin) as process:
        os.write(keyboard, "oops\nf\nzu hoch, ä\nf\n".encode())
        answers.wait_for_lines("labels.csv", 3)
        process.send_signal(signal.SIGINT)
        _, shown = process.communicate(timeout=60)
    os.close(keyboard)
    os.close(stdin)
    assert process.returncode == 130
    assert "What went wrong?" in shown
    assert [row["rationale"] for row in labelled(answers)] == ["zu hoch, ä", ""]


def test_a_function_is_named_with_its_module(judged):
    judged.write("other.py", JUDGE)
    _, found = judged.json("calibrate", "labels.jsonl", "--against", "other:judge")
    assert (found["judge"], found["against"]["judge"]) == ("grading:judge", "other:judge")


def test_labelling_shows_the_suites_rubric_and_refuses_an_unknown_check(answers):
    answers.write("tone.md", "---\nversion: 2\n---\nPass an answer that is calm.")
    answers.write("other.yaml", "judge: {model: 'openai:m', rubrics: {tone: tone.md}}")
    slip = label(answers, "p\n", "runs.jsonl", "--suite", "other.yaml", "--check", "tonne")
    assert (slip.returncode, "Did you mean 'tone'" in slip.stderr) == (2, True)
    done = label(answers, "p\n", "runs.jsonl", "--suite", "other.yaml", "--check", "tone")
    assert "Pass an answer that is calm." in done.stderr
    assert "--check tone --suite other.yaml" in done.stdout
    assert [row["check"] for row in labelled(answers)] == ["tone"]
