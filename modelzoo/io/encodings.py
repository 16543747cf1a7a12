"""Encoding detection and decoding."""

import io
import logging
from collections.abc import Iterator

from bs4 import UnicodeDammit
from bs4.dammit import EncodingDetector

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits, locations
from modelzoo.io.files import HEAD_BYTES, PlainFile

ENCODINGS = ["utf-8", "gb18030"]
UNDECODABLE = Message("file.undecodable", "holds bytes that are invalid in the file's encoding; save it as UTF-8")

_MULTIBYTE_BYTES = bytes(range(0x30, 0x100))  # the bytes that can be part of a multibyte character

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # undecodable rows are reported individually instead


def detect_encoding(file: PlainFile) -> str:
    head = file.head
    sample = head.rstrip(_MULTIBYTE_BYTES) if len(head) == HEAD_BYTES else head
    detected = UnicodeDammit(sample, user_encodings=ENCODINGS).original_encoding
    return EncodingDetector.strip_byte_order_mark(head)[1] or (detected if detected in ENCODINGS else "utf-8")


def decode_head(file: PlainFile) -> str:
    """Return the start of `file` for format detection, with invalid bytes replaced."""
    return file.head.decode(detect_encoding(file), "replace").removeprefix("\ufeff")


def read_text(file: PlainFile, max_bytes: int) -> str:
    encoding = detect_encoding(file)
    try:
        return file.read(max_bytes).decode(encoding, "surrogateescape").removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(format_located_error(file.name, UNDECODABLE)) from None


def is_valid_text(text: str) -> bool:
    """Return whether `text` is free of NUL and of the lone surrogates that represent undecodable bytes."""
    try:
        text.encode("utf-16-le")  # several times faster than a regular expression
    except UnicodeEncodeError:
        return False
    return "\0" not in text


def read_lines(file: PlainFile) -> Iterator[str]:
    """Yield each line with its original terminator. Undecodable bytes become lone surrogates."""
    text = io.TextIOWrapper(file.stream, detect_encoding(file), "surrogateescape", newline="")
    line_number = empty_count = 0
    try:
        while line := text.readline(limits.MAX_LINE_LENGTH):
            line_number += 1
            empty_count = 0 if line.lstrip(" \t\r\n,;") else empty_count + 1
            if empty_count > limits.MAX_EMPTY_LINES:
                message = Message("file.too_many_empty_lines", "{where}: over {limit:,} consecutive empty lines.")
                raise limits.LimitExceededError(message.format(where=file.name, limit=limits.MAX_EMPTY_LINES))
            if len(line) == limits.MAX_LINE_LENGTH:
                where = locations.LINE.format(where=file.name, line=line_number)
                cause = Message("file.line_too_long", "over {limit:,} characters long")
                raise limits.LimitExceededError(format_located_error(where, cause.format(limit=limits.MAX_LINE_LENGTH)))
            yield line.removeprefix("\ufeff")  # a concatenated file can have a BOM on any line
    except UnicodeError:
        raise InputError(format_located_error(file.name, UNDECODABLE)) from None
