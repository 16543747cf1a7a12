"""Conversion of parsed JSON values to flat rows."""

import re
from collections.abc import Iterator
from typing import Any

from modelzoo.io.layout import MAX_HEADER_LENGTH, is_structured
from modelzoo.io.mapping import ColumnMapping

MAX_PATH_DEPTH = 12
KEY_COLUMN, VALUE_COLUMN = "(key)", "(value)"  # the columns of an object's keys, and of its scalar values


def flatten_object(value: dict[str, Any]) -> dict[str, object]:
    """Return the leaves of `value` by dotted path, such as `choices.0.text`. A list of scalars is one leaf."""
    return dict(_iter_leaves(value, "", MAX_PATH_DEPTH))


def expand_indexed_lists(cells: dict[str, object], mapping: ColumnMapping) -> dict[str, object]:
    """Return `cells` with one cell per item for each list that an override indexes, such as `text.0` or `text[0]`."""
    for column in mapping.overrides.values():
        match = re.fullmatch(r"(.+)(?:\.\d+|\[\d+\])", column)
        if match and isinstance(items := cells.get(match[1]), list):
            others = {path: cell for path, cell in cells.items() if path != match[1]}
            cells = others | dict(_iter_leaves(items, match[1] + ".", 1))
    return cells


def _iter_leaves(value: dict[str, Any] | list[Any], prefix: str, max_depth: int) -> Iterator[tuple[str, object]]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        path = prefix + str(key)[:MAX_HEADER_LENGTH]
        if not isinstance(item, str) and max_depth > 1 and is_structured(item):
            yield from _iter_leaves(item, path + ".", max_depth - 1)
        else:
            yield path, item


def unwrap_rows(value: Any, mapping: ColumnMapping, is_root: bool) -> list[Any]:
    """Return the rows of an object that contains a table, or an empty list if `value` is itself a row.

    The root object of a file is unwrapped even if its rows do not fit, so that the error lists their columns.
    """
    if not isinstance(value, dict) or not (is_root or any(map(is_structured, value.values()))):
        return []
    if is_root and (rows := _transpose_columns(value, mapping)):
        return rows
    if _fits(value, mapping):
        return []
    tables = [table for table in _iter_tables(value, mapping) if table]
    if fitting := [table for table in tables if _fits(table[0], mapping)]:
        return [row for table in fitting for row in table]
    return max(tables, key=len, default=[]) if is_root else []


def _fits(row: Any, mapping: ColumnMapping) -> bool:
    return isinstance(row, dict) and mapping.fits(expand_indexed_lists(flatten_object(row), mapping))


def _iter_tables(value: dict[str, Any], mapping: ColumnMapping, max_depth: int = 3) -> Iterator[list[Any]]:
    """Yield the candidate tables in `value`: lists of objects, and objects of rows keyed by position or id."""
    rows = list(value.values())
    if rows and all(isinstance(row, dict) for row in rows) and (_fits(rows[0], mapping) or _share_keys(rows)):
        yield _add_keys(value, mapping)
    elif rows and all(isinstance(row, str) for row in rows):
        if mapping.fits([KEY_COLUMN, VALUE_COLUMN]):
            yield _add_keys({key: {VALUE_COLUMN: text} for key, text in value.items()}, mapping)
    elif isinstance(names := value.get("columns"), list) and isinstance(data := value.get("data"), list):
        yield [dict(zip(map(str, names), row, strict=False)) if isinstance(row, list) else row for row in data]
    else:
        lists = {key for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)}
        for key, item in value.items():
            if key in lists:  # the keys of several lists may be their splits
                yield [{KEY_COLUMN: key} | row if isinstance(row, dict) and len(lists) > 1 else row for row in item]
            elif isinstance(item, dict) and max_depth > 1:
                yield from _iter_tables(item, mapping, max_depth - 1)


def _share_keys(rows: list[dict[str, Any]]) -> bool:
    return len(rows) > 1 and rows[0].keys() == rows[1].keys()


def _add_keys(rows: dict[str, Any], mapping: ColumnMapping) -> list[Any]:
    """Return `rows` with their keys as a column. Keys that are positions determine the order, and are not ids."""
    positions = _sort_positions(rows)
    keys = positions or list(rows)
    if positions[:1] == ["0"] and not mapping.fits([KEY_COLUMN, VALUE_COLUMN]):
        return [rows[key] for key in keys]
    has_id = mapping.layout.find_field("id") in mapping.match(tuple(rows[keys[0]])).indices
    column = KEY_COLUMN if positions or has_id or KEY_COLUMN in mapping.overrides.values() else "id"
    return [{column: key} | rows[key] for key in keys]


def _sort_positions(rows: dict[str, Any]) -> list[str]:
    """Return the keys of `rows` in numeric order if they are consecutive from 0 or 1, or else an empty list."""
    start = int("0" not in rows)
    positions = [str(start + index) for index in range(len(rows))]
    return positions if rows.keys() == set(positions) else []


def _transpose_columns(value: dict[str, Any], mapping: ColumnMapping) -> list[Any]:
    """Return the rows of an object with one list or object per column, as pandas and Hugging Face Datasets write."""
    columns = list(value.values())
    if not columns or not mapping.fits(value):
        return []
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        keys = _sort_positions(columns[0]) or columns[0]
        return [{name: column[key] for name, column in value.items()} for key in keys]
    if len(columns) > 1 and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return []
