"""Copies cases and outputs into a study. Building is separate from storing, so that the write lock is held briefly."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass

from annotation.cases.models import Case
from annotation.runs.models import Output
from annotation.studies import rubrics
from annotation.studies.blinding import normalize_candidate
from annotation.studies.hidden_checks import make_check_text
from annotation.studies.models import Candidate, Item, Study
from annotation.studies.sampling import SampledCase

MAX_CHECK_SOURCES = 20  # references of the same charge that are tried as the source of a hidden check


@dataclass
class ItemSnapshot:
    item: Item
    systems: dict[str, list[int]]  # system ids by distinct candidate text
    check_text: str | None = None

    @property
    def texts(self) -> list[str]:
        return [*self.systems, *filter(None, [self.check_text])]


def build_case_snapshots(study: Study, sample: list[SampledCase]) -> list[ItemSnapshot]:
    case_ids = [case.case_id for case in sample]
    systems = list(study.systems.all())
    cases = Case.objects.only("key", "charge", "fact", "rationale_words").in_bulk(case_ids)
    outputs = Output.objects.filter(run__in=[system.run_id for system in systems], case__in=case_ids)
    output_texts = {(run, case): text for run, case, text in outputs.values_list("run", "case", "masked")}
    snapshots = []
    for case in map(cases.__getitem__, case_ids):
        reference = case.masked_rationale
        systems_by_text = defaultdict(list)
        for system in systems:
            text = output_texts[system.run_id, case.pk] if system.run_id else reference
            systems_by_text[normalize_candidate(text)].append(system.pk)
        item = Item(study=study, key=case.key, case_id=case.pk, charge=case.charge, fact=case.fact, reference=reference)
        item.open_slot_count = study.quota
        snapshots.append(ItemSnapshot(item, systems_by_text))
    add_hidden_checks(study, snapshots)
    return snapshots


def add_hidden_checks(study: Study, snapshots: list[ItemSnapshot]) -> None:
    """Add a check to `check_percent` of `snapshots`, from the case's own reference or else one of the same charge."""
    rng = random.Random(f"{study.seed}:checks")
    references = defaultdict(list)
    for snapshot in snapshots:
        references[snapshot.item.charge].append(snapshot.item.reference)
    remaining = math.ceil(len(snapshots) * study.check_percent / 100)
    for snapshot in rng.sample(snapshots, len(snapshots)):
        if not remaining:
            return
        same_charge = references[snapshot.item.charge]
        sources = [snapshot.item.reference, *rng.sample(same_charge, min(MAX_CHECK_SOURCES, len(same_charge)))]
        snapshot.check_text = make_check_text(
            snapshot.item.fact, map(normalize_candidate, sources), snapshot.systems, rng
        )
        remaining -= snapshot.check_text is not None


def build_practice_snapshots(study: Study) -> list[ItemSnapshot]:
    return [
        ItemSnapshot(
            Item(study=study, key=str(number), practice=True, charge=case.charge, fact=case.fact),
            {normalize_candidate(candidate.text): [] for candidate in case.candidates},
        )
        for number, case in enumerate(rubrics.parse_rubric(study.rubric).practice if study.practice else [], 1)
    ]


def store_snapshots(study: Study, snapshots: list[ItemSnapshot]) -> None:
    """Store the items, each with its candidates in a seeded random order from which raters' orders are derived."""
    Item.objects.bulk_create([snapshot.item for snapshot in snapshots], batch_size=1000)
    candidates, system_ids = [], []
    for snapshot in snapshots:
        for text in random.Random(f"{study.seed}:{snapshot.item.key}").sample(snapshot.texts, len(snapshot.texts)):
            candidates.append(
                Candidate(item_id=snapshot.item.pk, text=text, is_hidden_check=text == snapshot.check_text)
            )
            system_ids.append(snapshot.systems.get(text, []))
    Candidate.objects.bulk_create(candidates, batch_size=1000)
    link_model = Candidate.systems.through
    links = [
        link_model(candidate_id=candidate.pk, studysystem_id=system)
        for candidate, systems in zip(candidates, system_ids, strict=True)
        for system in systems
    ]
    link_model.objects.bulk_create(links, batch_size=1000)
