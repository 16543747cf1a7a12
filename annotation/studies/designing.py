"""A study's lifecycle: design, open, extend, pause, close and delete."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import CharField
from django.db.models.functions import Cast
from django.utils import timezone

from annotation.runs.models import Run
from annotation.studies import quota, rubrics, sampling, snapshots
from annotation.studies.models import (
    DESIGN_FROZEN,
    Assignment,
    Candidate,
    Item,
    Mark,
    Note,
    Rating,
    Study,
    StudyScore,
    StudyState,
    Submission,
)
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor

REFERENCE = "reference"
MAX_SYSTEMS = 50
CASE_BATCH_SIZE = 200  # cases stored per lock acquisition, so that raters can save while a large study is populated
# The design fields that each preset sets, where they differ from the model's defaults.
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "discrimination": {"quota": 2, "size": 20, "charges": ["故意杀人罪", "过失致人死亡罪", "职务侵占罪", "贪污罪"]},
    "overall": {},
}


@contextmanager
def lock_study(study: Study) -> Iterator[None]:
    """Open a transaction, refresh `study`, and lock it against concurrent changes to it, its items and assignments."""
    with transaction.atomic():
        study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
        yield


@transaction.atomic
def create_study(
    name: str, runs: Sequence[Run], preset: str = "paper", reference: bool = False, **design: Any
) -> Study:
    """Create a draft. `design` sets any `Study` field; `reference` adds the courts' rationales as a hidden system."""
    rubric = design.pop("rubric", None) or rubrics.read_preset(preset)
    study = Study.objects.create(preset=preset, **PRESETS.get(preset, {}))
    rubrics.set_rubric(study, rubric)
    update_design(study, runs, reference, name=name, **design)
    return study


def update_design(study: Study, runs: Sequence[Run], reference: bool, **design: Any) -> None:
    validate_runs(runs)
    with lock_study(study):
        if study.state != StudyState.DRAFT:
            raise InputError(DESIGN_FROZEN)
        for field, value in design.items():
            setattr(study, field, value)
        study.corpus = runs[0].corpus
        try:
            study.full_clean(exclude=["opened", "closed"])
        except ValidationError as error:
            raise InputError(
                " ".join(f"{field}: {messages[0]}" for field, messages in error.message_dict.items())
            ) from None
        study.save()
        _replace_systems(study, runs, reference)


def _replace_systems(study: Study, runs: Sequence[Run], reference: bool) -> None:
    """Recreate the rows, so that `freeze_draft` can detect a change. A retained system keeps its external scores."""
    previous_ids = {system.run_id: system.pk for system in study.systems.all()}
    study.systems.update(label=Cast("pk", CharField()))  # frees the unique label of the reference
    name_counts = Counter([REFERENCE] * reference + [run.name for run in runs])
    systems = [study.systems.create(run=run, shows_run_id=name_counts[run.name] > 1) for run in runs]
    if reference:
        systems.append(study.systems.create(label=REFERENCE, reference=True))
    for system in systems:
        StudyScore.objects.filter(system=previous_ids.get(system.run_id)).update(system=system)
    study.systems.filter(pk__in=previous_ids.values()).delete()


def validate_runs(runs: Sequence[Run]) -> None:
    if not 1 <= len(set(runs)) == len(runs) <= MAX_SYSTEMS:
        raise InputError(
            Message("study.invalid_run_count", "Choose from 1 to {limit} different runs.").format(limit=MAX_SYSTEMS)
        )
    if len({run.corpus_id for run in runs}) > 1:
        raise InputError(Message("study.mixed_corpora", "The runs of a study must be on one corpus."))
    if Run.objects.filter_finished().filter(pk__in=[run.pk for run in runs]).count() < len(runs):
        raise InputError(Message("study.unfinished_runs", "Only finished runs can be rated."))


def open_study(study: Study, monitor: Monitor = SILENT) -> None:
    """Open `study` to raters. For a draft, first sample the cases and freeze their texts and the rubric."""
    reject_imported_study(study)
    was_closed = study.state == StudyState.CLOSED
    if study.state == StudyState.DRAFT:
        freeze_draft(study, monitor)
    with lock_study(study):
        if was_closed or study.state != StudyState.CLOSED:  # do not undo a close that happened while it was populated
            study.state, study.closed = StudyState.OPEN, None
            study.save()


def reject_imported_study(study: Study) -> None:
    if study.imported:
        raise InputError(Message("study.imported_not_ratable", "An imported study cannot be rated here."))


def freeze_draft(study: Study, monitor: Monitor) -> None:
    """Sample and store a draft's cases. The study is paused with the first batch, which blocks design changes."""
    systems = list(study.systems.all())  # `update_design` replaces these rows
    study.refresh_from_db()
    if study.state != StudyState.DRAFT:  # a concurrent request has opened it
        return
    if not (sample := sampling.sample_within_limits(study, study.size)):
        raise InputError(sampling.NO_ELIGIBLE_CASES)
    batch = snapshots.build_practice_snapshots(study) + snapshots.build_case_snapshots(study, sample[:CASE_BATCH_SIZE])
    with lock_study(study):
        if study.state != StudyState.DRAFT:
            return
        if list(study.systems.all()) != systems:
            raise InputError(
                Message(
                    "study.design_changed", "The design was changed meanwhile. Look it over, and open the study again."
                )
            )
        snapshots.store_snapshots(study, batch)
        study.state, study.opened = StudyState.PAUSED, timezone.now()
        study.save()
    store_in_batches(study, sample[CASE_BATCH_SIZE:], monitor)


def add_cases(study: Study, count: int) -> int:
    """Add `count` cases, or `count` per charge if the study has `charges`. Return the number added."""
    return extend_study(study, study.size + count)


def extend_study(study: Study, size: int, monitor: Monitor = SILENT) -> int:
    """Add cases up to `size`, and return the number added. Idempotent, so a retry completes an interrupted call."""
    reject_imported_study(study)
    if study.state not in (StudyState.OPEN, StudyState.PAUSED):
        raise InputError(Message("study.not_extendable", "Cases can be added only while a study is open or paused."))
    if not (sample := sampling.sample_within_limits(study, size)) and size > study.size:
        raise InputError(sampling.NO_ELIGIBLE_CASES)
    added_count = store_in_batches(study, sample, monitor)
    with lock_study(study):
        study.size = max(study.size, size)
        study.save()
    return added_count


def store_in_batches(study: Study, sample: list[sampling.SampledCase], monitor: Monitor) -> int:
    """Store the cases of `sample` that the study does not have yet, and return their number."""
    stored_count = 0
    for start in range(0, len(sample), CASE_BATCH_SIZE):
        monitor.progress("storing", start, len(sample))
        batch = snapshots.build_case_snapshots(study, sample[start : start + CASE_BATCH_SIZE])
        with lock_study(study):
            duplicates = study.items.filter(practice=False, key__in=[snapshot.item.key for snapshot in batch])
            existing_keys = set(duplicates.values_list("key", flat=True))
            batch = [snapshot for snapshot in batch if snapshot.item.key not in existing_keys]
            snapshots.store_snapshots(study, batch)
        stored_count += len(batch)
    return stored_count


def pause_study(study: Study) -> None:
    """Stop assigning cases. Held assignments can still be saved."""
    with lock_study(study):
        if study.state == StudyState.OPEN:
            study.state = StudyState.PAUSED
            study.save()


def close_study(study: Study) -> None:
    with lock_study(study):
        if study.state in (StudyState.OPEN, StudyState.PAUSED):
            study.state, study.closed = StudyState.CLOSED, timezone.now()
            study.save()


def can_delete_study(study: Study) -> bool:
    """Return whether `study` has no original human ratings. Imported and simulated ratings can be recreated."""
    return study.imported or study.simulated or not study.assignments.exclude(saved=None).exists()


def delete_study(study: Study) -> None:
    with lock_study(study):
        if not can_delete_study(study):
            raise InputError(Message("study.not_deletable", "A study that has ratings cannot be deleted."))
        for rows in (
            *(model.objects.filter(assignment__study=study) for model in (Rating, Mark, Note, Submission)),
            Candidate.systems.through.objects.filter(studysystem__study=study),
            Candidate.objects.filter(item__study=study),
            Assignment.objects.filter(study=study),
        ):
            rows._raw_delete(rows.db)  # `delete` would load every row first, while holding the lock
        study.delete()


def set_item_aside(item: Item, aside: bool = True) -> None:
    """Exclude a defective case from assignment and from the results, or undo that. Its ratings are kept."""
    with lock_study(item.study):
        item.set_aside = aside
        item.save(update_fields=["set_aside"])
        quota.release_holds(item.study, item.assignments.filter(held_until__isnull=False))
