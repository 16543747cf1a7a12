"""The jobs that import and delete corpora."""

from typing import Any

from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.cases import importing
from annotation.cases.importing import deletion
from annotation.cases.models import Corpus
from annotation.jobs import uploads
from annotation.jobs.models import Job
from annotation.jobs.queueing import submit_job
from annotation.jobs.registry import cleanup_requested, register_job
from annotation.jobs.upload_jobs import UploadJobKind
from modelzoo.monitor import Monitor


def start_case_import(
    files: list[uploads.StoredFile], corpus: str, split: str = "", overrides: dict[str, str] | None = None
) -> Job:
    arguments = {
        "files": files,
        "corpus": importing.validate_name(corpus),
        "split": split,
        "overrides": overrides or {},
    }
    return submit_job("import_cases", corpus, arguments)


class CaseImportJobKind(UploadJobKind):
    def get_upload_url(self, job: Job) -> str:
        return reverse("cases:upload", query={"corpus": job.arguments["corpus"]})

    def get_preview_url(self, job: Job, token: str) -> str:
        return reverse("cases:preview", args=[token])


@register_job("import_cases", _("Import of cases"), CaseImportJobKind)
def import_uploaded_cases(
    monitor: Monitor, files: list[uploads.StoredFile], corpus: str, split: str, overrides: dict[str, str] | None = None
) -> str:
    token = files[0]["path"]
    batch = importing.find_finished_import(token) or importing.import_cases(
        uploads.get_input_files(files), corpus, split, monitor, token=token, overrides=overrides
    )
    if batch.mapping_summary:
        monitor.log(batch.mapping_summary)
    uploads.discard_files(files)
    return batch.get_absolute_url()


@register_job("delete_corpus", _("Deletion of a corpus"))
def delete_corpus(monitor: Monitor, corpus: int) -> str:
    if instance := Corpus.including_hidden.filter(pk=corpus).first():
        deletion.delete_corpus(instance, monitor)
    return reverse("cases:corpora")


@receiver(cleanup_requested)
def handle_cleanup_request(**kwargs: Any) -> None:
    deletion.delete_abandoned_imports()
