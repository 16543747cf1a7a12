"""The order in which a rater sees a case's candidates."""

import math
from collections.abc import Sequence


def get_balanced_order(candidates: Sequence[int], rotation: int, quota: int) -> list[int]:
    """Return row `rotation` of a Williams square over `candidates`, which are already in random order.

    Over any n consecutive rotations, each of n candidates takes each position once. The stride spreads a case's
    `quota` raters over the square, so that no candidate is near the top for all of them.
    """
    count = len(candidates)
    stride = next(step for step in range(max(1, count // quota), count + 2) if math.gcd(step, count) == 1)
    offsets = [(index + 1) // 2 if index % 2 else -(index // 2) for index in range(count)]
    return [candidates[(offset + rotation * stride) % count] for offset in offsets]
