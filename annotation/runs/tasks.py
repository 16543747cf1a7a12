"""The jobs that execute runs and import outputs."""

import os
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Prefetch
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.cases.models import Corpus
from annotation.jobs import uploads
from annotation.jobs.models import Job
from annotation.jobs.queueing import submit_job
from annotation.jobs.registry import JobKind, register_job
from annotation.jobs.upload_jobs import UploadJobKind
from annotation.runs import importing
from annotation.runs.execution import execute_run
from annotation.runs.lifecycle import get_run_queue
from annotation.runs.matching import match_outputs
from annotation.runs.model_files import delete_run_files
from annotation.runs.models import Run
from modelzoo.errors import InputError
from modelzoo.io import ColumnMapping
from modelzoo.io.outputs import OUTPUT_LAYOUT
from modelzoo.monitor import Monitor


class RunJobKind(JobKind):
    """A run's job is shown on the run's page, and is listed under the run's current name."""

    def get_subject(self, job: Job) -> str:
        run = getattr(job, "run", None)
        return f"{run.name} · {run.corpus}" if run else job.subject

    def get_prefetch_lookups(self) -> list[Any]:
        return [Prefetch("run", Run.objects.select_related("corpus").defer("scores"))]

    def get_url(self, job: Job) -> str:
        return reverse("admin:runs_run_change", args=[job.arguments["run"]])

    def get_retry_queue(self, job: Job) -> str:
        return get_run_queue(job.run)


@register_job("run", _("Run"), RunJobKind)
def execute_run_job(monitor: Monitor, run: int) -> str:
    row = Run.objects.get(pk=run)
    try:
        execute_run(row, monitor, os.environ.get("COURTVIEW_DEVICE"))
    finally:
        if not Run.objects.filter(pk=run).exists():  # deleted during execution, which may have written files since
            delete_run_files(row)
    return row.get_absolute_url()


def validate_and_start_output_import(
    file: UploadedFile[bytes], corpus: Corpus, system: str, overrides: dict[str, str]
) -> Job:
    """Queue an import that has no preview. A file that does not match the test cases is rejected immediately."""
    system, files = importing.validate_imported_name(system, corpus), uploads.store_files([file])
    try:
        match_outputs(uploads.get_input_files(files)[0], corpus, ColumnMapping(OUTPUT_LAYOUT, overrides))
    except InputError:
        uploads.discard_files(files)
        raise
    return start_output_import(files, corpus.name, system, overrides)


def start_output_import(files: list[uploads.StoredFile], corpus: str, system: str, overrides: dict[str, str]) -> Job:
    arguments = {"files": files, "corpus": corpus, "system": system, "overrides": overrides}
    return submit_job("import_outputs", f"{system} · {corpus}", arguments)


class OutputImportJobKind(UploadJobKind):
    def get_upload_url(self, job: Job) -> str:
        corpus = Corpus.objects.filter(name=job.arguments["corpus"]).first()
        return reverse("runs:import_outputs", args=[corpus.pk]) if corpus else reverse("cases:corpora")

    def get_preview_url(self, job: Job, token: str) -> str:
        corpus = Corpus.objects.filter(name=job.arguments["corpus"]).first()
        return reverse("runs:preview", args=[corpus.pk, token]) if corpus else ""


@register_job("import_outputs", _("Import of outputs"), OutputImportJobKind)
def import_uploaded_outputs(
    monitor: Monitor, files: list[uploads.StoredFile], corpus: str, system: str, overrides: dict[str, str] | None = None
) -> str:
    source = uploads.get_input_files(files)[0]
    run = importing.import_outputs(source, Corpus.get_by_name(corpus), system, monitor, overrides)
    uploads.discard_files(files)
    return run.get_absolute_url()
