"""Pure statistics, on the standard library alone."""

from goldgate.stats.distributions import bisect_decreasing, normal_critical_value, normal_tail
from goldgate.stats.exact import Table, drop_variance, drop_z_score, fisher_p_value, paired_p_value
from goldgate.stats.intervals import (
    Interval,
    mean,
    mean_interval,
    paired_rate_interval,
    proportion_interval,
    rate_gap_interval,
    rate_interval,
)
from goldgate.stats.repeats import pass_at_k, pass_hat_k
from goldgate.stats.sequential import InterimAnalysis, failure_streak_limits, plan_interim_analyses
from goldgate.stats.variance_components import between_group_variance

__all__ = [
    "InterimAnalysis",
    "Interval",
    "Table",
    "between_group_variance",
    "bisect_decreasing",
    "drop_variance",
    "drop_z_score",
    "failure_streak_limits",
    "fisher_p_value",
    "mean",
    "mean_interval",
    "normal_critical_value",
    "normal_tail",
    "paired_p_value",
    "paired_rate_interval",
    "pass_at_k",
    "pass_hat_k",
    "plan_interim_analyses",
    "proportion_interval",
    "rate_gap_interval",
    "rate_interval",
]
