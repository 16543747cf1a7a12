"""Views of the documents that each import kept and skipped."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.cases.exporting import export_notes
from annotation.cases.models import Corpus, Import
from annotation.cases.views.corpora import PAGE_SIZE
from annotation.downloads import make_attachment_headers

FINISHED_IMPORTS = Import.objects.exclude(finished=None)


def list_imports(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk)
    page = Paginator(FINISHED_IMPORTS.filter(corpus=corpus).order_by("-pk"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    return render(request, "cases/imports.html", {"corpus": corpus, "page": page})


def show_import(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(FINISHED_IMPORTS, pk=pk)
    notes = batch.notes.order_by("pk")
    reason = request.GET.get("reason", "")
    notes = notes.filter(reason=reason) if reason in batch.reasons else notes
    page = Paginator(notes, PAGE_SIZE // 2).get_page(request.GET.get("page"))
    return render(
        request, "cases/import.html", {"corpus": batch.corpus, "batch": batch, "page": page, "selected_reason": reason}
    )


def download_notes(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    batch = get_object_or_404(FINISHED_IMPORTS, pk=pk)
    headers = make_attachment_headers(f"{batch.corpus}-skipped-{batch.pk}", "csv")
    return StreamingHttpResponse(export_notes(batch), "text/csv; charset=utf-8", headers=headers)
