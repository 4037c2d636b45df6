"""How far a score's values moved against the baseline, and how sure that is."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from goldgate.core.metrics import MetricKind
from goldgate.core.results import Outcome
from goldgate.gate.baseline import ScoreSample, score_sample
from goldgate.gate.findings import format_number, unit_after
from goldgate.gate.paired_cases import PairedCase
from goldgate.gate.samples import Sample
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import is_rate

RATE_MARGIN = 0.03
RELATIVE_MARGIN = 0.1
TOOL_ERRORS_MARGIN = 0.1
"""Wider than other rates', since a tool's errors also depend on the hour."""
STORED_PRECISION = 1e-5
RULED_OUT_Z = 2.8
LOG_OFFSET = 0.02
"""This share of a case's mean is added to its values, so that a zero has a logarithm."""


@dataclass(frozen=True, slots=True)
class LogRatio:
    """The mean over cases of the logarithm of after over before."""

    value: float
    noise: float
    margin: float

    @property
    def z(self) -> float:
        """Of any rise at all, as long as the rise is past the margin with one z less.

        `false_blocks` is about unchanged runs. Asking as much of the excess alone would miss a
        doubling in noisy values.
        """
        excess = self.value - self.margin - STORED_PRECISION
        return min(self.value / self.noise, excess / self.noise + 1)

    @property
    def upper_bound(self) -> float:
        return self.value + RULED_OUT_Z * self.noise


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
    log_ratio: LogRatio | None = None
    """Of an amount to be kept low, whose mean a few large values can swamp."""

    @property
    def z(self) -> float:
        """The margin is on the mean, so ratios count only while the mean could be past it."""
        of_mean = self.excess / self.noise if self.noise else -math.inf
        if self.log_ratio and of_mean > -RULED_OUT_Z:
            return max(of_mean, self.log_ratio.z)
        return of_mean

    @property
    def could_have_doubled(self) -> bool:
        """Or, under a margin wider than that, have passed the margin."""
        ratio = self.log_ratio
        return ratio is not None and ratio.upper_bound > max(math.log(2), ratio.margin)

    def __str__(self) -> str:
        verb = "rose" if self.after > self.before else "fell"
        values = f"from {format_number(self.before)} to {format_number(self.after, self.before)}"
        margin = format_number(self.margin)
        text = f"{self.name} {verb} {values}{unit_after(self.amount)} (margin {margin})"
        if self.log_ratio and self.excess <= 0:
            text += f", and is {math.exp(self.log_ratio.value):.2g} times as high in a typical case"
        return text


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


def values_of(name: str, runs: Iterable[Outcome]) -> list[float]:
    return [s.value for run in runs if (s := run.scores.get(name)) and s.value is not None]


def relative_margin(name: str, settings: GateSettings) -> float:
    return settings.margins.get(name, RELATIVE_MARGIN) or 0


def metric_change(
    name: str, sample: Sample, settings: GateSettings, shared_variance: float = 0
) -> MetricChange | None:
    """None if no run has a value. A rate to be raised is taken to shift as the pass rate does."""
    cases = [(p.before.metrics[name], now) for p, runs in sample if (now := values_of(name, runs))]
    if not cases:
        return None
    befores = [then.mean for then, _ in cases]
    before, after, noise = _means_and_noise([(then, score_sample(now)) for then, now in cases])
    amount = sample[0][0].before.kinds.get(name)
    is_higher_better = settings.direction_of(name, amount) == "higher"
    log_ratio = None
    if is_rate(name, befores, amount):
        usual = 0 if settings.deterministic else RATE_MARGIN
        usual = TOOL_ERRORS_MARGIN if name == "tool_error_rate" else usual
        margin = settings.margins.get(name, usual) or 0
        noise = math.sqrt(noise * noise + shared_variance * is_higher_better)
    else:
        margin = relative_margin(name, settings) * abs(before)
        if not is_higher_better and not settings.deterministic:
            log_ratio = _log_ratio(cases, relative_margin(name, settings))
    worsening = before - after if is_higher_better else after - before
    excess = worsening - margin - STORED_PRECISION * abs(before)
    return MetricChange(name, before, after, margin, excess, noise, amount, log_ratio)


def _means_and_noise(
    cases: Sequence[tuple[ScoreSample, ScoreSample]],
) -> tuple[float, float, float]:
    """The noise is that of shuffling each case's runs between the sides."""
    before = after = variance = 0.0
    for (then, then_deviation, n), (now, now_deviation, m) in cases:
        before, after = before + then, after + now
        within = (n - 1) * then_deviation * then_deviation + (m - 1) * now_deviation * now_deviation
        variance += (within * (1 / n + 1 / m) + (then - now) * (then - now)) / (n + m - 1)
    return before / len(cases), after / len(cases), math.sqrt(variance) / len(cases)


def _log_ratio(cases: Sequence[tuple[ScoreSample, list[float]]], margin: float) -> LogRatio | None:
    """A baseline holds no logarithms, so both sides' are estimated from means and deviations.

    The estimate runs high as a sample grows, so new runs are taken no more at a time than the
    baseline has.
    """
    logs = []
    for then, values in cases:
        offset = LOG_OFFSET * (then.mean + sum(values) / len(values)) / 2
        if then.mean < 0 or min(values) < 0 or not 0 < offset < math.inf:
            continue
        now = score_sample([math.log(value + offset) for value in values])
        if len(values) > 1:
            parts = [values[at : at + then.size] for at in range(0, len(values), then.size)]
            total = sum(_log_moments(score_sample(part), offset).mean * len(part) for part in parts)
            now = ScoreSample(total / len(values), now.deviation, now.size)
        logs.append((_log_moments(then, offset), now))
    if not logs:
        return None
    before, after, noise = _means_and_noise(logs)
    return LogRatio(after - before, noise, math.log1p(margin)) if noise else None


def _log_moments(sample: ScoreSample, offset: float) -> ScoreSample:
    """The mean and deviation of the logarithms, were the values log-normal."""
    centre = sample.mean + offset
    variance = 2 * math.log(math.hypot(1, sample.deviation / centre))
    return ScoreSample(math.log(centre) - variance / 2, math.sqrt(variance), sample.size)


def describe_possible_rise(change: MetricChange | None) -> str | None:
    """Passing on runs this noisy is no proof that the amount held."""
    if not (change and change.log_ratio and change.could_have_doubled):
        return None
    bound = format_number(round(math.exp(min(change.log_ratio.upper_bound, 20)), 1))
    return (
        f"{change.name} varies so much that a rise to {bound} times its earlier value cannot be"
        " ruled out. More cases or repeats would narrow that"
    )
