import numpy as np
import pytest

from modelzoo.stats.ratings import Ratings


@pytest.fixture
def make_ratings():
    """A factory of `Ratings` from a (case, system, rater) array, in which NaN marks a missing rating."""

    def build_ratings(values, **options):
        values = np.asarray(values, float)
        rows = [(f"c{c:04}", f"s{s}", f"r{r}", values[c, s, r]) for c, s, r in np.argwhere(np.isfinite(values))]
        return Ratings.from_rows(rows, **options)

    return build_ratings


@pytest.fixture
def values():
    """Rating values from 1 to 5 for 40 cases, 5 systems of increasing quality and 3 raters."""
    rng = np.random.default_rng(0)
    quality = np.linspace(2.4, 3.8, 5)[:, None] + rng.normal(0, 0.8, (40, 5, 1)) + rng.normal(0, 0.3, (5, 3))
    return np.clip(quality + rng.normal(0, 0.6, (40, 5, 3)), 1, 5).round()
