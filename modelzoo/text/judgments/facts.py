"""Extraction of the fact from the findings or the indictment, excluding evidence, arguments and conclusions."""

import re

from modelzoo.text.judgments.acts import find_narrative_spans
from modelzoo.text.judgments.additional_findings import find_additional_elements
from modelzoo.text.judgments.headings import FactPassage, split_at_headings, sum_passage_lengths
from modelzoo.text.judgments.label_leakage import find_charge_mentions
from modelzoo.text.judgments.narrative_end import MIN_FACT_LENGTH, SENTENCE_SEPARATORS
from modelzoo.text.judgments.spans import Span, find_segment_start, subtract_spans

MIN_STANDALONE_FINDINGS_LENGTH = 120  # characters; shorter findings may only amend the indictment
MAX_TITLE_OFFSET = 100  # characters; an account with a title or table label this early is not a bare narrative

_FINDINGS_OPENING_PATTERN = re.compile(
    r"查明(?:(?<=[审依][理法查]查明)|(?<=[庭重]审查明)|(?<=审理[，,]查明)|(?<=[本法][院庭]查明)|(?<=[。\s][经现]查明))(?:[并和]?(?:认定|确认))?"
    r"(?:的?(?:犯罪)?事实(?:如下|是|为)?(?=[，,：:。\s])|如下事实|的?事实与[^，。]{2,20}一致(?=[：:])"
    r"|[，,：:]?被告人[^，,。：:]{2,30}事实如下(?=[：:]))?"
    r"|审理(?:认定|确认|查实)(?=[，,：:])|查明事实(?<![经理庭院与]查明事实)(?=\s|\d{4}年|1[、.．])"
    r"|查明(?<=[。页]查明)的?事实(?![与和同一相清表，,、及。：:])"
    r"|本院(?:认定|确认)(?P<announced>(?:如下|以下)事实|的?(?:本案)?事实如下)(?=[，,：:])"
)
# Legal databases insert the label 本院查明 before the findings, with or without a line break.
_AFTER_SECTION_LABEL_PATTERN = re.compile(r"[】\s]*[^，,。：:\s]{0,36}(?<![未另])查明|[】\s]*经审理[，,]查明")
_INDICTMENT_OPENING_PATTERN = re.compile(
    r"(?:指控|诉称)(?:称|认定|的?(?:犯罪)?事实(?:如下|是|为)?)?(?=[，,：:；。\s]|被告|\d|[一二]、)"
)
# In a judgment in table form, the fact follows its label, or else the indictment's number.
_TABLE_FACT_LABEL_PATTERN = re.compile(
    r"指控(?:(?<=[号。\s]指控)|(?<=指控情况指控))(?:事实|内容)(?=\s|\d|被告|来自北大|北大)"
    r"|指控情况(?:[^。，]{0,30}\d号)?(?=\d{4}年)|罪名[^，。]{2,30}罪犯罪事实(?=\d{4}年)"
)
_HEADER_PATTERN = re.compile("判\\s*决\\s*书|指控情况|基本情况|起诉书文号")
# The legal database PKULaw inserts its name between paragraphs.
_WATERMARK_PATTERN = re.compile(
    r"北大(?:(?:法宝)?，版权所有|法宝|(?<=[。：]北大)(?=\d))|来自北大(?:法宝|(?<=[。：实明]来自北大))"
)
# Fast-track judgments, including tabular ones, state the fact before the end of the procedural history.
_EARLY_INDICTMENT_PATTERN = re.compile(
    r"指控(?:的?(?:犯罪)?事实)?[，,：:\s]|指控(?:事实(?=\d|被告)|(?=被告人[^，。犯]{2,8}于\d))"
)
_INDICTMENT_CONFIRMATION_PATTERN = re.compile(
    r"[^。]{0,40}(?:指控|起诉书?|上述|公诉机关)[^。]{0,40}(?:一致|相同|相符|无异|属实|清楚|成立|同上|确认)"
    r"|[^。]{0,30}指控[^。]{0,120}事实(?:清楚|属实)|[^。]{0,8}(?:同|如)(?:起诉|指控|公诉|上)"
)
_DEFENSE_REPLY_PATTERN = re.compile(r"辩称|辩护(?:意见|人[提认的])")


def extract_fact(text: str, account: Span, charges: list[str]) -> list[FactPassage]:
    """Return the narrative and the additional findings that state an offense element, without mentions of `charges`."""
    passages = _extract_narrative(text, account, charges)
    if not passages:
        return []
    additional = [
        FactPassage(span, ()) for span in find_additional_elements(text, passages[0].span[1], account[1], charges)
    ]
    merged, merged_end = [], 0
    for span, heading_charges in sorted(passages + additional):
        if span[1] > merged_end:  # an additional finding may overlap a numbered act
            remainder = max(merged_end, span[0]), span[1]
            watermarks = (match.span() for match in _WATERMARK_PATTERN.finditer(text, *remainder))
            removed = [*watermarks, *find_charge_mentions(text, remainder, charges)]
            merged += [FactPassage(subspan, heading_charges) for subspan in subtract_spans(remainder, removed)]
            merged_end = span[1]
    return merged


def _extract_narrative(text: str, account: Span, charges: list[str]) -> list[FactPassage]:
    """Return the passages of the findings, falling back to the indictment and then to the whole `account`."""

    def extract_passages(start: int, end: int) -> list[FactPassage]:
        passages = split_at_headings(text, list(find_narrative_spans(text, start, end, charges)), charges)
        return passages if sum_passage_lengths(passages) >= MIN_FACT_LENGTH else []

    start, end = account
    opening = _find_findings_opening(text, start, end)
    indictment_limit = find_segment_start(text, SENTENCE_SEPARATORS, start, opening.start()) if opening else end
    indictment_span = _find_indictment(text, start, indictment_limit)
    findings: list[FactPassage] = []
    if opening and not (indictment_span and _is_confirmation_or_damages(text, opening.end(), end)):
        findings = extract_passages(opening.end(), end)
    if sum_passage_lengths(findings) >= MIN_STANDALONE_FINDINGS_LENGTH:
        return findings
    indictment = extract_passages(*indictment_span) if indictment_span else []
    if sum_passage_lengths(indictment) > 2 * sum_passage_lengths(findings):
        return indictment
    starts_with_header = _HEADER_PATTERN.search(text, start, min(end, start + MAX_TITLE_OFFSET))
    return findings or ([] if starts_with_header else extract_passages(start, end))


def _find_findings_opening(text: str, start: int, end: int) -> re.Match[str] | None:
    """Return the first 经审理查明 that starts a sentence (counsel also use the phrase), or else the first 经查明."""
    fallback = None
    for match in _FINDINGS_OPENING_PATTERN.finditer(text, start, end):
        offset = find_segment_start(text, SENTENCE_SEPARATORS + "；", max(start, match.start() - 40), match.start())
        prefix = text[offset : match.start()]
        is_comparison = "与" in prefix[-5:]  # 指控的事实与庭审查明的一致
        if is_comparison or _AFTER_SECTION_LABEL_PATTERN.match(text, match.end(), end):
            continue
        if match["announced"]:
            return match
        if prefix in ("经", "现"):
            fallback = fallback or match
        elif "指控" in prefix or prefix == "经审理，" or not any(word in prefix for word in "另、据辩，还又"):
            return match
    return fallback


def _find_indictment(text: str, start: int, end: int) -> Span | None:
    """Return the span from 指控 to the defense's reply, or None if there is no indictment."""
    opening = (
        _TABLE_FACT_LABEL_PATTERN.search(text, start, end)
        or _INDICTMENT_OPENING_PATTERN.search(text, start, end)
        or _EARLY_INDICTMENT_PATTERN.search(text, 0, start)
    )
    if not opening:
        return None
    reply = _DEFENSE_REPLY_PATTERN.search(text, opening.end(), end)
    return opening.end(), find_segment_start(text, SENTENCE_SEPARATORS, opening.end(), reply.start()) if reply else end


def _is_confirmation_or_damages(text: str, start: int, end: int) -> bool:
    """Return whether the findings only confirm the indictment or only determine damages."""
    prefix = text[start : min(end, start + 160)].lstrip("，,：: \n")
    is_confirmation = bool(_INDICTMENT_CONFIRMATION_PATTERN.match(prefix))
    return is_confirmation or prefix.startswith(("案发后", "附带民事", "原告人", "事故发生后"))
