"""A design's workload, statistical power and preview, which need no ratings."""

import random
from dataclasses import dataclass

from annotation.studies import rater_session, sampling, snapshots
from annotation.studies.models import Criterion, ScaleType, Study, StudyState
from annotation.studies.sampling import Shortfall


@dataclass(frozen=True)
class StudyPlan:
    case_count: int
    output_count: int  # to rate, summed over raters, before identical outputs are merged
    shortfalls: list[Shortfall]
    detectable_differences: list[tuple[Criterion, float | None]]  # in scale points; percentage points for yes/no


def plan_study(study: Study) -> StudyPlan:
    # Imported lazily: SciPy is slow to load, and the rating pages do not need it.
    from modelzoo.stats.power import estimate_detectable_difference

    if study.state == StudyState.DRAFT:
        charges = [case.charge for case in sampling.sample_cases(study, study.size)]
    else:
        charges = list(study.items.filter(practice=False, set_aside=False).values_list("charge", flat=True))
    system_count = study.systems.count()
    detectable = [
        (criterion, to_scale_units(difference, criterion))
        for criterion in study.criteria.all()
        if (
            difference := estimate_detectable_difference(
                len(charges), study.quota, system_count, criterion.low, criterion.high
            )
        )
    ]
    return StudyPlan(
        len(charges), len(charges) * system_count * study.quota, sampling.find_shortfalls(study, charges), detectable
    )


def to_scale_units(difference: float, criterion: Criterion) -> float | None:
    """Return `difference` in scale or percentage points, or None if it exceeds the scale's range."""
    if difference > criterion.high - criterion.low:
        return None
    return difference * (100 if criterion.scale == ScaleType.BINARY else 1)


def build_preview(study: Study) -> rater_session.ResponseData | None:
    """Return the first case as a rater would receive it, without holding or storing anything."""
    items = study.items.filter(practice=False, set_aside=False)
    sample = sampling.sample_cases(study, study.size) if study.state == StudyState.DRAFT else []
    if item := items.order_by("pk").first():
        texts = list(item.texts.values())
    elif batch := snapshots.build_case_snapshots(study, sample[:1]):
        item, texts = batch[0].item, random.Random(study.seed).sample(batch[0].texts, len(batch[0].texts))
    else:
        return None
    case = rater_session.serialize_item(study, item, texts) | {"number": 1}
    return {"case": case, "progress": {"last": 1, "total": items.count() + len(sample), "secondsPerCase": None}}
