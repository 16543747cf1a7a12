import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from modelzoo.io.writers.base import TableWriter, replace_all

_ESCAPES = {b"\\": b"\\\\", b'"': b'\\"', b"\n": b"\\n"}
_CONTROL_PATTERN = re.compile(rb"[\x00-\x09\x0b-\x1f]")


class JsonLinesWriter(TableWriter):
    """Works on bytes. A JSON library would decode and re-encode each text, which would dominate an export's time."""

    row_terminator = b"}\n"
    empty_cell = b'""'

    def get_cell_prefix(self, index: int) -> bytes:
        return (b"," if index else b"{") + self.encode_cell(self.columns[index]) + b":"

    def escape_texts(self, texts: Sequence[bytes]) -> Sequence[bytes]:
        """Escape the common characters. `stream_file` escapes the rare control characters once per block."""
        return replace_all(texts, _ESCAPES)

    def encode_boolean(self, value: bool) -> bytes:
        return b"true" if value else b"false"

    def stream_file(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            codes = np.frombuffer(block, np.uint8)
            is_escaped = np.count_nonzero(codes < ord(" ")) == np.count_nonzero(codes == ord("\n"))
            yield block if is_escaped else _CONTROL_PATTERN.sub(lambda match: b"\\u%04x" % ord(match[0]), block)
