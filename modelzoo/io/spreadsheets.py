"""Reader for delimited text, and parsing of any table with a header row."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits, locations
from modelzoo.io.encodings import decode_head, read_lines
from modelzoo.io.files import PlainFile, UnreadableItem
from modelzoo.io.layout import TableRow, format_cell, normalize_header
from modelzoo.io.mapping import ColumnMapping, MappingError, MatchedHeader

SEPARATORS = ",\t;|，"
MAX_HEADER_ROW = 30  # titles may precede the header

Record = tuple[int, Sequence[object]]  # a line number and its cells

csv.field_size_limit(limits.MAX_LINE_LENGTH)


class MissingHeaderError(MappingError):
    """No row of the file or sheet has the required columns. `header` is the best candidate, and `rows` follow it."""

    def __init__(
        self, file_name: str, cause: str, header: MatchedHeader | None = None, rows: Sequence[Sequence[str]] = ()
    ) -> None:
        super().__init__(format_located_error(file_name, cause))
        self.cause, self.header, self.rows = cause, header, rows

    def record_columns(self, mapping: ColumnMapping) -> None:
        """Record the columns in `mapping`, so that the preview page can offer them."""
        if self.header:
            for cells in self.rows or [()]:
                mapping.record(self.header, cells)


def detect_separator(file: PlainFile, mapping: ColumnMapping) -> str | None:
    """Return the separator that gives a header with the most columns of `mapping`, or None if no header fits."""
    first_lines = islice(io.StringIO(decode_head(file), newline=""), MAX_HEADER_ROW)
    lines = [line for line in first_lines if "。" not in line]  # prose is never a header, and is slow to match
    best_separator, best_count = None, 0
    for separator in SEPARATORS:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if mapping.layout.fits(columns := mapping.match(tuple(cells)).indices) and len(columns) > best_count:
                best_separator, best_count = separator, len(columns)
    return best_separator


def read_delimited_rows(file: PlainFile, mapping: ColumnMapping) -> Iterator[TableRow | UnreadableItem]:
    separator = detect_separator(file, mapping) or max(SEPARATORS[:3], key=decode_head(file).count)
    return parse_records(_iter_records(file, separator), mapping, file.name, partial(_locate_line, file.name))


def _locate_line(file_name: str, line: int) -> Message:
    return locations.LINE.format(where=file_name, line=line)


def _iter_records(file: PlainFile, separator: str) -> Iterator[Record | UnreadableItem]:
    reader = csv.reader(read_lines(file), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            cause = Message("csv.unbalanced_quote", "a quotation mark is stray or never closed")
            if reader.line_num > line:  # the field spans several lines, so the start of the next row is unknown
                where = locations.LINE_RANGE.format(where=file.name, first=line, last=reader.line_num)
                raise InputError(format_located_error(where, cause)) from None
            yield UnreadableItem(_locate_line(file.name, line), cause)


def parse_records(
    records: Iterable[Record | UnreadableItem], mapping: ColumnMapping, file_name: str, locate: Callable[[int], Message]
) -> Iterator[TableRow | UnreadableItem]:
    """Yield the rows below the header, without blank rows and repeated headers."""
    records = (record for record in records if isinstance(record, UnreadableItem) or not is_blank(record[1]))
    first_records = list(islice(records, MAX_HEADER_ROW))
    start, header = _find_header(first_records, mapping, file_name)
    column_count = len(header.names)
    for record in chain(first_records[start:], records):
        if isinstance(record, UnreadableItem):
            yield record
            continue
        line, cells = record
        if any(map(format_cell, cells[column_count:])):
            cause = Message(
                "table.too_many_cells",
                "has {cells} cells under {columns} columns; quote any text that holds the separator",
            )
            yield UnreadableItem(locate(line), cause.format(cells=len(cells), columns=column_count))
            continue
        cells = [*cells, *[""] * (column_count - len(cells))]
        if any(format_cell(cells[index]) != header.names[index] for index in header.indices.values()):
            yield mapping.make_row(locate(line), line, header, cells)


def is_blank(cells: Sequence[object]) -> bool:
    """Return whether the row is empty, or is the closing code fence of a table that was pasted from a chat."""
    return not any(map(format_cell, cells)) or cells == ["```"]


def _find_header(
    records: Sequence[Record | UnreadableItem], mapping: ColumnMapping, file_name: str
) -> tuple[int, MatchedHeader]:
    """Return the index of the first record after the header, and the header."""
    rows = {
        number: tuple(map(format_cell, record[1]))
        for number, record in enumerate(records, 1)
        if not isinstance(record, UnreadableItem)
    }
    if not rows:
        raise MissingHeaderError(file_name, Message("table.empty", "the file is empty"))
    start = max(rows, key=lambda number: _rank_header(mapping.match(rows[number]), mapping))
    header = mapping.match(rows[start])
    if header.missing_overrides or not mapping.layout.fits(header.indices):
        data_rows = [cells for number, cells in rows.items() if number > start]
        raise MissingHeaderError(file_name, mapping.describe_mismatch(rows[start]), header, data_rows)
    counts = Counter(map(normalize_header, header.names))
    for field, name in header.columns.items():
        is_selected = field in mapping.overrides and header.names.count(name) == 1
        if counts[normalize_header(name)] > 1 and not is_selected:
            cause = Message("table.duplicate_column", "two columns are named {name!r}; rename one")
            raise InputError(format_located_error(file_name, cause.format(name=name)))
    return start, header


def _rank_header(header: MatchedHeader, mapping: ColumnMapping) -> tuple[bool, int, bool]:
    """Return a sort key for header candidates. A title row has only one cell."""
    return (
        mapping.layout.fits(header.indices),
        len(header.indices),
        len(header.unmatched_columns) > 1 and not header.indices,
    )
