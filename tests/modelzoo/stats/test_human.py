import json
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.proportion import proportion_confint

from benchmarks.calibration import SCALES, simulate_studies
from modelzoo.errors import InputError
from modelzoo.stats import human, power
from modelzoo.stats.agreement import agreement
from modelzoo.stats.correlation import MetricScores, compute_correlations
from modelzoo.stats.meta_evaluation import compare_metrics
from modelzoo.stats.ratings import Ratings


def compare_in_scope(ratings, scope):
    return [test for test in human.comparisons(ratings) if test["scope"] == scope]


def test_mean_is_over_raters_then_cases_and_z_is_within_rater():
    rows = [("1", "s", "ann", 1), ("1", "s", "bo", 4), ("2", "s", "ann", 5), ("3", "s", "ann", 3), ("3", "s", "bo", 4)]
    (mean,) = human.means(Ratings.from_rows(rows))
    z = 2 / np.std([1, 5, 3])
    assert (mean["mean"], mean["z"], mean["n"]) == pytest.approx(((2.5 + 5 + 3.5) / 3, (-z / 2 + z + 0) / 3, 3))


def test_these_raters_matches_the_paired_t_test_on_shared_cases_with_holm(make_ratings, values):
    values[:5, 0] = values[3:9, 1, 0] = np.nan
    table = np.ma.masked_invalid(values).mean(axis=2).filled(np.nan)
    oracle_results = [
        stats.ttest_rel(table[:, a], table[:, b], nan_policy="omit") for a, b in combinations(range(5), 2)
    ]
    tests = compare_in_scope(make_ratings(values), "these_raters")
    assert [t["p_adjusted"] for t in tests] == pytest.approx(
        multipletests([result.pvalue for result in oracle_results], method="holm")[1], abs=1e-8
    )
    for test, expected in zip(tests, oracle_results, strict=True):
        assert (test["low"], test["high"]) == pytest.approx(expected.confidence_interval())


def test_any_raters_clusters_by_case_and_by_rater(make_ratings, values):
    difference = values[:, 0] - values[:, 4]
    by_case, by_rater = stats.sem(difference.mean(axis=1)) ** 2, stats.sem(difference.mean(axis=0)) ** 2
    error = np.sqrt(max(by_case + by_rater - difference.var() / difference.size, by_case, by_rater))
    test = compare_in_scope(make_ratings(values[:, [0, 4]]), "any_raters")[0]
    rater_weight = by_rater / error**2

    def compute_margin(level):
        return error * np.sqrt(np.dot([rater_weight, 1 - rater_weight], stats.t.isf(level / 2, [2, 39]) ** 2))

    assert (compute_margin(test["p"]), compute_margin(0.05)) == pytest.approx(
        (abs(difference.mean()), test["high"] - difference.mean())
    )


def test_bias_of_one_rater_is_significant_only_for_these_raters(make_ratings, values):
    biased = np.stack([values[:, 1], values[:, 1] + [0, 0, 1]], axis=1)
    ratings = make_ratings(biased)
    assert compare_in_scope(ratings, "these_raters")[0]["p"] < 0.001
    assert compare_in_scope(ratings, "any_raters")[0]["p"] > 0.3
    (result,) = human.leave_one_rater_out(ratings)
    assert (result["rater"], result["p_adjusted"], result["smallest"]) == ("r2", 1, -0.5)


@pytest.mark.parametrize(("density", "offset"), [(0.1, 0), (0.6, 0), (0.6, 1e4)])
def test_leave_one_rater_out_matches_recomputation(density, offset):
    rng = np.random.default_rng(1)
    keys = product(map(str, range(40)), "abc", "vwxyz")
    rows = [(*key, offset + rng.integers(5) + (key[1] == "a")) for key in keys if rng.random() < density]
    recomputed = [
        compare_in_scope(Ratings.from_rows(row for row in rows if row[2] != rater), "these_raters") for rater in "vwxyz"
    ]
    for record, *tests in zip(human.leave_one_rater_out(Ratings.from_rows(rows)), *recomputed, strict=True):
        differences, p = ([test[field] for test in tests] for field in ("difference", "p_adjusted"))
        actual = record["smallest"], record["largest"], record["p_adjusted"]
        assert actual == pytest.approx((min(differences), max(differences), max(p)))
        assert p["vwxyz".index(record["rater"])] == max(p)


def test_identical_systems_have_p_1(make_ratings, values):
    assert [test["p"] for test in human.comparisons(make_ratings(values[:, [2, 2]]))] == [1, 1]


def test_three_cases_cannot_be_significant(make_ratings):
    assert compare_in_scope(make_ratings([[[5], [1]]] * 3), "these_raters")[0]["p"] == 0.25


def test_any_raters_is_undefined_with_one_rater_per_system(make_ratings, values):
    values[:, 0, 1:] = values[:, 1, :2] = np.nan
    test = compare_in_scope(make_ratings(values[:, :2]), "any_raters")[0]
    assert (test["p"], test["reason"]) == (None, "too few raters")


def test_zero_rate_has_a_wilson_interval(make_ratings):
    (mean,) = human.means(make_ratings(np.zeros((100, 1, 1)), scale=(0, 1)))
    assert (mean["low"], mean["high"]) == pytest.approx(proportion_confint(0, 100, method="wilson"), abs=0.001)


def test_rank_ranges_overlap_without_a_significant_difference(make_ratings, values):
    ranks = [(mean["rank_best"], mean["rank_worst"]) for mean in human.means(make_ratings(values[:, [0, 4, 4]]))]
    assert ranks == [(3, 3), (1, 2), (1, 2)]


def test_duplicate_rating_raises():
    with pytest.raises(InputError, match="Case 1, system s is rated twice by ann"):
        Ratings.from_rows([("1", "s", "ann", 1), ("2", "s", "ann", 1), ("1", "s", "ann", 2)])


def test_power_analysis_matches_statsmodels(make_ratings, values):
    detectable = power.compute_detectable_difference(100, 1, 6)
    assert TTestPower().power(detectable, 100, 0.05 / 15) == pytest.approx(0.8, abs=0.002)
    expected_cases = TTestPower().solve_power(0.2 / 1.1, alpha=0.05 / 15, power=0.8)
    assert power.compute_required_cases(0.2, 1.1, 6) == pytest.approx(expected_cases, abs=2)
    with_400_cases, with_100_cases = (power.estimate_detectable_difference(n, 3, 6, 1, 5) for n in (400, 100))
    assert with_400_cases < with_100_cases / 2
    assert power.estimate_detectable_difference(100, 3, 1, 1, 5) is None
    for pair in power.estimate_from_pilot(make_ratings(values)):
        assert (pair["more_cases"] > 0) == (pair["difference"] < pair["detectable"])


@settings(max_examples=60)
@given(
    st.dictionaries(
        st.tuples(*map(st.sampled_from, ["abcdefg", "stuv", "xyz"])), st.sampled_from([0, 0.1, 1]), min_size=1
    )
)
@pytest.mark.filterwarnings("error")
def test_results_are_order_independent_and_undefined_values_have_reasons(value_by_key):
    def compute_all_records(rows):
        ratings = Ratings.from_rows(rows)
        metrics = {
            str(n): MetricScores.from_values(ratings, {k[:2]: ord(k[n]) % 3 for k in value_by_key}) for n in (0, 1)
        }
        analyses = human.means, human.comparisons, human.leave_one_rater_out, agreement, power.estimate_from_pilot
        results = [record for analyze in analyses for record in analyze(ratings)]
        return results + compute_correlations(ratings, metrics["1"]) + compare_metrics(ratings, metrics)

    rows = [(*key, value) for key, value in value_by_key.items()]
    records = compute_all_records(rows)
    assert json.dumps(records, allow_nan=False) == json.dumps(compute_all_records(rows[::-1]))
    assert all(bool(r["reason"]) == any(v is None for k, v in r.items() if k != "reason") for r in records)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("study_count", "tolerance"), [(100, 5), pytest.param(2000, 0, marks=pytest.mark.slow)])
def test_simulated_error_rates_are_nominal(scale, study_count, tolerance):
    rates = simulate_studies(scale, study_count)
    assert max(rates["these_raters: any false finding"], rates["any_raters: any false finding"]) <= 6 + tolerance
    for name in ["these_raters: differences covered", "these_raters: means covered"]:
        assert rates[name] == pytest.approx(95, abs=2 + tolerance)
    assert rates["any_raters: differences covered"] >= 93 - tolerance
    assert rates["these_raters: power"] >= rates["paired t-test with Holm: power"] - 3 > 10
    assert rates["these_raters: any false finding by t-test on all ratings"] > 20


def test_constant_rater_has_z_0_despite_rounding_error():
    assert not Ratings.from_rows((str(case), "a", "R1", 73.3) for case in range(3000)).z.any()
