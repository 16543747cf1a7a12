"""A streaming xlsx writer. The common libraries emit nothing until the last row is written."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any
from xml.sax.saxutils import escape

from modelzoo.io.writers.base import TableWriter

MAX_ROWS = 1_048_575  # excluding the header
MAX_TEXT_LENGTH = 32_767

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _OFFICE = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_RELATIONSHIP = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_OFFICE}/{{}}" Target="{{}}"/></Relationships>'
)
_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>',
    "_rels/.rels": _RELATIONSHIP.format("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_OFFICE}">'
    '<sheets><sheet name="CourtView" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": _RELATIONSHIP.format("worksheet", "worksheets/sheet1.xml"),
}
_SHEET_START = (
    f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="14" defaultRowHeight="15"/><sheetData>'
)
# A character that XML forbids is escaped like _x001B_, so an underscore that starts such a sequence is escaped too.
_ESCAPE_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


class _UnseekableBuffer(io.RawIOBase):
    """Without `seek`, `zipfile` never rewrites earlier bytes, so they can be sent immediately."""

    def __init__(self) -> None:
        self.blocks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.blocks.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        blocks, self.blocks = self.blocks, []
        return b"".join(blocks)


class WorkbookWriter(TableWriter):
    row_terminator = b"</row>"
    text_template = b'<c t="inlineStr"><is><t xml:space="preserve">%b</t></is></c>'  # inline text is never evaluated
    empty_cell = b"<c/>"

    def __init__(self, columns: Sequence[str], large: bool = False) -> None:
        """`large` enables ZIP64, which a sheet over 2 GB needs but some spreadsheet programs cannot read."""
        super().__init__(columns)
        self.large = large

    def get_cell_prefix(self, index: int) -> bytes:
        return b"" if index else b"<row>"

    def escape_texts(self, texts: Sequence[bytes]) -> Sequence[bytes]:
        return [
            escape(_ESCAPE_PATTERN.sub(lambda match: f"_x{ord(match[0]):04X}_", text.decode())).encode()
            for text in texts
        ]

    def encode_number(self, value: float) -> bytes:
        return b"<c><v>%b</v></c>" % super().encode_number(value)

    def stream_file(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        buffer = _UnseekableBuffer()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in _PARTS.items():
                archive.writestr(name, content)
            with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=self.large) as sheet:
                for block in chain([_SHEET_START.encode() + self.encode_rows([self.columns])], blocks):
                    sheet.write(block)
                    yield buffer.drain()
                sheet.write(b"</sheetData></worksheet>")
        yield buffer.drain()
