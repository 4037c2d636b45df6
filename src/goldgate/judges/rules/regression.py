"""Logistic regressions over named features, which give a judgment its score and confidence."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from goldgate.judges.rules.support import THRESHOLD

Features = dict[str, float]

_OVERRULED_RANGE = 0.1
"""A score that a rule overrules ends within this of the threshold."""
_LEAST_PROBABILITY = 0.01


class Regression(NamedTuple):
    intercept: float
    weights: Mapping[str, float]

    def probability(self, features: Features) -> float:
        terms = (weight * features[name] for name, weight in self.weights.items())
        return (1 + math.tanh((self.intercept + sum(terms)) / 2)) / 2


class Assessment(NamedTuple):
    """An answer as numbers."""

    features: Features
    verdict: bool | None = None
    """Set when a rule passes or fails the answer, whatever the regression says."""

    def score(self, regression: Regression) -> float:
        """An overruled score moves to the rule's side of the threshold, and keeps its order."""
        score = regression.probability(self.features)
        if self.verdict is None:
            return score
        side = 1 if self.verdict else -1
        shortfall = max(0.0, _OVERRULED_RANGE - side * (score - THRESHOLD))
        kept = _OVERRULED_RANGE / (THRESHOLD + _OVERRULED_RANGE + _LEAST_PROBABILITY)
        return score + side * shortfall * (1 - kept)


class Confidence(NamedTuple):
    """How often people agree with a pass, and with a fail. The two differ a great deal."""

    passed: Regression
    failed: Regression

    def of(self, score: float, features: Features) -> float:
        regression = self.passed if score >= THRESHOLD else self.failed
        return max(0.5, regression.probability({**features, "margin": margin(score)}))


def margin(score: float) -> float:
    """The distance from the threshold, in log odds."""
    return abs(math.log((score + _LEAST_PROBABILITY) / (1 - score + _LEAST_PROBABILITY)))
