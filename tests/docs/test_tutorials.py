"""The tutorial notebooks, run in a real kernel as a learner would run them.

An exercise is three cells, tagged `exercise`, `check` and `solution`. A cell's metadata may list
under `shows` what the prose around it says will be printed.
"""

import json
import os
import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.docs.manual import NOTEBOOKS

pytestmark = pytest.mark.slow

# A command that is run with `!` raises nothing when it goes wrong.
COMMAND_ERROR = re.compile(r"^goldgate: |Traceback|command not found|goldgate: not found", re.M)


@pytest.fixture(autouse=True)
def own_jupyter(monkeypatch, tmp_path_factory):
    """The kernel is this Python, with no profile of the developer's and no activated PATH."""
    home = tmp_path_factory.mktemp("jupyter")
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("PATH", os.defpath)


def read(path):
    return nbformat.read(path, as_version=4)


def role(cell):
    return next(iter(cell.metadata.get("tags", [])), None)


def printed(cell):
    texts = []
    for output in cell.get("outputs", []):
        texts += [output.get("text", ""), *output.get("data", {}).values()]
    return re.sub(r"\x1b\[[\d;?]*\w|\r", "", "".join(texts))


def solving(notebook):
    """After each unsolved exercise and its check, run the solution and the check again."""
    cells = []
    for cell in notebook.cells:
        if role(cell) == "solution":
            (code,) = re.findall(r"```python\n(.*)\n```", cell.source, re.DOTALL)
            again = nbformat.v4.new_code_cell(cells[-1].source, metadata=cells[-1].metadata)
            cells += [nbformat.v4.new_code_cell(code), again]
        else:
            cells.append(cell)
    notebook.cells = cells
    return notebook


def run(notebook, folder):
    """Execute every cell, and give what each check said."""
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    for cell in notebook.cells:
        text = printed(cell)
        assert not COMMAND_ERROR.search(text), f"{cell.source}\n\n{text}"
        for promised in cell.metadata.get("shows", []):
            assert promised in text, f"{cell.source}\n\n{text}"
    checks = [printed(cell) for cell in notebook.cells if role(cell) == "check"]
    return [text.splitlines()[-1].partition(".")[0] for text in checks]


def exercises(path):
    return sum(role(cell) == "exercise" for cell in read(path).cells)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_has_whole_exercises_and_no_outputs(path):
    notebook = read(path)
    nbformat.validate(notebook)
    assert exercises(path) >= 2
    roles = list(filter(None, map(role, notebook.cells)))
    assert roles == ["exercise", "check", "solution"] * exercises(path)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_alone_and_unsolved_a_notebook_runs_to_its_end(path, tmp_path):
    assert run(read(path), tmp_path) == ["Not yet"] * exercises(path)


def test_each_check_wants_its_solution_and_the_gate_uses_what_was_made(tmp_path):
    for path in NOTEBOOKS:
        said = run(solving(read(path)), tmp_path)
        assert said == ["Not yet", "Solved"] * exercises(path), path.name

    suite = (tmp_path / "goldgate-tutorial" / "my_suite.yaml").read_text()
    assert all(made in suite for made in ("my_cases.json", "my_judge:judge", "write_guard: true"))
    baseline = json.loads((tmp_path / "goldgate-tutorial" / "my_suite.baseline.json").read_text())
    assert all(baseline["cases"][name]["passes"] for name in ("battery", "judged"))
