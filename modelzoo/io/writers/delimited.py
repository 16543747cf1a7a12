"""CSV that Excel opens correctly, with protection against formula injection.

A cell that would be a formula gets a leading apostrophe. So does a cell that already looks escaped, which makes the
escaping reversible, unlike defusedcsv's.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence

from modelzoo.io.writers.base import TableWriter, replace_all

_FORMULA_PREFIXES = [prefix.encode() for prefix in "=+-@\t\r\n＝＋－＠"]
_FORMULA_PATTERN = re.compile(b"'*(?:%b)" % b"|".join(map(re.escape, _FORMULA_PREFIXES)))
_FIRST_BYTES = {prefix[0] for prefix in [b"'", *_FORMULA_PREFIXES]}  # a fast prefilter that few texts pass


class CsvWriter(TableWriter):
    """Quotes every text, so that no spreadsheet splits one at a locale-specific separator."""

    row_terminator = b"\r\n"

    def get_cell_prefix(self, index: int) -> bytes:
        return b"," if index else b""

    def escape_texts(self, texts: Sequence[bytes]) -> Sequence[bytes]:
        if not _FIRST_BYTES.isdisjoint([text[0] for text in texts if text]):
            texts = [b"'" + text if _FORMULA_PATTERN.match(text) else text for text in texts]
        return replace_all(texts, {b'"': b'""'})

    def stream_file(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        # Without the BOM, Excel decodes the file with the local code page.
        yield codecs.BOM_UTF8 + ",".join(self.columns).encode() + self.row_terminator
        yield from blocks


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA_PATTERN.match(cell.encode()) else cell
