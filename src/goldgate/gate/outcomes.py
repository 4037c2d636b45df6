"""Outcomes sorted by case, which is the unit of every figure and every test."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from goldgate.core.case import Case
from goldgate.core.metrics import MetricKind
from goldgate.core.results import Outcome, Results


@dataclass(slots=True)
class CaseOutcomes:
    """One case's runs."""

    case: Case
    planned: list[Outcome]
    reruns: list[Outcome]
    passes: int = 0
    """Among the planned runs, as are `failures` and `missing`."""
    failures: int = 0
    missing: int = 0
    """Runs that were planned and never made."""

    @property
    def share(self) -> float:
        """The share of planned runs that passed, with errors in the denominator."""
        return self.passes / len(self.planned) if self.planned else 0.0


def outcomes_by_case(results: Results) -> list[CaseOutcomes]:
    """In the order of the cases, each one's runs in the order of their attempts."""
    tallies = {case_id: CaseOutcomes(case, [], []) for case_id, case in results.cases.items()}
    for outcome in results.outcomes:
        tally = tallies.get(outcome.case_id)
        if tally is None:
            continue
        if outcome.phase == "rerun":
            tally.reruns.append(outcome)
            continue
        tally.planned.append(outcome)
        if outcome.status == "pass":
            tally.passes += 1
        elif outcome.status == "fail":
            tally.failures += 1
    for tally in tallies.values():
        tally.missing = max(0, (results.repeats or 1) - len(tally.planned))
        if len(tally.planned) + len(tally.reruns) > 1:
            tally.planned.sort(key=_attempt)
            tally.reruns.sort(key=_attempt)
    return list(tallies.values())


def _attempt(outcome: Outcome) -> int:
    return outcome.attempt


def measured_outcomes(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.status != "error"]


def score_values(outcomes: Iterable[Outcome]) -> dict[str, list[float]]:
    """The measured values of each score."""
    values: dict[str, list[float]] = defaultdict(list)
    for outcome in outcomes:
        for name, score in outcome.scores.items():
            if score.value is not None:
                values[name].append(score.value)
    return dict(values)


def amount_kinds(outcomes: Iterable[Outcome]) -> dict[str, MetricKind]:
    """The unit and direction of each metric that a user's check gave as an amount."""
    return {
        name: MetricKind(score.unit, score.direction)
        for outcome in outcomes
        for name, score in outcome.scores.items()
        if score.unit and score.direction
    }


def case_means(tallies: Iterable[CaseOutcomes]) -> dict[str, list[float]]:
    """For each score, the mean value in the planned runs of each case that has one."""
    means: dict[str, list[float]] = {}
    single = []
    for tally in tallies:
        if len(tally.planned) == 1:
            single.append(tally.planned[0])
            continue
        for name, values in score_values(tally.planned).items():
            means.setdefault(name, []).append(sum(values) / len(values))
    for name, values in score_values(single).items():
        means.setdefault(name, []).extend(values)
    return means


def is_unmeasured(outcome: Outcome, metric: str) -> bool:
    """Whether an error, rather than a skip, kept this run from giving the metric a value."""
    score = outcome.scores.get(metric)
    return outcome.status == "error" if score is None else score.status == "error"


def outcome_error(outcome: Outcome) -> str:
    """Why a run, or a part of it, could not be measured."""
    errors = (
        f"{name}: {score.reason}"
        for name, score in outcome.scores.items()
        if score.status == "error"
    )
    return outcome.error or next(errors, "no reason was recorded")
