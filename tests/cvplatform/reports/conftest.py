import random

import pytest
from django.core.cache import cache

from annotation.cases.models import Split
from annotation.runs.execution import execute_run
from annotation.runs.lifecycle import start_run
from annotation.studies import designing, simulation
from annotation.studies.blinding import normalize_candidate
from tests.corpora import make_corpus


@pytest.fixture(autouse=True)
def clear_process_cache():
    cache.clear()


@pytest.fixture
def run_system():
    def run_to_completion(corpus, system, predicted_charges=False, **changes):
        run = start_run(corpus, system, changes=changes, queued=False, predicted_charges=predicted_charges)
        execute_run(run)
        return run

    return run_to_completion


@pytest.fixture
def corpus(db, run_system):
    """A corpus with three systems and about 30 test cases."""
    corpus = make_corpus(130)
    moved = corpus.cases.filter(split=Split.TRAIN).order_by("key").values_list("pk", flat=True)[:20]
    corpus.cases.filter(pk__in=list(moved)).update(split=Split.TEST)
    for system in ("rand_all", "rand_charge", "bm25_charge"):
        run_system(corpus, system)
    return corpus


@pytest.fixture
def study(corpus):
    """An open study with hidden checks and the reference. Three simulated raters reward overlap with the reference."""
    runs = list(corpus.runs.order_by("pk"))
    study = designing.create_study("pilot", runs, reference=True, size=20, simulated=True, check_percent=20)
    designing.open_study(study)
    rng = random.Random(1)

    def rate_candidate(item, text):
        output_characters, reference_characters = set(text), set(normalize_candidate(item.reference))
        accuracy = max(
            1,
            min(
                5,
                round(
                    1
                    + 4.5
                    * len(output_characters & reference_characters)
                    / len(output_characters | reference_characters)
                    + rng.gauss(0, 0.4)
                ),
            ),
        )
        return {"fluency": rng.choice([4, 5, 5]), "accuracy": accuracy, "adoptable": int(accuracy >= 3)}

    for name in ("first", "second", "third"):
        simulation.simulate_rater(study, name, rate_candidate)
    return study
