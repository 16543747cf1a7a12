"""Conversion of wide tables, with a column per criterion, rater or metric, to long tables, with a row per value."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import OR, Message, join_messages
from modelzoo.io import ColumnMapping, MappingError, TableLayout, TableRow
from modelzoo.io.cells import (
    ERROR_VALUES,
    TableSource,
    get_source_name,
    is_missing,
    is_number,
    read_rows,
    reject_error_value,
)
from modelzoo.io.rating_tools import EXTRA_PREFIX, WideRow, split_wide_row, strip_input_prefix
from modelzoo.monitor import Monitor

MAX_SAMPLED_ROWS = 2000  # of a long table, in which to look for a second column of values

_VALUE_PATTERN = re.compile(r"[\d\s.,+-]*\d")
_INDEX_HEADER_PATTERN = re.compile(r"|unnamed: \d+|index|no\.?|#|序号", re.IGNORECASE)


class WideLayout(TableLayout):
    """`pivots` maps each column whose values may be used as headers to the columns that such a table requires.

    A table with a value column may omit `optional_pivot`. The value column's header then supplies it.
    `long_table_aliases` are not matched in a table without a value column, where they may head a column of values.
    """

    def __init__(
        self,
        columns: Mapping[str, Sequence[str]],
        *required_sets: Collection[str],
        pivots: Mapping[str, Collection[str]],
        optional_pivot: str | None = None,
        text_fields: Collection[str] = (),
        long_table_aliases: Collection[str] = (),
    ) -> None:
        super().__init__(columns, *required_sets)
        self.pivots, self.optional_pivot, self.text_fields = pivots, optional_pivot, text_fields
        self.long_table_aliases = long_table_aliases

    def find_pivot(self, columns: Collection[str]) -> str | None:
        """Return the column whose values are the extra headers, or None if `columns` are not a wide table's."""
        pivots = (name for name, required in self.pivots.items() if name not in columns and {*required} <= {*columns})
        return next((name for name in pivots if "value" not in columns or name == self.optional_pivot), None)

    def find_field(self, name: str) -> str | None:
        return super().find_field(strip_input_prefix(name))

    def match(self, header: Iterable[str]) -> dict[str, int]:
        names = list(header)
        has_input_id = any(name.lower() in ("data.id", "input.id") for name in names)
        columns = super().match("" if has_input_id and name == "id" else strip_input_prefix(name) for name in names)
        if not self.find_pivot(columns) or any(map(_VALUE_PATTERN.fullmatch, names)):  # a header has no numeric cell
            return columns
        if "rater" in columns and names[columns["rater"]] == "annotations":  # a Label Studio task without any
            return columns | {EXTRA_PREFIX + "annotations": columns["rater"]}
        unaliased = {name for name in names if "value" not in columns and name.lower() in self.long_table_aliases}
        columns = {field: index for field, index in columns.items() if names[index] not in unaliased}
        matched = set(columns.values())
        return columns | {
            EXTRA_PREFIX + name.strip(): index
            for index, name in enumerate(names)
            if index not in matched and (name in unaliased or self.find_field(name) in (None, "value"))
            if not _INDEX_HEADER_PATTERN.fullmatch(name.strip())
        }

    def fits(self, columns: Collection[str]) -> bool:
        has_values = any(name == "value" or name in self.text_fields or name[0] == EXTRA_PREFIX for name in columns)
        return super().fits(columns) or (has_values and bool(self.find_pivot(columns)))

    def describe_mismatch(self, header: Iterable[str]) -> Message:
        names = list(header)
        columns = self.match(names)
        missing = min(([field for field in fields if field not in columns] for fields in self.required_sets), key=len)
        if "value" not in columns or self.optional_pivot in missing:  # it may be a wide table
            missing = [field for field in missing if field not in ("value", next(iter(self.pivots)))] or missing
        cause = Message("wide_table.missing_fields", "has no column for {fields}: it {cause}")
        cause = cause.format(fields=", ".join(missing), cause=super().describe_mismatch(names))
        if "value" in columns:
            return cause
        message = Message(
            "wide_table.missing_columns", "{cause}. In place of value, it may have a column for each {options}"
        )
        return message.format(cause=cause, options=join_messages(self.pivots, OR))


class LongTableReader:
    """Iterates over one row per value, whether the file is a long or a wide table.

    `selected` names the value columns of a wide table. By default, `choose_columns` chooses among the numeric ones.
    """

    def __init__(
        self,
        source: TableSource,
        mapping: ColumnMapping,
        monitor: Monitor,
        selected: Collection[str] = (),
        accepts: Callable[[TableRow], bool] = lambda row: True,
        max_rows: int | None = None,
    ) -> None:
        assert isinstance(mapping.layout, WideLayout)
        self.source, self.mapping, self.layout, self.monitor = source, mapping, mapping.layout, monitor
        self.selected, self.accepts, self.max_rows = selected, accepts, max_rows
        self.is_partial = False  # whether `max_rows` was reached

    def choose_columns(self, numeric_columns: list[str], rows: Sequence[WideRow]) -> list[str]:
        """Return the value columns of a wide table when the user has selected none."""
        return numeric_columns

    def check_extra_columns(self, numeric_columns: list[str], rows: Sequence[WideRow]) -> None:
        """Validate the unmatched `numeric_columns` in the first `rows` of a long table."""

    def __iter__(self) -> Iterator[TableRow]:
        wide_rows: list[WideRow] = []
        long_rows: list[TableRow] = []  # only the first ones
        rows, accepts = read_rows(self.source, self.mapping, self.monitor), self.accepts
        columns, is_wide, has_item_override = None, False, "item" in self.mapping.overrides
        try:
            for row in islice(rows, self.max_rows):
                if row.columns is not columns:
                    columns, is_wide = row.columns, bool(self.layout.find_pivot(row.values))
                if is_wide:
                    wide_rows += [part for part in split_wide_row(row, has_item_override) if accepts(part.row)]
                elif accepts(row):
                    if not long_rows or (row.unmatched_columns and len(long_rows) < MAX_SAMPLED_ROWS):
                        long_rows.append(row)
                    yield row
            self.is_partial = next(rows, None) is not None
        finally:
            for field in [field for field in self.mapping.used_columns if field.startswith(EXTRA_PREFIX)]:
                del self.mapping.used_columns[field]  # `_select_columns` records those that hold values
        if long_rows:
            self._check_long_rows(long_rows, wide_rows)
        if wide_rows:
            self._restore_numeric_text_fields(wide_rows)
            yield from self._unpivot(wide_rows, self._select_columns(wide_rows, is_only_table=not long_rows))

    def make_error(self, cause: Message) -> InputError:
        return MappingError(format_located_error(get_source_name(self.source), cause))

    def _check_long_rows(self, rows: Sequence[TableRow], wide_rows: Sequence[WideRow]) -> None:
        if self.selected and not wide_rows:
            cause = Message("wide_table.not_wide", "has a column named value, so there are no columns to choose")
            raise self.make_error(cause)
        if row := next((row for row, *_ in wide_rows if "value" in row.columns), None):
            cause = Message(
                "wide_table.missing_pivot",
                "has no column for {field}, although other rows have one; name it with --map {field}=COLUMN",
            )
            raise MappingError(format_located_error(row.where, cause.format(field=self.layout.optional_pivot)))
        if "value" not in self.mapping.overrides:
            samples = [WideRow(row, _get_extra_cells(row)) for row in rows]
            self.check_extra_columns(_find_numeric_columns(samples), samples)

    def _restore_numeric_text_fields(self, rows: Sequence[WideRow]) -> None:
        """Treat a column of numbers as an extra column, even if its header is that of a text field such as `fact`."""
        fields = [field for field in self.layout.text_fields if field not in self.mapping.overrides]
        samples = [
            WideRow(row, {field: row.values[field] for field in fields if field in row.values})
            for row, *_ in rows[:MAX_SAMPLED_ROWS]
        ]
        for field in _find_numeric_columns(samples, min_margin=1):
            self.mapping.used_columns.pop(field, None)
            for row, cells, _headers in rows:
                if field in row.values:
                    cells[row.columns.get(field, field)] = row.values.pop(field)

    def _unpivot(self, rows: Sequence[WideRow], value_columns: Collection[str]) -> Iterator[TableRow]:
        """Yield each row once per value column. Its `values` are updated in place, so the caller must not keep them."""
        columns, pivot = None, ""
        for row, cells, headers in rows:
            if row.columns is not columns:
                columns, pivot = row.columns, self.layout.find_pivot(row.values) or ""
            for name, text in cells.items():
                if name in value_columns:
                    if text in ERROR_VALUES:
                        reject_error_value(text, row.where, headers.get(name, name))
                    row.values[pivot], row.values["value"] = name, text
                    yield row

    def _select_columns(self, rows: Sequence[WideRow], is_only_table: bool) -> set[str]:
        names_by_header: dict[str, set[str]] = defaultdict(set)
        for _row, cells, headers in rows:
            for name in cells:
                names_by_header[headers.get(name, name)].add(name)
        numeric_columns = _find_numeric_columns(rows)
        selected = list(self.selected)
        if not selected and self.mapping.overrides.get("value"):
            selected = self.mapping.used_columns.get("value", [])
        if is_only_table:
            self.mapping.used_columns.pop("value", None)
        if not numeric_columns:
            cause = Message("wide_table.no_numeric_column", "has no column named value, and no column holds numbers")
            raise self.make_error(cause)
        names = {name for column in selected for name in names_by_header.get(column, [column])}
        if unknown := names.difference(numeric_columns):
            cause = Message("wide_table.unknown_column", "has no column of numbers named {column}; it has {columns}")
            raise self.make_error(cause.format(column=min(unknown), columns=", ".join(numeric_columns)))
        names = names or set(self.choose_columns(numeric_columns, rows))
        for header, header_names in names_by_header.items():
            if not names.isdisjoint(header_names):
                self.mapping.mark_used("value", header)
        return names


def split_headers(text: str) -> list[str]:
    return [header for part in re.split("[,，]", text) if (header := part.strip())]


def _get_extra_cells(row: TableRow) -> dict[str, str]:
    cells = row.unmatched_cells.items()
    return {name: text for name, text in cells if not _INDEX_HEADER_PATTERN.fullmatch(name)}


def _find_numeric_columns(rows: Sequence[WideRow], min_margin: int = 0) -> list[str]:
    """Count a column as numeric if at least half of its cells are, so that a typo is reported and not skipped."""
    votes: Counter[str] = Counter()
    for (name, text), count in Counter(chain.from_iterable(row.cells.items() for row in rows)).items():
        if not is_missing(text):
            votes[name] += count if is_number(text) else -count
    return [name for name, vote in votes.items() if vote >= min_margin]
