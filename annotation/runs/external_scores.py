"""Imports scores that were computed outside CourtView."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from itertools import batched
from typing import Any

from annotation.batched_writes import write_in_batches
from annotation.cases.models import Corpus, Split
from annotation.cases.public_ids import load_public_ids
from annotation.runs.models import ExternalScore, Score
from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import ColumnMapping, TableRow
from modelzoo.io.cells import NameColumn, TableSource, get_source_name, is_missing, parse_numbers
from modelzoo.io.column_validation import ScoreTableReader
from modelzoo.io.rating_columns import SCORES_LAYOUT
from modelzoo.monitor import SILENT, Monitor

MAX_METRICS = 500
MAX_LISTED_NAMES = 8
WRITE_BATCH_SIZE = 1000
TEST_CASES_ONLY = Message("scores.test_cases_only", "An item must be the id of a case in the test split.")


def import_corpus_scores(
    source: TableSource,
    corpus: Corpus,
    monitor: Monitor = SILENT,
    columns: Collection[str] = (),
    overrides: Mapping[str, str] | None = None,
) -> list[str]:
    """Attach scores to the newest finished run of each display name, and return the summary lines."""
    systems, items = get_corpus_score_keys(corpus)
    file = ScoresFile(source, ColumnMapping(SCORES_LAYOUT, overrides), systems, items, monitor, columns)
    file.store(ExternalScore, systems, monitor)
    return file.summarize() + [TEST_CASES_ONLY] * bool(file.unknown["item"])


def get_corpus_score_keys(corpus: Corpus) -> tuple[Mapping[str, Mapping[str, Any]], Mapping[str, str]]:
    """Return the score key of each system, and the test cases' keys by id. A report shows no other case's score."""
    systems = {run.name: run.score_key for run in corpus.runs.filter_finished().order_by("pk")}
    return systems, index_keys_by_id(corpus.cases.filter(split=Split.TEST).values_list("key", flat=True), corpus)


def index_keys_by_id(keys: Iterable[str], corpus: Corpus | None) -> dict[str, str]:
    """Return each of `keys` by itself, and by the public id that it replaced in `corpus`."""
    own = {key: key for key in keys}
    return {id: key for id, key in load_public_ids(corpus).items() if key in own} | own


class ScoresFile:
    """The scores of `systems` on the items `keys`. Other rows are skipped: files often cover more than was rated."""

    def __init__(
        self,
        source: TableSource,
        mapping: ColumnMapping,
        systems: Iterable[str],
        keys: Iterable[str] | Mapping[str, str],
        monitor: Monitor = SILENT,
        columns: Collection[str] = (),
        max_rows: int | None = None,
    ) -> None:
        """`columns` selects the metric columns of a wide table. A mapping in `keys` has the item key for each id."""
        self.keys_by_id = keys if isinstance(keys, Mapping) else index_keys_by_id(keys, None)
        self.known = {"system": set(systems), "item": {"", *self.keys_by_id.values()}}
        self.systems = NameColumn("system", 300, known=self.known["system"])
        self.metrics = NameColumn("metric", 200, MAX_METRICS)
        self.judge_columns = NameColumn("rater", 100), NameColumn("criterion", 98)  # together they name a metric
        self.values: dict[tuple[str, str, str], str] = {}  # cells, by metric, system and item
        self.locations: dict[str, str] = {}  # the first location of each cell value
        self.unknown: dict[str, Counter[str]] = {"system": Counter(), "item": Counter()}
        self.blank_count = 0
        self.table = ScoreTableReader(source, mapping, monitor, columns, max_rows=max_rows)
        for row in self.table:
            self.add_row(row)
        if not self.values and not self.table.is_partial:
            raise InputError(format_located_error(get_source_name(source), self.describe_empty_result()))
        self.numbers = parse_numbers(self.locations)

    def add_row(self, row: TableRow) -> None:
        cells = row.values
        if is_missing(cells["value"]):
            self.blank_count += 1
            return
        if "metric" not in cells:
            cells["metric"] = ": ".join(column.read(row) for column in self.judge_columns)
        system, item = self.systems.read(row), cells.get("item", "")
        if item not in self.keys_by_id:  # pandas writes 7 as 7.0 in a column that has gaps
            item = "" if is_missing(item) else item.removesuffix(".0")
        item = self.keys_by_id.get(item, item)
        for column, name in (("system", system), ("item", item)):
            if name not in self.known[column]:
                self.unknown[column][name] += 1
                return
        key = self.metrics.read(row), system, item
        if key in self.values:
            if item:
                cause = Message(
                    "scores.duplicate_for_item",
                    "a repeated score: there is a {metric} already for {system} on item {item}",
                )
            else:
                cause = Message(
                    "scores.duplicate_for_system",
                    "a repeated score: there is a {metric} already for {system} as a whole; "
                    "a score of one output needs its item",
                )
            raise InputError(format_located_error(row.where, cause.format(metric=key[0], system=system, item=item)))
        self.values[key] = cells["value"]
        self.locations.setdefault(cells["value"], row.where)

    def count_by_metric(self) -> list[tuple[str, str, int]]:
        """Return each metric and system with its number of scored cases, which is 0 for a system-level score."""
        counts: Counter[tuple[str, str]] = Counter()
        for metric, system, item in self.values:
            counts[metric, system] += bool(item)
        return [(*key, count) for key, count in sorted(counts.items())]

    def describe_empty_result(self) -> str:
        for column in ("item", "system"):
            if unknown := self.unknown[column]:
                known = _format_names(sorted(self.known[column] - {""})) or Message("scores.no_names", "none yet")
                message = Message(
                    "scores.no_known_names", "none of its {column}s ({unknown}) is one of those to be scored ({known})"
                )
                return message.format(column=column, unknown=_format_names(unknown), known=known)
        if notes := self.table.mapping.notes:
            return Message("scores.empty_with_note", "holds no scores ({note})").format(note=notes[-1])
        return Message("scores.empty", "holds no scores")

    def store(self, model: type[Score], keys: Mapping[str, Mapping[str, Any]], monitor: Monitor) -> None:
        """Insert or replace the scores. `keys` gives, for each system name, the fields of `model` that refer to it."""
        rows = (
            model(metric=metric, item=item, value=self.numbers[value], **keys[system])
            for (metric, system, item), value in self.values.items()
        )
        upsert = partial(
            model._default_manager.bulk_create,
            update_conflicts=True,
            update_fields=["value", "updated"],
            unique_fields=[*next(iter(keys.values())), "metric", "item"],
        )
        write_in_batches((len(upsert(batch)) for batch in batched(rows, WRITE_BATCH_SIZE)), len(self.values), monitor)

    def summarize(self) -> list[str]:
        message = Message("scores.imported", "Imported {count:,} scores of {metrics}.")
        headline = message.format(count=len(self.values), metrics=_format_names(self.metrics))
        return [headline, *self.table.mapping.summarize(), *self.summarize_skipped_rows()]

    def summarize_skipped_rows(self) -> list[str]:
        lines: list[str] = []
        for column, unknown in self.unknown.items():
            if unknown:
                message = Message(
                    "scores.skipped_unknown", "Scores left out for an unknown {column}: {count:,} ({names})."
                )
                lines.append(message.format(column=column, count=unknown.total(), names=_format_names(unknown)))
        if self.blank_count:
            message = Message("scores.skipped_blank", "Rows left out for having no value: {rows:,}.")
            lines.append(message.format(rows=self.blank_count))
        return lines


def _format_names(names: Iterable[str]) -> str:
    names = list(names)
    listed = ", ".join(name[:60] for name in names[:MAX_LISTED_NAMES])
    if len(names) <= MAX_LISTED_NAMES:
        return listed
    message = Message("scores.more_names", "{names} and {count:,} more")
    return message.format(names=listed, count=len(names) - MAX_LISTED_NAMES)
