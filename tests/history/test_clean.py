import contextlib
import shutil

import pytest

from goldgate.runner.journal import Journal
from tests.report.markup_suite import goldgate, write_suite


@pytest.fixture
def folder(tmp_path):
    write_suite(tmp_path, f"cleaned_{tmp_path.name}")
    return tmp_path


def run(folder):
    return folder / goldgate(folder, "run", "--only", "R1")[1]["results"]


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_only_goldgates_own_old_files_go(folder):
    oldest = run(folder)
    page = folder / goldgate(folder, "view")[1]["html"]
    older, latest = run(folder), run(folder)
    results = latest.parent
    shutil.copy(oldest, results / "release.jsonl")
    (results / "20200101-000000-00000000.jsonl").write_text('{"mine": true}\n')
    (results / "20200101-000000-00000001.jsonl").symlink_to(results / "release.jsonl")
    (page.parent / f"{older.stem}.html").write_text("<p>mine</p>")
    before = files(folder)

    assert goldgate(folder, "clean")[1]["removed"] == []
    assert goldgate(folder, "clean", "--older-than", "1d")[1]["removed"] == []
    assert goldgate(folder, "clean", "--older-than", "soon")[0] == 2
    _, planned = goldgate(folder, "clean", "--keep", 1, "--dry-run")
    assert files(folder) == before
    _, done = goldgate(folder, "clean", "--older-than", "0s")
    assert before - files(folder) == {oldest, older, page}
    assert planned["removed"] == done["removed"]


def test_a_sweep_stays_or_goes_with_its_results(folder):
    goldgate(folder, "sweep", "--only", "R1", "--grid", "top_k=1,5")
    first = files(folder / ".goldgate" / "results") | files(folder / ".goldgate" / "sweeps")
    run(folder)
    assert goldgate(folder, "clean", "--keep", 1)[1]["removed"] == []
    assert len(goldgate(folder, "history")[1]["runs"]) == 1
    goldgate(folder, "sweep", "--only", "R1", "--grid", "top_k=1,5")
    assert {folder / name for name in goldgate(folder, "clean", "--keep", 1)[1]["removed"]} == first


def test_a_run_that_is_going_on_is_kept(folder):
    with contextlib.closing(Journal(run(folder))) as journal:
        _, done = goldgate(folder, "clean", "--keep", 0)
    assert journal.path.exists()
    assert "still going" in done["warnings"][0]
