"""Recording formats that another package adds."""

import json

import pytest

from tests.plugins import install_plugin

PLUGIN = """
from goldgate import Run
from goldgate.recordings import RecordedRun, RecordingFormat
from goldgate.tracing import Span

def read(file):
    first = file.first_record
    return file.read_each(read_record) if isinstance(first, dict) and "acme" in first else None

def read_record(record, place):
    if "said" not in record:
        raise ValueError("the record has no 'said'")
    return RecordedRun(Run(answer=record["said"]), place, record["case"])

def read_lines(file):
    for line in file.path.read_text().splitlines():
        case, answer = line.split(" ")
        yield RecordedRun(Run(answer=answer), str(file.path), case) if answer else line

def read_spans(file):
    said = {"openinference.span.kind": "AGENT", "input.value": "France?"}
    yield Span("a" * 32, "b" * 16, None, "agent", 1, 2, said | {"output.value": "Paris"})

RECORDS = RecordingFormat(read)
LINES = RecordingFormat(read_lines, suffixes=(".acme",))
SPANS = RecordingFormat(read_spans, suffixes=(".spans",), gives_spans=True)
"""


@pytest.fixture
def score(project):
    entries = {name.lower(): f"acme_logs:{name}" for name in ("RECORDS", "LINES", "SPANS")}
    install_plugin(project, {"acme_logs": PLUGIN}, {"goldgate.recording_formats": entries})
    project.write("golden.csv", "id,query,expected_facts\nA,France?,Paris\n")

    def score(name, text, *, named=None):
        project.write(name, text)
        return project.run("score", named or name, "--cases", "golden.csv")

    return score


@pytest.mark.parametrize(("said", "code"), [("Paris", 0), ("Rome", 1)])
def test_a_plugin_reads_records_that_a_table_would_misread(score, said, code):
    record = {"acme": 1, "case": "A", "said": said, "output": "log.txt"}
    assert score("runs.jsonl", json.dumps(record)).returncode == code


@pytest.mark.parametrize("name", ["logs/a.acme", "logs/a.spans"])
def test_a_plugins_own_kind_of_file_is_found_in_a_folder(score, name):
    assert score(name, "A Paris", named="logs").returncode == 0


def test_other_files_are_left_to_the_built_in_formats(score):
    assert score("runs.json", json.dumps([{"id": "A", "answer": "Paris"}])).returncode == 0
    broken = score("runs.json", '[{"id": ')
    assert (broken.returncode, "recording format" in broken.stderr) == (2, False)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.jsonl", '{"acme": 1}', "a.jsonl, line 1: the record has no 'said'"),
        ("a.jsonl", '{"acme": 1, "said": "Paris"}', "format 'records' failed: KeyError"),
        ("a.acme", "A Paris\nA ", "it gave a str, not a RecordedRun"),
        ("a.acme", "", "no runs"),
    ],
)
def test_what_a_plugin_cannot_read_is_an_error(score, name, text, said):
    done = score(name, text)
    assert done.returncode == 2
    assert said in done.stderr
