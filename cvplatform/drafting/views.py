from contextlib import suppress
from http import HTTPStatus
from typing import Any

from django.core import signing
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from annotation.translation import translate_message
from cvplatform.drafting import drafts
from cvplatform.drafting.forms import DraftForm
from cvplatform.drafting.highlighting import HighlightedReview, TextSegment
from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.evidence.spans import DEFENDANT

SIGNING_SALT = "drafting"
MIN_CHARGE_PROBABILITY = 0.5  # below this, the top charge is more likely wrong than right


@never_cache
@sensitive_post_parameters()
def show_drafting_page(request: HttpRequest) -> HttpResponse:
    if not (newest_run := drafts.get_drafting_runs().first()):
        return render(request, "drafting/no_model.html")
    is_htmx = "HX-Request" in request.headers
    if is_htmx and request.method == "GET":
        with suppress(InputError):  # the POST request reports the error
            drafts.load_drafting_system(newest_run)  # preload the model, so that the first draft is fast
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    form = DraftForm(request.POST or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        try:
            context |= _build_result_context(drafts.create_draft(**form.get_draft_arguments()))
        except InputError as error:
            context["input_error"] = translate_message(error)
    if is_htmx:  # do not replace the fields: the user may have edited them since
        return render(request, "drafting/outcome.html", context | {"submitted_form": form})
    return render(request, "drafting/page.html", context)


@never_cache
@require_POST
def poll_other_drafts(request: HttpRequest) -> HttpResponse:
    """Render the drafts so far; polled until the job ends. `case` is signed, so only anonymized text can be queued."""
    try:
        pk, charge, fact = signing.loads(request.POST.get("case", ""), salt=SIGNING_SALT)
    except signing.BadSignature:
        raise BadRequest from None
    drafting_run = get_object_or_404(drafts.get_drafting_runs(), pk=pk)
    others = drafts.get_other_drafts(drafting_run, PreparedCase("", charge, [], fact=fact))
    state_key = f"{others.job.state} {others.job.unattended} {len(others.reviews)}" if others.job else "none"
    if state_key == request.POST.get("shown"):
        return HttpResponse(status=HTTPStatus.NO_CONTENT)  # unchanged, so htmx keeps the current content
    reviews = [(run, HighlightedReview(review, fact, charge)) for run, review in others.reviews]
    context = {"job": others.job, "reviews": reviews, "case": request.POST["case"], "shown": state_key}
    return render(request, "drafting/others.html", context)


def _build_result_context(result: drafts.DraftResult) -> dict[str, Any]:
    case, similar_cases = result.case, result.get_similar_cases()
    highlighted = HighlightedReview(result.draft.review, case.fact, case.charge)
    first, *rest = highlighted.rationale
    return {
        "result": result,
        "highlighted": highlighted,
        "court_view": [
            TextSegment(result.opening + first.text.removeprefix(DEFENDANT)),
            *rest,
            TextSegment(result.closing),
        ],
        "checked": result.checked and HighlightedReview(result.checked, case.fact, case.charge),
        "is_predicted_charge": any(case.charge == charge for charge, _ in result.charges),
        "is_uncertain": result.charges[0].probability < MIN_CHARGE_PROBABILITY,
        "known_charges": drafts.load_drafting_system(result.run).predictor.charges,
        "similar": [(precedent, similar_cases.get(precedent.id)) for precedent, _ in result.draft.similar],
        "case": signing.dumps([result.run.pk, case.charge, case.fact], salt=SIGNING_SALT, compress=True),
    }
