import json
from dataclasses import fields
from pathlib import Path

import jsonschema
import pytest

from goldgate.cases import case_from_row, cases_from, validate_defaults, with_defaults
from goldgate.cases.schema import cases_schema
from goldgate.core.case import AnyOf, Case, ExpectedCall, Source
from goldgate.core.errors import InputError
from goldgate.files import read_document

YAML = """\
cases:
  - name: 007
    question: Which version?
    mentions: [1.10, no, {any_of: [12:30, noon]}]
    held_out: yes
    retrieval: {reference_contexts: [a.txt], reference: It is 1.10}
  - turns:
      - Hello
      - {input: Stock?, expected_tools: [get_stock]}
"""


def test_a_spreadsheet_with_a_byte_order_mark(load):
    golden = load(
        "a.csv",
        "\ufeffid,Question,Must mention,Expected Tools,category,owner,inputs.Shop\n"
        "007,Stock?,8|units,\"[{'name': 'f', 'args': {'a': 1}}]\",,ops,north\n"
        "2,Hi,,[],refuse,,\n3,Bye,ok,,,,\n",
        columns={"must mention": "expected_facts"},
    )
    first, second, third = golden.cases
    assert first == Case(
        id="007",
        query="Stock?",
        expected_facts=["8", "units"],
        expected_tools=[ExpectedCall("f", {"a": 1})],
        inputs={"Shop": "north"},
        metadata={"owner": "ops"},
    )
    assert (second.expected_tools, second.must_decline, third.expected_tools) == ((), True, None)
    assert golden.warnings[0].endswith("kept as metadata: owner")
    assert golden.fault(third, "wrong").place == "row 4"


def test_yaml_with_aliases_turns_and_a_retrieval_block(load):
    first, second = load("a.yaml", YAML).cases
    assert (first.id, first.held_out, first.context_reference) == ("007", True, "It is 1.10")
    assert first.expected_facts == ("1.10", "no", AnyOf(("12:30", "noon")))
    assert first.sources == (Source("a.txt"),)
    assert [turn.query for turn in second.turns] == ["Hello", "Stock?"]


def test_all_faults_come_at_once_with_their_lines(load):
    lines = [
        {"id": "a", "query": "q", "expected_fact": "x"},
        {"turns": [{"query": "q", "must_not_cal": "x"}]},
        {"id": "b", "query": "q"},
        {"id": "b", "query": "r", "mentions": "x"},
        {"query": "s", "mentions": "x", "args_match": "exakt", "critical": "maybe"},
        {"query": "t", "mentions": [{"anyof": ["x"]}]},
        {"query": "u", "expected_tools": [{"name": "f", "arg": {}}]},
    ]
    with pytest.raises(InputError) as caught:
        load("a.jsonl", "\n".join(map(json.dumps, lines)) + "\n{oops")
    for expected in [
        "line 1, expected_fact: 'expected_fact' is not a field. Did you mean 'expected_facts'?",
        "line 2, turns[1].must_not_cal",
        "line 3: the case has nothing to check",
        "line 4: the id 'b' is also used at line 3",
        "line 5, args_match: 'exakt' is not allowed. Did you mean 'exact'?",
        "line 5, critical",
        "line 6, mentions[1].anyof: the key 'anyof' is unknown. Did you mean 'any_of'?",
        "line 7, expected_tools[1].arg",
        "line 8: this is not valid JSON",
    ]:
        assert expected in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,query,expected_facts\n", "no cases"),
        ("a.json", "[]", "no cases"),
        ("a.yaml", "", "no cases"),
        ("*.tsv", None, "no file matches"),
        ("a.csv", "query,expected_fact\na,b\nc,d\n", "^[^\n]*Did you mean 'expected_facts'"),
        ("a.csv", "query,mentions,expected_facts\na,b,c\n", "both give"),
        ("a.csv", "Ask,mentions\na,b\n", "no column holds the query"),
        ("a.csv", "query,mentions\na,b\na,c\n", "duplicates the input at row 2"),
        ("a.csv", 'query,mentions\na,"[""b"", "\n', "row 2, column mentions"),
        ("a.yaml", "must_not_call: x\ncases: [{query: a, mentions: b}]", "beside 'cases'"),
    ],
)
def test_files_that_are_refused(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


def test_derived_ids_survive_reordering_and_new_expectations(load):
    before = load("a.csv", "query,mentions\na,1\nb,2\n").cases
    after = load("a.csv", "query,mentions\nb,3\na,4\n", defaults={"inputs": {"x": 1}}).cases
    assert [case.id for case in before] == [case.id for case in reversed(after)]


def test_defaults_fill_only_what_a_case_leaves_out():
    defaults = {"args_match": "exact", "ignore_tools": "get_*"}
    items = [{"query": "a", "args_match": "subset"}, {"query": "b"}, Case(query="c")]
    cases = cases_from(items, defaults=defaults, suite_has_checks=True).cases
    assert [case.args_match for case in cases] == ["subset", "exact", "exact"]
    assert with_defaults(items[2], defaults).ignore_tools == ("get_*",)
    assert items[2].ignore_tools == ()
    with pytest.raises(InputError, match=r"defaults\.ignore_tool: .*'ignore_tools'"):
        validate_defaults({"ignore_tool": "x"})


def test_padding_does_not_hide_the_group_that_must_decline():
    assert cases_from([{"query": "a", "group": " Refuse "}]).cases[0].must_decline


def test_cells_of_an_earlier_answer():
    case = case_from_row({"input": "a", "expected_output": "ls | wc", "must_not_call": "f, g"})
    assert (case.reference_answer, case.must_not_call) == (("ls | wc",), ("f", "g"))
    assert case_from_row({"query": "a", "reference_answer": "x|y"}).reference_answer == ("x", "y")


def test_the_published_schema_is_current_and_useful(tmp_path):
    schema = read_document(Path(__file__).parents[2] / "schemas" / "cases.schema.json")
    assert schema == cases_schema()
    assert {each.name for each in fields(Case)} <= schema["$defs"].keys()
    validator = jsonschema.Draft202012Validator(schema)
    (tmp_path / "a.yaml").write_text(YAML)
    validator.validate(read_document(tmp_path / "a.yaml"))
    assert not validator.is_valid([{"query": "a", "args_match": "exakt"}])
    assert not validator.is_valid([{"query": "a", "mentions": [{"anyof": ["b"]}]}])


def test_the_schema_accepts_a_public_file(public_data):
    document = read_document(public_data / "golden-sets/deepeval/goldens.json")
    assert jsonschema.Draft202012Validator(cases_schema()).is_valid(document)


def test_a_column_with_no_header_is_mentioned_only_if_it_holds_something(load):
    assert load("a.csv", "query;mentions;;\nhi;hello;;\n").warnings == []
    [warning] = load("a.csv", "query;mentions;;\nhi;hello;;stray\n").warnings
    assert "kept as metadata: column 4" in warning


def test_a_bar_outside_a_table_earns_a_warning(load):
    [warning] = load("a.yaml", "- {query: Hi, expected_facts: a|b}").warnings
    assert "'a|b' is one fact" in warning
    assert load("a.csv", "query,expected_facts\nHi,a|b\n").warnings == []
