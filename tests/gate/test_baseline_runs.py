import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate import InputError, Run, Score
from goldgate.core.results import Outcome
from goldgate.gate import read_baseline
from goldgate.gate.baseline import StoredRun
from goldgate.gate.baseline_runs import RunFolder, file_stem

STORED = Path(__file__).parents[1] / "compatibility" / "stored" / "baseline-runs-1"
PROMPT = "You sell parts.\nNever guess.\n"


def stored(answer, status="pass", **metadata):
    run = Run(answer=answer, metadata=metadata)
    return StoredRun(run, Outcome("a", 0, status, {"check": Score(status, 1.0)}))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.json")}


@given(st.text())
def test_any_id_gives_a_portable_name_of_its_own(case_id):
    assert re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}-[0-9a-f]{10}", file_stem(case_id), re.ASCII)
    assert file_stem(case_id + "a").lower() != file_stem(case_id + "A").lower()


@pytest.mark.parametrize("text", ["größe\r\n\u2028", "\ud800", '"$shared": "0123456789abcdef"'])
def test_runs_come_back_whole_from_a_crlf_checkout(tmp_path, text):
    folder, runs = RunFolder(tmp_path), [stored(text, prompt=PROMPT)] * 2 + [stored("no", "fail")]
    digest = folder.write("../CON", runs)
    for path in tmp_path.rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    before = contents(tmp_path)
    read = folder.read("../CON", digest)
    assert [(r.run, r.outcome.scores) for r in read] == [
        (r.run, r.outcome.scores) for r in reversed(runs)
    ]
    assert (folder.write("../CON", runs[::-1]), contents(tmp_path)) == (digest, before)


def test_only_behaviour_changes_a_file(tmp_path):
    folder = RunFolder(tmp_path)
    first = folder.write("a", [stored("at 2026-01-01T10:00:07", trace="x", prompt="One")])
    assert first == folder.write("a", [stored("at 2026-01-02T11:30:09", trace="y", prompt="One")])
    assert first != folder.write("a", [stored("at 2026-01-01T10:00:07", trace="x", prompt="Two")])


def test_a_prompt_is_stored_once_and_pruned_with_its_last_case(tmp_path):
    folder = RunFolder(tmp_path)
    (tmp_path / "mine-0123456789.json").write_text("{}")
    for case_id in "ab":
        folder.write(case_id, [stored(case_id, system_prompt=PROMPT)])
    folder.prune(["a"])
    assert len(contents(tmp_path)) == 3
    assert b"".join(contents(tmp_path).values()).count(b"Never guess") == 1
    folder.prune([])
    assert list(contents(tmp_path)) == ["mine-0123456789.json"]


def test_the_first_format_opens_whole():
    baseline = read_baseline(STORED / "goldgate.baseline.json")
    runs = baseline.runs("größe/1")
    assert [(each.measurement, each.outcome.status) for each in runs] == [(1, "pass"), (2, "fail")]
    assert runs[0].run.tool_calls[0].result == {"stock": 42}
    assert runs[0].run.metadata["system_prompt"] == PROMPT
    assert baseline.cases["größe/1"].measurements == {1: (1, 1), 2: (0, 1)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade Goldgate"),
        ('"stock": 42', '"stock": 41', "not the runs that the baseline's summary counts"),
        ('  "runs"', '<<<<<<< HEAD\n  "runs"', "line 5"),
        ("Never guess", "Guess", "missing, or was edited"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    for path in (tmp_path / "goldgate.baseline").rglob("*.json"):
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        read_baseline(tmp_path / "goldgate.baseline.json").runs("größe/1")
