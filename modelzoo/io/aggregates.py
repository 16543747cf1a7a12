"""Recognition of raters and systems that are aggregates of the others, by name and by value."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from statistics import fmean, median, multimode

MAX_NAME_LENGTH = 40
MIN_INFORMATIVE_GROUPS = 5  # in which the other values differ, to rule out chance
ROUNDING_TOLERANCE = 0.051  # for one decimal place

_GROUP = r"(?:overall|grand|all|(?:all[ _])?(?:rater|annotator|judge|human|system|model)s?)"
_CHINESE_GROUP = (
    r"(?:总体?|整体|(?:[\d两二三四五六七八九十]{1,2}[人位名个]?|各|所有|全部|全体)?"
    r"(?:评分[员人]|标注员|专家|系统|模型)?的?)"
)
_AGGREGATE_PATTERN = re.compile(
    rf"(?:{_GROUP}[ _-])?(?:mean|avg|average|median|total|sum|std|stdev)\.?(?:[ _](?:score|rating)s?)?"
    rf"(?:[ _-](?:(?:of|over|across)[ _](?:\d+[ _])?)?{_GROUP})?"
    rf"|{_CHINESE_GROUP}(?:平均[分值数]?|均[分值]|平均得分|中位数|总分|合计|总计|小计|汇总|标准差)",
    re.IGNORECASE,
)
_CONSENSUS_PATTERN = re.compile(
    r"(?:overall|consensus|majority|aggregated?|combined)(?:[ _-](?:vote|score|rating|label))?"
    r"|(?:综合|总体|整体|共识|多数)(?:得?分|评分|意见|结果|投?票)?",
    re.IGNORECASE,
)
_AGGREGATE_WORD_PATTERN = re.compile(
    r"(?<![a-z])(?:mean|avg|average|median|mode|total|sum|max(?:imum)?|min(?:imum)?|all|overall|consensus|majority"
    r"|vote|aggregated?|combined|final|gold)(?![a-z])|平均|均[分值]|中位|众数|最[高低大小终]|总[分计体]|[合小]计|汇总|综合|整体|共识|多数",
    re.IGNORECASE,
)
_AGGREGATE_FUNCTIONS: list[Callable[[Sequence[float]], list[float]]] = [  # each returns the values that it permits
    lambda values: [fmean(values)],
    lambda values: [median(values)],
    lambda values: [max(values)],
    lambda values: [min(values)],
    lambda values: [sum(values)],
    multimode,
]

Group = tuple[float, list[float]]  # a candidate's value, and the values that it may aggregate


@lru_cache(4096)
def is_aggregate_name(name: str) -> bool:
    """Return whether `name` is a phrase such as "mean of raters", optionally followed by a parenthetical."""
    return len(name) < MAX_NAME_LENGTH and bool(_AGGREGATE_PATTERN.fullmatch(_strip_qualifier(name)))


def is_consensus_name(name: str) -> bool:
    """Return whether `name` is a word such as "majority", which can name a system but not a person."""
    return bool(_CONSENSUS_PATTERN.fullmatch(_strip_qualifier(name)))


def has_aggregate_word(name: str) -> bool:
    return is_aggregate_name(name) or bool(_AGGREGATE_WORD_PATTERN.search(name))


def has_aggregate_values(groups: Sequence[Group]) -> bool:
    """Return whether one function, such as the mean, gives the candidate's value in all `groups`."""
    if sum(len(set(others)) > 1 for _value, others in groups) < MIN_INFORMATIVE_GROUPS:
        return False
    return any(
        all(any(_is_rounded(value, exact) for exact in function(others)) for value, others in groups if others)
        for function in _AGGREGATE_FUNCTIONS
    )


def find_only_fractional(pairs: Collection[tuple[str, float]]) -> str | None:
    """Return the one name, among several, that has fractional values. `pairs` are names with values."""
    names = {name for name, value in pairs if value % 1}
    return min(names) if len(names) == 1 and any(name not in names for name, _value in pairs) else None


def _is_rounded(value: float, exact: float) -> bool:
    return abs(value - exact) <= ROUNDING_TOLERANCE * min(1, abs(exact))


def _strip_qualifier(name: str) -> str:
    return re.split("[(（:：]", name)[0].strip()
