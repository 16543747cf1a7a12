"""Inter-rater agreement on outputs. A text that several systems share counts once; intervals resample cases."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from modelzoo.arrays import Floats, Ints, safe_divide, sum_by_group
from modelzoo.stats.ratings import Ratings
from modelzoo.stats.records import Record, UndefinedReason, make_record
from modelzoo.stats.resampling import Statistic, bootstrap_statistic, compute_percentile_interval

ALL_RATERS = "all"
MAX_RATER_PAIRS = 200  # Cohen's kappa is reported for the pairs that share the most outputs
COINCIDENCE_STATISTICS = ["alpha_nominal", "alpha_ordinal", "alpha_interval", "fleiss_kappa", "raw_agreement"]
ONE_WAY_ICCS = ["icc1", "icc1k"]
TWO_WAY_ICCS = ["icc2", "icc2k", "icc3", "icc3k"]
COHEN_KAPPA = "cohen_kappa_quadratic"


def agreement(ratings: Ratings) -> list[Record]:
    """Return Krippendorff's alphas, Fleiss' kappa, raw agreement, Shrout and Fleiss's ICCs and pairwise Cohen's kappa.

    `n` is the number of outputs used: those with at least two raters, or with every rater for ICC2 and ICC3.
    """
    ratings = ratings.distinct
    rater_count = len(np.unique(ratings.rater))
    paired = _MultiRatedOutputs(ratings, min_raters=2)
    crossed = _MultiRatedOutputs(ratings, min_raters=max(2, rater_count))
    if rater_count < 2 or not paired.count:
        reason = UndefinedReason.FEW_RATERS if rater_count < 2 else UndefinedReason.NO_OVERLAP
        return _make_undefined_records(COINCIDENCE_STATISTICS + ONE_WAY_ICCS + TWO_WAY_ICCS, reason)
    matrix = _CoincidenceMatrix(paired)
    records = [
        *_bootstrap_records(
            COINCIDENCE_STATISTICS, matrix.compute_statistics, paired.case_count, paired.count, width=matrix.width
        ),
        *_bootstrap_records(ONE_WAY_ICCS, _make_one_way_icc(paired), paired.case_count, paired.count),
    ]
    if crossed.count > 1:
        two_way_icc = _make_two_way_icc(crossed, rater_count)
        records += _bootstrap_records(TWO_WAY_ICCS, two_way_icc, crossed.case_count, crossed.count)
    else:
        records += _make_undefined_records(TWO_WAY_ICCS, UndefinedReason.NOT_CROSSED)
    return [*records, *_compute_pairwise_kappas(paired, ratings.raters)]


def compute_rating_ranges(ratings: Ratings, raters: str = ALL_RATERS) -> Floats:
    """Return each output's highest rating minus its lowest, with shape (case, system).

    `raters` is `ALL_RATERS` or names joined by "|". The range is NaN if fewer than two of them rated the output.
    """
    mask = np.array([raters == ALL_RATERS or name in raters.split("|") for name in ratings.raters])[ratings.rater]
    counts = ratings.sum_by_output(mask=mask)
    lowest, highest = np.full(counts.size, np.inf), np.full(counts.size, -np.inf)
    np.minimum.at(lowest, ratings.output[mask], ratings.value[mask])
    np.maximum.at(highest, ratings.output[mask], ratings.value[mask])
    ranges: Floats = np.where(counts > 1, (highest - lowest).reshape(counts.shape), np.nan)
    return ranges


class _MultiRatedOutputs:
    """The ratings of the outputs that have at least `min_raters` raters, with outputs and cases reindexed from 0."""

    def __init__(self, ratings: Ratings, min_raters: int) -> None:
        mask = np.bincount(ratings.output)[ratings.output] >= min_raters
        self.rater, self.value = ratings.rater[mask], ratings.value[mask]
        cases, self.case = np.unique(ratings.case[mask], return_inverse=True)
        _, self.output, sizes = np.unique(ratings.output[mask], return_inverse=True, return_counts=True)
        self.case_count, self.count = len(cases), len(sizes)
        self.size = sizes[self.output].astype(float)  # for each rating, the number of ratings of its output

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The row indices of every pair of ratings of one output. An output's ratings are adjacent, sorted by rater."""
        rows, first, second = np.arange(len(self.output)), [], []
        for offset in range(1, int(self.size.max())):
            rows = rows[rows + offset < len(self.output)]
            rows = rows[self.output[rows] == self.output[rows + offset]]
            first.append(rows)
            second.append(rows + offset)
        return np.concatenate(first), np.concatenate(second)

    def compute_anova_sums(self) -> Floats:
        """Return, by case, the sums of outputs, ratings, squared sizes, values, squared values and squared means."""
        value = self.value - self.value[0]  # so that constant values give sums of exactly 0
        mean = np.bincount(self.output, value)[self.output] / self.size
        columns = 1 / self.size, np.ones(len(value)), self.size, value, value**2, mean**2
        return sum_by_group(self.case, self.case_count, *columns)


class _CoincidenceMatrix:
    """Krippendorff's coincidences by case. Only observed value pairs are stored, so thousands of values fit."""

    def __init__(self, outputs: _MultiRatedOutputs) -> None:
        self.values, index = np.unique(outputs.value, return_inverse=True)
        first, second = outputs.pairs
        value_pairs, pair_index = np.unique(index[first] * len(self.values) + index[second], return_inverse=True)
        self.rows, self.columns = np.divmod(value_pairs, len(self.values))
        size = outputs.size[first]
        self.coincidences = csr_array((2 / (size - 1), (outputs.case[first], pair_index)))
        self.marginals = csr_array((np.ones(len(index)), (outputs.case, index)))
        matches = (index[first] == index[second]) * 2 / (size * (size - 1))
        self.match_sums = sum_by_group(outputs.case[first], outputs.case_count, matches, 2 / (size * (size - 1)))
        self.width = len(value_pairs)

    def compute_statistics(self, weights: Floats) -> Floats:
        """Return `COINCIDENCE_STATISTICS` for each row of case `weights`."""
        coincidences = np.asarray(weights @ self.coincidences)  # (resample, value pair)
        marginals = np.asarray(weights @ self.marginals)  # (resample, value)
        n, sum_squares = marginals.sum(axis=1), (marginals**2).sum(axis=1)
        mid_ranks = np.cumsum(marginals, axis=1) - marginals / 2
        nominal = safe_divide((n - 1) * (coincidences @ (self.rows != self.columns)), n**2 - sum_squares)
        ordinal = self._compute_disagreement(coincidences, marginals, mid_ranks)
        interval = self._compute_disagreement(coincidences, marginals, np.broadcast_to(self.values, marginals.shape))
        raw, chance = safe_divide(*(weights @ self.match_sums).T), sum_squares / n**2
        return np.stack([1 - nominal, 1 - ordinal, 1 - interval, safe_divide(raw - chance, 1 - chance), raw], axis=1)

    def _compute_disagreement(self, coincidences: Floats, marginals: Floats, positions: Floats) -> Floats:
        """Return observed over expected disagreement, measured by the squared distance between `positions`."""
        n = marginals.sum(axis=1)
        centered = positions - (marginals * positions).sum(axis=1, keepdims=True) / n[:, None]
        expected = np.where((marginals > 0).sum(axis=1) > 1, 2 * n * (marginals * centered**2).sum(axis=1), 0)
        observed = (coincidences * (positions[:, self.rows] - positions[:, self.columns]) ** 2).sum(axis=1)
        return safe_divide((n - 1) * observed, expected)


def _make_one_way_icc(outputs: _MultiRatedOutputs) -> Statistic:
    """Return the statistic for ICC1, which allows each output different raters and a different number of them."""
    table = outputs.compute_anova_sums()

    def compute_iccs(weights: Floats) -> Floats:
        output_count, n, squared_sizes, total, squares, squared_means = (weights @ table).T
        output_count = output_count.round()
        between = safe_divide(squared_means - total**2 / n, output_count - 1)
        within = safe_divide(squares - squared_means, n - output_count)
        k = safe_divide(n - squared_sizes / n, output_count - 1)
        single = safe_divide(between - within, between + (k - 1) * within)
        return np.stack([single, _compute_icc(between, within, between)], axis=1)

    return compute_iccs


def _make_two_way_icc(outputs: _MultiRatedOutputs, k: int) -> Statistic:
    """Return the statistic for ICC2 and ICC3, on outputs that all `k` raters rated."""
    table = outputs.compute_anova_sums()
    by_rater = csr_array((outputs.value - outputs.value[0], (outputs.case, outputs.rater)))

    def compute_iccs(weights: Floats) -> Floats:
        _, n, _, total, squares, squared_means = (weights @ table).T
        output_count = n / k
        rater_squares = ((weights @ by_rater) ** 2).sum(axis=1) / output_count - total**2 / n
        between = safe_divide(squared_means - total**2 / n, output_count - 1)
        error = safe_divide(squares - squared_means - rater_squares, (output_count - 1) * (k - 1))
        bias = (rater_squares / (k - 1) - error) / output_count
        denominators = [between + (k - 1) * error + k * bias, between + bias, between + (k - 1) * error, between]
        return np.stack([_compute_icc(between, error, denominator) for denominator in denominators], axis=1)

    return compute_iccs


def _compute_icc(between: Floats, error: Floats, denominator: Floats) -> Floats:
    return safe_divide(between - error, np.where(denominator > 1e-12 * error, denominator, 0))


def _compute_pairwise_kappas(outputs: _MultiRatedOutputs, rater_names: list[str]) -> Iterator[Record]:
    first, second = outputs.pairs
    pair_ids = outputs.rater[first] * len(rater_names) + outputs.rater[second]
    unique_ids, shared_counts = np.unique(pair_ids, return_counts=True)
    for pair_id in np.sort(unique_ids[np.argsort(-shared_counts, kind="stable")[:MAX_RATER_PAIRS]]):
        rows = np.flatnonzero(pair_ids == pair_id)
        cases, case = np.unique(outputs.case[first[rows]], return_inverse=True)
        statistic = _make_cohen_kappa(outputs.value[first[rows]], outputs.value[second[rows]], case, len(cases))
        raters = "|".join(rater_names[rater] for rater in divmod(pair_id, len(rater_names)))
        yield from _bootstrap_records([COHEN_KAPPA], statistic, len(cases), len(rows), raters)


def _make_cohen_kappa(x: Floats, y: Floats, case: Ints, case_count: int) -> Statistic:
    """Return the statistic for quadratic-weighted kappa, which equals unweighted kappa on a binary scale."""
    x, y = x - x[0], y - x[0]
    table = sum_by_group(case, case_count, np.ones(len(x)), x, y, x**2 + y**2, (x - y) ** 2)

    def compute_kappa(weights: Floats) -> Floats:
        n, sum_x, sum_y, squares, observed = (weights @ table).T
        return 1 - safe_divide(observed, (squares - 2 * sum_x * sum_y / n).round(10))[:, None]

    return compute_kappa


def _bootstrap_records(
    names: list[str], statistic: Statistic, case_count: int, output_count: int, raters: str = ALL_RATERS, width: int = 0
) -> Iterator[Record]:
    values, replicates = bootstrap_statistic(statistic, case_count, width=width)
    for name, value, column in zip(names, values, replicates.T, strict=True):
        low, high = compute_percentile_interval(value, column, case_count)
        reason = UndefinedReason.FEW_CASES if np.isfinite(value) or output_count < 2 else UndefinedReason.CONSTANT
        estimate = make_record(reason, value=value, low=low, high=high)
        yield {"statistic": name, "raters": raters, **estimate, "n": output_count}


def _make_undefined_records(names: list[str], reason: UndefinedReason) -> list[Record]:
    estimate = make_record(reason, value=np.nan, low=np.nan, high=np.nan)
    return [{"statistic": name, "raters": ALL_RATERS, **estimate, "n": 0} for name in names]
