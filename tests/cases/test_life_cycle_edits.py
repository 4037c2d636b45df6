"""Holding, retiring and adding, in files as people save them."""

import csv
import io
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goldgate.cases.coverage import content_hash
from goldgate.cases.editor import append_cases, set_fields
from goldgate.cases.holdout import choose_held_out, replacements_needed, retirement_changes
from goldgate.suite import Suite
from goldgate.suite.add_cases import AddOptions, draft_cases

HEADER = ["Question", "Owner", "Mentions"]
TITLE = "Golden set for the shop"


def delimited(delimiter, encoding, above=()):
    def write(rows):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([*above, HEADER, *rows])
        return text.getvalue().encode(encoding)

    return write


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [[TITLE], [], HEADER, *rows]:
        book.active.append(row)
    book.create_sheet("Read me")["A1"] = "kept"
    book.save(saved)
    return saved.getvalue()


def items(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def commented_yaml(rows):
    entries = [
        f"  # case {n}\n  - Question: {json.dumps(query, ensure_ascii=False)}  # as asked\n"
        f"    Owner: {owner}\n    Mentions: [{fact}]\n"
        for n, (query, owner, fact) in enumerate(rows)
    ]
    return ("# The shop\ncases:\n" + "\n".join(entries) + "# the end\n").encode()


FORMATS = {
    "plain.csv": delimited(",", "utf-8"),
    "excel.csv": delimited(";", "utf-8-sig", [[TITLE], []]),
    "unicode.tsv": delimited("\t", "utf-16"),
    "book.xlsx": workbook,
    "list.json": lambda rows: json.dumps({"cases": items(rows)}, indent=4).encode(),
    "lines.jsonl": lambda rows: "\n".join(map(json.dumps, items(rows))).encode(),
    "commented.yaml": commented_yaml,
}
PLAIN = st.text("ab é日;,\"'|#:\n", max_size=8)
ANY = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("=\"';,\r\n#: "))


def suite_of(path):
    return Suite({"cases": path.name}, path.parent)


def load(path):
    return suite_of(path).golden_set(allow_unchecked=True)


def add(path, query, answer):
    recording = path.with_name("runs.json")
    recording.write_text(json.dumps([{"query": query, "answer": answer}]))
    golden = load(path)
    (case,) = draft_cases(AddOptions(recording), suite_of(path), golden).cases
    append_cases(golden, [case])
    return case


def hold_and_retire(path, why):
    golden = load(path)
    used, other = (case.id for case in choose_held_out(golden))
    set_fields(golden, {used: {"held_out": True}, other: {"held_out": True}})
    golden = load(path)
    set_fields(golden, retirement_changes(golden, [used], why))
    return used, other


def written(folder, name, texts=("",) * 10):
    path = Path(folder, name)
    path.write_bytes(FORMATS[name]([[f"q{n}{t}?", "ops", f"f{n}"] for n, t in enumerate(texts)]))
    return path


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=12)
@given(texts=st.lists(PLAIN, min_size=10, max_size=10), query=ANY, answer=ANY, why=ANY)
def test_edits_change_only_what_they_say(name, texts, query, answer, why):
    with tempfile.TemporaryDirectory() as folder:
        path = written(folder, name, texts)
        before = load(path).cases
        used, other = hold_and_retire(path, why)
        added = add(path, f"{query} new", answer)
        *after, last = load(path).cases
        assert {each.name for each in Path(folder).iterdir()} == {name, "runs.json"}
    assert last == added
    assert [replace(case, held_out=False, notes=None) for case in after] == before
    assert [case.id for case in after if case.held_out] == [other]
    assert [case.id for case in after if case.notes and case.notes.endswith(why)] == [used]
    assert replacements_needed(after) == {"default": 1}


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "book.xlsx"])
def test_every_byte_of_a_text_file_is_kept_in_order(tmp_path, name):
    path = written(tmp_path, name)
    before = path.read_bytes()
    hold_and_retire(path, "fixed")
    add(path, "New?", "Wrong.")
    after = path.read_bytes()
    remaining = iter(after)
    assert all(byte in remaining for byte in before)
    assert after.startswith(before[:20])


def test_a_workbook_keeps_its_title_columns_and_other_sheets(tmp_path):
    path = written(tmp_path, "book.xlsx")
    hold_and_retire(path, "fixed")
    add(path, "=1+1", "Wrong.")
    book = openpyxl.load_workbook(path)
    rows = list(book.active.values)
    assert (rows[0][0], book["Read me"]["A1"].value) == (TITLE, "kept")
    assert rows[2] == (*HEADER, "held_out", "notes", "origin", "tags")
    assert book.active.cell(len(rows), 1).data_type == "s"


@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_write_leaves_the_file_as_it_was(tmp_path, name, monkeypatch):
    path = written(tmp_path, name)
    before = path.read_bytes()

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        hold_and_retire(path, "fixed")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_every_format_has_the_same_hash(tmp_path):
    assert len({content_hash(load(written(tmp_path, name)).cases) for name in FORMATS}) == 1
