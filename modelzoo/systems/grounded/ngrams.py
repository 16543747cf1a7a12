"""Character n-grams of clauses, with all numbers normalized to 0."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from modelzoo.evidence.case_specifics import JOB_TITLE_PATTERN

MAX_NGRAM_ORDER = 4
_NUMBER_PATTERN = re.compile(r"\d[\d.．,，]*")


def extract_ngrams(texts: Sequence[str]) -> set[str]:
    """Return the n-grams of the clauses `texts`, joined by commas and padded with a comma at each end."""
    boundary_ngrams = {
        ngram
        for before, after in pairwise(texts)
        for ngram in (f"{before[-1:]}，{after[:1]}", f"{before[-2:]}，{after[:1]}", f"{before[-1:]}，{after[:2]}")
    }
    return boundary_ngrams.union(*map(_extract_clause_ngrams, texts))


def count_characters(texts: Sequence[str]) -> int:
    return sum(len(normalize_numbers(text)) + 1 for text in texts)


@lru_cache(maxsize=20_000)
def extract_bigrams(text: str) -> frozenset[str]:
    return frozenset(map("".join, pairwise(normalize_numbers(text))))


def are_similar(first: str, second: str) -> bool:
    """Return whether two clauses share at least half of the bigrams of the one that has fewer."""
    first_bigrams, second_bigrams = _extract_bigrams_without_titles(first), _extract_bigrams_without_titles(second)
    return 2 * len(first_bigrams & second_bigrams) >= min(len(first_bigrams), len(second_bigrams))


@lru_cache(maxsize=20_000)
def _extract_bigrams_without_titles(text: str) -> frozenset[str]:
    """Return the bigrams of `text` without its job titles, which would dominate the comparison."""
    return extract_bigrams(JOB_TITLE_PATTERN.sub("", text))


@lru_cache(maxsize=20_000)
def normalize_numbers(text: str) -> str:
    return _NUMBER_PATTERN.sub("0", text)


@lru_cache(maxsize=20_000)
def _extract_clause_ngrams(text: str) -> frozenset[str]:
    padded = f"，{normalize_numbers(text)}，"
    return frozenset(padded[i : i + n] for n in range(1, MAX_NGRAM_ORDER + 1) for i in range(len(padded) - n + 1))
