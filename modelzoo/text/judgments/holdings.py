"""Splitting an opinion into holdings: grounds (被告人…，数额较大) followed by a conclusion (其行为已构成盗窃罪)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from modelzoo.text.judgments.numbering import MARKER_REGEX
from modelzoo.text.judgments.spans import Span, find_segment_start, trim_span


class Holding(NamedTuple):
    grounds: Span
    conclusion: str
    end: int
    is_direct: bool  # starts with the defendant and is not a reply to counsel


MAX_GROUNDS_LENGTH = 1000  # characters
MIN_GROUNDS_LENGTH = 4  # characters, excluding the defendant's name, as in 贩卖毒品

_CLAUSE_SEPARATORS = "，,；;。"
_CONCLUSION_PATTERN = re.compile(
    rf"(?:构成|犯|符合|以|按|认定为|定性为|转化为|系|属)(?!罪)[^{_CLAUSE_SEPARATORS}：:“]{{2,45}}?罪(?<!犯罪)(?![犯证行责])[^{_CLAUSE_SEPARATORS}]{{0,80}}"
    rf"(?:(?<=罪)[，,](?![^{_CLAUSE_SEPARATORS}]{{0,20}}(?:犯罪(?!所得)|数罪|构成|指控|以))[^{_CLAUSE_SEPARATORS}]{{2,20}}罪(?=[{_CLAUSE_SEPARATORS}]))*"
    rf"|指控[^{_CLAUSE_SEPARATORS}]{{0,30}}(?:成立|正确)|罪名[^{_CLAUSE_SEPARATORS}]{{0,4}}成立"
)
_NON_ASSERTION_PATTERN = re.compile(
    r"不(?:构成|符合(?!安全|卫生|标准)|成立|能|应|当|予|属)|有误|是否|是指|本应|如果|若要|曾因|因犯|[再又]犯|被判|所犯"
    r"|犯(?<!侵犯)(?!罪)[^罪]{2,45}罪[后时]?[均还]?(?:具?有|系)[^罪]{0,8}(?:坦白|自首|立功|退[赃赔]|从[轻重宽犯]|认罪|累犯)"
)
# Boilerplate between the grounds and the conclusion.
_BOILERPLATE_PATTERN = re.compile(
    r"触犯|事实[^，,]{0,3}(?:清楚|成立|存在|属实)|事实，[^。]{0,30}证据|证据[^，,]{0,2}(?:确[实凿]|充[分足])|公诉机关|自诉人指控"
    r"|检察(?:院|机关)[^，,]{0,4}(?:指控|起诉|所控)|[依根按][照据法]《[^》]{0,12}刑法》|(?:违反|符合)了?《[^》]{0,12}刑法》"
    r"|(?:应|依法)[^，,]{0,8}(?:惩|追究)|应当?以[^，,]{2,20}罪|应[^，,]{0,12}以[上下]有期徒刑|依照我国刑法|构成犯罪|构成要件|[依根按][照据][^，,。]{4,90}规定[，,][^，,]{0,12}$|(?<=行为)均?已?构(?!成[轻重])"
)
_LEAD_IN_PATTERN = re.compile(
    r"(?:[的之]?(?:上述|犯罪)?行为|的(?:犯罪)?|的事实)?[，,]?(?:[均亦也还又显确业就并且而故]|[已己巳]经?|分别|依法|应当?|完全|同时)*$"
)
_CONDUCT_SUFFIX_PATTERN = re.compile(r"[的之](?:上述|犯罪)?行为[，,]$")
_SUBJECT_WORD_REGEX = (
    r"[二两三四五六七八九十各]?名?被告(?:人|单位)?|上述|以上|因此|据此|综上|为此|[二两三]人|[\s、，,与和及其故该]"
)
_CONTENT_PATTERN = re.compile(f"(?:(?:{_SUBJECT_WORD_REGEX})*+.){{{MIN_GROUNDS_LENGTH}}}")
_PREAMBLE_PATTERN = re.compile(
    r"[本我]?(?:院|合议庭|庭|案)[^，,。]{0,6}认为|判决理由|裁判理由|本院意见|犯罪构成(?=被告)|法院认为|规定[，,](?=被告)|证据(?:显示|可知)|由此可见|经查|本案中|综上(?:所述)?|指控的?(?=被告)|足以认定(?=被告)"
)
_LEADING_NOISE_PATTERN = re.compile(
    rf"(?:情节(?:特别)?严重；|[\s，,：:；;、”]|&rdquo；|{MARKER_REGEX}|因此|为此|据此|故|但)*"
)
_DEFENSE_ARGUMENT_PATTERN = re.compile(r"辩护|辩称|辩解|所提|意见|异议|不予采")
_SENTENCING_PATTERN = re.compile(r"从轻|从重|减轻|累犯|自首|如实供述|认罪|鉴于|量刑|并罚|予以处罚|本院决定")
_PROCEDURAL_PATTERN = re.compile(r"证据证实|辩护人|起诉书指控|提出指控|不符合[^，,]{2,20}罪(?!犯)")
# Phrases that introduce a statement without saying anything about the offense.
_INTRODUCTION_PATTERN = re.compile(
    r"(?:(?:在[^，,]{0,12}(?:查[明清]|认定|审理|认罪)[^，,]{0,16}(?:基础上|前提下|过程中)|经[^，,]{0,6}(?:查明?|审理|评议)"
    r"|(?:根据|结合|综合|考虑)[^，,]{0,24}(?:事实|情节|证据|情况|案情|程度|表现)|综上所述|[^，,]{0,6}(?:裁判|判决)结[果论])[，,：:]?){1,3}"
)
_NON_GROUNDS_PATTERN = re.compile(
    f"{_DEFENSE_ARGUMENT_PATTERN.pattern}|{_SENTENCING_PATTERN.pattern}|主犯|指控|证据|罪名|是指|予以?(?:支持|确认|采纳)"
)


def find_holdings(text: str, opinion: Span, defendants: list[str]) -> Iterator[Holding]:
    lower_bound, end = opinion  # lower_bound advances to the end of each conclusion
    for match in _CONCLUSION_PATTERN.finditer(text, lower_bound, end):
        lower_bound = max(lower_bound, match.start() - MAX_GROUNDS_LENGTH)
        clause_start = find_segment_start(text, _CLAUSE_SEPARATORS, lower_bound, match.start())
        conclusion = text[clause_start : match.end()]
        prefix = text[clause_start : match.start()]
        if _NON_ASSERTION_PATTERN.search(conclusion) or not _is_conclusion(prefix, match[0]):
            continue
        upholds_charge = match[0].startswith(("指控", "罪名"))
        is_joint = upholds_charge or "均" in conclusion
        start = _find_grounds_start(text, lower_bound, clause_start, defendants, is_joint)
        grounds = _extract_grounds(text, start, clause_start if upholds_charge else match.start(), defendants)
        if grounds and not _DEFENSE_ARGUMENT_PATTERN.search(conclusion):
            sentences = text[find_segment_start(text, "。", lower_bound, grounds[0]) : match.end()]
            sentences += text[match.end() : match.end() + 60].partition("。")[0]
            starts_with_defendant = text.startswith(("被告", *defendants), grounds[0])
            is_direct = starts_with_defendant and not _DEFENSE_ARGUMENT_PATTERN.search(sentences)
            yield Holding(grounds, conclusion, match.end(), is_direct)
        if "罪" in match[0].replace("罪名", "") or not grounds:
            lower_bound = match.end()


def _is_conclusion(prefix: str, matched_text: str) -> bool:
    """Return whether `matched_text` is a conclusion.

    以, 按, 系 and 属 are common words, so they count only at the start of a clause: 应当以盗窃罪追究.
    """
    return matched_text[0] not in "以按系属" or not prefix.strip("应当依法均其行为故对")


def _find_grounds_start(text: str, lower_bound: int, clause_start: int, defendants: list[str], is_joint: bool) -> int:
    """Return the start of the conclusion's sentence, or of up to two preceding sentences that also state grounds."""
    start = find_segment_start(text, "。", lower_bound, clause_start)
    if start == lower_bound and text.startswith(("，", ","), lower_bound) and "；" in text[lower_bound:clause_start]:
        return text.find("；", lower_bound) + 1  # skip the rest of the previous conclusion
    for _ in range(2):
        sentence = text[start:clause_start].lstrip()
        is_self_contained = (
            sentence.startswith(("被告", "本院")) and not is_joint and _has_content(sentence, defendants)
        )
        if start == lower_bound or is_self_contained:
            break
        previous_start = find_segment_start(text, "。", lower_bound, start - 1)
        previous = text[previous_start:start]
        is_remainder = previous_start == lower_bound and not previous.startswith("本院")
        if _NON_GROUNDS_PATTERN.search(previous) or ("被告" not in previous and (is_remainder or "被告" in sentence)):
            break
        start = previous_start
    return start


def _extract_grounds(text: str, start: int, end: int, defendants: list[str]) -> Span | None:
    """Return the span between the preamble and the first boilerplate, or None if it does not describe the offense."""
    start = _skip_preamble(text, start, end, defendants)
    start, end = trim_span(text, start, max(start, _find_grounds_end(text, start, end, defendants)), trailing="；;。")
    grounds = text[start:end]
    is_procedural = (
        _SENTENCING_PATTERN.search(grounds)
        or _PROCEDURAL_PATTERN.search(grounds)
        or _INTRODUCTION_PATTERN.fullmatch(grounds)
    )
    return (start, end) if _has_content(grounds, defendants) and not is_procedural else None


def _skip_preamble(text: str, start: int, end: int, defendants: list[str]) -> int:
    for preamble in _PREAMBLE_PATTERN.finditer(text, start, end):
        prefix = text[start : preamble.start()]
        if (
            preamble[0].endswith("认为")
            or _DEFENSE_ARGUMENT_PATTERN.search(prefix)
            or not any(name in prefix for name in defendants)
        ):
            start = preamble.end()
    noise = _LEADING_NOISE_PATTERN.match(text, start, end)
    return noise.end() if noise else start


def _find_grounds_end(text: str, start: int, end: int, defendants: list[str]) -> int:
    """Return where the boilerplate begins, which may be within a clause of the grounds: 致一人死亡的行为已触犯刑律."""
    boilerplate = _BOILERPLATE_PATTERN.search(text, start, end)
    end = boilerplate.start() if boilerplate else end
    clause_start = find_segment_start(text, _CLAUSE_SEPARATORS, start, end)
    if lead_in := _LEAD_IN_PATTERN.search(text, max(start, end - 16), end):
        end = lead_in.start()
    names_prosecutor = boilerplate and boilerplate[0].startswith(("公诉", "检察", "自诉"))
    if _has_content(text[clause_start:end], defendants) and not names_prosecutor:
        return end
    conduct = _CONDUCT_SUFFIX_PATTERN.search(text, max(start, clause_start - 8), clause_start)
    return conduct.start() if conduct else clause_start


def _has_content(text: str, defendants: list[str]) -> bool:
    """Return whether `text` has at least `MIN_GROUNDS_LENGTH` characters besides references to the defendants."""
    for name in defendants:
        text = text.replace(name, "")
    return bool(_CONTENT_PATTERN.match(text.replace("的行为", "").replace("行为", "")))
