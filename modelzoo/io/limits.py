"""Size limits of the readers. docs/data.md lists them for users."""

from modelzoo.errors import InputError
from modelzoo.i18n import Message

MB = 2**20

MAX_FILE_BYTES = 64 * 1024 * MB  # a file that is streamed row by row
MAX_IN_MEMORY_BYTES = 512 * MB  # a workbook, or JSON other than JSON Lines
MAX_PROSE_BYTES = 32 * MB  # one judgment as txt, html, docx or pdf
MAX_LINE_LENGTH = 16_000_000  # all lengths are in characters
MAX_DOCUMENT_LENGTH = 1_000_000
MAX_OUTPUT_LENGTH = 20_000
MAX_EMPTY_LINES = 2_000_000  # consecutive; a spreadsheet can export a million
MAX_CELLS = 50_000_000  # in a sheet's used range
MAX_NESTING_DEPTH = 4  # of archives
MAX_EXPANSION_RATIO = 200  # real text compresses about 5 to 30 times
MAX_UNCHECKED_EXPANSION_BYTES = 256 * MB  # up to this unpacked size, any ratio is accepted

TEXT_TOO_LONG = Message("text.too_long", "longer than {limit:,} characters, which is the limit")


class FatalInputError(InputError):
    """Aborts reading all the inputs, whereas an unreadable file may be skipped."""


class LimitExceededError(FatalInputError):
    """An input exceeds one of the limits in this module."""


def check_size(name: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        message = Message("file.too_large", "{where}: larger than {limit:,} MB, the limit for such a file. Split it.")
        raise LimitExceededError(message.format(where=name, limit=max_bytes // MB))


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(MAX_UNCHECKED_EXPANSION_BYTES, MAX_EXPANSION_RATIO * packed_bytes):
        message = Message(
            "archive.expansion_too_large", "{where}: unpacks to more than {limit} times its size, which is the limit."
        )
        raise LimitExceededError(message.format(where=name, limit=MAX_EXPANSION_RATIO))
