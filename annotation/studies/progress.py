"""Counts of a study's completed and remaining work."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Avg, Count, Q, Sum
from django.utils import timezone

from annotation.studies import results
from annotation.studies.models import AssignmentPurpose, AssignmentStatus, Item, Study

ACTIVITY_WINDOW = timedelta(minutes=5)


@dataclass(frozen=True)
class StudyProgress:
    case_count: int
    complete_case_count: int  # cases whose quota is met
    required: int  # this and the next three count assignments
    done: int
    held: int
    skipped: int
    active_rater_count: int
    seconds: float
    seconds_per_case: float | None  # mean seconds per case

    @property
    def remaining_seconds(self) -> float | None:
        return self.seconds_per_case and self.seconds_per_case * (self.required - self.done)


def measure_progress(study: Study) -> StudyProgress:
    items = Item.objects.filter(study=study, practice=False, set_aside=False)
    is_main = Q(purpose=AssignmentPurpose.MAIN, item__set_aside=False)
    is_included = is_main & results.build_results_filter()
    totals = study.assignments.aggregate(
        done=Count("pk", filter=is_included),
        held=Count("pk", filter=is_main & Q(held_until__gt=timezone.now())),
        skipped=Count("pk", filter=is_main & Q(status=AssignmentStatus.SKIPPED)),
        active_rater_count=Count("rater", distinct=True, filter=Q(saved__gt=timezone.now() - ACTIVITY_WINDOW)),
        seconds_per_case=Avg("seconds", filter=is_included),
        total_seconds=Sum("seconds", default=0),
    )
    complete_cases = (
        study.assignments.filter(is_included).values("item").annotate(raters=Count("*")).filter(raters__gte=study.quota)
    )
    case_count = items.count()
    return StudyProgress(
        case_count, complete_cases.count(), case_count * study.quota, seconds=totals.pop("total_seconds"), **totals
    )
