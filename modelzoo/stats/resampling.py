"""The bootstrap over cases. A resample is a row of weights, so most statistics need only one matrix product."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from modelzoo.arrays import Floats

RESAMPLES = 1000
SEED = 2018
MIN_BOOTSTRAP_CASES = 5  # with fewer, the replicates do not estimate the sampling distribution
MAX_BATCH_ELEMENTS = 1_000_000  # array elements in one batch of resamples
MAX_CACHED_ELEMENTS = 25_000_000  # a larger weight matrix is generated again for each statistic
THREAD_POOLS = ThreadpoolController()

DrawCounts = NDArray[np.uint8]  # (resample, case): how often the case was drawn, which is once on average
Statistic = Callable[[Floats], Floats]  # weights (resample, case) -> values (resample, ...)


def bootstrap_statistic(
    statistic: Statistic, case_count: int, resamples: int = RESAMPLES, seed: int = SEED, width: int = 0
) -> tuple[Floats, Floats]:
    """Return `statistic` on the data, and its replicate on each resample.

    `width` is the number of array elements that `statistic` allocates per resample. It limits the batch size.
    """
    batch_size = max(1, MAX_BATCH_ELEMENTS // max(case_count, width, 1))
    if case_count * resamples <= MAX_CACHED_ELEMENTS:
        cached = _get_cached_weights(case_count, resamples, seed)
        batches: Iterable[DrawCounts] = np.split(cached, range(batch_size, resamples, batch_size))
    else:
        batches = _generate_weights(case_count, resamples, seed, batch_size)
    with THREAD_POOLS.limit(limits=1, user_api="blas"):  # for products this small, more threads only add contention
        value = statistic(np.ones((1, case_count)))[0]
        return value, np.concatenate([statistic(weights.astype(float)) for weights in batches])


def compute_percentile_interval(value: float, replicates: Floats, case_count: int) -> tuple[float, float]:
    """Return the central 95% of `replicates`, extended to include `value`.

    The bounds are NaN if there are fewer than `MIN_BOOTSTRAP_CASES` cases or most replicates are undefined.
    """
    defined = replicates[np.isfinite(replicates)]
    if np.isnan(value) or case_count < MIN_BOOTSTRAP_CASES or 2 * len(defined) < len(replicates):
        return np.nan, np.nan
    low, high = np.quantile(defined, [0.025, 0.975])
    return min(float(low), value), max(float(high), value)


def compute_standard_error(replicates: Floats, case_count: int) -> float:
    """Return the standard deviation of `replicates`, corrected for small-sample bias. For a mean, this is s / √n."""
    defined = replicates[np.isfinite(replicates)]
    if case_count < 2 or len(defined) < 2:
        return np.nan
    return float(np.std(defined - defined[0], ddof=1) * np.sqrt(case_count / (case_count - 1)))


@lru_cache(maxsize=6)  # a report resamples the same cases for hundreds of statistics
def _get_cached_weights(case_count: int, resamples: int, seed: int) -> DrawCounts:
    batch_size = max(1, MAX_BATCH_ELEMENTS // max(case_count, 1))
    return np.concatenate(list(_generate_weights(case_count, resamples, seed, batch_size)))


def _generate_weights(case_count: int, resamples: int, seed: int, batch_size: int) -> Iterator[DrawCounts]:
    rng = np.random.default_rng(seed)
    for start in range(0, resamples, batch_size):
        size = min(batch_size, resamples - start)
        indices = rng.integers(max(case_count, 1), size=(size, case_count)) + case_count * np.arange(size)[:, None]
        yield np.bincount(indices.ravel(), minlength=size * case_count).reshape(size, case_count).astype(np.uint8)
