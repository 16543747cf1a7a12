"""Power analysis: the minimum detectable difference of a study, and the number of cases that a difference requires.

"Detectable" means an 80% chance that the paired test of two systems is significant at the strictest step of Holm's
correction, so the estimates are conservative.
"""

import math
from itertools import pairwise

import numpy as np
from scipy.special import nctdtrinc, stdtrit

from modelzoo.stats.human import ColumnSummary
from modelzoo.stats.inference import ALPHA, EPSILON
from modelzoo.stats.ratings import Ratings
from modelzoo.stats.records import Record, UndefinedReason, make_record

POWER = 0.8
MIN_CASES = 3


def estimate_detectable_difference(
    case_count: int, raters_per_output: int, system_count: int, low: float, high: float
) -> float | None:
    """Estimate the minimum detectable difference before any rating, in points on a scale from `low` to `high`.

    Return None if the study has too few cases, raters or systems to compare anything. The estimate assumes that a
    rating's standard deviation is a quarter of the scale (a half for yes/no), and that half of the variance is rater
    noise, which averaging over `raters_per_output` ratings reduces.
    """
    if case_count < MIN_CASES or raters_per_output < 1 or system_count < 2:
        return None
    std = (high - low) / (2 if high - low == 1 else 4)
    return compute_detectable_difference(case_count, std * math.sqrt(1 + 1 / raters_per_output), system_count)


def compute_detectable_difference(case_count: int, std: float, system_count: int) -> float:
    """Return the minimum detectable difference. `std` is that of two systems' difference, over cases."""
    critical_value = stdtrit(case_count - 1, 1 - ALPHA / math.comb(system_count, 2) / 2)
    return float(nctdtrinc(case_count - 1, 1 - POWER, critical_value)) * std / math.sqrt(case_count)


def compute_required_cases(difference: float, std: float, system_count: int) -> int:
    """Return the smallest number of cases at which `difference` is detectable."""
    high = MIN_CASES
    while compute_detectable_difference(high, std, system_count) > abs(difference):
        high *= 2
    low = max(high // 2, MIN_CASES - 1)
    while high - low > 1:
        middle = (high + low) // 2
        if compute_detectable_difference(middle, std, system_count) > abs(difference):
            low = middle
        else:
            high = middle
    return high


def estimate_from_pilot(ratings: Ratings) -> list[Record]:
    """Return, for systems of adjacent rank, the detectable difference and the extra cases that the pair requires."""
    table, system_count = ratings.average_by_output(), len(ratings.systems)
    records = []
    for a, b in pairwise(np.argsort(-ColumnSummary.from_table(table).mean, kind="stable")):
        n, difference, std = (float(field[0]) for field in ColumnSummary.from_table(table[:, [a]] - table[:, [b]]))
        detectable = required = math.nan
        reason = UndefinedReason.FEW_CASES if n < MIN_CASES else UndefinedReason.CONSTANT
        if n >= MIN_CASES and std > EPSILON:
            detectable, reason = compute_detectable_difference(int(n), std, system_count), UndefinedReason.NO_DIFFERENCE
            if abs(difference) > 1e-6 * std:
                required = compute_required_cases(difference, std, system_count)
        more_cases = np.maximum(required - n, 0)
        estimate = make_record(reason, difference=difference, detectable=detectable, more_cases=more_cases)
        records.append({"a": ratings.systems[a], "b": ratings.systems[b], **estimate, "n": int(n)})
    return records
