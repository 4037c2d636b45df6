"""How likely each explanation of one case's failure is, given its runs so far.

A set of edits is an integer with one bit for each. A cause is a set whose edits do harm when all
are present, and an explanation is a set of causes, any of which breaks the case. The case passes at
one unknown rate while it is broken and at another while it is not. Both rates have beta priors, so
each explanation's likelihood is a product of two beta-binomial terms.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations

Edits = int
Explanation = frozenset[Edits]
Posterior = dict[Explanation, float]
"""The likeliest comes first."""
Beta = tuple[float, float]

NOT_BROKEN: Explanation = frozenset()
NOT_THE_EDITS: Explanation = frozenset({0})
"""The empty cause is present whatever is undone."""

LARGEST_CAUSE = 3
_ALL_PAIRS_UP_TO = 24
"""With more edits, pairs are reached only by extending the likeliest explanations."""
_EXTENDED = 3
_BROKEN: Beta = (0.5, 1.5)
_WORKING: Beta = (3.0, 0.4)
_CERTAIN = 500.0
_MOST_EARLIER_RUNS = 10
"""Runs of another day count for no more than this many, as a provider's rates move."""


@dataclass(slots=True)
class CaseRuns:
    """A failing case, and what its experiments have shown."""

    id: str
    symptom: str
    edits: Edits
    """Those that reach its requests."""
    before: tuple[int, int]
    now: tuple[int, int]
    """Passes and attempts in the baseline, and in the run that failed."""
    is_deterministic: bool = False
    runs: list[tuple[Edits, bool]] = field(default_factory=list)
    """The edits that each run kept, and whether it passed."""
    errors: list[Edits] = field(default_factory=list)
    """The edits that were kept in each run that ended in an error."""

    def count(self, selects: Callable[[Edits], bool]) -> tuple[int, int]:
        """Passes and attempts among the runs whose kept edits are selected."""
        passed = [has_passed for kept, has_passed in self.runs if selects(kept)]
        return sum(passed), len(passed)


def single_edits(edits: Edits) -> list[Edits]:
    return [1 << at for at in range(edits.bit_length()) if edits >> at & 1]


def edits_in(causes: Iterable[Edits]) -> Edits:
    edits = 0
    for cause in causes:
        edits |= cause
    return edits


def is_broken(explanation: Explanation, kept: Edits) -> bool:
    return any(cause & kept == cause for cause in explanation)


class Likelihood:
    """Of one case's runs. Sets of runs are integers too, which makes counting them quick."""

    def __init__(self, case: CaseRuns) -> None:
        self._runs = [kept for kept, _ in case.runs]
        self._passed = sum(passed << at for at, (_, passed) in enumerate(case.runs))
        self._runs_with: dict[Edits, int] = {}
        passes, fails = _capped(*case.before)
        self._working = (_WORKING[0] + passes, _WORKING[1] + fails)
        self._broken = _BROKEN
        passes, fails = _capped(*case.now)
        # The case is here because it failed, so its first failure is no evidence.
        self._now = (passes, max(0, fails - 1))
        if case.is_deterministic:
            self._working, self._broken, self._now = (_CERTAIN, 0.1), (0.1, _CERTAIN), (0, 1)

    def log(self, explanation: Explanation) -> float:
        working, broken = self._updated(explanation)
        return _log_beta(*working) + _log_beta(*broken)

    def pass_rates(self, explanation: Explanation) -> tuple[float, float]:
        """What to expect of the next run, while the case works and while it is broken."""
        working, broken = self._updated(explanation)
        return working[0] / sum(working), broken[0] / sum(broken)

    def _updated(self, explanation: Explanation) -> tuple[Beta, Beta]:
        runs = 0
        for cause in explanation:
            if cause not in self._runs_with:
                present = (1 << at for at, kept in enumerate(self._runs) if cause & kept == cause)
                self._runs_with[cause] = sum(present)
            runs |= self._runs_with[cause]
        passes: float = (runs & self._passed).bit_count()
        fails = runs.bit_count() - passes
        other_passes = self._passed.bit_count() - passes
        other_fails = len(self._runs) - runs.bit_count() - other_passes
        if explanation:
            passes, fails = passes + self._now[0], fails + self._now[1]
        else:
            other_passes, other_fails = other_passes + self._now[0], other_fails + self._now[1]
        return (
            (self._working[0] + other_passes, self._working[1] + other_fails),
            (self._broken[0] + passes, self._broken[1] + fails),
        )


def posterior(
    case: CaseRuns, prior: Callable[[Explanation], float], known: Iterable[Explanation]
) -> Posterior:
    """Over the simple explanations, the `known` ones, and those a step or two from the best."""
    likelihood, scores = Likelihood(case), dict[Explanation, float]()

    def score(explanations: Iterable[Explanation]) -> list[Explanation]:
        for each in explanations:
            if each not in scores:
                scores[each] = math.log(prior(each)) + likelihood.log(each)
        return sorted(scores, key=scores.__getitem__, reverse=True)

    fitting = [each for each in known if edits_in(each) & ~case.edits == 0]
    ranked = score([*fitting, *_simple_explanations(case.edits)])
    for _ in range(2):
        ranked = score(
            near for each in ranked[:_EXTENDED] for near in _neighbours(each, case.edits)
        )
    weights = [math.exp(scores[each] - scores[ranked[0]]) for each in ranked]
    total = sum(weights)
    return {each: weight / total for each, weight in zip(ranked, weights, strict=True)}


@lru_cache(maxsize=64)
def _simple_explanations(edits: Edits) -> list[Explanation]:
    singles = single_edits(edits)
    pairs = list(combinations(singles, 2)) if len(singles) <= _ALL_PAIRS_UP_TO else []
    return [
        NOT_THE_EDITS,
        NOT_BROKEN,
        *(frozenset({edit}) for edit in singles),
        *(frozenset({one | other}) for one, other in pairs),
        *map(frozenset, pairs),
    ]


def _neighbours(explanation: Explanation, edits: Edits) -> Iterator[Explanation]:
    """With one cause more or less, or with one edit more or less in a cause."""
    if explanation == NOT_THE_EDITS:
        return
    unused = single_edits(edits & ~edits_in(explanation))
    yield from (explanation | {edit} for edit in unused)
    for cause in explanation:
        rest = explanation - {cause}
        yield rest
        changed = [cause & ~edit for edit in single_edits(cause) if edit != cause]
        if cause.bit_count() < LARGEST_CAUSE:
            changed += [cause | edit for edit in single_edits(edits & ~cause)]
        for each in changed:
            # A cause that contains another adds nothing to it.
            if not any(each & other in (each, other) for other in rest):
                yield rest | {each}


def _capped(passes: int, attempts: int) -> tuple[float, float]:
    share = min(1, _MOST_EARLIER_RUNS / max(1, attempts))
    return passes * share, (attempts - passes) * share


@lru_cache(maxsize=4096)
def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
