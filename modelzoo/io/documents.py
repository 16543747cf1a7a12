"""Reader for whole judgments and pre-extracted cases, in the layouts of public data sets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits, locations
from modelzoo.io.document_columns import (
    DOCUMENT_LAYOUT,
    ID_ALIASES,
    OVERFLOW_SUFFIXES,
    SECTIONS,
    SPLIT_ALIASES,
    ColumnRecognizer,
)
from modelzoo.io.files import InputReader, PlainFile, UnreadableItem
from modelzoo.io.inputs import InputFile
from modelzoo.io.layout import TableRow, normalize_header
from modelzoo.io.mapping import ColumnMapping
from modelzoo.io.prose import PROSE_SUFFIXES, TEXT_SUFFIXES, clean_prose, has_markup, read_prose, strip_zero_width
from modelzoo.io.tables import TABLE_SUFFIXES, is_table, read_table_rows
from modelzoo.io.traditional import is_traditional, simplify_label, simplify_text
from modelzoo.text.masks import remove_spaces

__all__ = ["DOCUMENT_LAYOUT", "EMPTY_CHARGE", "ID_ALIASES", "SourceDocument", "read_documents"]

_CASE_FIELDS = ("fact", "rationale", "view", "charge", "defendant")
_FULL_TEXT_FIELDS = ("text", *("全文" + suffix for suffix in OVERFLOW_SUFFIXES[1:]))
_SECTION_FIELDS = tuple(name + suffix for name in SECTIONS for suffix in OVERFLOW_SUFFIXES)

# A docket number such as （2021）青0102刑初88号, also without its brackets or its 号, or a link.
_PUBLIC_ID_PATTERN = re.compile(
    r"(?:19|20)\d\d[^一-鿿]{0,3}[一-鿿].{0,30}\d\s?[号號]|刑[^\d]{0,3}[初终終再重字].{0,3}\d|://|docId="
)
_DOCUMENT_ID_PATTERN = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[\w+/]{60,}={0,2}", re.IGNORECASE)
_ERROR_CELL_PATTERN = re.compile(r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|N/A)")
_VERDICT_PATTERN = re.compile("(?:判决|裁定)如下")
_HEADING_PATTERN = re.compile(
    r"^(?:[^\n，。]{0,40}[刑民] ?事[^\n，。]{0,10}(?:判 ?决|裁 ?定) ?书$"
    r"|[^\n，。]{0,150}公诉机关[：: ]?\w{2,30}检察院(?:[。 ]|$|被告))",
    re.MULTILINE,
)
_PARAGRAPH_MARK_PATTERN = re.compile("(?<=[。：；！？])、")  # OpenLaw joins paragraphs with 、

EMPTY_CHARGE = Message("document.empty_charge", "its charge is empty")
_EMPTY_FACT = Message("document.empty_fact", "its fact is empty")


@dataclass(frozen=True, slots=True)
class SourceDocument:
    """A whole judgment if `text` is set, and otherwise a pre-extracted case."""

    where: str
    id: str = ""
    split: str = ""
    text: str = ""
    fact: str = ""
    rationale: str = ""
    view: str = ""  # the whole court view, as an alternative to the rationale
    charge: str = ""
    defendant: str = ""
    single: bool = True
    has_public_id: bool = False  # `id` leads to the published judgment

    @property
    def size(self) -> int:
        return len(self.text) + len(self.fact) + len(self.rationale) + len(self.view)


def read_documents(
    sources: Iterable[str | Path | InputFile], mapping: ColumnMapping | None = None
) -> InputReader[SourceDocument | UnreadableItem]:
    """Return a reader for `sources`. `mapping` is for `DOCUMENT_LAYOUT`."""
    return InputReader(sources, partial(_read_file, parser=_RowParser(mapping or ColumnMapping(DOCUMENT_LAYOUT))))


class _RowParser:
    """Converts rows to documents, and records in `mapping` which columns they were made from."""

    def __init__(self, mapping: ColumnMapping) -> None:
        self.mapping = mapping
        self.recognizer = ColumnRecognizer(mapping)
        self.used_columns: set[tuple[str, str]] = set()  # with their fields
        self.has_public_ids = False

    def parse_file(self, file: PlainFile) -> Iterator[SourceDocument | UnreadableItem]:
        previous = None
        for row in self.recognizer.apply(read_table_rows(file, self.mapping)):
            if isinstance(row, UnreadableItem):
                yield row
                continue
            fields = _select_fields(row.values, prefers_text=bool(self.mapping.overrides.get("text")))
            if previous != (row.columns, row.unmatched_columns, fields):
                previous = row.columns, row.unmatched_columns, fields
                self._record_columns(row, fields)
            document = _parse_row(row, fields)
            if isinstance(document, SourceDocument) and document.has_public_id and not self.has_public_ids:
                self.has_public_ids = True
                note = Message("document.public_ids", "Ids in {column!r} lead to published judgments and are replaced.")
                self.mapping.notes.append(note.format(column=row.columns["id"]))
            yield document

    def _record_columns(self, row: TableRow, fields: tuple[str, ...]) -> None:
        names = {"id", "split", *fields, *(["single"] if fields is _CASE_FIELDS else [])}
        self.used_columns |= {(field, column) for field, column in row.columns.items() if column and field in names}
        matched = {(field, column) for field, columns in self.mapping.used_columns.items() for column in columns}
        for _field, column in matched - self.used_columns:
            self.mapping.mark_ignored(column)
        for field, column in sorted(self.used_columns):
            self.mapping.mark_used(field, column)


def _read_file(file: PlainFile, parser: _RowParser) -> Iterator[SourceDocument | UnreadableItem]:
    if file.suffix in TABLE_SUFFIXES or (file.suffix in TEXT_SUFFIXES and is_table(file, parser.mapping)):
        yield from parser.parse_file(file)
    elif file.suffix in PROSE_SUFFIXES:
        judgments = _split_judgments(simplify_text(read_prose(file)))
        for number, text in enumerate(judgments, 1):
            where = locations.JUDGMENT.format(where=file.name, number=number) if len(judgments) > 1 else file.name
            yield _validate_size(SourceDocument(where, text=text))
    else:
        cause = Message(
            "file.unsupported_type", "{suffix} files are not supported; save it as txt, docx, html, csv or xlsx"
        )
        raise InputError(format_located_error(file.name, cause.format(suffix=file.suffix)))


def _split_judgments(text: str) -> list[str]:
    """Split a file of several judgments: one per line, or each starting at the first heading after a verdict."""
    lines = text.split("\n")
    if sum("本院认为" in line[1:] and bool(_VERDICT_PATTERN.search(line)) for line in lines) > max(1, len(lines) / 2):
        return lines
    starts = [0]
    while (
        (opinion := text.find("本院认为", starts[-1])) >= 0
        and (verdict := _VERDICT_PATTERN.search(text, opinion))
        and (heading := _HEADING_PATTERN.search(text, verdict.end()))
    ):
        starts.append(heading.start())
    return [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]


def _select_fields(cells: dict[str, str], prefers_text: bool) -> tuple[str, ...]:
    """Return the fields to make the document from. Next to a judgment, a fact without a rationale is an excerpt."""
    has_reference = cells.get("rationale") or cells.get("view")
    if cells.get("fact") and cells.get("charge") and has_reference and not (prefers_text and cells["text"]):
        return _CASE_FIELDS
    if cells.get("text"):
        return _FULL_TEXT_FIELDS
    if cells.get("法院意见") or (cells.get("庭审过程") and "fact" not in cells):
        return _SECTION_FIELDS
    return _CASE_FIELDS if "fact" in cells else _FULL_TEXT_FIELDS


def _parse_row(row: TableRow, fields: tuple[str, ...]) -> SourceDocument | UnreadableItem:
    cells = row.values
    for field, cell in cells.items():
        if cell[:1] == "#" and field in ("id", *fields) and _ERROR_CELL_PATTERN.fullmatch(cell):
            cause = Message("document.error_cell", "its {field} is the spreadsheet error {value}")
            return UnreadableItem(row.where, cause.format(field=field, value=cell))
    id, split = cells.get("id", ""), SPLIT_ALIASES.get(simplify_label(cells.get("split", "").lower()))
    if split is None:
        cause = Message("document.invalid_split", "its split is {split!r}, not train, dev or test")
        return UnreadableItem(row.where, cause.format(split=cells["split"][:20]))
    make_document = partial(
        SourceDocument, row.where, id, split, has_public_id=_is_public_id(id, row.columns.get("id", ""))
    )
    if fields is not _CASE_FIELDS:
        return _validate_size(make_document(simplify_text(_join_judgment(cells))))
    texts: dict[str, Any] = _clean_case_fields(cells)
    if not (texts["fact"] and texts["charge"]):
        return UnreadableItem(row.where, EMPTY_CHARGE if texts["fact"] else _EMPTY_FACT)
    single = cells.get("single", "").lower() not in ("false", "0", "no", "否")
    return _validate_size(make_document(single=single, **texts))


def _is_public_id(id: str, column: str) -> bool:
    """Return whether `id` is a docket number or a publisher's document id. A UUID under `id` is the user's own."""
    column = normalize_header(column)
    if column in ("案号", "文书id") or _PUBLIC_ID_PATTERN.search(id[:200]):
        return bool(id)
    return column not in ("id", "编号") and bool(_DOCUMENT_ID_PATTERN.fullmatch(id))


def _clean_case_fields(cells: dict[str, str]) -> dict[str, str]:
    """Return the fields in simplified characters, without markup and the spaces of segmented text (C3VG)."""
    texts = {name: strip_zero_width(cells.get(name, "")) for name in _CASE_FIELDS}
    min_count = 0 if is_traditional(texts["fact"]) else 2  # a name or a short rationale follows the fact's script
    for name in ("fact", "rationale", "view"):
        text = clean_prose(texts[name]) if has_markup(texts[name]) else texts[name]
        is_segmented = text.count(" ") > len(text) / 5 and not text.isascii()
        texts[name] = simplify_text(remove_spaces(text) if is_segmented else text, min_count)
    return texts | {
        "charge": simplify_label(texts["charge"]),
        "defendant": simplify_text(texts["defendant"], min_count),
    }


def _join_judgment(cells: dict[str, str]) -> str:
    if cells.get("text"):
        return clean_prose("".join(cells.get(field, "") for field in _FULL_TEXT_FIELDS))
    sections = ("".join(cells.get(name + suffix, "") for suffix in OVERFLOW_SUFFIXES) for name in SECTIONS)
    return clean_prose(_PARAGRAPH_MARK_PATTERN.sub("\n", "\n".join(sections)))


def _validate_size(document: SourceDocument) -> SourceDocument | UnreadableItem:
    if document.size > limits.MAX_DOCUMENT_LENGTH:
        return UnreadableItem(document.where, limits.TEXT_TOO_LONG.format(limit=limits.MAX_DOCUMENT_LENGTH))
    return document if document.size else UnreadableItem(document.where, Message("document.empty", "has no text"))
