"""Quota accounting. Each item has `study.quota` slots, and a main assignment occupies one.

Every function requires the study's lock. As a safeguard, a database constraint rejects negative `open_slot_count`.
"""

from collections import Counter
from datetime import datetime, timedelta

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.studies.models import Assignment, AssignmentPurpose, AssignmentStatus, Item, Study


def get_hold_deadline(study: Study) -> datetime:
    return timezone.now() + timedelta(minutes=study.hold_minutes)


def reserve_slot(item_id: int) -> bool:
    """Reserve one slot of the item with a conditional update, and return whether one was free."""
    vacant = Item.objects.filter(pk=item_id, open_slot_count__gt=0)
    return bool(vacant.update(open_slot_count=F("open_slot_count") - 1, reservation_count=F("reservation_count") + 1))


def expire_overdue_holds(study: Study) -> None:
    release_holds(study, study.assignments.filter(held_until__lt=timezone.now()))


def release_holds(study: Study, holds: QuerySet[Assignment]) -> None:
    if item_ids := list(holds.values_list("item", flat=True)):
        holds.update(status=AssignmentStatus.EXPIRED, in_quota=False, held_until=None)
        reallocate_slots(study, Item.objects.filter(pk__in=item_ids))


def reallocate_slots(study: Study, items: QuerySet[Item]) -> None:
    """Give the freed slots of `items` to completed over-quota assignments, oldest first. The rest stay open."""
    recount_open_slots(study, items)
    over_quota = Assignment.objects.filter(
        item__in=items.filter(open_slot_count__gt=0),
        purpose=AssignmentPurpose.MAIN,
        status=AssignmentStatus.DONE,
        in_quota=False,
    ).filter(rater__excluded=False)
    promoted_ids, counts_by_item = [], Counter[int]()
    for assignment_id, item_id, open_slot_count in over_quota.order_by("saved").values_list(
        "pk", "item", "item__open_slot_count"
    ):
        counts_by_item[item_id] += 1
        if counts_by_item[item_id] <= open_slot_count:
            promoted_ids.append(assignment_id)
    if promoted_ids:
        Assignment.objects.filter(pk__in=promoted_ids).update(in_quota=True)
        recount_open_slots(study, items)


def recount_open_slots(study: Study, items: QuerySet[Item]) -> None:
    in_quota = Assignment.objects.filter(item=OuterRef("pk"), in_quota=True).values("item").annotate(count=Count("*"))
    items.filter(practice=False).update(open_slot_count=study.quota - Coalesce(Subquery(in_quota.values("count")), 0))
