"""Creates a study from externally collected ratings."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from annotation.batched_writes import write_in_batches
from annotation.cases.importing import validate_name
from annotation.locks import lock_import
from annotation.runs.external_scores import ScoresFile
from annotation.studies import rubrics
from annotation.studies.designing import delete_study
from annotation.studies.external_scores import store_study_scores
from annotation.studies.importing.ratings_file import RatingsFile
from annotation.studies.importing.scales import (
    ALL_CRITERIA,
    build_criterion,
    check_fractional_raters,
    check_values,
    describe_criterion,
    parse_scales,
)
from annotation.studies.importing.writer import ImportedStudyWriter
from annotation.studies.models import Criterion, Rater, Study, StudyState, StudySystem
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io import ColumnMapping
from modelzoo.io.cells import TableSource
from modelzoo.io.rating_columns import RATINGS_LAYOUT, SCORES_LAYOUT
from modelzoo.monitor import SILENT, Monitor

UNFINISHED_IMPORT = {"imported": True, "state": StudyState.DRAFT}
# Matches names such as R2 or ann3, which are pseudonyms already, but not initials, user names or student numbers.
_PSEUDONYM_PATTERN = re.compile(
    r"(?:[arw]|ann|annotator|rater|judge|worker|expert|unknown|评分员)?[ _-]?\d{1,4}", re.IGNORECASE
)
IMPORTED = Message(
    "rating_import.imported", "Imported {count:,} ratings (items: {items:,}, systems: {systems:,}, raters: {raters:,})."
)
IMPORTED_SIMULATED = Message(
    "rating_import.imported_simulated",
    "Imported {count:,} simulated ratings (items: {items:,}, systems: {systems:,}, raters: {raters:,}).",
)
CRITERIA = Message("rating_import.criteria", "Criteria: {criteria}.")
INFERRED_SCALES = Message(
    "rating_import.inferred_scales",
    "Scales inferred from the values, which may not reach the ends of the real scale: {names}. "
    "Give a scale with --scale LOW-HIGH.",
)
BLANK_ROWS = Message("rating_import.blank_rows", "Rows left out for having no value: {rows:,}.")


class RatingImportResult(NamedTuple):
    study: Study
    summary: list[str]  # lines that report what was imported and what was skipped


def import_ratings(
    source: TableSource,
    name: str,
    *,
    scores: TableSource | None = None,
    rubric: str = "",
    columns: Collection[str] = (),
    scale: str = "",
    missing: Collection[str] = (),
    overrides: Mapping[str, str] | None = None,
    monitor: Monitor = SILENT,
) -> RatingImportResult:
    """Create a closed study from the ratings in `source`. If either file is invalid, nothing is stored.

    `rubric` is TOML. `columns` selects the rating columns of a wide table, which has a column per criterion or rater.
    `scale` is the input of `parse_scales`, `missing` are cell values that mean no answer, and `overrides` map `source`.
    """
    name = validate_study_name(name)
    file = RatingsFile(source, ColumnMapping(RATINGS_LAYOUT, overrides), monitor, columns, missing)
    criteria = build_criteria(file, rubric, scale)
    scores_file = ScoresFile(scores, ColumnMapping(SCORES_LAYOUT), file.systems, file.keys, monitor) if scores else None
    with lock_import(Message("rating_import.target", "the study {name}").format(name=name), monitor):
        discard_unfinished(validate_study_name(name))  # left by a process that was killed
        try:
            study = create_imported_study(name, file, criteria)
            write_in_batches(ImportedStudyWriter(study, file).write_batches(), file.rating_count, monitor)
            if scores_file:
                store_study_scores(scores_file, study, monitor)
            finalize_import(study, file.interim)
        finally:
            discard_unfinished(name)
    return RatingImportResult(
        study, summarize_import(file, criteria) + (scores_file.summarize() if scores_file else [])
    )


def validate_study_name(name: str) -> str:
    if Study.objects.filter(name=(name := validate_name(name))).exclude(**UNFINISHED_IMPORT).exists():
        raise InputError(
            Message("study.name_taken", "There is a study “{name}” already. Choose another name.").format(name=name)
        )
    return name


def build_criteria(file: RatingsFile, rubric: str, scale: str = "") -> list[Criterion]:
    scales = parse_scales(scale)
    if rubric and scales:
        raise InputError(Message("rating_import.rubric_and_scale", "Give a rubric or a scale, not both."))
    if (unknown := scales.keys() - {ALL_CRITERIA, *file.criteria}) and not file.table.is_partial:
        message = Message("rating_import.unknown_scale", "The scale names {name!r}, but the criteria are {known}.")
        raise InputError(message.format(name=min(unknown), known=", ".join(file.criteria)))
    rubric_criteria = (
        {criterion.name: criterion for criterion in rubrics.parse_rubric(rubric).criteria} if rubric else {}
    )
    for name, rated in file.criteria.items():
        if rubric and name not in rubric_criteria:
            raise InputError(
                Message(
                    "rating_import.unknown_criterion", "{where}: the rubric has no criterion {name!r}; it has {known}."
                ).format(where=rated.where, name=name, known=", ".join(rubric_criteria))
            )
    criteria = [
        rubric_criteria[name].to_model()
        if rubric
        else build_criterion(name, rated, scales.get(name, scales.get(ALL_CRITERIA)))
        for name, rated in file.criteria.items()
    ]
    for criterion in criteria:
        check_values(criterion, file.criteria[criterion.name])
    check_fractional_raters(file, criteria)
    return criteria


@transaction.atomic
def create_imported_study(name: str, file: RatingsFile, criteria: list[Criterion]) -> Study:
    """Create the study with its raters excluded, so that no report or export includes a partial import."""
    study = Study.objects.create(name=name, simulated=file.simulated, size=len(file.items), **UNFINISHED_IMPORT)
    for criterion in criteria:
        criterion.study = study
    Criterion.objects.bulk_create(criteria)
    StudySystem.objects.bulk_create(
        StudySystem(study=study, label=system, reference=file.is_reference.get(system, False))
        for system in file.systems
    )
    Rater.objects.bulk_create(
        Rater(
            study=study, name=rater, pseudonym=pseudonym, background=file.backgrounds.get(rater, "")[:30], excluded=True
        )
        for rater, pseudonym in assign_pseudonyms(file.raters).items()
    )
    return study


@transaction.atomic
def finalize_import(study: Study, interim: bool) -> None:
    study.raters.update(excluded=False)
    study.state, study.closed = StudyState.CLOSED, None if interim else timezone.now()
    study.save(update_fields=["state", "closed"])


def discard_unfinished(name: str) -> None:
    """Delete an unfinished import. The caller must hold the import lock of `name`, so no such import is running."""
    if study := Study.objects.filter(name=name, **UNFINISHED_IMPORT).first():
        delete_study(study)


def assign_pseudonyms(names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    reserved = {name.upper() for name in names}
    unused_pseudonyms = (pseudonym for number in count(1) if (pseudonym := f"R{number}") not in reserved)
    return {name: name if _PSEUDONYM_PATTERN.fullmatch(name) else next(unused_pseudonyms) for name in names}


def summarize_import(file: RatingsFile, criteria: list[Criterion]) -> list[str]:
    headline = IMPORTED_SIMULATED if file.simulated else IMPORTED
    lines: list[str] = [
        headline.format(
            count=file.rating_count, items=len(file.items), systems=len(file.systems), raters=len(file.raters)
        ),
        CRITERIA.format(criteria=", ".join(map(describe_criterion, criteria))),
    ]
    if inferred := [criterion.name for criterion in criteria if criterion.scale_inferred]:
        lines.append(INFERRED_SCALES.format(names=", ".join(inferred)))
    return lines + file.table.mapping.summarize() + summarize_skipped_rows(file)


def summarize_skipped_rows(file: RatingsFile) -> list[str]:
    return file.row_filter.summarize() + [BLANK_ROWS.format(rows=file.blank_count)] * bool(file.blank_count)
