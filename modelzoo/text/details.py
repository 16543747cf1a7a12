"""Detection of details, the elements that decide a charge or its tier, in raw, anonymized or masked text."""

import random
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from modelzoo.text.tokens import NAME_MASK


class DetailKind(StrEnum):
    HARM = "harm"
    HARM_GRADE = "harm_grade"
    DEATHS = "deaths"
    SERIOUSLY_INJURED = "seriously_injured"
    LIGHTLY_INJURED = "lightly_injured"
    SLIGHTLY_INJURED = "slightly_injured"
    LIABILITY = "liability"
    AMOUNT = "amount"
    QUANTITY = "quantity"
    GRAVITY = "gravity"
    CONSEQUENCE = "consequence"
    STAGE = "stage"
    REPEATED = "repeated"
    JOINTLY = "jointly"
    ENTRY = "entry"
    PICKPOCKETING = "pickpocketing"
    ARMED = "armed"
    FLIGHT = "flight"
    DRUNK = "drunk"
    UNLICENSED = "unlicensed"


class Detail(NamedTuple):
    kind: DetailKind
    value: str  # normalized to the statute's wording; for a victim count, digits or 多
    start: int
    end: int


_THREE_OR_MORE_REGEX = r"(?<![第\d.．一二两十])(?:[3-9３-９]|\d\d|[三四五六七八九]|[二三四五]?十[一二三四五六七八九]?)"
# Maps each kind to its values, and each value to a regex for the wordings that courts use.
DETAIL_REGEXES: dict[DetailKind, dict[str, str]] = {
    DetailKind.HARM: {
        "死亡": "当场死亡|死亡(?!赔偿|补偿|伤残|证明|医学|原因|注销)|身亡|致死(?!亡)",
        "重伤": "重伤",
        "轻伤": "轻伤",
        "轻微伤": "轻微伤",
    },
    DetailKind.LIABILITY: {
        "全部责任": "全部责任|全责(?!任)",
        "主要责任": "主要责任(?!人)|主责(?!任)",
        "同等责任": "同等责任",
        "次要责任": "次要责任",
    },
    DetailKind.AMOUNT: {
        "数额较大": "[数金税]额[均已属达到]{0,3}较大",
        "数额巨大": "[数金税]额[均已属达到]{0,3}巨大",
        "数额特别巨大": "[数金税]额[均已属达到]{0,3}特别巨大",
    },
    DetailKind.QUANTITY: {
        "少量": "少量",
        "数量较大": "数量[均已属达到]{0,3}较大",
        "数量大": "数量大",
        "数量巨大": "数量[均已属达到]{0,3}巨大",
        "数量特别巨大": "数量[均已属达到]{0,3}特别巨大",
    },
    DetailKind.GRAVITY: {
        "情节较轻": "情节较轻",
        "情节严重": "情节严重|严重情节",
        "情节特别严重": "情节特别严重|特别严重情节",
        "情节恶劣": "情节恶劣|恶劣情节",
        "情节特别恶劣": "情节特别恶劣|特别恶劣情节",
    },
    DetailKind.CONSEQUENCE: {
        "严重后果": "严重后果|后果严重",
        "特别严重后果": "特别严重后果|后果特别严重",
        "重大损失": "重大(?:经济)?损失",
        "特别重大损失": "特别重大(?:经济)?损失",
    },
    DetailKind.STAGE: {"未遂": "未遂|未能?得逞", "既遂": "既遂", "中止": "犯罪中止"},
    DetailKind.REPEATED: {"多次": f"多次|数次|屡次|{_THREE_OR_MORE_REGEX}余?次(?![日要])"},
    DetailKind.JOINTLY: {"伙同": "伙同|结伙|合伙(?![人企经协做])"},
    DetailKind.ENTRY: {"入户": "入户|入室"},
    DetailKind.PICKPOCKETING: {"扒窃": "扒窃"},
    DetailKind.ARMED: {"持械": "持械|携带凶器|持凶器|持刀|持枪(?![证资许])"},
    DetailKind.FLIGHT: {"逃逸": "逃逸"},
    DetailKind.DRUNK: {"醉酒": "醉酒|醉驾"},
    DetailKind.UNLICENSED: {"无证": "无证(?=[驾醉酒、且])|无驾驶[证资]格?|未(?:依法)?取得(?:机动车)?驾驶[证资]格?"},
}
VICTIM_COUNT_KINDS = {
    "死亡": DetailKind.DEATHS,
    "重伤": DetailKind.SERIOUSLY_INJURED,
    "轻伤": DetailKind.LIGHTLY_INJURED,
    "轻微伤": DetailKind.SLIGHTLY_INJURED,
}
# Contradicting wordings for the kinds that have only one value.
_OPPOSITES = {
    "多次": "一次",
    "入户": "在户外",
    "入室": "在室外",
    "伙同他人": "独自",
    "结伙": "独自",
    "持械": "徒手",
    "持刀": "徒手",
}

_GROUP_VALUES = [(kind, value) for kind, values in DETAIL_REGEXES.items() for value in values]
_DETAIL_PATTERN = re.compile("|".join(f"({DETAIL_REGEXES[kind][value]})" for kind, value in _GROUP_VALUES))
_NEGATION_PATTERN = re.compile(
    r"(?:不|未|没有|并非|无法|不能|不足以|不宜)(?:能|应|予)?(?:构成|属于?|是|系|达到?|造成|致人?|认定为?|具有|存在|[负承]担?)?"
    r"(?:交通肇事后?|肇事后?|事故的?)?$"
)
_COUNT_REGEX = r"(?<![\d.第])(\d{1,2}|[一二两三四五六七八九十]{1,3}|多)"
_COUNT_BEFORE_PATTERN = re.compile(_COUNT_REGEX + r"(?:人|名|名?(?:被害人|行人|乘客|人员))均?(?:受|经?抢救无效|当场)?$")
_COUNT_AFTER_PATTERN = re.compile(_COUNT_REGEX + "人(?![死重轻受当])")
_DEATH_TOLL_PATTERN = re.compile(_COUNT_REGEX + r"死(?=[\d一二两三四五六七八九十多]{1,2}[重轻]?伤)")
_HARM_GRADE_PATTERN = re.compile(r"[（(]?([一二壹贰12１２ⅠⅡ])级")
_DIGITS = "一二三四五六七八九"


def find_details(text: str) -> list[Detail]:
    """Return the details that `text` asserts, in order and without overlaps. Negated ones (不构成轻伤) are excluded."""
    details = []
    for match in _DETAIL_PATTERN.finditer(text):
        start, end = match.span()
        if _NEGATION_PATTERN.search(text, max(0, start - 12), start):
            continue
        kind, value = _GROUP_VALUES[(match.lastindex or 0) - 1]
        details.append(Detail(kind, value, start, end))
        if kind is DetailKind.HARM:
            details += _find_harm_modifiers(text, details[-1])
    details += _find_death_tolls(text)
    details.sort(key=lambda detail: detail.start)
    return [detail for index, detail in enumerate(details) if not index or details[index - 1].end <= detail.start]


def corrupt(text: str, rng: random.Random) -> str | None:
    """Return `text` with one detail changed to contradict the original, or None if no detail can be changed."""
    details = find_details(text)
    stated_values = {detail.value for detail in details}
    changes = [
        (detail.start, detail.end, replacements)
        for detail in details
        if (replacements := _list_replacements(text, detail, stated_values))
    ]
    changes = changes or [
        (detail.start, detail.start + len(wording), [opposite])
        for detail in details
        for wording, opposite in _OPPOSITES.items()
        if text.startswith(wording, detail.start)
    ]
    if not changes:
        return None
    start, end, replacements = rng.choice(changes)
    return text[:start] + rng.choice(replacements) + text[end:]


def _find_harm_modifiers(text: str, harm: Detail) -> Iterator[Detail]:
    """Yield the victim count (致二人轻伤, 死亡一人) and the grade (轻伤二级) adjacent to `harm`."""
    count = _COUNT_BEFORE_PATTERN.search(text, max(0, harm.start - 14), harm.start) or _COUNT_AFTER_PATTERN.match(
        text, harm.end
    )
    if count:
        yield Detail(VICTIM_COUNT_KINDS[harm.value], _normalize_count(count[1]), *count.span(1))
    if harm.value in ("重伤", "轻伤") and (grade := _HARM_GRADE_PATTERN.match(text, harm.end)):
        yield Detail(DetailKind.HARM_GRADE, "一级" if grade[1] in "一壹1１Ⅰ" else "二级", grade.start(1), grade.end())


def _find_death_tolls(text: str) -> Iterator[Detail]:
    """Yield the details of abbreviated death counts, such as 一死二伤."""
    for toll in _DEATH_TOLL_PATTERN.finditer(text):
        yield Detail(DetailKind.DEATHS, _normalize_count(toll[1]), *toll.span(1))
        yield Detail(DetailKind.HARM, "死亡", toll.end(1), toll.end())


def _normalize_count(numeral: str) -> str:
    if numeral == "多":
        return numeral
    if numeral.isdecimal():
        return str(int(numeral))
    tens, ten, units = numeral.replace("两", "二").rpartition("十")
    return str((10 * (_DIGITS.find(tens[-1:]) + 1) if ten else 0) + (_DIGITS.find(units[-1]) + 1 if units else 0))


def _list_replacements(text: str, detail: Detail, stated_values: set[str]) -> list[str]:
    """Return the wordings that can replace `detail`, excluding `stated_values`."""
    if detail.kind in VICTIM_COUNT_KINDS.values():
        numerals = "1234" if text[detail.start].isdecimal() else "一二三四"
        return [numeral for numeral in numerals if _normalize_count(numeral) != detail.value and detail.value != "多"]
    if detail.kind is DetailKind.HARM_GRADE:
        return ["二级" if detail.value == "一级" else "一级"]
    if text[detail.start : detail.end] not in (detail.value, "当场死亡"):
        return []
    values = _list_harm_replacements(text, detail) if detail.kind is DetailKind.HARM else DETAIL_REGEXES[detail.kind]
    return [value for value in values if value not in stated_values and _is_comparable(detail, value)]


def _list_harm_replacements(text: str, harm: Detail) -> list[str]:
    """Return the harms that are grammatical in place of `harm`: 致一人死亡 accepts an injury, 抢救无效死亡 does not."""
    if _HARM_GRADE_PATTERN.match(text, harm.end):
        return ["重伤", "轻伤"]
    if text.endswith(("人", "致其", NAME_MASK), 0, harm.start):
        return ["重伤", "轻伤"] if harm.value == "死亡" else list(DETAIL_REGEXES[DetailKind.HARM])
    return [] if harm.value == "死亡" else ["重伤", "轻伤", "轻微伤"]


def _is_comparable(detail: Detail, value: str) -> bool:
    """Return whether `value` is on the scale of `detail`: 情节特别严重 contradicts 情节严重, but 情节恶劣 does not."""
    if detail.kind in (DetailKind.GRAVITY, DetailKind.CONSEQUENCE):
        return value[-2:] == detail.value[-2:] or "情节较轻" in (value, detail.value)
    return "少量" not in (value, detail.value) and value != "中止"
