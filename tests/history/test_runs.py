import json
import shutil
import subprocess

from tests.compatibility.snapshot import HERE
from tests.project import echo_cases

APP = """
    def answer(query, **options):
        return {"answer": query, "model_calls": [{"model": "m1"}]}
"""


def commit(project):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "Change"]):
        subprocess.run(["git", *words], cwd=project.folder, check=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project.folder, text=True)[:40]


def test_history_names_the_commit_at_which_a_case_first_failed(project):
    project.suite(APP, echo_cases(2))
    project.write(".gitignore", "__pycache__\n")
    good = commit(project)
    project.run("run")
    project.write("app.py", APP.replace('": query', '": "word0"'))
    bad = commit(project)
    project.run("run")
    project.run("run", "--only", "c0")
    project.write("app.py", APP.replace('": query', '": "word0 again"'))
    project.run("run")

    code, document = project.json("history")
    runs = [(r["commit"], r["dirty"], r["verdict"], r["models"]) for r in document["runs"]]
    assert code == 0
    assert runs == [
        (good, False, "pass", ["m1"]),
        (bad, False, "fail", ["m1"]),
        (bad, False, "pass", ["m1"]),
        (bad, True, "fail", ["m1"]),
    ]
    assert [run["metrics"]["pass_rate"]["value"] for run in document["runs"]] == [1, 0.5, 1, 0.5]
    [failure] = document["failures"]
    assert failure["first_failed"]["results"] == document["runs"][1]["results"]
    assert (failure["id"], failure["last_passed"]["commit"]) == ("c1", good)
    text = project.run("history", "--case", "c1", "--last", 1).stdout
    assert f"{bad[:7]}-dirty" in text
    assert f"at {bad[:7]}; last passed" in text
    assert "no stored run has the case" in project.json("history", "--case", "c7")[1]["error"]
    assert "pass_rate" in project.json("history", "--metric", "pas_rate")[1]["error"]


def test_options_are_recorded_without_secrets(project):
    settings = 'options: {top_k: 3, url: "https://me:hunter22@db/x", region: "${REGION}"}'
    project.suite(APP, echo_cases(1), settings)
    project.run("run", "--set", "api_key=open-sesame", env={"REGION": "north-pole"})
    [run] = project.json("history")[1]["runs"]
    assert (run["options"]["top_k"], run["options"]["region"]) == (3, "${REGION}")
    assert not any(word in project.stored() for word in ("hunter22", "open-sesame", "north-pole"))


def test_released_interrupted_and_damaged_results(project):
    results = project.folder / ".goldgate" / "results"
    results.mkdir(parents=True)
    shutil.copy(HERE / "stored" / "0.1.0" / "results.jsonl", results)
    *lines, ending = (results / "results.jsonl").read_text().splitlines(keepends=True)
    (results / "cut.jsonl").write_text("".join(lines))
    (results / "damaged.jsonl").write_text(lines[0] + "damaged\n")
    (results / "empty.jsonl").write_text("")
    _, document = project.json("history")
    verdicts = {run["verdict"] for run in document["runs"]}
    assert verdicts == {json.loads(ending)["ending"]["verdict"], "broken"}
    assert all(run["counts"]["cases"] and run["commit"] is None for run in document["runs"])
    assert "damaged.jsonl" in document["warnings"][0]
