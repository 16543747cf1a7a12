"""Pearson's r, Spearman's rho and Kendall's tau-b, vectorized over samples or resamples.

The last axis of a result follows `METHODS`. A coefficient is NaN if either variable is constant.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from modelzoo.arrays import Floats, Ints, safe_divide, sum_by_group
from modelzoo.stats.resampling import Statistic

METHODS = ("pearson", "spearman", "kendall")


def correlate_rows(x: Floats, y: Floats) -> Floats:
    """Correlate each row's complete pairs: (row, n) -> (row, method). It takes O(n²) time, so rows should be short."""
    complete = np.isfinite(x + y)
    x, y = np.where(complete, x, np.nan), np.where(complete, y, np.nan)
    signs_x, signs_y = _compute_pairwise_signs(x), _compute_pairwise_signs(y)
    kendall = _compute_cosine(signs_x.reshape(len(x), -1), signs_y.reshape(len(x), -1))
    spearman = _compute_cosine(signs_x.sum(axis=-1), signs_y.sum(axis=-1))
    centered = [np.nan_to_num(v - safe_divide(np.nansum(v, axis=-1), complete.sum(axis=-1))[:, None]) for v in (x, y)]
    return np.stack([np.where(np.isnan(kendall), np.nan, _compute_cosine(*centered)), spearman, kendall], axis=-1)


def correlate_sample(x: Floats, y: Floats) -> Floats:
    """Return the three coefficients of one large sample, in O(n log n) time."""
    from scipy import stats

    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.full(len(METHODS), np.nan)
    return np.array([test(x, y).statistic for test in (stats.pearsonr, stats.spearmanr, stats.kendalltau)])


def make_pearson_statistic(x: Floats, y: Floats, case: Ints, case_count: int) -> Statistic:
    """Return Pearson's r as a function of case weights. `case` holds each point's case index."""
    x, y = (safe_divide(v - v.mean(), np.ptp(v), default=0) for v in (x, y))
    table = sum_by_group(case, case_count, np.ones(len(x)), x, y, x * x, y * y, x * y)

    def compute_pearson(weights: Floats) -> Floats:
        n, sum_x, sum_y, xx, yy, xy = (weights @ table).T
        squares = [np.where(n * vv - v * v > 1e-12 * n * vv, n * vv - v * v, 0) for v, vv in ((sum_x, xx), (sum_y, yy))]
        return _normalize_covariance(n * xy - sum_x * sum_y, *squares)

    return compute_pearson


def make_correlation_statistic(x: Floats, y: Floats, case: Ints, case_count: int) -> Statistic:
    """Return all three coefficients as a function of case weights. `case` must be sorted.

    The result equals that of materializing each resample and ranking it again. Twice a point's centered rank is the
    weight below it minus the weight above it, and Kendall's sums are quadratic in the weights. So the pairwise signs
    are summed by case once, and each resample costs only matrix products.
    """
    compute_pearson = make_pearson_statistic(x, y, case, case_count)
    cases, starts = np.unique(case, return_index=True)
    sum_by_case = _make_segment_sum(starts, len(case))
    signs_x, signs_y = _compute_pairwise_signs(x), _compute_pairwise_signs(y)
    ranks = [sum_by_case(signs) for signs in (signs_x, signs_y)]  # (case, point)
    factors = (signs_x, signs_y), (signs_x, signs_x), (signs_y, signs_y)
    products = [sum_by_case(sum_by_case(a * b).T) for a, b in factors]  # (case, case)

    def compute_coefficients(weights: Floats) -> Floats:
        case_weights, point_weights = weights[:, cases], weights[:, case]
        rank_x, rank_y = (case_weights @ rank for rank in ranks)
        rank_factors = (rank_x, rank_y), (rank_x, rank_x), (rank_y, rank_y)
        spearman = _normalize_covariance(*(np.einsum("ij,ij,ij->i", point_weights, a, b) for a, b in rank_factors))
        kendall_sums = (np.einsum("ij,ij->i", case_weights @ product, case_weights) for product in products)
        return np.stack([compute_pearson(weights), spearman, _normalize_covariance(*kendall_sums)], axis=-1)

    return compute_coefficients


def _make_segment_sum(starts: Ints, row_count: int) -> Callable[[NDArray[Any]], Floats]:
    """Return a function that sums a table's rows within the contiguous segments that begin at `starts`."""
    segments = csr_array((np.ones(row_count, np.float32), np.arange(row_count), np.append(starts, row_count)))
    return lambda table: np.asarray(segments @ table, float)


def _compute_pairwise_signs(values: Floats) -> NDArray[np.int8]:
    """Return the sign of `values[i] - values[j]`, or 0 if either is NaN: (..., n) -> (..., n, n)."""
    greater = (values[..., :, None] > values[..., None, :]).view(np.int8)
    return greater - (values[..., :, None] < values[..., None, :]).view(np.int8)


def _compute_cosine(x: NDArray[Any], y: NDArray[Any]) -> Floats:
    return _normalize_covariance(*(np.einsum("ij,ij->i", a, b, dtype=float) for a, b in ((x, y), (x, x), (y, y))))


def _normalize_covariance(xy: Floats, xx: Floats, yy: Floats) -> Floats:
    return np.clip(safe_divide(xy, np.sqrt(xx * yy)), -1, 1)
