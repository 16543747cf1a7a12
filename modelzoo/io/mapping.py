"""The column-mapping step that all importers share: the user's overrides, and a record of what was read."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io.encodings import UNDECODABLE, is_valid_text
from modelzoo.io.files import UnreadableItem
from modelzoo.io.layout import TableLayout, TableRow, format_cell, format_columns, is_structured, normalize_header
from modelzoo.io.limits import FatalInputError

MAX_RECORDED_COLUMNS, MAX_LISTED_NOTES = 300, 20
MAX_SAMPLED_ROWS, MAX_SAMPLES, MAX_SAMPLE_LENGTH = 50, 2, 60  # rows per header; values and characters per column


class MappingError(InputError):
    """An error that a `FIELD=COLUMN` override can correct."""


class AmbiguousColumnError(MappingError, FatalInputError):
    """Data could be misread or lost, so the import stops even if the file is one of many."""


def parse_overrides(items: Iterable[str]) -> dict[str, str]:
    """Parse `FIELD=COLUMN` strings. An empty COLUMN means that the input has no column for FIELD."""
    overrides: dict[str, str] = {}
    for item in items:
        field, separator, column = map(str.strip, item.partition("="))
        if not (field and separator):
            message = Message("mapping.invalid_override", "A column mapping has the form FIELD=COLUMN, not {value!r}.")
            raise MappingError(message.format(value=item[:60]))
        if overrides.setdefault(field, column) != column:
            message = Message("mapping.repeated_field", "The field {field!r} is mapped to two columns. Keep one.")
            raise MappingError(message.format(field=field[:60]))
    return overrides


class MatchedHeader(NamedTuple):
    names: tuple[str, ...]
    indices: dict[str, int]  # by field
    columns: dict[str, str]  # by field
    unmatched_indices: list[int]
    unmatched_columns: list[str]
    missing_overrides: dict[str, str]  # the overrides whose column is not in `names`


class ColumnMapping:
    """Maps the columns of one import to the fields of `layout`. The readers accept it in place of a layout.

    `overrides` maps a field to a header or a dotted JSON path, or to "" for no column.
    """

    def __init__(self, layout: TableLayout, overrides: Mapping[str, str] | None = None) -> None:
        self.layout, self.overrides = layout, dict(overrides or {})
        if unknown := [field for field in self.overrides if field not in layout.fields]:
            message = Message("mapping.unknown_field", "There is no field {field!r} to map. The fields are {fields}.")
            raise MappingError(message.format(field=unknown[0][:60], fields=", ".join(layout.fields)))
        self.samples: dict[str, list[str]] = {}  # by column, for every column that was seen
        self.used_columns: dict[str, list[str]] = {}  # by field; files and sheets may differ
        self.notes: list[str] = []  # further summary lines, such as one for a sheet that was not read
        self._row_counts: dict[tuple[str, ...], int] = {}  # by header
        self.match = lru_cache(64)(self._match_header)  # in JSON, every row has its own header

    @property
    def ignored_columns(self) -> list[str]:
        used = {column for columns in self.used_columns.values() for column in columns}
        return [column for column in self.samples if column not in used]

    def fits(self, names: Iterable[str]) -> bool:
        return self.layout.fits(self.match(tuple(names)).indices)

    def drop_overrides(self, fields: Collection[str]) -> "ColumnMapping":
        """Return a mapping without the overrides of `fields`, which shares this one's record."""
        other = ColumnMapping(
            self.layout, {field: name for field, name in self.overrides.items() if field not in fields}
        )
        other.samples, other.used_columns, other.notes = self.samples, self.used_columns, self.notes
        other._row_counts = self._row_counts
        return other

    def mark_used(self, field: str, column: str) -> None:
        """Record that `column` supplies `field`, as when an importer recognizes it by its content."""
        if column not in (columns := self.used_columns.setdefault(field, [])):
            columns.append(column)

    def mark_ignored(self, column: str) -> None:
        """Record that the importer does not use `column`, although the layout matched it."""
        for field in [field for field, columns in self.used_columns.items() if column in columns]:
            self.used_columns[field].remove(column)
            if not self.used_columns[field]:
                del self.used_columns[field]

    def record(self, header: MatchedHeader, cells: Sequence[object]) -> None:
        """Record the columns of `header`, with sample values from `cells`."""
        row_count = self._row_counts.get(header.names, 0)
        if row_count >= MAX_SAMPLED_ROWS:
            return
        if len(self._row_counts) < MAX_RECORDED_COLUMNS:
            self._row_counts[header.names] = row_count + 1
        for field, column in () if row_count else header.columns.items():
            self.mark_used(field, column)
        for index, column in enumerate(header.names):
            if column in self.samples or (column and len(self.samples) < MAX_RECORDED_COLUMNS):
                samples = self.samples.setdefault(column, [])
                if len(samples) < MAX_SAMPLES and index < len(cells):
                    sample = format_cell(cells[index])[:MAX_SAMPLE_LENGTH]
                    if sample and sample not in samples and is_valid_text(sample):
                        samples.append(sample)

    def make_row(
        self, where: str, line: int, header: MatchedHeader, cells: Sequence[object]
    ) -> TableRow | UnreadableItem:
        """Return the row for `cells`, which has one cell for each name in `header`."""
        self.record(header, cells)
        values = dict.fromkeys(header.missing_overrides, "")
        for field, index in header.indices.items():
            values[field] = format_cell(cells[index])
            if not values[field] and is_structured(cells[index]):
                cause = Message("mapping.not_text", "the column {column!r} holds an object, not text")
                return UnreadableItem(where, cause.format(column=header.columns[field]))
        if not is_valid_text("".join(values.values())):
            return UnreadableItem(where, UNDECODABLE)
        unmatched_values = [cells[index] for index in header.unmatched_indices]
        return TableRow(where, line, values, header.unmatched_columns, unmatched_values, header.columns)

    def describe_mismatch(self, names: Collection[str]) -> Message:
        """Return the error cause for a header that lacks a required field or the column of an override."""
        if missing := self.match(tuple(names)).missing_overrides:
            cause = Message("mapping.unknown_column", "has no column {column!r} for {field}; its columns are {columns}")
            field, column = next(iter(missing.items()))
            return cause.format(column=column[:100], field=field, columns=format_columns(names))
        cause = Message("mapping.mismatch", "{cause}; map the columns on the preview page or with --map FIELD=COLUMN")
        return cause.format(cause=self.layout.describe_mismatch(names))

    def summarize(self) -> list[str]:
        """Return the log lines that list the used and the ignored columns. Input without tables has none."""
        lines: list[str] = []
        if pairs := [(field, column) for field, columns in self.used_columns.items() for column in columns]:
            columns = ", ".join(
                f"{field}={column}" if field in self.layout.fields else column
                for field, column in islice(pairs, MAX_RECORDED_COLUMNS)
            )
            lines.append(Message("mapping.used_columns", "Columns read: {columns}.").format(columns=columns))
        if ignored := self.ignored_columns:
            message = Message("mapping.ignored_columns", "Columns ignored: {columns}.")
            lines.append(message.format(columns=format_columns(ignored)))
        return lines + self.notes[:MAX_LISTED_NOTES] + ["…"] * (len(self.notes) > MAX_LISTED_NOTES)

    def _match_header(self, names: tuple[str, ...]) -> MatchedHeader:
        found = {field: _find_column(names, column) for field, column in self.overrides.items() if column}
        overridden = {field: index for field, index in found.items() if index is not None}
        indices = self.layout.match(self._apply_overrides(names, overridden) if self.overrides else names) | overridden
        names = tuple(name if is_valid_text(name) else ascii(name) for name in names)
        matched = set(indices.values())
        unmatched = [index for index, name in enumerate(names) if name and index not in matched]
        return MatchedHeader(
            names,
            indices,
            columns={field: names[index] for field, index in sorted(indices.items(), key=lambda item: item[1])},
            unmatched_indices=unmatched,
            unmatched_columns=[names[index] for index in unmatched],
            missing_overrides={field: self.overrides[field] for field in found if field not in overridden},
        )

    def _apply_overrides(self, names: Sequence[str], overridden: Mapping[str, int]) -> list[str]:
        """Return `names` with each overridden column renamed to its field, and that field's aliases blanked."""
        renamed = ["" if self.layout.find_field(name) in self.overrides else name for name in names]
        for field, index in overridden.items():
            renamed[index] = field
        return renamed


def as_mapping(layout: TableLayout | ColumnMapping) -> ColumnMapping:
    return layout if isinstance(layout, ColumnMapping) else ColumnMapping(layout)


def _find_column(names: Sequence[str], column: str) -> int | None:
    """Return the index of `column`, preferring an exact match. `choices[0]` is read as `choices.0`."""
    if column in names:
        return names.index(column)
    expected = {normalize_header(column), normalize_header(re.sub(r"\[(\d+)\]", r".\1", column))}
    return next((index for index, name in enumerate(names) if normalize_header(name) in expected), None)
