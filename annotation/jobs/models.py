from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.jobs.registry import get_job_kind
from annotation.jobs.stages import STAGE_TITLES
from annotation.translation import MessageField
from modelzoo.i18n import deserialize_message


class QueueName(models.TextChoices):
    GPU = "gpu"  # training, on a GPU where the worker has one
    LIGHT = "light"  # all other jobs, so that they never wait behind training


class JobState(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    INTERRUPTED = "interrupted", _("Interrupted")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


WAITING_STATES = (JobState.QUEUED, JobState.INTERRUPTED)
ACTIVE_STATES = (*WAITING_STATES, JobState.RUNNING)
RETRIABLE_STATES = (JobState.INTERRUPTED, JobState.FAILED, JobState.CANCELLED)


def get_stale_cutoff() -> datetime:
    """Return the time before which a heartbeat is stale, meaning that its process is presumed dead."""
    return timezone.now() - settings.STALE_AFTER


class Job(models.Model):
    """A long-running task. This row is the source of truth; a broker message only prompts a worker to claim it."""

    kind = models.CharField(max_length=30)
    subject = models.CharField(max_length=255)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=QueueName, blank=True)  # empty if a command executes the job
    state = models.CharField(max_length=12, choices=JobState, default=JobState.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)  # only the latest attempt may update the row
    crash_count = models.PositiveIntegerField(default=0)  # workers that crashed while executing it
    created = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True)
    heartbeat = models.DateTimeField(default=timezone.now)  # for a queued job, the time of its submission
    ended = models.DateTimeField(null=True)
    stage = models.CharField(max_length=100, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    seconds_left = models.FloatField(null=True)
    curve = models.JSONField(default=list)  # records of step and train_loss, dev_loss or both
    log_entries = models.JSONField(default=list)  # pairs of a time and a serialized message
    error = MessageField(default=str, blank=True)
    result_url = models.CharField(max_length=500, blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return _("%(kind)s: %(subject)s") % {"kind": get_job_kind(self.kind).title, "subject": self.display_subject}

    def get_absolute_url(self) -> str:
        return get_job_kind(self.kind).get_url(self)

    @property
    def display_subject(self) -> str:
        return get_job_kind(self.kind).get_subject(self)

    @property
    def log_messages(self) -> list[tuple[str, str]]:
        """Pairs of a prefix, which holds the time, and a message. A plain-text log is one pair with no prefix."""
        return [(time and f"{time}  ", deserialize_message(message)) for time, message in self.log_entries]

    @property
    def log(self) -> str:
        """The log as English text."""
        return "".join(f"{prefix}{message}\n" for prefix, message in self.log_messages)

    @property
    def active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def retriable(self) -> bool:
        return self.state in RETRIABLE_STATES and get_job_kind(self.kind).can_retry_succeed(self)

    @property
    def stage_title(self) -> str:
        return str(STAGE_TITLES.get(self.stage, self.stage))

    @property
    def duration(self) -> timedelta | None:
        return (self.ended or self.heartbeat) - self.started if self.started else None

    @property
    def unattended(self) -> bool:
        """Whether the job is waiting on a queue that no live worker consumes."""
        return self.state in WAITING_STATES and not Worker.objects.filter_alive().filter(queue=self.queue).exists()


def prefetch_subjects(jobs: Iterable[Job]) -> list[Job]:
    """Return `jobs` with the related rows that `display_subject` reads, in a constant number of queries per kind."""
    jobs = list(jobs)
    for kind in {job.kind for job in jobs}:
        lookups = get_job_kind(kind).get_prefetch_lookups()
        models.prefetch_related_objects([job for job in jobs if job.kind == kind], *lookups)
    return jobs


class WorkerQuerySet(models.QuerySet["Worker"]):
    def filter_alive(self) -> Self:
        return self.filter(heartbeat__gte=get_stale_cutoff())


class Worker(models.Model):
    """The heartbeat of a worker process, with one row for each queue that it consumes."""

    name = models.CharField(max_length=255)
    queue = models.CharField(max_length=10, choices=QueueName)
    heartbeat = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "queue"], name="one_row_for_each_queue_of_a_worker")]
        ordering = ["queue", "name"]

    def __str__(self) -> str:
        return self.name
