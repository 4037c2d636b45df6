"""`goldgate view` and `--html`, short of a browser."""

import json
import shutil
import webbrowser
from pathlib import Path

import pytest

from goldgate.report.html import page
from goldgate.report.sections import Paragraph
from tests.report.markup_suite import goldgate, write_suite

STORED = Path(__file__).parents[2] / "compatibility" / "stored"


@pytest.fixture
def folder(tmp_path):
    write_suite(tmp_path, f"viewed_{tmp_path.name}")
    return tmp_path


def text_of(folder, name):
    return (folder / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        ["run"],
        ["sweep", "--grid", "top_k=1,2"],
        ["calibrate", "labels.json", "--no-save", "--probes", "--against", "rules"],
        ["mutate"],
        ["redteam", "--allow-writes", "--sample", "2"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_what_a_command_printed_gives_the_page_that_it_wrote(folder, arguments):
    _, document = goldgate(folder, *arguments, "--html", "out/direct.html")
    (folder / "printed.json").write_text(json.dumps(document))
    code, viewed = goldgate(folder.parent, "view", folder / "printed.json", "--html", folder / "v")
    assert (code, viewed["opened"]) == (0, False)
    assert text_of(folder, "v") == text_of(folder, "out/direct.html")
    assert goldgate(folder.parent, "view", folder, "--html", folder / "latest")[0] == 0
    assert text_of(folder, "latest") == text_of(folder, "out/direct.html")


def test_labels_that_share_an_id_are_refused(folder):
    rows = ["id,query,answer,reference_answer,human_label", "a,q,x,x,pass", "a,q,y,x,fail"]
    (folder / "twice.csv").write_text("\n".join(rows))
    code, document = goldgate(folder, "calibrate", "twice.csv")
    assert code == 2
    assert "row 3" in document["error"]
    assert "row 2" in document["error"]


def test_the_latest_results_are_shown_as_gated_though_the_baseline_is_gone(folder):
    assert goldgate(folder, "baseline", "--only", "R1")[0] == 0
    goldgate(folder, "run", "--only", "R1", "--set", "top_k=1", "--html", "direct.html")
    (folder / "goldgate.baseline.json").unlink()
    for source in ([], ["goldgate.yaml"], [folder]):
        viewed = text_of(folder, goldgate(folder, "view", *source)[1]["html"])
        assert viewed == text_of(folder, "direct.html")
    assert "Regressed: R1" in viewed
    assert '">Baseline"' in viewed


def test_interrupted_results_never_show_a_pass(folder):
    results = folder / goldgate(folder, "run", "--only", "R1")[1]["results"]
    assert "<title>PASS" in text_of(folder, goldgate(folder, "view")[1]["html"])
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:-1]))
    assert "<title>BROKEN" in text_of(folder, goldgate(folder, "view")[1]["html"])


def test_results_that_lost_a_run_never_show_a_pass(folder):
    results = folder / goldgate(folder, "run", "--only", "R1", "--repeats", 2)[1]["results"]
    *lines, _, ending = results.read_text().splitlines(keepends=True)
    results.write_text("".join([*lines, ending]))
    assert "<title>BROKEN" in text_of(folder, goldgate(folder, "view")[1]["html"])


def test_results_that_lost_every_case_never_show_a_pass(folder):
    results = folder / goldgate(folder, "run", "--only", "R1")[1]["results"]
    header, *_, ending = results.read_text().splitlines(keepends=True)
    results.write_text(header + ending)
    assert "<title>BROKEN" in text_of(folder, goldgate(folder, "view")[1]["html"])


def test_a_baseline_of_failing_cases_is_not_shown_as_a_pass(folder):
    assert goldgate(folder, "baseline", "--only", "T1", "--repeats", 2)[0] == 0
    assert "<title>BASELINE: 0 of 1" in text_of(folder, goldgate(folder, "view")[1]["html"])


def test_a_sweeps_last_setting_is_not_shown_as_the_suites_own(folder):
    goldgate(folder, "sweep", "--only", "R1", "--grid", "top_k=5", "--html", "sweep.html")
    assert text_of(folder, goldgate(folder, "view")[1]["html"]) == text_of(folder, "sweep.html")
    assert goldgate(folder, "view", ".", ".")[0] == 0
    goldgate(folder, "run", "--only", "R1", "--html", "run.html")
    assert text_of(folder, goldgate(folder, "view")[1]["html"]) == text_of(folder, "run.html")
    assert "Open it in a browser" in goldgate(folder, "view", "run.html")[1]["error"]


@pytest.mark.parametrize("name", ["results-1.jsonl", "sweep-1.json", "study-1.json"])
def test_stored_formats_open(tmp_path, name):
    shutil.copy(STORED / name, tmp_path)
    code, viewed = goldgate(tmp_path, "view", name)
    assert (code, viewed["html"]) == (0, f".goldgate/reports/{Path(name).stem}.html")
    assert text_of(tmp_path, ".goldgate/.gitignore") == "*\n"


def test_a_browser_is_opened_on_request(folder, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda address: opened.append(address) or True)
    goldgate(folder, "run", "--only", "R1")
    _, viewed = goldgate(folder, "view", "--open")
    assert opened == [(folder / viewed["html"]).resolve().as_uri()]


def test_compared_recordings_are_redacted_and_leave_nothing_behind(tmp_path):
    (tmp_path / "scrubbing.py").write_text(
        "def scrub(text):\n    return text.replace('4111-1111', '[card]')\n"
    )
    (tmp_path / "suite.yaml").write_text("target: scrubbing:scrub\nredact: scrubbing:scrub\n")
    for name, answer in (("a", "paid 4111-1111"), ("b", "lost 4111-1111")):
        run = {"id": "x", "query": "Pay 4111-1111", "answer": answer, "expected_facts": ["paid"]}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(run))
    goldgate(tmp_path, "compare", "a.jsonl", "b.jsonl", "--suite", "suite.yaml", "--html", "c.html")
    assert "lost [card]" in text_of(tmp_path, "c.html")
    assert "4111-1111" not in text_of(tmp_path, "c.html")
    assert list(tmp_path.glob(".goldgate/results/*")) == []
    assert (tmp_path / "a.jsonl").exists()


def test_a_full_page_gives_its_room_to_failures(monkeypatch):
    monkeypatch.setattr(page, "ROOM", 100)
    monkeypatch.setattr(page, "DETAILS_PER_BATCH", 1)
    full = page.Page()
    stored = [
        full.store([Paragraph("x" * 30)], matters=each) for each in (False, False, True, True)
    ]
    assert stored == [0, None, 1, None]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", ["missing.json"], "missing.json"),
        ("", [], "there are no results here"),
        ("", ["f.json"], "this file has no report"),
        ("[1]", ["f.json"], "this file has no report"),
        ("{", ["f.json"], "f.json, line 1"),
        ('{"kappa": 1, "items": 3}', ["f.json"], "f.json"),
        ('{"verdict": "pass", "catch_rate": 1, "survivors": 3}', ["f.json"], "f.json"),
        ('{"catch_rate": 1, "survivors": []}', ["f.json"], "this file has no report"),
        ('{"attack_success": 1, "probes": [], "kinds": [3]}', ["f.json"], "f.json"),
        ('{"format": "goldgate.sweep", "version": 9, "settings": []}', ["f.json"], "Upgrade"),
        ('{"metrics": {}, "results": "gone.jsonl"}', ["f.json"], "gone.jsonl, which is not here"),
        ("{}", ["f.json", "f.json"], "only results can be shown side by side"),
        ("{}", ["f.json"] * 3, "3 files cannot be shown at once"),
        ("{}", ["f.json", "--html", "f.json"], "would overwrite this input"),
    ],
)
def test_bad_input_is_refused_by_name(tmp_path, content, arguments, message):
    (tmp_path / "f.json").write_text(content)
    code, document = goldgate(tmp_path, "view", *arguments)
    assert code == 2
    assert message in document["error"]
    assert text_of(tmp_path, "f.json") == content


@pytest.mark.parametrize("command", ["run", "sweep", "mutate", "redteam"])
def test_a_report_with_nowhere_to_go_is_refused_before_any_run(folder, command):
    code, document = goldgate(folder, command, "--html", "golden.json")
    assert (code, "would overwrite" in document["error"]) == (2, True)
    assert not (folder / ".goldgate").exists()
