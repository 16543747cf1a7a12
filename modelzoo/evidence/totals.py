"""The total amount of an offense in each unit: the total that the fact states, or else the sum of its parts."""

import re
from dataclasses import dataclass
from itertools import accumulate
from math import isclose

from modelzoo.evidence.acts import LIST_ITEM_PATTERN, split_segments
from modelzoo.evidence.quantities import Quantity, Unit, find_quantities, get_bound_type, get_currency, parse_number
from modelzoo.evidence.spans import DEFENDANT, PERSON_PATTERN, TextSpan, get_clause_prefix, get_sentence_prefix


@dataclass(frozen=True)
class Total:
    value: float
    spans: tuple[TextSpan, ...]  # the quantity that states the total, or those that add up to it
    low: float  # `low` and `high` bound the total under other interpretations of the fact
    high: float
    is_certain: bool  # reliable enough to be written into a draft
    strength: float = 1.0  # grams of heroin equivalent to one gram of the strongest drug in the fact

    @property
    def equivalent_value(self) -> float:
        """The value that determines the tier: heroin-equivalent grams for drugs, otherwise `value`."""
        return self.value * self.strength


# Payments after the offense (restitution, fines, resale), and the nouns that name what is paid.
_LATER_PAYMENT_PATTERN = re.compile(
    "退[还缴赔出回赃清交给]|赔[偿付]|归还|偿还|返还|发还|追[回缴]|上[缴交]|扣押|冻结|罚[金款]|并处|缴纳|还款|销赃|变卖|卖得|得赃款"
    "|分得|实得|用于|挥霍|辩称"
)
_PAYMENT_NOUN_PATTERN = re.compile(
    "损失|现金|好处费|回扣|贿赂|(?:受贿|贪污|诈骗|挪用|被骗|集资)的?(?:所得|赃?款|资金|公款)"
)
# Background amounts, such as registered capital. They count only if `_TAKING_PATTERN` follows.
_BACKGROUND_PATTERN = re.compile(
    "注册资[本金]|总投资|项目资金|造价|[年月]租金|合同(?:总|金额|价)|车价[为款]|额度|税后|医[疗药]费|丧葬费|利息"
)
_UNIT_PRICE_PATTERN = re.compile("单价|每(?:[克粒包个张吨人月天年次亩股条台户斤]|市斤|公斤|平方)")
_RETURNED_PATTERN = re.compile("(?:钱|现金|赃款|人民币)?[已均]?(?:全部)?(?:退[还缴赔回给]|归还|偿还|发还|上[缴交])")
_OUTSTANDING_PATTERN = re.compile("(?:未|没有|无法|不能|拒不)[予能]?(?:退|归还|偿还|返还|追回|还)")
_RATE_OR_BOUND_PATTERN = re.compile("[/／]|一[克粒包个张吨]|以[上下]")
# Words that link an amount to the offense. `_OFFENSE_PATTERN` has the unambiguous ones.
_TAKING_PATTERN = re.compile(
    "收受|受贿|索[取要]|贪污|侵[吞占]|[骗套窃盗]取|[诈被]骗|骗[得走]|盗[窃走得]|挪用|行贿|贿赂|[贿所]送|送[给予]|给[予付]|好处费"
    "|吸收|损失|透支|经营|销售|价值|价格(?=为|是|人民币|\\d|$)|货款|(?:犯罪|涉案)[数金]额"
    "|现金|回扣|集资|抢[走得]|抽头|渔利|非法获利|[占据]为[己已]有"
)
_OFFENSE_PATTERN = re.compile("骗[取得]|侵[吞占]|挪用|套取|收受|贪污|贿|好处费|价值")
_BRIBE_PATTERN = re.compile("收受|受贿|行贿|贿赂|所送|贿送|送[给予]|好处费|回扣")
# The benefit obtained in return for a bribe.
_BENEFIT_PATTERN = re.compile("[贷借]款|工程|项目|中标|拨付|审批|补[贴偿]|合同")
_PROMISED_PATTERN = re.compile("承诺|许诺|答应")
_FRAUD_PATTERN = re.compile("骗[取得]|诈骗")
_EARLY_REPAYMENT_PATTERN = re.compile(
    "(?:案发|立案)之?前[^。]{0,30}?(?:退|[归偿返]还)|[已陆续先后][^。]{0,6}(?:退|[归偿返]还)"
)
_REMAINDER_PATTERN = re.compile("尚[有欠余]|[剩其]余|余款|实际")
_REQUESTED_PATTERN = re.compile("求购|欲购|购买|购得|约定|商定|允许|批准|许可")
# Relations between the quantities of one fact.
_SUM_PATTERN = re.compile("[共合总累]计|总[额价值重金]|共(?![同产和有谋])|综上")
_BACK_REFERENCE_PATTERN = re.compile("其中|该|上述|此|这")
_GRAND_TOTAL_PATTERN = re.compile("综上|以上|总[计共额]|[两二三四五六七八九十\\d][次笔项][共合]计")
_SEPARATE_TAKING_PATTERN = re.compile("价值|现金|骗[取得]|收受|[窃盗][取得走]|送给|所送|给予|行贿|索取|贪污|侵吞|套取")
_TRANSFER_PATTERN = re.compile("骗[取得]|收受|索取")
_OCCASION_PATTERN = re.compile(f"\\d+[年月日]|(?!{DEFENDANT})(?:{PERSON_PATTERN.pattern})")
_BREAKDOWN_PATTERN = re.compile("具体|分述|如下")
# Strength relative to heroin: the ratio of the statutory thresholds. A total over several drugs is not certain.
DRUG_STRENGTHS = {
    "甲基苯丙胺|冰毒|麻[古果]": 1.0,
    "海洛因": 1.0,
    "可卡因": 1.0,
    "摇头丸|MDMA|安非他明": 0.5,
    "氯胺酮|K粉": 0.1,
    "鸦片": 0.05,
    "大麻": 1 / 3000,
}
_CONVERSION_PATTERN = re.compile("[（(，]?(?:按[^，。（）]{0,30}?)?(?:折合|折算|合(?!计)|约合)")
_PER_OCCASION_PATTERN = re.compile(r"(?<![第\d十])(\d{1,2}|[二两三四五六七八九十]{1,3})次[^\d]*每次[^\d，]{0,10}$")
_MULTIPLE_ACTS_PATTERN = re.compile(f"{_SUM_PATTERN.pattern}|先后|陆续|分别|次|笔|[至到][同\\d]|[年月]期?间|以来")
_UNREALIZED_PATTERN = re.compile("未遂|未(?:实际)?(?:取得|收到|兑现)|代为保管")
NEGLIGIBLE_RATIO = 0.02  # a single amount below this fraction of the largest is not the total
MAX_QUANTITIES = 200  # per unit; the search for subtotals is quadratic in their number


def compute_totals(fact: str) -> dict[Unit, Total]:
    multiplied = [(quantity, _get_multiplier(fact, quantity)) for quantity in find_quantities(fact)]
    relevant = [
        quantity._replace(value=quantity.value * count)
        for quantity, count in multiplied
        if count > 1 or _is_relevant(fact, quantity)
    ]
    by_unit = {unit: [quantity for quantity in relevant if quantity.unit is unit] for unit in Unit}
    return {
        unit: _compute_total(fact, quantities[:MAX_QUANTITIES]) for unit, quantities in by_unit.items() if quantities
    }


def _get_multiplier(fact: str, quantity: Quantity) -> float:
    """Return how many times `quantity` was taken: 3 for 三次收受现金，每次2万元."""
    prefix = get_sentence_prefix(fact, quantity.span.start)
    match = (
        _PER_OCCASION_PATTERN.search(prefix)
        if quantity.unit is Unit.YUAN and not get_bound_type(fact, quantity)
        else None
    )
    return (
        max(parse_number(match[1]), 1)
        if match and _OFFENSE_PATTERN.search(prefix) and not _LATER_PAYMENT_PATTERN.search(prefix)
        else 1
    )


def _is_relevant(fact: str, quantity: Quantity) -> bool:
    """Return whether `quantity` may belong to the total, unlike a unit price, bound, repayment or background amount."""
    prefix, end = get_clause_prefix(fact, quantity.span.start), quantity.span.end
    if _RATE_OR_BOUND_PATTERN.match(fact, end) or prefix.endswith(("每", "不满", "/", "／")):
        return False
    if quantity.unit is not Unit.YUAN:
        return True
    if _RETURNED_PATTERN.match(fact, end) or (
        get_currency(fact, quantity.span) and _CONVERSION_PATTERN.match(fact, end)
    ):
        return False
    if _OUTSTANDING_PATTERN.search(prefix):
        return True
    *earlier, remainder = _LATER_PAYMENT_PATTERN.split(prefix)
    if earlier and not _TAKING_PATTERN.search(_PAYMENT_NOUN_PATTERN.sub("", remainder)):
        return False
    return all(
        _TAKING_PATTERN.search(prefix, match.end())
        for pattern in (_BACKGROUND_PATTERN, _UNIT_PRICE_PATTERN)
        for match in pattern.finditer(prefix)
    )


def _compute_total(fact: str, quantities: list[Quantity]) -> Total:
    if any(_BRIBE_PATTERN.search(_get_clause(fact, quantity)) for quantity in quantities):
        quantities = [
            quantity for quantity in quantities if not _is_benefit_or_promise(_get_clause(fact, quantity))
        ] or quantities
    parts = _select_addends(fact, quantities)
    value = round(sum(part.value for part in parts), 4)
    largest = max(quantity.value for quantity in quantities)
    distinct = {quantity.value for quantity in quantities}
    is_stated = len(parts) == 1 and value == largest and (len(distinct) == 1 or _is_sum(fact, parts[0]))
    follows_offense_verb = len(parts) == 1 and bool(
        _OFFENSE_PATTERN.search(get_clause_prefix(fact, parts[0].span.start))
    )
    is_certain = (is_stated or follows_offense_verb or len(parts) == len(quantities)) and not any(
        get_currency(fact, part.span) for part in parts
    )
    strengths = [
        strength
        for names, strength in DRUG_STRENGTHS.items()
        if quantities[0].unit is Unit.GRAMS and re.search(names, fact)
    ]
    is_certain &= len(distinct) == 1 or len(strengths) < 2
    low = value if is_certain and len(parts) == 1 else max(part.value for part in parts)
    is_certain &= all(_get_multiplier(fact, part) == 1 for part in parts) and not _UNREALIZED_PATTERN.search(fact)
    high = value if is_stated else max(value, sum(distinct))
    return Total(value, tuple(part.span for part in parts), low, high, is_certain, max(strengths, default=1.0))


def _select_addends(fact: str, quantities: list[Quantity]) -> list[Quantity]:
    """Return the quantities that add up to the total."""
    taken = [quantity for quantity in quantities if _is_taken(fact, quantity)] or quantities
    if len(taken) == 1 and taken[0].value < NEGLIGIBLE_RATIO * max(quantity.value for quantity in quantities):
        taken = quantities
    taken = _drop_subtotaled(fact, taken)
    parts = _collapse_to_sum(fact, _find_stated_total(fact, taken) or _collect_parts(fact, taken))
    return _find_outstanding_amount(fact, quantities, sum(part.value for part in parts)) or parts


def _collapse_to_sum(fact: str, parts: list[Quantity]) -> list[Quantity]:
    """Return only the largest of three or more `parts` if it is the sum of the others, otherwise `parts`."""
    largest = max(parts, key=lambda part: part.value)
    is_sum = len(parts) > 2 and isclose(2 * largest.value, sum(part.value for part in parts), rel_tol=0.001)
    return [largest] if is_sum and not _is_single_bribe(fact, largest) else parts


def _find_outstanding_amount(fact: str, quantities: list[Quantity], total: float) -> list[Quantity]:
    """Return the amount still owed in a fraud case, if stated. Money repaid before the case was opened is excluded."""
    if not _FRAUD_PATTERN.search(fact) or not (repayment := _EARLY_REPAYMENT_PATTERN.search(fact)):
        return []
    later = [quantity for quantity in quantities if quantity.span.start > repayment.start() and quantity.value < total]
    remainders = [
        quantity for quantity in later if _REMAINDER_PATTERN.search(get_clause_prefix(fact, quantity.span.start))
    ]
    return (
        remainders
        if len(remainders) == 1 and remainders[0] == later[-1] and not LIST_ITEM_PATTERN.search(fact, repayment.start())
        else []
    )


def _get_clause(fact: str, quantity: Quantity) -> str:
    start, end = quantity.span
    return get_clause_prefix(fact, start) + re.split("[，,。；;\n]", fact[end : end + 16])[0]


def _is_benefit_or_promise(clause: str) -> bool:
    """Return whether the amount in `clause` is the benefit obtained for a bribe, or a bribe that was only promised."""
    return bool(
        _PROMISED_PATTERN.search(clause) or (_BENEFIT_PATTERN.search(clause) and not _BRIBE_PATTERN.search(clause))
    )


def _is_taken(fact: str, quantity: Quantity) -> bool:
    """Return whether `quantity` is money that was taken, or goods that were present and not merely requested."""
    if quantity.unit is not Unit.YUAN:
        return not _REQUESTED_PATTERN.search(get_clause_prefix(fact, quantity.span.start))
    start, end = quantity.span
    return bool(_TAKING_PATTERN.search(get_sentence_prefix(fact, start) + fact[end : end + 10]))


def _is_sum(fact: str, quantity: Quantity) -> bool:
    return bool(_SUM_PATTERN.search(get_clause_prefix(fact, quantity.span.start)))


def _find_stated_total(fact: str, quantities: list[Quantity]) -> list[Quantity]:
    """Return the addends of a total stated before the itemized list (具体如下) or after it (综上)."""
    breakdown = _BREAKDOWN_PATTERN.search(fact) or LIST_ITEM_PATTERN.search(fact)
    leading = [quantity for quantity in quantities if breakdown and quantity.span.end <= breakdown.start()]
    if leading and not LIST_ITEM_PATTERN.search(fact, 0, leading[0].span.start):
        return _select_act_addends(fact, leading)
    trailing = [
        quantity for quantity in quantities if re.match("综上|以上", get_sentence_prefix(fact, quantity.span.start))
    ]
    return _select_act_addends(fact, trailing) if trailing else []


def _drop_subtotaled(fact: str, quantities: list[Quantity]) -> list[Quantity]:
    """Drop each run of quantities whose sum equals the quantity just before or after it."""
    covered: set[Quantity] = set()
    for index, quantity in enumerate(quantities):
        for run in (quantities[index + 1 :], quantities[:index][::-1]):
            for length, subtotal in enumerate(accumulate(part.value for part in run), 1):
                if (
                    length > 1
                    and isclose(subtotal, quantity.value, rel_tol=0.002)
                    and not _is_single_bribe(fact, quantity)
                ):
                    covered.update(run[:length])
    return [quantity for quantity in quantities if quantity not in covered] or quantities


def _is_single_bribe(fact: str, quantity: Quantity) -> bool:
    """Return whether `quantity` is a dated bribe alone in its sentence.

    Such a bribe is not a subtotal, although round amounts often add up to it by coincidence.
    """
    prefix = get_sentence_prefix(fact, quantity.span.start)
    suffix = re.split("[。；;\n]", fact[quantity.span.end : quantity.span.end + 100])[0]
    is_dated = re.search(r"\d年", prefix) and _BRIBE_PATTERN.search(prefix)
    return bool(is_dated) and not _MULTIPLE_ACTS_PATTERN.search(prefix) and not find_quantities(prefix + "，" + suffix)


def _collect_parts(fact: str, quantities: list[Quantity]) -> list[Quantity]:
    largest = max(quantities, key=lambda quantity: quantity.value)
    is_only_sum = {quantity.value for quantity in quantities if _is_sum(fact, quantity)} == {largest.value}
    inside_list_item = LIST_ITEM_PATTERN.search(fact, 0, largest.span.start) and LIST_ITEM_PATTERN.search(
        fact, largest.span.end
    )
    if is_only_sum and not inside_list_item and largest.unit is not Unit.GRAMS:
        return [largest]
    parts: list[Quantity] = []
    for start, end in split_segments(fact):
        in_segment = [quantity for quantity in quantities if start <= quantity.span.start < end]
        new_quantities = [quantity for quantity in in_segment if not _is_restated(fact, quantity, parts)]
        parts += _select_act_addends(fact, new_quantities) if new_quantities else []
    return parts


def _is_restated(fact: str, quantity: Quantity, earlier: list[Quantity]) -> bool:
    """Return whether `quantity` restates one of `earlier`. Round amounts recur by coincidence; precise ones do not."""
    is_precise = len(f"{quantity.value:.4f}".replace(".", "").strip("0")) > 2
    back_reference = _BACK_REFERENCE_PATTERN.search(get_clause_prefix(fact, quantity.span.start))
    return bool(is_precise or back_reference) and any(quantity.value == other.value for other in earlier)


def _select_act_addends(fact: str, quantities: list[Quantity]) -> list[Quantity]:
    """Return the addends of one act: drug packets, stolen goods and amounts taken separately.

    Other amounts of money usually restate a single amount.
    """
    largest = max(quantities, key=lambda quantity: quantity.value)
    prefix = get_clause_prefix(fact, largest.span.start)
    if _is_sum(fact, largest) and (_BACK_REFERENCE_PATTERN.search(prefix) or _GRAND_TOTAL_PATTERN.search(prefix)):
        return [largest]
    if largest.unit is Unit.GRAMS:
        separate = [quantity for quantity in quantities if "其中" not in get_sentence_prefix(fact, quantity.span.start)]
    else:
        separate = [quantity for quantity in quantities if _is_separate_amount(fact, quantity, largest)]
    if largest not in separate:
        separate = [
            quantity for quantity in separate if get_currency(fact, quantity.span) != get_currency(fact, largest.span)
        ]
    distinct = {(quantity.value, _get_occasion(fact, quantity)): quantity for quantity in (*separate, largest)}
    values_with_occasion = {value for value, occasion in distinct if occasion}
    parts = [
        quantity for (value, occasion), quantity in distinct.items() if occasion or value not in values_with_occasion
    ]
    return sorted(parts, key=lambda quantity: quantity.span)


def _get_occasion(fact: str, quantity: Quantity) -> tuple[str, ...]:
    """Return the dates and people that distinguish `quantity` from an equal amount."""
    prefix = get_clause_prefix(fact, quantity.span.start)
    return (
        tuple(_OCCASION_PATTERN.findall(prefix))
        if _TRANSFER_PATTERN.search(prefix) and not _BACK_REFERENCE_PATTERN.search(prefix)
        else ()
    )


def _is_separate_amount(fact: str, quantity: Quantity, largest: Quantity) -> bool:
    if quantity.unit is not Unit.YUAN or "其中" in get_sentence_prefix(fact, quantity.span.start):
        return False
    if get_currency(fact, quantity.span) != get_currency(fact, largest.span):
        return True
    taken = _SEPARATE_TAKING_PATTERN.search(get_clause_prefix(fact, quantity.span.start))
    return bool(taken) and _is_sum(fact, quantity) >= _is_sum(fact, largest)
