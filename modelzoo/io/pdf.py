"""Extraction of a PDF's text layer, with one paragraph per line."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing
from typing import Any

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits
from modelzoo.io.files import PlainFile

MIN_PAGE_CHARACTERS = 50  # a page with fewer Chinese characters and a large image is a scan, perhaps with a watermark
MIN_FULL_LINE_RATIO = 0.8  # of the usual width of a line; a shorter line ends its paragraph

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe
_CHINESE_PATTERN = re.compile("[一-鿿]")
_PAGE_NUMBER_PATTERN = re.compile(r"[-—–－·]*\d{1,4}(?:/\d{1,4})?[-—–－·]*|(?:[第共]\d{1,4}页[，,/]?){1,2}")
_PARAGRAPH_END_PATTERN = re.compile("[。：][”）]?$")
# Fonts share a glyph between a character and its radical, and PDF writers often map the glyph to the radical.
_RADICALS = (
    "⺟⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳⼾"  # those for which NFKC gives no simplified character
)
_RADICAL_CHARACTERS = "母民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟户"
_CHARACTER_TABLE = (
    {code: unicodedata.normalize("NFKC", chr(code)) for code in [*range(0x2F00, 0x2FD6), *range(0xF900, 0xFADA)]}
    | dict(zip(map(ord, _RADICALS), _RADICAL_CHARACTERS, strict=True))
    | dict.fromkeys([0, 2, 0xFFFE], "")  # unmapped glyphs and soft hyphens
)


def extract_pdf_text(file: PlainFile) -> str:
    import pypdfium2  # slow to import, and rarely needed

    data, pages, length = file.read(limits.MAX_PROSE_BYTES), [], 0
    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as document:
            for index in range(len(document)):
                with closing(document[index]) as page:
                    pages.append(text := _read_page(page, index + 1, file.name))
                limits.check_size(file.name, length := length + len(text), limits.MAX_PROSE_BYTES)
    except pypdfium2.PdfiumError:
        cause = Message("pdf.unreadable", "not a PDF that can be read; it is damaged or protected by a password")
        raise InputError(format_located_error(file.name, cause)) from None
    if not any(map(_CHINESE_PATTERN.search, pages)):
        cause = Message("pdf.no_text", "has no Chinese text layer; run OCR on it and import the text")
        raise InputError(format_located_error(file.name, cause))
    return _unwrap_lines(_remove_page_margins([list(filter(str.strip, page.splitlines())) for page in pages]))


def _read_page(page: Any, number: int, file_name: str) -> str:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    with closing(page.get_textpage()) as text_page:
        text: str = text_page.get_text_range().translate(_CHARACTER_TABLE)
    if len(_CHINESE_PATTERN.findall(text)) < MIN_PAGE_CHARACTERS:
        bounds = (image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
        image_area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
        if image_area > page.get_width() * page.get_height() / 2:
            cause = Message(
                "pdf.scanned", "page {page} is a scan without a text layer; run OCR on it and import the text"
            )
            raise InputError(format_located_error(file_name, cause.format(page=number)))
    return text


def _remove_page_margins(pages: list[list[str]]) -> list[str]:
    """Return the lines of `pages` without page numbers, and without repeats of running headers and footers."""
    margins = [{index: "".join(lines[index].split()) for index in _get_margin_indices(lines)} for lines in pages]
    keys = [{index: re.sub(r"\d+", "0", text) for index, text in margin.items()} for margin in margins]
    counts = Counter(key for page_keys in keys for key in set(page_keys.values()))
    kept: list[str] = []
    for number, lines in enumerate(pages):
        for index, line in enumerate(lines):
            if index in margins[number]:
                is_running = counts[keys[number][index]] >= max(2, len(pages) - 1) and "。" not in line
                is_title = number == 0 and index < 2
                if _PAGE_NUMBER_PATTERN.fullmatch(margins[number][index]) or (is_running and not is_title):
                    continue
            kept.append(line)
    return kept


def _get_margin_indices(lines: list[str]) -> list[int]:
    return [*range(len(lines))[:2], *range(len(lines))[-2:]]


def _unwrap_lines(lines: list[str]) -> str:
    """Join each line that fills the width of the page to the next one, unless it ends a sentence."""
    widths = [len(line.rstrip().encode("gb18030", "replace")) for line in lines]  # 2 for a full-width character
    min_width = MIN_FULL_LINE_RATIO * sorted(widths)[len(widths) * 9 // 10] if lines else 0
    return "".join(
        line.strip() + ("\n" if width < min_width or _PARAGRAPH_END_PATTERN.search(line.rstrip()) else "")
        for line, width in zip(lines, widths, strict=True)
    )
