"""Readers for directories, archives, tables and prose, in the encodings that are common for Chinese."""

from modelzoo.io.files import UnreadableItem
from modelzoo.io.inputs import InputFile
from modelzoo.io.layout import TableLayout, TableRow
from modelzoo.io.mapping import ColumnMapping, MappingError, parse_overrides
from modelzoo.io.tables import read_table

__all__ = [
    "ColumnMapping",
    "InputFile",
    "MappingError",
    "TableLayout",
    "TableRow",
    "UnreadableItem",
    "parse_overrides",
    "read_table",
]
