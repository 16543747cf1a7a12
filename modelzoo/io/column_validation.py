"""Detection of numeric columns that may not hold ratings or scores, such as an age, a duration or a seed."""

import re
from collections.abc import Iterator, Sequence

from modelzoo.i18n import Message
from modelzoo.io import TableRow
from modelzoo.io.cells import ERROR_VALUES, count_numbers, is_missing, is_number, parse_numbers
from modelzoo.io.outliers import LONG_SCALE_MAX, SHORT_SCALE_MAX, find_outliers
from modelzoo.io.rating_tools import WideRow
from modelzoo.io.wide_tables import LongTableReader

MIN_REPEATS = 10  # of the same value within a group, to rule out chance
MIN_TIMESTAMP = 30_000  # 1982 as a spreadsheet's day number; Unix times and dates such as 20240131 are larger
GROUP_KEYS = (["rater"], ["item"], ["system"], ["criterion"], ["item", "rater"])

_CAMEL_CASE_BOUNDARY_PATTERN = re.compile("(?<=[a-z])(?=[A-Z])")
_METADATA_HEADER_PATTERN = re.compile(
    r"(?:^|[^a-z])(?:id|age|years?|date|time\w*|duration|elapsed|min(?:ute)?s?|secs?|ms|round|batch|fold|seed|order"
    r"|confidence|position|rank|length|len|count|tokens|words|chars|mean|avg|average|median|total|sum|sd|std|bleu|rouge\w*)(?![a-z])"
    r"|置信度|编号|学号|年龄|年限|日期|时间|时长|用时|耗时|轮次|批次|顺序|排名|长度|字数|平均|均分|总分|合计|标准差"
)
_TIME_HEADER_PATTERN = re.compile(r"time|date|created|updated|submitted|(?<![a-z])(?:ts|at)$|时间|日期")
_PARAMETER_HEADER_PATTERN = re.compile(
    r"(?:^|[^a-z])(?:id|idx|index|n|num|years?|date|time\w*|duration|elapsed|latency|secs?|seconds|ms|cost|round|batch"
    r"|fold|seeds?|run|trial|order|position|length|len|count|size|tokens|words|chars|characters|sentences|epochs?"
    r"|steps?|iter(?:ation)?s?|checkpoint|version|params|lr|temp(?:erature)?|top ?_?[kp]|beams?|shots?)(?![a-z])"
    r"|编号|日期|时间|时长|用时|耗时|轮次|批次|顺序|长度|字数|词数|种子|温度|步数"
)
_METRIC_HEADER_PATTERN = re.compile(
    r"bleu|rouge|chrf|meteor|cider|bert|comet|score|precision|recall|accuracy|(?<![a-z])(?:f1|acc|ratio|rate)(?![a-z])"
    r"|得分|率"
)


class RatingTableReader(LongTableReader):
    """Stops at a numeric column that may or may not hold ratings."""

    def choose_columns(self, numeric_columns: list[str], rows: Sequence[WideRow]) -> list[str]:
        numeric_columns = [column for column in numeric_columns if not _is_timestamp(column, rows)] or numeric_columns
        if numeric_columns == [rows[0].row.columns.get("value")]:  # its header says that it holds the ratings
            return numeric_columns
        if ambiguous := find_ambiguous_columns(numeric_columns, rows):
            cause = Message(
                "wide_table.ambiguous_column",
                "{column} may not hold ratings. Name the columns that do (--columns), from {columns}",
            )
            raise self.make_error(cause.format(column=", ".join(ambiguous), columns=", ".join(numeric_columns)))
        return numeric_columns

    def check_extra_columns(self, numeric_columns: list[str], rows: Sequence[WideRow]) -> None:
        ambiguous = find_ambiguous_columns(numeric_columns, rows) if numeric_columns else []
        for column in numeric_columns:
            if column not in ambiguous and len({text for _row, text in _iter_cells(column, rows)}) > 1:
                cause = Message(
                    "wide_table.second_value_column",
                    "{column} may hold ratings too, but only one column is read when each row names its criterion and "
                    "rater. Choose it with --map value={value} or --map value={column}, or move those ratings to rows",
                )
                raise self.make_error(cause.format(column=column, value=rows[0].row.columns["value"]))


class ScoreTableReader(LongTableReader):
    """Leaves out the numeric columns that describe a case or a run, unless the user selects them."""

    def choose_columns(self, numeric_columns: list[str], rows: Sequence[WideRow]) -> list[str]:
        if parameters := [column for column in numeric_columns if _is_parameter(column, rows)]:
            note = Message(
                "scores.parameter_columns",
                "Not taken for metrics: {columns}. To import one, name the metric columns (import_metrics --columns).",
            )
            self.mapping.notes.append(note.format(columns=", ".join(parameters)))
        return [column for column in numeric_columns if column not in parameters]


def find_ambiguous_columns(columns: Sequence[str], rows: Sequence[WideRow]) -> list[str]:
    """Return the `columns` that have a metadata header, exceed the others' scale, or depend only on a group key."""
    magnitudes = {column: _compute_max_magnitude(column, rows) for column in columns}
    scale_max = SHORT_SCALE_MAX if min(magnitudes.values()) <= SHORT_SCALE_MAX else LONG_SCALE_MAX
    return [
        column
        for column in columns
        if _METADATA_HEADER_PATTERN.search(_split_camel_case(column))
        or magnitudes[column] > scale_max
        or any(_is_group_attribute(key, column, rows) for key in GROUP_KEYS)
        or (magnitudes[column] % 1 and _is_group_attribute(["item", "system"], column, rows))  # an automatic metric
    ]


def _is_timestamp(column: str, rows: Sequence[WideRow]) -> bool:
    has_time_header = bool(_TIME_HEADER_PATTERN.search(_split_camel_case(column)))
    return has_time_header and _compute_max_magnitude(column, rows) >= MIN_TIMESTAMP


def _is_parameter(column: str, rows: Sequence[WideRow]) -> bool:
    if _METRIC_HEADER_PATTERN.search(header := _split_camel_case(column)):
        return False
    return bool(_PARAMETER_HEADER_PATTERN.search(header)) or _is_group_attribute(["item"], column, rows)


def _split_camel_case(header: str) -> str:
    return _CAMEL_CASE_BOUNDARY_PATTERN.sub(" ", header).lower()


def _iter_cells(column: str, rows: Sequence[WideRow]) -> Iterator[tuple[TableRow, str]]:
    return ((row, text) for row, cells, _headers in rows if not is_missing(text := cells.get(column, "")))


def _compute_max_magnitude(column: str, rows: Sequence[WideRow]) -> float:
    """Ignore outliers, which are reported later with their location."""
    locations = {cells.get(column, ""): row.where for row, cells, _headers in rows}
    numbers = parse_numbers(
        {text: where for text, where in locations.items() if is_number(text) and text not in ERROR_VALUES}
    )
    counts = count_numbers((row.cells.get(column, "") for row in rows), numbers)
    return max(map(abs, counts.keys() - find_outliers(counts)), default=0)


def _is_group_attribute(key: Sequence[str], column: str, rows: Sequence[WideRow]) -> bool:
    """Return whether `column` varies between the groups of rows with the same `key`, but never within one."""
    values: dict[tuple[str, ...], str] = {}
    cell_count = 0
    for row, cell in _iter_cells(column, rows):
        if values.setdefault(tuple(row.values.get(name, "") for name in key), cell) != cell:
            return False
        cell_count += 1
    return len(set(values.values())) > 1 and cell_count - len(values) >= MIN_REPEATS
