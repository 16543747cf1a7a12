"""Measure the error rates of the report's tests and intervals, by a seeded simulation of the paper's design.

100 cases, 6 systems and 3 raters, fully crossed. A rating is a latent quality, discretized to a 1-5 scale or to
yes/no. The quality is the sum of normally distributed case, output, rater and rater-by-system effects, and noise.
Each scope is tested under its own null hypothesis:

- these raters: each system's offset is solved so that its expected rating from these three raters is the same;
- any raters: the systems are identical, and each study samples new raters with their own rater-by-system effects.

Power is the fraction of pairs detected when the systems' expected ratings are evenly spaced. The baselines are a
Holm-corrected paired t-test on case means, and an uncorrected t-test on all ratings.
"""

import argparse
import json
from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize, special, stats

from modelzoo.arrays import Floats
from modelzoo.stats import human
from modelzoo.stats.inference import ALPHA, adjust_holm, is_significant
from modelzoo.stats.ratings import Ratings

CASE_COUNT, SYSTEM_COUNT, RATER_COUNT = 100, 6, 3
CASE_STD, OUTPUT_STD, RATER_STD, INTERACTION_STD, NOISE_STD = 0.5, 0.6, 0.3, 0.2, 0.6
SCALES = {"1-5": (1, [-2.0, -1.2, -0.4, 0.5]), "yes/no": (0, [-0.3])}  # (minimum value, thresholds)
SYSTEM_A, SYSTEM_B = np.triu_indices(SYSTEM_COUNT, 1)  # the two systems of each pair


class SimulatedPanel:
    """A random sample of raters who use one scale."""

    def __init__(self, scale: str, rng: np.random.Generator) -> None:
        self.minimum, self.thresholds = SCALES[scale]
        self.rng = rng
        rater_effects = rng.normal(0, RATER_STD, RATER_COUNT)
        self.effects = rater_effects + rng.normal(0, INTERACTION_STD, (SYSTEM_COUNT, RATER_COUNT))

    def compute_expected_ratings(self, offsets: Floats) -> Floats:
        margins = (offsets[:, None] + self.effects)[..., None] - self.thresholds
        std = np.linalg.norm([CASE_STD, OUTPUT_STD, NOISE_STD])
        means: Floats = special.ndtr(margins / std).sum(axis=2).mean(axis=1)
        return self.minimum + means

    def find_offsets(self, means: Floats) -> Floats:
        """Return the systems' quality offsets at which their expected ratings equal `means`."""

        def compute_residuals(offsets: Any) -> Any:
            return self.compute_expected_ratings(offsets) - means

        return np.asarray(optimize.newton(compute_residuals, np.zeros(SYSTEM_COUNT)))

    def sample_ratings(self, offsets: Floats) -> tuple[Floats, Ratings]:
        std_by_shape = {
            (CASE_COUNT, 1, 1): CASE_STD,
            (CASE_COUNT, SYSTEM_COUNT, 1): OUTPUT_STD,
            (CASE_COUNT, SYSTEM_COUNT, RATER_COUNT): NOISE_STD,
        }
        random_effects = sum(self.rng.normal(0, std, shape) for shape, std in std_by_shape.items())
        quality = offsets[:, None] + self.effects + random_effects
        values = self.minimum + np.digitize(quality, self.thresholds).astype(float)  # (case, system, rater)
        labels = product(*(map(str, range(size)) for size in values.shape))
        rows = [(*label, value) for label, value in zip(labels, values.ravel().tolist(), strict=True)]
        scale = self.minimum, self.minimum + len(self.thresholds)
        return values, Ratings.from_rows(rows, scale)  # type: ignore[arg-type]


def run_null_trial(panel: SimulatedPanel, scope: str, mean: float) -> dict[str, float]:
    has_fixed_raters = scope == human.THESE_RATERS
    offsets = panel.find_offsets(np.full(SYSTEM_COUNT, mean)) if has_fixed_raters else np.zeros(SYSTEM_COUNT)
    values, ratings = panel.sample_ratings(offsets)
    tests = [test for test in human.comparisons(ratings) if test["scope"] == scope]
    pooled = values.transpose(1, 0, 2).reshape(SYSTEM_COUNT, -1)
    outcomes = {
        f"{scope}: any false finding": any(map(is_significant, tests)),
        f"{scope}: differences covered": np.mean([test["low"] <= 0 <= test["high"] for test in tests]),
        f"{scope}: any false finding by t-test on all ratings": (
            stats.ttest_ind(pooled[SYSTEM_A], pooled[SYSTEM_B], axis=1).pvalue.min() < ALPHA
        ),
    }
    if has_fixed_raters:
        covered = [record["low"] <= mean <= record["high"] for record in human.means(ratings)]
        outcomes[f"{scope}: means covered"] = np.mean(covered)
    return outcomes


def run_power_trial(panel: SimulatedPanel, mean: float) -> dict[str, float]:
    half_range = 0.1 * len(panel.thresholds) ** 0.7  # so that about a third of the pairs are detected on either scale
    values, ratings = panel.sample_ratings(panel.find_offsets(mean + np.linspace(-1, 1, SYSTEM_COUNT) * half_range))
    by_case, tests = values.mean(axis=2), human.comparisons(ratings)
    detections = {
        f"{scope}: power": [is_significant(test) for test in tests if test["scope"] == scope] for scope in human.SCOPES
    }
    baseline_p = stats.ttest_rel(by_case[:, SYSTEM_A], by_case[:, SYSTEM_B]).pvalue
    detections["paired t-test with Holm: power"] = list(adjust_holm(baseline_p) < ALPHA)
    return {name: float(np.mean(detected)) for name, detected in detections.items()}


def simulate_studies(scale: str, study_count: int, seed: int = 1) -> dict[str, float]:
    """Return the mean of each outcome over `study_count` studies, as a percentage."""
    rng, outcomes = np.random.default_rng(seed), defaultdict(list)
    mean = {"1-5": 3.8, "yes/no": 0.62}[scale]
    for _ in range(study_count):
        trials = [run_null_trial(SimulatedPanel(scale, rng), scope, mean) for scope in human.SCOPES]
        for trial in [*trials, run_power_trial(SimulatedPanel(scale, rng), mean)]:
            for name, outcome in trial.items():
                outcomes[name].append(outcome)
    return {name: round(100 * float(np.mean(values)), 1) for name, values in outcomes.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=2000)
    study_count = parser.parse_args().studies
    print(json.dumps({scale: simulate_studies(scale, study_count) for scale in SCALES}, indent=1))
