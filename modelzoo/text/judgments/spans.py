"""Character spans. The parser works on spans so that extracted text can be located in the original judgment."""

from collections.abc import Iterator

Span = tuple[int, int]

_LEADING_CHARACTERS = " \t\r\n\u3000\xa0，,：:；;。、】"
_TRAILING_CHARACTERS = " \t\r\n\u3000\xa0，,、【"


def trim_span(text: str, start: int, end: int, trailing: str = "") -> Span:
    substring = text[start:end]
    start = end - len(substring.lstrip(_LEADING_CHARACTERS))
    return start, start + len(text[start:end].rstrip(_TRAILING_CHARACTERS + trailing))


def find_segment_start(text: str, separators: str, start: int, end: int) -> int:
    """Return the offset after the last of `separators` in `text[start:end]`, or `start` if there is none."""
    for separator in separators:
        start = max(start, text.rfind(separator, start, end) + 1)
    return start


def subtract_spans(span: Span, removed: list[Span]) -> list[Span]:
    """Return the non-empty subspans of `span` that are outside the `removed` spans, which may overlap."""
    position, end = span
    subspans = []
    for start, stop in [*sorted(removed), (end, end)]:
        if position < start:
            subspans.append((position, start))
        position = max(position, stop)
    return subspans


def join_spans(text: str, spans: list[Span]) -> str:
    return "".join(text[start:end] for start, end in spans)


def find_occurrences(text: str, substring: str, start: int, end: int) -> Iterator[int]:
    while substring and (offset := text.find(substring, start, end)) >= 0:
        yield offset
        start = offset + len(substring)
