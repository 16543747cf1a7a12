from collections import Counter
from collections.abc import Iterable

MAX_LABELED_CHARGES = 50


def select_top_charges(charges: Iterable[str], limit: int = MAX_LABELED_CHARGES) -> list[str]:
    """Return the `limit` most frequent charges, with ties broken by name. Each gets a label; the rest share "other"."""
    counts = Counter(charges)
    return sorted(counts, key=lambda charge: (-counts[charge], charge))[:limit]
