"""Single cases whose cost, or another amount, jumped: a mean over many cases hides one of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from goldgate._util.phrasing import case_name, one_line
from goldgate.gate.baseline import ScoreSample
from goldgate.gate.case_regressions import next_batch, streak_needed
from goldgate.gate.findings import Findings, format_number, limit_reasons, unit_after
from goldgate.gate.metric_changes import (
    STORED_PRECISION,
    pairs_by_metric,
    relative_margin,
    values_of,
)
from goldgate.gate.paired_cases import PairedCase
from goldgate.gate.reruns import CASE_METRICS_SHARE, PendingTest
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import is_rate
from goldgate.stats import mean

LEAST_FACTOR = 3
ALARMING_FACTOR = 20
CASES_OF_THE_MARGIN = 50
"""One case's rise matters when it alone uses up the margin of the suite, or of so many cases."""


@dataclass(frozen=True, slots=True)
class _Jump:
    """A case whose every run so far is beyond any value that its baseline could have held."""

    name: str
    pair: PairedCase
    values: list[float]
    is_alarming: bool

    def __str__(self) -> str:
        before = self.pair.before
        was, now = format_number(before.metrics[self.name].mean), format_number(mean(self.values))
        unit = unit_after(before.kinds.get(self.name))
        return f"{self.name} rose from {was} to {now}{unit} in {case_name(self.pair.id)}"


def check_case_metrics(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> tuple[list[str], list[PendingTest]]:
    """As a failing case is, a suspect is rerun until one run is ordinary or too many are not."""
    regressed: dict[str, str] = {}
    questions: dict[str, PendingTest] = {}
    metrics = pairs_by_metric(pairs, settings)
    for jump in (j for name, having in metrics.items() for j in _jumps(name, having, settings)):
        pair, seen = jump.pair, len(jump.values)
        size = pair.before.metrics[jump.name].size
        level = settings.false_blocks * CASE_METRICS_SHARE / len(pairs)
        is_certain = settings.deterministic or pair.is_exact
        needed = 1 if is_certain else streak_needed(size, size, level) or 1
        if seen >= needed:
            regressed.setdefault(pair.id, str(jump))
        else:
            needs = [(pair.tally, next_batch(seen, needed))]
            question = PendingTest(one_line(pair.id), str(jump), needs, jump.is_alarming, pair.id)
            questions.setdefault(pair.id, question)
    findings.failures += limit_reasons(list(regressed.values()), "cases rose as steeply")
    return list(regressed), [each for key, each in questions.items() if key not in regressed]


def _jumps(name: str, pairs: Sequence[PairedCase], settings: GateSettings) -> Iterator[_Jump]:
    amount = pairs[0].before.kinds.get(name)
    befores = [pair.before.metrics[name].mean for pair in pairs]
    if name == "tool_error_rate":
        yield from _failing_tools(name, pairs, settings)
    if settings.direction_of(name, amount) == "higher" or is_rate(name, befores, amount):
        return
    margin = relative_margin(name, settings)
    least_rise = margin * abs(mean(befores)) * min(len(pairs), CASES_OF_THE_MARGIN)
    for pair in pairs:
        then, values = pair.before.metrics[name], values_of(name, pair.runs)
        if not values or then.mean < 0 or min(values) <= LEAST_FACTOR * then.mean:
            continue
        now = mean(values)
        is_beyond = min(values) > _largest_possible(then) and now > (1 + margin) * then.mean
        # Reruns that stop reporting the amount would otherwise be asked for without end.
        if is_beyond and now - then.mean > least_rise and 2 * len(values) >= len(pair.runs):
            yield _Jump(name, pair, values, now > ALARMING_FACTOR * then.mean)


def _failing_tools(
    name: str, pairs: Sequence[PairedCase], settings: GateSettings
) -> Iterator[_Jump]:
    """Cases in which every call now returns an error. Those that call no tool dilute the mean."""
    for pair in pairs:
        then, values = pair.before.metrics[name], values_of(name, pair.runs)
        is_new = _largest_possible(then) < 1 and 1 - then.mean > (settings.margins.get(name) or 0)
        if is_new and values.count(1) == len(pair.runs):
            yield _Jump(name, pair, values, is_alarming=not then.mean)


def _largest_possible(sample: ScoreSample) -> float:
    """Samuelson's bound on the largest value of a sample."""
    bound = sample.mean + sample.deviation * (sample.size - 1) / math.sqrt(sample.size)
    return bound * (1 + STORED_PRECISION)
