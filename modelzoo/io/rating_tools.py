"""The export layouts of Amazon Mechanical Turk and Label Studio, converted to the rows of a wide table."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import TableRow
from modelzoo.io.cells import is_number
from modelzoo.io.json_rows import flatten_object
from modelzoo.io.layout import format_cell

EXTRA_PREFIX = "#"  # marks the header of a column that is not in the layout
LABEL_STUDIO_METADATA = {"id", "annotation_id", "lead_time", "created_at", "updated_at", "agreement", "state"}

_INPUT_HEADER_PATTERN = re.compile(  # what the rater was shown is neither the criterion nor the value
    r"(?:input|data)\.(?!(?:question|score|rating|value|评分|分数|得分)$)(.+)|answer\.(score|rating|value|comment)",
    re.I,
)
_ANSWER_PREFIX_PATTERN = re.compile(r"#answer\.", re.IGNORECASE)
_ANSWER_SUFFIX_PATTERN = re.compile(r"\.(?:label|on|0\.rating|0\.number|choices)$")
_ANNOTATION_PATTERN = re.compile(r"#?annotations\.(\d+)\.(.+)")
_RESULT_VALUE_PATTERN = re.compile(r"(result\.\d+)\.value\.(?:rating|number|choices)")


class WideCell(NamedTuple):
    header: str
    text: str


class WideRow(NamedTuple):
    row: TableRow  # `values` has only the layout's fields
    cells: dict[str, str]  # the other columns, by the name of the criterion, rater or metric
    headers: Mapping[str, str] = {}  # by name, if that is not the header itself


class _Columns(NamedTuple):
    fields: list[str]
    extra: list[tuple[str, str]]  # each header, and its key in `TableRow.values`
    is_plain: bool  # no tool's export, and without a value column


def strip_input_prefix(header: str) -> str:
    """Return `header` without a tool's prefix, such as `Input.`, if the rest may be the alias of a field."""
    return match[1] or match[2] if (match := _INPUT_HEADER_PATTERN.fullmatch(header)) else header


def split_wide_row(row: TableRow, has_item_override: bool = False) -> Iterable[WideRow]:
    """Return `row` with its extra columns separated. A Label Studio task gives one row per annotation."""
    values = row.values
    columns = _classify_columns(tuple(values))
    if columns.is_plain:
        return [WideRow(row, {header: values.pop(key) for header, key in columns.extra})]
    return _split_tool_row(row, columns, has_item_override)


def _split_tool_row(row: TableRow, columns: _Columns, has_item_override: bool) -> Iterator[WideRow]:
    values = row.values
    fields = {field: values[field] for field in columns.fields}
    extra = {header: WideCell(header, values[key]) for header, key in columns.extra}
    is_task = row.columns.get("rater", "").startswith("annotations")
    if is_task or ("annotation_id" in extra and row.columns.get("rater") == "annotator"):
        if row.columns.get("item") == "id" and not has_item_override:
            cause = Message(
                "rating_import.task_id",
                "id is Label Studio's task number, so it cannot link the outputs of one case. "
                "Name the column of the case with --map item=COLUMN",
            )
            raise InputError(format_located_error(row.where, cause))
        if is_task:
            yield from _split_annotations(row, fields)
            return
        extra = {_strip_answer_affixes(name): cell for name, cell in extra.items() if name not in LABEL_STUDIO_METADATA}
    elif any(map(_ANSWER_PREFIX_PATTERN.match, values)) or row.columns.get("value", "").startswith("Answer."):
        if values.get("#Reject") and "status" in fields:  # marked by the requester, but not yet uploaded
            fields["status"] = "rejected"
        extra = _read_mturk_answers({name: cell for name, cell in extra.items() if name[:7].lower() == "answer."})
    if "value" in fields:  # a table of one criterion
        header = row.columns.get("value", "value")
        extra[_strip_answer_affixes(header)] = WideCell(header, fields.pop("value"))
    yield _make_wide_row(row, fields, extra)


def _make_wide_row(row: TableRow, values: dict[str, str], cells: Mapping[str, WideCell]) -> WideRow:
    texts = {name: cell.text for name, cell in cells.items()}
    return WideRow(row._replace(values=values), texts, {name: cell.header for name, cell in cells.items()})


@lru_cache(64)
def _classify_columns(keys: tuple[str, ...]) -> _Columns:
    fields = [key for key in keys if not key.startswith(EXTRA_PREFIX)]
    extra = [(key.removeprefix(EXTRA_PREFIX), key) for key in keys if key.startswith(EXTRA_PREFIX)]
    has_tool_column = any(key.lower().startswith(("#answer.", "#annotation")) for key in keys)
    return _Columns(fields, extra, is_plain=not has_tool_column and "value" not in keys)


@lru_cache(1024)
def _strip_answer_affixes(header: str) -> str:
    return _ANSWER_SUFFIX_PATTERN.sub("", re.sub(r"(?i)^answer\.", "", header))


def _read_mturk_answers(cells: dict[str, WideCell]) -> dict[str, WideCell]:
    """Return the answers by name. A crowd-form writes JSON, and a radio group has one boolean column per option."""
    if form := cells.pop("Answer.taskAnswers", None):
        cells |= {name: WideCell(form.header, text) for name, text in _parse_task_answers(form.text).items()}
    answers: dict[str, WideCell] = {}
    for header, cell in cells.items():
        name = _strip_answer_affixes(header)
        group, _, option = name.rpartition(".")
        if not (group and is_number(option) and cell.text.lower() in ("true", "false", "")):
            answers[name] = cell
        elif cell.text.lower() == "true":  # two selected options give a text that is not a number
            answers[group] = cell._replace(text=f"{answers[group].text}|{option}" if group in answers else option)
    return answers


def _parse_task_answers(text: str) -> dict[str, str]:
    try:
        (answers,) = json.loads(text)
        return {name: format_cell(value) for name, value in flatten_object(answers).items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {"taskAnswers": text}


def _split_annotations(row: TableRow, fields: Mapping[str, str]) -> Iterator[WideRow]:
    """Yield the annotations of a task in Label Studio's full JSON. Its predictions and drafts are not ratings."""
    annotations: dict[str, dict[str, WideCell]] = defaultdict(dict)
    cells = row.values | {row.columns["rater"]: fields["rater"]}
    for header, text in cells.items():
        if match := _ANNOTATION_PATTERN.fullmatch(header):
            annotations[match[1]][match[2]] = WideCell(header.removeprefix(EXTRA_PREFIX), text)
    rater_path = row.columns["rater"].split(".", 2)[-1]
    for annotation in annotations.values():
        texts = {path: cell.text for path, cell in annotation.items()}
        values = {**fields, "rater": texts.get(rater_path, "")}
        if texts.get("was_cancelled") == "True":
            values["status"] = "cancelled"
        answers: dict[str, WideCell] = {}
        for path, cell in annotation.items():
            if match := _RESULT_VALUE_PATTERN.fullmatch(path):
                name = texts.get(f"{match[1]}.from_name", "")  # repeated for per-region ratings, which are an error
                answers[name] = cell._replace(text=f"{answers[name].text}|{cell.text}") if name in answers else cell
        yield _make_wide_row(row, values, answers)
