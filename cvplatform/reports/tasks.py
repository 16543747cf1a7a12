"""The jobs that compute large reports and attention maps, and that import external scores."""

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.cases.models import Corpus
from annotation.jobs import uploads
from annotation.jobs.models import Job
from annotation.jobs.queueing import submit_job
from annotation.jobs.registry import register_job
from annotation.jobs.upload_jobs import UploadJobKind
from annotation.runs.external_scores import import_corpus_scores
from annotation.runs.models import Run
from annotation.studies.external_scores import import_study_scores
from annotation.studies.models import Study
from cvplatform.reports.attention import store_attention
from cvplatform.reports.service import store_complete_report
from modelzoo.io.wide_tables import split_headers
from modelzoo.monitor import Monitor


@register_job("report", _("Report"))
def compute_study_report(monitor: Monitor, study: int) -> str:
    owner = Study.objects.get(pk=study)
    store_complete_report(owner, monitor)
    return get_report_url(owner)


@register_job("attention", _("Attention map"))
def compute_attention_map(monitor: Monitor, run: int, case: int) -> str:
    store_attention(Run.objects.get(pk=run), case, monitor)
    return reverse("reports:attention", args=[run, case])


def start_score_import(
    files: list[uploads.StoredFile], subject: str, name: str, columns: str = "", overrides: dict[str, str] | None = None
) -> Job:
    """Queue the import of the one file in `files`. `subject` is "corpus" or "study", and `name` is its name."""
    arguments = {"files": files, "subject": subject, "name": name, "columns": columns, "overrides": overrides}
    return submit_job("import_metrics", name, arguments)


class ScoreImportJobKind(UploadJobKind):
    def get_upload_url(self, job: Job) -> str:
        subject, owner = job.arguments["subject"], self.find_owner(job)
        return reverse(f"reports:{subject}_scores", args=[owner.pk]) if owner else reverse("reports:index")

    def get_preview_url(self, job: Job, token: str) -> str:
        owner = self.find_owner(job)
        return reverse(f"reports:{job.arguments['subject']}_scores_preview", args=[owner.pk, token]) if owner else ""

    def find_owner(self, job: Job) -> Corpus | Study | None:
        owners = Study.objects if job.arguments["subject"] == "study" else Corpus.objects
        return owners.filter(name=job.arguments["name"]).first()


@register_job("import_metrics", _("Import of scores"), ScoreImportJobKind)
def import_uploaded_scores(
    monitor: Monitor,
    files: list[uploads.StoredFile],
    subject: str,
    name: str,
    columns: str = "",
    overrides: dict[str, str] | None = None,
) -> str:
    owner = get_owner(subject, name)
    (source,) = uploads.get_input_files(files)
    if isinstance(owner, Study):
        summary = import_study_scores(source, owner, monitor, split_headers(columns), overrides)
    else:
        summary = import_corpus_scores(source, owner, monitor, split_headers(columns), overrides)
    uploads.discard_files(files)
    for line in summary:
        monitor.log(line)
    return get_report_url(owner)


def get_owner(subject: str, name: str) -> Corpus | Study:
    return Study.get_by_name(name) if subject == "study" else Corpus.get_by_name(name)


def get_report_url(owner: Corpus | Study) -> str:
    return reverse(f"reports:{owner._meta.model_name}", args=[owner.pk])
