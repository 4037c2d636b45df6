"""The rules that need no baseline: hard rules, failing cases, errors, floors and ceilings."""

import math
from collections.abc import Collection, Iterable, Sequence

from goldgate._util.phrasing import case_name, format_list, one_line, pluralize
from goldgate.core.errors import did_you_mean
from goldgate.core.metrics import BUILT_IN_KINDS, MetricKind
from goldgate.core.rag import names_from_ids
from goldgate.core.results import Outcome, Results
from goldgate.core.score import HARD_RULES
from goldgate.gate.findings import Findings, format_number, limit_reasons, unit_after
from goldgate.gate.outcomes import CaseOutcomes, amount_kinds, is_unmeasured, outcome_error
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import is_rate, metric_values, pass_values
from goldgate.stats import mean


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


def note_no_baseline(settings: GateSettings, findings: Findings) -> None:
    """Limits pass by themselves, so nothing else would show that a baseline has gone missing."""
    if settings.floors or settings.ceilings:
        findings.assurances.append("no baseline was used, so no regression was looked for")
    if idle := [name for name in settings.margins if settings.gates(name)]:
        findings.warnings.append(
            f"no baseline was used, so these margins protect nothing: {format_list(idle)}."
            " Run `goldgate baseline`"
        )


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


ROUNDING = 1e-9


def check_limits(
    tallies: Sequence[CaseOutcomes],
    settings: GateSettings,
    findings: Findings,
    mixed: Collection[str] = (),
) -> None:
    """A limit fails only if it would still be broken had every error gone as well as it could."""
    limits = [(name, limit, 1) for name, limit in settings.floors.items()]
    limits += [(name, limit, -1) for name, limit in settings.ceilings.items()]
    if not limits or not tallies:
        return
    gated = [tally for tally in tallies if not tally.case.known_failure]
    values = {name: mean(each) for name, each in metric_values(gated).items()}
    aside = " without the known failures" if len(gated) < len(tallies) else ""
    amounts = amount_kinds(run for tally in gated for run in tally.planned)
    for name, limit, sign in limits:
        if name in mixed:  # Its mean means nothing, and the verdict is already broken.
            continue
        word, side = ("floor", "below") if sign > 0 else ("ceiling", "above")
        if name not in values:
            hint = _hint(name, tallies)
            findings.breakages.append(f"{name} has a {word} but was not measured{aside}. {hint}")
            continue
        amount = amounts.get(name)
        if amount and (problem := _misplaced_limit(name, amount, settings)):
            findings.breakages.append(problem)
            continue
        warn_of_missing_values(name, gated, findings)
        after = unit_after(amount) + aside
        if names_from_ids((run.scores for tally in gated for run in tally.planned), [name]):
            after += " (from ids)"
        bound = f"its {word} of {limit:g}"
        if sign * (values[name] - limit) >= -ROUNDING:
            findings.assurances.append(
                f"{name} is {format_number(values[name])}{after}, within {bound}"
            )
            continue
        breach = f"{name} is {format_number(values[name], limit)}{after}, {side} {bound}"
        if sign * (_at_best(name, gated, sign, amount) - limit) < -ROUNDING:
            findings.failures.append(breach)
        else:
            findings.breakages.append(f"{breach}, but the unmeasured runs could account for that")


def _misplaced_limit(name: str, amount: MetricKind, settings: GateSettings) -> str | None:
    """A lone limit on the good side lets any harm through. Beside the other, it makes a range."""
    is_lower = amount.direction == "lower"
    key, guarding = ("ceilings", settings.ceilings) if is_lower else ("floors", settings.floors)
    if name not in guarding:
        return f"{amount.direction} is better for {name}, so list it under {key}"
    if amount.unit == "rate" and not 0 <= guarding[name] <= 1:
        return f"{name} lies between 0 and 1, so write {guarding[name]:g}% or a fraction"
    return None


def warn_of_missing_values(
    name: str, tallies: Sequence[CaseOutcomes], findings: Findings, *, is_required: bool = True
) -> None:
    """Measures such as cost apply to every run, so a run without one did not report it."""
    if name not in BUILT_IN_KINDS:
        return
    runs = [run for tally in tallies for run in tally.planned if run.status != "error"]
    known = sum(name in run.scores for run in runs)
    if known < len(runs):
        gap = f"only {known} of {len(runs)} runs reported what {name} needs"
        is_broken = is_required and 2 * known < len(runs)
        (findings.breakages if is_broken else findings.warnings).append(gap)


def _hint(name: str, tallies: Sequence[CaseOutcomes]) -> str:
    if name.startswith(("pass^", "pass@")) and name[5:].isdecimal():
        return f"Set repeats to {name[5:]}."
    known = {
        "pass_rate",
        *(key for tally in tallies for run in tally.planned for key in run.scores),
    }
    if name in known:
        return "Its check gave no value for any case."
    return did_you_mean(name, known)


def _at_best(
    name: str, tallies: Sequence[CaseOutcomes], sign: int, amount: MetricKind | None
) -> float:
    """The metric, had every unmeasured or missing run given the best value possible."""
    attempts = [len(tally.planned) + tally.missing for tally in tallies]
    hoped = pass_values(
        [(n - tally.failures, n) for tally, n in zip(tallies, attempts, strict=True)]
    )
    if name in hoped:
        return mean(hoped[name])
    measured = [
        [
            score.value
            for run in tally.planned
            if (score := run.scores.get(name)) and score.value is not None
        ]
        for tally in tallies
    ]
    best = _best_value(name, [value for values in measured for value in values], sign, amount)
    for tally, values in zip(tallies, measured, strict=True):
        values += [best] * (tally.missing + sum(is_unmeasured(run, name) for run in tally.planned))
    return mean([mean(values) for values in measured if values] or [best])


def _best_value(name: str, seen: Sequence[float], sign: int, amount: MetricKind | None) -> float:
    if sign > 0:
        return 1.0 if seen and is_rate(name, seen, amount) else math.inf
    return 0.0 if min(seen, default=0) >= 0 else -math.inf
