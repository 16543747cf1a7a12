"""Keeps uploaded files in the site's storage, which every worker can read, until a job imports them."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache, partial

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotation.jobs.models import ACTIVE_STATES, Job
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io import InputFile

UPLOAD_DIRECTORY = "uploads"
RETENTION_PERIOD = timedelta(days=7)  # for an upload that is never confirmed, or whose job fails

StoredFile = dict[str, str]  # `name` is the original file name; `path` is the key in the storage


def store_files(files: Iterable[UploadedFile[bytes]]) -> list[StoredFile]:
    return [
        {"name": file.name or "", "path": default_storage.save(f"{UPLOAD_DIRECTORY}/{secrets.token_hex(16)}", file)}
        for file in files
    ]


def get_input_files(files: Sequence[StoredFile]) -> list[InputFile]:
    if missing_name := next((file["name"] for file in files if not default_storage.exists(file["path"])), None):
        message = Message("upload.file_missing", "{name} is no longer in the site's storage. Upload it again.")
        raise InputError(message.format(name=missing_name))
    return [
        InputFile(file["name"], default_storage.size(file["path"]), partial(default_storage.open, file["path"]))
        for file in files
    ]


def discard_files(files: Iterable[StoredFile]) -> None:
    for file in files:
        default_storage.delete(file["path"])


def find_upload_job(files: Sequence[StoredFile]) -> Job | None:
    """Return the job that was already submitted for `files`, so that a resubmitted form creates no duplicate."""
    return Job.objects.filter(arguments__files__0__path=files[0]["path"]).first()


def discard_expired_files() -> None:
    """Delete the uploads older than `RETENTION_PERIOD` that no active job needs. On S3 this is one LIST request."""
    try:
        paths = [f"{UPLOAD_DIRECTORY}/{name}" for name in default_storage.listdir(UPLOAD_DIRECTORY)[1]]
    except FileNotFoundError:  # no upload yet
        return
    cutoff = timezone.now() - RETENTION_PERIOD
    active_arguments = Job.objects.filter(state__in=ACTIVE_STATES).values_list("arguments", flat=True)
    active_paths = {file["path"] for arguments in active_arguments for file in arguments.get("files", [])}
    for path in paths:
        with suppress(FileNotFoundError):  # another process deleted the file
            if path not in active_paths and _get_upload_time(path) < cutoff:
                default_storage.delete(path)


@lru_cache(maxsize=100_000)
def _get_upload_time(path: str) -> datetime:
    """Cached because it is a request on S3. An upload is never modified, and its path is never reused."""
    return default_storage.get_modified_time(path)
