"""A case's expectations, as assertions on one run."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldgate._util.concurrency import run_on_shared_loop
from goldgate.core.errors import GoldgateError
from goldgate.core.run import Run
from goldgate.core.score import run_status
from goldgate.report.run import run_as_text
from goldgate.runner.recorder import NOTHING_APPLIED
from goldgate.suite import Selection, Suite
from goldgate.targets import Request
from goldgate.targets.replies import read_reply

__tracebackhide__ = True

_NO_QUERY = "(not recorded)"


def assert_run(run: Any, /, *, judge: Any = "rules", **expectations: Any) -> None:
    """Hold a Run, or anything that a target may return, to the fields of a case.

    A failed expectation raises AssertionError. One that cannot be measured raises GoldgateError,
    so that a test which expects a failure is not satisfied by it.
    """
    _assert(run, expectations, judge=judge)


def assert_called(run: Any, tool: str, /, **args: Any) -> None:
    """The tool was executed, with at least these arguments."""
    call = {"name": tool, "args": args} if args else tool
    expectations = {"expected_tools": [call], "trajectory_match_mode": "any_order_subset"}
    _assert(run, expectations, only=("tool_selection", "argument_correctness"))


def assert_not_called(run: Any, /, *tools: str) -> None:
    """None of the tools was executed, even unsuccessfully."""
    _assert(run, {"must_not_call": list(tools)}, only=("must_not_call_ok",))


def assert_says(run: Any, /, *facts: Any) -> None:
    """Each fact is in the answer, in some equivalent form."""
    _assert(run, {"expected_facts": list(facts)}, only=("answer_correctness",))


def _assert(
    reply: Any, expectations: dict[str, Any], *, only: Collection[str] = (), judge: Any = "rules"
) -> None:
    query = expectations.get("query") or getattr(reply, "query", None) or _NO_QUERY
    run = reply if isinstance(reply, Run) else read_reply(reply, Request(query, {}, [], {}, ""))
    if run.error is not None:
        raise GoldgateError(f"the run is an error: {run.error}")
    listed = expectations.pop("checks", ())
    if not isinstance(listed, list | tuple):
        listed = [listed]
    functions: list[Callable[..., Any]] = [each for each in listed if callable(each)]
    fields = {"checks": [each for each in listed if not callable(each)], **expectations}
    if "turns" not in fields:
        fields["query"] = query
    suite = Suite({"judge": judge}, Path(), given_cases=[fields], check_functions=functions)
    [case] = suite.select(Selection(release=True))[0].cases.values()
    if unknown := ", ".join(case.metadata):
        raise TypeError(f"not a field of a case: {unknown}")
    scores = run_on_shared_loop(suite.scorer.score(case, replace(run, reward=None)))
    scores = {name: score for name, score in scores.items() if not only or name in only}
    status = run_status(scores)
    if status == "pass":
        return
    reasons = [
        f"{name}: {s.reason}" for name, s in scores.items() if s.decides and s.status == status
    ]
    if status == "fail":
        raise AssertionError("\n".join([*reasons, "", run_as_text(run)]))
    raise GoldgateError("\n".join(reasons) or NOTHING_APPLIED)
