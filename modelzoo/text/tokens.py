"""Word and character tokenization of masked text. A mask is always one token, and no token contains whitespace."""

import re
from functools import lru_cache

import rjieba

NAME_MASK, NUMBER_MASK, DATE_MASK = "<name>", "<num>", "<date>"

# Includes characters outside the Basic Multilingual Plane, which the segmenter would merge into one token.
_ATOMIC_TOKEN_PATTERN = re.compile(f"({NAME_MASK}|{NUMBER_MASK}|{DATE_MASK}|[\U00010000-\U0010ffff])")
_CHARACTER_TOKEN_PATTERN = re.compile(rf"{NAME_MASK}|{NUMBER_MASK}|{DATE_MASK}|\S")
_segment_cached = lru_cache(maxsize=2048)(rjieba.cut)  # short substrings between masks recur: 时许，被告人


def tokenize_words(masked: str) -> list[str]:
    tokens: list[str] = []
    for chunk in masked.split():
        for index, substring in enumerate(_ATOMIC_TOKEN_PATTERN.split(chunk)):
            if index % 2:
                tokens.append(substring)
            elif substring:
                tokens += _segment_cached(substring) if len(substring) < 12 else rjieba.cut(substring)
    return tokens


def tokenize_characters(masked: str) -> list[str]:
    return _CHARACTER_TOKEN_PATTERN.findall(masked)
