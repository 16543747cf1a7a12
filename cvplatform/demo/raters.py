"""Simulated raters, so that the demo has a report to show. Their ratings say nothing about the systems."""

import random
from difflib import SequenceMatcher

from annotation.studies.blinding import normalize_candidate
from annotation.studies.models import Item
from annotation.studies.simulation import RatingFunction
from modelzoo.text.details import find_details


def make_rating_function(seed: int) -> RatingFunction:
    """Return a function that rates a text against the reference, with a per-rater bias and Gaussian noise."""
    rng = random.Random(seed)
    bias = rng.uniform(-0.3, 0.3)

    def to_rating(value: float) -> int:
        return min(5, max(1, round(value + bias + rng.gauss(0, 0.45))))

    def rate_text(item: Item, text: str) -> dict[str, int]:
        reference = normalize_candidate(item.reference)
        stated, expected = (
            {(detail.kind, detail.value) for detail in find_details(source)} for source in (text, reference)
        )
        similarity = SequenceMatcher(None, text, reference).ratio()
        clauses = text.split("，")
        accuracy = to_rating(3 + 2.5 * similarity - 1.2 * len(stated - expected) - 0.5 * len(expected - stated))
        fluency = to_rating(4.9 - 1.5 * (len(clauses) - len(set(clauses))))
        return {"fluency": fluency, "accuracy": accuracy, "adoptable": int(min(fluency, accuracy) >= 4)}

    return rate_text
