"""Tests that are still undecided, and the reruns that they ask for."""

from collections.abc import Sequence
from dataclasses import dataclass

from goldgate._util.phrasing import format_list, one_line
from goldgate.core.results import Outcome
from goldgate.core.verdict import MoreRuns
from goldgate.gate.findings import Findings, limit_reasons
from goldgate.gate.outcomes import CaseOutcomes, outcome_error

# Shares of `false_blocks`. The tests over many cases rest on a normal approximation. Confirming
# their findings by reruns, and the metrics' margins, leave room for its error.
CASES_SHARE = 0.15
SUITE_SHARE = 0.55
GROUPS_SHARE = 0.1
METRICS_SHARE = 0.1
CASE_METRICS_SHARE = 0.1


@dataclass(slots=True)
class PendingTest:
    """A doubt that more runs would settle."""

    subject: str
    evidence: str
    needs: list[tuple[CaseOutcomes, int]]
    """The further measured runs that its next step takes."""
    alarming: bool
    """Whether the evidence so far points to a regression, should no rerun be possible."""
    case_id: str | None = None
    """Set when it is about one case."""
    is_decisive: bool = False
    """Whether the evidence is enough to fail on, should no rerun be possible to confirm it."""


ERRORS_OF_AN_OUTAGE = 3
CASES_WORTH_NAMING = 10


def request_reruns(
    questions: Sequence[PendingTest],
    reruns: Sequence[Outcome],
    named: int,
    left: float,
    findings: Findings,
) -> MoreRuns | None:
    """Ask for what the budget allows; otherwise file what is still open. `named` have regressed."""
    if findings.breakages:
        left = 0
    elif error := _outage(questions, reruns):
        left = 0
        subjects = format_list([question.subject for question in questions])
        cause = one_line(outcome_error(error))
        findings.breakages.append(
            f"reruns kept ending in errors, leaving {subjects} unsettled: {cause}"
        )
    worthwhile = questions
    about_cases = [each for each in questions if each.case_id]
    if findings.failures:  # the verdict is known, and reruns can only add names to it
        worthwhile = about_cases[: max(0, CASES_WORTH_NAMING - named)]
    elif _is_collapse(questions, len(about_cases), reruns):
        worthwhile = about_cases[:CASES_WORTH_NAMING]
    if request := _request(worthwhile, left):
        return request
    _leave_open(questions, findings)
    return None


def _is_collapse(
    questions: Sequence[PendingTest], suspects: int, reruns: Sequence[Outcome]
) -> bool:
    """While no rerun passes, a few cases can confirm it for less than a round of the suite."""
    return (
        suspects > 2 * CASES_WORTH_NAMING
        and any(each.is_decisive for each in questions)
        and all(run.status == "fail" for run in reruns)
    )


def _outage(questions: Sequence[PendingTest], reruns: Sequence[Outcome]) -> Outcome | None:
    """A stray error is retried. Errors in most reruns, or one case's last few, are an outage."""
    errors = [run for run in reruns if run.status == "error"]
    if not questions or len(errors) < ERRORS_OF_AN_OUTAGE:
        return None
    if 2 * len(errors) > len(reruns):
        return errors[-1]
    stuck = (tally for each in questions for tally, _ in each.needs if _is_stuck(tally))
    return next((tally.reruns[-1] for tally in stuck), None)


def _is_stuck(tally: CaseOutcomes) -> bool:
    latest = [run.status for run in tally.reruns[-ERRORS_OF_AN_OUTAGE:]]
    return latest.count("error") == ERRORS_OF_AN_OUTAGE


def _request(questions: Sequence[PendingTest], left: float) -> MoreRuns | None:
    """Any one run may clear a case, but part of a look at many cases would settle nothing."""
    runs: dict[str, int] = {}
    subjects = []
    for question in sorted(questions, key=lambda each: not each.alarming):
        extra = {
            tally.case.id: count - runs.get(tally.case.id, 0)
            for tally, count in question.needs
            if count > runs.get(tally.case.id, 0)
        }
        if sum(extra.values()) > left:
            if not question.case_id or not left:
                continue
            extra = {question.case_id: int(left)}
        for case_id, count in extra.items():
            runs[case_id] = runs.get(case_id, 0) + count
            left -= count
        subjects.append(question.subject)
    return MoreRuns(runs, f"checking {format_list(subjects)}") if runs else None


def _leave_open(questions: Sequence[PendingTest], findings: Findings) -> None:
    unconfirmed = [
        f"{each.evidence} (not rerun to confirm)" for each in questions if each.is_decisive
    ]
    findings.failures += limit_reasons(unconfirmed, "groups and metrics worsened")
    if findings.failures or findings.breakages:
        if suspects := [each.subject for each in questions if each.case_id]:
            findings.warnings.append(
                f"failing now, and not rerun to be sure: {format_list(suspects)}"
            )
        return
    if doubts := [each.evidence for each in questions if each.alarming]:
        findings.doubts += limit_reasons(doubts, "doubts")
        findings.doubts.append("no reruns were available to settle this")
    if slight := [each.subject for each in questions if not each.alarming]:
        findings.warnings.append(
            f"a little worse, within chance, with no reruns to look closer: {format_list(slight)}"
        )
