import tracemalloc

import krippendorff
import numpy as np
import pytest
from statsmodels.stats import inter_rater

from modelzoo.stats.agreement import agreement
from modelzoo.stats.ratings import Ratings
from modelzoo.stats.resampling import bootstrap_statistic

_ = np.nan
# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011), the example with four raters.
KRIPPENDORFF = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
        [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
    ]
)
# Shrout and Fleiss, "Intraclass correlations" (1979), Table 2.
SHROUT_FLEISS = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])


def compute_agreement(ratings, field="value", raters="all"):
    return {record["statistic"]: record[field] for record in agreement(ratings) if record["raters"] == raters}


@pytest.mark.parametrize("seed", range(3))
def test_alpha_matches_krippendorffs_example_in_any_order(make_ratings, seed):
    rng = np.random.default_rng(seed)
    alphas = compute_agreement(make_ratings(rng.permutation(rng.permutation(KRIPPENDORFF).T)[:, None]))
    assert [round(alphas[f"alpha_{level}"], 3) for level in ("nominal", "ordinal", "interval")] == [0.743, 0.815, 0.849]


def test_icc_matches_shrout_and_fleiss_example(make_ratings):
    icc = compute_agreement(make_ratings(SHROUT_FLEISS[:, None]))
    published = {"icc1": 0.17, "icc2": 0.29, "icc3": 0.71, "icc1k": 0.44, "icc2k": 0.62, "icc3k": 0.91}
    assert {name: round(icc[name], 2) for name in published} == published


def test_kappas_match_statsmodels(make_ratings, values):
    units = values.reshape(-1, 3)
    fleiss = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(units)[0])
    assert compute_agreement(make_ratings(values))["fleiss_kappa"] == pytest.approx(fleiss)
    cohen = inter_rater.cohens_kappa(inter_rater.to_table(units[:, [0, 2]])[0], wt="quadratic").kappa
    assert compute_agreement(make_ratings(values), raters="r0|r2")["cohen_kappa_quadratic"] == pytest.approx(cohen)


def test_interval_matches_a_bootstrap_over_cases(make_ratings, values):
    values = values[:12]
    values[::3, :, 1] = np.nan

    def compute_alphas(weights):
        samples = (np.repeat(values, row.astype(int), axis=0).reshape(-1, 3).T for row in weights)
        return np.array([krippendorff.alpha(sample, level_of_measurement="ordinal") for sample in samples])

    value, replicates = bootstrap_statistic(compute_alphas, len(values))
    actual = [compute_agreement(make_ratings(values), field)["alpha_ordinal"] for field in ("value", "low", "high")]
    assert actual == pytest.approx([value, *np.quantile(replicates, [0.025, 0.975])])


def test_duplicate_text_counts_once(make_ratings, values):
    texts = {(f"c{case:04}", system): "same" for case in range(40) for system in ("s1", "s2")}
    assert agreement(make_ratings(values[:, [0, 1, 1]], texts=texts)) == agreement(make_ratings(values[:, :2]))


def test_single_disagreement_gives_zero_alpha_and_high_raw_agreement(make_ratings):
    values = np.full((20, 1, 3), 5)
    values[0, 0, 0] = 4
    statistics = compute_agreement(make_ratings(values))
    assert (statistics["alpha_ordinal"], statistics["raw_agreement"]) == pytest.approx((0, 58 / 60))


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([[[1]], [[2]]], "too few raters"),
        ([[[1, _]], [[_, 2]]], "no output has two raters"),
        ([[[0.1, 0.1, 0.1]]] * 9, "the values do not vary"),
    ],
)
def test_insufficient_data_is_undefined_with_a_reason(make_ratings, values, reason):
    records = [record for record in agreement(make_ratings(values)) if record["statistic"] != "raw_agreement"]
    assert {(record["value"], record["reason"]) for record in records} == {(None, reason)}


def test_memory_is_bounded_with_5000_distinct_values():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2500, 1)) + rng.normal(size=(2500, 2))
    ratings = Ratings.from_rows((str(n), "s", str(rater), value) for (n, rater), value in np.ndenumerate(scores))
    tracemalloc.start()
    alpha = compute_agreement(ratings)["alpha_interval"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert alpha == pytest.approx(1 - np.mean(np.diff(scores) ** 2) / (2 * scores.var(ddof=1)))
