"""The rater's pages. The token in the URL is the only credential, and no session is read or written.

GET requests have no side effects and return no case, so a chat app's link preview is harmless.
"""

from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from annotation.studies import rater_session, raters, rubrics, submissions
from annotation.studies.forms import ConsentForm
from annotation.studies.models import ErrorCategory, Rater, Study
from annotation.translation import translate_message
from modelzoo.errors import InputError

View = Callable[[HttpRequest, str], HttpResponse]


class CaseRequest(BaseModel):
    number: submissions.AssignmentNumber | None = None


def rater_view(view: View) -> View:
    """Make `view` public and uncached, default its language to Chinese, and convert errors to error responses."""

    @wraps(view)
    def handle_request(request: HttpRequest, token: str) -> HttpResponse:
        language = "en" if request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME) == "en" else "zh-hans"
        with translation.override(language):
            try:
                response = view(request, token)
            except Rater.DoesNotExist:
                response = render_error(
                    request, 404, _("This link is incomplete or was revoked. Ask the researcher for a new one.")
                )
            except InputError as error:
                status = 403 if isinstance(error, rater_session.RaterAccessDenied) else 400
                response = render_error(request, status, translate_message(error))
            except ValidationError:
                response = render_error(request, 400, _("What was sent cannot be read. Reload the page and try again."))
        response["Content-Language"], response["Cache-Control"] = language, "no-store"
        response["X-Robots-Tag"] = "noindex"
        return response

    return login_not_required(handle_request)


def render_error(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if request.content_type == "application/json":
        return render_json({"error": reason}, status)
    return render(request, "studies/rating/error.html", {"reason": reason}, status=status)


def render_json(content: rater_session.ResponseData, status: int = 200) -> JsonResponse:
    return JsonResponse(content, status=status, json_dumps_params={"ensure_ascii": False})


def build_rating_context(study: Study) -> dict[str, object]:
    return {
        "rubric": rubrics.parse_rubric(study.rubric),
        "error_categories": ErrorCategory.choices,
        "page_size": study.page_size,
    }


@rater_view
def show_rating_page(request: HttpRequest, token: str) -> HttpResponse:
    rater = Rater.objects.select_related("study").get(token=token)
    try:
        rater_session.check_access(rater)
    except rater_session.RaterAccessDenied as error:
        reason = translate_message(error)
        return render(request, "studies/rating/error.html", {"rater": rater, "reason": reason}, status=403)
    if rater.consented:
        return render(request, "studies/rating/page.html", {"rater": rater, **build_rating_context(rater.study)})
    form = ConsentForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        raters.record_consent(rater, form.cleaned_data["background"])
        return redirect(rater)
    context = {"rater": rater, "form": form, "consent": rater.study.consent, **build_rating_context(rater.study)}
    return render(request, "studies/rating/consent.html", context)


@rater_view
def withdraw_rater(request: HttpRequest, token: str) -> HttpResponse:
    """Confirm and record a withdrawal. This works even if the link has expired or the study has closed."""
    rater = Rater.objects.get(token=token)
    if request.method == "POST":
        raters.withdraw_rater(rater)
        return redirect(rater)
    return render(request, "studies/rating/withdraw.html", {"rater": rater})


@rater_view
@require_POST
def get_case(request: HttpRequest, token: str) -> HttpResponse:
    return render_json(rater_session.get_case(token, CaseRequest.model_validate_json(request.body).number))


@rater_view
@require_POST
def save_case(request: HttpRequest, token: str) -> HttpResponse:
    payload = submissions.SubmissionPayload.model_validate_json(request.body)
    return render_json(rater_session.submit_case(token, payload))


@rater_view
@require_POST
def keep_alive(request: HttpRequest, token: str) -> HttpResponse:
    return render_json(rater_session.keep_alive(token))
