"""The periodic deletion of expired uploads, and of the expired sessions that list their file names."""

from typing import Any

from django.contrib.sessions.models import Session
from django.dispatch import receiver
from django.utils import timezone

from annotation.jobs import uploads
from annotation.jobs.registry import cleanup_requested


@receiver(cleanup_requested)
def delete_expired_uploads(**kwargs: Any) -> None:
    uploads.discard_expired_files()


@receiver(cleanup_requested)
def delete_expired_sessions(**kwargs: Any) -> None:
    expired = Session.objects.filter(expire_date__lt=timezone.now())
    if expired.exists():  # on SQLite, even an empty DELETE acquires the write lock
        expired.delete()
