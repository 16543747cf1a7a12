"""The files that a user provides: as paths, in directories, or as uploads."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn, Self

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message

Opener = Callable[[], AbstractContextManager[Any]]

_NOT_REGULAR = Message("file.not_regular", "not a regular file")
_NOT_FOUND = Message("file.not_found", "no such file or directory")


@dataclass(frozen=True, slots=True)
class InputFile:
    """A file that the user provided, on disk or uploaded."""

    name: str
    size: int
    open: Opener  # returns a seekable binary stream
    in_directory: bool = False

    @classmethod
    def from_path(cls, path: str | Path, in_directory: bool = False) -> Self:
        path = Path(path)
        if not path.is_file():
            raise InputError(format_located_error(str(path), _NOT_REGULAR if path.exists() else _NOT_FOUND))
        return cls(_format_path(path), path.stat().st_size, partial(path.open, "rb"), in_directory)


def find_inputs(sources: Iterable[str | Path | InputFile]) -> Iterator[InputFile]:
    for source in sources:
        if isinstance(source, InputFile):
            yield source
        elif Path(source).is_dir():
            yield from _walk_directory(Path(source))
        else:
            yield InputFile.from_path(source)


def _walk_directory(directory: Path) -> Iterator[InputFile]:
    for path in sorted(path for path in directory.iterdir() if not is_system_file(path.name)):
        if path.is_file():
            yield InputFile.from_path(path, in_directory=True)
        elif path.is_dir() and not directory.resolve().is_relative_to(path.resolve()):
            yield from _walk_directory(path)
        else:
            yield InputFile(_format_path(path), 0, _reject_link, in_directory=True)


def _reject_link() -> NoReturn:
    raise InputError(Message("file.invalid_link", "neither a file nor a directory, such as a broken or circular link"))


def _format_path(path: Path) -> str:
    """Return `path` with any bytes that are invalid in the system's encoding replaced, so that it can be stored."""
    return str(path).encode(errors="replace").decode()


def is_system_file(path: str) -> bool:
    """Return whether `path` is hidden, or is a metadata or lock file of a file manager or of Office."""
    parts = PurePosixPath(path).parts
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db", "desktop.ini") for part in parts)
