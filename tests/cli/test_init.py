import json
import shutil
import subprocess
import sys

import pytest
import yaml

WORKFLOW = ".github/workflows/goldgate.yml"
COMMENT_WORKFLOW = ".github/workflows/goldgate-comment.yml"
FOLDERS = [".", "services/my agent/evals"]

needs_actionlint = pytest.mark.skipif(
    not shutil.which("actionlint"), reason="actionlint is not on PATH; .ci/run installs it"
)


def initialised(project, folder):
    (project.folder / ".git").mkdir()
    assert project.run("init", folder, "--ci", "github").returncode == 0
    return project.folder / WORKFLOW


def actionlint(workflow):
    return subprocess.run(["actionlint", workflow], capture_output=True, text=True, check=False)


@needs_actionlint
@pytest.mark.parametrize("folder", FOLDERS)
def test_the_workflow_passes_actionlint(project, folder):
    workflow = initialised(project, folder)
    linted = actionlint(workflow)
    assert (linted.returncode, linted.stdout) == (0, "")
    assert actionlint(project.folder / COMMENT_WORKFLOW).stdout == ""

    workflow.write_text(workflow.read_text().replace("github.ref", "github.rfe"))
    assert actionlint(workflow).returncode == 1


@needs_actionlint
def test_from_a_sub_folder_the_workflow_goes_to_the_top_of_the_repository(project):
    top = project.folder
    (top / ".git").mkdir()
    project.folder = top / "evals"
    project.folder.mkdir()
    assert project.run("init", "--ci", "github").returncode == 0
    assert 'working-directory: "evals"' in (top / WORKFLOW).read_text()
    assert actionlint(top / WORKFLOW).returncode == 0


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_gate_step_runs_and_writes_its_reports(project, folder):
    steps = yaml.safe_load(initialised(project, folder).read_text())["jobs"]["gate"]["steps"]
    gate = next(step for step in steps if step.get("name") == "Gate")
    temporary, summary = project.folder / "temp", project.folder / "step.md"
    script = f'goldgate() {{ "$PYTHON" -m goldgate "$@"; }}\n{gate["run"]}'
    variables = {"PYTHON": sys.executable, "RUNNER_TEMP": temporary, "GITHUB_STEP_SUMMARY": summary}
    subprocess.run(
        ["bash", "-ec", script],
        cwd=project.folder / gate["working-directory"],
        env=project.environment | variables,
        check=True,
    )
    kept = sorted(path.name for path in temporary.glob("goldgate/*"))
    assert kept == ["junit.xml", "report.html", "summary.md"]
    assert "Goldgate: pass" in summary.read_text(encoding="utf-8")


# Plays GitHub's side: lists come from files, through the step's own jq filter.
FAKE_GH = """
gh() {
  case "$*" in
    "run download"*) cp -r artifact reports ;;
    *"/pulls "*) jq "${@: -1}" pulls.json ;;
    *--paginate*) jq "${@: -1}" comments.json ;;
    *) echo "$4 $5" >> requests ;;
  esac
}
"""
OURS = {"id": 5, "user": {"login": "github-actions[bot]"}, "body": "<!-- goldgate -->old"}
QUOTED = OURS | {"id": 6, "user": {"login": "someone"}}


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not on PATH")
@pytest.mark.parametrize(
    ("head", "comments", "summary", "requests"),
    [
        ("abc", [QUOTED], "Goldgate: fail", ["POST repos/o/r/issues/7/comments"]),
        ("abc", [OURS, QUOTED], None, ["PATCH repos/o/r/issues/comments/5"]),
        ("newer", [OURS], "Goldgate: pass", []),
    ],
)
def test_one_comment_is_kept_up_to_date(project, head, comments, summary, requests):
    initialised(project, ".")
    job = yaml.safe_load((project.folder / COMMENT_WORKFLOW).read_text())["jobs"]["comment"]
    project.write("pulls.json", json.dumps([{"number": 7, "head": {"sha": head}}]))
    project.write("comments.json", json.dumps(comments))
    if summary:
        project.write("artifact/summary.md", summary)
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", FAKE_GH + job["steps"][0]["run"]],
        cwd=project.folder,
        env=project.environment | job["env"] | {"GH_REPO": "o/r", "HEAD_SHA": "abc"},
        check=True,
    )
    assert project.lines("requests") == requests
    assert (summary or "It wrote no summary") in project.lines("comment.md")[-1]


def test_the_user_is_told_what_the_workflow_still_needs(project):
    said = project.run("init", "--ci", "github").stdout
    assert "set GOLDGATE_SOURCE, give your agent its keys" in " ".join(said.split())


def test_an_existing_suite_gets_only_the_workflow_and_only_once(project):
    project.write("goldgate.yaml", "target: app:answer\ncases: golden.csv\n")
    assert project.json("init", "--ci", "github")[1]["written"] == [WORKFLOW, COMMENT_WORKFLOW]
    project.write(WORKFLOW, "# mine\n")
    assert project.run("init", "--ci", "github").returncode == 2
    assert project.lines(WORKFLOW) == ["# mine"]


@pytest.mark.parametrize(
    ("source", "requirement"),
    [
        ("./vendor/goldgate", "./vendor/goldgate[aws,openai]"),
        ("git+https://host/g@abc", "goldgate[aws,openai] @ git+https://host/g@abc"),
    ],
)
def test_the_workflow_installs_the_extras_that_the_suite_names(project, source, requirement):
    suite = "target: {knowledge_base: K}\njudge: openai-responses:m  # or anthropic:m\n"
    (project.folder / "goldgate.yaml").write_text(suite)
    job = yaml.safe_load(initialised(project, ".").read_text())["jobs"]["gate"]
    install = next(step for step in job["steps"] if step.get("name", "").startswith("Install"))
    done = subprocess.run(
        [shutil.which("bash"), "-ec", f'pip() {{ echo "$2"; }}\n{install["run"]}'],
        cwd=project.folder,
        env=job["env"] | {"GOLDGATE_SOURCE": source},
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == requirement


@pytest.mark.parametrize(
    ("line", "is_weekly"),
    [("# replay: true", False), ("replay: false", False), ("replay: true", True), (None, True)],
)
def test_only_a_suite_with_replay_is_run_live_each_week(project, line, is_weekly):
    if line:
        project.write("goldgate.yaml", f"target: app:answer\n{line}\n")
    project.run("init", "--ci", "github", *([] if line else ["--example", "replay"]))
    text = (project.folder / WORKFLOW).read_text()
    assert ("schedule" in yaml.safe_load(text)[True]) == is_weekly
    words = ("LIVE", "--live", "weekly", "OFFLINE", "--offline", "fork")
    assert {word in text for word in words} == {is_weekly}
    if is_weekly and shutil.which("actionlint"):
        assert actionlint(project.folder / WORKFLOW).stdout == ""
