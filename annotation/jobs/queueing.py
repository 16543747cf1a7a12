"""Submits, cancels and retries jobs. Each state transition is an UPDATE that is conditional on the old state."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.jobs.models import (
    ACTIVE_STATES,
    RETRIABLE_STATES,
    WAITING_STATES,
    Job,
    JobState,
    QueueName,
    get_stale_cutoff,
)
from annotation.jobs.registry import get_job_kind
from modelzoo.i18n import Message

TASK_NAME = "courtview.perform"
MAX_WORKER_CRASHES = 3
TOO_MANY_CRASHES = Message(
    "job.too_many_crashes",
    "Its worker crashed {crash_count} times while running it, most likely for lack of memory. "
    "Give the worker more memory or choose smaller settings, then retry.",
).format(crash_count=MAX_WORKER_CRASHES)


def submit_job(kind: str, subject: str, arguments: dict[str, Any], queue: str = QueueName.LIGHT) -> Job:
    """Create a job of a registered `kind`, and publish it to `queue` when the transaction commits."""
    job = Job.objects.create(kind=kind, subject=subject[:255], arguments=arguments, queue=queue)
    publish_job(job)
    return job


def submit_job_once(kind: str, subject: str, **arguments: int) -> Job:
    """Return the active job with this `kind` and `arguments`, or submit one if there is none."""
    filters = {f"arguments__{name}": value for name, value in arguments.items()}
    active_job = Job.objects.filter(kind=kind, state__in=ACTIVE_STATES, **filters).first()
    return active_job or submit_job(kind, subject, arguments)


def publish_job(job: Job) -> None:
    def send_task() -> None:
        app = import_string(settings.JOBS_CELERY_APP)  # slow to import, and most requests never need it
        app.send_task(TASK_NAME, [job.pk], queue=job.queue)

    if job.queue:
        # If the broker is down, no job is lost: idle workers republish waiting jobs.
        transaction.on_commit(send_task, robust=True)


def cancel_job(job: Job) -> bool:
    """Cancel `job` and return whether it was active. Its worker stops at the next heartbeat."""
    return bool(
        Job.objects.filter(pk=job.pk, state__in=ACTIVE_STATES).update(state=JobState.CANCELLED, ended=timezone.now())
    )


def retry_job(job: Job) -> bool:
    """Requeue `job` and return whether its state allowed that. Training resumes from its checkpoint."""
    job.queue = job.queue or get_job_kind(job.kind).get_retry_queue(job)
    fields = {"state": JobState.QUEUED, "queue": job.queue, "error": "", "crash_count": 0, "ended": None}
    retried = Job.objects.filter(pk=job.pk, state__in=RETRIABLE_STATES).update(**fields, heartbeat=timezone.now())
    if retried:
        publish_job(job)
    return bool(retried)


def mark_stale_jobs() -> None:
    """Mark running jobs with a stale heartbeat as interrupted, or as failed after `MAX_WORKER_CRASHES`."""
    stale = Job.objects.filter(state=JobState.RUNNING, heartbeat__lt=get_stale_cutoff())
    if stale.exists():
        stale.filter(crash_count__gte=MAX_WORKER_CRASHES - 1).update(
            state=JobState.FAILED, error=TOO_MANY_CRASHES, ended=F("heartbeat")
        )
        stale.update(state=JobState.INTERRUPTED, crash_count=F("crash_count") + 1)


def publish_oldest_waiting_job(queues: Iterable[str]) -> None:
    """Republish the oldest waiting job of `queues`, in case a worker or broker crash lost its message."""
    waiting = Job.objects.filter(queue__in=queues, state__in=WAITING_STATES)
    if job := waiting.order_by("pk").first():
        publish_job(job)
