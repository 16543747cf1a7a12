"""The kind of a job that imports uploaded files. If it rejects them, its page links to a correction."""

from django.core.files.storage import default_storage
from django.http import HttpRequest
from django.utils.translation import gettext as _

from annotation.jobs.models import Job, JobState
from annotation.jobs.registry import JobKind, RecoveryLink

# Prefixes of the error codes that depend on the machine, and on the site's data, and not on the uploaded files.
MACHINE_ERROR_CODES = ("job.",)
SITE_ERROR_CODES = ("corpus.not_found", "study.not_found", "study.name_taken", "outputs.no_test_cases", "run.")


class UploadJobKind(JobKind):
    """The job's `files` argument is a list of `StoredFile`."""

    def get_upload_url(self, job: Job) -> str:
        """Return the URL of the form that accepts another file."""
        raise NotImplementedError

    def get_preview_url(self, job: Job, token: str) -> str:
        """Return the URL of the `PreviewPage` for the staged upload `token`, or "" if its target was deleted."""
        raise NotImplementedError

    def can_retry_succeed(self, job: Job) -> bool:
        return job.state != JobState.FAILED or _has_error_code(job, MACHINE_ERROR_CODES + SITE_ERROR_CODES)

    def get_recovery_links(self, job: Job, request: HttpRequest) -> list[RecoveryLink]:
        if job.state != JobState.FAILED or _has_error_code(job, MACHINE_ERROR_CODES):
            return []
        links = [RecoveryLink(_("Upload another file"), self.get_upload_url(job))]
        if (token := _find_upload_token(job, request)) and (url := self.get_preview_url(job, token)):
            links.insert(0, RecoveryLink(_("Back to the preview"), url))
        return links


def _has_error_code(job: Job, prefixes: tuple[str, ...]) -> bool:
    return getattr(job.error, "code", "").startswith(prefixes)


def _find_upload_token(job: Job, request: HttpRequest) -> str:
    """Return the token under which this session staged the files of `job`, or "" if it did not or they expired."""
    files = job.arguments["files"]
    for key, upload in request.session.items():
        if key.startswith("upload ") and upload["files"] == files and default_storage.exists(files[0]["path"]):
            return key.removeprefix("upload ")
    return ""
