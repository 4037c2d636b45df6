"""`evaluate_suite` and `evaluate_recordings`, beside the commands that they stand for."""

import asyncio
import gc
import json
import sys

import pytest

import goldgate
from goldgate.checks import Scorer
from goldgate.gate import compare
from goldgate.models import load_model
from goldgate.recordings import read_recordings
from tests.project import Project, echo_cases

APP = """
def answer(query, broken=""):
    return "no idea" if query in broken.split() else query
"""
PRESETS = "presets: {worse: {broken: word0 word1}}\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    project = Project(tmp_path)
    project.suite(APP, echo_cases(6), PRESETS)
    yield project
    sys.modules.pop("app", None)


def comparable(document):
    """Without what differs between any two runs: the file's name and the times."""
    if isinstance(document, dict):
        kept = (key for key in document if key not in ("results", "latency"))
        return {key: comparable(document[key]) for key in kept}
    return list(map(comparable, document)) if isinstance(document, list | tuple) else document


def test_a_suite_is_gated_by_its_baseline_as_the_command_does(project):
    assert project.run("baseline").returncode == 0
    code, printed = project.json("run", "--preset", "worse", "--set", "broken=word2")
    result = goldgate.evaluate_suite(preset="worse", options={"broken": "word2"})
    assert (result.exit_code, result.regressed) == (code, ["c2"]) == (1, ["c2"])
    assert len(list(result.runs("c2"))) > len(list(result.runs("c0")))
    assert comparable(result.to_dict()) == comparable(printed)


def test_a_floor_and_a_selection_apply_as_in_the_command(project):
    project.suite(APP, echo_cases(6), PRESETS + "gate: {floors: {pass_rate: 0.9}}")
    code, printed = project.json("run", "--preset", "worse", "--only", "c[0-3]", "--repeats", 2)
    result = goldgate.evaluate_suite(project.folder, preset="worse", only="c[0-3]", repeats=2)
    assert (result.exit_code, result.counts.cases) == (code, 4) == (1, 4)
    assert comparable(result.to_dict()) == comparable(printed)


@pytest.mark.parametrize("flag", [("cases", "golden.json"), ("suite", "goldgate.yaml")])
def test_recordings_are_scored_as_the_command_does(project, flag):
    rows = [{"id": f"c{n}", "query": f"word{n}", "answer": f"word{n % 5}"} for n in range(6)]
    path = project.write("runs.jsonl", "\n".join(map(json.dumps, rows)))
    code, printed = project.json("score", "runs.jsonl", f"--{flag[0]}", flag[1])
    for given in ("runs.jsonl", path, [path]):
        result = goldgate.evaluate_recordings(given, **dict([flag]))
        assert (result.exit_code, result.counts.failed) == (code, 1) == (1, 1)
        assert comparable(result.to_dict()) == comparable(printed)


def test_reports_are_those_that_the_commands_write(project):
    ran = goldgate.evaluate_suite(preset="worse", reports={"junit": "out/run.xml"})
    assert (project.folder / "out/run.xml").read_text().count("<failure") == 2
    assert project.run("score", ran.results, "--csv", "command.csv").returncode == 1
    goldgate.evaluate_recordings(ran.results, reports={"csv": project.folder / "call.csv"})
    assert len(project.lines("call.csv")) == 7
    assert project.lines("call.csv") == project.lines("command.csv")


def test_all_four_work_inside_a_running_loop(project):
    async def cell():
        ran = [goldgate.evaluate_suite(), await goldgate.evaluate_suite_async("goldgate.yaml")]
        path = ran[0].results
        scored = [
            goldgate.evaluate_recordings(path),
            await goldgate.evaluate_recordings_async(path),
        ]
        return [(each.verdict, each.counts.passed) for each in ran + scored]

    assert asyncio.run(cell()) == [("pass", 6)] * 4


def test_two_suites_in_one_process_each_get_their_own_module(project):
    other = Project(project.folder / "other")
    other.suite("def answer(query):\n    return 'no idea'", echo_cases(2))
    verdicts = [goldgate.evaluate_suite(each.folder).verdict for each in (project, other, project)]
    assert verdicts == ["pass", "fail", "pass"]


@pytest.mark.parametrize(
    ("function", "path", "flags", "message"),
    [
        ("evaluate_suite", "missing.yaml", {}, "no such suite file"),
        ("evaluate_suite", None, {}, "not a path"),
        ("evaluate_suite", ".", {"repeat": 2}, "Did you mean 'repeats'"),
        ("evaluate_suite", ".", {"repeats": 0}, "repeats"),
        ("evaluate_suite", ".", {"options": "a=1"}, "options cannot be"),
        ("evaluate_suite", ".", {"release": "no"}, "release cannot be"),
        ("evaluate_suite", ".", {"preset": "wrose"}, "no preset"),
        ("evaluate_suite", ".", {"only": ["c9"]}, "matches no case"),
        ("evaluate_suite", ".", {"reports": {"csv": "golden.json"}}, "would overwrite"),
        ("evaluate_suite", ".", {"reports": {"cvs": "out.csv"}}, "no report format"),
        (
            "evaluate_suite",
            ".",
            {"reports": {"csv": "a", "junit": "./a"}},
            "two reports name this file",
        ),
        ("evaluate_recordings", "missing.jsonl", {}, "missing.jsonl"),
        ("evaluate_recordings", [], {}, "no recordings"),
        ("evaluate_recordings", [{"answer": "4"}], {}, "not a path"),
        ("evaluate_recordings", ".", {"sample": 0}, "not a size"),
    ],
)
def test_bad_input_is_refused_before_any_run(project, function, path, flags, message):
    with pytest.raises(goldgate.InputError, match=message):
        getattr(goldgate, function)(path, **flags)
    assert not project.stored()


def test_a_plain_run_imports_only_what_it_uses(project):
    project.write(
        "app.py", f"import atexit, sys\natexit.register(lambda: print(*sys.modules)){APP}"
    )
    done = project.run("run")
    imported = set(done.stderr.split())
    assert done.returncode == 0
    assert Scorer.__module__ in imported
    unused = [each.__module__ for each in (compare, load_model, read_recordings)]
    assert imported.isdisjoint([*unused, "httpx", "jsonschema"])


def test_loading_cases_leaves_frozen_objects_frozen(project):
    gc.freeze()
    try:
        assert goldgate.evaluate_suite()
        assert gc.get_freeze_count() > 0
        assert gc.isenabled()
    finally:
        gc.unfreeze()
