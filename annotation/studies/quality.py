"""Quality statistics per rater, and the candidates with the most disagreement."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Avg, Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Abs
from numpy.typing import NDArray

from annotation.studies import rubrics
from annotation.studies.models import AssignmentPurpose, AssignmentStatus, Rater, Rating, Study
from annotation.studies.results import get_included_answers
from modelzoo.arrays import sum_by_group

# A fraction of the scale's range, plus a rounding margin: equality on 1-5 or yes/no, and 10 points on 0-100.
RELATIVE_TOLERANCE = 0.1 + 1e-9
UNBOUNDED_DISTANCE = 1e300
RATING_FIELD_TYPES = {"rater": int, "candidate": int, "criterion": int, "value": float}


@dataclass
class Proportion:
    successes: int = 0
    trials: int = 0

    def add(self, successes: int, trials: int = 1) -> None:
        self.successes += successes
        self.trials += trials

    @property
    def percent(self) -> float | None:
        return 100 * self.successes / self.trials if self.trials else None


@dataclass
class RaterStatistics:
    rater: Rater
    case_count: int = 0  # including practice and repeats
    skip_count: int = 0
    seconds: float = 0
    checks: Proportion = field(default_factory=Proportion)  # hidden checks passed
    consistency: Proportion = field(default_factory=Proportion)  # repeated answers that match the original
    agreement: Proportion = field(default_factory=Proportion)  # pairs with another rater's answer that match

    @property
    def seconds_per_case(self) -> float | None:
        return self.seconds / self.case_count if self.case_count else None


def compute_workloads(study: Study) -> dict[int, RaterStatistics]:
    """Return statistics by rater id, with only the case counts and the time filled in."""
    workloads = study.assignments.values("rater").annotate(
        case_count=Count("pk", filter=Q(status=AssignmentStatus.DONE)),
        skip_count=Count("pk", filter=Q(status=AssignmentStatus.SKIPPED)),
        total=Sum("seconds"),
    )
    totals = {rater: rest for rater, *rest in workloads.values_list("rater", "case_count", "skip_count", "total")}
    return {rater.pk: RaterStatistics(rater, *totals.get(rater.pk, ())) for rater in study.raters.order_by("pk")}


def compute_rater_statistics(study: Study) -> list[RaterStatistics]:
    by_rater = compute_workloads(study)
    tolerances = {
        criterion.pk: RELATIVE_TOLERANCE * (criterion.high - criterion.low) for criterion in study.criteria.all()
    }
    excluded_ids = [pk for pk, statistics in by_rater.items() if statistics.rater.excluded]
    rows = get_completed_ratings(study, AssignmentPurpose.MAIN).values_list(*RATING_FIELD_TYPES)
    ratings = np.fromiter(rows.iterator(5000), list(RATING_FIELD_TYPES.items()))
    for criterion, tolerance in tolerances.items():
        for rater, successes, trials in count_agreements(
            ratings[ratings["criterion"] == criterion], excluded_ids, tolerance
        ):
            by_rater[rater].agreement.add(successes, trials)
    for rater, criterion, difference in get_repeat_differences(study):
        by_rater[rater].consistency.add(difference <= tolerances[criterion])
    for rater, passed in iter_check_results(study):
        by_rater[rater].checks.add(passed)
    return list(by_rater.values())


def get_completed_ratings(study: Study, purpose: AssignmentPurpose) -> QuerySet[Rating]:
    """Return the ratings of candidates other than hidden checks, including ratings excluded from the results."""
    done = {"assignment__study": study, "assignment__status": AssignmentStatus.DONE, "assignment__purpose": purpose}
    return Rating.objects.filter(**done, candidate__is_hidden_check=False).annotate(rater=F("assignment__rater"))


def count_agreements(ratings: NDArray[np.void], excluded_ids: list[int], tolerance: float) -> Iterator[tuple[int, ...]]:
    """Yield per rater: their id, the matches with non-excluded raters' answers, and the number of comparisons."""
    is_included = np.isin(ratings["rater"], excluded_ids, invert=True)
    points = ratings["candidate"] + 1j * ratings["value"]  # complex numbers sort by their real part first
    included_points = np.sort(points[is_included])
    matches, comparisons = (
        included_points.searchsorted(points + 1j * distance, "right")
        - included_points.searchsorted(points - 1j * distance)
        - is_included
        for distance in (tolerance, UNBOUNDED_DISTANCE)
    )
    rater_ids, rater_indexes = np.unique(ratings["rater"], return_inverse=True)
    return zip(
        rater_ids.tolist(),
        *sum_by_group(rater_indexes, len(rater_ids), matches, comparisons).astype(int).T.tolist(),
        strict=True,
    )


def get_repeat_differences(study: Study) -> QuerySet[Rating, tuple[int, int, float]]:
    """Return the rater, the criterion and the absolute difference from the original answer, per repeated answer."""
    originals = get_completed_ratings(study, AssignmentPurpose.MAIN).filter(
        **{name: OuterRef(name) for name in ("rater", "candidate", "criterion")}
    )
    repeats = get_completed_ratings(study, AssignmentPurpose.REPEAT).annotate(
        difference=Abs(F("value") - Subquery(originals.values("value")))
    )
    return repeats.filter(difference__isnull=False).values_list("rater", "criterion", "difference")


def iter_check_results(study: Study) -> Iterator[tuple[int, bool]]:
    """Yield the rater id and the result of each rated hidden check, which passes if no value exceeds its limit."""
    criteria = rubrics.parse_rubric(study.rubric).criteria if study.check_percent else []
    limits = {
        criterion.name: criterion.spoiled_at_most for criterion in criteria if criterion.spoiled_at_most is not None
    }
    ratings = Rating.objects.filter(
        assignment__study=study,
        assignment__purpose=AssignmentPurpose.MAIN,
        assignment__status=AssignmentStatus.DONE,
        candidate__is_hidden_check=True,
        criterion__name__in=limits,
    )
    passed: dict[tuple[int, int], bool] = defaultdict(lambda: True)
    for rater, candidate, name, value in ratings.values_list(
        "assignment__rater", "candidate", "criterion__name", "value"
    ):
        passed[rater, candidate] &= value <= limits[name]
    return ((rater, result) for (rater, _candidate), result in passed.items())


def find_disputed_candidates(study: Study, count: int) -> list[int]:
    """Return the ids of the `count` candidates with the largest standard deviations, relative to the scales' ranges."""
    ranges = {criterion.pk: criterion.high - criterion.low or 1 for criterion in study.criteria.all()}
    moments = get_included_answers(Rating, study).values("candidate", "criterion")
    moments = moments.annotate(mean=Avg("value"), square=Avg(F("value") * F("value")))
    dispersion: dict[int, float] = defaultdict(float)
    for candidate, criterion, mean, square in moments.values_list(
        "candidate", "criterion", "mean", "square"
    ).iterator():
        if (relative_deviation := math.sqrt(max(0, square - mean**2)) / ranges[criterion]) > 1e-6:
            dispersion[candidate] += relative_deviation
    return heapq.nlargest(count, sorted(dispersion), key=dispersion.__getitem__)
