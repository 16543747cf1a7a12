"""Job state transitions, with stub handlers that execute in this process."""

import errno
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from annotation.jobs import queueing
from annotation.jobs.executor import claim_job, execute_job
from annotation.jobs.models import Job, JobState, Worker
from annotation.jobs.monitor import JobMonitor, shutdown_event
from annotation.jobs.registry import JOB_KINDS, JobKind
from modelzoo.errors import InputError
from modelzoo.monitor import SILENT
from tests.annotation.jobs.workers import purge_queue
from tests.processes import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def register_handler(monkeypatch):
    """Register the job kind "stub", and return a function that replaces its handler."""

    def register_handler(handler):
        monkeypatch.setitem(JOB_KINDS, "stub", JobKind("Stub", handler))

    register_handler(lambda monitor: "")
    return register_handler


@pytest.fixture
def execute_handler(register_handler):
    """A function that executes `handler(monitor)` as a job and returns the job's row."""

    def execute_handler(handler):
        register_handler(handler)
        job = queueing.submit_job("stub", "test", {}, queue="")
        execute_job(job.pk)
        return Job.objects.get(pk=job.pk)

    return execute_handler


def expire_heartbeats():
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))


def test_a_message_is_sent_only_after_the_commit():
    purge_queue("light")
    with transaction.atomic():
        queueing.submit_job("stub", "rolled back", {})
        transaction.set_rollback(True)
    with transaction.atomic():
        queueing.submit_job("stub", "committed", {})
        assert purge_queue("light") == 0
    assert purge_queue("light") == 1


def test_progress_is_saved_while_the_handler_runs(execute_handler):
    def handle_job(monitor):
        monitor.progress("training", 0, 10)
        monitor.progress("training", 4, 10)
        monitor.log("<b>half</b>")
        wait_until(Job.objects.filter(stage="training", done=4, total=10, seconds_left__gt=0).exists)
        return "/result/"

    job = execute_handler(handle_job)
    assert (job.state, job.result_url) == (JobState.DONE, "/result/")
    assert job.log.endswith("<b>half</b>\n")


def test_a_permanent_database_error_is_not_retried(register_handler, monkeypatch):
    register_handler(lambda monitor: monitor.progress("a", None, None))
    monkeypatch.setattr(shutdown_event, "wait", lambda seconds: pytest.fail("The worker retried a permanent error."))
    with pytest.raises(IntegrityError):
        execute_job(queueing.submit_job("stub", "test", {}).pk)
    purge_queue("light")


def test_cancelling_stops_the_handler(execute_handler):
    def handle_job(monitor):
        queueing.cancel_job(Job.objects.get())
        wait_until(lambda: monitor.progress("training", 1, 2))

    assert execute_handler(handle_job).state == JobState.CANCELLED


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (InputError("The corpus is too small."), "The corpus is too small."),
        (MemoryError(), "ran out of memory"),
        (RuntimeError("CUDA error: out of memory"), "ran out of memory"),
        (ImportError("libtorch_cpu.so: failed to map segment from shared object"), "ran out of memory"),
        (OSError(errno.EDQUOT, "Over quota"), "The disk is full"),
        (KeyError("oops"), "KeyError"),
    ],
)
def test_a_failed_job_stores_an_actionable_error(execute_handler, error, expected):
    def handle_job(monitor):
        raise error

    job = execute_handler(handle_job)
    assert job.state == JobState.FAILED
    assert expected in job.error


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_real_enospc_error_is_reported_as_a_full_disk(execute_handler):
    assert "The disk is full" in execute_handler(lambda monitor: Path("/dev/full").write_bytes(b"x")).error


def test_a_job_is_claimed_once():
    job = queueing.submit_job("stub", "test", {})
    assert claim_job(job.pk).attempt == 1
    assert claim_job(job.pk) is None


def test_an_earlier_attempt_can_no_longer_write():
    job = queueing.submit_job("stub", "test", {})
    stale_monitor = JobMonitor(claim_job(job.pk), SILENT)
    expire_heartbeats()
    queueing.mark_stale_jobs()
    assert claim_job(job.pk).attempt == 2
    assert not stale_monitor.row.exists()


def test_a_job_that_repeatedly_crashes_workers_fails_and_can_be_retried():
    job = queueing.submit_job("stub", "test", {})
    states = []
    while claim_job(job.pk):
        expire_heartbeats()
        queueing.mark_stale_jobs()
        states.append(Job.objects.get().state)
    assert states == [JobState.INTERRUPTED, JobState.INTERRUPTED, JobState.FAILED]
    assert "memory" in Job.objects.get().error
    assert queueing.retry_job(job)
    assert claim_job(job.pk).error == ""


def test_a_suspended_worker_is_not_counted_as_crashed(execute_handler):
    def handle_job(monitor):
        for _ in range(queueing.MAX_WORKER_CRASHES):
            with transaction.atomic():  # so that no heartbeat is written in between
                expire_heartbeats()
                queueing.mark_stale_jobs()
                assert Job.objects.get().state == JobState.INTERRUPTED
            wait_until(Job.objects.filter(state=JobState.RUNNING).exists)

    job = execute_handler(handle_job)
    assert (job.state, job.crash_count) == (JobState.DONE, 0)


def test_a_resumed_curve_drops_the_repeated_steps():
    monitor = JobMonitor(Job(curve=[{"step": step, "train_loss": 9} for step in (10, 20, 30)]), SILENT)
    monitor.curve(20, train_loss=2)
    assert monitor.job.curve == [{"step": 10, "train_loss": 9}, {"step": 20, "train_loss": 2}]


def test_a_queued_job_warns_when_no_worker_consumes_its_queue(staff_client):
    url = reverse("jobs:job", args=[queueing.submit_job("stub", "test", {}, "gpu").pk])
    Worker.objects.create(name="other", queue="light", heartbeat=timezone.now())
    Worker.objects.create(name="dead", queue="gpu", heartbeat=timezone.now() - timedelta(hours=1))
    assert "No worker is serving" in staff_client.get(url).text
    Worker.objects.create(name="alive", queue="gpu", heartbeat=timezone.now())
    assert "No worker is serving" not in staff_client.get(url).text


def test_the_page_cancels_and_retries(staff_client):
    job = queueing.submit_job("stub", "<script>", {})
    page = staff_client.post(reverse("jobs:cancel", args=[job.pk]), follow=True)
    assert "Cancelled" in page.text
    assert "<script>" not in page.text
    assert "Queued" in staff_client.post(reverse("jobs:retry", args=[job.pk]), follow=True).text


def test_a_killed_commands_job_has_no_queue_until_it_is_retried(staff_client):
    job = claim_job(queueing.submit_job("stub", "test", {}, queue="").pk)
    expire_heartbeats()
    assert "Retry hands it to a worker" in staff_client.get(job.get_absolute_url()).text
    assert queueing.retry_job(job)
    assert Job.objects.get().queue == "light"
