"""Validates and stores a rater's answers for one case, atomically and idempotently."""

from datetime import datetime, timedelta
from typing import Annotated

from django.utils import timezone
from pydantic import BaseModel, Field, StrictInt

from annotation.studies import quota, rubrics
from annotation.studies.models import (
    Assignment,
    AssignmentPurpose,
    AssignmentStatus,
    Criterion,
    ErrorCategory,
    Item,
    Mark,
    Note,
    Rater,
    Rating,
    StudyState,
    Submission,
)
from modelzoo.errors import InputError
from modelzoo.i18n import Message

NO_NUL_PATTERN = r"^[^\x00]*$"  # PostgreSQL cannot store NUL
NoteText = Annotated[str, Field(max_length=2000, pattern=NO_NUL_PATTERN)]
AssignmentNumber = Annotated[int, Field(ge=1, lt=2**31)]
MAX_AGE_SECONDS = 10**9  # a device whose clock was changed can report any age


class SpanPayload(BaseModel):
    start: int = Field(ge=0)  # in code points
    end: int
    fault: ErrorCategory


class AnswerPayload(BaseModel):
    """The answers for one candidate."""

    values: list[StrictInt]  # in the order of the criteria
    marks: list[SpanPayload] = Field(default=[], max_length=100)
    missing: NoteText = ""
    comment: NoteText = ""


class SubmissionPayload(BaseModel):
    """A submitted case: one answer per candidate in display order, or a reason to skip."""

    number: AssignmentNumber
    key: str = Field(pattern=r"^[0-9A-Za-z-]{1,64}$")  # idempotency key; changes with the content
    seconds: float = Field(default=0, ge=0, allow_inf_nan=False)
    age: float = Field(default=0, ge=0)  # seconds since it was made, by the device's clock, which may be wrong
    revises: str = Field(default="", max_length=64)  # the key of the submission that was edited
    answers: list[AnswerPayload] = []
    skip: str = Field(default="", max_length=500, pattern=NO_NUL_PATTERN)


def save_submission(rater: Rater, assignment: Assignment, payload: SubmissionPayload) -> None:
    """Store `payload`. Requires a rater from `raters.lock_by_token`, whose transaction makes this atomic.

    A delayed payload that is older than the current submission, which came from another device, is only added to the
    history.
    """
    is_revision = assignment.saved is not None
    if is_revision and assignment.submissions.filter(key=payload.key).exists():
        return
    if rater.study.state == StudyState.CLOSED:
        raise InputError(
            Message("submission.study_closed", "This study has closed, so answers can no longer be saved.")
        )
    if not payload.skip:
        validate_answers(rater, assignment, payload.answers)
    latest = get_current_submission(assignment) if is_revision else None
    created = estimate_creation_time(payload, latest)
    content = payload.model_dump(mode="json", include={"skip"} if payload.skip else {"answers"}, exclude_defaults=True)
    Submission.objects.create(assignment=assignment, key=payload.key, content=content, created=created)
    if latest and created < latest.created:
        return
    if not payload.skip:
        store_ratings(assignment, payload.answers)
        store_marks_and_notes(assignment, payload.answers, is_revision)
    finish_assignment(rater, assignment, payload)


def get_current_submission(assignment: Assignment) -> Submission:
    return assignment.submissions.latest("created", "pk")


def estimate_creation_time(payload: SubmissionPayload, latest: Submission | None) -> datetime:
    """Return when `payload` was made. A revision of `latest` is never dated before it, regardless of clock skew."""
    estimate = timezone.now() - timedelta(seconds=min(payload.age, MAX_AGE_SECONDS))
    return max(estimate, latest.created) if latest and latest.key == payload.revises else estimate


def validate_answers(rater: Rater, assignment: Assignment, answers: list[AnswerPayload]) -> None:
    scales = [criterion.values for criterion in rubrics.parse_rubric(rater.study.rubric).criteria]
    if len(answers) != len(assignment.order) or any(len(answer.values) != len(scales) for answer in answers):
        raise InputError(Message("submission.incomplete", "Please answer every question first."))
    if any(value not in scale for answer in answers for value, scale in zip(answer.values, scales, strict=True)):
        raise InputError(
            Message(
                "submission.value_out_of_range",
                "A value is outside the range of its criterion. Reload the page and answer again.",
            )
        )


def store_ratings(assignment: Assignment, answers: list[AnswerPayload]) -> None:
    criteria = list(Criterion.objects.filter(study=assignment.study_id).values_list("pk", flat=True))
    ratings = [
        Rating(assignment_id=assignment.pk, candidate_id=candidate, criterion_id=criterion, value=value)
        for candidate, answer in zip(assignment.order, answers, strict=True)
        for criterion, value in zip(criteria, answer.values, strict=True)
    ]
    unique_fields = ["assignment", "candidate", "criterion"]
    Rating.objects.bulk_create(ratings, update_conflicts=True, unique_fields=unique_fields, update_fields=["value"])


def store_marks_and_notes(assignment: Assignment, answers: list[AnswerPayload], is_revision: bool) -> None:
    if is_revision:
        assignment.marks.all().delete()
        assignment.notes.all().delete()
    for candidate, answer in zip(assignment.order, answers, strict=True):
        foreign_keys = {"assignment": assignment, "candidate_id": candidate}
        if answer.marks:
            length = len(assignment.item.texts[candidate])
            if not all(span.start < span.end <= length for span in answer.marks):
                raise InputError(Message("submission.span_out_of_range", "A marked span lies outside its text."))
            Mark.objects.bulk_create(Mark(**foreign_keys, **span.model_dump()) for span in answer.marks)
        if answer.missing or answer.comment:
            Note.objects.create(**foreign_keys, missing=answer.missing, comment=answer.comment)


def finish_assignment(rater: Rater, assignment: Assignment, payload: SubmissionPayload) -> None:
    """Mark `assignment` as done or skipped. A skip frees its slot; an over-quota save gets a slot once one is free."""
    now = timezone.now()
    assignment.status = AssignmentStatus.SKIPPED if payload.skip else AssignmentStatus.DONE
    assignment.in_quota = assignment.in_quota and not payload.skip
    assignment.skip_reason, assignment.held_until, assignment.saved = payload.skip, None, now
    assignment.seconds = min(assignment.seconds + payload.seconds, (now - assignment.started).total_seconds())
    assignment.save(update_fields=["status", "in_quota", "skip_reason", "held_until", "saved", "seconds"])
    if assignment.purpose == AssignmentPurpose.MAIN and not assignment.in_quota:
        quota.reallocate_slots(rater.study, Item.objects.filter(pk=assignment.item_id))
