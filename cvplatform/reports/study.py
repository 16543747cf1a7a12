"""The statistics of a study report: its ratings, and their correlations with automatic metrics."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from sys import intern
from typing import Any

from django.db.models import Count, Max, Sum
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.runs.models import Run
from annotation.studies import results
from annotation.studies.models import (
    AssignmentPurpose,
    AssignmentStatus,
    Candidate,
    Criterion,
    ErrorCategory,
    Mark,
    Rating,
    Study,
    StudyScore,
)
from cvplatform.reports.base import Report, ReportOptions, cache_with, cached_result, get_schema_digest
from cvplatform.reports.cache import ResultCache, compute_digest
from cvplatform.reports.corpus import MAX_CHARGES, CorpusReport
from cvplatform.reports.serialization import ARRAY, RATINGS
from cvplatform.reports.study_metrics import StudyMetrics
from modelzoo.arrays import Floats
from modelzoo.monitor import SILENT, Monitor
from modelzoo.stats import agreement, correlation, human, meta_evaluation, power
from modelzoo.stats.ratings import Ratings
from modelzoo.stats.records import Record


class StudyReport(Report):
    """A `criterion` parameter is the name of a criterion."""

    cache_namespace = "study"

    def __init__(
        self,
        study: Study,
        options: ReportOptions | None = None,
        monitor: Monitor = SILENT,
        cache: ResultCache | None = None,
    ) -> None:
        super().__init__(study.name, replace(options or ReportOptions(), systems=()), monitor, cache)
        self.study = study
        self.systems = {system.name: system for system in study.systems.select_related("run__configuration")}
        runs = {name: [system.run] for name, system in self.systems.items() if system.run}
        self.automatic = (
            CorpusReport(study.corpus, self.options, monitor, self.cache, runs) if study.corpus and runs else None
        )
        self.metrics = StudyMetrics(study, self.systems.values(), monitor, self.cache)

    @cached_property
    def url(self) -> str:
        return reverse("reports:study", args=[self.study.pk])

    @cached_property
    def fingerprint(self) -> str:
        """Counting submissions covers ratings and marks, since every change to those adds one."""
        study = self.study
        assignments = study.assignments.filter(status__in=[AssignmentStatus.DONE, AssignmentStatus.SKIPPED])
        groups = assignments.values("status", "in_quota").order_by("status", "in_quota")
        return compute_digest(
            get_schema_digest(),
            (study.pk, study.created, study.name, study.interim, study.simulated),
            list(study.items.filter(set_aside=True).order_by("pk").values_list("pk")),
            StudyScore.objects.filter(system__study=study).aggregate(Count("pk"), Max("updated")),
            [(each.pk, each.name, each.scale, each.low, each.high) for each in self._all_criteria],
            [(each.pk, each.name, each.run_id, each.reference) for each in self.systems.values()],
            list(study.raters.order_by("pk").values_list("pk", "pseudonym", "excluded")),
            list(groups.annotate(Count("pk"), Sum("pk"), Count("submissions"))),
            self.automatic and self.automatic.fingerprint,
        )

    @cache_with(RATINGS)
    def get_ratings(self, criterion: str) -> Ratings:
        return self._ratings_by_criterion[criterion]

    @cached_result
    def get_metric_names(self, criterion: str) -> list[str]:
        return list(self.metrics.score_outputs(self.get_ratings(criterion)))

    @cache_with(ARRAY)
    def get_output_scores(self, criterion: str, metric: str) -> Floats:
        """Return the scores on `metric`, in the shape (case, system) of the criterion's ratings."""
        return self.metrics.score_outputs(self.get_ratings(criterion))[metric].by_output

    @cached_property
    def criteria(self) -> list[Criterion]:
        """The criteria that have ratings."""
        return [criterion for criterion in self._all_criteria if criterion.name in self.get_sizes()["criteria"]]

    @cached_property
    def _all_criteria(self) -> list[Criterion]:
        return list(self.study.criteria.all())

    @cached_property
    def _ratings_by_criterion(self) -> dict[str, Ratings]:
        rows, texts = defaultdict(list), {}
        for item, system, rater, criterion, value, candidate in results.rows(self.study):
            rows[criterion].append(row := (intern(item), intern(system), intern(rater), value))
            texts[row[:2]] = candidate
        criteria = [criterion for criterion in self._all_criteria if criterion.name in rows]
        return {
            criterion.name: Ratings.from_rows(rows[criterion.name], (criterion.low, criterion.high), texts)
            for criterion in criteria
        }

    @cached_result
    def get_sizes(self) -> dict[str, Any]:
        all_ratings = self._ratings_by_criterion.values()
        counts = {
            field: len({name for ratings in all_ratings for name in getattr(ratings, field)})
            for field in ("cases", "raters")
        }
        return {
            **counts,
            "ratings": sum(len(ratings.value) for ratings in all_ratings),
            "criteria": list(self._ratings_by_criterion),
        }

    @cached_result
    def has_built_in_scores(self) -> bool:
        """Return whether CourtView's own metrics could score the outputs."""
        return bool(self.metrics.counts)

    @cached_result
    def compute_means(self, criterion: str) -> list[Record]:
        return human.means(self.get_ratings(criterion))

    @cached_result
    def compare_systems(self, criterion: str) -> list[Record]:
        return human.comparisons(self.get_ratings(criterion))

    @cached_result
    def leave_one_rater_out(self, criterion: str) -> list[Record]:
        return human.leave_one_rater_out(self.get_ratings(criterion))

    @cached_result
    def find_disjoint_rater_systems(self, criterion: str) -> dict[str, list[str]]:
        return human.find_disjoint_rater_systems(self.get_ratings(criterion))

    @cached_result
    def count_values(self, criterion: str) -> list[Record]:
        return human.count_rating_values(self.get_ratings(criterion))

    @cached_result
    def count_distinct_text_values(self, criterion: str) -> list[Record]:
        return human.count_rating_values(self.get_ratings(criterion).distinct)

    @cached_result
    def compute_agreement(self, criterion: str) -> list[Record]:
        return agreement.agreement(self.get_ratings(criterion))

    @cached_result
    def estimate_power(self, criterion: str) -> list[Record]:
        return power.estimate_from_pilot(self.get_ratings(criterion))

    @cached_result
    def score_by_charge(self, criterion: str) -> list[Record]:
        ratings = self.get_ratings(criterion)
        charge_by_case = dict(self.study.items.filter(practice=False).values_list("key", "charge"))
        sizes = Counter(filter(None, map(charge_by_case.get, ratings.cases)))
        return [
            {"charge": charge, **mean}
            for charge in sorted(sizes, key=lambda charge: (-sizes[charge], charge))[:MAX_CHARGES]
            for mean in human.compute_subset_means(
                ratings, [case for case in ratings.cases if charge_by_case[case] == charge]
            )
        ]

    @cached_result
    def compute_correlations(self, criterion: str, scores: correlation.RatingTransform) -> list[Record]:
        return self._collect_by_metric(
            criterion, lambda ratings, metric: correlation.compute_correlations(ratings, metric, scores)
        )

    @cached_result
    def list_system_points(self, criterion: str) -> list[Record]:
        return self._collect_by_metric(criterion, meta_evaluation.list_system_points)

    @cached_result
    def leave_one_system_out(self, criterion: str) -> list[Record]:
        return self._collect_by_metric(
            criterion,
            lambda *inputs: meta_evaluation.leave_one_system_out(
                *correlation.MetricRatingPairs(*inputs).get_system_points()
            ),
        )

    @cached_result
    def compare_metrics(self, criterion: str) -> list[Record]:
        return meta_evaluation.compare_metrics(
            self.get_ratings(criterion), self.metrics.score_outputs(self.get_ratings(criterion))
        )

    @cached_result
    def count_errors(self) -> list[Record]:
        """Return, per system and error category, the marked spans and the share of (rater, output) pairs with one."""
        fields = "system_id", "assignment"
        marks = list(results.get_included_answers(Mark, self.study).values_list(*fields, "fault"))
        if not marks:
            return []
        span_counts, marked_counts = (
            Counter((system, fault) for system, _assignment, fault in rows) for rows in (marks, set(marks))
        )
        names = results.get_system_names(self.study)
        rated_counts = Counter(
            system
            for system, _assignment in results.get_included_answers(Rating, self.study).values_list(*fields).distinct()
        )
        return [
            {
                "fault": category,
                "system": names[system],
                "marks": span_counts[system, category],
                "value": marked_counts[system, category] / n,
                "n": n,
            }
            for category in ErrorCategory.values
            for system, n in sorted(rated_counts.items(), key=lambda item: names[item[0]])
        ]

    def get_records(self) -> dict[str, list[Record]]:
        per_criterion: dict[str, Callable[[str], list[Record]]] = {
            "means": self.compute_means,
            "agreement": self.compute_agreement,
            "comparisons": self.compare_systems,
            "distributions": self.count_values,
            "without_each_rater": self.leave_one_rater_out,
            "system_points": self.list_system_points,
            "without_each_system": self.leave_one_system_out,
            "metric_comparisons": self.compare_metrics,
            "by_charge": self.score_by_charge,
            "planning": self.estimate_power,
            "correlations": lambda name: self.compute_correlations(name, "raw") + self.compute_correlations(name, "z"),
        }
        automatic = self.automatic.compare_on_all_metrics() if self.automatic else ([], [])
        return {
            "about": [self.get_metadata() | ({"as_of": self.as_of.isoformat()} if self.as_of else {})],
            **{key: self._collect_by_criterion(compute) for key, compute in per_criterion.items()},
            "errors": self.count_errors(),
            "scores": automatic[0],
            "score_comparisons": automatic[1],
        }

    def get_system_names(self) -> list[str]:
        return list(self.systems)

    def get_run(self, name: str) -> Run | None:
        return self.systems[name].run

    def get_empty_reason(self) -> str:
        return "" if self.criteria else _("This study has no ratings yet.")

    @cached_result
    def get_metadata(self) -> Record:
        study, assignments = self.study, self.study.assignments.filter(rater__excluded=False)
        done = assignments.filter(status=AssignmentStatus.DONE)
        checks = Candidate.objects.filter(item__study=study, item__practice=False, is_hidden_check=True)
        check_ratings = Rating.objects.filter(candidate__in=checks, assignment__rater__excluded=False)
        return {
            "study": study.name,
            "simulated": study.simulated,
            "interim": study.interim,
            **{name: size for name, size in self.get_sizes().items() if name != "criteria"},
            "excluded_raters": study.raters.filter(excluded=True).count(),
            "cases_set_aside": study.items.filter(set_aside=True).count(),
            "practice": done.filter(purpose=AssignmentPurpose.PRACTICE).count(),
            "repeats": done.filter(purpose=AssignmentPurpose.REPEAT).count(),
            "checks": check_ratings.values("assignment", "candidate").distinct().count(),
            "over_quota": done.filter(purpose=AssignmentPurpose.MAIN, in_quota=False).count(),
            "skips": assignments.filter(status=AssignmentStatus.SKIPPED).count(),
        }

    def _collect_by_criterion(self, compute: Callable[[str], Iterable[Record]]) -> list[Record]:
        return [
            {"criterion": criterion.name, **record} for criterion in self.criteria for record in compute(criterion.name)
        ]

    def _collect_by_metric(
        self, criterion: str, compute: Callable[[Ratings, correlation.MetricScores], list[Record]]
    ) -> list[Record]:
        ratings = self.get_ratings(criterion)
        metrics = self.metrics.score_outputs(ratings)
        return [{"metric": name, **record} for name, metric in metrics.items() for record in compute(ratings, metric)]
