"""Detection of the charge's name in a fact, where an arrest or a prior conviction mentions it: 因涉嫌盗窃罪被抓获."""

import re
from collections.abc import Iterator

from modelzoo.text.judgments.spans import Span, find_occurrences, find_segment_start

MAX_CLAUSE_LENGTH = 60  # characters

_CLAUSE_SEPARATORS = "，,；;。：:\n \u3000"
_MENTION_PREFIX_PATTERN = re.compile(r"(?:(?P<adverb>曾?因为?|以)[其他她]?)?(?P<suspected>涉嫌)?犯?有?$")
_FURTHER_CHARGES_REGEX = r"(?:[、和及][^，,。、]{2,20}?罪)*"
_MENTION_SUFFIX_PATTERN = re.compile(
    rf"(?P<crime>犯?罪{_FURTHER_CHARGES_REGEX}(?:[（(][^（()）]{{1,30}}[）)])?)?(?P<tail>为由|一案|案(?!件)|的)?"
)
_AFTER_SUSPICION_PATTERN = re.compile("被(?!害)|[于，,。]|立案|的犯罪嫌疑人|对其")
_CLAUSE_PATTERN = re.compile(f"[^{_CLAUSE_SEPARATORS}]{{0,{MAX_CLAUSE_LENGTH}}}")


def find_charge_mentions(text: str, span: Span, charges: list[str]) -> list[Span]:
    """Return the phrase or clause to remove for each mention of `charges` in `span`."""
    return [mention for charge in charges for mention in _find_name_mentions(text, span, charge[:-1])]


def _find_name_mentions(text: str, span: Span, charge_name: str) -> Iterator[Span]:
    """Yield the mentions of `charge_name`, which is a charge without its final 罪.

    盗窃 alone only describes the act. It is a mention if 罪 or 案立案 follows it, or 涉嫌 precedes it.
    """
    start, end = span
    for offset in find_occurrences(text, charge_name, start, end):
        prefix = _MENTION_PREFIX_PATTERN.search(text, max(start, offset - 8), offset)
        suffix = _MENTION_SUFFIX_PATTERN.match(text, offset + len(charge_name), end)
        if prefix and suffix and _is_charge_mention(text, prefix, suffix):
            clause_continues = text[suffix.end() : suffix.end() + 1] not in _CLAUSE_SEPARATORS
            is_phrase = prefix["adverb"] or (prefix["suspected"] and clause_continues) or _is_case_filing(text, suffix)
            yield (prefix.start(), suffix.end()) if is_phrase else _expand_to_clause(text, span, offset, suffix.end())


def _is_charge_mention(text: str, prefix: re.Match[str], suffix: re.Match[str]) -> bool:
    if prefix["suspected"]:
        return bool(
            suffix["crime"]
            or _AFTER_SUSPICION_PATTERN.match(text, suffix.start())
            or suffix["tail"] not in (None, "的")
        )
    return suffix[0].startswith("罪") or _is_case_filing(text, suffix)


def _is_case_filing(text: str, suffix: re.Match[str]) -> bool:
    return suffix[0].endswith("案") and text.startswith(("立案", "撤案"), suffix.end())


def _expand_to_clause(text: str, span: Span, start: int, end: int) -> Span:
    """Expand `start:end` to its clause, including the preceding comma or else the following punctuation mark."""
    start = find_segment_start(text, _CLAUSE_SEPARATORS, max(span[0], start - MAX_CLAUSE_LENGTH), start)
    end = rest.end() if (rest := _CLAUSE_PATTERN.match(text, end, span[1])) else end
    if start > span[0] and text[start - 1] in "，,":
        return start - 1, end
    return start, min(span[1], end + (text[end : end + 1] in _CLAUSE_SEPARATORS))
