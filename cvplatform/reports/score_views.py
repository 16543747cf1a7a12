"""A report's page for importing and removing external scores."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import CharField, Count, Q, QuerySet
from django.db.models.functions import Concat
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.cases.models import Corpus
from annotation.column_mapping import PreviewPage, stage_upload
from annotation.runs.external_scores import ScoresFile, get_corpus_score_keys
from annotation.runs.models import ExternalScore, Score
from annotation.studies.external_scores import get_study_score_keys
from annotation.studies.importing.preview import MAX_PREVIEW_ROWS
from annotation.studies.models import Study, StudyScore
from annotation.studies.views.imports import show_preview
from cvplatform.reports.tasks import get_owner, get_report_url, start_score_import
from modelzoo.io import ColumnMapping, InputFile
from modelzoo.io.rating_columns import SCORES_LAYOUT
from modelzoo.io.wide_tables import split_headers


class ScoreUploadForm(forms.Form):
    file = forms.FileField(label=_("Metric scores"), help_text=_("csv, xlsx or jsonl."))


class ScoreOptionsForm(forms.Form):
    columns = forms.CharField(
        label=_("Columns of metrics (optional)"),
        required=False,
        max_length=5000,
        help_text=_("If the file has a column for each metric: their headers, with commas between."),
    )


def preview_scores(
    inputs: list[InputFile], mapping: ColumnMapping, subject: str, name: str, columns: str = ""
) -> dict[str, Any]:
    owner = get_owner(subject, name)
    keys = get_study_score_keys(owner) if isinstance(owner, Study) else get_corpus_score_keys(owner)
    file = ScoresFile(inputs[0], mapping, *keys, columns=split_headers(columns), max_rows=MAX_PREVIEW_ROWS)
    return {"file": file, "counts": file.count_by_metric(), "notes": file.summarize_skipped_rows()}


PREVIEW_PAGE = PreviewPage(
    "reports/score_preview.html",
    SCORES_LAYOUT,
    {
        "item": _("Case"),
        "system": _("System"),
        "metric": _("Metric"),
        "value": _("Value"),
        "rater": _("Rater"),
        "criterion": _("Criterion"),
    },
    preview=preview_scores,
    start_job=start_score_import,
)


def preview_import(request: HttpRequest, subject: str, pk: int, token: str) -> HttpResponse:
    return show_preview(PREVIEW_PAGE, ScoreOptionsForm, request, token, reverse(f"reports:{subject}_scores", args=[pk]))


def manage_scores(request: HttpRequest, subject: str, pk: int) -> HttpResponse:
    owner: Corpus | Study
    scores: QuerySet[Score]
    if subject == "study":
        owner, scores = get_object_or_404(Study, pk=pk), StudyScore.objects.filter(system__study=pk)
        system_count = Count("system", distinct=True)
    else:
        owner, scores = get_object_or_404(Corpus, pk=pk), ExternalScore.objects.filter(configuration__corpus=pk)
        system_count = Count(Concat("configuration", "predicted_charges", output_field=CharField()), distinct=True)
    if metric := request.POST.get("remove"):
        scores.filter(metric=metric).delete()
        messages.success(request, _("The scores of %(metric)s are removed.") % {"metric": metric})
        return redirect(request.path)
    form = ScoreUploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        token = stage_upload(request, [form.cleaned_data["file"]], subject=subject, name=owner.name)
        return redirect(f"reports:{subject}_scores_preview", pk, token)
    counts = {"systems": system_count, "outputs": Count("pk", filter=~Q(item=""))}
    metrics = scores.values("metric").annotate(**counts).order_by("metric")
    context = {"form": form, "owner": owner, "metrics": metrics, "report": get_report_url(owner)}
    return render(request, "reports/external_scores.html", context)
