"""The error for an upload that exceeds Django's limit on files, shared by the pages and the API."""

from django.conf import settings

from modelzoo.i18n import Message


def describe_file_limit() -> Message:
    return Message(
        "upload.too_many_files",
        "One upload can contain at most {limit:,} files. Put the files in one zip archive and upload that.",
    ).format(limit=settings.DATA_UPLOAD_MAX_NUMBER_FILES)
