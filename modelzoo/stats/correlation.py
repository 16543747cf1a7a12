"""Correlation between a metric and ratings: by system, by output, within a system and within a case.

Only outputs that are both rated and scored are used, except that a system's mean rating includes unscored outputs.
Intervals resample cases; systems and raters are treated as fixed.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from modelzoo.arrays import Bools, Floats, safe_divide
from modelzoo.metrics import METRICS, Counts
from modelzoo.stats.coefficients import METHODS, correlate_rows, correlate_sample, make_correlation_statistic
from modelzoo.stats.ratings import DECIMALS, Ratings
from modelzoo.stats.records import Record, UndefinedReason, make_record
from modelzoo.stats.resampling import SEED, bootstrap_statistic, compute_percentile_interval

LEVELS = ("system", "output", "within_system", "within_case")
MIN_POINTS = 3  # two points always lie on a line
MAX_RESAMPLED_OUTPUTS = 2000  # above this, the bootstrap uses a subsample
SUBSAMPLE_OUTPUT_COUNT = 1200

RatingTransform = Literal["raw", "z"]


def _compute_mean(sums: Floats) -> Floats:
    """Divide the first column, a sum, by the second, a count."""
    return safe_divide(sums[..., 0], sums[..., 1])


@dataclass(frozen=True)
class MetricScores:
    """A metric's counts, aligned with the cases and systems of a `Ratings`."""

    counts: Floats  # (case, system, column); zeros where an output has no score
    score: Callable[[Floats], Floats]
    system_scores: Floats  # (system,): a score that was supplied for the whole system, or NaN

    @classmethod
    def from_values(cls, ratings: Ratings, values: Mapping[tuple[str | None, str], float]) -> Self:
        """Build from scores keyed by (case, system). A case of None marks a system-level score."""
        rows = [[values.get((case, system), np.nan) for system in ratings.systems] for case in [None, *ratings.cases]]
        table = np.array(rows, float)
        return replace(cls.from_table(table[1:]), system_scores=table[0])

    @classmethod
    def from_table(cls, table: Floats) -> Self:
        """Build from each output's score, with shape (case, system)."""
        counts = np.stack([np.nan_to_num(table), np.isfinite(table)], axis=-1)
        return cls(counts, _compute_mean, np.full(table.shape[1], np.nan))

    @classmethod
    def from_counts(cls, ratings: Ratings, metric: str, runs: Mapping[str, Counts]) -> Self:
        """Build from each system's counts, so that its BLEU is the corpus-level score of its rated outputs."""
        column_count = next(iter(runs.values())).get_columns(metric).shape[1]
        counts = np.zeros((len(ratings.cases), len(ratings.systems), column_count))
        row_by_case = {case: row for row, case in enumerate(ratings.cases)}
        for column, system in enumerate(ratings.systems):
            if run := runs.get(system):
                rated = [index for index, case in enumerate(run.ids) if case in row_by_case]
                counts[[row_by_case[run.ids[index]] for index in rated], column] = run.get_columns(metric)[rated]
        return cls(counts, METRICS[metric].score, np.full(len(ratings.systems), np.nan))

    @cached_property
    def by_output(self) -> Floats:
        return self.score_sums(self.counts)

    def score_sums(self, sums: Floats) -> Floats:
        """Return the scores of summed counts, or NaN where all counts are zero."""
        return np.where(sums.any(axis=-1), self.score(sums), np.nan)


class MetricRatingPairs:
    """Each output's metric score, paired with its mean rating on one criterion."""

    def __init__(self, ratings: Ratings, metric: MetricScores, scores: RatingTransform = "raw") -> None:
        self.ratings, self.metric = ratings, metric
        self.human = ratings.average_by_output(scores)  # (case, system), as are the next three
        self.automatic = metric.by_output
        self.complete = np.isfinite(self.human + self.automatic)
        self.distinct = self.complete & _find_first_occurrences(ratings, self.complete)

    def score_systems(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the metric's scores and the mean ratings under case `weights`, each with shape (resample, system)."""
        sums = np.tensordot(weights, self._summands, axes=1)
        mantissa, exponent = np.frexp(self.metric.score_sums(sums[..., 2:]))
        automatic = np.ldexp(mantissa.round(DECIMALS + 2), exponent)  # restores ties, whatever the metric's scale
        human = _compute_mean(sums).round(DECIMALS)
        return np.where(np.isfinite(self.metric.system_scores), self.metric.system_scores, automatic), human

    @cached_property
    def _summands(self) -> Floats:
        """(case, system, column): the mean rating, 1, then the metric's counts; zeros for an output without ratings."""
        rated = np.isfinite(self.human)[..., None]
        return np.dstack([np.nan_to_num(self.human), rated, self.metric.counts * rated])

    def get_system_points(self) -> tuple[list[str], Floats, Floats]:
        """Return the names, scores and mean ratings of the systems that are both scored and rated."""
        automatic, human = (values[0] for values in self.score_systems(np.ones((1, len(self.human)))))
        complete = np.isfinite(automatic + human)
        names = [self.ratings.systems[index] for index in np.flatnonzero(complete)]
        return names, automatic[complete], human[complete]

    def get_output_points(self, mask: Bools) -> tuple[Floats, Floats]:
        """Return the scores and mean ratings of the outputs in `mask`."""
        return self.automatic[mask], self.human[mask].round(DECIMALS)


def compute_correlations(
    ratings: Ratings, metric: MetricScores, scores: RatingTransform = "raw", levels: Sequence[str] = LEVELS
) -> list[Record]:
    """Return a record for each level and method.

    In the order of `LEVELS`, `n` counts systems, distinct outputs, systems averaged over and cases averaged over.
    """
    pairs = MetricRatingPairs(ratings, metric, scores)
    return [
        {"level": level, "method": method, "scores": scores, **record}
        for level in levels
        for method, record in zip(METHODS, _FUNCTION_BY_LEVEL[level](pairs), strict=True)
    ]


def _correlate_systems(pairs: MetricRatingPairs) -> Iterator[Record]:
    system_count, case_count = len(pairs.get_system_points()[0]), len(pairs.human)
    if system_count < MIN_POINTS:
        return _make_undefined_records(UndefinedReason.FEW_SYSTEMS, system_count)
    values, replicates = bootstrap_statistic(
        lambda weights: correlate_rows(*pairs.score_systems(weights)), case_count, width=len(pairs.ratings.systems) ** 2
    )
    return _make_records(values, replicates, case_count, system_count)


def _correlate_outputs(pairs: MetricRatingPairs) -> Iterator[Record]:
    output_count = int(pairs.distinct.sum())
    if output_count < MIN_POINTS:
        return _make_unscored_records(pairs, output_count)
    return _make_records(*_bootstrap_mean_correlation(pairs, [pairs.distinct]), output_count)


def _correlate_within_systems(pairs: MetricRatingPairs) -> Iterator[Record]:
    systems = np.arange(len(pairs.ratings.systems))
    masks = [mask for system in systems if (mask := pairs.complete & (systems == system)).sum() >= MIN_POINTS]
    varying = [mask for mask in masks if all(np.ptp(values) > 0 for values in pairs.get_output_points(mask))]
    if not varying:
        return _make_undefined_records(UndefinedReason.CONSTANT, 0) if masks else _make_unscored_records(pairs, 0)
    return _make_records(*_bootstrap_mean_correlation(pairs, varying), len(varying))


def _correlate_within_cases(pairs: MetricRatingPairs) -> Iterator[Record]:
    if not pairs.complete.any():
        return _make_unscored_records(pairs, 0)
    if not (pairs.distinct.sum(axis=1) >= 2).any():
        return _make_undefined_records(UndefinedReason.FEW_SYSTEMS, 0)
    by_case = correlate_rows(np.where(pairs.distinct, pairs.automatic, np.nan), pairs.human.round(DECIMALS))
    defined = np.isfinite(by_case.sum(axis=1))
    table, case_count = np.column_stack([np.where(defined[:, None], by_case, 0), defined]), int(defined.sum())

    def average_cases(weights: Floats) -> Floats:
        sums = weights @ table
        return safe_divide(sums[:, :-1], sums[:, -1:])

    return _make_records(*bootstrap_statistic(average_cases, len(table)), case_count, case_count)


def _bootstrap_mean_correlation(pairs: MetricRatingPairs, masks: list[Bools]) -> tuple[Floats, Floats, int]:
    """Return the mean correlation over the output groups in `masks`, its replicates and the number of cases.

    The bootstrap is quadratic in the number of outputs. A large study therefore resamples a random subset of its
    cases, and the replicates' deviations are rescaled to the full sample size.
    """
    cases = np.flatnonzero(np.any(masks, axis=(0, 2)))
    output_count, size = int(np.sum(masks)), len(cases)
    if output_count > MAX_RESAMPLED_OUTPUTS:
        size = max(50, len(cases) * SUBSAMPLE_OUTPUT_COUNT // output_count)
    subset = np.sort(np.random.default_rng(SEED).permutation(cases)[:size])
    x, y = pairs.automatic[subset], pairs.human[subset].round(DECIMALS)
    subset_masks = [mask[subset] for mask in masks if mask[subset].any()]
    statistics = [make_correlation_statistic(x[mask], y[mask], mask.nonzero()[0], len(subset)) for mask in subset_masks]

    def average_groups(weights: Floats) -> Floats:
        by_group = np.array([statistic(weights) for statistic in statistics])
        return safe_divide(np.nansum(by_group, axis=0), np.isfinite(by_group).sum(axis=0))

    value, replicates = bootstrap_statistic(average_groups, len(subset), width=x.size)
    if len(subset) == len(cases):
        return value, replicates, len(cases)
    exact = np.mean([correlate_sample(*pairs.get_output_points(mask)) for mask in masks], axis=0)
    return exact, np.clip(exact + (replicates - value) * np.sqrt(len(subset) / len(cases)), -1, 1), len(cases)


def _find_first_occurrences(ratings: Ratings, mask: Bools) -> Bools:
    """Return `mask` without the outputs whose text repeats an earlier masked output of the same case."""
    case, system = np.nonzero(mask)
    _, first = np.unique(case * mask.shape[1] + ratings.original[case, system], return_index=True)
    is_first = np.zeros_like(mask)
    is_first[case[first], system[first]] = True
    return is_first


def _make_records(values: Floats, replicates: Floats, case_count: int, n: int) -> Iterator[Record]:
    for value, column in zip(values, replicates.T, strict=True):
        low, high = compute_percentile_interval(value, column, case_count)
        reason = UndefinedReason.FEW_CASES if np.isfinite(value) else UndefinedReason.CONSTANT
        yield {**make_record(reason, value=value, low=low, high=high), "n": n}


def _make_unscored_records(pairs: MetricRatingPairs, n: int) -> Iterator[Record]:
    is_system_level = np.isfinite(pairs.metric.system_scores).any() and not pairs.metric.counts.any()
    return _make_undefined_records(UndefinedReason.BY_SYSTEM_ONLY if is_system_level else UndefinedReason.FEW_CASES, n)


def _make_undefined_records(reason: UndefinedReason, n: int) -> Iterator[Record]:
    return ({**make_record(reason, value=np.nan, low=np.nan, high=np.nan), "n": n} for _ in METHODS)


_FUNCTION_BY_LEVEL = {
    "system": _correlate_systems,
    "output": _correlate_outputs,
    "within_system": _correlate_within_systems,
    "within_case": _correlate_within_cases,
}
