"""Reader for a system's outputs: a table, or one text per line."""

import re
from collections.abc import Collection, Container, Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits, locations
from modelzoo.io.documents import DOCUMENT_LAYOUT, ID_ALIASES
from modelzoo.io.encodings import UNDECODABLE, is_valid_text, read_lines
from modelzoo.io.files import InputReader, PlainFile, UnreadableItem
from modelzoo.io.inputs import InputFile
from modelzoo.io.json_rows import VALUE_COLUMN
from modelzoo.io.layout import TableLayout, TableRow, normalize_header
from modelzoo.io.mapping import ColumnMapping
from modelzoo.io.tables import is_table, read_table_rows

_OUTPUT_NAMES = [
    *("输出", "outputs", "model_output", "prediction", "predictions", "predict", "pred", "hypothesis", "hyp"),
    *("generated", "generated_text", "generation", "response", "completion", "模型输出", "预测", "生成结果"),
    *("model_answer", "answer", "result", "回答"),
]
# The paths of the text in an OpenAI response, a Hugging Face pipeline's result and a vLLM result.
_RESPONSE_PATHS = [
    *("choices.0.message.content", "choices.0.text", "output.0.content.0.text", "output.1.content.0.text"),
    *("message.content", "0.generated_text", "generated_text", "0.text", "text", "content"),
]
_OUTPUT_PATHS = [
    *_RESPONSE_PATHS[:2],
    *(f"{parent}.{path}" for parent in ("response.body", "output", *_OUTPUT_NAMES) for path in _RESPONSE_PATHS),
]
_FAILURE_COLUMNS = ("error", "error.message", "response.status_code")  # a failed call has no column for its text
_TEXT_FIELDS = ("output", "text", "rationale")


class _OutputLayout(TableLayout):
    def fits(self, columns: Collection[str]) -> bool:
        is_failed_call = "id" in columns and any(column in columns for column in _FAILURE_COLUMNS)
        return is_failed_call or super().fits(columns)

    def describe_ambiguous_cell(
        self, cells: Mapping[str, object], columns: Mapping[str, str], overrides: Mapping[str, str]
    ) -> Message | None:
        column = next((columns[field] for field in _TEXT_FIELDS if field in columns), "")
        if not _is_candidate_list(cells.get(column)) or any(map(overrides.get, _TEXT_FIELDS)):
            return None
        cause = Message(
            "outputs.several_candidates",
            "the column {column!r} holds several texts; take the first with --map output={column}.0, "
            "or concatenate them with --map output={column}",
        )
        return cause.format(column=column)


def _is_candidate_list(cell: object) -> bool:
    """Return whether `cell` is a list of several texts. Tokens are short, though a long list may have Latin words."""
    lengths = [len(item) for item in cell if isinstance(item, str) and item] if isinstance(cell, list) else []
    return len(lengths) > 1 and median(lengths) > (3 if len(lengths) < 10 else 8)


OUTPUT_LAYOUT = _OutputLayout(
    {
        "id": [*ID_ALIASES, "case", "item", "案件"],
        "output": [*_OUTPUT_NAMES, *_OUTPUT_PATHS, VALUE_COLUMN],
        "text": ["文本"],
        "rationale": ["说理"],  # a fallback: next to `text` or `output`, it is the reference
        "reference": ["refr", "ref", "references", "label", "labels", "target", "gold", "ground_truth", "参考答案"],
        "fact": [],
    },
    ["text"],
    ["output"],
    ["rationale"],
    unlisted_fields=_FAILURE_COLUMNS,
)
OUTPUT_LAYOUT.aliases[normalize_header("custom_id")] = (-1, "id")  # in batch results, `id` identifies the request

_CASE_EXPORT_COLUMNS = {"id", "charge", "fact", "split", "single", "defendant"}
_LEADING_ID_PATTERN = re.compile(r"([^\s,]+)[\s,]?(.*)", re.DOTALL)
LINE_ID_COLUMN = "(line id)"
MAX_ORIGINAL_LENGTH = 10 * limits.MAX_OUTPUT_LENGTH  # before cleanup, since reasoning blocks are long


class OutputRecord(NamedTuple):
    where: str
    text: str
    cells: Mapping[str, str] = {}  # the other columns by header, any of which may identify the case
    columns: Mapping[str, str] = {}  # the header of each field that is named in the file or overridden


def read_outputs(source: str | Path | InputFile, ids: Container[str], mapping: ColumnMapping) -> list[OutputRecord]:
    """Return the outputs in `source`. The known case `ids` are used to detect lines that start with an id.

    `mapping` records only the output column as used; the caller adds the columns that it joins on.
    """
    records = []
    for record in InputReader([source], partial(_read_file, ids=ids, mapping=mapping)):
        if isinstance(record, UnreadableItem):
            raise InputError(record.message)
        if len(record.text) > MAX_ORIGINAL_LENGTH:
            cause = limits.TEXT_TOO_LONG.format(limit=MAX_ORIGINAL_LENGTH)
            raise InputError(format_located_error(record.where, cause))
        records.append(record)
    mapping.used_columns.clear()
    for column in dict.fromkeys(record.columns["output"] for record in records if "output" in record.columns):
        mapping.mark_used("output", column)
    return records


def _read_file(file: PlainFile, ids: Container[str], mapping: ColumnMapping) -> Iterator[OutputRecord | UnreadableItem]:
    if is_table(file, mapping) or any(mapping.overrides.values()):
        for row in read_table_rows(file, mapping):
            yield row if isinstance(row, UnreadableItem) else _parse_row(row, mapping)
        return
    lines = [
        OutputRecord(locations.LINE.format(where=file.name, line=number), line.strip())
        for number, line in enumerate(read_lines(file), 1)
    ]
    yield from (UnreadableItem(line.where, UNDECODABLE) for line in lines if not is_valid_text(line.text))
    with_ids = [
        OutputRecord(line.where, match[2], {LINE_ID_COLUMN: match[1]}, {"id": LINE_ID_COLUMN})
        for line in lines
        if (match := _LEADING_ID_PATTERN.match(line.text))
    ]
    has_known_ids = sum(record.cells[LINE_ID_COLUMN] in ids for record in with_ids) > len(with_ids) / 2
    has_id_column = bool(with_ids) and all("\t" in line.text for line in lines if line.text)  # even of unknown ids
    yield from with_ids if has_known_ids or has_id_column else lines


def _parse_row(row: TableRow, mapping: ColumnMapping) -> OutputRecord | UnreadableItem:
    overridden = [field for field in _TEXT_FIELDS if mapping.overrides.get(field)]
    field = next((field for field in overridden or _TEXT_FIELDS if field in row.values), "")
    if not overridden and (column := _find_conflicting_column(row, field)):
        cause = Message(
            "outputs.doubtful_column",
            "the system's text may be in the column {name!r}; name the right one with --map output=COLUMN",
        )
        return UnreadableItem(row.where, cause.format(name=column[:40]))
    if not overridden and field == "output" and row.values.get("text", row.values[field]) != row.values[field]:
        cause = Message(
            "outputs.two_text_columns",
            "has both a text and an output column; name the one that the system wrote with --map output=COLUMN",
        )
        return UnreadableItem(row.where, cause)
    columns = {name: column for name, column in row.columns.items() if name not in ("output", field)}
    cells = row.unmatched_cells | {column: row.values[name] for name, column in columns.items()}
    if field in row.columns:
        columns["output"] = row.columns[field]
    return OutputRecord(row.where, row.values.get(field, ""), cells, columns)


def _find_conflicting_column(row: TableRow, field: str) -> str | None:
    """Return a second output column or, if `field` is `rationale`, any column that case exports lack."""
    names = row.unmatched_columns
    if field != "rationale":
        return next((name for name in names if OUTPUT_LAYOUT.find_field(name) == "output"), None)
    return next((name for name in names if not DOCUMENT_LAYOUT.match([name]).keys() & _CASE_EXPORT_COLUMNS), None)
