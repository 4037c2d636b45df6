"""Floors and ceilings."""

import math
from collections.abc import Collection, Sequence

from goldgate.core.errors import did_you_mean
from goldgate.core.metrics import BUILT_IN_KINDS, MetricKind
from goldgate.gate.findings import Findings, format_number, unit_after
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import is_rate, metric_values, pass_values
from goldgate.gate.tally import CaseOutcomes, amount_kinds, is_unmeasured
from goldgate.stats import mean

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
