"""Reader for tables in JSON: JSON Lines, an array of objects, or a single object."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, filterfalse, islice
from typing import Any, NamedTuple

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits, locations
from modelzoo.io.encodings import decode_head, read_lines, read_text
from modelzoo.io.files import PlainFile, UnreadableItem
from modelzoo.io.json_rows import expand_indexed_lists, flatten_object, unwrap_rows
from modelzoo.io.layout import TableRow
from modelzoo.io.mapping import ColumnMapping, MappingError

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
MAX_LOOKAHEAD_ROWS = 1000  # the column of an override must occur in one of these first rows

_DECODER = json.JSONDecoder(strict=False)  # accepts line breaks and tabs that were pasted into strings
_SEPARATOR_PATTERN = re.compile(r"(?:[\s,]+|(?://|#|```).*)*+")  # whitespace, commas, comments and code fences
_OBJECT_LINE_PATTERN = re.compile(r"\{.*\}[\s,]*")


class _JsonRow(NamedTuple):
    where: str
    line: int
    cells: dict[str, object]  # by dotted path


def is_json(file: PlainFile) -> bool:
    """Return whether the content starts like JSON, whatever the suffix."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', decode_head(file)))


def read_json_rows(file: PlainFile, mapping: ColumnMapping) -> Iterator[TableRow | UnreadableItem]:
    rows = _iter_rows(file, mapping)
    for row in chain(_check_overrides(rows, mapping, file.name), rows):
        yield row if isinstance(row, UnreadableItem) else _map_row(row, mapping)


def _iter_rows(file: PlainFile, mapping: ColumnMapping) -> Iterator[_JsonRow | UnreadableItem]:
    for entry in _iter_line_values(file) if _is_json_lines(file) else _iter_document_values(file):
        if isinstance(entry, UnreadableItem):
            yield entry
            continue
        line, value, is_root = entry
        if items := unwrap_rows(value, mapping, is_root):
            for number, item in enumerate(items, 1):
                where = locations.JSON_ITEM.format(where=file.name, line=line, item=number)
                yield _parse_object(where, line, item, mapping)
        else:
            yield _parse_object(locations.LINE.format(where=file.name, line=line), line, value, mapping)


def _check_overrides(
    rows: Iterator[_JsonRow | UnreadableItem], mapping: ColumnMapping, file_name: str
) -> list[_JsonRow | UnreadableItem]:
    """Consume and return `rows` until the column of each override has occurred. Any one row may lack it."""
    missing = {field for field, column in mapping.overrides.items() if column}
    consumed: list[_JsonRow | UnreadableItem] = []
    while missing and len(consumed) < MAX_LOOKAHEAD_ROWS and (row := next(rows, None)):
        consumed.append(row)
        if isinstance(row, _JsonRow):
            header = mapping.match(tuple(row.cells))
            mapping.record(header, list(row.cells.values()))
            missing &= header.missing_overrides.keys()
    if missing and (names := {name: None for row in consumed if isinstance(row, _JsonRow) for name in row.cells}):
        raise MappingError(format_located_error(file_name, mapping.describe_mismatch(names)))
    return consumed


def _is_json_lines(file: PlainFile) -> bool:
    """Detect JSON Lines from the first two lines, since the first may be malformed."""
    lines = list(islice(filterfalse(_SEPARATOR_PATTERN.fullmatch, io.StringIO(decode_head(file), newline="")), 2))
    if not lines or lines[0].lstrip().startswith("[") or lines[0].rstrip().endswith(("{", "[")):
        return False
    has_object_line = any(_OBJECT_LINE_PATTERN.fullmatch(line.strip()) for line in lines)
    return has_object_line and (len(lines) == 2 or file.suffix != ".json")


def _iter_line_values(file: PlainFile) -> Iterator[tuple[int, Any, bool] | UnreadableItem]:
    for number, line in enumerate(read_lines(file), 1):
        if not _SEPARATOR_PATTERN.fullmatch(line):
            try:
                yield number, _DECODER.decode(line.rstrip().removesuffix(",")), False
            except (ValueError, RecursionError) as error:
                yield UnreadableItem(locations.LINE.format(where=file.name, line=number), _describe_error(error))


def _iter_document_values(file: PlainFile) -> Iterator[tuple[int, Any, bool]]:
    """Yield each item of a top-level array, or each concatenated value, as (line, value, is_root)."""
    text = read_text(file, limits.MAX_IN_MEMORY_BYTES)
    start = _skip_separators(text, 0)
    is_array = text.startswith("[", start)
    end, line, previous_start = start + is_array, 1, 0
    while (start := _skip_separators(text, end)) < len(text):
        if is_array and text[start] == "]" and _skip_separators(text, start + 1) == len(text):
            return
        line, previous_start = line + text.count("\n", previous_start, start), start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            where = locations.LINE.format(where=file.name, line=getattr(error, "lineno", line))
            raise InputError(format_located_error(where, _describe_error(error))) from None
        yield line, value, not is_array
    if is_array:
        cause = Message("json.unclosed_array", "cut short, as its list is never closed")
        raise InputError(format_located_error(locations.LINE.format(where=file.name, line=line), cause))


def _skip_separators(text: str, start: int) -> int:
    return match.end() if (match := _SEPARATOR_PATTERN.match(text, start)) else start


def _describe_error(error: Exception) -> Message:
    if isinstance(error, json.JSONDecodeError):
        cause = Message("json.invalid", "not valid JSON ({error} at column {column})")
        return cause.format(error=error.msg.removesuffix(" at"), column=error.colno)
    return Message("json.too_complex", "JSON that is nested too deeply or has too long a number")


def _parse_object(where: str, line: int, value: Any, mapping: ColumnMapping) -> _JsonRow | UnreadableItem:
    if not isinstance(value, dict):
        return UnreadableItem(where, Message("json.not_an_object", "not a JSON object"))
    return _JsonRow(where, line, expand_indexed_lists(flatten_object(value), mapping))


def _map_row(row: _JsonRow, mapping: ColumnMapping) -> TableRow | UnreadableItem:
    header, cells = mapping.match(tuple(row.cells)), list(row.cells.values())
    if cause := mapping.layout.describe_ambiguous_cell(row.cells, header.columns, mapping.overrides):
        return UnreadableItem(row.where, cause)
    if mapping.layout.fits(header.indices.keys() | header.missing_overrides.keys()):
        return mapping.make_row(row.where, row.line, header, cells)
    mapping.record(header, cells)
    return UnreadableItem(row.where, mapping.describe_mismatch(row.cells))
