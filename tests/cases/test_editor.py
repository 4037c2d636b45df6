import json
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from goldgate.cases.editor import append_cases, set_fields
from goldgate.cases.lint import contradictions
from goldgate.cases.writer import write_cases
from goldgate.core.case import Case
from goldgate.core.errors import InputError

TEXT = (st.text() | st.text("a0 '\"=|[]{},;\n-.")).filter(lambda text: text.strip(" \n"))
WORDS = TEXT.filter(str.strip)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "yaml"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(query=WORDS, fact=WORDS, state=TEXT | st.integers() | st.booleans())
def test_any_text_survives_conversion(load, tmp_path, suffix, query, fact, state):
    case = Case(
        query=query,
        expected_facts=[fact],
        reference_answer=[fact],
        must_not_call=[fact],
        expected_state=state,
        inputs={fact: query},
    )
    write_cases(tmp_path / f"a.{suffix}", [case])
    assert load(f"a.{suffix}").cases == [case]


@pytest.mark.parametrize(
    ("name", "codec", "before", "after"),
    [
        (
            "a.csv",
            "cp1252",
            'Café\r\nName;Question;Mentions\r\na;"x";1\r\n\r\nb;y;2',
            'Café\r\nName;Question;Mentions;held_out\r\na;"x";1;yes\r\n\r\nb;y;2;\r\nc;\'=z;3;\r\n',
        ),
        (
            "a.yaml",
            "utf-16",
            "# top é\ncases:\n  - id: a  # first\n    input: x\n    mentions:\n      - 1 # one\n"
            "  # next\n  - {id: b, input: y, mentions: 2}\n# end\n",
            "# top é\ncases:\n  - id: a  # first\n    input: x\n    mentions:\n      - 1 # one\n"
            "    held_out: true\n  # next\n  - {id: b, input: y, mentions: 2}\n"
            '  - id: c\n    input: =z\n    mentions:\n    - "3"\n# end\n',
        ),
        (
            "a.json",
            "utf-8-sig",
            '[\n {"id": "a", "query": "x", "held_out": false, "mentions": 1.10}\n]',
            '[\n {"id": "a", "query": "x", "held_out": true, "mentions": 1.10},\n'
            ' {"id": "c", "query": "=z", "mentions": ["3"]}\n]',
        ),
        (
            "a.jsonl",
            "utf-8",
            '\n{"id":"a","query":"x","mentions":1}',
            '\n{"id":"a","query":"x","mentions":1, "held_out": true}\n'
            '{"id": "c", "query": "=z", "mentions": ["3"]}\n',
        ),
    ],
)
def test_edits_leave_the_rest_alone(load, tmp_path, name, codec, before, after):
    set_fields(load(name, before.encode(codec)), {"a": {"held_out": True}})
    append_cases(load(name), [Case(id="c", query="=z", expected_facts=["3"])])
    assert (tmp_path / name).read_bytes() == after.encode(codec)
    assert load(name).cases[-1].query == "=z"


def test_an_edit_that_would_leak_through_an_anchor_is_refused(load, tmp_path):
    text = "- &a {id: a, query: x, mentions: 1}\n- {<<: *a, id: b}\n"
    with pytest.raises(InputError, match="cannot be edited safely"):
        set_fields(load("a.yaml", text), {"a": {"held_out": True}})
    assert (tmp_path / "a.yaml").read_text() == text


def test_a_workbook_is_edited_unless_that_would_lose_something(load, tmp_path):
    path = tmp_path / "a.xlsx"
    write_cases(path, [Case(id="a", query="=x\r\x01", expected_facts=["#N/A"])])
    set_fields(load("a.xlsx"), {"a": {"held_out": True}})
    expected = Case(id="a", query="=x\r\x01", expected_facts=["#N/A"], held_out=True)
    golden = load("a.xlsx")
    assert golden.cases == [expected]
    book = openpyxl.load_workbook(path)
    book.create_sheet("Sums")["A1"] = "=1+1"
    book.save(path)
    with pytest.raises(InputError, match="would lose"):
        set_fields(golden, {"a": {"held_out": False}})


def test_contradictions(load):
    cases = [
        {"query": "a", "mentions": "30 days", "forbidden_facts": "thirty"},
        {"query": "b", "expected_tools": ["delete_all"], "must_not_call": "delete_*"},
        {"query": "c", "mentions": [{"any_of": ["8", "nine"]}, "48"], "forbidden_facts": "8"},
        {"query": "Dogs?", "mentions": "yes"},
        {"query": "dogs", "group": "refuse"},
    ]
    faults = contradictions(load("a.jsonl", "\n".join(map(json.dumps, cases))))
    assert [fault.place for fault in faults] == ["line 1", "line 2", "line 5"]


def cases_command(folder, *arguments):
    command = [sys.executable, "-m", "goldgate", "cases", *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.slow
def test_check_writes_ids_and_finds_duplicates(tmp_path):
    (tmp_path / "a.csv").write_text("Ask,mentions\nHi,a\nhi!,b\n")
    code, first = cases_command(tmp_path, "check", "a.csv", "--column", "Ask=query", "--write-ids")
    ids = [case["id"] for case in first["cases"]]
    assert (code, first["duplicates"], first["ids_written"]) == (0, [ids], 2)
    assert (tmp_path / "a.csv").read_text() == f"Ask,mentions,id\nHi,a,{ids[0]}\nhi!,b,{ids[1]}\n"
    suite = "target: app:answer\ncases: {path: a.csv, columns: {Ask: query}}\n"
    (tmp_path / "goldgate.yaml").write_text(suite)
    assert cases_command(tmp_path, "check")[1]["cases"] == first["cases"]


@pytest.mark.slow
def test_check_refuses_an_unknown_check(tmp_path):
    (tmp_path / "a.csv").write_text("query,checks\nHi,is_jsno\n")
    code, document = cases_command(tmp_path, "check", "a.csv")
    assert code == 2
    assert "a.csv, row 2" in document["error"]


@pytest.mark.slow
def test_convert_marks_what_it_cannot_carry_and_does_not_overwrite(tmp_path):
    (tmp_path / "a.csv").write_text("body,__expected\nHi,fn:output.length\n")
    code, document = cases_command(tmp_path, "convert", "a.csv", "-o", "b.yaml")
    assert (code, document["unsupported"][0]["assertion"]) == (0, "fn:output.length")
    assert "unsupported" in (tmp_path / "b.yaml").read_text()
    assert cases_command(tmp_path, "convert", "a.csv", "b.yaml")[0] == 2
