"""Reads the first rows of an upload of ratings, without storing anything."""

from typing import NamedTuple

from annotation.runs.external_scores import ScoresFile
from annotation.studies import rubrics
from annotation.studies.importing.ratings_file import RatingsFile
from annotation.studies.importing.service import build_criteria, summarize_skipped_rows
from annotation.studies.models import Criterion
from modelzoo.io import ColumnMapping, InputFile
from modelzoo.io.rating_columns import SCORES_LAYOUT
from modelzoo.io.wide_tables import split_headers
from modelzoo.monitor import SILENT

MAX_PREVIEW_ROWS = 20_000


class RatingPreview(NamedTuple):
    file: RatingsFile
    criteria: list[Criterion]
    notes: list[str]


def preview_ratings(
    inputs: list[InputFile], mapping: ColumnMapping, *, name: str, rubric: str, columns: str, scale: str, missing: str
) -> RatingPreview:
    """`inputs` are the ratings, and optionally the scores. The other arguments are those of `RatingImportForm`."""
    ratings, *scores = inputs
    file = RatingsFile(ratings, mapping, SILENT, split_headers(columns), split_headers(missing), MAX_PREVIEW_ROWS)
    criteria = build_criteria(file, rubric and rubrics.read_preset(rubric), scale)
    notes = summarize_skipped_rows(file)
    if scores and not file.table.is_partial:  # otherwise some of its systems and items are still unknown
        score_mapping = ColumnMapping(SCORES_LAYOUT)
        scores_file = ScoresFile(scores[0], score_mapping, file.systems, file.keys, max_rows=MAX_PREVIEW_ROWS)
        notes += score_mapping.notes + scores_file.summarize_skipped_rows()
    return RatingPreview(file, criteria, notes)
