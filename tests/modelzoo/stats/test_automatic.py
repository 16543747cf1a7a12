import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from modelzoo.errors import InputError
from modelzoo.metrics import Counts
from modelzoo.stats.automatic import compare


def make_counts(seed, case_count=150, mean_quality=0.6, signature="tok:characters"):
    """Return the counts of a simulated run with n-gram precision near `mean_quality`. All runs share references."""
    rng = np.random.default_rng(seed)
    reference_length = np.random.default_rng(0).integers(20, 60, case_count)
    length = reference_length + rng.integers(-8, 8, case_count)
    ngram_counts = length[:, None] - np.arange(4)
    quality = rng.beta(5 * mean_quality, 5 * (1 - mean_quality), case_count)
    bleu = np.column_stack(
        [length, reference_length, rng.binomial(ngram_counts, quality[:, None] ** np.arange(1, 5)), ngram_counts]
    )
    arrays = {"bleu": bleu.astype(float), "rouge": np.column_stack([quality] * 3 + [np.ones(case_count)])}
    return Counts([f"{n:04}" for n in range(case_count)], arrays, dict.fromkeys(arrays, signature))


def test_identical_systems_have_p_1():
    tests = compare({"a": [make_counts(1)], "copy": [make_counts(1)]}, ["bleu", "rougeL"]).comparisons
    assert [(test["difference"], test["p"]) for test in tests] == [(0, 1), (0, 1)]


def test_false_positive_rate_is_about_5_percent():
    trials = [
        compare({"a": [make_counts(n)], "b": [make_counts(n + 1)]}, ["bleu"], 200, seed=n) for n in range(1, 1200, 2)
    ]
    assert np.mean([trial.comparisons[0]["p"] < 0.05 for trial in trials]) == pytest.approx(0.05, abs=0.02)


def test_mean_metric_matches_the_t_test_and_its_interval():
    a, b = make_counts(1), make_counts(2, mean_quality=0.63)
    scores, (test,) = compare({"a": [a], "b": [b]}, ["rougeL"], resamples=20_000)
    x, y = (100 * counts.get_columns("rougeL")[:, 2] for counts in (a, b))
    assert test["p"] == pytest.approx(stats.ttest_rel(x, y).pvalue, rel=0.1)
    assert (scores[0]["low"], scores[0]["high"]) == pytest.approx(
        stats.ttest_1samp(x, 0).confidence_interval(), abs=0.1
    )


def test_many_pairs_can_be_significant_after_correction():
    # With 91 pairs, a p-value counted from 1,000 resamples could not survive the correction.
    runs = {str(n): [make_counts(n, mean_quality=0.2 + n / 20)] for n in range(1, 15)}
    assert min(test["p_adjusted"] for test in compare(runs, ["bleu"]).comparisons) < 0.001


def test_runs_are_compared_on_shared_cases():
    full = make_counts(1)
    subset = full.take(full.ids[:9:-1])
    scores, (test,) = compare({"full": [full], "subset": [subset]}, ["bleu"])
    assert (scores[0]["n"], scores[0]["value"], test["p"]) == (140, pytest.approx(subset.score("bleu")), 1)
    scores, _ = compare({"a": [full.take(full.ids[:5])], "b": [subset]}, ["bleu"])
    assert (scores[0]["value"], scores[0]["reason"]) == (None, "too few cases")


def test_multiple_seeds_give_a_mean_and_a_standard_deviation():
    seeds = [make_counts(1), make_counts(2), make_counts(3)]
    seed_scores = [counts.score("bleu") for counts in seeds]
    (score,) = compare({"a": seeds}, ["bleu"]).scores
    assert (score["value"], score["seed_sd"], score["seeds"]) == pytest.approx(
        (np.mean(seed_scores), np.std(seed_scores, ddof=1), 3)
    )


def test_differing_signatures_cannot_be_compared():
    with pytest.raises(InputError, match="signatures"):
        compare({"a": [make_counts(1)], "b": [make_counts(2, signature="tok:words")]}, ["bleu"])


def test_results_are_reproducible_across_processes_and_the_seed_affects_only_intervals():
    runs = {"a": [make_counts(1)], "b": [make_counts(2)]}
    script = f"exec(open({__file__!r}).read()); print(compare(dict(a=[make_counts(1)], b=[make_counts(2)]), ['bleu']))"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert process.stdout.strip() == str(compare(runs, ["bleu"]))
    first, second = (compare(runs, ["bleu"], seed=seed).scores[0] for seed in (1, 2))
    assert first["value"] == second["value"]
    assert first["low"] != second["low"]
