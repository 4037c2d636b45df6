import json

import pytest

from tests.project import echo_cases

APP = """
    import itertools, os
    calls = itertools.count()

    def answer(query):
        mode, call = os.environ.get("MODE"), next(calls)
        wrong = (mode == "burst" and 5 <= call < 13) or (mode == "case" and query == "word3")
        tool = {"name": "look", "args": {}, "error": "down" if mode == "tools" else None}
        return {"answer": "no" if wrong else query, "tool_calls": [tool]}
"""


@pytest.fixture
def suite(project):
    project.suite(APP, echo_cases(20), "concurrency: 1")
    return project


def test_changes_against_a_baseline(suite):
    assert suite.run("baseline").returncode == 0
    assert suite.run("run", env={"MODE": "burst"}).returncode == 0
    code, tools = suite.json("run", env={"MODE": "tools"})
    assert (code, "tool_error_rate rose" in tools["reasons"][0]) == (1, True)

    good, bad = (suite.json("run", env={"MODE": mode})[1]["results"] for mode in ("", "case"))
    code, compared = suite.json("compare", good, bad)
    assert code == 1
    assert "c3 regressed: 5/5 before, 0/" in compared["reasons"][0]
    assert suite.run("compare", bad, bad).returncode == 0


@pytest.mark.parametrize("has_counts", [True, False])
@pytest.mark.parametrize("mode", ["", "case"])
def test_results_with_a_case_deleted_are_broken(suite, mode, has_counts):
    path = suite.folder / suite.json("run", env={"MODE": mode})[1]["results"]
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    if not has_counts:  # As release 0.1.0 wrote them.
        del lines[0]["cases"], lines[-1]["ending"]["runs"]
    kept = [*(line for line in lines[:-1] if '"c3"' not in json.dumps(line)), lines[-1]]
    path.write_text("".join(json.dumps(line) + "\n" for line in kept))
    assert suite.run("score", path).returncode == 3


def test_a_table_in_which_nothing_was_checked_passes_no_case(project):
    project.write("runs.csv", "query,answer,gold\nCapital of Peru?,Quito,Lima\n")
    code, scored = project.json("score", "runs.csv", "--junit", "out.xml", "--html", "out.html")
    assert (code, scored["counts"]["passed"], scored["cases"][0]["status"]) == (0, 0, "skip")
    assert scored["reasons"] == ["nothing was checked in 1 case"]
    assert "nothing was checked" in "".join(project.lines("out.xml"))
    assert "nothing was checked in 1 case" in project.run("score", scored["results"]).stdout
