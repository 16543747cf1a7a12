"""The automatic scores of a study's outputs, on built-in and external metrics."""

from collections.abc import Collection
from functools import cached_property, partial

from annotation.studies.blinding import normalize_candidate
from annotation.studies.external_scores import iter_study_scores
from annotation.studies.models import AssignmentStatus, Study, StudySystem
from cvplatform.reports import external_scores
from cvplatform.reports.cache import CacheVersion, ResultCache, compute_digest
from cvplatform.reports.serialization import COUNTS_BY_SYSTEM
from modelzoo.case import PreparedCase
from modelzoo.metrics import OVERALL_METRICS, Counts, count_systems
from modelzoo.metrics.registry import get_signatures
from modelzoo.monitor import Monitor
from modelzoo.stats.correlation import MetricScores
from modelzoo.stats.ratings import Ratings

MAX_CACHED_CASES = 2000


class StudyMetrics:
    def __init__(self, study: Study, systems: Collection[StudySystem], monitor: Monitor, cache: ResultCache) -> None:
        self.study, self.monitor, self.cache = study, monitor, cache
        self.systems = [system for system in systems if not system.reference]  # a reference always scores 100
        self.latest: tuple[Ratings, dict[str, MetricScores]] | None = None

    def score_outputs(self, ratings: Ratings) -> dict[str, MetricScores]:
        """Return the scores by metric. The last result is reused, since criteria usually share cases and systems."""
        if not self.latest or (self.latest[0].cases, self.latest[0].systems) != (ratings.cases, ratings.systems):
            self.latest = ratings, self._build_scores(ratings)
        return self.latest[1]

    def _build_scores(self, ratings: Ratings) -> dict[str, MetricScores]:
        external = {name: MetricScores.from_values(ratings, values) for name, values in self.external_values.items()}
        if not self.counts:
            return external
        built_in = {name: MetricScores.from_counts(ratings, name, self.counts) for name in OVERALL_METRICS}
        return built_in | {external_scores.disambiguate_metric(name): scores for name, scores in external.items()}

    @cached_property
    def counts(self) -> dict[str, Counts]:
        """Counts by system, from the study's own copies of the texts, which are what was rated and is exported."""
        rated = self.study.assignments.filter(status=AssignmentStatus.DONE).values("item")
        items = self.study.items.filter(pk__in=rated, practice=False).exclude(reference="")
        rows = sorted(items.values_list("key", "charge", "fact", "reference"))
        texts = {
            system.name: dict(sorted(system.candidates.filter(item__in=items).values_list("item__key", "text")))
            for system in self.systems
        }
        texts = {system: by_case for system, by_case in texts.items() if any(by_case.values())}
        compute_counts = partial(_compute_counts, rows, texts, self.monitor)
        if len(rows) > MAX_CACHED_CASES:
            return compute_counts()
        # Keyed by the texts, not by the report's fingerprint, so another rating of the same texts reuses the counts.
        version = CacheVersion("counts", compute_digest(rows, texts, get_signatures()))
        return self.cache.get_or_compute(version, "counts", compute_counts, COUNTS_BY_SYSTEM)

    @cached_property
    def external_values(self) -> dict[str, external_scores.ScoreValues]:
        names = {system.name for system in self.systems}
        return external_scores.group_by_metric(score for score in iter_study_scores(self.study) if score[1] in names)


def _compute_counts(
    rows: list[tuple[str, str, str, str]], texts: dict[str, dict[str, str]], monitor: Monitor
) -> dict[str, Counts]:
    cases = [
        PreparedCase(key, charge, [], [normalize_candidate(reference)], fact) for key, charge, fact, reference in rows
    ]
    normalized = {
        system: {key: normalize_candidate(text) for key, text in by_case.items()} for system, by_case in texts.items()
    }
    return count_systems(cases, normalized, monitor, masked=True)
