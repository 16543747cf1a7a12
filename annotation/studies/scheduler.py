"""Selects a rater's next assignment. Every function requires a rater locked by `raters.lock_by_token`."""

import math

from django.db.models import Exists, OuterRef, QuerySet, Sum

from annotation.studies import quota
from annotation.studies.models import Assignment, AssignmentPurpose, AssignmentStatus, Item, Rater, StudyState
from annotation.studies.ordering import get_balanced_order

MIN_REPEAT_GAP = 8  # assignments between a case and its repeat


def get_next_assignment(rater: Rater, finished: Assignment | None = None) -> Assignment | None:
    """Return the rater's unfinished assignment, or a new one, or None if no case is available.

    `finished` is the held assignment that was just saved, if any. The search then continues from its item, so its cost
    does not grow with the number of cases that the rater has completed.
    """
    if rater.study.state != StudyState.OPEN or rater.excluded:
        return None
    if finished and finished.purpose == AssignmentPurpose.MAIN:
        next_assignment = assign_repeat_item(rater) or assign_new_item(rater, after_item_id=finished.item_id)
        if next_assignment:
            return next_assignment
    quota.expire_overdue_holds(rater.study)
    return (
        resume_assignment(rater) or assign_practice_item(rater) or assign_repeat_item(rater) or assign_new_item(rater)
    )


def resume_assignment(rater: Rater) -> Assignment | None:
    unfinished = rater.assignments.filter(
        status__in=[AssignmentStatus.HELD, AssignmentStatus.EXPIRED], item__set_aside=False
    )
    held_first = unfinished.select_related("item").order_by("-status", "number")
    return next((assignment for assignment in held_first if renew_hold(rater, assignment)), None)


def renew_hold(rater: Rater, assignment: Assignment) -> bool:
    """Extend a hold, or restore an expired one if its item has a free slot. Return whether that succeeded."""
    if assignment.purpose != AssignmentPurpose.MAIN:
        return True
    if assignment.status == AssignmentStatus.EXPIRED and not quota.reserve_slot(assignment.item_id):
        return False
    assignment.status, assignment.in_quota = AssignmentStatus.HELD, True
    assignment.held_until = quota.get_hold_deadline(rater.study)
    assignment.save(update_fields=["status", "in_quota", "held_until"])
    return True


def get_unassigned_items(rater: Rater) -> QuerySet[Item]:
    assigned = Assignment.objects.filter(item=OuterRef("pk"), rater=rater)
    return Item.objects.filter(~Exists(assigned), study=rater.study_id, set_aside=False).order_by("pk")


def assign_practice_item(rater: Rater) -> Assignment | None:
    item = get_unassigned_items(rater).filter(practice=True).first() if rater.study.practice else None
    return create_assignment(rater, item, AssignmentPurpose.PRACTICE) if item else None


def assign_new_item(rater: Rater, after_item_id: int = 0) -> Assignment | None:
    item = get_unassigned_items(rater).filter(open_slot_count__gt=0, pk__gt=after_item_id).first()
    if not item or not quota.reserve_slot(item.pk):
        return None
    return create_assignment(rater, item, AssignmentPurpose.MAIN, item.reservation_count)


def assign_repeat_item(rater: Rater) -> Assignment | None:
    """Assign an earlier case with its candidates reversed, if `repeat_percent` makes a repeat due."""
    if not (percent := rater.study.repeat_percent):
        return None
    number = get_last_number(rater) + 1
    if number * percent // (100 + percent) == (number - 1) * percent // (100 + percent):
        return None
    existing_repeat = rater.assignments.filter(item=OuterRef("item"), purpose=AssignmentPurpose.REPEAT)
    done = rater.assignments.filter(
        ~Exists(existing_repeat), purpose=AssignmentPurpose.MAIN, status=AssignmentStatus.DONE, item__set_aside=False
    )
    original = done.filter(number__lt=number - MIN_REPEAT_GAP).select_related("item").order_by("-number").first()
    if not original:
        return None
    return create_assignment(rater, original.item, AssignmentPurpose.REPEAT, order=original.order[::-1])


def get_last_number(rater: Rater) -> int:
    return Assignment.objects.filter(rater=rater.pk).order_by("-number").values_list("number", flat=True).first() or 0


def create_assignment(
    rater: Rater, item: Item, purpose: AssignmentPurpose, rotation: int = 0, order: list[int] | None = None
) -> Assignment:
    is_main = purpose == AssignmentPurpose.MAIN
    return Assignment.objects.create(
        study=rater.study,
        rater=rater,
        item=item,
        number=get_last_number(rater) + 1,
        purpose=purpose,
        status=AssignmentStatus.HELD,
        in_quota=is_main,
        held_until=quota.get_hold_deadline(rater.study) if is_main else None,
        order=order or get_balanced_order(list(item.texts), rotation, rater.study.quota),
    )


def has_items_held_by_others(rater: Rater) -> bool:
    """Return whether another rater holds a case that `rater` could be assigned if the hold expires."""
    holds = rater.study.assignments.filter(held_until__isnull=False, item__set_aside=False).exclude(rater=rater)
    own_finished = rater.assignments.filter(status__in=[AssignmentStatus.DONE, AssignmentStatus.SKIPPED])
    return holds.exclude(item__in=own_finished.values("item")).exists()


def estimate_remaining_cases(rater: Rater) -> int:
    """Estimate the cases after the current one. With more raters than the quota, each gets an equal share."""
    study = rater.study
    open_slot_count = study.items.filter(open_slot_count__gt=0, set_aside=False).aggregate(
        sum=Sum("open_slot_count", default=0)
    )["sum"]
    rater_count = study.raters.filter(excluded=False, expires__isnull=False).count()
    remaining = get_unassigned_items(rater).filter(open_slot_count__gt=0).count()
    if rater_count > study.quota:
        remaining = min(remaining, math.ceil(open_slot_count / rater_count))
    practice_count = get_unassigned_items(rater).filter(practice=True).count()
    return remaining + remaining * study.repeat_percent // 100 + practice_count
