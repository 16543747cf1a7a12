"""Samples the cases of a study."""

import hashlib
from collections import Counter
from typing import NamedTuple

from django.db.models import Count, QuerySet

from annotation.cases.models import Case
from annotation.runs.models import Output
from annotation.studies.models import Study
from annotation.studies.models.designs import MAX_CASES
from modelzoo.errors import InputError
from modelzoo.i18n import Message

MAX_OUTPUTS = 200_000  # cases × systems
NO_ELIGIBLE_CASES = Message(
    "study.no_eligible_cases", "No case is left that fits the design and has a text from every system."
)


class Shortfall(NamedTuple):
    charge: str  # empty if the study does not sample by charge
    available: int
    requested: int


class SampledCase(NamedTuple):
    case_id: int
    charge: str


def get_eligible_cases(study: Study) -> QuerySet[Case]:
    """Return the usable cases for which every system has a text."""
    systems = list(study.systems.all())
    run_ids = [system.run_id for system in systems if system.run_id]
    complete_outputs = (
        Output.objects.filter(run__in=run_ids).values("case").annotate(texts=Count("*")).filter(texts=len(run_ids))
    )
    cases = Case.objects.filter_usable().filter(pk__in=complete_outputs.values("case"))
    return cases.with_rationale() if any(system.reference for system in systems) else cases


def sample_cases(study: Study, size: int) -> list[SampledCase]:
    """Return the new cases that extend the study to `size`, or to `size` per charge if it has `charges`.

    A case's rank depends only on the seed and its key. The order of import therefore has no effect, and sampling 50
    and then 50 more gives the same cases as sampling 100.
    """
    existing_items = study.items.filter(practice=False)
    cases = get_eligible_cases(study).exclude(key__in=existing_items.values("key"))
    if study.charges:
        cases = cases.filter(charge__in=study.charges)
    ranked = sorted(
        cases.values_list("pk", "charge", "key"),
        key=lambda row: hashlib.sha256(f"{study.seed}:{row[2]}".encode()).digest(),
    )
    sample, group_counts = (
        [],
        Counter(charge if study.charges else "" for charge in existing_items.values_list("charge", flat=True)),
    )
    for case_id, charge, _key in ranked:
        group = charge if study.charges else ""
        group_counts[group] += 1
        if group_counts[group] <= size:
            sample.append(SampledCase(case_id, charge))
    return sample


def sample_within_limits(study: Study, size: int) -> list[SampledCase]:
    sample, limit = sample_cases(study, size), min(MAX_CASES, MAX_OUTPUTS // study.systems.count())
    if len(sample) + study.items.filter(practice=False).count() > limit:
        raise InputError(
            Message("study.too_many_cases", "A study may have {limit:,} cases at most.").format(limit=limit)
        )
    return sample


def find_shortfalls(study: Study, charges: list[str]) -> list[Shortfall]:
    """Return the groups with fewer than `study.size` cases. `charges` has the charge of each sampled case."""
    group_counts = Counter(charges) if study.charges else Counter({"": len(charges)})
    groups = study.charges or [""]
    return [Shortfall(group, group_counts[group], study.size) for group in groups if group_counts[group] < study.size]
