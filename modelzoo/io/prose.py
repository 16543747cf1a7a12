"""Text extraction from txt, html, docx and pdf files, with one paragraph per line."""

import re
import zipfile

from bs4 import BeautifulSoup

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits
from modelzoo.io.encodings import UNDECODABLE, is_valid_text, read_text
from modelzoo.io.files import PlainFile
from modelzoo.io.pdf import extract_pdf_text
from modelzoo.io.workbooks import read_office_file

TEXT_SUFFIXES = {".txt", ".text", ""}
HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
PROSE_SUFFIXES = {*TEXT_SUFFIXES, *HTML_SUFFIXES, ".docx", ".pdf"}

_BLOCK_TAG_PATTERN = re.compile(r"<(?=/?(?:p|div|br|li|tr|h[1-6]|section|article|title|pre)[\s/>])", re.IGNORECASE)
_MARKUP_PATTERN = re.compile(r"</(?:p|div|span|body)>|<br\s*/?>", re.IGNORECASE)
_ZERO_WIDTH = "\u200b\u200c\u200d\u2060\ufeff"
_PAGE_NUMBER_PATTERN = re.compile(r"\n(?:[-—–] ?\d{1,3} ?[-—–]|第 ?\d{1,3} ?页(?:[ ，/]*共 ?\d{1,3} ?页)?)(?=\n)")


def read_prose(file: PlainFile) -> str:
    extract_text = {".docx": _extract_docx_text, ".pdf": extract_pdf_text}.get(file.suffix)
    text = extract_text(file) if extract_text else read_text(file, limits.MAX_PROSE_BYTES)
    if not is_valid_text(text):
        raise InputError(format_located_error(file.name, UNDECODABLE))
    return clean_prose(_extract_html_text(text) if file.suffix in HTML_SUFFIXES else text)


def clean_prose(text: str) -> str:
    """Remove indentation, empty lines, PDF page numbers, HTML markup and zero-width characters."""
    if has_markup(text):
        text = _extract_html_text(text)
    return _PAGE_NUMBER_PATTERN.sub("", "\n".join(filter(None, map(str.strip, strip_zero_width(text).splitlines()))))


def has_markup(text: str) -> bool:
    return "<" in text and bool(_MARKUP_PATTERN.search(text))


def strip_zero_width(text: str) -> str:
    for character in _ZERO_WIDTH:
        text = text.replace(character, "")
    return text


def _extract_html_text(markup: str) -> str:
    page = BeautifulSoup("<html>" + _BLOCK_TAG_PATTERN.sub("\n<", markup), "lxml")
    for element in page(["script", "style", "nav", "noscript", "template"]):
        if not element.decomposed:  # an ancestor may have been cleared already
            element.clear(decompose=True)
    return page.get_text()


def _extract_docx_text(file: PlainFile) -> str:
    import docx  # slow to import, and rarely needed

    data = read_office_file(file, limits.MAX_PROSE_BYTES)
    try:
        body = docx.Document(data).element.body
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        cause = Message("docx.unreadable", "not a Word document that can be read; save it again as .docx")
        raise InputError(format_located_error(file.name, cause)) from None
    # Read the XML runs, because python-docx's `paragraphs` omits tables, text boxes and tracked insertions.
    # Word stores a text box twice, and the second copy is a `Fallback` for older versions.
    paragraphs: dict[object, list[str]] = {}
    for run in body.xpath(".//w:p//w:r[not(ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])]"):
        paragraphs.setdefault(next(run.iterancestors("{*}p")), []).append(run.text)
    return "\n".join(map("".join, paragraphs.values()))
