"""The operations behind the rating page's JSON requests.

Responses are blinded, and contain no id or name of a system, run, case or candidate. A case is identified by the
rater's own sequence number, and a candidate by its position.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Avg
from django.utils import timezone

from annotation.studies import raters, rubrics, scheduler, submissions
from annotation.studies.blinding import normalize_candidate, split_at_details
from annotation.studies.localization import select_translation
from annotation.studies.models import Assignment, AssignmentPurpose, AssignmentStatus, Item, Rater, Study, StudyState
from modelzoo.errors import InputError
from modelzoo.i18n import Message

ResponseData = dict[str, Any]


class RaterAccessDenied(InputError):
    """The rater has withdrawn, has not consented, or has an expired link."""


def check_access(rater: Rater) -> None:
    if rater.withdrawn:
        raise RaterAccessDenied(Message("rater.withdrawn", "You have withdrawn from this study."))
    if not rater.has_valid_link:
        raise RaterAccessDenied(
            Message(
                "rater.link_expired",
                "This link has expired. Ask the researcher to renew it; nothing that you entered is lost.",
            )
        )


@contextmanager
def lock_rater(token: str) -> Iterator[Rater]:
    with raters.lock_by_token(token) as rater:
        check_access(rater)
        if not rater.consented:
            raise RaterAccessDenied(Message("rater.consent_required", "Please agree to take part first."))
        yield rater


def get_case(token: str, number: int | None = None) -> ResponseData:
    """Return the rater's earlier case `number` if it exists, or else their current case."""
    with lock_rater(token) as rater:
        is_requested = number and rater.study.state != StudyState.CLOSED
        assignment = rater.assignments.filter(number=number).first() if is_requested else None
        # A paused study assigns nothing, but a held case can still be shown.
        if not assignment or assignment.status == AssignmentStatus.HELD:
            assignment = scheduler.get_next_assignment(rater) or assignment
    return serialize_assignment(rater, assignment) | serialize_progress(rater)


def submit_case(token: str, payload: submissions.SubmissionPayload) -> ResponseData:
    """Save a case and return the next, in one transaction. For a practice case, return its feedback instead."""
    with lock_rater(token) as rater:
        assignment = get_assignment(rater, payload.number)
        was_held, was_saved = assignment.status == AssignmentStatus.HELD, assignment.saved
        submissions.save_submission(rater, assignment, payload)
        is_outdated = was_saved and submissions.get_current_submission(assignment).key != payload.key
        if assignment.purpose == AssignmentPurpose.PRACTICE and not payload.skip:
            next_assignment: Assignment | None = assignment
        else:
            next_assignment = scheduler.get_next_assignment(rater, assignment if was_held else None)
    return serialize_assignment(rater, next_assignment) | ({"outdated": True} if is_outdated else {})


def keep_alive(token: str) -> ResponseData:
    """Extend the rater's hold, and return their progress."""
    with lock_rater(token) as rater:
        if not rater.excluded:
            scheduler.resume_assignment(rater)
    return serialize_progress(rater)


def get_assignment(rater: Rater, number: int) -> Assignment:
    try:
        return Assignment.objects.get(rater=rater, number=number)
    except Assignment.DoesNotExist:
        raise InputError(Message("rater.unknown_assignment", "That case is not one of yours.")) from None


def serialize_progress(rater: Rater) -> ResponseData:
    completed = rater.assignments.filter(status=AssignmentStatus.DONE, purpose=AssignmentPurpose.MAIN)
    seconds_per_case = completed.aggregate(seconds_per_case=Avg("seconds"))["seconds_per_case"]
    last = scheduler.get_last_number(rater)
    return {
        "progress": {
            "last": last,
            "total": last + scheduler.estimate_remaining_cases(rater),
            "secondsPerCase": seconds_per_case,
        }
    }


def serialize_assignment(rater: Rater, assignment: Assignment | None) -> ResponseData:
    if assignment is None:
        return {"idle": get_idle_reason(rater)}
    texts = assignment.texts
    case = serialize_item(rater.study, assignment.item, texts) | {"number": assignment.number}
    if assignment.saved:
        saved = submissions.get_current_submission(assignment)
        case |= {"saved": saved.content, "key": saved.key, "age": (timezone.now() - saved.created).total_seconds()}
        if assignment.item.practice:
            case["feedback"] = serialize_feedback(rater.study, assignment.item, texts)
    return {"case": case}


def serialize_item(study: Study, item: Item, texts: list[str]) -> ResponseData:
    fact = split_at_details(item.fact) if study.highlight else [item.fact]
    return {"charge": item.charge, "fact": fact, "candidates": texts, "practice": item.practice}


def serialize_feedback(study: Study, item: Item, texts: list[str]) -> list[ResponseData]:
    rubric = rubrics.parse_rubric(study.rubric)
    candidates = rubric.practice[int(item.key) - 1].candidates
    by_text = {normalize_candidate(candidate.text): candidate for candidate in candidates}
    return [
        {
            "expected": [by_text[text].expected.get(criterion.name) for criterion in rubric.criteria],
            "why": select_translation(by_text[text].why),
        }
        for text in texts
    ]


def get_idle_reason(rater: Rater) -> str:
    """Return why no case is available: the study's state, "held" if others hold all remaining cases, or "done"."""
    if rater.study.state != StudyState.OPEN:
        return rater.study.state
    return "held" if not rater.excluded and scheduler.has_items_held_by_others(rater) else "done"
