import pytest

from goldgate.core.case import CheckSpec, ExpectedCall
from goldgate.core.errors import InputError


@pytest.mark.parametrize(
    ("name", "cases", "turns", "calls"),
    [
        ("inspect/biology_qa.jsonl", 20, 0, 0),
        ("langsmith/examples.json", 3, 0, 0),
        ("letta/per_turn.jsonl", 3, 9, 0),
        ("pydantic-evals/time_range.yaml", 10, 0, 0),
        ("tau2/airline_tasks.json", 50, 0, 142),
        ("bedrock/model_evaluation.jsonl", 30, 0, 0),
    ],
)
def test_public_sets_load_whole(load, public_data, name, cases, turns, calls):
    found = load(str(public_data / "other-tools" / name)).cases
    assert len(found) == cases
    assert sum(len(case.turns) for case in found) == turns
    assert sum(len(case.expected_tools or ()) for case in found) == calls


@pytest.mark.parametrize(
    "header",
    ["question,answer", "Question,Truth", "question,ground_truth", "input,target", "prompt,ideal"],
)
def test_a_question_and_its_answer_just_load(load, header):
    golden = load("qa.csv", f"Quiz\n{header}\nCapital of Peru?,Lima\n")
    (case,) = golden.cases
    assert (case.query, case.reference_answer) == ("Capital of Peru?", ("Lima",))
    assert not golden.warnings


@pytest.mark.parametrize(("other", "reference"), [("truth", ("Lima",)), ("expected_facts", ())])
def test_an_answer_beside_what_grades_it_is_no_reference(load, other, reference):
    (case,) = load("qa.csv", f"question,answer,{other}\nPeru?,Quito,Lima\n").cases
    assert (case.reference_answer, case.metadata) == (reference, {"answer": "Quito"})


def text(words):
    return {"content": [{"text": words}]}


@pytest.mark.parametrize(
    "document",
    [
        [{"inputs": {"question": "Peru?"}, "outputs": {"answer": "Lima"}, "dataset_id": "d"}],
        {"examples": [{"inputs": {"q": "Peru?"}, "outputs": {"messages": [text("Lima")]}}]},
        {"data": [{"input": {"text": "Peru?"}, "expectedOutput": {"text": "Lima"}}]},
        {"cases": [{"name": "a", "inputs": "Peru?", "expected_output": "Lima"}]},
        {"cases": [{"inputs": {"q": "Peru?"}, "expected_output": "Lima"}], "evaluators": []},
        {"examples": [{"query": "Peru?", "reference_answer": "Lima", "reference_answer_by": {}}]},
        [{"prompt": "Peru?", "referenceResponse": "Lima"}],
        [{"conversationTurns": [{"prompt": text("Peru?"), "referenceResponses": [text("Lima")]}]}],
    ],
)
def test_each_layout_gives_the_query_and_the_reference(load, document):
    (case,) = load("set.json", document).cases
    assert (case.query, case.reference_answer) == ("Peru?", ("Lima",))


@pytest.mark.parametrize("header", ["inputs,outputs", "input,expectedOutput"])
def test_objects_in_the_cells_of_an_export_are_read(load, header):
    golden = load("set.csv", f'{header}\n"{{""q"": ""Peru?""}}","{{""answer"": ""Lima""}}"\n')
    (case,) = golden.cases
    assert (case.query, case.reference_answer, golden.warnings) == ("Peru?", ("Lima",), [])
    with pytest.raises(InputError, match=r"row 2.*not valid JSON"):
        load("set.csv", f'{header}\n"{{""q"": ""Peru?"",,}}",Lima\n')


@pytest.mark.parametrize("column", [list, lambda values: dict(enumerate(values))])
def test_an_object_of_columns_is_not_one_conversation(load, column):
    columns = {
        "question": column(["Peru?", "Chad?"]),
        "ground_truth": column(["Lima", "N'Djamena"]),
    }
    found = [(case.query, *case.reference_answer) for case in load("set.json", columns).cases]
    assert found == [("Peru?", "Lima"), ("Chad?", "N'Djamena")]
    (case,) = load("one.json", {"query": ["Hi", "Peru?"], "expected_facts": ["Lima", "city"]}).cases
    assert len(case.turns) == 2


@pytest.mark.parametrize(
    ("case", "flag"),
    [
        ({"input": {"question": "Peru?"}, "output": {"a": "Lima"}}, "input.question=query"),
        ({"input": "Peru?", "expected": "Lima"}, "expected=FIELD"),
    ],
)
def test_a_case_that_is_not_understood_gives_the_flag(load, case, flag):
    with pytest.raises(InputError, match=f"--column {flag}"):
        load("set.json", [case])


def test_the_columns_listed_are_not_those_of_a_cover_sheet(load, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Read me"])
    book.create_sheet("Cases").append(["Frage", "Soll"])
    book.save(tmp_path / "set.xlsx")
    with pytest.raises(InputError, match="among: Frage, Soll"):
        load("set.xlsx")


def test_langsmith_outputs_keep_every_expectation(load):
    example = {"inputs": {"q": "Hi"}, "outputs": {"response": "Yo", "trajectory": ["wave"]}}
    assert load("a.json", [example]).cases[0].expected_tools == (ExpectedCall("wave"),)
    example["outputs"]["expected_mood"] = "glad"
    with pytest.raises(InputError, match="'expected_mood' looks like an expectation"):
        load("a.json", [example])


def test_no_evaluator_of_pydantic_evals_is_dropped(load):
    own = [{"Contains": "a"}, {"LLMJudge": {"rubric": "Kind"}}, "Mine"]
    case = {"name": "a", "inputs": {"q": "Hi"}, "evaluators": own}
    (read,) = load("a.yaml", {"cases": [case], "evaluators": [{"MaxDuration": 2}]}).cases
    assert read.rubric == "Kind"
    assert [each.name for each in read.checks] == ["contains", "unsupported", "latency"]


def test_inspect_choices_are_asked_with_their_letters(load):
    sample = {"input": "Peru?", "choices": ["Quito", "Lima"], "target": "B"}
    (case,) = load("a.jsonl", sample).cases
    assert (case.query, case.reference_answer) == ("Peru?\n\nA) Quito\nB) Lima", ("B",))


def test_a_tau2_task_expects_only_the_agents_compared_arguments(load):
    actions = [
        {"name": "book", "arguments": {"id": 1, "note": "x"}, "compare_args": ["id"]},
        {"name": "reboot", "arguments": {}, "requestor": "user"},
    ]
    task = {"user_scenario": {"instructions": "Book"}, "evaluation_criteria": {"actions": actions}}
    (case,) = load("tasks.json", [task]).cases
    assert (case.scenario, case.trajectory_match_mode) == ("Book", "any_order")
    assert case.expected_tools == (ExpectedCall("book", {"id": 1}),)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", {"input": ["Peru?", "Cuba?"], "ground_truth": ["Lima", "Havana"]}),
        ("a.csv", """input,ground_truth\n"['Peru?', 'Cuba?']","['Lima', 'Havana']"\n"""),
    ],
)
def test_each_turn_has_its_own_reference(load, name, content):
    (case,) = load(name, content).cases
    assert [turn.reference_answer for turn in case.turns] == [("Lima",), ("Havana",)]
    assert case.reference_answer == ()


def test_references_that_do_not_fit_the_turns_are_refused(load):
    with pytest.raises(InputError, match="3 turns, but 2 references"):
        load("a.jsonl", {"input": ["a", "b", "c"], "ground_truth": ["x", "y"]})


IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.mark.parametrize(
    "given",
    [
        {"input": [{"role": "user", "content": [{"type": "text", "text": "What?"}, IMAGE]}]},
        {"input": [{"type": "text", "text": "What?"}, IMAGE]},
        {"turns": [{"role": "user", "content": "What?", "images": ["a.png"]}]},
        {"inputs": {"messages": [{"type": "human", "content": [IMAGE]}]}, "outputs": {"a": 1}},
        {
            "eval_id": "a",
            "conversation": [
                {"user_content": {"parts": [{"inline_data": {"mime_type": "image/png"}}]}}
            ],
        },
    ],
)
def test_an_image_is_refused_by_name(load, given):
    with pytest.raises(InputError, match=r"holds '.*image.*' content"):
        load("a.json", [given | {"expected_facts": ["kite"]}])


def test_a_markdown_table_in_a_cell_is_one_item(load):
    table = "Fees:\n| Tier | Fee |\n|:--|--:|\n| Gold | $30 |"
    (case,) = load("a.csv", f'query,reference,reference_contexts\nFee?,$30,"{table}"\n').cases
    assert case.reference_contexts == (table,)


def test_promptfoo_weights_and_thresholds(load):
    def test(name, weights, **more):
        listed = zip(("Hello", "absent"), weights, strict=True)
        found = [{"type": "contains", "value": value, "weight": weight} for value, weight in listed]
        return {"vars": {"question": name}, "assert": found, **more}

    judged = {
        "vars": {"q": "x"},
        "threshold": 0.5,
        "assert": [{"type": "llm-rubric", "value": "a"}],
    }
    tests = [test("a", (3, 1), threshold=0.5), test("b", (1, 0)), judged]
    weighted, unweighted, refused = load("a.yaml", {"tests": tests}).cases
    assert [part["weight"] for part in weighted.checks[0].params["of"]] == [3, 1]
    assert unweighted.checks == (CheckSpec("contains", {"value": "Hello"}),)
    assert "threshold" in refused.checks[0].params["assertion"]


def test_a_file_that_is_not_understood_lists_its_fields_and_the_flag(load):
    with pytest.raises(InputError, match=r"among: Asked, Wanted.*--column Asked=query"):
        load("a.csv", "Asked,Wanted\nPeru?,Lima\n")
    with pytest.raises(InputError, match=r"--column gold\.text=reference_answer"):
        load("a.jsonl", {"question": "Peru?", "gold": {"text": "Lima"}})


def test_a_table_pasted_in_a_code_fence_has_no_extra_row(load):
    assert len(load("a.csv", "```csv\nquestion,answer\nPeru?,Lima\n```\n").cases) == 1
