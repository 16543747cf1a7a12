"""Statistics of scores that were computed outside CourtView."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from modelzoo.metrics import METRICS
from modelzoo.stats import human
from modelzoo.stats.automatic import ComparisonResults
from modelzoo.stats.ratings import Ratings
from modelzoo.stats.records import UndefinedReason

ScoreValues = dict[tuple[str | None, str], float]  # by (case, system); None for a whole system's score


def group_by_metric(scores: Iterable[tuple[str, str, str, float]]) -> dict[str, ScoreValues]:
    """Group rows of (item, system, metric, value)."""
    values: dict[str, ScoreValues] = defaultdict(dict)
    for item, system, metric, value in scores:
        values[metric][item or None, system] = value
    return dict(sorted(values.items()))


def disambiguate_metric(metric: str) -> str:
    """Add a suffix if `metric` has the name of a built-in metric, whose signature it does not share."""
    is_built_in = metric in METRICS or any(metric == built_in.title for built_in in METRICS.values())
    return f"{metric} (outside)" if is_built_in else metric


def compare_systems(
    metric: str, values: ScoreValues, systems: Collection[str], cases: Iterable[str]
) -> ComparisonResults:
    """Return each system's mean over those of `cases` that it has, and paired t-tests on each pair's shared cases.

    A system-level score gets no interval and no test.
    """
    ratings = Ratings.from_rows(
        (case, system, metric, values[case, system]) for case in cases for system in systems if (case, system) in values
    )
    scores = {
        mean["system"]: {"value": mean["mean"]} | {field: mean[field] for field in ("low", "high", "reason", "n")}
        for mean in human.means(ratings)
    }
    for system in systems:
        if system not in scores and (None, system) in values:
            scores[system] = {"value": values[None, system], "low": None, "high": None, "n": None}
            scores[system]["reason"] = UndefinedReason.BY_SYSTEM_ONLY.value
    tests = [test for test in human.comparisons(ratings) if test.pop("scope") == human.THESE_RATERS]
    return ComparisonResults(
        [{"metric": metric, "system": system, **score} for system, score in scores.items()],
        [{"metric": metric, **test} for test in tests],
    )
