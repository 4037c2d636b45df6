"""What to do after a verdict, as commands that can be copied."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from goldgate.core.results import Results
from goldgate.core.verdict import CaseResult, Comparison, Verdict
from goldgate.report.relevance import broke_hard_rule
from goldgate.report.sections import Paragraph

CASES_ACCEPTED = 5
"""Of more, the command names none: each should be read before it is accepted."""

_USUAL_SUITE = Path("goldgate.yaml")


def steps_to_understand(
    verdict: Verdict, results: Results, failed: Sequence[CaseResult]
) -> Iterator[Paragraph]:
    """`failed` are the cases that explain the verdict, those that matter most first."""
    if not results.path:
        return
    path = str(results.path)
    if first := next((case.id for case in failed if case.attempts), None):
        yield _step("Step by step:", "show", path, *_positional([first]))
    # Blame undoes edits to the model's requests, and an option is none.
    is_an_option = {change.kind for change in verdict.changes} == {"option"}
    if verdict.replay and verdict.regressed and not (verdict.blame or is_an_option):
        yield _step("Which edit did it:", "blame", path)
    yield _step("The whole report:", "view", path)


def steps_to_decide(verdict: Verdict, results: Results, suite: Path) -> Iterator[Paragraph]:
    """For a run of the suite in this file."""
    named = [] if suite == _USUAL_SUITE else [str(suite)]
    has_baseline = verdict.baseline_metrics or verdict.added or verdict.edited or verdict.base
    breached = {case.id for case in verdict.summary.cases if broke_hard_rule(case, results)}
    if results.stopped:
        yield _step(
            "Fix what stopped it, then go on with the same flags:", "run", *named, "--resume"
        )
    elif ids := [key for key in verdict.regressed if key not in breached]:
        flags = ["--reason", "TEXT", *(["--suite", *named] if named else [])]
        chosen = _positional(ids if len(ids) <= CASES_ACCEPTED else ["CASE..."])
        words = [*flags, *chosen] if chosen[0] == "--" else [*chosen, *flags]
        yield _step("If the change is intended:", "accept", *words)
    elif verdict.decision == "pass" and verdict.fixed and not verdict.base:
        yield _step("To protect the fixed cases:", "baseline", *named)
    elif not has_baseline and verdict.decision in ("pass", "fail") and not breached:
        yield _step("To compare later runs with today's:", "baseline", *named)


def steps_after_comparing(comparison: Comparison, before: Path, after: Path) -> Iterator[Paragraph]:
    """For two results files."""
    if comparison.regressed:
        yield _step("Step by step:", "show", str(after), *_positional(comparison.regressed[:1]))
    yield _step("Side by side:", "view", str(before), str(after))


def _positional(ids: list[str]) -> list[str]:
    return ["--", *ids] if any(key.startswith("-") for key in ids) else ids


def _step(purpose: str, *arguments: str) -> Paragraph:
    return Paragraph(purpose, code=shlex.join(["goldgate", *arguments]))
