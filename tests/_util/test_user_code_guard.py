import os
import subprocess
import sys
from pathlib import Path

import pytest

import goldgate
from tests.project import echo_cases

MOVES = {
    "at import": "os.chdir('data')\ndef answer(query):\n    return query + open('tail').read()",
    "in a call": """
def answer(query):
    os.chdir(os.path.join(os.path.dirname(__file__), "data"))
    return query + open("tail").read()
""",
}


@pytest.mark.parametrize("move", MOVES)
def test_a_target_that_changes_directory_stays_there_and_moves_no_file(project, move):
    project.suite(f"import os\n{MOVES[move]}", echo_cases(2, checks="mine:fine"))
    project.write("mine.py", "def fine(case, run):\n    return True")
    project.write("data/tail", ", and so on")
    assert project.run("baseline").returncode == 0
    code, document = project.json("run", "--html", "report.html", "--csv", "out/report.csv")
    assert code == 0
    for name in ("goldgate.baseline.json", "report.html", "out/report.csv", document["results"]):
        assert (project.folder / name).is_file()
    assert [path.name for path in (project.folder / "data").iterdir()] == ["tail"]


def test_evaluate_gives_the_directory_and_exit_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    before = os._exit

    def answer(query):
        os.chdir(elsewhere)
        return query

    result = goldgate.evaluate(answer, echo_cases(1))
    assert (Path.cwd(), os._exit) == (tmp_path, before)
    assert [run.answer for run in result.runs()] == ["word0"]


EVALUATE = "import app, goldgate; goldgate.evaluate(app.answer, 'golden.json')"
IN_A_CALL = "import os\ndef answer(query):\n    os._exit(0)"


@pytest.mark.parametrize(
    ("app", "command"),
    [
        (IN_A_CALL, ["-c", EVALUATE]),
        (IN_A_CALL, ["-m", "pytest", "-p", "goldgate", "goldgate.yaml"]),
        ("from os import _exit\n_exit(0)", ["-c", "import goldgate; goldgate.evaluate_suite()"]),
    ],
)
def test_a_target_that_ends_the_process_never_exits_0(project, app, command):
    project.suite(app, echo_cases(1))
    environment = project.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, *command], cwd=project.folder, env=environment)
    assert done.returncode == 3
