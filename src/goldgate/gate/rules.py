"""The rules that need no baseline: hard rules, failing cases, and errors."""

from collections.abc import Collection, Iterable, Sequence

from goldgate.core.phrasing import case_name, format_list, one_line, pluralize
from goldgate.core.results import Outcome, Results
from goldgate.core.score import HARD_RULES
from goldgate.gate.findings import Findings, limit_reasons
from goldgate.gate.settings import GateSettings
from goldgate.gate.tally import CaseOutcomes, outcome_error


def check_hard_rules(tallies: Sequence[CaseOutcomes], findings: Findings) -> set[str]:
    """A breach blocks in whichever run it is seen, reruns too. Returns the cases' ids."""
    breaches = {tally.case.id: breach for tally in tallies if (breach := _breach(tally))}
    reasons = [f"{case_name(case_id)} {breach}" for case_id, breach in breaches.items()]
    findings.failures += limit_reasons(reasons, "cases broke a hard rule")
    unmeasured = [
        tally.case.id
        for tally in tallies
        if tally.case.critical and not tally.passes and not tally.failures
    ]
    if unmeasured:
        findings.breakages.append(f"critical, and never measured: {format_list(unmeasured)}")
    return set(breaches)


def _breach(tally: CaseOutcomes) -> str | None:
    for run in tally.planned + tally.reruns:
        for name in HARD_RULES:
            score = run.scores.get(name)
            if score is not None and score.status == "fail":
                return f"broke a hard rule: {one_line(score.reason or name)}"
        if run.status == "fail" and tally.case.critical:
            return f"is critical and failed{failure_reason([run])}"
    return None


def failure_reason(runs: Sequence[Outcome], lead: str = ": ") -> str:
    """The first deciding failure's reason, to end a sentence with."""
    for run in runs:
        for name, score in run.scores.items():
            if score.status == "fail" and score.decides:
                return lead + one_line(score.reason or name)
    return ""


def check_every_case(
    tallies: Sequence[CaseOutcomes], named: Collection[str], findings: Findings
) -> None:
    """The rule when nothing says how many failures are normal."""
    reasons = []
    for tally in tallies:
        if tally.failures and not tally.case.known_failure and tally.case.id not in named:
            runs = len(tally.planned)
            often = f" {tally.failures} of {runs} runs" if runs > 1 else ""
            reasons.append(
                f"{case_name(tally.case.id)} failed{often}{failure_reason(tally.planned)}"
            )
    findings.failures += limit_reasons(reasons, "cases failed")


def note_known_failures(tallies: Sequence[CaseOutcomes], findings: Findings) -> None:
    known = [tally for tally in tallies if tally.case.known_failure]
    if failing := [tally.case.id for tally in known if tally.failures]:
        findings.warnings.append(f"known to fail, and still failing: {format_list(failing)}")
    if passing := [tally.case.id for tally in known if tally.share == 1]:
        findings.warnings.append(
            f"marked known_failure but passed: {format_list(passing)}. Remove the mark to gate it"
        )


def check_errors(
    results: Results,
    tallies: Sequence[CaseOutcomes],
    settings: GateSettings,
    findings: Findings,
    compared: Collection[str] = (),
) -> None:
    """Too little was measured. An error in a score that is limited or `compared` counts as well."""
    planned = [run for tally in tallies for run in tally.planned]
    if missing := sum(tally.missing for tally in tallies):
        why = f": {one_line(results.stopped)}" if results.stopped else ""
        total = pluralize(len(planned) + missing, "planned run")
        findings.breakages.append(f"{missing} of {total} never finished{why}")
    elif results.stopped:
        findings.breakages.append(f"stopped early: {one_line(results.stopped)}")
    if not tallies:
        findings.breakages.append("nothing was measured: no case was selected")
    watched = (*HARD_RULES, *settings.floors, *settings.ceilings, *compared)
    errors = [run for run in planned if run.status == "error" or _has_error(run, watched)]
    if not errors:
        return
    allowed = settings.errors_allowed(len(planned))
    tell = f"{len(errors)} of {pluralize(len(planned), 'run')} could not be measured"
    first = f"{one_line(errors[0].case_id)}: {one_line(outcome_error(errors[0]))}"
    if len(errors) > allowed:
        findings.breakages.append(f"{tell} (max_errors is {settings.max_errors}); {first}")
    elif not any(tally.passes or tally.failures for tally in tallies):
        findings.breakages.append(f"nothing was measured; {first}")
    else:
        findings.warnings.append(f"{tell}, within max_errors; {first}")


def metric_errors(runs: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    """For each score, the runs that passed or failed while it could not be measured."""
    errors: dict[str, list[Outcome]] = {}
    for run in runs:
        for name, score in run.scores.items():
            if score.status == "error" and run.status != "error":
                errors.setdefault(name, []).append(run)
    return errors


def describe_metric_error(name: str, runs: Sequence[Outcome]) -> str:
    first = f"{one_line(runs[0].case_id)}: {one_line(runs[0].scores[name].reason)}"
    return f"{name} could not be measured in {pluralize(len(runs), 'run')} ({first})"


def note_metric_errors(tallies: Sequence[CaseOutcomes], findings: Findings) -> None:
    """A metric that decides nothing must still not go missing in silence."""
    errors = metric_errors(run for tally in tallies for run in tally.planned)
    findings.warnings += [describe_metric_error(name, runs) for name, runs in errors.items()]


def _has_error(run: Outcome, names: Sequence[str]) -> bool:
    for name in names:
        score = run.scores.get(name)
        if score is not None and score.status == "error":
            return True
    return False
