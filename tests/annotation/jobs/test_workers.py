"""Real Celery workers, started with the documented command."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from annotation.cases.models import Case, Import
from annotation.jobs import queueing
from annotation.jobs.models import Job, JobState, Worker
from annotation.runs.lifecycle import start_run
from annotation.runs.model_files import load_system
from tests.annotation.jobs.workers import TINY_SETTINGS, start_worker, wait_for_state
from tests.corpora import make_corpus
from tests.processes import ROOT, wait_until


@pytest.fixture
def corpus(transactional_db):
    return make_corpus(120)


def load_weights(run):
    run.refresh_from_db()
    return load_system(run).get_state().arrays


def test_the_site_and_the_tasks_load_without_torch():
    code = (
        "import sys, django; django.setup(); import cvplatform.urls, annotation.jobs.worker, annotation.runs.tasks;"
        "import cvplatform.cli; cvplatform.cli.format_usage(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_killed_workers_job_resumes_to_the_same_weights(courtview, corpus, settings, staff_client):
    interrupted, uninterrupted = (
        start_run(corpus, "label_s2s", changes=TINY_SETTINGS | {"epochs": 25}) for _ in range(2)
    )
    worker = start_worker(courtview)
    wait_for_state(interrupted, JobState.RUNNING, stage="training", done__gt=0)
    courtview.kill(worker)
    settings.STALE_AFTER *= 0
    page = staff_client.get(interrupted.get_absolute_url()).text
    assert "Interrupted" in page
    assert 'id="retry"' in page
    assert not interrupted.outputs.exists()

    start_worker(courtview, COURTVIEW_STALE_SECONDS="20")  # it republishes waiting jobs every 20 / 12 seconds
    job = wait_for_state(interrupted, JobState.DONE)
    wait_for_state(uninterrupted, JobState.DONE)
    assert job.attempt == 2
    assert "Resumed from the checkpoint" in job.log
    np.testing.assert_equal(load_weights(interrupted), load_weights(uninterrupted))
    assert not (settings.HOME / "checkpoints" / str(interrupted.pk)).exists()


def test_a_redelivered_message_trains_once(courtview, corpus):
    run = start_run(corpus, "label_s2s", changes=TINY_SETTINGS | {"epochs": 10})
    for _ in range(2):
        start_worker(courtview, "--queue", "gpu")
    wait_for_state(run, JobState.RUNNING)
    queueing.publish_job(run.job)
    wait_for_state(run, JobState.DONE)
    queueing.publish_job(run.job)
    wait_for_state(start_run(corpus, "nn_s2s", changes=TINY_SETTINGS | {"epochs": 1}), JobState.DONE)

    job = Job.objects.get(run=run)
    assert (job.attempt, job.log.count("Training")) == (1, 1)
    assert run.outputs.count() == corpus.cases.filter(split="test").count()


def test_a_worker_clears_the_rows_of_a_killed_import(courtview):
    make_corpus(5, "complete")
    make_corpus(5, "killed").imports.update(finished=None)
    start_worker(courtview, COURTVIEW_STALE_SECONDS="1")
    wait_until(lambda: not Import.objects.filter(finished=None).exists())
    assert list(Case.including_hidden.values_list("corpus__name", flat=True)) == ["complete"] * 5


def test_a_light_job_is_not_blocked_by_training_which_can_be_stopped_and_cancelled(courtview, corpus):
    long_run = start_run(corpus, "label_s2s", changes=TINY_SETTINGS | {"epochs": 10_000})
    gpu_worker = start_worker(courtview, "--queue", "gpu")
    start_worker(courtview, "--queue", "light")
    wait_for_state(long_run, JobState.RUNNING, stage="training")
    wait_for_state(start_run(corpus, "bm25"), JobState.DONE)

    gpu_worker.send_signal(signal.SIGTERM)
    gpu_worker.wait(60)
    assert wait_for_state(long_run, JobState.QUEUED).crash_count == 0
    assert not Worker.objects.filter(queue="gpu").exists()

    start_worker(courtview, "--queue", "gpu")
    wait_until(lambda: "Resumed" in Job.objects.get(run=long_run).log)
    queueing.cancel_job(wait_for_state(long_run, JobState.RUNNING, stage="training"))
    wait_for_state(start_run(corpus, "nn_s2s", changes=TINY_SETTINGS | {"epochs": 1}), JobState.DONE)
    assert Job.objects.get(run=long_run).state == JobState.CANCELLED
    assert not long_run.outputs.exists()
