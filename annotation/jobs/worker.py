"""The Celery side of a worker: its only task, and the threads for heartbeats, republishing and cleanup."""

import logging
import threading
from typing import Any

from celery import shared_task, signals
from django.conf import settings
from django.db import DatabaseError, close_old_connections
from django.utils import timezone

from annotation.jobs.executor import execute_job
from annotation.jobs.models import Worker, get_stale_cutoff
from annotation.jobs.monitor import shutdown_event
from annotation.jobs.queueing import TASK_NAME, mark_stale_jobs, publish_oldest_waiting_job
from annotation.jobs.registry import cleanup_requested, load_handlers

logger = logging.getLogger(__name__)
job_lock = threading.Lock()


@shared_task(name=TASK_NAME)
def execute_job_task(job_id: int) -> None:
    with job_lock:
        execute_job(job_id)


@signals.worker_ready.connect
def start_background_threads(sender: Any, **kwargs: Any) -> None:
    load_handlers()
    queues = list(sender.app.amqp.queues.consume_from)
    threading.Thread(target=run_heartbeat_loop, args=[sender.hostname, queues], daemon=True).start()
    threading.Thread(target=run_cleanup_loop, daemon=True).start()


@signals.worker_shutting_down.connect
def request_shutdown(sender: str, **kwargs: Any) -> None:
    shutdown_event.set()


@signals.worker_shutdown.connect
def unregister_worker(sender: Any, **kwargs: Any) -> None:
    Worker.objects.filter(name=sender.hostname).delete()


def run_heartbeat_loop(name: str, queues: list[str]) -> None:
    while not shutdown_event.is_set():
        close_old_connections()
        try:
            Worker.objects.filter(heartbeat__lt=get_stale_cutoff()).delete()
            for queue in queues:
                Worker.objects.update_or_create(name=name, queue=queue, defaults={"heartbeat": timezone.now()})
            mark_stale_jobs()
            if not job_lock.locked():
                publish_oldest_waiting_job(queues)
        except DatabaseError:
            logger.exception("The worker could not reach the database, and will try again.")
        shutdown_event.wait(settings.STALE_AFTER.total_seconds() / 12)


def run_cleanup_loop() -> None:
    """Request cleanups in a separate thread from the heartbeat, since deleting a large import takes minutes."""
    while not shutdown_event.wait(settings.STALE_AFTER.total_seconds()):
        close_old_connections()
        cleanup_requested.send_robust(None)  # logs a receiver's error, so that a storage outage does not end the loop
