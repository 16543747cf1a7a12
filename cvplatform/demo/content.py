"""Creates the content of `courtview demo`: synthetic judgments, runs on them, and two studies."""

import json
import time
from io import BytesIO
from typing import Any

from django.db import transaction

from annotation.cases.importing import import_cases
from annotation.cases.models import Corpus
from annotation.jobs.executor import execute_job
from annotation.jobs.models import ACTIVE_STATES, Job, QueueName
from annotation.jobs.queueing import submit_job
from annotation.runs.lifecycle import start_run
from annotation.runs.models import Run
from annotation.studies.designing import close_study, create_study, open_study
from annotation.studies.models import Study
from annotation.studies.simulation import simulate_rater
from cvplatform.demo.judgments import generate_judgments
from cvplatform.demo.raters import make_rating_function
from modelzoo.errors import InputError
from modelzoo.io import InputFile
from modelzoo.monitor import Monitor
from modelzoo.systems.registry import get_spec

CORPUS_NAME = "demo"
SIMULATED_STUDY_NAME = "Demo: simulated raters"
VISITOR_STUDY_NAME = "Demo: your turn"
JUDGMENT_COUNT = 1200
SYSTEMS = ("rand_all", "rand_charge", "bm25", "bm25_charge", "label_s2s", "label_s2s_no_charge", "grounded")
RATED_SYSTEMS = ("rand_charge", "bm25", "bm25_charge", "label_s2s", "label_s2s_no_charge", "grounded")
# Sufficient for the synthetic cases; trains in seconds.
TINY_SETTINGS = {
    "embedding_size": 64,
    "hidden_size": 128,
    "epochs": 10,
    "batch_size": 16,
    "learning_rate": 0.01,
    "dropout": 0.1,
}


def start_demo() -> None:
    """Submit the demo's first job, unless this site already has it."""
    if not Job.objects.filter(kind="demo_corpus").exists():
        if Corpus.objects.filter(name=CORPUS_NAME).exists():
            raise InputError(f"The demo would add synthetic cases to the corpus {CORPUS_NAME!r}. Use `serve` instead.")
        submit_job("demo_corpus", CORPUS_NAME, {})


def create_demo_corpus(monitor: Monitor) -> Corpus:
    """Import the synthetic judgments, start a run of each system, and submit the job that creates the studies."""
    data = "".join(json.dumps(judgment) + "\n" for judgment in generate_judgments(JUDGMENT_COUNT, seed=1)).encode()
    file = InputFile("invented.jsonl", len(data), lambda: BytesIO(data))
    corpus = import_cases([file], CORPUS_NAME, monitor=monitor, synthetic=True).corpus
    with transaction.atomic():
        if not corpus.runs.exists():
            runs = [
                start_run(corpus, name, changes=TINY_SETTINGS if get_spec(name).neural else {}, name=name)
                for name in SYSTEMS
            ]
            run_ids = [run.pk for run in runs if run.system in RATED_SYSTEMS]
            submit_job("demo_studies", CORPUS_NAME, {"runs": run_ids}, QueueName.GPU)
    return corpus


def create_demo_studies(run_ids: list[int], monitor: Monitor) -> Study:
    """Wait for the runs, then create a study for the visitor and one with simulated ratings. Return the latter."""
    while pending_job := Job.objects.filter(run__in=run_ids, state__in=ACTIVE_STATES).first():
        monitor.progress("awaiting runs", 0, None)
        execute_job(pending_job.pk)  # avoids a deadlock if this is the queue's only worker
        time.sleep(0.2)
    finished = list(Run.objects.filter_finished().filter(pk__in=run_ids).order_by("pk"))
    simulated = _create_and_open_study(SIMULATED_STUDY_NAME, finished, simulated=True)
    for index in range(simulated.quota):
        monitor.progress("simulating", index, simulated.quota)
        simulate_rater(simulated, f"simulated {index + 1}", make_rating_function(index))
    close_study(simulated)
    _create_and_open_study(VISITOR_STUDY_NAME, finished, size=10, quota=1)
    return simulated


def _create_and_open_study(name: str, runs: list[Run], **design: Any) -> Study:
    study = Study.objects.filter(name=name).first() or create_study(name, runs, **design)
    open_study(study)
    return study
