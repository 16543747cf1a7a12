"""Plain text for a terminal."""

import textwrap
from collections.abc import Iterator
from unicodedata import east_asian_width

from cvplatform.reports.document import Block, HeadingBlock, ParagraphBlock, ReportDocument, TableBlock, TableCell
from cvplatform.reports.formatting import get_bold_note

LINE_WIDTH = 110


def render_text(document: ReportDocument) -> str:
    parts = [_render_heading(document.title, "#"), *filter(None, [textwrap.fill(document.notice, LINE_WIDTH)])]
    for section in document.sections:
        parts += [_render_heading(section.title, "=")] if section.title else []
        parts += (text for block in section.blocks for text in _render_block(block))
    return "\n\n".join(parts) + "\n"


def _render_block(block: Block) -> Iterator[str]:
    match block:
        case HeadingBlock():
            yield _render_heading(block.text, "-")
        case ParagraphBlock():
            yield textwrap.fill(_sanitize_text(block.text), LINE_WIDTH, break_on_hyphens=False)
        case TableBlock():
            yield _render_table(block)
            yield textwrap.fill(_render_caption(block), LINE_WIDTH, break_on_hyphens=False)


def _render_caption(table: TableBlock) -> str:
    """Return the caption without its note on bold type, which plain text lacks."""
    return " ".join(_sanitize_text(table.caption).replace(get_bold_note(), "").replace(get_bold_note(True), "").split())


def _render_table(table: TableBlock) -> str:
    columns = [
        _render_column(title, cells, index < table.label_columns)
        for index, (title, *cells) in enumerate(zip(table.header, *table.rows, strict=True))
    ]
    return "\n".join("   ".join(row).rstrip() for row in zip(*columns, strict=True))


def _render_column(title: str, cells: list[TableCell], is_text: bool) -> list[str]:
    """Return a column's lines. Numbers are right-aligned and followed by their marks and intervals."""
    texts = _pad_texts([_sanitize_text(cell.text) for cell in cells], align_right=not is_text)
    marks = _pad_texts([cell.mark for cell in cells])
    return _pad_texts(
        [
            _sanitize_text(title),
            *(f"{text}{mark} {cell.note}".rstrip() for text, mark, cell in zip(texts, marks, cells, strict=True)),
        ]
    )


def _pad_texts(texts: list[str], align_right: bool = False) -> list[str]:
    width = max(map(_get_display_width, texts), default=0)
    return [
        " " * (width - _get_display_width(text)) + text
        if align_right
        else text + " " * (width - _get_display_width(text))
        for text in texts
    ]


def _render_heading(text: str, rule: str) -> str:
    return f"{_sanitize_text(text)}\n{rule * _get_display_width(text)}"


def _get_display_width(text: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def _sanitize_text(text: str) -> str:
    """Replace control characters, so that an imported name cannot inject terminal escape sequences."""
    return "".join(character if character.isprintable() else " " for character in text)
