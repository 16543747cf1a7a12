"""Detection of ratings that are probably typos or missing-value codes, for a criterion whose scale is unknown."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate, pairwise

SHORT_SCALE_MAX, LONG_SCALE_MAX = 10, 100
COMMON_SCALE_MAX = 5
MAX_SHORT_SCALE_POINTS = 21  # 0 to 10 in steps of 0.5
MIN_RATINGS, MIN_RATINGS_FOR_SMALL_GAPS = 4, 10
TAIL_FRACTION = 0.25  # of the ratings at each end, which are candidates for the gap test
MAX_RARE_FRACTION = 0.15  # of the ratings, for a 0 or a negative value to count as rare
MISSING_CODES = {sign * code for code in (66, 77, 88, 97, 98, 99, 777, 888, 998, 999, 9999) for sign in (1, -1)} | {-9}


def find_outliers(counts: Counter[float]) -> list[float]:
    """Return the values that are separated from the rest. `counts` has the number of ratings with each value."""
    codes = _find_missing_codes(counts)
    remaining = Counter({value: count for value, count in counts.items() if value not in codes})
    isolated = _find_isolated_values(remaining)
    return sorted(
        codes
        | isolated
        | _find_low_codes(remaining, remaining.keys() - isolated)
        | _find_overshoot(remaining, remaining.keys() - isolated)
    )


def _find_overshoot(counts: Counter[float], values: set[float]) -> set[float]:
    """Return a rare 6 or 11 that follows a frequent 5 or 10 as the largest of `values`."""
    high = max(values, default=0)
    is_rare = counts[high] <= max(1, counts.total() // 200) and counts[high - 1] >= 10 * counts[high]
    return {high} if high - 1 in (COMMON_SCALE_MAX, SHORT_SCALE_MAX) and is_rare else set()


def _find_low_codes(counts: Counter[float], values: set[float]) -> set[float]:
    """Return the zero and negative `values` if they are rare, and a gap separates them from the positive ones."""
    positive = sorted(value for value in values if value > 0)
    codes = values.difference(positive)
    if not (codes and positive) or min(codes) == -positive[-1]:  # a bipolar scale is symmetric
        return set()
    if positive[-1] <= SHORT_SCALE_MAX:
        max_gap = max(1, min((b - a for a, b in pairwise(positive)), default=1))
    else:  # ratings on a long scale are sparse
        max_gap = positive[-1] / 2
    is_rare = sum(counts[code] for code in codes) <= MAX_RARE_FRACTION * counts.total()
    return codes if is_rare and positive[0] - max(codes) > max_gap else set()


def _find_missing_codes(counts: Counter[float]) -> set[float]:
    if not (others := counts.keys() - MISSING_CODES):
        return set()
    low, magnitude = min(others), max(map(abs, others))
    codes = {code for code in counts.keys() - others if code < 0 <= low or abs(code) > 3 * magnitude}
    negative = {value for value in others if value < 0}
    if counts.total() >= MIN_RATINGS_FOR_SMALL_GAPS and len(negative) in (1, 2) and len(others - negative) > 2:
        is_bipolar = -low == max(others) or (0 in others and -1 in others and magnitude <= SHORT_SCALE_MAX)
        if not is_bipolar and all(float(value).is_integer() for value in negative):
            codes |= negative  # survey tools write -1, -2 or -3 for a skipped question
    return codes


def _find_isolated_values(counts: Counter[float]) -> set[float]:
    """Extend the interquartile range outward, and return the values beyond the first implausible gap at each end."""
    if (total := counts.total()) < MIN_RATINGS:
        return set()
    values = sorted(counts)
    cumulative = list(accumulate(counts[value] for value in values))
    first, last = (bisect_left(cumulative, rank) for rank in (total * TAIL_FRACTION + 0.5, total * (1 - TAIL_FRACTION)))
    while first and values[first - 1] >= min(-SHORT_SCALE_MAX, 2 * values[first] - values[last], -abs(values[last])):
        first -= 1
    step = max([1, *(b - a for a, b in pairwise(values[first : last + 1]))])
    for index in range(last + 1, len(values)):
        low, high, value = values[first], values[index - 1], values[index]
        if high > SHORT_SCALE_MAX or index - first > MAX_SHORT_SCALE_POINTS:
            is_rare = total - cumulative[index - 1] <= max(1, total // 20)
            exceeds_slider = is_rare and low >= 0 and LONG_SCALE_MAX / 2 < high <= LONG_SCALE_MAX < value
            is_on_slider = high > SHORT_SCALE_MAX and value <= LONG_SCALE_MAX
            is_plausible = is_on_slider or (value - high <= high - min(low, 0) and not exceeds_slider)
        elif total < MIN_RATINGS_FOR_SMALL_GAPS:
            is_plausible = value <= max(SHORT_SCALE_MAX, high + step)
        else:
            is_plausible = value <= max(high + step, COMMON_SCALE_MAX if low >= 1 else -low)
        if not is_plausible:
            return {*values[:first], *values[index:]}
    return set(values[:first])
