import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from annotation.jobs.models import Job, JobState
from modelzoo.i18n import serialize_message
from modelzoo.monitor import Monitor

HEARTBEAT_SECONDS = 1.0
MAX_LOG_ENTRIES = 1000

# Set when this process is asked to shut down.
shutdown_event = threading.Event()


class JobStopped(BaseException):
    """The job was cancelled or claimed by another worker, or this worker is shutting down. Do not catch it."""


class JobMonitor(Monitor):
    """Tracks a job's progress and saves it from a background thread, so that heartbeats continue in a long step."""

    def __init__(self, job: Job, echo: Monitor) -> None:
        self.job = job
        self.echo = echo
        self.has_lost_job = False
        self.stage_start = (time.monotonic(), 0)
        job.stage = ""

    @property
    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt)

    @property
    def owned_row(self) -> QuerySet[Job]:
        """The row while this attempt owns it. A suspended worker keeps an interrupted job until another claims it."""
        return self.row.filter(state__in=(JobState.RUNNING, JobState.INTERRUPTED))

    def progress(self, stage: str, done: int, total: int | None) -> None:
        if self.has_lost_job or shutdown_event.is_set():
            raise JobStopped
        now = time.monotonic()
        if stage != self.job.stage:
            self.stage_start = (now, done)
        start_time, start_count = self.stage_start
        self.job.stage, self.job.done, self.job.total = stage, done, total
        if total is not None and done > start_count:
            self.job.seconds_left = (now - start_time) * max(total - done, 0) / (done - start_count)
        else:
            self.job.seconds_left = None
        self.echo.progress(stage, done, total)

    def log(self, message: str) -> None:
        self.record(message)
        self.echo.log(message)

    def record(self, message: str) -> None:
        entry = [f"{timezone.localtime():%H:%M:%S}", serialize_message(message)]
        self.job.log_entries = [*self.job.log_entries, entry][-MAX_LOG_ENTRIES:]

    def curve(self, step: int, **values: float) -> None:
        # After a resume, the steps past the checkpoint are repeated, so their old points are dropped.
        earlier = [point for point in self.job.curve if point["step"] < step]
        current = next((point for point in self.job.curve if point["step"] == step), {"step": step})
        self.job.curve = [*earlier, current | values]

    def get_progress_fields(self) -> dict[str, Any]:
        fields = ("stage", "done", "total", "seconds_left", "curve", "log_entries")
        return {field: getattr(self.job, field) for field in fields} | {"heartbeat": timezone.now()}

    @contextmanager
    def send_heartbeats(self) -> Iterator[None]:
        stop_event = threading.Event()
        thread = threading.Thread(target=self._run_heartbeat_loop, args=[stop_event], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()

    def _run_heartbeat_loop(self, stop_event: threading.Event) -> None:
        while not stop_event.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError):  # the next heartbeat retries
                self.has_lost_job = not self.owned_row.update(
                    state=JobState.RUNNING, crash_count=self.job.crash_count, **self.get_progress_fields()
                )
            connection.close_if_unusable_or_obsolete()
        connection.close()
