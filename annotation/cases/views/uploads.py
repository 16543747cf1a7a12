"""Views that start a job: the import of cases and the deletion of a corpus."""

import secrets

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotation.cases.forms import CaseUploadForm
from annotation.cases.importing.preview import preview_import
from annotation.cases.models import Corpus
from annotation.cases.tasks import start_case_import
from annotation.jobs import uploads
from annotation.jobs.queueing import submit_job
from annotation.jobs.views import redirect_to_job
from modelzoo.errors import InputError


def upload_cases(request: HttpRequest) -> HttpResponse:
    form = CaseUploadForm(
        request.POST or None, request.FILES or None, initial={"corpus": request.GET.get("corpus", "")}
    )
    if form.is_valid():
        token = secrets.token_hex(8)
        files = uploads.store_files(form.cleaned_data.pop("documents"))
        request.session[f"upload {token}"] = form.cleaned_data | {"files": files}
        return redirect("cases:preview", token)
    return render(request, "cases/upload.html", {"form": form, "corpora": Corpus.objects.all()})


def preview_cases(request: HttpRequest, token: str) -> HttpResponse:
    """Show the first cases of an upload, and start its import on POST."""
    key = f"upload {token}"
    if not (upload := request.session.get(key)):
        messages.info(request, _("That upload was discarded. Choose the files again."))
        return redirect("cases:upload")
    if job := uploads.find_upload_job(upload["files"]):
        return redirect_to_job(job)
    if "discard" in request.POST:
        uploads.discard_files(request.session.pop(key)["files"])
        return redirect("cases:upload")
    if request.method == "POST":
        return redirect_to_job(start_case_import(**upload))
    context = {"upload": upload, "exists": Corpus.objects.filter(name=upload["corpus"]).exists()}
    try:
        context["preview"] = preview_import(uploads.get_input_files(upload["files"]))
    except InputError as error:
        context["error"] = error
    return render(request, "cases/preview.html", context)


def delete_corpus(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk)
    if request.method == "POST" and not corpus.in_use:
        return redirect_to_job(submit_job("delete_corpus", corpus.name, {"corpus": pk}))
    return render(request, "cases/delete.html", {"corpus": corpus})
