import json

import pytest

from tests.project import echo_cases

ECHO = "def answer(query):\n    return query\n"
WRONG = {"query": "How many A1 are left?", "answer": "There are 17 units."}


def stored(project, name="golden.json"):
    return json.loads((project.folder / name).read_text())


def record(project, *runs):
    return project.write("logs/runs.jsonl", "".join(json.dumps(run) + "\n" for run in runs))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "Add an expectation such as expected_facts"),
        ("checks: [{regex: '.'}]", "still needs its right answer"),
        ("defaults: {forbidden_facts: [secret]}", "still needs its right answer"),
    ],
)
def test_an_added_case_is_an_error_until_it_is_answered(project, settings, message):
    project.suite("def answer(query):\n    return 'word0, A1, B2'\n", echo_cases(1), settings)
    recording = record(project, WRONG, {"query": "And B2?", "answer": "None."})
    assert project.run("cases", "add", recording, "1").returncode == 0
    for command in (["run"], ["cases", "check"]):
        code, document = project.json(*command)
        assert code == 2
        assert message in document["error"]
    assert project.run("cases", "add", recording, "and b2?").returncode == 0

    first, *added = stored(project)
    assert added[0].keys() == {"id", "query", "origin", "tags", "notes"}
    assert added[0]["origin"] == "recorded run: runs.jsonl, line 1"
    assert WRONG["answer"] in added[0]["notes"]
    answered = [added[0] | {"expected_facts": "A1"}, added[1] | {"expected_facts": "B2"}]
    project.write("golden.json", json.dumps([first, *answered]))
    code, document = project.json("run")
    assert (code, document["counts"]["passed"]) == (0, 3)


def test_failed_runs_of_earlier_results_are_added_with_all_their_input(project):
    talk = {"id": "talk", "turns": ["Hello", "Order ten"], "inputs": {"user": 7}, "group": "orders"}
    app = "def answer(query, user=None):\n    return query\n"
    project.suite(app, [*echo_cases(2), talk | {"expected_facts": "ordered"}])
    results = project.json("run", "--repeats", 2)[1]["results"]

    code, refusal = project.json("cases", "add", results)
    assert code == 2
    assert "already there, as case 'talk'" in refusal["error"]

    assert project.json("cases", "add", results, "--to", "new/more.json")[1]["added"] == ["talk"]
    (case,) = stored(project, "new/more.json")
    assert case.pop("origin").startswith("failed run: ")
    assert "It failed: " in case.pop("notes")
    turns = [{"query": "Hello"}, {"query": "Order ten"}]
    assert case == talk | {"turns": turns, "tags": ["from-run"]}


def test_a_transcript_becomes_a_conversation_in_a_table(project):
    call = {"id": "1", "type": "function", "function": {"name": "wipe", "arguments": '{"a": 1}'}}
    messages = [
        {"role": "user", "content": "Hello; there"},
        {"role": "assistant", "content": "Hi"},
        {"role": "user", "content": "Tidy up"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "gone"},
        {"role": "assistant", "content": "Done"},
    ]
    project.write("chat.json", json.dumps(messages))
    project.write("golden.csv", "Question;Mentions\nHi;hello\n")
    project.write("goldgate.yaml", "cases: golden.csv\n")
    assert project.run("cases", "add", "chat.json", "--group", "refuse").returncode == 0
    assert project.lines("golden.csv")[0] == "Question;Mentions;group;turns;origin;tags;notes"
    case = project.json("cases", "check")[1]["cases"][1]
    assert [turn["query"] for turn in case["turns"]] == ["Hello; there", "Tidy up"]
    assert case["expected_tools"] is None
    assert 'wipe({"a": 1})' in case["notes"]


def test_inputs_go_to_the_files_own_columns_and_tell_cases_apart(project):
    project.write("golden.csv", "query,inputs.user,expected_facts\nMy orders?,ann,none\n")
    project.write("runs.csv", "query,inputs.user,answer\nmy orders,ann,3\nMy orders?,bob,4\n")
    code, document = project.json("cases", "add", "runs.csv", "--all", "--to", "golden.csv")
    assert (code, len(document["added"]), len(document["skipped"])) == (0, 1, 1)
    assert project.lines("golden.csv")[2].startswith("My orders?,bob,,")


def test_a_file_of_the_suite_keeps_its_redaction_and_its_other_files(project):
    project.write(
        "app.py", "def scrub(text):\n    return text.replace('ann@example.com', 'MAIL')\n"
    )
    for name, case in zip("ab", echo_cases(2), strict=True):
        project.write(f"{name}.json", json.dumps([case]))
    project.write("goldgate.yaml", "cases: [a.json, b.json]\nredact: app:scrub\n")
    leak = {"query": "I am ann@example.com", "answer": "Hello ann@example.com"}
    recording = record(project, leak, {"query": "word1", "answer": "no"})
    code, document = project.json("cases", "add", recording, "--all", "--to", "a.json")
    assert (code, len(document["skipped"])) == (0, 1)
    assert "redacted" in document["warnings"][0]
    assert stored(project, "a.json")[1]["query"] == "I am MAIL"
    assert "ann@" not in json.dumps(stored(project, "a.json"))
    assert project.run("cases", "add", recording, "1").returncode == 2


def test_refusals_say_what_to_do_and_change_nothing(project):
    cases = echo_cases(2, held_out=True)
    project.suite(ECHO, cases)
    recording = record(project, WRONG, {"query": "Word0?", "answer": "no"}, {"answer": "lost"})
    for arguments, message in [
        ([], "or give --all"),
        (["2"], "cases hold --retire c0"),
        (["3"], "input was not recorded"),
        (["1", "--id", "c1"], "already a case 'c1'"),
        (["--all", "--id", "x"], "--id cannot name 3 cases"),
        (["1", "--to", "cases.xml"], "Use .csv"),
    ]:
        code, document = project.json("cases", "add", recording, *arguments)
        assert code == 2
        assert message in document["error"]
    assert stored(project) == cases


def test_notes_never_land_in_a_column_that_is_read_as_an_expectation(project):
    project.write("golden.csv", "query,notes\nHi,hello\n")
    arguments = ["--to", "golden.csv", "--column", "notes=reference_answer"]
    code, document = project.json("cases", "add", record(project, WRONG), *arguments)
    assert code == 2
    assert "nowhere to write notes" in document["error"]


def test_the_failed_tasks_of_tau_bench_are_added(project, public_data):
    recording = public_data / "tau-bench" / "gpt-4o-retail.json"
    assert project.run("cases", "add", recording, "--to", "failed.json").returncode == 0
    cases = stored(project, "failed.json")
    assert len(cases) == 115 - 72
    assert all(case["scenario"] and "expected_tools" not in case for case in cases)


def test_the_first_case_goes_under_a_header_that_is_waiting(project):
    project.write("a.json", json.dumps(echo_cases(1)))
    project.write("b.csv", "Question;Mentions\n")
    project.write("goldgate.yaml", "cases: [a.json, b.csv]\n")
    recording = record(project, WRONG, {"query": "word0", "answer": "no"})
    assert project.run("cases", "add", recording, "--all").returncode == 0
    header, row = project.lines("b.csv")
    assert header == "Question;Mentions;id;origin;tags;notes"
    assert row.startswith(f"{WRONG['query']};;")
