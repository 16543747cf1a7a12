"""Helpers for tests that start real workers."""

from annotation.jobs.models import Job
from cvplatform.celery import app
from tests.processes import wait_until

TINY_SETTINGS = {"embedding_size": 16, "hidden_size": 32, "batch_size": 8, "source_length": 40, "checkpoint_seconds": 0}


def start_worker(courtview, *options, **environment):
    return courtview.start("worker", "--device", "cpu", *options, OMP_NUM_THREADS="1", **environment)


def wait_for_state(run, state, **filters):
    return wait_until(Job.objects.filter(run=run, state=state, **filters).first)


def purge_queue(queue):
    """Delete the messages in `queue` and return their count."""
    with app.connection() as broker:
        return broker.default_channel.queue_purge(queue) or 0
