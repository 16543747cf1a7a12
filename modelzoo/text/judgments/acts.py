"""Extraction of a narrative that consists of numbered acts, each followed by its own numbered evidence."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from modelzoo.text.judgments.additional_findings import OFFENSE_ELEMENT_PATTERN
from modelzoo.text.judgments.headings import find_charge_headings
from modelzoo.text.judgments.narrative_end import SENTENCE_SEPARATORS, find_narrative_end
from modelzoo.text.judgments.numbering import MarkerStyle, NumberedItem, find_numbered_items
from modelzoo.text.judgments.spans import Span, trim_span

MAX_EVIDENCE_LENGTH = 30_000  # characters between two acts
ACT_PREFIX_LENGTH = 300  # leading characters of an item that are searched for a date or an offense element

# 二、 and （二） may start an act even if no earlier act is numbered.
_TOP_LEVEL_STYLES = MarkerStyle("", False), MarkerStyle("（", False)
_TOP_LEVEL_MARKER_PATTERN = re.compile("[一二三四㈠-㈣](?:[、.．）)]|(?<=[㈠-㈣]))")
_ACT_OPENING_PATTERN = re.compile(r"[^，]{0,30}(?:\d[年月]|同年|事实|罪)|被告人[^，]{0,20}[于在，、伙]")
_EVIDENCE_OR_ARGUMENT_PATTERN = re.compile(
    r"证[据言实明人]|供述|供[称认]|视听|(?<!会计)凭证|陈述|笔录|[书物]证|鉴定[意书结]|照片|清单|说明|经过|出具|记录|(?<!原)材料"
    r"|辩|意见|问题|关于.{2,12}的数额|是否|构成|认定|量刑|自首|立功|[从初偶]犯|认罪|民事|[从减]轻|判处|我|^被害人|^关于第"
)
_ACT_TITLE_PATTERN = re.compile(r"[^，。\s\d]{2,30}(?:罪|事实)(?=[\s\d：:]|$)")
_TESTIMONY_PATTERN = re.compile(r"证[实明][：:]|证言[：:与]|，我(?![国市县区院])")
_LIST_INTRODUCTIONS = ("如下：", "查明：", "事实：", "行为：")
_EXHIBIT_INTRODUCTION_PATTERN = re.compile(r"(?:书证|证据|内容为)(?:如下)?[：:\s]+$")
_DATE_PATTERN = re.compile(r"[\d同×]年|\d月|期间")
_DATED_ACT_PATTERN = re.compile(r"、?\s?(?:[^，。]{2,30}。\s*)?\d{4}年[^。]{0,60}被告人")


def find_narrative_spans(text: str, start: int, end: int, charges: list[str]) -> Iterator[Span]:
    """Yield the span of the narrative from `start` up to its evidence, then the span of each further act."""
    headings = find_charge_headings(text, start, end, charges) if len(charges) > 1 else ()
    heading_starts = sorted(heading.start for heading in headings)
    last_numbers: dict[MarkerStyle, int] = {}
    position: int | None = start
    while position is not None:
        stop = find_narrative_end(text, position, end)
        if position == start or _is_act(text, position, stop):
            yield trim_span(text, position, stop)
            last_numbers |= {item.style: item.last_number for item in find_numbered_items(text, position, stop)}
        stop = max(stop, position + 1)
        index = bisect_left(heading_starts, stop)
        next_heading = heading_starts[index] if index < len(heading_starts) else None
        position = _find_next_act(text, stop, next_heading or end, last_numbers) or next_heading


def _is_act(text: str, start: int, end: int) -> bool:
    """Return whether the numbered item is an act, since evidence and arguments are numbered too.

    An act has a title, or a date or an offense element within `ACT_PREFIX_LENGTH` characters, and no testimony.
    """
    prefix_end = min(end, start + ACT_PREFIX_LENGTH)
    is_concrete = (
        _ACT_TITLE_PATTERN.match(text, start)
        or _DATE_PATTERN.search(text, start, prefix_end)
        or OFFENSE_ELEMENT_PATTERN.search(text, start, prefix_end)
    )
    return bool(is_concrete) and not _TESTIMONY_PATTERN.search(text, start, end)


def _find_next_act(text: str, start: int, end: int, last_numbers: dict[MarkerStyle, int]) -> int | None:
    """Return the offset of the next numbered act, or None.

    `last_numbers` maps each marker style to the last act number seen. The checks are stricter for an item that does not
    continue that sequence.
    """
    end = min(end, start + MAX_EVIDENCE_LENGTH)
    if not last_numbers and not _TOP_LEVEL_MARKER_PATTERN.search(text, start, end):  # fast path
        return None
    previous_numbers: dict[MarkerStyle, int] = {}
    for item in find_numbered_items(text, start, end):
        step = item.first_number - last_numbers.get(item.style, 0)
        is_consecutive = step == 1 and item.style in last_numbers
        is_top_level = item.first_number <= 4 and item.style in _TOP_LEVEL_STYLES
        skips_numbers = (
            step > 1 and item.style in last_numbers and previous_numbers.get(item.style) != item.first_number - 1
        )
        previous_numbers[item.style] = item.last_number
        is_candidate = is_consecutive or is_top_level or skips_numbers
        if is_candidate and _has_separator_before(text, item.start, is_consecutive):
            is_dated = bool(_DATED_ACT_PATTERN.match(text, item.end))
            if (is_consecutive or is_top_level or is_dated) and _is_act_opening(text, item, is_dated):
                return item.start
    return None


def _has_separator_before(text: str, position: int, is_consecutive: bool) -> bool:
    """Return whether a separator precedes `position`. An introduction of exhibits counts only if `is_consecutive`."""
    prefix = text[max(0, position - 8) : position]
    has_separator = prefix.endswith((*SENTENCE_SEPARATORS, *_LIST_INTRODUCTIONS))
    if is_consecutive:
        return has_separator or prefix.endswith(("；", ";"))
    return has_separator and not _EXHIBIT_INTRODUCTION_PATTERN.search(prefix)


def _is_act_opening(text: str, item: NumberedItem, is_dated: bool) -> bool:
    opening = text[item.end : item.start + 70].lstrip("、 ").partition("。")[0]
    title = _ACT_TITLE_PATTERN.match(opening)
    topic_length = title.end() if title else 30 if opening[:4].isdecimal() else 70  # identifies the item type
    has_act_wording = is_dated or bool(_ACT_OPENING_PATTERN.match(opening))
    return has_act_wording and not _EVIDENCE_OR_ARGUMENT_PATTERN.search(opening, 0, topic_length)
