import json

import openpyxl
import pytest


def test_run_reads_a_named_sheet_and_columns(project):
    project.write("app.py", "def agent(query):\n    return 'Lima'\n")
    project.write("goldgate.yaml", "target: app:agent\ncases: golden.xlsx\n")
    book = openpyxl.Workbook()
    for row in (["question", "answer"], ["Cuba?", "Havana"]):
        book.active.append(row)
    sheet = book.create_sheet("New")
    for row in (["Asked", "Wanted"], ["Peru?", "Lima"]):
        sheet.append(row)
    book.save(project.folder / "golden.xlsx")
    flags = ["--sheet", "New", "--column", "Asked=query", "--column", "Wanted=reference"]
    assert project.json("run")[0] == 1
    assert project.json("run", *flags)[0] == 0
    code, document = project.json("run", *flags, "--column", "Banned=forbidden_facts")
    assert (code, "--column 'Banned' is in no file" in document["error"]) == (2, True)


def test_each_column_applies_to_the_file_that_has_it(project):
    row = {"ask": "Peru?", "response": "200 OK", "bot": {"text": "Lima"}}
    project.write("log.jsonl", json.dumps(row))
    project.write("golden.csv", "question,Wanted\nPeru?,Lima\n")
    flags = ["--column=ask=query", "--column=bot.text=answer", "--column=Wanted=expected_facts"]
    assert project.json("score", "log.jsonl", "--cases", "golden.csv", *flags)[0] == 0
    assert project.json("show", "log.jsonl", *flags[:2])[1][0]["answer"] == "Lima"
    assert project.json("show", "log.jsonl", *flags)[0] == 2


def test_labels_take_columns(project):
    project.write("l.csv", "question,Bot,reference,OK\nPeru?,Lima,Lima,yes\nCuba?,Rome,Havana,no\n")
    code, document = project.json("calibrate", "l.csv")
    assert (code, "--column HEADER=answer" in document["error"]) == (2, True)
    flags = ["--column=Bot=answer", "--column=OK=human_label"]
    assert project.json("calibrate", "l.csv", *flags)[0] == 0


def test_no_answer_is_its_own_reference(project):
    project.write("a.csv", "question,answer\nPeru?,Quito\n")
    project.write("b.csv", "question,answer\nPeru?,Quito\n")
    assert project.json("score", "a.csv", "--cases", "b.csv")[1]["counts"]["passed"] == 1
    assert project.json("score", "a.csv", "--cases", "a.csv")[1]["counts"]["passed"] == 0


@pytest.mark.parametrize("contexts", ["", "Lima is the capital."])
def test_what_bedrock_writes_is_read_back(project, contexts):
    project.write("a.csv", f"query,answer,reference,contexts\nPeru?,Quito,Lima,{contexts}\n")
    assert project.json("score", "a.csv", "--bedrock", "out.jsonl")[0] == 1
    assert project.json("score", "out.jsonl")[0] == 1
    (run,) = project.json("show", "out.jsonl")[1]
    assert (run["query"], run["answer"]) == ("Peru?", "Quito")
    assert [each["text"] for each in run["contexts"] or ()] == [contexts] * bool(contexts)


@pytest.mark.parametrize(("threshold", "code"), [(0, 0), (0.75, 0), (0.8, 1)])
def test_a_promptfoo_threshold_decides(project, threshold, code):
    found = [{"type": "contains", "value": "Hello", "weight": 3}, {"type": "regex", "value": "x+"}]
    test = {"vars": {"question": "Hi"}, "threshold": threshold, "assert": found}
    project.write("tests.json", json.dumps([test]))
    project.write("a.csv", "query,answer\nHi,Hello\n")
    assert project.json("score", "a.csv", "--cases", "tests.json")[0] == code
