import json

from goldgate import evaluate
from goldgate.recordings.results_file import read_recorded
from goldgate.report.formats.bedrock import bedrock_dataset

CASE = {"id": "a", "query": "leave?", "reference_answer": "25 days", "group": "hr"}
CONTEXTS = [{"id": "leave#1", "text": "Leave is 25 days."}]
FOUND = {"retrievalResults": [{"content": {"text": "Leave is 25 days."}, "name": "leave#1"}]}


def export(folder, target, cases, **settings):
    result = evaluate(target, cases, folder=folder, **settings)
    text, warnings = bedrock_dataset(read_recorded(result.results))
    return list(map(json.loads, text.splitlines())), warnings


def test_answers_are_exported_redacted_and_errors_are_left_out_aloud(project):
    app = """
        def answer(query):
            return {"leave?": "25 days\\u2028says ann@example.com"}[query]
        def scrub(text):
            return text.replace("ann@example.com", "someone")
    """
    project.suite(app, [CASE, CASE | {"id": "b", "query": "crash"}], "redact: app:scrub")
    _, report = project.json("run", "--bedrock", "out/set.jsonl")
    assert list(map(json.loads, project.lines("out/set.jsonl"))) == [
        {
            "prompt": "leave?",
            "category": "hr",
            "referenceResponse": "25 days",
            "modelResponses": [
                {"response": "25 days\u2028says someone", "modelIdentifier": "goldgate"}
            ],
        }
    ]
    assert any("leaves out 1 run " in warning for warning in report["warnings"])
    project.run("score", report["results"], "--bedrock", "again.jsonl")
    assert project.lines("again.jsonl") == project.lines("out/set.jsonl")


def test_answers_with_contexts_make_a_rag_set(tmp_path):
    rows, warnings = export(tmp_path, lambda q: {"answer": "25 days", "contexts": CONTEXTS}, [CASE])
    turn = {
        "prompt": {"content": [{"text": "leave?"}]},
        "referenceResponses": [{"content": [{"text": "25 days"}]}],
        "output": {
            "knowledgeBaseIdentifier": "goldgate",
            "text": "25 days",
            "retrievedPassages": FOUND,
        },
    }
    assert (rows, warnings) == ([{"conversationTurns": [turn]}], [])


def test_a_retriever_makes_a_retrieve_only_set(tmp_path):
    rows, _ = export(tmp_path, lambda query: CONTEXTS, [{"query": "q", "sources": "leave#1"}])
    output = rows[0]["conversationTurns"][0]["output"]
    assert output == {"knowledgeBaseIdentifier": "goldgate", "retrievedResults": FOUND}


def test_unknown_contexts_are_not_exported_as_none(tmp_path):
    def answer(query):
        return {"answer": "25 days", "contexts": CONTEXTS if query == "leave?" else None}

    rows, warnings = export(tmp_path, answer, [CASE, CASE | {"id": "b", "query": "other"}])
    assert ["modelResponses" in row for row in rows] == [True, True]
    assert "holds no contexts" in warnings[0]


def test_an_agent_that_seldom_retrieves_makes_a_model_set(tmp_path):
    def answer(query):
        return {"answer": "25 days", "contexts": CONTEXTS if query == "a" else []}

    rows, warnings = export(tmp_path, answer, [CASE | {"id": x, "query": x} for x in "abc"])
    assert (["modelResponses" in row for row in rows], warnings) == ([True] * 3, [])


def test_a_conversation_is_one_prompt(tmp_path):
    turns = ["one", {"query": "two", "reference_answer": "TWO"}]
    (row,), _ = export(tmp_path, lambda query: query.upper(), [{"turns": turns}])
    assert row["prompt"] == "User: one\nAssistant: ONE\nUser: two"
    assert row["referenceResponse"] == row["modelResponses"][0]["response"] == "TWO"


def test_a_set_too_long_for_a_job_is_whole_and_says_so(tmp_path):
    case = {"query": "q", "expected_facts": "q"}
    rows, warnings = export(tmp_path, lambda query: query, [case], repeats=1001)
    assert len(rows) == 1001
    assert "split -l 1000" in warnings[0]
