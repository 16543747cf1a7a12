"""Streams a study's ratings and external scores as files, one block at a time, in constant memory."""

import json
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

from django.db.models import Max
from django.db.models.functions import Length

from annotation.studies.exporting.records import EXPORT_BATCH_SIZE, RatingEncoder, RatingRecords
from annotation.studies.exporting.redaction import redact_key
from annotation.studies.external_scores import iter_study_scores
from annotation.studies.models import Candidate, Study
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io.rating_columns import SCORE_COLUMNS
from modelzoo.io.writers import workbook
from modelzoo.io.writers.base import TableWriter
from modelzoo.io.writers.delimited import CsvWriter
from modelzoo.io.writers.json_lines import JsonLinesWriter

WRITERS: dict[str, type[TableWriter]] = {"csv": CsvWriter, "jsonl": JsonLinesWriter, "xlsx": workbook.WorkbookWriter}
MAX_ROW_OVERHEAD_BYTES = 4000  # an upper bound on a worksheet row's size, excluding its texts


def export_ratings(records: RatingRecords, format: str = "csv") -> Iterator[bytes]:
    """Return the file's blocks. Errors are raised by this call, and never during iteration."""
    writer = create_workbook_writer(records) if format == "xlsx" else WRITERS[format](records.columns)
    return writer.stream_file(records.iter_blocks(writer))


def serialize_ratings(records: RatingRecords, ratings: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    """Return `ratings`, rows of `records.get_queryset()`, as the dicts that a JSON Lines export contains."""
    writer = JsonLinesWriter(records.columns)
    (block,) = writer.stream_file([RatingEncoder(records, writer).encode_block(ratings)])
    return [json.loads(line) for line in block.splitlines()]


def create_workbook_writer(records: RatingRecords) -> TableWriter:
    row_count, lengths = (
        check_row_count(records.get_queryset().count()),
        get_max_text_lengths(records.study) if records.texts else [0],
    )
    if max(lengths) > workbook.MAX_TEXT_LENGTH:
        raise InputError(
            Message(
                "export.cell_too_long", "A cell of a workbook holds {limit:,} characters at most. Use csv or jsonl."
            ).format(limit=workbook.MAX_TEXT_LENGTH)
        )
    return workbook.WorkbookWriter(
        records.columns, large=row_count * (MAX_ROW_OVERHEAD_BYTES + 5 * sum(lengths)) >= 2**31
    )


def export_metrics(study: Study, format: str = "csv", *, restricted: bool = False) -> Iterator[bytes]:
    """Return the file's blocks. `restricted` replaces item keys with `redact_key`."""
    if format == "xlsx":
        check_row_count(sum(1 for _score in iter_study_scores(study)))
    writer = WRITERS[format](list(SCORE_COLUMNS))
    scores = iter_study_scores(study)
    if restricted:
        scores = ((redact_key(item), system, metric, value) for item, system, metric, value in scores)
    return writer.stream_file(map(writer.encode_rows, batched(scores, EXPORT_BATCH_SIZE)))


def check_row_count(row_count: int) -> int:
    if row_count > workbook.MAX_ROWS:
        raise InputError(
            Message(
                "export.too_many_rows",
                "A sheet holds {limit:,} rows at most, and these are {row_count:,}. Use csv or jsonl.",
            ).format(limit=workbook.MAX_ROWS, row_count=row_count)
        )
    return row_count


def get_max_text_lengths(study: Study) -> list[int]:
    item_lengths = study.items.aggregate(fact_length=Max(Length("fact")), reference_length=Max(Length("reference")))
    output_lengths = Candidate.objects.filter(item__study=study).aggregate(length=Max(Length("text")))
    return [length or 0 for length in (item_lengths | output_lengths).values()]
