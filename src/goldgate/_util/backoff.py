"""How long to wait before trying again. Each caller decides what is safe to retry."""

import math
import random


def backoff(tries: int, first: float, longest: float = math.inf, *, factor: float = 2) -> float:
    """Seconds after that many failed tries."""
    return min(first * factor ** min(tries - 1, 64), longest)


def jittered(wait: float, *, at_least: float = 0.0) -> float:
    """Keeps requests that were refused together from returning together."""
    return max(at_least, wait / 2) + random.uniform(0, wait / 2)
