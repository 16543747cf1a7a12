"""Detection of the sentence that ends a narrative: evidence, a conclusion, the defense or an additional finding."""

import re

from modelzoo.text.judgments.numbering import MARKER_REGEX
from modelzoo.text.judgments.spans import find_segment_start

SENTENCE_SEPARATORS = "。\n \u3000"
MIN_FACT_LENGTH = 20  # characters
MAX_SENTENCE_LENGTH = 1000  # characters

# Each alternative begins with a literal character, which lets the regex engine skip most of the text.
_FACT_REFERENCE_REGEX = "的?(?:基本|全部|犯罪|案件|指控|查明|认定)?的?(?:事实|指控|证据)"
_EVIDENCE_REGEX = (
    rf"上[述列]{_FACT_REFERENCE_REGEX}|以上{_FACT_REFERENCE_REGEX}|前述{_FACT_REFERENCE_REGEX}|该[节起宗笔]?(?:犯罪)?事实[，,有清]|本[案节起宗笔](?:犯罪)?事实[，,有清]"
    r"|证据(?:(?<![及和与]证据)(?:有|如下|证实|证明|予以|在卷|在案|[：:])|(?<=[下如以][列下]证据)|(?<=等证据))"
    r"|相[关应]的?证据|为证[。，：实明]|证[言词](?:[、，；证与]|(?<=的证.)(?!。))|等[书物]证|予以[证佐][实明证]|在[卷案]佐证"
    r"|足以认定|认定证据|证人证言|述(?<=[供陈]述)[，,]?证[实明]|书证(?<=[、）．.下]书证)|证明材料(?<=[。\s]证明材料)"
    r"|书证(?<=[㈠-㈩]书证)|组证据|认定依据|当庭(?:出示|宣读|提[交供])|陈述(?=[，,：:]其)|供述[：:]"
    r"|质证(?:的证据|[^。]{0,80}(?:采信|印证))|证据(?:(?<=、证据)(?=\n)|】)"
)
_EXHIBIT_REGEX = "证实|证明[：:，,]|供述了"  # also used in narratives, so a terminator only in a numbered item
_CONCLUSION_REGEX = (
    r"公诉机关(?!委托|退|缴|投案|审查)|公诉人|认为(?:(?<=检察院认为)|(?<=检察机关认为)|(?<=起诉书认为)|(?<=[。诉控]认为))"
    r"|该院认为|本院认为|据此，?认为|提请(?:本院|法院|依|以|对)|诉请|请求?本院|请求?依法[判惩追]|建议(?:本院|判处|对被告人|对其|以)"
    r"|量刑建议|应当?以[^，,。]{2,30}罪|构成了?[^，,。]{2,20}罪|触犯|刑法》|恳请"
    r"|指控罪名|认为被告(?<=并认为被告)|向本院[^。]{0,30}提起公诉|认罚具结书|签字具结|请合议庭"
    r"|量刑情节(?<=。量刑情节)"
)
_DEFENSE_REGEX = (
    r"辩称|辩解|辩护(?:人[提认的对意]|意见)|值班律师|庭[^，。]{0,8}(?:供认不讳|[无持有]异议)|控[^，。]{0,8}(?:供认不讳|[无持有]异议)"
    r"|事实[^，。]{0,8}[无持有]异议|对起诉书|原告人?[^，,。]{0,30}(?:诉称|要求|请求)|公益诉讼起诉人|答辩情况"
)
_DAMAGES_REGEX = "[^，。]{0,20}损失(?:为|有|如下|包括)?[：:]"
_ADDITIONAL_FINDING_REGEX = (
    r"审理查明|另经?查[明，,：:]|查明(?<=[又再还]查明)|同时查明|本院不予(?:确认|认定|支持|采)"
    rf"|造成{_DAMAGES_REGEX}|遭受{_DAMAGES_REGEX}|原告人{_DAMAGES_REGEX}|损失还有[：:]"
)
_TERMINATOR_PATTERN = re.compile(
    "|".join([_EVIDENCE_REGEX, _EXHIBIT_REGEX, _CONCLUSION_REGEX, _DEFENSE_REGEX, _ADDITIONAL_FINDING_REGEX])
)

# The findings on one charge, directly after its heading.
_CHARGE_FINDINGS_OPENING_PATTERN = re.compile(rf"(?:{MARKER_REGEX})[^，。]{{2,30}}经审理查明")
_RUN_ON_EVIDENCE_PATTERN = re.compile("[，,](?:上述|以上)(?:犯罪)?事实")  # a comma mistyped for a period
_EXHIBIT_PATTERN = re.compile(_EXHIBIT_REGEX)
_NUMBERED_ITEM_PATTERN = re.compile(rf"(?:{MARKER_REGEX})(?!、?\s?\d{{4}}年)[^，,]*[，,]?可?$")
# These terminators may also refer to lawsuits, witnesses and prosecutors within the narrative.
_AMBIGUOUS_TERMINATOR_PATTERN = re.compile("证[据言词]|相[关应]|等[书物]证|诉请|请求?本院|原告|触犯|辩[称解]|公诉机关")
_DATED_SENTENCE_PATTERN = re.compile(
    rf"(?:{MARKER_REGEX})?\s?(?:[^，,]{{0,12}}于)?(?:\d{{4}}年|同[年月日]|[当次]日|随?后(?!经))"
)
_CURRENT_TRIAL_PATTERN = re.compile("指控|上述事实|以上事实|庭审|质证|在[卷案]|认为|建议|[：:]")
_FORGERY_PATTERN = re.compile(r"(?:虚假|伪造|毁灭|编造)[^，,。]{0,8}$")
# 如实供述了上述事实 is part of the fact.
_CONFESSION_PATTERN = re.compile(r"(?:[供陈]述|交[代待]|承认|供认|坦白)[^，,。]{0,16}$")


def find_narrative_end(text: str, start: int, end: int) -> int:
    """Return the offset at which the narrative in `text[start:end]` ends.

    If a sentence contains both narrative and a conclusion, its narrative clauses are kept.
    """
    for terminator in _TERMINATOR_PATTERN.finditer(text, start, end):
        offset = terminator.start()
        sentence_start = find_segment_start(text, SENTENCE_SEPARATORS, max(start, offset - MAX_SENTENCE_LENGTH), offset)
        if _is_part_of_narrative(text, sentence_start, terminator):
            continue
        if _CHARGE_FINDINGS_OPENING_PATTERN.fullmatch(text, start, terminator.end()):
            continue
        if terminator[0].startswith(("上述", "以上", "另查")) and text[offset - 1] in "；;）”":
            return offset
        is_run_on = terminator[0].startswith(("构成", "触犯", "应")) or _RUN_ON_EVIDENCE_PATTERN.match(text, offset - 1)
        is_too_short = sentence_start - start < MIN_FACT_LENGTH
        if is_run_on and (is_too_short or _DATED_SENTENCE_PATTERN.match(text, sentence_start, offset)):
            return find_segment_start(text, "，,；;", sentence_start, offset)
        return sentence_start
    return end


def _is_part_of_narrative(text: str, sentence_start: int, terminator: re.Match[str]) -> bool:
    prefix = text[sentence_start : terminator.start()]
    if prefix.rfind("“") > prefix.rfind("”") and "”" in text[terminator.end() : terminator.end() + 100]:  # quoted
        return True
    if _EXHIBIT_PATTERN.fullmatch(terminator[0]):
        return not _NUMBERED_ITEM_PATTERN.match(prefix)
    if "事实" in terminator[0]:
        return bool(_CONFESSION_PATTERN.search(prefix[-20:]))
    if not _AMBIGUOUS_TERMINATOR_PATTERN.match(terminator[0]):
        return False
    suffix = text[terminator.start() : terminator.end() + 100].partition("。")[0]
    has_narrative_context = bool(_DATED_SENTENCE_PATTERN.match(prefix) or _FORGERY_PATTERN.search(prefix[-12:]))
    return has_narrative_context and not _CURRENT_TRIAL_PATTERN.search(prefix[-100:] + suffix)
