"""Reader for the sheets of a workbook."""

import fnmatch
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import chain, islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits, locations
from modelzoo.io.files import PlainFile, UnreadableItem
from modelzoo.io.layout import TableRow, format_cell
from modelzoo.io.mapping import AmbiguousColumnError, ColumnMapping, MatchedHeader
from modelzoo.io.spreadsheets import MAX_HEADER_ROW, MissingHeaderError, Record, is_blank, parse_records

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
MIN_DATA_ROWS = 10  # a sheet with fewer rows and unrelated columns is taken for a cover or a legend

_DIMENSION_PATTERN = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL_PATTERN = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]{0,200}(?<!/)>\s{0,99}<(?!/)')


def read_workbook_rows(file: PlainFile, mapping: ColumnMapping) -> Iterator[TableRow | UnreadableItem]:
    """Yield the rows of every visible sheet that fits `mapping`. Any other sheet is reported in a note or an error."""
    try:
        workbook = CalamineWorkbook.from_filelike(read_office_file(file, limits.MAX_IN_MEMORY_BYTES))
        yield from _read_sheets(workbook, mapping, file.name)
    except CalamineError as error:
        cause = Message("workbook.unreadable", "not a workbook that can be read ({error})")
        raise InputError(format_located_error(file.name, cause.format(error=str(error)))) from None


def read_office_file(file: PlainFile, max_bytes: int) -> io.BytesIO:
    """Read an Office file into memory. It is a zip archive, so the expansion limit applies."""
    data = io.BytesIO(content := file.read(max_bytes))
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(data) as archive:
        limits.check_expansion(file.name, len(content), sum(info.file_size for info in archive.infolist()))
        for sheet in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(sheet) as xml:
                _check_dimensions(file.name, xml)
    data.seek(0)
    return data


def _read_sheets(
    workbook: CalamineWorkbook, mapping: ColumnMapping, file_name: str
) -> Iterator[TableRow | UnreadableItem]:
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if not names:
        raise InputError(format_located_error(file_name, Message("workbook.no_visible_sheet", "has no visible sheet")))
    fitting_rows: list[TableRow] = []  # the first row of each sheet that fits
    errors: dict[str, MissingHeaderError] = {}
    for name, sheet_mapping in zip(names, _restrict_overrides(workbook, names, mapping), strict=True):
        locate = partial(_locate_row, file_name, name)
        rows = parse_records(_iter_records(workbook, name), sheet_mapping, file_name, locate)
        try:
            first_rows = list(islice(rows, 1))
        except MissingHeaderError as error:
            errors[name] = error
            continue
        fitting_rows += [row for row in first_rows if isinstance(row, TableRow)]
        yield from chain(first_rows, rows)
    if len(errors) == len(names):
        raise max(errors.values(), key=lambda error: len(error.rows))
    for name, header_error in errors.items():
        _report_unread_sheet(locations.SHEET.format(where=file_name, sheet=name), header_error, fitting_rows, mapping)


def _restrict_overrides(workbook: CalamineWorkbook, names: list[str], mapping: ColumnMapping) -> list[ColumnMapping]:
    """Return each sheet's mapping. If only some sheets have the column of an override, it applies only to those."""
    if len(names) == 1 or not any(mapping.overrides.values()):
        return [mapping] * len(names)
    missing = []
    for name in names:
        cells = (cell for _number, row in islice(_iter_records(workbook, name), MAX_HEADER_ROW) for cell in row)
        missing.append(set(mapping.match(tuple(map(format_cell, cells))).missing_overrides))
    return [mapping.drop_overrides(fields - set.intersection(*missing)) for fields in missing]


def _report_unread_sheet(
    where: str, error: MissingHeaderError, fitting_rows: list[TableRow], mapping: ColumnMapping
) -> None:
    """Raise if the sheet resembles one that fits, and otherwise add a note unless it is empty."""
    if not error.header:
        return
    if error.rows and any(_resembles(error.header, len(error.rows), row) for row in fitting_rows):
        error.record_columns(mapping)
        cause = Message("workbook.sheet_mismatch", "{cause}. To leave this sheet out, hide or delete it")
        raise AmbiguousColumnError(format_located_error(where, cause.format(cause=error.cause)))
    note = Message("workbook.sheet_ignored", "{where} was not read, as it lacks the required columns.")
    mapping.notes.append(note.format(where=where))


def _resembles(header: MatchedHeader, row_count: int, fitting_row: TableRow) -> bool:
    columns = {*fitting_row.columns.values(), *fitting_row.unmatched_columns}
    shared_count = max(len(header.columns.keys() & fitting_row.columns.keys()), len(columns & set(header.names)))
    has_same_width = sum(map(bool, header.names)) == len(columns)
    return 2 * shared_count >= len(fitting_row.columns) or (has_same_width and row_count >= MIN_DATA_ROWS)


def _iter_records(workbook: CalamineWorkbook, name: str) -> Iterator[Record]:
    """Yield the sheet's non-blank rows. An error cell becomes its display text, such as #REF!."""
    sheet: Any = workbook.get_sheet_by_name(name, load_merged_cells=False)  # the stubs mistype `iter_rows`
    if not sheet.start:
        return
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        values = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
        if not is_blank(values):
            yield number, values


def _locate_row(file_name: str, sheet_name: str, row: int) -> Message:
    return locations.SHEET_ROW.format(where=file_name, sheet=sheet_name, row=row)


def _check_dimensions(file_name: str, xml: IO[bytes]) -> None:
    """Enforce `MAX_CELLS`. A sheet is loaded as a dense matrix, so one distant value could exhaust the memory.

    The declared dimension includes cells that only have a format, so a large one is checked against the values.
    """
    block = xml.read(4096)
    if (declared := _DIMENSION_PATTERN.search(block)) and _count_cells(*declared.groups()) <= limits.MAX_CELLS:
        return
    last_column, last_row, overlap = b"A", 0, b""
    while block:
        for column, row in _FILLED_CELL_PATTERN.findall(overlap + block):
            last_row = max(last_row, int(row))
            last_column = column if (len(column), column) > (len(last_column), last_column) else last_column
        overlap, block = block[-400:], xml.read(limits.MB)
    if _count_cells(last_column, last_row) > limits.MAX_CELLS:
        message = Message(
            "workbook.too_many_cells", "{where}: a sheet extends to {cell}, past the limit of {limit:,} cells."
        )
        cell = f"{last_column.decode()}{last_row}"
        raise limits.LimitExceededError(message.format(where=file_name, cell=cell, limit=limits.MAX_CELLS))


def _count_cells(column: bytes, row: bytes | int) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, column, 0) * int(row)
