"""The smallest thin drop that a suite could detect, from the noise in its baseline."""

import math
from collections.abc import Sequence

from goldgate.gate.paired_cases import PairedCase, median_run_counts
from goldgate.gate.reruns import SUITE_SHARE
from goldgate.gate.samples import invocation_variance
from goldgate.gate.sequential_tests import SUITE_PURSUED, analysis_schedule
from goldgate.gate.settings import GateSettings
from goldgate.stats import bisect_decreasing, mean, normal_tail

POWER = 0.8


def detectable_drop(
    pairs: Sequence[PairedCase], settings: GateSettings, spare: float
) -> float | None:
    """The fall in pass rate caught four times in five with `spare` reruns; None if none is.

    A normal approximation, in which every case loses the same fraction of its passes.
    """
    if not pairs:
        return None
    if settings.deterministic:
        return 1 / len(pairs)
    before, planned = median_run_counts(pairs)
    records = [(pair.before.passes, pair.before.attempts) for pair in pairs]
    rate = mean([passes / attempts for passes, attempts in records])
    # One attempt a case shows nothing of the noise, so the most that the rate allows is assumed.
    noise = mean([k * (n - k) / (n * (n - 1)) if n > 1 else rate * (1 - rate) for k, n in records])
    looks = analysis_schedule(before, planned, settings.false_blocks * SUITE_SHARE, SUITE_PURSUED)
    looks = [(size, look) for size, look in looks if (size - planned) * len(pairs) <= spare]

    shared = invocation_variance(pairs) * len(pairs)

    def reaches(limit: float, size: int, loss: float) -> float:
        squares = max(0.0, rate - noise)
        noise_after = (1 - loss) * rate - (1 - loss) ** 2 * squares
        scatter = noise / before + noise_after / size + 1e-12
        within = ((before - 1) * noise + (size - 1) * noise_after) * (1 / before + 1 / size)
        shuffled = (within + loss * loss * squares + scatter) / (before + size - 1)
        shortfall = limit * math.sqrt(shuffled + shared) - loss * rate * math.sqrt(len(pairs))
        return normal_tail(shortfall / math.sqrt(scatter + shared))

    def missed(loss: float) -> float:
        pursued = reaches(looks[0][1].clear, planned, loss) if len(looks) > 1 else 1
        return 1 - pursued * reaches(looks[-1][1].alarm, looks[-1][0], loss)

    if missed(1) > 1 - POWER:
        return None
    return rate * bisect_decreasing(missed, 1 - POWER, 0, 1, steps=14)
