import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy
from statsmodels.stats.contingency_tables import StratifiedTable, mcnemar

from goldgate import stats

sides = st.integers(1, 12).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
tables = st.builds(lambda before, after: before + after, sides, sides)


def cells(table):
    passed, before, passes, after = table
    return [[passed, before - passed], [passes, after - passes]]


@pytest.mark.parametrize("tail", [0.5, 0.025, 1e-7])
def test_normal_limits_match_scipy(tail):
    assert stats.normal_critical_value(tail) == pytest.approx(scipy.norm.isf(tail), abs=1e-9)


@given(tables)
def test_one_case_matches_fisher(table):
    expected = scipy.fisher_exact(cells(table), alternative="greater").pvalue
    assert stats.fisher_p_value(table) == pytest.approx(expected)


@pytest.mark.parametrize(("worse", "better"), [(30, 7), (7, 30), (1, 0), (5, 5), (900, 800)])
def test_single_runs_match_mcnemar(worse, better):
    cases = [(1, 1, 0, 1)] * worse + [(0, 1, 1, 1)] * better + [(1, 1, 1, 1)] * 9
    expected = mcnemar([[9, worse], [better, 0]], exact=True).pvalue
    assert stats.paired_p_value(cases) == pytest.approx(expected)


@given(st.lists(tables, max_size=6))
def test_repeats_match_a_convolution_of_scipy_distributions(cases):
    chances = np.ones(1)
    for passed, before, passes, after in cases:
        each = scipy.hypergeom.pmf(range(after + 1), before + after, passed + passes, after)
        chances = np.convolve(chances, each)
    seen = sum(case[2] for case in cases)
    expected = min(1, 2 * chances[: seen + 1].sum(), 2 * chances[seen:].sum())
    assert stats.paired_p_value(cases) == pytest.approx(expected)


def test_a_large_fall_matches_mantel_haenszel():
    cases = [(4, 5, 2, 5), (3, 5, 3, 5), (2, 5, 3, 5)] * 30
    expected = StratifiedTable([cells(case) for case in cases]).test_null_odds().statistic
    assert stats.drop_z_score(cases) == pytest.approx(expected**0.5)


@pytest.mark.parametrize(("failed", "recovered"), [(2, 0), (9, 20), (30, 70)])
def test_a_skewed_fall_is_near_its_exact_mid_p_value(failed, recovered):
    chance = scipy.binom(failed + recovered, 1 / 6)
    expected = scipy.norm.isf(chance.sf(failed) + chance.pmf(failed) / 2)
    z = stats.drop_z_score([(5, 5, 0, 1)] * failed + [(4, 5, 1, 1)] * recovered)
    assert z == pytest.approx(expected, abs=0.08)


def test_looks_spend_exactly_their_level():
    information = (0.8, 1.4, 1.9, 2.5)
    steps = np.sqrt(np.diff(information, prepend=0))
    paths = (np.random.default_rng(1).normal(size=(400_000, 4)) * steps).cumsum(axis=1)
    going, alarms = np.ones(len(paths), bool), 0
    for z, look in zip(
        (paths / np.sqrt(information)).T,
        stats.plan_interim_analyses(information, 0.03, 0.25),
        strict=True,
    ):
        alarms += (going & (z >= look.alarm)).sum()
        going &= (z >= look.clear) & (z < look.alarm)
    assert not going.any()
    assert alarms / len(paths) == pytest.approx(0.03, abs=0.001)


@pytest.mark.parametrize("attempts", [3, 5, 20])
@pytest.mark.parametrize("level", [5e-4, 1.5e-4])
def test_streaks_keep_their_level_at_every_rate(attempts, level):
    streaks = stats.failure_streak_limits(attempts, level, 40)
    rates = np.linspace(0.001, 0.999, 999)
    alarms = sum(scipy.binom.pmf(k, attempts, rates) * (1 - rates) ** n for k, n in streaks.items())
    assert level / 4 < alarms.max() <= level * 1.01
