"""The cell format for a rater's error spans on one text: `3-7 contradicts; 12-15 invented`."""

import re
from collections.abc import Iterable

from annotation.studies.models import ErrorCategory
from modelzoo.errors import InputError
from modelzoo.i18n import Message

ErrorSpan = tuple[int, int, str]

_SPAN_PATTERN = re.compile(rf"(\d{{1,8}})-(\d{{1,8}}) ({'|'.join(ErrorCategory.values)})")


def format_spans(spans: Iterable[ErrorSpan]) -> str:
    return "; ".join(f"{start}-{end} {category}" for start, end, category in sorted(spans))


def parse_spans(cell: str, where: str) -> list[ErrorSpan]:
    matches = [_SPAN_PATTERN.fullmatch(part.strip()) for part in cell.split(";") if part.strip()]
    spans = [(int(match[1]), int(match[2]), match[3]) for match in matches if match and int(match[1]) < int(match[2])]
    if len(spans) < len(matches):
        raise InputError(
            Message(
                "rating_import.invalid_spans",
                "{where}: wrong_spans should look like '3-7 contradicts; 12-15 invented', not {cell!r}.",
            ).format(where=where, cell=cell[:40])
        )
    return spans
