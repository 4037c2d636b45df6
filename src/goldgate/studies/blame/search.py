"""Choosing which edits to undo next, until each failing case is explained. It runs nothing.

One case at a time is narrowed down, always by the experiment that is expected to tell the most.
Its explanation then becomes the likeliest for the other cases, which a run or two can confirm.
The same outcomes always lead to the same experiments, which is what lets a study resume.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from goldgate.stats import fisher_p_value
from goldgate.studies.blame.posterior import (
    NOT_BROKEN,
    NOT_THE_EDITS,
    CaseRuns,
    Edits,
    Explanation,
    Likelihood,
    Posterior,
    edits_in,
    is_broken,
    posterior,
    single_edits,
)

SURE_OF_NEW_CAUSE = 0.995
SURE_OF_KNOWN_CAUSE = 0.9
STILL_SUSPECT = 0.1
MOST_RUNS_OF_A_CASE = 48
MOST_CASES_GIVEN_UP = 3

_WORTH_A_LOOK = 0.2
_PASSES_TO_DROP_A_CASE = 6
"""In a row with nothing undone: whatever broke the failed run is gone."""
_FAILURES_FOR_NO_EDIT = 3
"""Beyond the passes, with everything undone: one slip does not show that the provider drifted."""
_RUNS_AT_ONCE = 2
_WEIGHED = 120
"""How many of the likeliest explanations an experiment is chosen for."""
_RANDOM_EXPERIMENTS = 12
# Prior weights, relative to one harmful edit.
_CAUSE_OF_SIZE = {1: 1.0, 2: 0.2, 3: 0.01}
_FURTHER_CAUSE = 0.3
_NO_EDIT = {NOT_THE_EDITS: 0.3, NOT_BROKEN: 0.1}
_SAME_SYMPTOM, _OTHER_SYMPTOM = 4.0, 0.5


class Experiment(NamedTuple):
    case_id: str
    kept: Edits
    """Every other edit is undone."""


@dataclass(frozen=True, slots=True)
class FoundCause:
    edits: Edits
    cases: list[str]
    confidence: float
    undone: tuple[int, int]
    kept: tuple[int, int]
    """Passes and attempts of its cases: with their causes undone, and with this one present."""


class Search:
    """Ask for `next_experiments`, `record` each, and repeat until there are none."""

    def __init__(self, cases: Sequence[CaseRuns]) -> None:
        # The clearest failures first, since they tell the most for each run.
        self.cases = {case.id: case for case in sorted(cases, key=_drop, reverse=True)}
        self.explained: dict[str, Explanation] = {}
        self._posteriors: dict[str, Posterior] = {}
        self.given_up: list[str] = []
        self._found: defaultdict[Explanation, defaultdict[str, float]] = defaultdict(
            lambda: defaultdict(float)
        )
        """How many cases of each symptom an explanation fits."""
        self._confidence: dict[Edits, float] = {}

    def record(self, experiment: Experiment, passed: bool | None) -> None:
        """None is a run that ended in an error, which is no evidence."""
        case = self.cases[experiment.case_id]
        if passed is None:
            case.errors.append(experiment.kept)
        else:
            case.runs.append((experiment.kept, passed))
        self._posteriors.pop(case.id, None)

    def next_experiments(self) -> list[Experiment]:
        for case in self._open_cases():
            if case.runs or case.errors:
                self._conclude(case)
        cases = self._open_cases()
        symptoms = {self.cases[key].symptom for key in self.explained}
        alike = [c for c in cases if c.symptom in symptoms and self._is_known(self._best(c))]
        if alike:
            return [each for case in alike for each in self._experiments(case, 1)]
        if not cases or len(self.given_up) >= MOST_CASES_GIVEN_UP:
            return []
        case = max(cases, key=lambda each: len(each.runs))
        passes, attempts = case.count(lambda kept: not kept)
        is_unclear = 2 * passes <= attempts < 6 and case.errors.count(0) < 2
        if is_unclear and not self._is_known(self._best(case)):
            return [Experiment(case.id, 0)] * _RUNS_AT_ONCE
        return self._experiments(case, _RUNS_AT_ONCE)

    def causes(self) -> list[FoundCause]:
        """The one that broke the most cases comes first."""
        found = []
        for cause, confidence in self._confidence.items():
            ids = [key for key, explanation in self.explained.items() if cause in explanation]
            undone, kept = Counter[bool](), Counter[bool]()
            for key in ids:
                for edits, passed in self.cases[key].runs:
                    undone[passed] += not is_broken(self.explained[key], edits)
                    kept[passed] += cause & edits == cause
            counts = (undone[True], undone.total()), (kept[True], kept.total())
            found.append(FoundCause(cause, sorted(ids), confidence, *counts))
        return sorted(found, key=lambda each: -len(each.cases))

    def cleared(self, edits: Edits, unseen: Edits = 0) -> Edits:
        """Those that reach no failing case, or with which one passed, and that none points to.

        `unseen` are the edits that reach failing cases outside the search.
        """
        reaching = unseen | edits_in(case.edits for case in self.cases.values())
        passed, suspect = 0, edits_in(self._confidence)
        for case in self.cases.values():
            if case.id not in self.explained:
                # Among many edits, a harmful one has a small share until the case is looked into.
                suspect |= case.edits & ~edits_in(kept for kept, passes in case.runs if passes)
                shares = _edit_shares(self._posterior(case))
                suspect |= edits_in(edit for edit in shares if shares[edit] > STILL_SUSPECT)
            elif self.explained[case.id] != NOT_THE_EDITS:
                passed |= edits_in(kept for kept, has_passed in case.runs if has_passed)
        return edits & (passed | ~reaching) & ~suspect

    def _open_cases(self) -> list[CaseRuns]:
        closed = {*self.explained, *self.given_up}
        return [case for case in self.cases.values() if case.id not in closed]

    def _is_known(self, explanation: Explanation) -> bool:
        if explanation in _NO_EDIT:
            return explanation in self.explained.values()
        return explanation <= self._confidence.keys()

    def _conclude(self, case: CaseRuns) -> None:
        chances = self._posterior(case)
        best = next(iter(chances))
        is_accusation = best not in _NO_EDIT and not self._is_known(best)
        needed = SURE_OF_NEW_CAUSE if is_accusation or not self.explained else SURE_OF_KNOWN_CAUSE
        passes, attempts = case.count(lambda kept: kept == case.edits)
        if passes == attempts >= _PASSES_TO_DROP_A_CASE:
            self.explained[case.id] = NOT_BROKEN
        elif chances[best] >= needed and self._missing_check(case, best) is None:
            self.explained[case.id] = best
            self._found[best][case.symptom] += 1
            for cause in best - NOT_THE_EDITS:
                share = sum(chance for each, chance in chances.items() if cause in each)
                self._confidence.setdefault(cause, share)
        elif len(case.runs) >= MOST_RUNS_OF_A_CASE or len(case.errors) >= _errors_allowed(case):
            self.given_up.append(case.id)
            # A weak effect is then pursued on the next case, from where this one left it.
            for each, chance in islice(chances.items(), 5):
                self._found[each][case.symptom] += chance
            return
        else:
            return
        self._posteriors.clear()

    def _missing_check(self, case: CaseRuns, explanation: Explanation) -> Edits | None:
        """However likely an explanation is, the runs that it most plainly predicts must be seen."""
        if explanation == NOT_THE_EDITS:
            passes, attempts = case.count(lambda kept: not kept)
            lead = 1 if self._is_known(explanation) else _FAILURES_FOR_NO_EDIT
            return None if attempts - 2 * passes >= lead else 0
        others = case.edits & ~edits_in(explanation)
        fixed, _ = case.count(
            lambda kept: kept & others == others and not is_broken(explanation, kept)
        )
        if not fixed:
            return others
        # Undoing half of a rewording can break a case too, so each cause must do harm in the
        # change as it was made.
        for cause in sorted(explanation):
            if len(explanation) > 1 and (others | cause, False) not in case.runs:
                return others | cause
        passes, attempts = case.count(lambda kept: is_broken(explanation, kept))
        # It must fail here and now, since the code may have changed after the failed run.
        is_reproduced = attempts - passes >= (1 if self._is_known(explanation) else 2)
        if is_reproduced or not explanation:
            return None
        return case.edits if passes else edits_in(explanation)

    def _best(self, case: CaseRuns) -> Explanation:
        return next(iter(self._posterior(case)))

    def _posterior(self, case: CaseRuns) -> Posterior:
        if case.id not in self._posteriors:
            self._posteriors[case.id] = posterior(case, self._prior(case), self._found)
        return self._posteriors[case.id]

    def _prior(self, case: CaseRuns) -> Callable[[Explanation], float]:
        count = case.edits.bit_count()
        each_of_size = {n: w / max(1, math.comb(count, n)) for n, w in _CAUSE_OF_SIZE.items()}
        found = {
            explanation: sum(
                cases * (_SAME_SYMPTOM if symptom == case.symptom else _OTHER_SYMPTOM)
                for symptom, cases in symptoms.items()
            )
            for explanation, symptoms in self._found.items()
        }

        def prior(explanation: Explanation) -> float:
            weight = _NO_EDIT.get(explanation)
            if weight is None:
                weight = 1 / _FURTHER_CAUSE
                for cause in explanation:
                    is_known = cause in self._confidence
                    weight *= _FURTHER_CAUSE * (is_known + each_of_size[cause.bit_count()])
            return weight + found.get(explanation, 0)

        return prior

    def _experiments(self, case: CaseRuns, count: int) -> list[Experiment]:
        chances = self._posterior(case)
        best = next(iter(chances))
        likelihood = Likelihood(case)
        weighed = [
            (each, chance, likelihood.pass_rates(each))
            for each, chance in islice(chances.items(), _WEIGHED)
        ]
        options = dict.fromkeys(_options(case, chances))
        ranked = sorted(
            options, key=lambda kept: (kept in case.errors, -_information(weighed, kept))
        )
        check = self._missing_check(case, best)
        if chances[best] > 0.5 and check is not None and case.errors.count(check) < 2:
            ranked = [check, *(kept for kept in ranked if kept != check)]
        return [Experiment(case.id, kept) for kept in ranked[:count]]


def has_dropped(before: tuple[int, int], now: tuple[int, int]) -> bool:
    """Whether a case is worth a look, though the gate did not name it.

    The gate clears a case at its first passes, so it misses a cause that only breaks most runs.
    """
    return fisher_p_value((*before, *now)) <= _WORTH_A_LOOK


def _errors_allowed(case: CaseRuns) -> int:
    """A provider may refuse some mixtures of old and new, such as a model with a parameter."""
    return 4 + len(case.runs)


def _drop(case: CaseRuns) -> float:
    before, now = ((passes + 0.5) / (attempts + 1) for passes, attempts in (case.before, case.now))
    return before - now


def _edit_shares(chances: Posterior) -> dict[Edits, float]:
    """For each edit, the chance that it is part of a cause."""
    shares = defaultdict[Edits, float](float)
    for explanation, chance in islice(chances.items(), _WEIGHED):
        for edit in single_edits(edits_in(explanation)):
            shares[edit] += chance
    return shares


def _options(case: CaseRuns, chances: Posterior) -> Iterator[Edits]:
    """Sets of edits to keep: those that test the likeliest explanations, and some that halve."""
    yield from (0, case.edits)
    for explanation in islice(chances, 3):
        others = case.edits & ~edits_in(explanation)
        yield others
        for cause in sorted(explanation):
            yield cause
            yield from (others | cause & ~edit for edit in single_edits(cause))
    shares = _edit_shares(chances)
    ranked = sorted(single_edits(case.edits), key=lambda edit: -shares[edit])
    for half in (edits_in(ranked[::2]), edits_in(ranked[1::2])):
        yield from (half, half | ranked[0] if ranked else 0)
    rng = random.Random(len(case.runs) + len(case.errors))
    for number in range(_RANDOM_EXPERIMENTS):
        share = (0.3, 0.5, 0.7)[number % 3]
        yield edits_in(edit for edit in ranked if rng.random() < share)


def _information(
    weighed: Sequence[tuple[Explanation, float, tuple[float, float]]], kept: Edits
) -> float:
    """The mutual information between a run's outcome and the explanation."""
    total = passing = noise = 0.0
    for explanation, chance, rates in weighed:
        rate = rates[is_broken(explanation, kept)]
        total += chance
        passing += chance * rate
        noise += chance * _entropy(rate)
    return _entropy(passing / total) - noise / total


def _entropy(rate: float) -> float:
    return -rate * math.log(rate) - (1 - rate) * math.log(1 - rate)
