import numpy as np
import pytest
from nlpstats.correlations import correlate, williams_test
from scipy import stats

from modelzoo.stats import correlation
from modelzoo.stats.coefficients import METHODS, make_correlation_statistic
from modelzoo.stats.correlation import MetricScores, compute_correlations
from modelzoo.stats.meta_evaluation import compare_metrics, leave_one_system_out

SCIPY_FUNCTIONS = stats.pearsonr, stats.spearmanr, stats.kendalltau


def make_metric_scores(ratings, table):
    return MetricScores.from_values(ratings, {(f"c{c:04}", f"s{s}"): value for (c, s), value in np.ndenumerate(table)})


def correlate_at_level(level, ratings, table, field="value"):
    return [
        record[field] for record in compute_correlations(ratings, make_metric_scores(ratings, table), levels=[level])
    ]


def make_noisy_metric(values, noise, seed=1):
    return (values.mean(axis=2) + np.random.default_rng(seed).normal(0, noise, values.shape[:2])).round(1)


@pytest.mark.parametrize(
    ("level", "nlpstats_level"), [("system", "system"), ("output", "global"), ("within_case", "input")]
)
def test_levels_match_nlpstats(make_ratings, values, level, nlpstats_level):
    metric = make_noisy_metric(values, 2)
    expected = [correlate(metric.T, values.mean(axis=2).T, nlpstats_level, method) for method in METHODS]
    assert correlate_at_level(level, make_ratings(values), metric) == pytest.approx(expected)


def test_within_system_is_the_mean_over_systems(make_ratings, values):
    metric = make_noisy_metric(values, 1)
    expected = [correlate(metric, values.mean(axis=2), "input", method) for method in METHODS]
    assert correlate_at_level("within_system", make_ratings(values), metric) == pytest.approx(expected)


def test_weighted_statistic_matches_a_materialized_resample():
    rng = np.random.default_rng(0)
    x, y, case = rng.integers(6, size=60) / 10, rng.integers(4, size=60) / 3, np.sort(rng.integers(15, size=60))
    weights = rng.integers(3, size=(5, 16))
    for row, actual in zip(weights, make_correlation_statistic(x, y, case, 16)(weights.astype(float)), strict=True):
        assert actual == pytest.approx(
            [test(x.repeat(row[case]), y.repeat(row[case])).statistic for test in SCIPY_FUNCTIONS]
        )


def test_subsampling_gives_exact_values_and_a_similar_interval(make_ratings, values, monkeypatch):
    values = np.tile(values, (8, 1, 1))
    ratings, metric = make_ratings(values), make_noisy_metric(values, 1)
    expected = {field: correlate_at_level("output", ratings, metric, field) for field in ("value", "low", "high")}
    monkeypatch.setattr(correlation, "MAX_RESAMPLED_OUTPUTS", 600)
    monkeypatch.setattr(correlation, "SUBSAMPLE_OUTPUT_COUNT", 600)
    for field, tolerance in [("value", 1e-9), ("low", 0.006), ("high", 0.006)]:
        assert correlate_at_level("output", ratings, metric, field) == pytest.approx(expected[field], abs=tolerance)


def test_unrated_and_unscored_outputs_are_ignored(make_ratings, values):
    metric = make_noisy_metric(values, 1).round()
    with_gaps, unscored = values.copy(), metric.copy()
    with_gaps[30:35], unscored[35:] = np.nan, np.nan
    expected = [test(metric[:30].ravel(), values[:30].mean(axis=2).ravel()).statistic for test in SCIPY_FUNCTIONS]
    assert correlate_at_level("output", make_ratings(with_gaps), unscored) == pytest.approx(expected)
    assert correlate_at_level("output", make_ratings(with_gaps), unscored, "n") == [150] * 3


def test_duplicate_text_counts_once_at_the_output_level(make_ratings, values):
    texts = {(f"c{case:04}", system): "same" for case in range(40) for system in ("s1", "s2")}
    metric = make_noisy_metric(values, 1)
    expected = correlate_at_level("output", make_ratings(values[:, :2]), metric[:, :2])
    assert (
        correlate_at_level("output", make_ratings(values[:, [0, 1, 1]], texts=texts), metric[:, [0, 1, 1]]) == expected
    )


def test_constant_metric_is_undefined_at_every_level(make_ratings, values):
    ratings = make_ratings(values)
    records = compute_correlations(ratings, make_metric_scores(ratings, np.full((40, 5), 0.1)))
    assert {(record["value"], record["reason"]) for record in records} == {(None, "the values do not vary")}


def test_papers_correlation_depends_on_one_system():
    systems = ["BM25", "BM25+charge", "MOSES+", "NN-S2S", "RAS", "Ours"]  # Ye et al. (2018), Table 2
    bleu, adopted = np.array([40.1, 42.8, 6.2, 38.4, 44.1, 45.8]), np.array([0.47, 0.50, 0, 0.62, 0.64, 0.70])
    records = {record["without"]: record for record in leave_one_system_out(systems, bleu, adopted)}
    expected = stats.pearsonr(np.delete(bleu, 2), np.delete(adopted, 2))
    assert records[None]["value"] == pytest.approx(0.95, abs=0.01)
    assert (records["MOSES+"]["value"], records["MOSES+"]["p"]) == pytest.approx((expected.statistic, expected.pvalue))
    assert records["MOSES+"]["p"] > 0.3


def test_better_metric_differs_significantly_and_a_negated_copy_does_not(make_ratings, values):
    ratings, good, poor = make_ratings(values), make_noisy_metric(values, 0.3), make_noisy_metric(values, 2, seed=2)
    metrics = {
        "good": make_metric_scores(ratings, good),
        "inverted": make_metric_scores(ratings, -good),
        "poor": make_metric_scores(ratings, poor),
    }
    tests = {(t["level"], t["a"], t["b"]): t for t in compare_metrics(ratings, metrics)}
    assert tests["output", "good", "inverted"]["p"] == tests["system", "good", "inverted"]["p"] == 1
    assert tests["output", "inverted", "poor"]["low"] > 0
    expected = williams_test(good.T, poor.T, values.mean(axis=2).T, "system", "pearson")
    assert tests["system", "good", "poor"]["p"] == pytest.approx(expected.pvalue)
