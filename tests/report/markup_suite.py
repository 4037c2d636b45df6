"""A suite with markup in every string that a user supplies, and the commands run in-process."""

import contextlib
import io
import json

from goldgate.cli.app import app

MARKUP = "</script><img src=x onerror=document.title=1><!--&amp;\"'{0}$&"


def marked(name):
    return f"{name}{MARKUP}"


def goldgate(folder, *arguments):
    """The exit code and the JSON document."""
    printed = io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(printed):
        code = app([*map(str, arguments), "--json"], standalone_mode=False)
    return code or 0, json.loads(printed.getvalue())


AGENT = """
from goldgate import Run, Score
from tests.report.markup_suite import marked

FACT = "Leave is 25 days a year."
INVENTED = "Bicycles cost 900 euros in Lisbon."


def answer(query, top_k=2, rerank=True, **others):
    if query.startswith("crash"):
        raise ValueError(marked("exception"))
    reply = {
        "answer": FACT,
        "declined": False,
        "tool_calls": [],
        "contexts": [{"id": "leave.md#1", "text": FACT, "score": 0.9}],
    }
    if query.startswith("leave") and (top_k == 1 or not rerank):
        reply["answer"] = f"{FACT} {INVENTED}"
    if query.startswith("order"):
        reply["tool_calls"] = [
            {"name": "find", "args": {"id": 12345678901234567891}, "result": float("nan")},
            {"name": "refund", "raw_args": marked("raw"), "status": "invalid", "error": "not JSON"},
            {"name": "erase", "args": {}, "status": "blocked", "error": "a guard refused"},
            {"name": "pay", "args": {"sum": 7}, "result": "x" * 500 + "the end"},
        ]
        reply["model_calls"] = [{"input_tokens": n, "output_tokens": 5} for n in (100, 400, 9000)]
    if query.startswith("query"):
        call = {key: marked(key) for key in ("result", "error", "agent")}
        reply = {
            "answer": marked("answer") + " \\u202e\\x1b[31m",
            "declined": False,
            "termination": marked("ending"),
            "state": {"__proto__": marked("state")},
            "tool_calls": [{"name": marked("tool"), "args": {marked("key"): 1}, **call}],
            "contexts": [{"id": marked("chunk"), "text": marked("passage")}],
            "citations": [marked("citation")],
            "model_calls": [{"model": marked("model"), "input_tokens": 1, "output_tokens": 1}],
            "events": [{"kind": "deny", "subject": marked("subject"), "reason": marked("why")}],
        }
        return Run(**reply)
    return reply


def objects(case, run):
    return Score("fail", 0, marked("reason"), details={"claims": 3}, failure="hallucination")
"""


def write_suite(folder, module):
    """`module` must be new to the process, since Python keeps what it has imported."""
    cases = [
        {
            "id": marked("id1"),
            "query": marked("query"),
            "group": marked("group"),
            "expected_facts": [marked("fact")],
            "forbidden_facts": [marked("answer")],
            "reference_answer": marked("reference"),
            "expected_tools": [{"name": marked("wanted"), "args": {"a": 1}}],
            "expected_state": {"a": 1},
            "sources": [marked("source")],
            "checks": [f"{module}:objects"],
            **{key: marked(key) for key in ("tags", "notes", "origin")},
        },
        {
            "id": "T1",
            "query": "order twelve",
            "group": "tools",
            "expected_tools": ["find", {"name": "pay", "args": {"sum": 5}}, "confirm"],
        },
        {"id": "E1", "query": "crash now", "group": "constructor", "expected_facts": ["25"]},
        {"id": "C1", "turns": [marked("turn"), {"query": "and then", "expected_facts": ["25"]}]},
        {"id": "R1", "query": "leave days", "checks": ["faithfulness"], "sources": ["leave.md"]},
        {"id": marked("id2"), "query": "plain", "group": marked("kept"), "expected_facts": ["25"]},
    ]
    suite = {
        "target": f"{module}:answer",
        "cases": "golden.json",
        "options": {"top_k": 2, "rerank": True},
        "presets": {marked("preset"): {marked("option"): marked("value"), "top_k": 1}},
        "gate": {"floors": {"pass_rate": 0.9}, "max_errors": 2},
    }
    (folder / f"{module}.py").write_text(AGENT)
    (folder / "golden.json").write_text(json.dumps(cases))
    (folder / "goldgate.yaml").write_text(json.dumps(suite))
    labels = [
        {
            "id": marked(f"item{number}"),
            "query": marked("query"),
            "answer": marked("answer"),
            "reference_answer": marked("answer") if number % 2 else "Paris",
            "human_label": "pass" if number < 3 else "fail",
            "rationale": marked("rationale"),
        }
        for number in range(6)
    ]
    (folder / "labels.json").write_text(json.dumps(labels))
