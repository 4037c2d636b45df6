import json
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate.core.case import AnyOf
from goldgate.core.errors import InputError
from goldgate.files.table_edits import new_table
from goldgate.judges import Submission
from goldgate.studies.calibration.label_file import Candidate, LabelFile
from goldgate.studies.calibration.labels import read_labels
from goldgate.studies.calibration.verdicts import submission_for_item


def read(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(path).items


def faults(folder, name, content):
    with pytest.raises(InputError) as raised:
        read(folder, name, content)
    return [str(fault).removeprefix(str(folder / name)) for fault in raised.value.faults]


def test_a_table_is_read_as_excel_saves_it(tmp_path):
    text = "Labels;;;\r\n\r\nQuestion;Response;Human Label;Human score\r\nq;ä;WAHR;0,5\r\n;;;\r\n"
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        (item,) = read(tmp_path, "l.csv", text.encode(encoding))
        assert (item.id, item.case.query, item.run.answer) == ("row 4", "q", "ä")
        assert (item.label, item.human_score) == ("pass", 0.5)


def test_every_format_gives_the_same_item(tmp_path):
    row = {"id": 7, "query": "q", "answer": 42, "human_label": False, "expected_facts": ["a", "b"]}
    table = [list(row), ["7", "q", "42", "no", "a | b"]]
    contents = {
        "l.json": json.dumps({"items": [row]}),
        "l.jsonl": json.dumps(row),
        "l.yaml": "- {id: 7, query: q, answer: 42, human_label: no, expected_facts: [a, b]}",
        **{name: new_table(tmp_path / name, table) for name in ("l.xlsx", "l.tsv")},
    }
    for name, content in contents.items():
        (item,) = read(tmp_path, name, content)
        assert (item.id, item.run.answer, item.label) == ("7", "42", "fail")
        assert item.case.expected_facts == ("a", "b")


@pytest.mark.parametrize(
    ("words", "label"),
    [("Pass YES y 1 1.0 true correct **pass** ｐａｓｓ", "pass"), ("FAIL no 0 0.00 False", "fail")],
)
def test_labels_are_read_as_people_type_them(tmp_path, words, label):
    text = "answer,human_label\n" + "".join(f"a, {word} \n" for word in words.split())
    assert {item.label for item in read(tmp_path, "l.csv", text)} == {label}


def test_a_score_may_be_marked_as_missing(tmp_path):
    text = "answer,human_label,human_score,judge_score\na,pass,NaN,n/a\na,pass,４,80%"
    scores = [(item.human_score, item.recorded_score) for item in read(tmp_path, "l.csv", text)]
    assert scores == [(None, None), (4, 0.8)]


def test_all_faults_come_at_once_with_their_places(tmp_path):
    text = "answer,human_label,judge_score,expected_facts\n"
    text += 'a,maybe,,\na,x,4,\na,pass,,"[""a"\na,1,,,5\n'
    assert [fault.partition(":")[0] for fault in faults(tmp_path, "l.csv", text)] == [
        ", row 5",
        ", row 2, column human_label",
        ", row 3, column human_label",
        ", row 3, column judge_score",
        ", row 4, column expected_facts",
    ]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("l.csv", "answer,human_label,judge_lable\na,pass,fail", "Did you mean 'judge_label'?"),
        ("l.csv", "query,answer\nq,a", "no column 'human_label'"),
        ("l.csv", "query,human_label\nq,pass", "no column 'answer'"),
        ("l.csv", "answer,rival,human_label\na,b,0", "Write answer, rival or tie"),
        ("l.jsonl", '{"human_label": "pass"}', "line 1: the item has no answer"),
        ("l.jsonl", '{"answer": {"a": 1}, "human_label": 1}', "expected text"),
        ("l.json", "[3]", "not an item"),
        ("l.yaml", "hello", "no list of labelled items"),
    ],
)
def test_a_fault_says_how_to_fix_it(tmp_path, name, content, said):
    (fault,) = faults(tmp_path, name, content)
    assert said in fault


@pytest.mark.parametrize("context", ["a | b", "[1] Smith, 2020", '[{"sku": 1}]', '{"units": 4}'])
def test_a_context_is_not_split_unless_it_is_a_list_of_contexts(tmp_path, context):
    table = new_table(tmp_path / "l.csv", [["answer", "label", "context"], ["a", "1", context]])
    assert [each.text for each in read(tmp_path, "l.csv", table)[0].run.contexts] == [context]


texts = (st.text(max_size=12) | st.sampled_from(["=1+1", "a|b", '["x"]', " a\r\n", "-"])).filter(
    str.strip
)


@pytest.mark.parametrize("name", ["l.csv", "l.jsonl"])
@given(texts, texts, texts)
def test_what_is_labelled_reads_back_as_what_the_judge_saw(tmp_path_factory, name, a, b, c):
    asked = [
        Submission(check="answer_correctness", query=a, answer=b, references=(c,)),
        Submission(check="answer_correctness", query=a, answer=b, expected_facts=(AnyOf((a, c)),)),
        Submission(check="faithfulness", query=a, answer=b, contexts=(c, a), origins=("", b)),
        Submission(check="rubric", query=a, answer=b, references=(a, b), criterion=c),
        Submission(check="tone", query=a, answer=b, contexts_known=False),
    ]
    sheet = LabelFile(tmp_path_factory.mktemp("labels") / name)
    for number, each in enumerate(asked):
        sheet.add(Candidate(f"c{number}", "g", each, None, None), "fail", c)
    items = read_labels(sheet.path).items
    assert [submission_for_item(item, item.check) for item in items] == asked
    assert {item.rationale for item in items} == {c}


def test_stockrooms_items_are_balanced_and_say_who_labelled_them():
    path = files("goldgate.examples") / "stockroom" / "labels.csv"
    labels = [item.label for item in read_labels(path).items]
    assert (labels.count("pass"), labels.count("fail")) == (16, 16)
    assert path.read_text().count("model-labelled") == 32
