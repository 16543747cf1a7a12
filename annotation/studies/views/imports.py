"""The upload form for ratings, and its preview page. The job's page then logs the import summary."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.column_mapping import PreviewPage, stage_upload
from annotation.studies.forms import RatingImportForm, RatingOptionsForm
from annotation.studies.importing.preview import preview_ratings
from annotation.studies.tasks import start_rating_import
from modelzoo.io.rating_columns import RATINGS_LAYOUT

PREVIEW_PAGE = PreviewPage(
    "studies/import_preview.html",
    RATINGS_LAYOUT,
    {
        "item": _("Case"),
        "system": _("System"),
        "rater": _("Rater"),
        "criterion": _("Criterion"),
        "value": _("Value"),
        "status": _("Review status"),
        "text": _("Output"),
        "reference": _("Reference"),
        "fact": _("Fact"),
        "charge": _("Charge"),
        "comment": _("Comment"),
    },
    preview=preview_ratings,
    start_job=start_rating_import,
)


def import_ratings(request: HttpRequest) -> HttpResponse:
    form = RatingImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        options = dict(form.cleaned_data)
        files = [file for field in ("file", "metrics") if (file := options.pop(field))]
        return redirect("studies:import_preview", stage_upload(request, files, **options))
    return render(request, "studies/import.html", {"form": form})


def preview_import(request: HttpRequest, token: str) -> HttpResponse:
    return show_preview(PREVIEW_PAGE, RatingOptionsForm, request, token, reverse("studies:import"))


def show_preview(
    page: PreviewPage, form_class: type[forms.Form], request: HttpRequest, token: str, upload_url: str
) -> HttpResponse:
    """Respond with `page` and the options in `form_class`. The job's page stays open, since it has the summary."""
    form = _sync_options(request, token, form_class)
    response = page.respond(request, token, upload_url, options_form=form, back_url=upload_url)
    if "Location" in response:
        response["Location"] = response["Location"].removesuffix("?follow")
    return response


def _sync_options(request: HttpRequest, token: str, form_class: type[forms.Form]) -> forms.Form:
    """Store the posted options with the upload, and return their form. A change is previewed before any import."""
    key = f"upload {token}"
    upload = request.session.get(key, {})
    posted = form_class(request.POST)
    if upload and posted.is_valid():
        options = {name: value for name, value in posted.cleaned_data.items() if name in request.POST}
        if any(upload.get(name, "") != value for name, value in options.items()):
            request.session[key] = upload | options
            data = request.POST.copy()
            data["remap"] = ""
            request.POST = data  # type: ignore[assignment]
    form = form_class(initial=upload)
    for field in form.fields.values():
        field.widget.attrs["form"] = "column-mapping"
    return form
