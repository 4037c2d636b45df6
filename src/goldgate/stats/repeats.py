"""Unbiased estimates of what k fresh attempts at one case would give."""

from math import comb


def pass_hat_k(passes: int, attempts: int, k: int) -> float:
    """pass^k: the chance that all of k attempts pass."""
    return comb(passes, k) / comb(attempts, k)


def pass_at_k(passes: int, attempts: int, k: int) -> float:
    """pass@k: the chance that at least one of k attempts passes."""
    return 1 - pass_hat_k(attempts - passes, attempts, k)
