import pytest

from goldgate.cases.writer import refused_assertions, write_cases
from goldgate.checks import Scorer
from goldgate.core.case import CheckSpec, ExpectedCall

PUBLIC = {
    "handbook/golden-set.csv": 15,
    "deepeval/goldens.csv": 15,
    "deepeval/goldens.json": 15,
    "ragas/testset_2.csv": 10,
    "ragas/rag_eval_result_2.csv": 10,
    "adk/*.json": 3,
    "promptfoo/self-grading.csv": 10,
    "promptfoo/simple-csv.csv": 4,
    "promptfoo/simple-test.csv": 3,
}


@pytest.mark.parametrize(("name", "count"), PUBLIC.items())
def test_public_sets_load_whole_and_convert_exactly(load, public_data, tmp_path, name, count):
    cases = load(str(public_data / "golden-sets" / name)).cases
    assert len(cases) == count
    refused = [text[:3] for case in cases for text in refused_assertions(case)]
    assert refused == (["fn:"] * 2 if "simple-test" in name else [])
    for suffix in ["csv", "tsv", "xlsx", "json", "jsonl", "yaml"]:
        write_cases(tmp_path / f"out.{suffix}", cases)
        assert load(f"out.{suffix}").cases == cases


def test_a_promptfoo_configuration(load, tmp_path):
    (tmp_path / "more.csv").write_text(
        'Name,Question,__expected1,__expected2\nB,Hi,Note: x,"contains-any:a,b"\n'
    )
    golden = load(
        "promptfooconfig.yaml",
        """
defaultTest: {assert: [{type: latency, threshold: 1500}]}
tests:
  - vars: {name: A, question: Where?}
    assert:
      - {type: not-icontains, value: "{{name}}"}
      - {type: llm-rubric, value: Is polite}
      - {type: regex, value: a+}
      - {type: starts-with, value: a}
      - {type: is-json, value: {type: object}}
      - {type: cost, threshold: 0.1}
      - {type: javascript, value: output.length > 3}
      - {type: equals, value: x, transform: output.trim()}
  - file://more.csv
""",
    )
    first, second = golden.cases
    assert (first.query, first.inputs["name"], first.rubric) == ("Where?", "A", "Is polite")
    assert first.id.startswith("c-")
    assert first.checks[:2] == (
        CheckSpec("latency", {"max": 1.5}),
        CheckSpec("contains", {"value": "A", "negate": True, "ignore_case": True}),
    )
    assert len(refused_assertions(first)) == len(golden.warnings) == 2
    assert second.inputs == {"Name": "B", "Question": "Hi"}
    assert second.checks[1:] == (
        CheckSpec("equals", {"value": "Note: x"}),
        CheckSpec("contains", {"value": ["a", "b"]}),
    )
    assert Scorer(folder=tmp_path).problems(first) == []


def test_adk_in_camel_case(load):
    call = {"functionCall": {"name": "f", "args": {"deviceId": 1}}}
    turn = {
        "userContent": {"parts": [{"text": "Off"}]},
        "intermediateData": {"invocationEvents": [{"content": {"parts": [call]}}]},
    }
    item = {"evalId": "e", "conversation": [turn], "sessionInput": {"state": {"roomId": 2}}}
    (case,) = load("a.json", {"evalCases": [item]}).cases
    assert (case.id, case.query, case.inputs, case.args_match) == (
        "e",
        "Off",
        {"roomId": 2},
        "exact",
    )
    assert case.expected_tools == (ExpectedCall("f", {"deviceId": 1}),)
    assert load("a.json", defaults={"args_match": "ignore"}).cases[0].args_match == "ignore"


def test_an_older_adk_file_is_one_session(load):
    use = {"tool_name": "roll", "tool_input": {"sides": 6}}
    turns = [
        {"query": "Hi", "expected_tool_use": [], "reference": "Hello"},
        {"query": "Roll", "expected_tool_use": [use]},
    ]
    (case,) = load("dice.test.json", turns).cases
    assert [t.expected_tools for t in case.turns] == [(), (ExpectedCall("roll", {"sides": 6}),)]


def test_a_conversational_golden(load):
    said = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    golden = {"scenario": "A refund", "expected_outcome": "It is paid", "turns": said}
    (case,) = load("a.json", [golden]).cases
    assert (case.scenario, case.rubric, len(case.turns)) == ("A refund", "It is paid", 1)


def test_a_generated_set_may_repeat_a_question(load):
    golden = load("a.csv", "user_input,reference\na,b\na,c\n")
    assert len({case.id for case in golden.cases}) == 2
    assert "same input as row 2" in golden.warnings[0]
