"""How far a score's values moved against the baseline, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from goldgate.core.metrics import MetricKind
from goldgate.gate.baseline import score_sample
from goldgate.gate.findings import format_number, unit_after
from goldgate.gate.paired_cases import PairedCase
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import is_rate

RATE_MARGIN = 0.03
RELATIVE_MARGIN = 0.1
STORED_PRECISION = 1e-5


@dataclass(frozen=True, slots=True)
class MetricChange:
    """A metric's mean over the cases that have it on both sides."""

    name: str
    before: float
    after: float
    margin: float
    excess: float
    """How much it worsened beyond the margin."""
    noise: float
    """The standard error of the change, were nothing changed."""
    amount: MetricKind | None = None

    @property
    def z(self) -> float:
        return self.excess / self.noise if self.noise else -math.inf

    def __str__(self) -> str:
        verb = "rose" if self.after > self.before else "fell"
        values = f"from {format_number(self.before)} to {format_number(self.after, self.before)}"
        margin = format_number(self.margin)
        return f"{self.name} {verb} {values}{unit_after(self.amount)} (margin {margin})"


def pairs_by_metric(
    pairs: Sequence[PairedCase], settings: GateSettings
) -> dict[str, list[PairedCase]]:
    """The gated metrics, each with the cases that have it in the baseline."""
    names = sorted({name for pair in pairs for name in pair.before.metrics})
    return {
        name: [pair for pair in pairs if name in pair.before.metrics]
        for name in names
        if settings.gates(name)
    }


def metric_change(
    name: str, pairs: Sequence[PairedCase], size: int, settings: GateSettings
) -> MetricChange | None:
    """None if no run has a value. The noise is that of shuffling each case's runs between sides."""
    befores, afters, variance = [], [], 0.0
    for pair in pairs:
        values = []
        for run in pair.first(size):
            score = run.scores.get(name)
            if score is not None and score.value is not None:
                values.append(score.value)
        if not values:
            continue
        then, then_deviation, n = pair.before.metrics[name]
        now, now_deviation, m = score_sample(values) if len(values) > 1 else (values[0], 0.0, 1)
        befores.append(then)
        afters.append(now)
        within = (n - 1) * then_deviation * then_deviation + (m - 1) * now_deviation * now_deviation
        variance += (within * (1 / n + 1 / m) + (then - now) * (then - now)) / (n + m - 1)
    if not befores:
        return None
    before, after = sum(befores) / len(befores), sum(afters) / len(afters)
    amount = pairs[0].before.kinds.get(name)
    if is_rate(name, befores, amount):
        margin = settings.margins.get(name, 0 if settings.deterministic else RATE_MARGIN) or 0
    else:
        margin = (settings.margins.get(name, RELATIVE_MARGIN) or 0) * abs(before)
    is_higher_better = settings.direction_of(name, amount) == "higher"
    worsening = before - after if is_higher_better else after - before
    excess = worsening - margin - STORED_PRECISION * abs(before)
    return MetricChange(
        name, before, after, margin, excess, math.sqrt(variance) / len(befores), amount
    )
