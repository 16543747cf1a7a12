"""Imports and reads a study's external scores: its own, and those of its runs."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from django.db.models import Q, QuerySet

from annotation.runs.external_scores import ScoresFile, index_keys_by_id
from annotation.runs.models import Score
from annotation.studies.models import Study, StudyScore
from modelzoo.io import ColumnMapping
from modelzoo.io.cells import TableSource
from modelzoo.io.rating_columns import SCORES_LAYOUT
from modelzoo.monitor import SILENT, Monitor


def import_study_scores(
    source: TableSource,
    study: Study,
    monitor: Monitor = SILENT,
    columns: Collection[str] = (),
    overrides: Mapping[str, str] | None = None,
) -> list[str]:
    """Attach scores to the study's systems by display name, and return the summary lines."""
    file = ScoresFile(source, ColumnMapping(SCORES_LAYOUT, overrides), *get_study_score_keys(study), monitor, columns)
    store_study_scores(file, study, monitor)
    return file.summarize()


def get_study_score_keys(study: Study) -> tuple[Mapping[str, Mapping[str, Any]], Mapping[str, str]]:
    """Return the score key of each system, and the items' keys by id."""
    systems = {system.name: {"system_id": system.pk} for system in study.systems.all()}
    return systems, index_keys_by_id(study.items.values_list("key", flat=True), study.corpus)


def store_study_scores(file: ScoresFile, study: Study, monitor: Monitor) -> None:
    file.store(StudyScore, get_study_score_keys(study)[0], monitor)


def iter_study_scores(study: Study) -> Iterator[tuple[str, str, str, float]]:
    """Yield item, system, metric and value. The study's own score overrides that of the run."""
    for system in study.systems.select_related("run"):
        sources: list[QuerySet[Score]] = [system.scores.all()]
        if system.run:
            sources.insert(0, system.run.external_scores.filter(Q(item="") | Q(item__in=study.items.values("key"))))
        scores = {row[:2]: row[2] for source in sources for row in source.values_list("metric", "item", "value")}
        yield from ((item, system.name, metric, value) for (metric, item), value in sorted(scores.items()))
