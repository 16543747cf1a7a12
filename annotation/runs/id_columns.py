"""Recognizes case keys and row indices in the columns of an outputs file, in the forms that other programs write."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import product, takewhile

from modelzoo.io.layout import normalize_header
from modelzoo.io.outputs import OutputRecord

MAX_ID_LENGTH, MAX_AFFIX_TOKENS = 255, 12
INDEX_HEADERS = {"idx", "index", "row", "rowid", "rowindex", "line", "unnamed0", "序号", "行号"}
_TOKEN_PATTERN = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_INTEGER_PATTERN = re.compile(r"([0-9]{1,18})(?:\.0+)?")  # pandas writes 7 as 7.0 in a column that has gaps


def resolve_id_cells(
    records: Sequence[OutputRecord],
    known: Container[str],
    public_ids: Mapping[str, str],
    is_id_column: Callable[[str, list[str]], bool],
) -> list[OutputRecord]:
    """Return `records` with each cell that denotes a `known` key replaced by that key.

    A column loses its common prefix and suffix only if `is_id_column` accepts its header and the resulting keys.
    """

    def resolve_id(value: str) -> str:
        if value in known:
            return value
        if (match := _INTEGER_PATTERN.fullmatch(value)) and match[1] in known:
            return match[1]
        return public_ids.get(value) or value

    rows = [dict(record.cells) for record in records]
    for column, cells in _collect_columns(records).items():
        keys = list(map(resolve_id, cells.values()))
        if not any(key in known for key in keys):
            for values in _strip_affixes(keys, lambda value: resolve_id(value) in known):
                if is_id_column(column, stripped_keys := list(map(resolve_id, values))):
                    keys = stripped_keys
                    break
        for index, key in zip(cells, keys, strict=True):
            rows[index][column] = key
    return [record._replace(cells=row) for record, row in zip(records, rows, strict=True)]


def find_unsorted_index_column(records: Sequence[OutputRecord]) -> str | None:
    """Return a column of distinct, unsorted integers that are consecutive from 0 or 1, or have one of INDEX_HEADERS."""
    for column, cells in _collect_columns(records).items():
        for values in _strip_affixes(list(cells.values()), lambda value: bool(_INTEGER_PATTERN.fullmatch(value))):
            numbers = [int(value.partition(".")[0]) for value in values]
            is_permutation = min(numbers) <= 1 and max(numbers) - min(numbers) == len(records) - 1 == len(numbers) - 1
            if numbers != sorted(numbers) and (is_permutation or normalize_header(column) in INDEX_HEADERS):
                return column
    return None


def _collect_columns(records: Sequence[OutputRecord]) -> dict[str, dict[int, str]]:
    """Return the nonempty cells of each column by row index."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for index, record in enumerate(records):
        for column, cell in record.cells.items():
            if cell:
                columns[column][index] = cell
    return columns


def _strip_affixes(values: list[str], is_valid: Callable[[str], bool]) -> Iterator[list[str]]:
    """Yield the distinct `values` without each common prefix and suffix whose removal makes all of them valid."""
    if len(set(values)) < max(len(values), 2) or max(map(len, values)) > MAX_ID_LENGTH:
        return
    starts, ends = _list_prefix_lengths(values), _list_prefix_lengths([value[::-1] for value in values])
    for start, end in product(starts, ends):
        if all(is_valid(value[start : len(value) - end]) for value in values):
            yield [value[start : len(value) - end] for value in values]


def _list_prefix_lengths(values: list[str]) -> list[int]:
    """Return 0 and the lengths of the longest common prefixes that do not end within a number or a Latin word."""
    aligned = zip(*map(_TOKEN_PATTERN.findall, values), strict=False)
    tokens = [group[0] for group in takewhile(lambda group: len(set(group)) == 1, aligned)]
    counts = range(max(1, len(tokens) - MAX_AFFIX_TOKENS), len(tokens) + 1)
    return [0, *(sum(map(len, tokens[:count])) for count in counts)]
