"""Format detection and reading of tables."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from modelzoo.errors import InputError
from modelzoo.io.files import InputReader, PlainFile, UnreadableItem
from modelzoo.io.inputs import InputFile
from modelzoo.io.json_tables import JSON_SUFFIXES, is_json, read_json_rows
from modelzoo.io.layout import TableLayout, TableRow
from modelzoo.io.mapping import ColumnMapping, as_mapping
from modelzoo.io.spreadsheets import MissingHeaderError, detect_separator, read_delimited_rows
from modelzoo.io.workbooks import WORKBOOK_SUFFIXES, read_workbook_rows

TABLE_SUFFIXES = {".csv", ".tsv", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES}


def read_table(source: str | Path | InputFile, layout: TableLayout | ColumnMapping) -> Iterator[TableRow]:
    """Yield the rows of a csv, tsv, xlsx, json or jsonl file or archive. An unreadable row raises `InputError`."""
    for row in InputReader([source], partial(read_table_rows, layout=as_mapping(layout))):
        if isinstance(row, UnreadableItem):
            raise InputError(row.message)
        yield row


def is_table(file: PlainFile, layout: TableLayout | ColumnMapping) -> bool:
    """Check the content as well as the suffix, since Excel saves a "Unicode text" table as .txt."""
    return file.suffix in TABLE_SUFFIXES or is_json(file) or bool(detect_separator(file, as_mapping(layout)))


def read_table_rows(file: PlainFile, layout: TableLayout | ColumnMapping) -> Iterator[TableRow | UnreadableItem]:
    mapping = as_mapping(layout)
    try:
        if file.suffix in WORKBOOK_SUFFIXES:
            yield from read_workbook_rows(file, mapping)
        elif file.suffix in JSON_SUFFIXES or is_json(file):
            yield from read_json_rows(file, mapping)
        else:
            yield from read_delimited_rows(file, mapping)
    except MissingHeaderError as error:
        error.record_columns(mapping)
        raise
