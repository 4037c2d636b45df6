"""`run --base` and `accept`, in real git repositories."""

import json
import shutil
import subprocess

import pytest

import goldgate
from tests.project import Project, echo_cases

# A file under `answers/` replaces the answer to the query of its name.
APP = """
    from pathlib import Path
    def answer(query):
        changed = Path(__file__).parent / "answers" / query
        return changed.read_text() if changed.exists() else query
"""
GATE = "gate: {floors: {pass_rate: 0.3}}"


def git(project, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *map(str, arguments)]
    subprocess.run(command, cwd=project.folder, check=True, capture_output=True)


def commit(project):
    git(project, "add", "-A", ":/")
    git(project, "commit", "-m", "Change")


def cases():
    return echo_cases(6, forbidden_facts="secret")


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """The suite is in a subfolder, with its baseline on main."""
    top = Project(tmp_path_factory.mktemp("origin"))
    git(top, "init", "-b", "main")
    top.write(".gitignore", "__pycache__")
    project = Project(top.folder / "my evals")
    project.suite(APP, cases(), GATE)
    project.run("baseline")
    commit(project)
    return top.folder


@pytest.fixture
def project(origin, tmp_path):
    shutil.copytree(origin, tmp_path / "repo")
    project = Project(tmp_path / "repo" / "my evals")
    git(project, "switch", "-c", "change")
    return project


def gate(project, *flags):
    return project.json("run", "--base", "main", *flags)


def break_and_accept(project, number):
    project.write(f"answers/word{number}", "no")
    gate(project)
    assert project.run("accept", f"c{number}", "--reason", "Out of scope").returncode == 0


def test_measuring_again_cannot_hide_a_regression_but_accepting_records_it(project):
    project.write("answers/word1", "no")
    project.run("baseline")
    commit(project)
    assert project.run("run").returncode == 0
    code, document = gate(project)
    assert (code, document["regressed"], document["base"]) == (1, ["c1"], "main")
    assert goldgate.evaluate_suite(project.folder, base="main").regressed == ["c1"]

    assert project.run("accept", "c1", "--reason", "No <b>longer</b> sold").returncode == 0
    code, document = gate(project, "--markdown", "pr.md")
    assert (code, document["accepted"]) == (0, [{"case": "c1", "reason": "No <b>longer</b> sold"}])
    summary = "\n".join(project.lines("pr.md"))
    assert "Accepted since main" in summary
    assert "<b>" not in summary.replace("\\<", "")

    project.write("answers/word2", "no")
    assert gate(project)[1]["regressed"] == ["c2"]
    project.write("answers/word1", "the secret")
    assert "c1 broke a hard rule" in gate(project, "--only", "c1")[1]["reasons"][0]


def test_accepting_a_case_that_never_passes_says_to_update_it(project):
    project.write("answers/word1", "no")
    project.run("run")
    warnings = project.json("accept", "c0", "c1", "--reason", "Fine")[1]["warnings"]
    assert any(each.startswith("no accepted run of c1 passed") for each in warnings)


def test_an_old_acceptance_waives_no_later_regression(project):
    break_and_accept(project, 1)
    shutil.rmtree(project.folder / "answers")
    project.run("baseline")
    project.write("answers/word1", "no")
    assert gate(project)[1]["regressed"] == ["c1"]
    git(project, "add", "goldgate.baseline")
    commit(project)
    git(project, "branch", "-f", "main")
    project.run("baseline")
    code, document = gate(project)
    assert (code, document["regressed"], document["accepted"]) == (1, ["c1"], [])
    break_and_accept(project, 1)
    assert gate(project)[0] == 0


def test_branches_that_accept_neighbours_merge(project):
    for number in (3, 4, 5):
        git(project, "switch", "-c", f"b{number}", "main")
        break_and_accept(project, number)
        commit(project)
    git(project, "merge", "--no-edit", "b3")
    git(project, "merge", "--no-edit", "b4")
    code, document = gate(project)
    assert (code, len(document["accepted"])) == (0, 3)
    assert project.run("run").returncode == 0


@pytest.mark.parametrize(
    ("answer", "arguments", "message"),
    [
        ("the secret", ["c0", "c1", "--reason", "Fine"], "No acceptance waives a hard rule"),
        ("no", ["c1", "--reason", " "], "--reason is empty"),
        ("no", ["c11", "--reason", "Fine"], "matches no case"),
    ],
)
def test_a_refused_acceptance_changes_no_file(project, answer, arguments, message):
    project.write("answers/word1", answer)
    project.run("run")
    done = project.run("accept", *arguments)
    assert (done.returncode, message in done.stderr) == (2, True)
    git(project, "diff", "--exit-code")
    assert not (project.folder / "goldgate.baseline" / "accepted").exists()


def test_runs_made_before_an_edit_are_not_accepted(project):
    project.suite(APP, echo_cases(6), GATE)
    done = project.run("accept", "c1", "--reason", "Fine")
    assert (done.returncode, "changed after its latest run" in done.stderr) == (2, True)


def test_what_was_loosened_is_listed_and_the_bases_runs_are_rescored(project):
    edited = cases()[1:]
    del edited[0]["forbidden_facts"]
    edited[1] |= {"held_out": True, "expected_facts": "word"}
    project.suite(APP, edited, "gate: {baseline: other.json, max_errors: 2}")
    project.write("answers/word1", "no")
    project.run("baseline")
    code, document = gate(project)
    assert (code, document["regressed"], document["rescored"]) == (1, ["c1"], ["c1"])
    assert {each["change"]: each["cases"] for each in document["loosened"]} == {
        "gate.floors.pass_rate removed: 0.3": [],
        'gate.baseline changed: null to "other.json"': [],
        "gate.max_errors changed: 0 to 2": [],
        "case removed": ["c0"],
        'forbidden_facts removed: "secret"': ["c1"],
        "expected_facts removed": ["c2"],
        "held_out set": ["c2"],
    }


def test_removals_can_be_accepted_after_the_baseline_was_updated(project):
    project.write("golden.json", json.dumps(cases()[:2]))
    project.run("baseline", "--update")
    assert gate(project)[1]["removed"] == ["c2", "c3", "c4", "c5"]
    assert project.run("accept", "c[2-5]", "--reason", "Moved").returncode == 0
    code, document = gate(project)
    assert (code, document["removed"], len(document["accepted"])) == (0, [], 4)
    project.write("golden.json", json.dumps(cases()))
    project.write("answers/word3", "no")
    assert gate(project)[1]["regressed"] == ["c3"]


def test_a_shallow_crlf_clone_says_what_to_fetch_and_then_works(project, tmp_path):
    project.write("answers/word1", "no")
    project.suite(APP, cases(), "checks: [{regex: .}]")
    project.run("baseline")
    commit(project)
    source = project.folder.parent.as_uri()
    git(project, "clone", "--depth=1", "-c", "core.autocrlf=true", source, tmp_path / "clone")
    clone = Project(tmp_path / "clone" / "my evals")
    done = clone.run("run", "--base", "main")
    assert (done.returncode, "git fetch --depth=1" in done.stderr) == (2, True)
    git(clone, "fetch", "--depth=1", "origin", "main")
    code, document = clone.json("run", "--base", "FETCH_HEAD")
    assert (code, document["regressed"], len(document["rescored"])) == (1, ["c1"], 6)


@pytest.mark.parametrize(("folder", "name"), [("moved", "goldgate.yaml"), ("my evals", "new.yml")])
def test_moving_the_suite_hides_no_regression(project, folder, name):
    project.suite(APP, cases())
    moved = Project(project.folder.rename(project.folder.with_name(folder)))
    (moved.folder / "goldgate.yaml").rename(moved.folder / name)
    (moved.folder / "goldgate.baseline.json").unlink()
    moved.write("answers/word1", "no")
    moved.run("baseline", name)
    code, document = gate(moved, name)
    assert (code, document["regressed"]) == (1, ["c1"])
    assert "main:my evals/goldgate.baseline.json is used" in " ".join(document["warnings"])
    assert "floors.pass_rate removed" in document["loosened"][0]["change"]
    moved.run("accept", "c1", "--reason", "Out of scope", "--suite", name)
    assert gate(moved, name)[0] == 0


def test_the_advice_for_a_broken_verdict_works_against_a_ref(project):
    project.suite(APP, cases()[:1], GATE)
    code, document = gate(project)
    assert (code, "`goldgate accept CASE" in document["reasons"][0]) == (3, True)
    project.suite(APP, cases(), "gate: {margins: {latency: 60}}")
    code, document = gate(project)
    assert (code, "and then `goldgate accept '*'" in document["reasons"][0]) == (3, True)
    project.run("baseline")
    project.run("accept", "*", "--reason", "Gate latency")
    assert gate(project)[0] == 0


def test_a_ref_without_a_baseline_is_told_and_no_repository_is_refused(project):
    moved = Project(project.folder.rename(project.folder.with_name("moved")))
    moved.suite(APP, [{"id": "c0", "query": "other", "expected_facts": "other"}])
    moved.run("baseline")
    code, document = gate(moved)
    assert (code, "main has no baseline" in " ".join(document["warnings"])) == (0, True)
    assert moved.run("run", "--base=--all").returncode == 2
    shutil.rmtree(moved.folder.parent / ".git")
    done = moved.run("run", "--base", "main")
    assert (done.returncode, "needs a git repository" in done.stderr) == (2, True)
