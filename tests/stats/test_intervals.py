import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy
from statsmodels.stats.proportion import proportion_confint

from goldgate import stats


@given(st.integers(1, 400), st.floats(0, 1))
def test_proportions_match_statsmodels(trials, share):
    successes = round(trials * share)
    expected = proportion_confint(successes, trials, method="agresti_coull")
    assert stats.proportion_interval(successes, trials) == pytest.approx(expected)
    shares = [1.0] * successes + [0.0] * (trials - successes)
    assert stats.rate_interval(shares) == pytest.approx(expected)


def test_exact_coverage_at_twenty_cases():
    intervals = [stats.proportion_interval(k, 20) for k in range(21)]
    for rate in (i / 1000 for i in range(10, 991)):
        chances = scipy.binom.pmf(range(21), 20, rate)
        covered = sum(p for p, (lo, hi) in zip(chances, intervals, strict=True) if lo <= rate <= hi)
        assert covered >= 0.92, rate


@pytest.mark.parametrize("rate", [0.5, 0.8, 0.9, 0.97, 0.99])
@pytest.mark.parametrize("likeness", [0.01, 1, 100], ids=["all-or-none", "mixed", "alike"])
def test_coverage_when_repeats_are_clustered(rate, likeness):
    rng = random.Random(7)
    covered = 0
    for _ in range(1000):
        rates = [rng.betavariate(rate * likeness, (1 - rate) * likeness) for _ in range(20)]
        low, high = stats.rate_interval(
            [sum(rng.random() < p for _ in range(5)) / 5 for p in rates]
        )
        covered += low <= rate <= high
    assert covered >= 920


@given(st.lists(st.floats(0, 1), min_size=1))
def test_a_rate_interval_holds_its_mean(shares):
    low, high = stats.rate_interval(shares)
    assert 0 <= low <= stats.mean(shares) <= high <= 1


@pytest.mark.parametrize("size", [2, 3, 20, 5000])
def test_means_match_scipy(size):
    rng = random.Random(size)
    values = [rng.lognormvariate(5, 1) for _ in range(size)]
    expected = scipy.ttest_1samp(values, 0).confidence_interval()
    assert stats.mean_interval(values) == pytest.approx(tuple(expected))


def test_one_value_gives_no_interval():
    assert stats.mean_interval([3.0]) is None


def test_intervals_of_differences_cover():
    rng = random.Random(3)
    paired = separate = 0
    for _ in range(1000):
        a, b = ([float(rng.random() < rate) for _ in range(20)] for rate in (0.95, 0.8))
        low, high = stats.paired_rate_interval([x - y for x, y in zip(a, b, strict=True)])
        paired += low <= 0.15 <= high
        low, high = stats.rate_gap_interval(a, b[:8])
        separate += low <= 0.15 <= high
    assert min(paired, separate) >= 920


@pytest.mark.parametrize("k", [1, 2, 4])
def test_estimates_over_repeats_are_unbiased(k):
    chances = scipy.binom.pmf(range(5), 4, 0.7)
    assert sum(p * stats.pass_hat_k(c, 4, k) for c, p in enumerate(chances)) == pytest.approx(
        0.7**k
    )
    any_passes = sum(p * stats.pass_at_k(c, 4, k) for c, p in enumerate(chances))
    assert any_passes == pytest.approx(1 - 0.3**k)
