"""Jobs that populate large studies and import ratings. A job's `study` argument is a primary key."""

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.jobs import uploads
from annotation.jobs.models import Job
from annotation.jobs.queueing import submit_job
from annotation.jobs.registry import register_job
from annotation.jobs.upload_jobs import UploadJobKind
from annotation.studies import designing, rubrics
from annotation.studies.importing import service
from annotation.studies.models import Study, StudyState
from modelzoo.i18n import Message
from modelzoo.io.wide_tables import split_headers
from modelzoo.monitor import Monitor

CASES_ADDED = Message("study.cases_added", "Cases added: {count:,}.")


@register_job("open_study", _("Opening of a study"))
def run_open_study_job(monitor: Monitor, study: int) -> str:
    instance = Study.objects.get(pk=study)
    if instance.state != StudyState.DRAFT:  # an earlier attempt stored some of the cases
        designing.extend_study(instance, instance.size, monitor)
    designing.open_study(instance, monitor)
    return instance.get_absolute_url()


@register_job("add_cases", _("More cases"))
def run_add_cases_job(monitor: Monitor, study: int, size: int) -> str:
    instance = Study.objects.get(pk=study)
    monitor.log(CASES_ADDED.format(count=designing.extend_study(instance, size, monitor)))
    return instance.get_absolute_url()


def start_rating_import(
    files: list[uploads.StoredFile],
    name: str,
    rubric: str = "",
    overrides: dict[str, str] | None = None,
    **options: str,
) -> Job:
    """Queue the import of the ratings, and optionally the scores, in `files`. `rubric` is the name of a preset."""
    name, rubric = service.validate_study_name(name), rubric and rubrics.read_preset(rubric)
    arguments = {"files": files, "name": name, "rubric": rubric, "overrides": overrides, **options}
    return submit_job("import_ratings", name, arguments)


class RatingImportJobKind(UploadJobKind):
    def get_upload_url(self, job: Job) -> str:
        return reverse("studies:import")

    def get_preview_url(self, job: Job, token: str) -> str:
        return reverse("studies:import_preview", args=[token])


@register_job("import_ratings", _("Import of ratings"), RatingImportJobKind)
def run_rating_import_job(
    monitor: Monitor,
    files: list[uploads.StoredFile],
    name: str,
    rubric: str,
    columns: str = "",
    scale: str = "",
    missing: str = "",
    overrides: dict[str, str] | None = None,
) -> str:
    ratings, *metrics = uploads.get_input_files(files)
    result = service.import_ratings(
        ratings,
        name,
        scores=next(iter(metrics), None),
        rubric=rubric,
        columns=split_headers(columns),
        scale=scale,
        missing=split_headers(missing),
        overrides=overrides,
        monitor=monitor,
    )
    uploads.discard_files(files)
    for line in result.summary:
        monitor.log(line)
    return result.study.get_absolute_url()
