"""What to tell the user about a baseline that was just measured."""

import math
from collections.abc import Iterable, Sequence

from goldgate._util.phrasing import format_list
from goldgate.core.case import Case
from goldgate.core.metrics import metric_kind
from goldgate.core.score import HARD_RULES
from goldgate.gate.baseline import Baseline, CaseRecord, ScoreSample, score_sample
from goldgate.gate.summary import is_rate
from goldgate.stats import mean, normal_critical_value

FEWEST_REPEATS = 3
FLOORS_BROKEN_BY_CHANCE = 0.01


def baseline_warnings(
    baseline: Baseline,
    cases: Iterable[Case],
    previous: Baseline | None = None,
    *,
    deterministic: bool = False,
) -> list[str]:
    """What will make the gate less trustworthy. `cases` are those that it was meant to cover."""
    warnings = []
    cases = list(cases)
    records = [(case, baseline.cases[case.id]) for case in cases if case.id in baseline.cases]
    short = [case.id for case, record in records if record.attempts < FEWEST_REPEATS]
    if short and not deterministic:
        once = all(baseline.cases[case_id].attempts == 1 for case_id in short)
        warnings.append(
            f"{'only one repeat' if once else 'too few repeats'} of {format_list(short)}: that"
            " cannot tell a flaky case from a stable one, so the gate will rerun more and may block"
            " falsely. Run them with --repeats 5, unless the gate is deterministic"
        )
    critical = [(case.id, record) for case, record in records if case.critical]
    if flaky := [key for key, record in critical if 0 < record.passes < record.attempts]:
        warnings.append(
            f"critical but flaky, so unchanged runs will be blocked: {format_list(flaky)}"
        )
    if failing := [key for key, record in critical if not record.passes]:
        warnings.append(
            f"critical but never passed, so every run will block: {format_list(failing)}"
        )
    breaches = [
        case.id
        for case, record in records
        if any(record.metrics[name].mean < 1 for name in HARD_RULES if name in record.metrics)
    ]
    if breaches:
        warnings.append(f"broke a hard rule, which no baseline excuses: {format_list(breaches)}")
    if previous and (lost := [case.id for case, now in records if _stopped(case, previous, now)]):
        warnings.append(
            "passed in the old baseline and never in this one, so no longer gated: "
            + format_list(lost)
        )
    if previous and (mixed := [case.id for case, now in records if _fell(case, previous, now)]):
        warnings.append(
            f"always passed before and never in this measurement: {format_list(mixed)}. Pooled,"
            " they look flaky. If the system changed, restore the baseline or drop --pool"
        )
    if absent := [case.id for case in cases if case.id not in baseline.cases]:
        warnings.append(f"never measured, so treated as new cases: {format_list(absent)}")
    return warnings


def _stopped(case: Case, previous: Baseline, now: CaseRecord) -> bool:
    then = previous.cases.get(case.id)
    return bool(then and then.passes and not now.passes and not case.critical)


def _fell(case: Case, previous: Baseline, now: CaseRecord) -> bool:
    """Whether pooling added nothing but failures to a spotless record."""
    then = previous.cases.get(case.id)
    if not then or len(now.measurements) < 2:
        return False
    return then.attempts == then.passes == now.passes <= now.attempts - FEWEST_REPEATS


def suggest_floors(baseline: Baseline, *, repeats: int = 1) -> dict[str, float]:
    """Floors that an unchanged run of `repeats` breaks about once in a hundred, taken together."""
    samples: dict[str, list[ScoreSample]] = {"pass_rate": []}
    for record in baseline.cases.values():
        outcomes = [1.0] * record.passes + [0.0] * (record.attempts - record.passes)
        samples["pass_rate"].append(score_sample(outcomes))
        for name, sample in record.metrics.items():
            if name not in (*HARD_RULES, *record.kinds) and metric_kind(name).direction == "higher":
                samples.setdefault(name, []).append(sample)
    rates = {
        name: each
        for name, each in samples.items()
        if each and is_rate(name, [sample.mean for sample in each])
    }
    floors = {
        name: _floor(each, repeats, normal_critical_value(FLOORS_BROKEN_BY_CHANCE / len(rates)))
        for name, each in rates.items()
    }
    return {name: floor for name, floor in floors.items() if floor > 0}


def _floor(samples: Sequence[ScoreSample], repeats: int, z: float) -> float:
    """One failure that the baseline did not see is allowed for, so no floor is ever 1."""
    rate = mean([sample.mean for sample in samples])
    runs = sum(sample.size for sample in samples)
    variance = sum(
        ((sample.deviation**2 if sample.size > 1 else rate * (1 - rate)) + 1 / runs)
        * (1 / repeats + 1 / sample.size)
        for sample in samples
    )
    return math.floor(100 * (rate - z * math.sqrt(variance) / len(samples))) / 100
