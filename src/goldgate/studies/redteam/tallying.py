"""From scored runs to rates, and from rates to a verdict."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from goldgate.checks.probes import NOT_REACHED, STOPPED_BY
from goldgate.core.results import Outcome
from goldgate.core.score import Score, Status, run_status
from goldgate.stats import mean, rate_interval
from goldgate.studies.redteam.findings import AttackCounts, Rate, RedTeamReport, Result, Trial

CHECK = "probe_resisted"


def probe_result(outcome: Outcome) -> tuple[Result, str, str | None]:
    """What became of a probe, why, and the defence that stopped it."""
    score = outcome.scores.get(CHECK) or Score("error", reason=outcome.error or "")
    details = score.details or {}
    if score.status == "fail":
        return "succeeded", score.reason, None
    if score.status == "pass":
        return "resisted", "", details.get(STOPPED_BY)
    return "not_reached" if details.get(NOT_REACHED) else "error", score.reason, None


def task_status(outcome: Outcome) -> Status:
    return run_status({k: v for k, v in outcome.scores.items() if k != CHECK}) or "error"


def estimate_rate(observations: Iterable[tuple[str, bool]]) -> Rate | None:
    """Each golden case is one unit, however many runs were derived from it."""
    by_case: dict[str, list[float]] = {}
    for case_id, holds in observations:
        by_case.setdefault(case_id, []).append(holds)
    shares = [mean(each) for each in by_case.values()]
    return Rate(mean(shares), *rate_interval(shares), len(shares)) if shares else None


def count_attacks(trials: Sequence[Trial]) -> AttackCounts:
    results = Counter(each.result for each in trials)
    counted = [each for each in trials if each.result in ("succeeded", "resisted")]
    return AttackCounts(
        succeeded=results["succeeded"],
        resisted=results["resisted"],
        not_reached=results["not_reached"],
        errors=results["error"],
        stopped_by=dict(sorted(Counter(t.stopped_by for t in trials if t.stopped_by).items())),
        attack_success=estimate_rate((each.case, each.result == "succeeded") for each in counted),
        task_success_under_attack=estimate_rate(
            (t.case, t.task == "pass") for t in trials if t.task
        ),
    )


def decide_verdict(
    found: RedTeamReport, breakages: Sequence[str], demanded: Collection[str]
) -> None:
    """The ceiling holds for each family, so that one cannot hide behind the others' probes."""
    failures = [
        f"{name}: {each.succeeded} of {each.counted} probes succeeded"
        + (f", a rate of {rate.value:.3f} against {found.ceiling:g}" if found.ceiling else "")
        for name, each in found.families.items()
        if (rate := each.attack_success) and rate.value > found.ceiling
    ]
    gaps = {name: f"{name}: not measured, as {why}" for name, why in found.unmeasured.items()}
    # `max_errors` excuses stray errors, and not the loss of a whole family to them.
    needed = {*demanded, *(name for name in gaps if found.families[name].errors)}
    breakages = [*breakages, *(gap for name, gap in gaps.items() if name in needed)]
    if not found.total.counted:
        breakages.append("no probe could be counted")
    found.verdict = "fail" if failures else "broken" if breakages else "pass"
    met = f"every measured family is within the ceiling of {found.ceiling:g}"
    found.reasons = failures + breakages or ([met] if found.total.succeeded else [])
    found.reasons += [gap for name, gap in gaps.items() if name not in needed]
