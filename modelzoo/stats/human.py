"""Means and paired tests of ratings, accounting for repeated measures on the same cases and raters.

A mean is taken over raters within an output, then over cases. A test has one of two scopes: `these_raters` treats the
cases as a sample and the raters as fixed; `any_raters` treats both as samples.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from modelzoo.arrays import Bools, Floats, Ints, safe_divide, sum_by_group
from modelzoo.stats.inference import (
    EPSILON,
    PairedTests,
    compute_bounded_interval,
    compute_rank_ranges,
    run_banerjee_tests,
    run_t_tests,
)
from modelzoo.stats.ratings import Ratings
from modelzoo.stats.records import Record, UndefinedReason, make_record

SCOPES = THESE_RATERS, ANY_RATERS = "these_raters", "any_raters"


class ColumnSummary(NamedTuple):
    """The count, mean and sample standard deviation of each column of a table, ignoring NaN."""

    n: Ints
    mean: Floats
    std: Floats

    @classmethod
    def from_table(cls, table: Floats) -> Self:
        n = np.isfinite(table).sum(axis=0)
        mean = safe_divide(np.nansum(table, axis=0), n)
        return cls(n, mean, np.sqrt(safe_divide(np.nansum((table - mean) ** 2, axis=0), n - 1)))

    @property
    def standard_error(self) -> Floats:
        return safe_divide(self.std, np.sqrt(self.n))


def means(ratings: Ratings) -> list[Record]:
    """Return each system's mean, its `these_raters` interval, its z-score and its rank range. `n` counts cases."""
    tests = _make_comparison_records(ratings, THESE_RATERS, *_test_fixed_raters(ratings.average_by_output()))
    ranks = compute_rank_ranges(ratings.systems, tests)
    return [mean | ranks[mean["system"]] for mean in compute_subset_means(ratings, ratings.cases)]


def compute_subset_means(ratings: Ratings, cases: Iterable[str]) -> list[Record]:
    """Return each system's mean on `cases`, such as those of one charge."""
    rows = np.isin(ratings.cases, list(cases))
    raw = ColumnSummary.from_table(ratings.average_by_output()[rows])
    z = ColumnSummary.from_table(ratings.average_by_output("z")[rows])
    records = []
    for column, system in enumerate(ratings.systems):
        mean, n = raw.mean[column], int(raw.n[column])
        low, high = compute_bounded_interval(mean, raw.standard_error[column], n, ratings.scale)
        reason = UndefinedReason.FEW_CASES if n < 2 else UndefinedReason.CONSTANT
        estimate = make_record(reason, mean=mean, z=z.mean[column], low=low, high=high)
        records.append({"system": system, **estimate, "n": n})
    return records


def count_rating_values(ratings: Ratings) -> list[Record]:
    """Return how often each system received each value."""
    values, index = np.unique(ratings.value, return_inverse=True)
    cells, counts = np.unique(ratings.system * len(values) + index, return_counts=True)
    return [
        {
            "system": ratings.systems[cell // len(values)],
            "value": float(values[cell % len(values)]),
            "count": int(count),
        }
        for cell, count in zip(cells, counts, strict=True)
    ]


def comparisons(ratings: Ratings) -> list[Record]:
    """Test `a` minus `b` for every pair, on their shared cases, in both scopes. Each scope is one Holm family."""
    table = ratings.average_by_output()
    fixed_tests, summary = _test_fixed_raters(table)
    return [
        *_make_comparison_records(ratings, THESE_RATERS, fixed_tests, summary),
        *_make_comparison_records(ratings, ANY_RATERS, _test_random_raters(ratings, table, summary), summary),
    ]


def leave_one_rater_out(ratings: Ratings) -> list[Record]:
    """Return, for each pair, the range of its difference and its largest adjusted p with any one rater excluded."""
    pairs = list(combinations(ratings.systems, 2))
    if not pairs:
        return []
    trials = list(_test_without_each_rater(ratings))
    differences = np.array([trial.difference for trial in trials]).T  # (pair, rater)
    p_values = np.array([trial.p_adjusted for trial in trials]).T
    return [
        {
            "a": a,
            "b": b,
            **make_record(
                UndefinedReason.FEW_RATERS, smallest=difference.min(), largest=difference.max(), p_adjusted=p.max()
            ),
            "rater": ratings.raters[p.argmax()],  # the rater whose exclusion gives the largest p
        }
        for (a, b), difference, p in zip(pairs, differences, p_values, strict=True)
    ]


def _test_without_each_rater(ratings: Ratings) -> Iterator[PairedTests]:
    """Yield the tests of `_test_fixed_raters` with each rater excluded. Only that rater's cases are summed again."""
    sums, counts = ratings.sum_by_output(ratings.value), ratings.sum_by_output()
    table = compute_pair_differences(ratings.average_by_output())
    center = np.nan_to_num(ColumnSummary.from_table(table).mean)

    def sum_moments(differences: Floats) -> Floats:
        centered = np.nan_to_num(differences - center)
        terms = np.isfinite(differences), np.abs(differences) > EPSILON, centered, centered**2
        return np.array([term.sum(axis=0) for term in terms])

    moments = sum_moments(table)
    for rows in np.split(np.argsort(ratings.rater), np.cumsum(np.bincount(ratings.rater))[:-1]):
        cases, case = np.unique(ratings.case[rows], return_inverse=True)
        remaining_sums, remaining_counts = sums[cases], counts[cases]
        remaining_sums[case, ratings.system[rows]] -= ratings.value[rows]
        remaining_counts[case, ratings.system[rows]] -= 1
        updated = compute_pair_differences(safe_divide(remaining_sums, remaining_counts))
        n, differing_count, total, squares = moments + (sum_moments(updated) - sum_moments(table[cases]))
        variance = safe_divide(np.maximum(0, squares - safe_divide(total**2, n)), n - 1)
        yield run_t_tests(center + safe_divide(total, n), np.sqrt(safe_divide(variance, n)), n - 1, differing_count)


def find_disjoint_rater_systems(ratings: Ratings) -> dict[str, list[str]]:
    """Return, for each system, the systems with which it shares no rater."""
    raters = {name: set(ratings.rater[ratings.system == index].tolist()) for index, name in enumerate(ratings.systems)}
    return {name: [other for other in raters if raters[name].isdisjoint(raters[other])] for name in raters}


def compute_pair_differences(table: Floats) -> Floats:
    """Subtract each pair of columns, in the order of `itertools.combinations`: (case, system) -> (case, pair)."""
    a, b = np.triu_indices(table.shape[1], 1)
    return table[:, a] - table[:, b]


def _count_differing_cases(table: Floats) -> Ints:
    counts: Ints = (np.abs(compute_pair_differences(table)) > EPSILON).sum(axis=0)
    return counts


def _test_fixed_raters(table: Floats) -> tuple[PairedTests, ColumnSummary]:
    """Run paired t-tests on the output means in `table`. Also return the summary of the differences."""
    summary = ColumnSummary.from_table(compute_pair_differences(table))
    return run_t_tests(summary.mean, summary.standard_error, summary.n - 1, _count_differing_cases(table)), summary


def _test_random_raters(ratings: Ratings, table: Floats, summary: ColumnSummary) -> PairedTests:
    """Test the differences in `summary` with standard errors clustered by case and by rater."""
    estimator = _ClusteredVariance(ratings, table)
    estimates = [estimator.estimate_pair(a, b) for a, b in combinations(range(len(ratings.systems)), 2)]
    by_rater, by_cell, rater_counts = np.array(estimates).reshape(-1, 3).T
    by_case = summary.standard_error**2
    variance = np.maximum.reduce([by_case + by_rater - by_cell, by_case, by_rater])
    components, df = np.stack([variance - by_rater, by_rater]), np.stack([summary.n, rater_counts]) - 1
    return run_banerjee_tests(summary.mean, components, df, _count_differing_cases(table))


class _ClusteredVariance:
    """Estimates the variance of a mean, a weighted sum of ratings, from the weighted residuals summed by cluster."""

    def __init__(self, ratings: Ratings, table: Floats) -> None:
        self.ratings, self.table = ratings, table
        self.weights = 1 / ratings.sum_by_output().ravel()[ratings.output]
        self.rows_by_system = [np.flatnonzero(ratings.system == system) for system in range(len(ratings.systems))]
        cells, self.cell = np.unique(ratings.case * len(ratings.raters) + ratings.rater, return_inverse=True)
        self.cell_count = len(cells)  # a cell is a (case, rater) pair

    def estimate_pair(self, a: int, b: int) -> tuple[float, float, float]:
        """Return the variance of `a` minus `b` clustered by rater and by cell, and the effective number of raters."""
        shared = np.isfinite(self.table[:, a] - self.table[:, b])
        if not shared.any():
            return np.nan, np.nan, np.nan
        rater_a, cell_a, leverage_a = self._sum_residuals(a, shared)
        rater_b, cell_b, leverage_b = self._sum_residuals(b, shared)
        rater_count = max(2, 1 / max(np.sum(leverage_a**2), np.sum(leverage_b**2)))  # unequal leverages lower it
        return np.sum((rater_a - rater_b) ** 2) * (1 - 1 / rater_count), np.sum((cell_a - cell_b) ** 2), rater_count

    def _sum_residuals(self, system: int, shared: Bools) -> tuple[Floats, Floats, Floats]:
        """Return `system`'s residuals on the `shared` cases, summed by rater and by cell, and each rater's leverage."""
        ratings = self.ratings
        rows = self.rows_by_system[system][shared[ratings.case[self.rows_by_system[system]]]]
        weights = self.weights[rows] / shared.sum()
        residuals = weights * (ratings.value[rows] - weights @ ratings.value[rows])
        leverage, by_rater = sum_by_group(ratings.rater[rows], len(ratings.raters), weights, residuals).T
        # Jackknife correction: a rater with high leverage shifts the mean, which shrinks that rater's residuals.
        corrected = safe_divide(by_rater, (1 - leverage).round(10))
        return corrected, sum_by_group(self.cell[rows], self.cell_count, residuals)[:, 0], leverage


def _make_comparison_records(ratings: Ratings, scope: str, tests: PairedTests, summary: ColumnSummary) -> list[Record]:
    return [
        {
            "a": a,
            "b": b,
            "scope": scope,
            **tests.to_record(index, UndefinedReason.FEW_CASES if summary.n[index] < 2 else UndefinedReason.FEW_RATERS),
            "n": int(summary.n[index]),
        }
        for index, (a, b) in enumerate(combinations(ratings.systems, 2))
    ]
