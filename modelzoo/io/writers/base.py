from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence

Cell = str | float | bool


class TableWriter(ABC):
    """Encodes a row in parts, so that a caller can encode a part once and reuse it in many rows."""

    row_terminator: bytes
    text_template = b'"%b"'
    empty_cell = b""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = columns

    @abstractmethod
    def get_cell_prefix(self, index: int) -> bytes:
        """Return the bytes that precede the cell of column `index`."""

    @abstractmethod
    def escape_texts(self, texts: Sequence[bytes]) -> Sequence[bytes]:
        """Escape `texts` for insertion into `text_template`."""

    @abstractmethod
    def stream_file(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the complete file that contains `blocks` of encoded rows."""

    def encode_number(self, value: float) -> bytes:
        return (b"%r" % float(value)).removesuffix(b".0")

    def encode_boolean(self, value: bool) -> bytes:
        return self.encode_number(value)

    def encode_cell(self, value: Cell) -> bytes:
        if isinstance(value, str):
            return self.text_template % self.escape_texts([value.encode()])[0] if value else self.empty_cell
        return self.encode_boolean(value) if isinstance(value, bool) else self.encode_number(value)

    def build_template(self, first: str, last: str, cell: bytes = b"%b") -> bytes:
        """Return the template of the columns from `first` to `last` inclusive, with `cell` as each placeholder."""
        indices = range(self.columns.index(first), self.columns.index(last) + 1)
        terminator = self.row_terminator if last == self.columns[-1] else b""
        return b"".join(self.get_cell_prefix(index) + cell for index in indices) + terminator

    def fill(self, template: bytes, values: Iterable[Cell]) -> bytes:
        return template % tuple(map(self.encode_cell, values))

    def fill_rows(self, template: bytes, columns: Sequence[Sequence[bytes]]) -> bytes:
        """Fill `template` once for each row of the encoded `columns`. Unlike `%`, this copies each text only once."""
        row = [part for literal in template.split(b"%b") for part in (literal, b"")][:-1]
        parts = row * len(columns[0])
        for index, column in enumerate(columns):
            parts[2 * index + 1 :: len(row)] = column
        return b"".join(parts)

    def encode_rows(self, records: Iterable[Sequence[Cell]]) -> bytes:
        template = self.build_template(self.columns[0], self.columns[-1])
        return b"".join(self.fill(template, record) for record in records)


def replace_all(texts: Sequence[bytes], replacements: Mapping[bytes, bytes]) -> Sequence[bytes]:
    """Apply `replacements` to each text. One search of the joined texts skips a replacement that never occurs."""
    column = b"".join(texts)
    for old, new in replacements.items():
        if old in column:
            texts = [text.replace(old, new) for text in texts]
    return texts
