"""`--report FORMAT=PATH`, with built-in formats and those of another package."""

import json
import os
import subprocess
import sys

import pytest

from tests.report.markup_suite import goldgate

PLUGIN = """
from goldgate.report import ReportFormat, ReportInput


def answers(given: ReportInput):
    lines = [f"{each.case_id}: {each.run.answer}" for each in given.runs()]
    return "\\n".join([given.verdict.decision, *sorted(lines)])


ANSWERS = ReportFormat(answers)
CRASHES = ReportFormat(lambda given: 1 / 0)
"""


@pytest.fixture
def folder(tmp_path):
    runs = [
        {"id": name, "query": name, "answer": answer, "expected_facts": ["yes"]}
        for name, answer in (("a", "yes"), ("b", "no"))
    ]
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, runs)))
    return tmp_path


def score_with_plugin(folder, *arguments):
    site = folder / "site"
    info = site / "acme_reports-1.0.dist-info"
    info.mkdir(parents=True)
    (site / "acme_reports.py").write_text(PLUGIN)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-reports\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[goldgate.report_formats]\n"
        "answers = acme_reports:ANSWERS\ncrashes = acme_reports:CRASHES\n"
    )
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "goldgate", "score", "runs.jsonl", *arguments]
    environment = os.environ | {"PYTHONPATH": path}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.slow
def test_another_package_adds_a_format(folder):
    done = score_with_plugin(folder, "--report", "answers=out/answers.txt")
    assert done.returncode == 1, done.stderr
    assert (folder / "out/answers.txt").read_text() == "fail\na: yes\nb: no"


@pytest.mark.slow
def test_a_format_that_crashes_is_named_and_the_others_are_written(folder):
    done = score_with_plugin(folder, "--report", "crashes=x", "--report", "answers=y")
    assert done.returncode == 3
    assert "the crashes report x was not written: ZeroDivisionError" in done.stderr
    assert [(folder / name).exists() for name in "xy"] == [False, True]


@pytest.mark.parametrize("name", ["bedrock", "csv", "html", "junit", "markdown"])
def test_a_formats_own_flag_writes_the_same_file(folder, name):
    goldgate(folder, "score", "runs.jsonl", f"--{name}", "flag", "--report", f"{name}=a=b")
    assert (folder / "a=b").read_bytes() == (folder / "flag").read_bytes() != b""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--report", "junit"], "is not FORMAT=PATH"),
        (["--report", "junit="], "is not FORMAT=PATH"),
        (["--report", "junti=x"], "there is no report format 'junti'"),
        (["--report", "csv=runs.jsonl"], "would overwrite this input"),
        (["--report", "csv=x", "--junit", "./x"], "two reports name this file"),
    ],
)
def test_a_bad_request_is_refused_before_any_scoring(folder, arguments, message):
    code, document = goldgate(folder, "score", "runs.jsonl", *arguments)
    assert (code, message in document["error"]) == (2, True)
    assert not (folder / ".goldgate").exists()
