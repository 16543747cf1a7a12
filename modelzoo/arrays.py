"""Array types and the arithmetic that metrics and statistics share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def safe_divide(numerator: ArrayLike, denominator: ArrayLike, default: float = np.nan) -> Floats:
    """Return `numerator / denominator`, or `default` where `denominator` is not positive."""
    numerator, denominator = np.broadcast_arrays(np.asarray(numerator, float), np.asarray(denominator, float))
    quotient: Floats = np.full(numerator.shape, default, float)
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient


def sum_by_group(group_ids: Ints, group_count: int, *columns: Floats) -> Floats:
    """Return the sum of each column within each group, with shape (group, column)."""
    return np.stack([np.bincount(group_ids, column, group_count) for column in columns], axis=1).astype(float)
