"""Parsing and validation of the names and numbers in a file of ratings or scores."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from unicodedata import normalize

from modelzoo.errors import InputError
from modelzoo.i18n import OR, Message
from modelzoo.io import ColumnMapping, InputFile, TableRow, read_table
from modelzoo.io.writers.delimited import unescape_formula
from modelzoo.monitor import Monitor

TableSource = str | Path | InputFile

MAX_ROWS = 2_000_000
MAX_MAGNITUDE = 1e15
MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "/", "[]"} | {
    template.format(word)
    for word in ("跳过", "空", "未评", "未评分", "未作答", "不适用", "无法判断", "skip", "skipped")
    for template in ("{}", "({})", "（{}）")
}
ERROR_VALUES = {"#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#DATA!"}
PROGRESS_INTERVAL = 100  # rows
BOOLEAN_VALUES = dict.fromkeys(["yes", "y", "true", "是"], 1.0) | dict.fromkeys(["no", "n", "false", "否"], 0.0)

_UNESCAPED_FORMAT_PATTERN = re.compile(r"\.(?:jsonl?|ndjson|xlsx)\b", re.IGNORECASE)
_NUMBER_PATTERN = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?) ?(%?)")
_AMBIGUOUS_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is either 1234 or 1.234
_GROUPED_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2}([., ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")  # 1,234.5 or 1 234,5
_DECIMAL_COMMA_PATTERN = re.compile(r"^[^,]*,[^.,]*$")
_UNIT = r"(?: ?(?:分|星|points?|stars?))"
_LABEL = r"(?!(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$)[^\W\d][^\d|\n]*"  # Excel turns 3-4 into 4-Mar
_LABELED_PATTERNS = [
    re.compile(rf"([+-]?\d{{1,3}}(?:\.\d)?)(?:{_UNIT}?[-–—:=(.、 ]{{1,4}}{_LABEL}|{_UNIT})"),  # 4分 or 4 - good
    re.compile(rf"{_LABEL}\(([+-]?\d{{1,3}}(?:\.\d)?){_UNIT}?\)"),  # good (4)
]
_LABEL_STUDIO_PATTERN = re.compile(r"""\[\{["'](?:rating|number)["']: ?([^\s,{}]+)\}\]""")


def get_source_name(source: TableSource) -> str:
    return source.name if isinstance(source, InputFile) else str(source)


def read_rows(source: TableSource, mapping: ColumnMapping, monitor: Monitor) -> Iterator[TableRow]:
    """Yield the rows of `source`, without the apostrophes that a CSV export adds to escape formulas."""
    for row_count, row in enumerate(read_table(source, mapping), 1):
        if row_count > MAX_ROWS:
            message = Message("table.too_many_rows", "{where}: has more than {limit:,} rows, which is the limit.")
            raise InputError(message.format(where=get_source_name(source), limit=MAX_ROWS))
        if row_count % PROGRESS_INTERVAL == 1:
            monitor.progress("reading", row_count, None)
        if "'" in "".join(row.values.values()) and not _UNESCAPED_FORMAT_PATTERN.search(row.where):
            row.values.update({name: unescape_formula(text) for name, text in row.values.items() if text[:1] == "'"})
        yield row


def is_missing(text: str) -> bool:
    return text.lower() in MISSING_VALUES


def reject_error_value(text: str, where: str, column: str) -> None:
    if text in ERROR_VALUES:
        message = Message(
            "cell.formula_error",
            "{where}: the cell in the column {column} holds the formula error {text}. Correct it, or empty the cell.",
        )
        raise InputError(message.format(where=where, column=column, text=text))


class NameColumn:
    """The distinct names in one column. Names that differ only in case, width or spacing are rejected as typos."""

    def __init__(self, column: str, max_length: int, max_count: int = MAX_ROWS, known: Iterable[str] = ()) -> None:
        """`known` names are accepted however similar they are to each other."""
        self.column, self.max_length, self.max_count = column, max_length, max_count
        self.names_by_cell = {name: name for name in known}  # so that all rows share one string
        self.names_by_key = {self.normalize_name(name): name for name in self.names_by_cell}

    def __iter__(self) -> Iterator[str]:
        return iter(self.names_by_key.values())

    def __len__(self) -> int:
        return len(self.names_by_key)

    def read(self, row: TableRow) -> str:
        """Return the validated name in `row`."""
        cell = row.values.get(self.column, "")
        return self.names_by_cell.get(cell) or self.names_by_cell.setdefault(cell, self._add_name(cell, row.where))

    def normalize_name(self, name: str) -> str:
        return re.sub(r"[\s\u200b]|[.。]$", "", normalize("NFKC", name)).casefold()

    def _add_name(self, name: str, where: str) -> str:
        if not name:
            message = Message("cell.empty_name", "{where}: the {column} is empty. Every row needs one.")
            raise InputError(message.format(where=where, column=self.column))
        reject_error_value(name, where, self.column)
        if len(name) > self.max_length:
            message = Message("cell.name_too_long", "{where}: the {column} is longer than {limit} characters.")
            raise InputError(message.format(where=where, column=self.column, limit=self.max_length))
        existing = self.names_by_key.setdefault(self.normalize_name(name), name)
        if len(self.names_by_key) > self.max_count:
            message = Message(
                "cell.too_many_names", "{where}: the column {column} has over {limit:,} names, which is the limit."
            )
            raise InputError(message.format(where=where, column=self.column, limit=self.max_count))
        if existing != name and normalize("NFC", existing) != normalize("NFC", name):
            message = Message(
                "cell.similar_names",
                "{where}: is the {column} {name!r} the same as {other!r}? Use one spelling, or more distinct names.",
            )
            raise InputError(message.format(where=where, column=self.column, name=name, other=existing))
        return existing


class KeyColumn(NameColumn):
    """The distinct ids in one column. Ids are compared exactly, since they may differ only in case."""

    def normalize_name(self, name: str) -> str:
        return name


def parse_numbers(locations: Mapping[str, str]) -> dict[str, float]:
    """Parse a column's distinct cells. `locations` maps each cell to its first occurrence, for error messages.

    The decimal mark, which decides the value of 1,234, is inferred from the whole column.
    """
    texts = {cell: _strip_label(cell) for cell in locations}
    has_comma = any(
        _DECIMAL_COMMA_PATTERN.search(text) and not _AMBIGUOUS_PATTERN.fullmatch(text) for text in texts.values()
    )
    decimal = "," if has_comma else "."
    return {cell: parse_number(texts[cell], where, decimal=decimal) for cell, where in locations.items()}


def count_numbers(cells: Iterable[str], numbers: Mapping[str, float]) -> Counter[float]:
    """Count the values of `cells`, given the result of `parse_numbers`. A cell that it lacks is skipped."""
    counts: Counter[float] = Counter()
    for cell, count in Counter(cells).items():
        if cell in numbers:
            counts[numbers[cell]] += count
    return counts


def _strip_label(text: str) -> str:
    """Return the number in a labeled rating, such as `4 - good` or Label Studio's `[{"rating": 4}]`, or else `text`."""
    normalized = _normalize_number(text)
    if _NUMBER_PATTERN.fullmatch(normalized):
        return text
    matches = (pattern.fullmatch(normalized) for pattern in (_LABEL_STUDIO_PATTERN, *_LABELED_PATTERNS))
    return next((match[1] for match in matches if match), text)


def parse_number(text: str, where: str, column: str = "value", decimal: str = ".") -> float:
    reject_error_value(text, where, column)
    normalized = _normalize_number(text)
    if normalized in BOOLEAN_VALUES:
        return BOOLEAN_VALUES[normalized]
    if _AMBIGUOUS_PATTERN.fullmatch(normalized) and decimal not in normalized:
        options = OR.format(first=normalized.replace(",", "."), second=re.sub("[.,]", "", normalized))
        message = Message(
            "cell.ambiguous_number",
            "{where}: the {column} {text} could be {options}. Use one decimal mark, and no thousands separator.",
        )
        raise InputError(message.format(where=where, column=column, text=text, options=options))
    if (grouped := _GROUPED_PATTERN.fullmatch(normalized)) and not _AMBIGUOUS_PATTERN.fullmatch(normalized):
        normalized = normalized.replace(grouped[1], "")
    if len(text) > 100 or not (match := _NUMBER_PATTERN.fullmatch(normalized)):
        message = Message("cell.not_a_number", "{where}: the {column} {text!r} is not a number.")
        raise InputError(message.format(where=where, column=column, text=text[:40]))
    value = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    if abs(value) > MAX_MAGNITUDE:
        message = Message(
            "cell.number_too_large", "{where}: the {column} {text} is beyond ±{limit:g}, which is the limit."
        )
        raise InputError(message.format(where=where, column=column, text=text, limit=MAX_MAGNITUDE))
    return value


def is_number(text: str) -> bool:
    """Return whether `text` has the syntax of a number, a boolean or a formula error. Parsing may still fail."""
    if text in ERROR_VALUES:
        return True
    text = _normalize_number(_strip_label(text))
    return text in BOOLEAN_VALUES or bool(_NUMBER_PATTERN.fullmatch(text) or _GROUPED_PATTERN.fullmatch(text))


def _normalize_number(text: str) -> str:
    return normalize("NFKC", text[:100]).lower().replace("−", "-").removeprefix("'")


def read_flag(row: TableRow, column: str) -> bool:
    text = row.values.get(column, "")
    return text == "1" or (text not in ("", "0") and bool(parse_number(text, row.where, column)))
