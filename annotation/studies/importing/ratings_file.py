"""Reads and validates a whole ratings file before anything is stored."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from annotation.studies.importing.aggregates import RatingValue, find_aggregates
from annotation.studies.importing.spans import ErrorSpan, parse_spans
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.io import ColumnMapping, TableRow
from modelzoo.io.cells import (
    KeyColumn,
    NameColumn,
    TableSource,
    get_source_name,
    is_missing,
    parse_number,
    parse_numbers,
    read_flag,
)
from modelzoo.io.column_validation import RatingTableReader
from modelzoo.io.row_filter import RowFilter
from modelzoo.monitor import Monitor

MAX_SYSTEMS, MAX_CRITERIA, MAX_RATERS = 500, 100, 100_000
ITEM_COLUMNS = ("charge", "fact", "reference")
OUTPUT_COLUMNS = ("text", "same_as")
CRITERION_COLUMNS = ("scale_type", "scale_low", "scale_high", "scale_inferred", "title_en", "title_zh")
ITEM_SUBJECT = Message("rating_import.item", "item {key}")
OUTPUT_SUBJECT = Message("rating_import.output", "{system} on item {key}")

Cells = dict[str, str]


@dataclass(slots=True)
class RatedOutput:
    metadata: Cells = field(default_factory=dict)
    values: dict[tuple[str, str], str] = field(default_factory=dict)  # cells, by rater and criterion
    # The marks, the missing content and the comment, by rater.
    remarks: dict[str, tuple[list[ErrorSpan], str, str]] = field(default_factory=dict)


@dataclass(slots=True)
class RatedItem:
    metadata: Cells = field(default_factory=dict)
    outputs: dict[str, RatedOutput] = field(default_factory=dict)  # by system
    seconds: dict[str, float] = field(default_factory=dict)  # by rater


@dataclass(slots=True)
class RatedCriterion:
    where: str
    metadata: Cells = field(default_factory=dict)
    locations: dict[str, str] = field(default_factory=dict)  # the first location of each distinct cell
    numbers: dict[str, float] = field(default_factory=dict)  # the parsed value of each distinct cell
    cells: list[str] = field(default_factory=list)  # one per rating


class RatingsFile:
    def __init__(
        self,
        source: TableSource,
        mapping: ColumnMapping,
        monitor: Monitor,
        columns: Collection[str] = (),
        missing: Collection[str] = (),
        max_rows: int | None = None,
    ) -> None:
        """`missing` are further cell values that mean "no answer", such as -99."""
        self.keys = KeyColumn("item", 255)
        self.systems = NameColumn("system", 300, MAX_SYSTEMS)
        self.raters = NameColumn("rater", 100, MAX_RATERS)
        self.criterion_names = NameColumn("criterion", 100, MAX_CRITERIA)
        self.items: dict[str, RatedItem] = {}
        self.criteria: dict[str, RatedCriterion] = {}
        self.backgrounds: dict[str, str] = {}
        self.is_reference: dict[str, bool] = {}  # by system, if the file's columns determine it
        self.simulated = self.interim = False
        self.rating_count = self.blank_count = 0
        self.row_filter = RowFilter()
        self.table = RatingTableReader(source, mapping, monitor, columns, self.row_filter.accepts, max_rows)
        missing_codes = {code + suffix for code in missing for suffix in ("", ".0")}  # pandas writes -99 as -99.0
        for row in self.table:
            if (value := row.values["value"]) in missing_codes or is_missing(value):
                self.blank_count += 1
            else:
                self.add_row(row)
        if not self.rating_count:
            raise InputError(
                Message("rating_import.no_ratings", "{where}: holds no ratings.").format(where=get_source_name(source))
            )
        for criterion in self.criteria.values():
            criterion.numbers = parse_numbers(criterion.locations)
        self.remove_aggregates(systems=find_aggregates("system", set(self.systems), self.iter_values()))
        self.remove_aggregates(raters=find_aggregates("rater", set(self.raters), self.iter_values()))

    def iter_values(self) -> Iterator[RatingValue]:
        for key, item in self.items.items():
            for system, output in item.outputs.items():
                for (rater, name), cell in output.values.items():
                    yield RatingValue(key, system, rater, name, self.criteria[name].numbers[cell])

    def remove_aggregates(self, systems: Collection[str] = (), raters: Collection[str] = ()) -> None:
        """Remove the ratings of `systems` and `raters`, and every record that then has no rating."""
        if not (systems or raters):
            return
        for criterion in self.criteria.values():
            criterion.cells.clear()
        remaining_raters: set[str] = set()
        for item in self.items.values():
            for system, output in item.outputs.items():
                for (rater, name), cell in list(output.values.items()):
                    if system in systems or rater in raters:
                        del output.values[rater, name]
                        output.remarks.pop(rater, None)
                        self.row_filter.aggregate_counts[system if system in systems else rater] += 1
                        self.rating_count -= 1
                    else:
                        self.criteria[name].cells.append(cell)
                        remaining_raters.add(rater)
            item.outputs = {system: output for system, output in item.outputs.items() if output.values}
        self.items = {key: item for key, item in self.items.items() if item.outputs}
        self.criteria = {name: criterion for name, criterion in self.criteria.items() if criterion.cells}
        for item in self.items.values():
            item.seconds = {rater: seconds for rater, seconds in item.seconds.items() if rater in remaining_raters}
        for criterion in self.criteria.values():
            criterion.numbers = {cell: criterion.numbers[cell] for cell in criterion.cells}
        _retain_names(self.raters, remaining_raters)
        _retain_names(self.systems, {system for item in self.items.values() for system in item.outputs})
        _retain_names(self.keys, self.items)

    def add_row(self, row: TableRow) -> None:
        cells, value = row.values, row.values["value"]
        key = self.keys.names_by_cell.get(cells["item"]) or self.keys.read(row)  # avoids a call for a known name
        system = self.systems.names_by_cell.get(cells["system"]) or self.systems.read(row)
        rater = self.raters.names_by_cell.get(cells["rater"]) or self.raters.read(row)
        name = self.criterion_names.names_by_cell.get(cells["criterion"]) or self.criterion_names.read(row)
        item = self.items.get(key) or self.items.setdefault(key, RatedItem())
        output = item.outputs.get(system) or item.outputs.setdefault(system, RatedOutput())
        criterion = self.criteria.get(name) or self.criteria.setdefault(name, RatedCriterion(row.where))
        if (rater, name) in output.values:
            raise InputError(
                Message(
                    "rating_import.repeated_rating",
                    "{where}: a repeated rating: {rater} has already rated the {name} of {system} on item {key}. "
                    "Keep one of the rows, import each round as a study of its own, or name the column that "
                    "distinguishes them with --map FIELD=COLUMN.",
                ).format(where=row.where, rater=rater, name=name, system=system, key=key)
            )
        output.values[rater, name] = value
        if value not in criterion.locations:
            criterion.locations[value] = row.where
        criterion.cells.append(value)
        self.rating_count += 1
        if len(row.values) > 5:
            _merge_metadata(item.metadata, row, ITEM_COLUMNS, ITEM_SUBJECT, key=key)
            _merge_metadata(output.metadata, row, OUTPUT_COLUMNS, OUTPUT_SUBJECT, system=system, key=key)
            _merge_metadata(criterion.metadata, row, CRITERION_COLUMNS, name)
            self.add_optional_columns(row, item, system, rater)

    def add_optional_columns(self, row: TableRow, item: RatedItem, system: str, rater: str) -> None:
        cells = row.values
        self.simulated = self.simulated or read_flag(row, "simulated")
        self.interim = self.interim or read_flag(row, "interim")
        if "is_reference" in cells:
            self.is_reference[system] = self.is_reference.get(system) or read_flag(row, "is_reference")
        elif cells.get("text") and cells.get("reference"):
            self.is_reference[system] = self.is_reference.get(system, True) and cells["text"] == cells["reference"]
        if cells.get("background"):
            self.backgrounds[rater] = cells["background"]
        if rater not in item.seconds and not is_missing(cells.get("seconds", "")):
            item.seconds[rater] = parse_number(cells["seconds"], row.where, "seconds")
        spans, missing, comment = (cells.get(column, "") for column in ("wrong_spans", "missing", "comment"))
        if spans or missing or comment:
            remarks = item.outputs[system].remarks
            old_spans, old_missing, old_comment = remarks.get(rater, ([], "", ""))
            all_spans = sorted({*old_spans, *parse_spans(spans, row.where)})
            remarks[rater] = all_spans, _merge_notes(old_missing, missing), _merge_notes(old_comment, comment)


def _retain_names(column: NameColumn, names: Collection[str]) -> None:
    column.names_by_key = {key: name for key, name in column.names_by_key.items() if name in names}
    column.names_by_cell = {cell: name for cell, name in column.names_by_cell.items() if name in names}


def _merge_metadata(metadata: Cells, row: TableRow, columns: tuple[str, ...], subject: str, **fields: str) -> None:
    """Copy the `columns` of `row` into `metadata`. A value may be repeated or omitted, but must not change.

    `subject` names what the columns describe. It is formatted with `fields` only for an error message.
    """
    for column in columns:
        if (text := row.values.get(column)) and metadata.setdefault(column, text) != text:
            raise InputError(
                Message(
                    "rating_import.conflicting_metadata",
                    "{where}: the {column} of {subject} differs from that in an earlier row.",
                ).format(where=row.where, column=column, subject=subject.format(**fields) if fields else subject)
            )


def _merge_notes(old: str, new: str) -> str:
    """Append `new` to `old` unless it is a duplicate. A note may be repeated in the row of each criterion."""
    return old if f"\n{new}\n" in f"\n{old}\n" else f"{old}\n{new}".strip()
