"""The pages that import outputs. The pages of runs are in `admin`."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.cases.models import Corpus
from annotation.column_mapping import PreviewPage, stage_upload
from annotation.runs import notes
from annotation.runs.forms import OutputsForm
from annotation.runs.importing import load_outputs
from annotation.runs.tasks import start_output_import
from modelzoo.io import ColumnMapping, InputFile
from modelzoo.io.outputs import OUTPUT_LAYOUT

MAX_PREVIEWED_OUTPUTS, EXAMPLE_COUNT = 50, 3


def upload_outputs(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk)
    form = OutputsForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        data = form.cleaned_data
        return redirect(
            "runs:preview", pk, stage_upload(request, [data["file"]], corpus=corpus.name, system=data["system"])
        )
    return render(request, "runs/import_outputs.html", {"form": form, "corpus": corpus})


def build_preview(inputs: list[InputFile], mapping: ColumnMapping, corpus: str, system: str) -> dict[str, Any]:
    """The join covers the whole file, and the cleanup only its first `MAX_PREVIEWED_OUTPUTS` outputs."""
    loaded = load_outputs(inputs[0], Corpus.get_by_name(corpus), mapping, limit=MAX_PREVIEWED_OUTPUTS)
    missing_count = loaded.diagnostics.pop("missing")
    return {
        "matched_count": loaded.matched_count,
        "missing_count": missing_count,
        "cleaned_count": len(loaded.outputs),
        "warnings": notes.list_warnings(loaded.diagnostics),
        "remarks": notes.list_remarks(loaded.diagnostics),
        "outputs": loaded.outputs[:EXAMPLE_COUNT],
    }


PREVIEW_PAGE = PreviewPage(
    "runs/preview.html",
    OUTPUT_LAYOUT,
    {"id": _("Case id"), "output": _("Output"), "reference": _("Reference"), "fact": _("Fact")},
    preview=build_preview,
    start_job=start_output_import,
)


def preview_outputs(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk)
    return PREVIEW_PAGE.respond(request, token, reverse("runs:import_outputs", args=[pk]), corpus=corpus)
