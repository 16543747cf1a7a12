"""One real worker is shared by all tests, and must keep working after each kind of failure."""

import itertools
import re
import resource
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from celery.signals import before_task_publish
from django.db import connection, transaction
from django.urls import reverse

from annotation.jobs.models import ACTIVE_STATES, Job, JobState, QueueName, Worker
from annotation.runs.lifecycle import start_run
from annotation.runs.model_files import load_system
from annotation.runs.models import Run
from modelzoo.systems.seq2seq.vocabulary import END
from tests.annotation.jobs.workers import TINY_SETTINGS, purge_queue, start_worker, wait_for_state
from tests.corpora import import_rows, make_corpus, make_ready_case
from tests.modelzoo.systems.seq2seq.reference import ReferenceModel, compute_ranking_score
from tests.processes import CourtViewRunner, get_database_url, wait_until

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("worker")]
requires_prlimit = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="prlimit is available only on Linux")
MB = 2**20


@pytest.fixture(scope="module")
def worker(django_db_setup, django_db_blocker):
    """A worker that republishes waiting jobs only at startup, so each job must arrive by its broker message."""
    for queue in QueueName.values:
        purge_queue(queue)
    # Under a file size limit, Python would cache truncated bytecode.
    runner = CourtViewRunner(
        DATABASE_URL=get_database_url(), COURTVIEW_STALE_SECONDS="1000000", PYTHONDONTWRITEBYTECODE="1"
    )
    try:
        process = start_worker(runner, stderr=subprocess.STDOUT)
        with django_db_blocker.unblock():
            wait_until(lambda: Worker.objects.count() == len(QueueName))
        yield process
    finally:
        runner.close()


@pytest.fixture
def corpus():
    return make_corpus(60)


@contextmanager
def limit_resource(process, resource_id, limit):
    soft_limit, hard_limit = resource.prlimit(process.pid, resource_id)
    resource.prlimit(process.pid, resource_id, (limit, hard_limit))
    try:
        yield
    finally:
        resource.prlimit(process.pid, resource_id, (soft_limit, hard_limit))


def get_address_space(process):
    return int(re.search(r"VmSize:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024


def wait_for_end(run):
    return wait_until(Job.objects.filter(run=run).exclude(state__in=ACTIVE_STATES).select_related("run").first)


def wait_for_success(run):
    job = wait_for_end(run)
    assert job.state == JobState.DONE, job.log
    return job.run


@pytest.fixture
def wait_for_failure(staff_client, settings):
    """A function that waits for a run to fail, asserts that no partial results remain, and returns the error shown."""

    def list_files():
        return {path for directory in ("files", "checkpoints") for path in settings.HOME.glob(f"{directory}/*/*")}

    def wait_for_failure(run):
        job = wait_for_end(run)
        assert job.state == JobState.FAILED
        assert (job.run.finished, job.run.scores, job.run.model.name, job.run.outputs.count()) == (None, [], "", 0)
        leftovers = {
            path.name for path in list_files() - before if not Run.objects.filter(model__endswith=path.name).exists()
        }
        assert leftovers <= {f"{job.run.fingerprint}.safetensors"}  # a complete checkpoint, kept for a retry
        return re.search('class="notice error">(.*?)</p>', staff_client.get(run.get_absolute_url()).text)[1]

    before = list_files()
    return wait_for_failure


def test_a_job_is_published_once_after_its_commit_and_never_on_a_rollback(corpus, request):
    def record_publish(body, **kwargs):
        sent.append((*body[0], connection.in_atomic_block))

    sent = []
    before_task_publish.connect(record_publish, weak=False)
    request.addfinalizer(lambda: before_task_publish.disconnect(record_publish))
    with transaction.atomic():
        start_run(corpus, "bm25")
        transaction.set_rollback(True)
    with transaction.atomic():
        run = start_run(corpus, "bm25")
    assert sent == [(run.job.pk, False)]
    assert wait_for_success(run).outputs.exists()
    assert Job.objects.get().attempt == 1


def test_a_too_small_corpus_fails_with_advice(wait_for_failure):
    small_corpus = import_rows([make_ready_case(1, split="train"), make_ready_case(2, split="test")]).corpus
    assert "import more cases" in wait_for_failure(start_run(small_corpus, "label_s2s"))


def test_a_nan_loss_fails_with_advice(corpus, wait_for_failure):
    diverging = {"learning_rate": 1e6, "weight_decay": 1, "clip_norm": 0, "batch_size": 1, "checkpoint_seconds": 1e6}
    advice = wait_for_failure(start_run(corpus, "label_s2s", changes=TINY_SETTINGS | diverging))
    assert "the loss is nan. Set learning_rate below" in advice


@requires_prlimit
def test_too_little_memory_fails_with_advice(worker, corpus, wait_for_failure):
    one_epoch = TINY_SETTINGS | {"epochs": 1}
    wait_for_success(start_run(corpus, "label_s2s", changes=one_epoch))  # so that the worker's size includes torch
    with limit_resource(worker, resource.RLIMIT_AS, get_address_space(worker) + 200 * MB):
        advice = wait_for_failure(start_run(corpus, "label_s2s", changes=one_epoch | {"hidden_size": 4096}))
    assert "ran out of memory; lower batch_size" in advice
    wait_for_success(start_run(corpus, "label_s2s", changes=one_epoch))


@requires_prlimit
@pytest.mark.parametrize("checkpoint_seconds", [0, 1e6], ids=["checkpoint", "model"])
def test_a_file_that_does_not_fit_fails_with_advice_and_can_be_retried(
    worker, corpus, wait_for_failure, staff_client, checkpoint_seconds
):
    """The weights take 20 MB, and the database stays below the limit."""
    large = {"embedding_size": 4096, "hidden_size": 64, "min_count": 1, "source_length": 8, "target_length": 8}
    one_epoch = {"epochs": 1, "batch_size": 64, "checkpoint_seconds": checkpoint_seconds}
    with limit_resource(worker, resource.RLIMIT_FSIZE, 10 * MB):
        run = start_run(corpus, "label_s2s", changes=large | one_epoch)
        assert re.search("free some", wait_for_failure(run), re.IGNORECASE)
    staff_client.post(reverse("jobs:retry", args=[run.job.pk]))
    assert wait_for_success(run).outputs.count() == corpus.cases.filter(split="test").count()


@requires_prlimit
def test_a_failure_is_stored_once_the_database_is_writable_again(worker, corpus, wait_for_failure):
    if connection.vendor != "sqlite":
        pytest.skip("the worker does not write the database's files itself")
    run = start_run(corpus, "label_s2s", changes=TINY_SETTINGS | {"epochs": 10_000})
    wait_for_state(run, JobState.RUNNING, stage="training")
    with limit_resource(worker, resource.RLIMIT_FSIZE, 0):
        wait_until(lambda: f"Job {run.job.pk} " in worker.stdout.readline(), interval=0)
    assert re.search("free some", wait_for_failure(run), re.IGNORECASE)


def test_batched_decoding_matches_decoding_each_case_separately():
    corpus = make_corpus(120)
    changes = TINY_SETTINGS | {"epochs": 3, "precision": "fp32", "target_length": 12}
    run = wait_for_success(start_run(corpus, "label_s2s", changes=changes))
    system = load_system(run)
    expected = {case.id: system.generate([case])[0] for case in corpus.cases.filter(split="test").iter_system_cases()}
    assert dict(run.outputs.values_list("case__key", "text")) == expected


@torch.no_grad()
def search_exhaustively(system, case):
    settings, reference, [example] = system.settings, ReferenceModel(system), system.encode_cases([case])
    reward = min(settings.length_reward, system.fitted_reward)

    def score_output(output):
        loss = reference.compute_loss([example._replace(target=np.array([*output, END]))])
        return compute_ranking_score(-loss, len(output) + 1, settings.length_penalty, reward)

    words, lengths = range(END + 1, len(system.lexicon.target)), range(1, settings.target_length + 1)
    outputs = (output for length in lengths for output in itertools.product(words, repeat=length))
    return "".join(system.lexicon.target.decode_ids(max(outputs, key=score_output)))


SHORT, LONG = "盗窃", "秘密窃取财物"


@pytest.mark.parametrize(
    ("penalty", "reward", "width", "expected"), [(0, 0, 5, SHORT), (3, 0, 2, LONG), (0, 3, 100, LONG)]
)
def test_beam_search_with_a_length_penalty_matches_exhaustive_search(penalty, reward, width, expected):
    """Two thirds of the rationales are `SHORT`, and the single source word does not predict which."""
    splits = ["train"] * 30 + ["dev"] * 3 + ["test"]
    rows = [make_ready_case(n, split=split, rationale=SHORT if n % 3 else LONG) for n, split in enumerate(splits)]
    corpus = import_rows(rows).corpus
    training = {"source_length": 1, "epochs": 60, "batch_size": 30, "learning_rate": 0.02, "checkpoint_seconds": 1e6}
    exact = {"precision": "fp32", "dropout": 0, "word_dropout": 0, "label_smoothing": 0}
    search = {
        "length_penalty": penalty,
        "length_reward": reward,
        "beam_size": width,
        "target_length": 3,
        "no_repeat": 0,
    }
    run = wait_for_success(start_run(corpus, "label_s2s", changes=TINY_SETTINGS | training | exact | search))
    [case] = corpus.cases.filter(split="test").iter_system_cases()
    assert run.outputs.get().text == search_exhaustively(load_system(run), case) == expected
