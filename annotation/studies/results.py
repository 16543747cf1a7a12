"""The answers that reports and exports include.

Excluded are practice cases, hidden checks, repeats, skips, cases set aside, excluded raters, and over-quota saves
(made after the slot was reassigned). An answer about a shared text yields one row per system.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet

from annotation.studies.models import AssignmentStatus, Mark, Note, Rating, Study


class RatingRow(NamedTuple):
    item: str
    system: str
    rater: str  # the pseudonym
    criterion: str
    value: float
    candidate: int  # the same for systems that share a text


def build_results_filter(prefix: str = "") -> Q:
    """Return a filter for completed, in-quota assignments of non-excluded raters. `prefix` is the lookup path."""
    conditions = {"status": AssignmentStatus.DONE, "in_quota": True, "rater__excluded": False}
    return Q(**{prefix + field: value for field, value in conditions.items()})


def get_included_answers[Answer: (Rating, Mark, Note)](model: type[Answer], study: Study) -> QuerySet[Answer]:
    """Return ratings, marks or notes annotated with `system_id`. Filter on that annotation to avoid a second join."""
    answers = model.objects.filter(
        build_results_filter("assignment__"),
        assignment__study=study,
        assignment__item__set_aside=False,
        candidate__systems__isnull=False,
    )
    return answers.annotate(system_id=F("candidate__systems__id"))


def rows(study: Study) -> Iterator[RatingRow]:
    """Stream the included ratings from one query, in a stable order."""
    fields: tuple[str, ...] = (
        "assignment__item__key",
        "system_id",
        "assignment__rater__pseudonym",
        "criterion__name",
        "value",
    )
    ratings: QuerySet[Any] = get_included_answers(Rating, study)
    ratings = ratings.order_by("assignment_id", "candidate_id", "criterion_id", "system_id")
    names, records = get_system_names(study), ratings.values_list(*fields, "candidate_id").iterator(chunk_size=5000)
    return (RatingRow(item, names[system_id], *rest) for item, system_id, *rest in records)


def get_system_names(study: Study) -> dict[int, str]:
    """Return the display names by `system_id`."""
    return {system.pk: system.name for system in study.systems.all()}
