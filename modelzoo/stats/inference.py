"""Confidence intervals, p-values, Holm's correction and rank ranges, from estimates and their standard errors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from modelzoo.arrays import Floats, safe_divide
from modelzoo.stats.records import Record, UndefinedReason, make_record

ALPHA = 0.05
EPSILON = 1e-10  # a smaller difference is rounding error


class PairedTests(NamedTuple):
    """One family of paired tests. Each field has one entry per pair."""

    difference: Floats
    low: Floats
    high: Floats
    p: Floats
    p_adjusted: Floats

    def to_record(self, index: int, reason: UndefinedReason) -> Record:
        return make_record(reason, **{name: values[index] for name, values in self._asdict().items()})


def run_t_tests(difference: Floats, standard_error: Floats, df: ArrayLike, differing_count: ArrayLike) -> PairedTests:
    """Run one Holm family of two-sided t-tests with `df` degrees of freedom.

    `differing_count` is the number of cases on which the two systems differ.
    """
    df = _mask_invalid_df(df)
    p = 2 * stdtr(df, -_compute_t(difference, standard_error))
    return _build_tests(difference, stdtrit(df, 1 - ALPHA / 2) * standard_error, p, differing_count)


def run_banerjee_tests(difference: Floats, variances: Floats, df: ArrayLike, differing_count: ArrayLike) -> PairedTests:
    """Run `run_t_tests` for a variance that is a sum of components. `variances` and `df` have shape (component, pair).

    Banerjee's critical value is the root mean square of the components' critical values, weighted by their variances.
    It maintains the significance level whichever component dominates. Pooling the degrees of freedom does not, when a
    component estimated from three raters is small by chance.
    """
    standard_error, df = np.sqrt(variances.sum(axis=0)), _mask_invalid_df(df)
    weights = safe_divide(variances, standard_error**2, default=1 / len(variances))
    t = _compute_t(difference, standard_error)

    def compute_critical_value(level: ArrayLike) -> Floats:
        value: Floats = np.sqrt((weights * stdtrit(df, np.divide(level, 2)) ** 2).sum(axis=0))
        return value

    component_log_p = np.log(np.maximum(2 * stdtr(df, -t), 1e-100))
    low, high = component_log_p.min(axis=0), component_log_p.max(axis=0)  # bisect for log p, which lies between these
    for _ in range(30):
        middle = (low + high) / 2
        rejected = compute_critical_value(np.exp(middle)) < t
        low, high = np.where(rejected, low, middle), np.where(rejected, middle, high)
    return _build_tests(difference, compute_critical_value(ALPHA) * standard_error, np.exp(high), differing_count)


def _compute_t(difference: Floats, standard_error: Floats) -> Floats:
    return np.where(np.abs(difference) < EPSILON, 0, safe_divide(np.abs(difference), standard_error, default=np.inf))


def _mask_invalid_df(df: ArrayLike) -> Floats:
    return np.where(np.asarray(df) >= 1, df, np.nan)


def _build_tests(difference: Floats, margin: Floats, p: Floats, differing_count: ArrayLike) -> PairedTests:
    # The lower bound on p is the probability, under the null hypothesis, that all nonzero differences have one sign.
    min_p = np.minimum(1, 2.0 ** (1 - np.asarray(differing_count)))
    p = np.where(np.isnan(difference + margin), np.nan, np.maximum(p, min_p))
    difference = np.where(np.abs(difference) < EPSILON, 0.0, difference)
    return PairedTests(difference, difference - margin, difference + margin, p, adjust_holm(p))


def adjust_holm(p: ArrayLike) -> Floats:
    """Return Holm-adjusted p-values. NaN marks an undefined test, which is excluded from the family."""
    p = np.asarray(p, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(p.shape, np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def compute_bounded_interval(
    mean: float, standard_error: float, case_count: int, scale: tuple[float, float]
) -> tuple[float, float]:
    """Return a 95% interval within `scale`: Wilson's, with the effective sample size that `standard_error` implies.

    Away from the bounds it is close to the t interval. Unlike the t interval, it has nonzero width for constant values.
    """
    minimum, span = scale[0], scale[1] - scale[0]
    if case_count < 2 or span <= 0 or np.isnan(mean + standard_error):
        return np.nan, np.nan
    proportion = min(max((mean - minimum) / span, 0), 1)
    size = proportion * (1 - proportion) * (span / standard_error) ** 2 if standard_error > EPSILON else case_count
    shrinkage = float(stdtrit(case_count - 1, 1 - ALPHA / 2)) ** 2 / size
    center, margin = proportion + shrinkage / 2, np.sqrt(shrinkage * proportion * (1 - proportion) + shrinkage**2 / 4)
    low, high = (minimum + span * (center + sign * margin) / (1 + shrinkage) for sign in (-1, 1))
    return max(min(low, mean), scale[0]), min(max(high, mean), scale[1])


def is_significant(test: Record, level: float = ALPHA) -> bool:
    return test["p_adjusted"] is not None and test["p_adjusted"] < level


def compute_rank_ranges(
    systems: Sequence[str], tests: Iterable[Record], higher_is_better: bool = True
) -> dict[str, Record]:
    """Return each system's best and worst rank that is consistent with the significant differences in `tests`."""
    ranks = {system: {"rank_best": 1, "rank_worst": len(systems)} for system in systems}
    for test in filter(is_significant, tests):
        winner, loser = ("a", "b") if (test["difference"] > 0) == higher_is_better else ("b", "a")
        ranks[test[winner]]["rank_worst"] -= 1
        ranks[test[loser]]["rank_best"] += 1
    return ranks
