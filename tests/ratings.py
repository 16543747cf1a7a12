"""Factories for ratings files, imported studies and a rated study."""

import io
import random

from annotation.runs.execution import execute_run
from annotation.runs.lifecycle import start_run
from annotation.studies import designing
from annotation.studies.importing.service import import_ratings
from annotation.studies.models import Mark, Note, Rating
from annotation.studies.simulation import simulate_rater
from modelzoo.io import InputFile
from tests.corpora import make_corpus

HEADER = "item,system,rater,criterion,value"
RATERS = ["欧阳青", "Ada Invented", "=1+1"]


def make_input(content, name="ratings.csv"):
    data = (
        content.encode() if isinstance(content, str) else content if isinstance(content, bytes) else b"".join(content)
    )
    return InputFile(name, len(data), lambda: io.BytesIO(data))


def make_csv(*rows, header=HEADER):
    return "\n".join([header, *rows]) + "\n"


def import_study(*rows, header=HEADER, name="elsewhere", **options):
    return import_ratings(make_input(make_csv(*rows, header=header)), name, **options).study


def make_rated_study(name="试评 one"):
    """Return a closed study of real runs and the reference, with shared texts, marks, notes and simulated raters."""
    corpus = make_corpus()
    runs = [start_run(corpus, system, queued=False) for system in ("rand_charge", "rand_all", "bm25", "bm25_charge")]
    for run in runs:
        execute_run(run)
    study = designing.create_study(name, runs, reference=True, size=8, simulated=True)
    designing.open_study(study)
    rng = random.Random(1)
    for rater in RATERS:
        simulate_rater(
            study, rater, lambda *_: {"fluency": rng.randint(3, 4), "accuracy": rng.randint(1, 5), "adoptable": 0}
        )
    for rating in Rating.objects.filter(criterion__name="accuracy", value=1):
        foreign_keys = {"assignment": rating.assignment, "candidate": rating.candidate}
        Mark.objects.bulk_create(
            [
                Mark(**foreign_keys, start=0, end=2, fault="invented"),
                Mark(**foreign_keys, start=3, end=5, fault="garbled"),
            ]
        )
        Note.objects.create(**foreign_keys, missing="-轻伤", comment='=HYPERLINK("x"), 见下\n一行')
    designing.close_study(study)
    return study
