"""Search for the mentions of known names in a text."""

import re
from collections.abc import Collection
from functools import lru_cache

from modelzoo.text.people.dictionary import ends_word, is_indefinite_determiner, is_word, starts_word
from modelzoo.text.people.lexicon import FREQUENT_SURNAMES, LIKELY_SURNAMES, REDACTION_MARKS, UNAMBIGUOUS_SURNAMES
from modelzoo.text.people.surnames import is_lone_surname

_NUMBER_CONTINUATION_PATTERN = re.compile(r"0|[.．]\d|[万千百余元克]")


def find_mentions(text: str, names: Collection[str]) -> list[tuple[int, str]]:
    """Return (position, name) for each mention, in order. The longest match wins; matches inside words are skipped."""
    mentions, end = [], 0
    for position, name in sorted(_find_overlapping_mentions(text, names)):
        if position >= end:
            mentions.append((position, name))
            end = position + len(name)
    return mentions


def _find_overlapping_mentions(text: str, names: Collection[str]) -> list[tuple[int, str]]:
    """Scan `text` once per distinct first character, so that the time does not grow with the number of names."""
    lengths_by_initial: dict[str, list[int]] = {}
    for name in sorted(filter(None, names), key=len, reverse=True):
        if len(name) not in (lengths := lengths_by_initial.setdefault(name[0], [])):
            lengths.append(len(name))
    unconditional = {name for name in names if _is_always_standalone(name)}
    matches = []
    for initial, lengths in lengths_by_initial.items():
        position = text.find(initial)
        while position >= 0:
            for length in lengths:
                name = text[position : position + length]
                if name in unconditional or (name in names and _is_standalone_name(text, position, name)):
                    matches.append((position, name))
                    break
            position = text.find(initial, position + 1)
    return matches


@lru_cache(maxsize=1 << 12)
def _is_always_standalone(name: str) -> bool:
    """Return whether `_is_standalone_name` is true for `name` in every context."""
    if len(name) < 2 or name[-1].isdecimal():
        return False
    is_distinctive = bool(name[1:].strip(REDACTION_MARKS)) and (len(name) > 2 or name[0] in FREQUENT_SURNAMES)
    return is_distinctive or name[0] in UNAMBIGUOUS_SURNAMES


def _is_standalone_name(text: str, start: int, name: str) -> bool:
    end = start + len(name)
    if len(name) == 1:
        return is_lone_surname(text, start)
    if name[-1].isdecimal() and _NUMBER_CONTINUATION_PATTERN.match(text, end):  # 李某1 in 李某1000元
        return False
    if name[0] in UNAMBIGUOUS_SURNAMES or text[start - 1 : start] == "人":
        return True
    if not name[1:].strip(REDACTION_MARKS):  # 高某 in 提高某产品, 于某 in 于某日
        return not (is_indefinite_determiner(text, end) and (name[0] not in LIKELY_SURNAMES or ends_word(text, start)))
    spans_two_words = start > 0 and is_word(text[start - 1 : start + 1]) and starts_word(text, end - 1)
    return len(name) > 2 or name[0] in FREQUENT_SURNAMES or not spans_two_words  # 于志 in 由于志愿者
