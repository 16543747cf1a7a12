"""Normalizes every candidate before a rater sees it, so that its formatting does not reveal its system."""

import re

from modelzoo.text.details import find_details
from modelzoo.text.masks import mask, strip_opening

_MARKUP_PATTERN = re.compile(r"[*#`]+")  # Markdown, which language models emit
_UNKNOWN_TOKEN_PATTERN = re.compile(r"<unk>|\[unk\]", re.IGNORECASE)
_FULLY_QUOTED_PATTERN = re.compile("^“([^“”]*)”。?$")
_OPENING_VARIANT_PATTERN = re.compile("^本院经?审[理查]后?认为")
_QUOTATION_PATTERN = re.compile(r'["「]([^"「」]*)["」]')
_REPEATED_PUNCTUATION_PATTERN = re.compile("([，。；、])[，。；、]+")


def normalize_candidate(text: str) -> str:
    """Mask `text`, strip the standard opening, normalize its punctuation and end it with one period."""
    text = _QUOTATION_PATTERN.sub(r"“\1”", mask(_UNKNOWN_TOKEN_PATTERN.sub("□", _MARKUP_PATTERN.sub("", text))))
    text = _REPEATED_PUNCTUATION_PATTERN.sub(r"\1", _FULLY_QUOTED_PATTERN.sub(r"\1", text)).lstrip("，。；、")
    text = strip_opening(_OPENING_VARIANT_PATTERN.sub("本院认为", text)).strip("，。；、：！")
    return text and text + "。"


def split_at_details(fact: str) -> list[str]:
    """Split `fact` into alternating plain and detail segments. Offsets would differ between Python and JavaScript."""
    segments: list[str] = []
    offset = 0
    for detail in find_details(fact):
        if detail.start >= offset:
            segments += fact[offset : detail.start], fact[detail.start : detail.end]
            offset = detail.end
    return [*segments, fact[offset:]]
