"""Automatic scores with confidence intervals and paired tests, on the cases that all systems share."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from modelzoo.arrays import Floats, safe_divide
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.metrics import METRICS, OVERALL_METRICS, Counts
from modelzoo.metrics.registry import SCORER_BY_METRIC
from modelzoo.stats.inference import EPSILON, compute_bounded_interval, compute_rank_ranges, run_t_tests
from modelzoo.stats.records import Record, UndefinedReason, make_record
from modelzoo.stats.resampling import RESAMPLES, SEED, bootstrap_statistic, compute_standard_error

CountsBySystem = Mapping[str, Sequence[Counts]]  # for each system, one run per seed


class ComparisonResults(NamedTuple):
    scores: list[Record]
    comparisons: list[Record]


class _ResampledScore(NamedTuple):
    """One system's score on one metric. All fields except `by_seed` are means over its seeds."""

    value: float
    replicates: Floats
    by_case: Floats
    by_seed: Floats

    @property
    def case_count(self) -> int:
        """The number of cases for which the metric is defined."""
        return int(np.isfinite(self.by_case).sum())


def compare(
    runs: CountsBySystem, metrics: Sequence[str] = OVERALL_METRICS, resamples: int = RESAMPLES, seed: int = SEED
) -> ComparisonResults:
    """Score each system and test each pair, on the same resamples. The pairs on one metric are one Holm family."""
    results = ComparisonResults([], [])
    for metric, scores in _resample_scores(runs, metrics, resamples, seed).items():
        tests = _test_pairs(metric, scores)
        ranks = compute_rank_ranges(list(scores), tests, METRICS[metric].higher_is_better)
        results.comparisons.extend(tests)
        results.scores.extend(_make_score_record(metric, name, score) | ranks[name] for name, score in scores.items())
    return results


def compute_scores(
    runs: CountsBySystem, metrics: Sequence[str] = OVERALL_METRICS, resamples: int = RESAMPLES, seed: int = SEED
) -> list[Record]:
    """Return the scores and their intervals, without paired tests."""
    return [
        _make_score_record(metric, system, score)
        for metric, scores in _resample_scores(runs, metrics, resamples, seed).items()
        for system, score in scores.items()
    ]


def find_shared_case_ids(runs: CountsBySystem) -> list[str]:
    ids = [set(run.ids) for seeds in runs.values() for run in seeds]
    return sorted(set.intersection(*ids)) if ids else []


def select_cases(runs: CountsBySystem, ids: Sequence[str]) -> CountsBySystem:
    return {system: [run if run.ids == ids else run.take(ids) for run in seeds] for system, seeds in runs.items()}


def average_over_seeds(scores: Floats) -> Floats:
    """Return the mean along the first axis, ignoring seeds whose score is NaN."""
    return safe_divide(np.nansum(scores, axis=0), np.isfinite(scores).sum(axis=0))


def _resample_scores(
    runs: CountsBySystem, metrics: Sequence[str], resamples: int, seed: int
) -> dict[str, dict[str, _ResampledScore]]:
    """Return the scores by metric, then by system."""
    if len({tuple(sorted(run.signatures.items())) for seeds in runs.values() for run in seeds}) > 1:
        raise InputError(
            Message("stats.signature_mismatch", "These scores have different signatures, so they cannot be compared.")
        )
    if not runs or not metrics:
        return {}
    runs = select_cases(runs, find_shared_case_ids(runs))
    blocks = {
        (scorer, width, system): np.stack([run.arrays[scorer][:, :width] for run in seeds])  # (seed, case, column)
        for scorer, width in dict.fromkeys(map(_get_scorer_and_width, metrics))
        for system, seeds in runs.items()
    }
    table = np.hstack([run for block in blocks.values() for run in block])
    offsets = np.cumsum([len(block) * block.shape[2] for block in blocks.values()])[:-1]
    sums = dict(zip(blocks, np.split(_resample_sums(table, resamples, seed), offsets, axis=1), strict=True))

    def score_system(metric: str, system: str) -> _ResampledScore:
        key, score = (*_get_scorer_and_width(metric), system), METRICS[metric].score
        scores = score(sums[key].reshape(1 + resamples, len(runs[system]), -1)).T  # (seed, 1 + resample)
        mean = average_over_seeds(scores) if len(table) else np.full(1 + resamples, np.nan)
        return _ResampledScore(mean[0], mean[1:], average_over_seeds(score(blocks[key].astype(float))), scores[:, 0])

    return {metric: {system: score_system(metric, system) for system in runs} for metric in metrics}


def _resample_sums(table: Floats, resamples: int, seed: int) -> Floats:
    """Return the column sums of all cases, then of each resample, with shape (1 + resample, column)."""
    nonzero = table.any(axis=0)  # many columns count details that no text states
    counts, sums = table.compress(nonzero, axis=1).astype(float), np.zeros((1 + resamples, table.shape[1]))
    sums[:, nonzero] = np.vstack(bootstrap_statistic(lambda weights: weights @ counts, len(table), resamples, seed))
    return sums


def _get_scorer_and_width(metric: str) -> tuple[str, int | None]:
    return SCORER_BY_METRIC[metric].name, METRICS[metric].width


def _make_score_record(metric: str, system: str, score: _ResampledScore) -> Record:
    error = compute_standard_error(score.replicates, score.case_count)
    low, high = compute_bounded_interval(score.value, error, score.case_count, (0, 100))
    reason = UndefinedReason.NOT_STATED if len(score.by_case) and not score.case_count else UndefinedReason.FEW_CASES
    estimate = make_record(reason, value=score.value, low=low, high=high)
    record = {"metric": metric, "system": system, **estimate, "n": score.case_count, "seeds": len(score.by_seed)}
    by_seed = score.by_seed[np.isfinite(score.by_seed)]
    if len(by_seed) > 1 and score.case_count:
        record.update(seed_sd=float(by_seed.std(ddof=1)), seed_min=float(by_seed.min()), seed_max=float(by_seed.max()))
    return record


def _test_pairs(metric: str, scores: Mapping[str, _ResampledScore]) -> list[Record]:
    pairs = list(combinations(scores, 2))
    if not pairs:
        return []
    tests = run_t_tests(*np.array([_estimate_difference(scores[a], scores[b]) for a, b in pairs]).T)
    return [
        {"metric": metric, "a": a, "b": b, **tests.to_record(index, UndefinedReason.FEW_CASES)}
        for index, (a, b) in enumerate(pairs)
    ]


def _estimate_difference(a: _ResampledScore, b: _ResampledScore) -> tuple[float, float, int, int]:
    """Return the arguments of `run_t_tests` for `a` minus `b`."""
    case_count = min(a.case_count, b.case_count)
    differs = (np.abs(a.by_case - b.by_case) > EPSILON) | (np.isnan(a.by_case) != np.isnan(b.by_case))
    error = compute_standard_error(a.replicates - b.replicates, case_count)
    return a.value - b.value, error, case_count - 1, int(differs.sum())
