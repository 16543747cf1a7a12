"""Staff views of individual cases: disagreements, skips, notes and submission history."""

from collections import defaultdict
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.studies import designing, quality, results
from annotation.studies.models import (
    Assignment,
    AssignmentPurpose,
    AssignmentStatus,
    Candidate,
    Mark,
    Note,
    Rating,
    Study,
    Submission,
)
from annotation.studies.views.decorators import study_action

MAX_DISPUTES = 30
CASES_PER_PAGE = 50


@dataclass
class CandidateRatings:
    """A candidate with every rater's current values for it, in the order of the criteria."""

    candidate: Candidate
    rows: list[tuple[Assignment, list[float | None]]]


def load_candidate_ratings(study: Study, candidate_ids: list[int]) -> list[CandidateRatings]:
    criteria = list(study.criteria.values_list("pk", flat=True))
    related = ("systems", "marks__assignment__rater", "notes__assignment__rater")
    candidates = Candidate.objects.select_related("item").prefetch_related(*related).in_bulk(candidate_ids)
    ratings = Rating.objects.filter(candidate__in=candidate_ids, assignment__status=AssignmentStatus.DONE)
    values: dict[int, dict[Assignment, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for rating in ratings.select_related("assignment__rater").order_by("assignment__rater", "assignment"):
        values[rating.candidate_id][rating.assignment][rating.criterion_id] = rating.value
    return [
        CandidateRatings(
            candidates[pk],
            [(assignment, list(map(by_criterion.get, criteria))) for assignment, by_criterion in values[pk].items()],
        )
        for pk in candidate_ids
    ]


def list_disputes(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    context = {
        "study": study,
        "candidates": load_candidate_ratings(study, quality.find_disputed_candidates(study, MAX_DISPUTES)),
    }
    return render(request, "studies/disputes.html", context | {"criteria": study.criteria.all()})


def list_cases(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    on_item = {"candidate__item": OuterRef("pk")}
    items = study.items.filter(practice=False).annotate(
        rater_count=Count("assignments", filter=results.build_results_filter("assignments__")),
        skip_count=Count("assignments", filter=Q(assignments__status=AssignmentStatus.SKIPPED)),
        has_remarks=Exists(Note.objects.filter(**on_item)) | Exists(Mark.objects.filter(**on_item)),
    )
    only = request.GET.get("only", "")
    items = items.filter({"skipped": Q(skip_count__gt=0), "remarked": Q(has_remarks=True)}.get(only, Q()))
    items = items.only("key", "study", "charge", "set_aside").order_by("pk")
    page = Paginator(items, CASES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "studies/cases.html", {"study": study, "page": page, "only": only})


def show_case(request: HttpRequest, pk: int, item: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    study_item = get_object_or_404(study.items, pk=item)
    candidate_ids = list(study_item.texts)
    context = {
        "study": study,
        "item": study_item,
        "criteria": study.criteria.all(),
        "candidates": load_candidate_ratings(study, candidate_ids),
        "skips": study_item.assignments.filter(status=AssignmentStatus.SKIPPED).select_related("rater"),
        "history": load_submission_history(item, candidate_ids),
    }
    return render(request, "studies/case.html", context)


def load_submission_history(item: int, candidate_ids: list[int]) -> list[tuple[Submission, list[list[int]]]]:
    """Return each submission with its values in the order of `candidate_ids`, not in its display order."""
    submissions = Submission.objects.filter(assignment__item=item).exclude(
        assignment__purpose=AssignmentPurpose.PRACTICE
    )
    rows = []
    for submission in submissions.select_related("assignment__rater").order_by("created", "pk"):
        answers = dict(zip(submission.assignment.order, submission.content.get("answers", []), strict=False))
        rows.append((submission, [answers[candidate]["values"] for candidate in candidate_ids if answers]))
    return rows


@study_action("studies:cases")
def set_item_aside(request: HttpRequest, study: Study, item: int) -> HttpResponse:
    designing.set_item_aside(get_object_or_404(study.items, pk=item, practice=False), "undo" not in request.POST)
    return redirect("studies:case", study.pk, item)
