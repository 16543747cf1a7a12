"""Keeps near-duplicates apart between the cases that a run trains on and those that it is scored on."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

from annotation.cases.models import CaseQuerySet, Split
from annotation.runs.models import Run, TrainingSet
from modelzoo.text.overlap import flag_near_duplicates


class CaseSketch(NamedTuple):
    key: str
    pk: int
    sketch: bytes


def load_sketches(cases: CaseQuerySet) -> list[CaseSketch]:
    return [
        CaseSketch(key, pk, bytes(sketch)) for key, pk, sketch in cases.values_list("key", "pk", "sketch").iterator()
    ]


def find_duplicate_keys(cases: Sequence[CaseSketch], others: Sequence[CaseSketch]) -> set[str]:
    """Return the keys of the `cases` that have a near-duplicate among `others`."""
    flags = flag_near_duplicates([case.sketch for case in cases], [case.sketch for case in others])
    return {case.key for case in compress(cases, flags)}


def store_training_set(run: Run, case_ids: Iterable[int]) -> None:
    TrainingSet.objects.update_or_create(run=run, defaults={"case_ids": array("q", case_ids).tobytes()})


def load_training_sketches(trained: Run) -> list[CaseSketch]:
    """Return the cases that `trained` was fitted on, including those that were excluded or corrected since."""
    if stored := TrainingSet.objects.filter(run=trained).first():
        case_ids = set(array("q", bytes(stored.case_ids)))
        return [case for case in load_sketches(trained.corpus.cases.all()) if case.pk in case_ids]
    cases = trained.corpus.cases.exclude(split=Split.TEST).with_rationale()  # version 0.2.0 did not record them
    return load_sketches(cases.filter(single=True) if trained.single_only else cases)
