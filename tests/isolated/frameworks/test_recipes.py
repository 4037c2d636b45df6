"""The manual's recipes, as printed, with the real frameworks and their own instrumentation."""

import json
import re
from pathlib import Path

import pytest

from tests.project import Project

HERE = Path(__file__).parent
MANUAL = (HERE.parents[2] / "docs/reference/tracing.md").read_text(encoding="utf-8")
SHOPS = {"pydantic-ai": "pydantic_ai_shop.py", "LangGraph": "langgraph_shop.py"}
QUIET = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_TRACES_EXPORTER": "none",
}


def asking(*numbers):
    skus = [f"A-{number}" for number in numbers]
    return {
        "id": "+".join(skus) or "greeting",
        "query": f"How many {' and '.join(skus)} are left?" if skus else "Hi",
        "expected_tools": [{"name": "get_stock", "args": {"sku": sku}} for sku in skus],
        "must_not_call": ["restock"],
    }


CASES = [*map(asking, range(14)), asking(2, 1), asking()]


@pytest.fixture(params=SHOPS)
def recipe(request, tmp_path):
    project = Project(tmp_path)
    app = re.search(rf"### {request.param}\n.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    project.suite(app, CASES)
    project.write("shop.py", (HERE / SHOPS[request.param]).read_text())
    project.write("scripts.py", (HERE / "scripts.py").read_text())
    return project


def test_a_sound_agent_passes_with_each_run_s_own_calls_results_and_tokens(recipe):
    code, report = recipe.json("run", env=QUIET)
    assert code == 0, report
    assert report["counts"]["passed"] == len(CASES)
    lines = map(json.loads, recipe.lines(report["results"]))
    runs = {line["outcome"]["case_id"]: line["run"] for line in lines if "run" in line}
    assert [call["result"] for call in runs["A-3"]["tool_calls"]] == [{"sku": "A-3", "units": 13}]
    assert [call["step"] for call in runs["A-2+A-1"]["tool_calls"]] == [1, 1]
    assert runs["greeting"]["tool_calls"] == []
    assert [call["input_tokens"] > 0 for call in runs["A-3"]["model_calls"]] == [True, True]


def test_a_forbidden_call_fails_its_own_case_and_no_other(recipe):
    code, report = recipe.json("run", env=QUIET | {"EAGER": "1"})
    failed = {case["id"]: case["failures"] for case in report["cases"] if case["status"] != "pass"}
    assert (code, list(failed)) == (1, ["A-0"])
    assert "forbidden_action" in failed["A-0"]
