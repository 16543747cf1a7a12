"""Hidden attention checks: texts with one corrupted detail, which an attentive rater scores low."""

import random
from collections.abc import Collection, Iterable

from modelzoo.text.details import corrupt, find_details

MAX_ATTEMPTS = 4  # the corrupted detail is chosen at random, and may be one that the fact does not state


def make_check_text(
    fact: str, sources: Iterable[str], candidate_texts: Collection[str], rng: random.Random
) -> str | None:
    """Return one of `sources` with a detail corrupted to contradict one that `fact` states explicitly, or None.

    Sources in `candidate_texts` are skipped, because two candidates that differ in one word would reveal the check.
    """
    fact_details = extract_details(fact)
    for source in sources:
        if source in candidate_texts or not (shared_details := extract_details(source) & fact_details):
            continue
        for _ in range(MAX_ATTEMPTS):
            corrupted = corrupt(source, rng)
            if corrupted and corrupted not in candidate_texts:
                corrupted_details = extract_details(corrupted)
                if shared_details - corrupted_details and corrupted_details - extract_details(source) - fact_details:
                    return corrupted
    return None


def extract_details(text: str) -> set[tuple[str, str]]:
    return {(detail.kind, detail.value) for detail in find_details(text)}
