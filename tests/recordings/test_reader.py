import json

import openpyxl
import pytest

from goldgate.core.errors import InputError
from goldgate.recordings import read_recordings

CHAT = [{"role": "user", "content": "Stock?"}, {"role": "assistant", "content": "42"}]
ROW = {"question": "Stock?", "answer": "42"}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return list(read_recordings([path]))

    return read


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("one.json", CHAT, [None]),
        ("many.json", [CHAT, CHAT], [None, None]),
        ("record.json", {"id": 7, "system": "Be brief.", "messages": CHAT}, ["7"]),
        ("messages.jsonl", lines(*CHAT), [None]),
        ("records.jsonl", lines({"id": "a", "messages": CHAT}, CHAT), ["a", None]),
        ("misnamed.log", lines(ROW, ROW), [None, None]),
        (
            "log.json",
            {"messages": CHAT[:1], "response": {"choices": [{"message": CHAT[1]}]}},
            [None],
        ),
        ("wrapped.json", {"runs": [ROW]}, [None]),
        ("columns.json", {"question": ["Stock?"], "answer": ["42"]}, [None]),
        ("pandas.json", {"question": {"0": "Stock?"}, "answer": {"0": 42}}, [None]),
        ("ragas.json", [{"user_input": [{"type": "human", "content": "Stock?"}, CHAT[1]]}], [None]),
        ("saved.csv", "March answers\n\nID;Question;Actual Output\n007;Stock?;42\n", ["007"]),
        ("saved.txt", "query\tresponse\nStock?\t42\n", [None]),
    ],
)
def test_the_layout_is_told_by_the_content(read, name, content, ids):
    runs = read(name, content)
    assert [each.case_id for each in runs] == ids
    assert {(each.run.query, each.run.answer, each.case) for each in runs} == {
        ("Stock?", "42", None)
    }


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Question", "Response", "Expected facts"])
    book.active.append(["Stock?", 42, "42"])
    book.save(tmp_path / "answers.xlsx")
    (each,) = read_recordings([tmp_path / "answers.xlsx"])
    assert (each.run.answer, each.case.expected_facts) == ("42", ("42",))


def test_empty_cells_are_unknown_and_empty_lists_are_none(read):
    blank, empty = read("a.csv", "query,answer,tool_calls,contexts\nA,,,\nB,x,[],[]\n")
    assert (blank.run.answer, blank.run.tool_calls, blank.run.contexts) == (None, None, None)
    assert (empty.run.tool_calls, empty.run.contexts) == ([], [])


def test_numbers_as_spreadsheets_write_them(read):
    runs = read("a.csv", "query;answer;latency\nA;x;1,5\nB;x;n/a\nC;x;0.25\n")
    assert [each.run.latency for each in runs] == [1.5, None, 0.25]


def test_older_ragas_columns(read):
    table = "question,answer,contexts,ground_truth,faithfulness\nA,x,\"['a|b' 'c']\",y,0.5\n"
    (each,) = read("a.csv", table)
    assert [context.text for context in each.run.contexts] == ["a|b", "c"]
    assert each.case.reference_answer == ("y",)
    assert each.run.metadata == {"faithfulness": "0.5"}


def test_a_saved_deepeval_test_run(read):
    call = {"name": "stock", "inputParameters": {"sku": "A1"}, "output": {"units": 42}}
    single = {
        "name": "test_case_0",
        "input": "Stock?",
        "actualOutput": "42",
        "expectedOutput": "42 units",
        "retrievalContext": ["A1: 42"],
        "toolsCalled": [call],
        "expectedTools": [call],
        "success": True,
        "metricsData": [{"name": "Faithfulness", "score": 1.0}],
    }
    talk = {"turns": [CHAT[0], {**CHAT[1], "toolsCalled": [call]}, *CHAT]}
    saved = {"testRunData": {"testCases": [single], "conversationalTestCases": [talk]}}
    first, second = read("latest_test_run.json", saved)
    assert (first.case_id, first.run.contexts[0].text) == (None, "A1: 42")
    assert first.case.reference_answer == ("42 units",)
    assert first.case.expected_tools[0].args == first.run.tool_calls[0].args == {"sku": "A1"}
    assert first.run.metadata["metricsData"] == single["metricsData"]
    assert (len(second.run.turns), second.run.tool_calls[0].result) == (2, {"units": 42})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "", "no runs"),
        ("a.json", [], "no runs"),
        ("a.csv", "query,answer\n", "no runs"),
        ("a.csv", "id,query,answer,cost\n1,A,x,2\nTotal,,,2\n", "row 3: the row has no query"),
        ("a.csv", "query;answer;latency\nA;x;1,250\n", "row 2: in latency, '1,250'"),
        ("a.json", 7, "expected a recorded run"),
        ("a.json", {"spans": [{"name": "chat"}]}, "no answer, .* it has spans"),
        ("golden.csv", "query,expected_facts\nStock?,42\n", "no answer"),
        ("a.json", [{"messages": []}], "item 1: the transcript has no message"),
        ("a.csv", "query,answer,response\nA,x,y\n", "row 2: both 'answer' and 'response'"),
        ("a.csv", "query,answer,expected_fact\nA,x,42\n", "row 2.*expected_facts"),
        ("a.json", [ROW | {"tool_calls": [{"name": "f", "status": "done"}]}], "'done' is not"),
        ("a.jsonl", lines(ROW, ROW | {"reward": 2}, {"a": 1}), "(?s)2 faults.*line 2.*line 3"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(read, name, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read(name, content)
    assert name in str(raised.value)


def test_a_folder_is_read_in_order_and_each_file_once(tmp_path):
    with pytest.raises(InputError, match="no recordings in this folder"):
        list(read_recordings([tmp_path]))
    (tmp_path / "deeper").mkdir()
    for name in ("deeper/c.json", "b.json", "a.jsonl", ".hidden.json", "notes.md"):
        (tmp_path / name).write_text(json.dumps({"id": name, **ROW}))
    runs = read_recordings([tmp_path, tmp_path / "b.json"])
    assert [each.case_id for each in runs] == ["a.jsonl", "b.json", "deeper/c.json"]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("deepeval/goldens.csv", 15),
        ("deepeval/goldens.json", 15),
        ("ragas/rag_eval_result_2.csv", 10),
    ],
)
def test_public_tables_of_answers(public_data, name, count):
    runs = list(read_recordings([public_data / "golden-sets" / name]))
    assert len(runs) == count
    assert all(each.run.answer and each.run.contexts for each in runs)
    assert all(each.case.reference_answer and each.case.query == each.run.query for each in runs)
