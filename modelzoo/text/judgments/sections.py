"""Detection of the sections of a first-instance criminal judgment, and of documents of other types."""

import re
from enum import StrEnum
from typing import NamedTuple

from modelzoo.text.judgments.spans import Span


class SkipReason(StrEnum):
    """The reason why a document yields no cases."""

    NOT_A_JUDGMENT = "not_a_judgment"
    CIVIL = "civil"
    RULING = "ruling"
    APPEAL = "appeal"
    RETRIAL = "retrial"
    ACQUITTAL = "acquittal"
    NO_CONVICTION = "no_conviction"
    NO_OPINION = "no_opinion"
    NO_FACT = "no_fact"
    NO_REASONING = "no_reasoning"


class JudgmentSections(NamedTuple):
    """The spans of a judgment's sections. The header, the parties and the procedural history precede `account`."""

    account: Span  # indictment, defense, findings and evidence
    opinion: Span
    verdict: Span


HEADER_LENGTH = 300  # leading characters that identify the document type
_TITLE_PATTERN = re.compile(r"(刑事|民事|行政|)(判决|裁定|调解|决定|通知)书")
_FIRST_INSTANCE_PATTERN = re.compile(r"(?<!再)初字?第?\d")
_RETRIAL_PATTERN = re.compile(r"[刑监]再|再[初终审]")
_APPEAL_PATTERN = re.compile(r"上诉人|原公诉机关|原审被告|抗诉机关|刑[一二三]?终字?第?\d")
_TRIAL_CONCLUDED_PATTERN = re.compile(r"审理(?:终结|完毕|结束)|审结[。，]")
_PROCEEDINGS_SENTENCE_PATTERN = re.compile(
    r"(?:参加了?诉讼|审理了本案|开庭(?:进行了?)?审理(?!过程中|中|时)|提起公诉)[^。]{0,200}。"
)
# In a judgment in table form, these labels follow the parties and the procedural history.
_TABLE_LABEL_PATTERN = re.compile(r"指控情况(?<=公诉机关指控情况)|指控事实(?<=[号。\s]指控事实)(?![、及和无没清])")
_OPINION_OPENING_PATTERN = re.compile(
    r"本院(?:经?审[理查]后?|经?评议|审判委员会)?认为|合议庭(?:评议后?)?认为|本[庭案]认为|我院认为|意见后认为|判决理由|裁判理由|法院认为(?<=[。\s]法院认为)"
    r"|本院意见(?:\s*本院认为|(?=\s|.{0,2}被告|公诉机关))"
)
# Language models write such a heading instead of 本院认为.
_ANALYSIS_HEADING_PATTERN = re.compile(
    r"(?:法律(?:分析|适用|评价)|定[性罪]分析|法院(?:观点|意见))[^\s，。：:]{0,6}[：:\s]"
)
_UNMARKED_OPINION_PATTERN = re.compile(
    r"(?<=[。\s])被告[人单][^。辩]{10,300}?(?<!不)构成[^。，]{2,30}罪(?![^。]{0,80}(?:建议|[提诉]请))"
)
_PROSECUTION_REQUEST_PATTERN = re.compile(r"(?:(?!公诉机关|检察|指控).){0,400}?(?:提请(?:本院)?|，请)依法(?:判处|惩处)")
_SUMMARY_PROCEDURE_PATTERN = re.compile("速裁|简易程序|认罪认罚")  # such a judgment may omit the opinion
_VERDICT_OPENING_PATTERN = re.compile(
    r"(?:判决|判处|裁判|宣判)\s?如\s?下|(?:规定|判决|裁判|条\s)[^。]{0,12}?"
    r"(?=(?:一、)?\s?被告(?:人|单位)[^。，]{2,30}犯[^。]{2,30}(?:判处|单处|免[予于]))"
    r"|判决(?:结果|主文)(?=[：:\s]*(?:一、)?被告(?:人|单位)[^。，]{2,40}罪)"
)
_FOOTER_PATTERN = re.compile(r"如不服|不服本判决|审\s{0,3}判\s{0,3}[长员]|附[：:录]|相关法律|法律条文")


def find_sections(text: str) -> JudgmentSections | SkipReason:
    if reason := _check_document_type(text):
        return reason
    # Use the last verdict, since a judgment may quote an earlier one.
    last_verdict_start = text.rfind("判决如下")
    if last_verdict_start < 0 and "裁定如下" in text:
        return SkipReason.RULING
    verdict = _VERDICT_OPENING_PATTERN.search(text, max(last_verdict_start, 0))
    if not verdict:
        return SkipReason.NOT_A_JUDGMENT
    if text.find("本判决为终审判决", verdict.end()) >= 0:  # a dataset may omit the header
        return SkipReason.APPEAL
    account_start = _find_proceedings_end(text, verdict.start())
    body = account_start, verdict.start()
    opinion = _find_marked_opinion(text, *body) or _find_unmarked_opinion(text, *body)
    if not opinion and not _SUMMARY_PROCEDURE_PATTERN.search(text):
        return SkipReason.NO_OPINION
    opinion_start = (opinion or verdict).start()
    footer = _FOOTER_PATTERN.search(text, verdict.end())
    return JudgmentSections(
        account=(account_start, opinion_start),
        opinion=(opinion_start, verdict.start()),
        verdict=(verdict.end(), footer.start() if footer else len(text)),
    )


def find_view_opinion(view: str) -> Span:
    """Return the span between the opinion's opening and the verdict in `view`, which may lack either of them."""
    opening = _find_marked_opinion(view, 0, len(view)) or _ANALYSIS_HEADING_PATTERN.search(view)
    start = opening.end() if opening else 0
    end = verdict.start() if (verdict := _VERDICT_OPENING_PATTERN.search(view, start)) else len(view)
    unmarked = None if opening else _find_unmarked_opinion(view, 0, end)
    return unmarked.start() if unmarked else start, end


def find_last_opinion_start(text: str, start: int, end: int) -> int:
    """Return the offset of the last opinion opening in `text[start:end]`, or `start` if there is none.

    A court may give an opinion on the evidence for one act and then describe the next act.
    """
    return max((opinion.start() for opinion in _OPINION_OPENING_PATTERN.finditer(text, start, end)), default=start)


def _find_marked_opinion(text: str, start: int, end: int) -> re.Match[str] | None:
    """Match the opening of the court's opinion, skipping a 本院认为 that was copied verbatim from the indictment."""
    opinion = _OPINION_OPENING_PATTERN.search(text, start, end)
    request = opinion and _PROSECUTION_REQUEST_PATTERN.match(text, opinion.end(), end)
    return (request and _OPINION_OPENING_PATTERN.search(text, request.end(), end)) or opinion


def _find_unmarked_opinion(text: str, start: int, end: int) -> re.Match[str] | None:
    """Match the first conclusion after the findings. A conclusion before them is the prosecutor's."""
    findings_start = text.find("审理查明", start, end)
    return _UNMARKED_OPINION_PATTERN.search(text, findings_start, end) if findings_start >= 0 else None


def _find_proceedings_end(text: str, verdict_start: int) -> int:
    """Return the offset after the procedural history, or 0 if there is none.

    The search stops at the findings, which may mention a hearing, because datasets often omit the procedural history.
    """
    findings_start = text.find("经审理查明", 0, verdict_start)
    end = verdict_start if findings_start < 0 else findings_start
    match = _TRIAL_CONCLUDED_PATTERN.search(text, 0, end)
    if not match and (label := _TABLE_LABEL_PATTERN.search(text, 0, end)):
        return label.start()
    match = match or _PROCEEDINGS_SENTENCE_PATTERN.search(text, 0, end)
    return match.end() if match else 0


def _check_document_type(text: str) -> SkipReason | None:
    """Return a skip reason if the title, case number or first parties rule out a first-instance criminal judgment."""
    header = "".join(text[:HEADER_LENGTH].split())
    title = _TITLE_PATTERN.search(header.partition("被告人")[0], 0, 100)
    if not any(word in text for word in ("被告人", "被告单位", "罪犯", "刑事")):
        return SkipReason.CIVIL if "原告" in text or (title and title[1]) else SkipReason.NOT_A_JUDGMENT
    if title and title[1] in ("民事", "行政") and "刑" not in header[: title.end() + 30]:
        return SkipReason.CIVIL
    if (appeal := _APPEAL_PATTERN.search(header)) and not _FIRST_INSTANCE_PATTERN.search(header, 0, appeal.start()):
        return SkipReason.RETRIAL if _RETRIAL_PATTERN.search(header) else SkipReason.APPEAL
    return SkipReason.RULING if title and title[2] != "判决" else None
