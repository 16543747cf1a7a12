"""Traversal of inputs, including compressed files and nested archives."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message
from modelzoo.io import limits
from modelzoo.io.inputs import InputFile, Opener, find_inputs, is_system_file

HEAD_BYTES = limits.MB
DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
ARCHIVE_SUFFIXES = {".zip", ".tar", ".tgz"}
READ_ERRORS = (OSError, EOFError, UnicodeDecodeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
ZIP_UTF8_FLAG, ZIP_ENCRYPTED_FLAG = 0x800, 0x1


class UnreadableItem(NamedTuple):
    """A file or a row that was skipped because it could not be read."""

    where: str
    cause: str

    @property
    def message(self) -> Message:
        return format_located_error(self.where, self.cause)


class PlainFile(NamedTuple):
    """An uncompressed file that can be read once."""

    name: str
    suffix: str
    stream: "io.BufferedReader[Any]"

    @property
    def head(self) -> bytes:
        return self.stream.peek(HEAD_BYTES)

    def read(self, max_bytes: int) -> bytes:
        data = bytearray()
        while block := self.stream.read(limits.MB):
            data += block
            limits.check_size(self.name, len(data), max_bytes)
        return bytes(data)


class InputReader[Item]:
    """Iterates over the items that `read_file` yields for each plain file in `sources`.

    A file in a directory or an archive that fails before its first item yields an `UnreadableItem`. A failure in a file
    that the user named, or after a file's first item, raises `InputError`, so that no file is imported in part.
    """

    def __init__(
        self, sources: Iterable[str | Path | InputFile], read_file: Callable[[PlainFile], Iterable[Item]]
    ) -> None:
        self.inputs = list(find_inputs(sources))
        self.read_file = read_file
        self.size = sum(input_file.size for input_file in self.inputs)
        self.position = 0  # bytes read, out of `size`
        for input_file in self.inputs:
            limits.check_size(input_file.name, input_file.size, limits.MAX_FILE_BYTES)

    def __iter__(self) -> Iterator[Item | UnreadableItem]:
        offset = 0
        for input_file in self.inputs:
            self.current_input, self.packed_bytes, self.unpacked_bytes = input_file, 0, 0
            for item in self._visit_file(input_file.name, input_file.open, depth=0, optional=input_file.in_directory):
                self.position = offset + min(self.packed_bytes, input_file.size)
                yield item
            offset += input_file.size

    def check_expansion(self, pending_bytes: int) -> None:
        limits.check_expansion(self.current_input.name, self.current_input.size, self.unpacked_bytes + pending_bytes)

    def _visit_file(
        self, name: str, opener: Opener, depth: int, optional: bool = True
    ) -> Iterator[Item | UnreadableItem]:
        has_yielded = False
        try:
            with opener() as stream:
                for item in self._unpack_file(name, name.lower(), stream, depth):
                    has_yielded = True
                    yield item
        except InputError as error:
            if has_yielded or not optional or isinstance(error, limits.FatalInputError):
                raise
            # A message from `format_located_error` has both parameters. Any other message is only a cause.
            parameters = error.message.parameters if isinstance(error.message, Message) else {}
            yield UnreadableItem(parameters.get("where", name), parameters.get("cause", error.message))
        except READ_ERRORS as error:
            unreadable = UnreadableItem(name, _describe_read_error(error))
            if has_yielded or not optional:
                raise InputError(unreadable.message) from None
            yield unreadable

    def _unpack_file(
        self, name: str, inner_name: str, stream: IO[bytes], depth: int
    ) -> Iterator[Item | UnreadableItem]:
        """Yield the items in `stream`. `inner_name` is `name` without the suffixes that are already decompressed."""
        if depth > limits.MAX_NESTING_DEPTH:
            message = Message(
                "archive.nested_too_deeply", "{where}: archives are nested more than {limit} deep, which is the limit."
            )
            raise limits.LimitExceededError(message.format(where=name, limit=limits.MAX_NESTING_DEPTH))
        suffix = PurePosixPath(inner_name).suffix
        counted = io.BufferedReader(_CountingStream(stream, partial(self._count_bytes, depth)), HEAD_BYTES)
        if suffix in DECOMPRESSORS:
            decompressed = DECOMPRESSORS[suffix](counted)
            yield from self._unpack_file(name, inner_name.removesuffix(suffix), decompressed, depth + 1)
        elif suffix in ARCHIVE_SUFFIXES:
            members = self._iter_zip(stream, counted, depth) if suffix == ".zip" else self._iter_tar(counted)
            for member_name, opener in members:
                if not is_system_file(member_name):
                    yield from self._visit_file(f"{name}/{member_name}", opener, depth + 1)
        else:
            yield from self.read_file(PlainFile(name, suffix, counted))

    def _iter_zip(self, stream: IO[bytes], counted: IO[bytes], depth: int) -> Iterator[tuple[str, Opener]]:
        with tempfile.TemporaryFile() as copy:
            if depth:  # a zip is read from its end, and each backward seek in a compressed stream restarts it
                shutil.copyfileobj(counted, copy)
            with zipfile.ZipFile(copy if depth else stream) as archive:
                members = sorted((info for info in archive.infolist() if not info.is_dir()), key=_decode_member_name)
                self.check_expansion(sum(info.file_size for info in members))
                for info in members:
                    self.packed_bytes += 0 if depth else info.compress_size
                    yield _decode_member_name(info), partial(_open_member, archive, info)

    def _iter_tar(self, stream: IO[bytes]) -> Iterator[tuple[str, Opener]]:
        with tarfile.open(fileobj=stream, mode="r|*", errors="replace") as archive:
            for info in archive:
                self.check_expansion(info.size)
                if info.isfile():
                    yield info.name, partial(archive.extractfile, info)  # type: ignore[misc]

    def _count_bytes(self, depth: int, size: int) -> None:
        if depth:
            self.unpacked_bytes += size
            self.check_expansion(0)
        else:
            self.packed_bytes += size


class _CountingStream(io.RawIOBase):
    """Calls `on_read` with the size of each read."""

    def __init__(self, stream: IO[bytes], on_read: Callable[[int], None]) -> None:
        self.stream, self.on_read = stream, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        buffer[: len(data)] = data
        self.on_read(len(data))
        return len(data)


def _describe_read_error(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):  # raised by `zipfile`; text is decoded with an error handler
        return Message(
            "archive.invalid_names", "its file names are marked as UTF-8 but are not; unpack it and zip it again"
        )
    cause = Message("file.damaged", "damaged or cut short ({error})")
    return getattr(error, "strerror", None) or cause.format(error=str(error))


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & ZIP_ENCRYPTED_FLAG:
        raise InputError(Message("archive.encrypted", "protected by a password; unpack it first"))
    try:
        return archive.open(info)
    except NotImplementedError:
        cause = Message("archive.unsupported_compression", "compressed by an unsupported method; unpack it first")
        raise InputError(cause) from None


def _decode_member_name(info: zipfile.ZipInfo) -> str:
    """Return the member's name. Chinese Windows writes GB18030 and macOS writes UTF-8, both without the UTF-8 flag."""
    if not info.flag_bits & ZIP_UTF8_FLAG:
        for encoding in ("utf-8", "gb18030"):
            with suppress(UnicodeError):
                return info.filename.encode("cp437").decode(encoding)
    return info.filename
