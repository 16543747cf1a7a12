"""Normalization of PDF and web page text: line breaks in words, spaced characters and half-width punctuation."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from modelzoo.text.judgments.spans import Span

MIN_MEAN_LINE_LENGTH = 80  # mean characters between mid-sentence whitespace in text that is not hard-wrapped

_WHITESPACE_PATTERN = re.compile(r"(?:\s|&nbsp[;；]?)+")
_FULL_WIDTH_TABLE = str.maketrans(",;:()", "，；：（）")
_PERIOD_PATTERN = re.compile(r"(?<![\dA-Za-z])[.．｡]")


class NormalizedText(NamedTuple):
    """A judgment's normalized text, with the offset of each character in the original text."""

    text: str
    original_offsets: Sequence[int]

    def to_original_span(self, span: Span) -> Span:
        return self.original_offsets[span[0]], self.original_offsets[span[1] - 1] + 1


def normalize_layout(text: str) -> NormalizedText:
    text = text.replace("被吿", "被告")  # a variant character
    if "，" not in text:
        text = text.translate(_FULL_WIDTH_TABLE)
    if "。" not in text:
        text = _PERIOD_PATTERN.sub("。", text)
    if not _has_spurious_whitespace(text):
        return NormalizedText(text, range(len(text)))
    whitespace_offsets = {offset for match in _WHITESPACE_PATTERN.finditer(text) for offset in range(*match.span())}
    kept_offsets = [offset for offset in range(len(text)) if offset not in whitespace_offsets]
    return NormalizedText("".join(map(text.__getitem__, kept_offsets)), kept_offsets)


def _has_spurious_whitespace(text: str) -> bool:
    """Check a sample from the middle of `text`, since the header and the signatures always contain extra whitespace."""
    sample = text[len(text) // 4 : -len(text) // 10][:600]
    gap_count = sum(chunk[-1] not in "。：；）”" for chunk in sample.split()[:-1])
    has_spaced_marker = text.rfind("本院认为") < 0 and "认 为" in text
    return gap_count > max(1, len(sample) / MIN_MEAN_LINE_LENGTH) or "&nbsp" in sample or has_spaced_marker
