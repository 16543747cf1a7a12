"""Meta-evaluation of metrics: the robustness of a correlation with ratings, and tests between metrics' correlations."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from modelzoo.arrays import Bools, Floats, safe_divide
from modelzoo.stats.coefficients import correlate_rows, make_pearson_statistic
from modelzoo.stats.correlation import MIN_POINTS, MetricRatingPairs, MetricScores
from modelzoo.stats.inference import run_t_tests
from modelzoo.stats.ratings import Ratings
from modelzoo.stats.records import Record, UndefinedReason, make_record
from modelzoo.stats.resampling import MIN_BOOTSTRAP_CASES, bootstrap_statistic, compute_standard_error


class _CorrelationDifference(NamedTuple):
    value: float
    standard_error: float
    df: int
    reason: UndefinedReason  # applies if the test is undefined


def list_system_points(ratings: Ratings, metric: MetricScores) -> list[Record]:
    """Return the points of the regression plot: each system's score on its rated outputs, and its mean rating."""
    points = zip(*MetricRatingPairs(ratings, metric).get_system_points(), strict=True)
    return [{"system": system, "score": float(score), "mean": float(mean)} for system, score, mean in points]


def compute_residuals(pairs: MetricRatingPairs) -> Floats:
    """Return the absolute residuals of a linear regression of mean ratings on the metric, with shape (case, system)."""
    if not pairs.distinct.any():
        return np.full(pairs.human.shape, np.nan)
    x, y = pairs.get_output_points(pairs.distinct)
    slope = safe_divide((x - x.mean()) @ (y - y.mean()), ((x - x.mean()) ** 2).sum(), default=0)
    residuals: Floats = np.abs(pairs.human - y.mean() - slope * (pairs.automatic - x.mean()))
    return residuals


def leave_one_system_out(systems: list[str], x: Floats, y: Floats) -> list[Record]:
    """Return the system-level Pearson's r and its p-value for all systems (`without` is None), then without each."""
    mask = ~np.eye(len(systems) + 1, len(systems), k=-1, dtype=bool)
    n = mask.sum(axis=1)
    r = correlate_rows(np.where(mask, x, np.nan), np.where(mask, y, np.nan))[:, 0]
    r = np.where(n >= MIN_POINTS, r, np.nan)
    p = 2 * stdtr(n - 2, -np.abs(r) * np.sqrt(safe_divide(np.maximum(n - 2, 0), 1 - r**2, default=np.inf)))
    reasons = [UndefinedReason.FEW_SYSTEMS if count < MIN_POINTS else UndefinedReason.CONSTANT for count in n]
    return [
        {"without": system, **make_record(reasons[row], value=r[row], p=p[row]), "n": int(n[row])}
        for row, system in enumerate([None, *systems])
    ]


def compare_metrics(ratings: Ratings, metrics: Mapping[str, MetricScores]) -> list[Record]:
    """Test, for each pair of metrics, `a`'s absolute Pearson correlation with the ratings minus `b`'s.

    The output level uses a paired bootstrap over cases. The system level uses Williams's test, with the systems as the
    sample. Both use only what both metrics scored, and each level is one Holm family.
    """
    pairs_by_metric = {name: MetricRatingPairs(ratings, metric) for name, metric in metrics.items()}
    unit_weights = np.ones((1, len(ratings.cases)))
    # Temporary instances, so that their large cached summands are freed.
    by_system = {name: MetricRatingPairs(ratings, metrics[name]).score_systems(unit_weights) for name in metrics}
    bootstrap = _PairedBootstrap(pairs_by_metric)
    output_metrics = [name for name, pairs in pairs_by_metric.items() if pairs.complete.any()]
    families = {
        "system": {
            (a, b): _estimate_williams_difference(by_system[a][0][0], *(values[0] for values in by_system[b]))
            for a, b in combinations(metrics, 2)
        },
        "output": {(a, b): bootstrap.estimate_difference(a, b) for a, b in combinations(output_metrics, 2)},
    }
    return [record for level, family in families.items() if family for record in _test_family(level, family)]


def _test_family(level: str, family: dict[tuple[str, str], _CorrelationDifference]) -> list[Record]:
    values, standard_errors, df = np.array([difference[:3] for difference in family.values()], float).T
    tests = run_t_tests(values, standard_errors, df, differing_count=np.inf)
    return [
        {"level": level, "a": a, "b": b, **tests.to_record(index, difference.reason)}
        for index, ((a, b), difference) in enumerate(family.items())
    ]


class _PairedBootstrap:
    """Compares output-level correlations. Most pairs of metrics share the same outputs, so replicates are cached."""

    def __init__(self, pairs_by_metric: Mapping[str, MetricRatingPairs]) -> None:
        self.pairs_by_metric = pairs_by_metric
        self.cache: dict[tuple[str, bytes], tuple[float, Floats]] = {}

    def estimate_difference(self, a: str, b: str) -> _CorrelationDifference:
        mask = self.pairs_by_metric[a].distinct & self.pairs_by_metric[b].complete
        if (case_count := int(mask.any(axis=1).sum())) < MIN_BOOTSTRAP_CASES:
            return _CorrelationDifference(np.nan, np.nan, 0, UndefinedReason.FEW_CASES)
        (r_a, replicates_a), (r_b, replicates_b) = self._bootstrap_pearson(a, mask), self._bootstrap_pearson(b, mask)
        standard_error = compute_standard_error(replicates_a - replicates_b, case_count)
        return _CorrelationDifference(r_a - r_b, standard_error, case_count - 1, UndefinedReason.CONSTANT)

    def _bootstrap_pearson(self, metric: str, mask: Bools) -> tuple[float, Floats]:
        """Return Pearson's r on the outputs in `mask` and its replicates, both negated if r is negative."""
        if (key := (metric, mask.tobytes())) not in self.cache:
            cases, case = np.unique(np.nonzero(mask)[0], return_inverse=True)
            statistic = make_pearson_statistic(*self.pairs_by_metric[metric].get_output_points(mask), case, len(cases))
            value, replicates = bootstrap_statistic(statistic, len(cases))
            self.cache[key] = abs(float(value)), np.copysign(1, value) * replicates
        return self.cache[key]


def _estimate_williams_difference(a: Floats, b: Floats, human: Floats) -> _CorrelationDifference:
    complete = np.isfinite(a + b + human)
    n = int(complete.sum())
    if n <= MIN_POINTS:
        return _CorrelationDifference(np.nan, np.nan, 0, UndefinedReason.FEW_SYSTEMS)
    r_a, r_b, r_ab = correlate_rows(np.stack([a, b, a])[:, complete], np.stack([human, human, b])[:, complete])[:, 0]
    r_a, r_b, r_ab = abs(r_a), abs(r_b), r_ab * np.copysign(1, r_a * r_b)
    determinant = np.maximum(0, 1 - r_a**2 - r_b**2 - r_ab**2 + 2 * r_a * r_b * r_ab)
    numerator = 2 * determinant * (n - 1) / (n - 3) + ((r_a + r_b) / 2) ** 2 * (1 - r_ab) ** 3
    standard_error = float(np.sqrt(safe_divide(numerator, (n - 1) * (1 + r_ab))))
    return _CorrelationDifference(r_a - r_b, standard_error, n - 3, UndefinedReason.CONSTANT)
