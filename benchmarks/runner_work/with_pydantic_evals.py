"""The work in pydantic-evals, with its progress bar off and no report printed."""

import sys
from dataclasses import dataclass
from pathlib import Path

from agent import CONCURRENCY, answer, read_cases
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator


@dataclass
class FactAndCalls(Evaluator):
    """One async evaluator is its fastest form: each further one costs a task and a span a case."""

    async def evaluate(self, ctx):
        return {
            "has_fact": ctx.expected_output["expected_facts"][0] in ctx.output["answer"],
            "made_calls": ctx.output["tool_calls"] == ctx.expected_output["expected_tools"],
        }


cases = [
    Case(name=case["id"], inputs=case["query"], expected_output=case)
    for case in read_cases(Path("cases.jsonl"))
]
dataset = Dataset(name="stock", cases=cases, evaluators=[FactAndCalls()])
report = dataset.evaluate_sync(answer, max_concurrency=CONCURRENCY, progress=False)
sys.exit(bool(report.failures) or report.averages().assertions != 1)
