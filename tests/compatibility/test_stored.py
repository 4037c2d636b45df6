"""Files that a release wrote for `project/` open whole."""

import json
import shutil

import pytest

from tests.compatibility.snapshot import HERE

RELEASE = HERE / "stored" / "0.1.0"


@pytest.fixture
def project(project):
    shutil.copytree(HERE / "project", project.folder, dirs_exist_ok=True)
    shutil.copytree(RELEASE, project.folder, dirs_exist_ok=True)
    return project


def stored(name):
    return json.loads((RELEASE / name).read_text())


def holds(whole, part):
    """Whether every value of `part` is at the same place in `whole`."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], item) for key, item in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("suite", ["goldgate", "harness"])
def test_a_baseline_still_compares_all_its_cases(project, suite):
    """A changed fingerprint of a case, the checks or the judge would leave cases out."""
    code, document = project.json("run", f"{suite}.yaml")
    count = len(stored(f"{suite}.baseline.json")["cases"])
    others = [each for each in document["warnings"] if "an earlier version" not in each]
    assert (code, document["counts"]["passed"], others) == (0, count, [])
    assert document["added"] == document["edited"] == document["removed"] == []
    assert f" {count} case" in document["reasons"][-1]
    assert "compared with the baseline" in document["reasons"][-1]


def test_a_baseline_still_catches_a_regression(project):
    code, document = project.json("run", "--set", "mode=wrong", "--only", "c-*")
    assert (code, document["regressed"]) == (1, ["c-700b680506"])
    assert document["baseline_metrics"]["cost"] == pytest.approx(0.001)


def test_results_give_back_every_run(project):
    lines = map(json.loads, project.lines("results.jsonl"))
    written = [line["run"] for line in lines if "run" in line]
    _, shown = project.json("show", "results.jsonl")
    assert len(shown) == len(written) == 14
    for run in written:
        assert any(holds(each, run) for each in shown), run


def test_results_are_scored_again_and_compared(project):
    code, scored = project.json("score", "results.jsonl", "--suite", "goldgate.yaml", "--release")
    assert (code, scored["counts"]["passed"]) == (0, 7)
    assert {case["attempts"] for case in scored["cases"]} == {2}
    worse = project.json("run", "--set", "mode=bad")[1]["results"]
    code, compared = project.json("compare", "results.jsonl", worse)
    assert (code, set(compared["regressed"])) == (
        1,
        {"stock", "returns", "c-700b680506", "conversation"},
    )


def test_a_calibration_still_describes_its_judge(project):
    calibrations = project.json("run")[1]["calibration"]
    (trust,) = (each for each in calibrations if each["score"] == "answer_correctness")
    assert (trust["standing"], trust["labels"], trust["kappa"]["value"]) == ("measured", 8, 1)


def test_a_cassette_replays_and_shows_no_drift(project):
    code, document = project.json("mcp", "--drift", "tools.cassette.json", "--tools", "app:TOOLS")
    assert (code, document["drift"]) == (0, [])
    app = project.folder / "app.py"
    app.write_text(app.read_text().replace("return 5", "return 0").replace('"R-1"', '"live"'))
    code, document = project.json("run", "harness.yaml", "--set", "replay=tools.cassette.json")
    (run,) = project.json("show", document["results"])[1]
    assert (code, [call["result"] for call in run["tool_calls"]]) == (0, [5, "R-1"])


def test_a_sweep_is_shown_with_its_results(project):
    working = project.folder / ".goldgate"
    shutil.copytree(RELEASE / "sweep-results", working / "results")
    (working / "sweeps").mkdir()
    sweep = shutil.copy(RELEASE / "sweep.json", working / "sweeps")
    assert project.json("view", sweep, "--html", "lab.html")[0] == 0
    page = (project.folder / "lab.html").read_text(encoding="utf-8")
    current, wrong = stored("sweep.json")["settings"]
    assert wrong["name"] in page
    assert "Returns are accepted for 90 days." in page
    compared = project.json("compare", current["results"], wrong["results"])[1]
    assert compared["regressed"] == wrong["comparison"]["regressed"] != []
