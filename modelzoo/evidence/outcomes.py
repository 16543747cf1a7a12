"""Detection of an offense's outcome: a failed attempt, or timely repayment of misappropriated money."""

import re
from collections.abc import Iterator

from modelzoo.evidence.acts import split_segments
from modelzoo.evidence.spans import get_sentence_prefix

NOTHING_OBTAINED = "未能?[窃盗骗抢][得到]"
FAILURE_PATTERN = re.compile(f"(?<!自杀)(?:未遂(?!愿)|未能?得逞)|{NOTHING_OBTAINED}")
_SUCCESS_PATTERN = re.compile(
    "(?<![未能欲])(?:[窃盗骗抢][得走]|[骗劫窃]取了|收受|送给)|既遂|其中|部分|死亡|所得|赃|[追发][还回]"
)
_DATE_PATTERN = re.compile(r"(?:(\d{4})年|(次年))?(\d{1,2})月(?:(\d{1,2})日)?")
_REPAID_PATTERN = re.compile("[归退偿返]还|还清")
_OUTSTANDING_PATTERN = re.compile("(?:未|没有|无[法力]|不)[予能]?[归退偿返]?还|[三3]个月|案发后|部分|尚[有欠]")


def is_attempt(fact: str) -> bool:
    """Return whether `fact` describes a single act that failed. One failure among several acts does not count."""
    failure = FAILURE_PATTERN.search(fact)
    if not failure or _SUCCESS_PATTERN.search(fact):
        return False
    return sum(start < failure.start() for start, _ in split_segments(fact)) <= 1


def is_repaid_in_time(fact: str) -> bool:
    """Return whether all money was repaid within three months of the earliest date in `fact`."""
    repayments = list(_REPAID_PATTERN.finditer(fact))
    if not repayments or _OUTSTANDING_PATTERN.search(fact):
        return False
    end = repayments[-1].start()
    dates = list(_iter_dates(fact[:end]))
    if len(dates) < 2 or not _DATE_PATTERN.search(get_sentence_prefix(fact, end)):
        return False
    (first_month, first_day), (last_month, last_day) = min(dates), max(dates)
    return (last_month - first_month, last_day or 31) <= (3, first_day)


def _iter_dates(text: str) -> Iterator[tuple[int, int]]:
    """Yield each date in `text` as (12 * year + month, day). The day is 0 if it is missing."""
    year = 0
    for match in _DATE_PATTERN.finditer(text):
        year = int(match[1] or year + bool(match[2]))
        yield 12 * year + int(match[3]), int(match[4] or 0)
