"""The chosen cases run together and gated, as by `goldgate run`, with a result for each test."""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

from goldgate._util.concurrency import run_on_shared_loop
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import Run
from goldgate.core.verdict import CaseResult, Verdict
from goldgate.files import write_atomically
from goldgate.recordings.results_file import read_recorded
from goldgate.report.brief import in_brief
from goldgate.report.escape import for_terminal
from goldgate.report.prose import explanations
from goldgate.report.run import run_as_text
from goldgate.report.terminal import Terminal
from goldgate.report.verdict import verdict_report
from goldgate.suite import Selection, Suite
from goldgate.suite.run import run_suite

Ending = tuple[Literal["fail", "xfail"], str]
"""Of a test that does not pass, with its message."""


class GatedRun(NamedTuple):
    endings: dict[str, Ending]
    """By case id."""
    summary: str
    """The verdict, its warnings and what to do next. The tests tell of the cases."""


def gated_run(suite: Suite, selection: Selection, shared: Path | None) -> GatedRun:
    """Under xdist the first worker makes the runs, and the others read its file."""
    if shared is None:
        return _run(suite, selection)
    with FileLock(shared / "gate.lock"):
        if not (file := shared / "gate.json").exists():
            write_atomically(file, json.dumps(_run(suite, selection)))
        return GatedRun(*json.loads(file.read_text()))


def _run(suite: Suite, selection: Selection) -> GatedRun:
    if suite.baseline() is None:
        hint = "Measure it with `goldgate baseline`, and commit it."
        raise InputError(Fault("--goldgate-baseline needs a baseline", hint, suite.baseline_path))
    verdict, results = run_on_shared_loop(run_suite(suite, selection))
    cases = {result.id: result for result in verdict.summary.cases}
    runs: dict[str, Run] = {}
    for each in read_recorded(results.path) if results.path else ():
        if each.outcome and each.outcome.status == cases[each.outcome.case_id].status != "pass":
            runs.setdefault(each.outcome.case_id, each.run)
    endings = {
        key: ending for key in cases if (ending := _ending(cases[key], runs.get(key), verdict))
    }
    if verdict.decision != "pass" and all(kind != "fail" for kind, _ in endings.values()):
        # A floor or a rise in cost belongs to no case, and must still fail the session.
        endings[next(iter(cases))] = "fail", _gate_line(verdict)
    report = verdict_report(verdict, suite.shown(results), suite.settings.gate, suite=suite.path)
    summary = io.StringIO()
    Terminal(summary, plain=True).report(in_brief(replace(report, sections=[])))
    return GatedRun(endings, summary.getvalue())


def _ending(result: CaseResult, run: Run | None, verdict: Verdict) -> Ending | None:
    has_regressed = result.id in verdict.regressed
    if result.status == "pass":
        return ("fail", _gate_line(verdict)) if has_regressed else None
    lines = failure_lines(result, run)
    is_known = result.known_failure or result.id in verdict.flaky
    is_excused = verdict.decision == "pass" or (is_known and result.id not in verdict.suspects)
    if result.status == "fail" and is_excused and not has_regressed:
        return "xfail", f"no regression against the baseline: {lines[0]}"
    return "fail", "\n".join([*lines, "", _gate_line(verdict)])


def _gate_line(verdict: Verdict) -> str:
    return for_terminal(f"the suite's verdict is {verdict.decision}: {'; '.join(verdict.reasons)}")


def failure_lines(result: CaseResult, run: Run | None, notes: Sequence[str] = ()) -> list[str]:
    """The reasons come first, since pytest's summary shows only the first line."""
    lines = [for_terminal(line) for line in explanations(result)] or ["it was not run"]
    if result.status == "error":
        lines[0] = f"not measured: {lines[0]}"
    if result.attempts > 1:
        lines.append(f"{result.passes} of {result.attempts} runs passed")
    return [*lines, *notes, *(["", run_as_text(run)] if run else [])]
