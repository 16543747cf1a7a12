"""The columns that a table must have, and their aliases."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from modelzoo.i18n import OR, Message, join_messages
from modelzoo.io.encodings import is_valid_text
from modelzoo.io.traditional import simplify_label

MAX_LISTED_COLUMNS, MAX_HEADER_LENGTH = 30, 100


class TableRow(NamedTuple):
    where: str  # such as "cases.csv, line 7", for error messages
    line: int
    values: dict[str, str]  # stripped cells by field; a field that the file lacks is absent
    unmatched_columns: Sequence[str] = ()  # the file's headers that were not mapped to a field
    unmatched_values: Sequence[object] = ()  # their unformatted cells
    columns: Mapping[str, str] = {}  # the file's header for each field

    @property
    def unmatched_cells(self) -> dict[str, str]:
        """The text of each unmatched column, so that an importer can recognize a column by its content."""
        texts = zip(self.unmatched_columns, map(format_cell, self.unmatched_values), strict=False)
        return {column: text if is_valid_text(text) else "" for column, text in texts}


class TableLayout:
    """`columns` maps each field to its aliases, in order of preference. A table needs all of one of `required_sets`.

    Headers are matched regardless of letter case, width, script, spaces, hyphens and underscores.
    """

    def __init__(
        self, columns: Mapping[str, Sequence[str]], *required_sets: Collection[str], unlisted_fields: Iterable[str] = ()
    ) -> None:
        """`unlisted_fields` are matched by their own names, and cannot be overridden."""
        self.fields = list(columns)
        self.required_sets = required_sets or (list(columns),)
        self.aliases = {
            normalize_header(alias): (rank, column)
            for column, aliases in {**columns, **dict.fromkeys(unlisted_fields, ())}.items()
            for rank, alias in enumerate([column, *aliases])
        }

    def find_field(self, name: str) -> str | None:
        """Return the field that the header `name` is an alias of."""
        return self.aliases.get(normalize_header(name), (0, None))[1]

    def match(self, header: Iterable[str]) -> dict[str, int]:
        """Return the index in `header` of each field that it has."""
        names = map(normalize_header, header)
        matches = [(*self.aliases[name], index) for index, name in enumerate(names) if name in self.aliases]
        return {column: index for _rank, column, index in sorted(matches, reverse=True)}

    def fits(self, columns: Collection[str]) -> bool:
        return any(all(column in columns for column in required) for required in self.required_sets)

    def describe_ambiguous_cell(
        self, cells: Mapping[str, object], columns: Mapping[str, str], overrides: Mapping[str, str]
    ) -> Message | None:
        """Return the error cause for a JSON row whose `cells` are ambiguous. `columns` has each field's header."""
        return None

    def describe_mismatch(self, header: Iterable[str]) -> Message:
        """Return the error cause for a `header` that lacks required columns."""
        expected = join_messages((" + ".join(required) for required in self.required_sets), OR)
        cause = Message("table.missing_columns", "needs the columns {expected}, but has {actual}")
        return cause.format(expected=expected, actual=format_columns(header))


def format_columns(header: Iterable[str]) -> str:
    """Return the quoted names in `header`, abbreviated for a one-line message."""
    names = [name.strip()[:60] for name in header if name.strip()]
    quoted = [repr(name) if is_valid_text(name) else ascii(name) for name in names[:MAX_LISTED_COLUMNS]]
    return ", ".join(quoted + ["…"] * (len(names) > len(quoted))) or Message("table.no_columns", "none")


def is_structured(value: object) -> bool:
    """Return whether `value` is a JSON object, or a list that contains an object or a list."""
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict | list) for item in value))


def format_cell(value: object) -> str:
    """Return a cell's display text. Spreadsheets store 7 as 7.0, and JSON may store paragraphs as a list."""
    if isinstance(value, str):
        return value.strip().rstrip("\0")  # NUL pads the cells of fixed-width exports
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if value is None or value != value or is_structured(value):  # pandas writes a missing value as NaN
        return ""
    return "\n".join(map(format_cell, value)) if isinstance(value, list) else str(value)


@lru_cache(maxsize=1024)
def normalize_header(name: str) -> str:
    return re.sub(
        r"[\s_\-*:\"'\u200b\ufeff]", "", unicodedata.normalize("NFKC", simplify_label(name[:MAX_HEADER_LENGTH]))
    ).casefold()
