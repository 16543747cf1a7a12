"""Conversion of traditional Chinese to simplified. Simplified text is never altered."""

import re
from functools import cache
from typing import Any

SAMPLE_LENGTH = 600
MAX_LABEL_LENGTH = 40

# The two forms of characters that are frequent in judgments and rare in names.
_TRADITIONAL_PATTERN = re.compile(
    "[為爲認證審檢機關經與對這個時來發現將盜竊傷駕車價實據處區縣鑑鑒訴決罰條號數額財體輕後過並們會當場騙販運訊內搶毆駛獲無從員]"
)
_SIMPLIFIED_PATTERN = re.compile(
    "[为认证审检机关经与对这个时来发现将盗窃伤驾车价实据处区县鉴诉决罚条号数额财体轻过们会当场骗贩运讯内抢殴驶获无从员]"
)


def is_traditional(text: str, min_count: int = 2) -> bool:
    """Return whether the start of `text` has at least `min_count` traditional characters, and fewer simplified ones."""
    count = len(_TRADITIONAL_PATTERN.findall(text, 0, SAMPLE_LENGTH))
    return count >= min_count and count >= len(_SIMPLIFIED_PATTERN.findall(text, 0, SAMPLE_LENGTH))


def simplify_text(text: str, min_count: int = 2) -> str:
    """Convert `text` if `is_traditional`, so that a name in traditional characters within simplified text is kept."""
    return _load_converter().convert(text) if is_traditional(text, min_count) else text


def simplify_label(label: str) -> str:
    """Convert a header or a charge, which is too short for `is_traditional`, if it has characters outside GB 2312."""
    if len(label) > MAX_LABEL_LENGTH or label.encode("gb2312", "ignore").decode("gb2312") == label:
        return label
    return simplify_text(label.encode(errors="replace").decode(), min_count=0)


@cache
def _load_converter() -> Any:
    import opencc  # loads its dictionaries, and is rarely needed

    return opencc.OpenCC("tw2s")
