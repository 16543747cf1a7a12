"""Finds the raters and systems in a ratings file that are aggregates of the others."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from modelzoo.io.aggregates import (
    find_only_fractional,
    has_aggregate_values,
    has_aggregate_word,
    is_aggregate_name,
    is_consensus_name,
)

MAX_GROUP_SIZE = 50  # bounds the quadratic comparison of candidates with each other


class RatingValue(NamedTuple):
    item: str
    system: str
    rater: str
    criterion: str
    value: float


def find_aggregates(field: str, names: Collection[str], ratings: Iterable[RatingValue]) -> set[str]:
    """Return the `names` that are aggregates. `field` is "rater" or "system"."""
    candidates = set(filter(has_aggregate_word, names))
    if not candidates or len(candidates) == len(names):
        return set()
    groups: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for item, system, rater, criterion, value in ratings:
        name, other_key = (rater, system) if field == "rater" else (system, rater)
        groups[item, other_key, criterion][name] = value
    named = set(filter(is_consensus_name, candidates)) if field == "rater" else set()
    named |= {name for name in candidates if is_aggregate_name(name) and not name.isascii()}
    comparisons = defaultdict(list)
    for group in groups.values():
        others = [value for name, value in group.items() if name not in candidates]
        for name in candidates.intersection(group):
            # Another candidate may be a real rater or system, so compare both without and with those.
            comparisons[name, False].append((group[name], others))
            if len(group) <= MAX_GROUP_SIZE:
                all_others = [value for other, value in group.items() if other != name and other not in named]
                comparisons[name, True].append((group[name], all_others))
    aggregates = named | {name for (name, _), values in comparisons.items() if has_aggregate_values(values)}
    fractional = find_only_fractional({pair for group in groups.values() for pair in group.items()})
    return aggregates | ({fractional} if fractional and is_aggregate_name(fractional) else set())
