"""Executes a job, in a worker or in a management command."""

import errno
import logging
import traceback
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.jobs.models import WAITING_STATES, Job, JobState
from annotation.jobs.monitor import HEARTBEAT_SECONDS, JobMonitor, JobStopped, shutdown_event
from annotation.jobs.registry import get_job_kind
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor

logger = logging.getLogger(__name__)

# torch, safetensors, the dynamic linker and the databases report these conditions only in the error text.
OUT_OF_MEMORY_MARKERS = (
    "allocate memory",
    "out of memory",
    "failed to map segment",
    "can't start new thread",
    "std::bad_alloc",
)
DISK_FULL_MARKERS = ("No space left on device", "disk is full", "Disk quota exceeded")
WRITE_ERROR_MARKERS = ("File too large", "disk I/O error")


def execute_job(job_id: int, echo: Monitor = SILENT) -> None:
    """Execute the job unless it is already claimed or has ended, so that a redelivered message has no effect."""
    if not (job := claim_job(job_id)):
        return
    monitor = JobMonitor(job, echo)
    try:
        with monitor.send_heartbeats():
            url = get_job_kind(job.kind).handler(monitor, **job.arguments)
    except JobStopped:
        monitor.owned_row.update(state=JobState.QUEUED, **monitor.get_progress_fields())
    except KeyboardInterrupt:
        monitor.owned_row.update(state=JobState.CANCELLED, ended=timezone.now(), **monitor.get_progress_fields())
        raise
    except Exception as error:
        if not isinstance(error, InputError):
            monitor.record(traceback.format_exc())
        _store_outcome(
            monitor.job,
            monitor.owned_row,
            state=JobState.FAILED,
            error=describe_error(error),
            **monitor.get_progress_fields(),
        )
    else:  # the job is done, even if a cancellation arrived after its last progress report
        _store_outcome(
            monitor.job, monitor.row, state=JobState.DONE, result_url=url or "", **monitor.get_progress_fields()
        )


def _store_outcome(job: Job, row: QuerySet[Job], **outcome: Any) -> None:
    """Write `outcome` to `row`. A worker retries while the disk is full, or the job would count as a worker crash."""
    ended, has_logged = timezone.now(), False
    while True:
        try:
            row.update(ended=ended, **outcome)
            return
        except OperationalError as error:  # no other database error is transient
            if not job.queue or shutdown_event.wait(HEARTBEAT_SECONDS):
                raise InputError(outcome.get("error") or describe_error(error)) from error
            if not has_logged:
                logger.error(
                    "Job %s has ended, but its outcome cannot be stored yet. %s", job.pk, describe_error(error)
                )
            has_logged = True
            connection.close_if_unusable_or_obsolete()


@transaction.atomic
def claim_job(job_id: int) -> Job | None:
    now = timezone.now()
    waiting = Job.objects.filter(pk=job_id, state__in=WAITING_STATES)
    claimed = waiting.update(state=JobState.RUNNING, attempt=F("attempt") + 1, started=now, heartbeat=now)
    return Job.objects.get(pk=job_id) if claimed else None


def describe_error(error: Exception) -> str:
    """Return the message to show for a job that raised `error`."""
    if isinstance(error, InputError):
        return error.message
    if isinstance(error, ObjectDoesNotExist):
        return Message("job.target_deleted", "What this job was for has been deleted.")
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, MemoryError) or any(marker in text for marker in OUT_OF_MEMORY_MARKERS):
        return Message(
            "job.out_of_memory", "The worker ran out of memory. Give it more, or choose smaller settings, then retry."
        )
    has_disk_full_errno = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if has_disk_full_errno or any(marker in text for marker in DISK_FULL_MARKERS):
        return Message("job.disk_full", "The disk is full. Free some space in COURTVIEW_HOME, then retry.")
    if any(marker in text for marker in WRITE_ERROR_MARKERS):
        return Message(
            "job.write_failed",
            "A file could not be written. Free some space in COURTVIEW_HOME, or allow larger files, then retry.",
        )
    message = Message("job.unexpected_error", "An unexpected error stopped the job ({error}). The log has the details.")
    return message.format(error=text)
