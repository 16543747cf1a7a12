"""Staff views for a study's raters: links, workload and quality."""

from collections.abc import Callable
from urllib.parse import urlsplit

from defusedcsv import csv
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotation.downloads import make_attachment_headers
from annotation.studies import quality, raters
from annotation.studies.forms import InviteForm, RaterBackground
from annotation.studies.models import Rater, Study
from annotation.studies.views.decorators import study_action
from annotation.translation import translate_message
from modelzoo.errors import InputError
from modelzoo.i18n import Message

RATER_ACTIONS: dict[str, Callable[[Rater], object]] = {
    "renew": raters.renew_link,
    "revoke": raters.revoke_link,
    "include": raters.include_rater,
}


def manage_raters(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    form = InviteForm(request.POST or None)
    if form.is_valid():
        try:
            with transaction.atomic():
                for name in form.cleaned_data["names"]:
                    raters.invite(study, name, form.cleaned_data["days"])
        except InputError as error:
            form.add_error("names", translate_message(error))
        else:
            messages.success(request, _("Send each rater their own link, by any means that you like."))
            return redirect("studies:raters", pk)
    backgrounds = dict(RaterBackground.choices)
    rows = [
        (statistics, backgrounds.get(statistics.rater.background, ""))
        for statistics in quality.compute_rater_statistics(study)
    ]
    origin = settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")
    is_local = urlsplit(origin).hostname in ("127.0.0.1", "localhost", "::1")
    context = {"study": study, "form": form, "rows": rows, "origin": origin, "is_local": is_local}
    return render(request, "studies/raters.html", context)


@study_action("studies:raters")
def change_rater(request: HttpRequest, study: Study, rater: int, change: str) -> None:
    if change not in RATER_ACTIONS:
        raise Http404
    RATER_ACTIONS[change](get_object_or_404(study.raters, pk=rater))


@study_action("studies:raters")
def exclude_rater(request: HttpRequest, study: Study, rater: int) -> None:
    reason = request.POST.get("reason", "").strip()
    if not (0 < len(reason) <= 200 and reason.isprintable()):
        raise InputError(
            Message(
                "rater.invalid_exclusion_reason",
                "Give the reason for the exclusion in one line of at most 200 characters.",
            )
        )
    raters.exclude_rater(get_object_or_404(study.raters, pk=rater), reason)


@study_action("studies:study")
def rate_as_staff(request: HttpRequest, study: Study) -> HttpResponse:
    assert isinstance(request.user, User)
    return redirect(raters.get_or_invite_staff_rater(study, request.user))


def download_timesheet(request: HttpRequest, pk: int) -> HttpResponse:
    """Return a CSV file of each rater's name, workload and active time, for payment."""
    study = get_object_or_404(Study, pk=pk)
    response = HttpResponse(
        "\ufeff", "text/csv; charset=utf-8", headers=make_attachment_headers(f"study-{pk}-raters", "csv")
    )
    writer = csv.writer(response)
    proportions = ("checks", "consistency", "agreement")
    work_columns = ("name", "pseudonym", "background", "cases", "skipped", "active_minutes")
    writer.writerow(
        [*work_columns, *(f"{proportion}_percent" for proportion in proportions), "excluded_because", "simulated"]
    )
    for statistics in quality.compute_rater_statistics(study):
        rater, percents = statistics.rater, [getattr(statistics, proportion).percent for proportion in proportions]
        writer.writerow(
            [
                *(rater.name, rater.pseudonym, rater.background, statistics.case_count, statistics.skip_count),
                *(None if value is None else round(value, 1) for value in [statistics.seconds / 60, *percents]),
                *(rater.exclusion_reason, study.simulated),
            ]
        )
    return response
