"""Detection of liability, repetition and the manner of an offense, whether a fact states or implies them."""

import re
from collections.abc import Iterator, Sequence

from modelzoo.evidence.acts import MIN_REPEAT_COUNT, find_acts, find_repeat_counts
from modelzoo.evidence.outcomes import NOTHING_OBTAINED
from modelzoo.evidence.spans import DEFENDANT, PERSON_PATTERN, get_clause_prefix, get_sentence_prefix
from modelzoo.text.details import Detail, DetailKind

_WEAPON = "(?:[刀斧棍棒枪锤锹锄镐剪]|匕首|钢管|铁管|钢筋|砖|石[头块]|酒瓶|[板木铁]凳|椅|扳手|榔头|凶器|器械)"
_HOME = "(?:家[中里内]?|住[宅处房所]|卧室|出租[屋房]|租[住房]|民[房宅]|[房屋室]内)"
# Phrases that imply a detail without naming it.
_IMPLIED_REGEXES = {
    (DetailKind.FLIGHT, "逃逸"): "逃离|逃跑|[驶驾]离(?:事故)?现场|弃车(?:离|逃)|[驾弃]车离开",
    (DetailKind.ENTRY, "入户"): f"(?:[进潜闯翻窜溜钻][入进至到])[^，。]{{0,30}}?{_HOME}",
    (
        DetailKind.JOINTLY,
        "伙同",
    ): "纠集|邀[约集]|[合共通密]谋|共同(?!生活|居住|财产)|同案[人犯]|同伙|另案处理|已判[刑决]|等人",
    (DetailKind.ARMED, "持械"): f"(?:持|用|拿|携带|[捡操抄掏取]).{{0,8}}?{_WEAPON}",
    (DetailKind.PICKPOCKETING, "扒窃"): "[口衣裤]袋|[衣裤]兜|随身",
    (
        DetailKind.UNLICENSED,
        "无证",
    ): "无(?:有效)?(?:机动车)?驾驶证|未[取获]得[^，。]{0,8}驾驶|准驾(?:车型)?不符|与准驾车型不",
    (DetailKind.STAGE, "未遂"): f"未果|未[能得][成逞]|{NOTHING_OBTAINED}",
}
_IMPLIED_PATTERNS = {claim: re.compile(regex) for claim, regex in _IMPLIED_REGEXES.items()}
_NEGATIONS = ("未", "没有", "不", "无")
_ALCOHOL_LEVEL_PATTERN = re.compile(r"(\d{1,3}(?:[.．]\d{1,4})?)(?:mg|毫克|㎎)[/／](100|百)?", re.IGNORECASE)
MIN_DRUNK_ALCOHOL_LEVEL = 80  # mg of alcohol in 100 ml of blood
_TESTED_PERSON_PATTERN = re.compile(f"({PERSON_PATTERN.pattern})[^，。；]{{0,8}}?(?:血|体内|酒精|乙醇)")
_FOLLOWING_VICTIM_PATTERN = re.compile("[^，。；撞]{0,20}的(?:被害人|行人)")
_LIABILITY_PATTERN = re.compile("(全部|主要|同等|次要)(?:的|过错|事故)*责任|(全|主)责")
# Kinds that may describe a victim instead of the defendant.
_PERSON_SPECIFIC_KINDS = {DetailKind.FLIGHT, DetailKind.DRUNK, DetailKind.UNLICENSED, DetailKind.ARMED}
_LITERAL_KINDS = {
    DetailKind.JOINTLY,
    DetailKind.ENTRY,
    DetailKind.PICKPOCKETING,
    DetailKind.STAGE,
    *_PERSON_SPECIFIC_KINDS,
}


def find_explicit_details(fact: str, details: Sequence[Detail]) -> Iterator[Detail]:
    """Yield the details that `fact` states explicitly about the defendant."""
    yield from (
        detail for detail in details if detail.kind in _LITERAL_KINDS and not _is_about_other_person(fact, detail)
    )
    yield from _find_liability(fact)
    yield from (
        Detail(DetailKind.REPEATED, "多次", *span)
        for count, span in find_repeat_counts(fact)
        if count >= MIN_REPEAT_COUNT
    )


def find_implied_details(fact: str) -> Iterator[Detail]:
    """Yield the details that `fact` implies, for example by a third act, an alcohol level of 80 mg or a knife."""
    for (kind, value), pattern in _IMPLIED_PATTERNS.items():
        candidates = (Detail(kind, value, *match.span()) for match in pattern.finditer(fact))
        yield from (
            detail
            for detail in candidates
            if not fact.endswith(_NEGATIONS, 0, detail.start) and not _is_about_other_person(fact, detail)
        )
    for match in _ALCOHOL_LEVEL_PATTERN.finditer(fact):
        level = float(match[1].replace("．", ".")) * (1 if match[2] else 100)
        tested_people = _TESTED_PERSON_PATTERN.findall(get_sentence_prefix(fact, match.start())) or [DEFENDANT]
        if level >= MIN_DRUNK_ALCOHOL_LEVEL and tested_people[-1] == DEFENDANT:
            yield Detail(DetailKind.DRUNK, "醉酒", *match.span())
    acts, double_acts = find_acts(fact), [span for count, span in find_repeat_counts(fact) if count == 2]
    if len(acts) + len(double_acts) >= MIN_REPEAT_COUNT:
        yield from (Detail(DetailKind.REPEATED, "多次", *span) for span in sorted([*acts, *double_acts]))


def _is_about_other_person(fact: str, detail: Detail) -> bool:
    """Return whether `detail` describes a victim or a bystander."""
    if detail.kind not in _PERSON_SPECIFIC_KINDS:
        return False
    clause = get_clause_prefix(fact, detail.start)
    if detail.kind in (DetailKind.ARMED, DetailKind.FLIGHT):
        return clause.startswith("被害人") and DEFENDANT not in clause
    people = list(PERSON_PATTERN.finditer(clause))
    follows_other_person = people and people[-1][0] != DEFENDANT and len(clause) - people[-1].end() <= 8
    return bool(follows_other_person or _FOLLOWING_VICTIM_PATTERN.match(fact, detail.end))


def _find_liability(fact: str) -> Iterator[Detail]:
    """Yield the defendant's share of liability. If no share is attributed to the defendant, use the first one."""
    shares = [
        Detail(DetailKind.LIABILITY, {"全": "全部", "主": "主要"}.get(match[2], match[1]) + "责任", *match.span())
        for match in _LIABILITY_PATTERN.finditer(fact)
        if not get_clause_prefix(fact, match.start(), limit=8).startswith(("不负", "不承担"))
    ]
    defendant_shares = [
        share for share in shares if PERSON_PATTERN.findall(get_sentence_prefix(fact, share.start))[-1:] == [DEFENDANT]
    ]
    selected = defendant_shares or shares
    yield from (share for share in selected if share.value == selected[0].value)
