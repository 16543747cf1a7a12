"""Detection of names that the court partly redacted: 张某, 张某某, 张×2, 张某甲, 张小某, 张某明, 张甲."""

import re
from collections.abc import Iterator

from modelzoo.text.people.dictionary import (
    LOCATION_SUFFIX_PATTERN,
    PERSON_NOTE_PATTERN,
    ends_word,
    get_log_frequency,
    is_indefinite_determiner,
    starts_word,
)
from modelzoo.text.people.full_names import can_be_name, include_compound_surname
from modelzoo.text.people.lexicon import (
    ALIAS_LETTERS,
    FREQUENT_SURNAMES,
    GIVEN_NAME_CHARACTERS,
    HAN_RANGES,
    HEAVENLY_STEMS,
    LIKELY_SURNAMES,
    OTHER_ROLE_SUFFIXES,
    REDACTION_MARKS,
    STOP_CHARACTERS,
    SURNAMES,
    UNAMBIGUOUS_SURNAMES,
)
from modelzoo.text.people.name_parts import DOUBLED_NAME_PATTERN
from modelzoo.text.people.network import CONTEXT_RADIUS
from modelzoo.text.people.scoring import SpanScores

# The suffix, such as 甲 or 2, that distinguishes people with the same surname. In 李某2次, the number is not a suffix.
_SUFFIX_REGEX = (
    f"(?:[{HEAVENLY_STEMS}](?![基醇])|[A-WYZ]{{1,2}}(?![A-Za-z\\d])|[一二三四五子丑寅卯辰巳午未申酉戌亥](?=[、（(，。等的])"
    r"|[1-9]\d?(?![.．]?\d|[万千百余多元块克次人名年月日时点岁个部台只包袋粒颗辆张条支瓶件笔%％]))"
)
MIN_SCORE = -44  # for a name with one of the LIKELY_SURNAMES

_REDACTION_PATTERN = re.compile(
    f"[{REDACTION_MARKS}](?<=[{HAN_RANGES}].)(?<!某.)(?<!宝马.)(?:(?<=某)某{{0,2}}|[{REDACTION_MARKS[1:]}]{{0,2}}(?![{REDACTION_MARKS}A-Za-z]|\\d{{3}}))({_SUFFIX_REGEX}(?!某))?"
)
_NAME_TERMINATORS = frozenset(STOP_CHARACTERS + "，。、（") - frozenset(GIVEN_NAME_CHARACTERS + "一二均")
_SURNAME_LETTER_PATTERN = re.compile(f"[{ALIAS_LETTERS}](?<=[{''.join(sorted(LIKELY_SURNAMES))}].)(?![某基醇方级])")


def find_redacted_names(text: str, scores: SpanScores) -> Iterator[str]:
    get_score = scores.spans.item
    for redaction in _REDACTION_PATTERN.finditer(text):
        start, end = redaction.start() - 1, redaction.end()
        if text[start] in text[max(0, start - 3) : start - 1] and (doubled := _match_doubled_name(text, start, end)):
            yield doubled
            continue
        is_complete = end - start > 2 or text[end : end + 1] in _NAME_TERMINATORS
        if is_complete and text[start] in UNAMBIGUOUS_SURNAMES and text[start - 1] not in FREQUENT_SURNAMES:
            yield text[start:end]  # fast path for most names
            continue
        short_score, long_score = get_score(0, start), get_score(1, start)
        best_score, margin = max(short_score, long_score), long_score - short_score
        if start and _has_middle_character(text, start - 1, get_score(1, start - 1), best_score):
            start -= 1
        elif not _is_person(text, start, best_score + 20 * (end - start == 3 and text[end - 1] in HEAVENLY_STEMS)):
            continue
        elif end - start == 2 and margin > -35 and _has_last_character(text, start, margin):
            end += 1
        yield include_compound_surname(text, start, end)
    for letter in _SURNAME_LETTER_PATTERN.finditer(text):
        if not ends_word(text, letter.start() - 1):
            yield text[letter.start() - 1 : letter.end()]


def _match_doubled_name(text: str, start: int, end: int) -> str:
    """Return the redacted name `text[start:end]` with the full name that directly precedes it, or "".

    王大海王某 is one person, but 王家村王某 and 王伟向王某 are not.
    """
    for full_start in range(max(0, start - 3), start - 1):
        if text[start] not in SURNAMES or not (doubled := DOUBLED_NAME_PATTERN.match(text, full_start, end)):
            continue
        full_name, last = doubled[1], text[start - 1]
        if full_start + len(full_name) != start:
            continue
        end += end - start == 2 and text.startswith(last, end)  # 王大海王某海
        context = text[max(0, start - CONTEXT_RADIUS) : end + CONTEXT_RADIUS]
        is_always_doubled = context.count(full_name[:2]) == context.count(text[full_start:end]) > 1
        is_marked = text.endswith(("告人", *OTHER_ROLE_SUFFIXES), 0, full_start)
        if last in STOP_CHARACTERS or LOCATION_SUFFIX_PATTERN.match(last):
            is_name = is_marked and is_always_doubled
        else:
            is_name = is_marked or is_always_doubled or (last in GIVEN_NAME_CHARACTERS and can_be_name(full_name))
        if is_name:
            return text[full_start:end]
    return ""


def _is_person(text: str, start: int, score: int) -> bool:
    """Return whether a redacted name starts at `start`, unlike 高某 in 提高某产品 or 于某 in 于某日."""
    if text[start] in UNAMBIGUOUS_SURNAMES or len(include_compound_surname(text, start, start + 1)) == 2:
        return True
    follows_role = text.endswith(("人", "、"), 0, start)
    rarity = (text[start] not in LIKELY_SURNAMES) + 2 * (text[start] not in SURNAMES and not follows_role)
    negative_cues = ends_word(text, start) + is_indefinite_determiner(text, start + 1)
    return not (rarity and negative_cues) and score > MIN_SCORE + 14 * rarity + 25 * negative_cues


def _has_middle_character(text: str, start: int, score: int, alternative_score: int) -> bool:
    """Return whether the name has an unredacted middle character: 李小某, but not 照顾段某."""
    surnames = FREQUENT_SURNAMES if text[start + 1] in LIKELY_SURNAMES else SURNAMES
    is_word = get_log_frequency(text[start : start + 2]) > 5 and text[start + 1] not in GIVEN_NAME_CHARACTERS
    is_more_likely = text[start] in surnames and score > max(alternative_score, MIN_SCORE)
    return is_more_likely and not is_word and _is_person(text, start, score)


def _has_last_character(text: str, start: int, margin: int) -> bool:
    """Return whether the name has an unredacted last character: 韦某海, but not 韦某强行.

    A complete name occurs before varying characters, and its prefix never occurs alone.
    """
    last, context = text[start + 2 : start + 3], text[max(0, start - CONTEXT_RADIUS) : start + CONTEXT_RADIUS]
    prefix_count, name_count, extended_count = (context.count(text[start : start + length]) for length in (2, 3, 4))
    if not last.isalpha():
        return False
    if PERSON_NOTE_PATTERN.match(text, start + 3):
        return last != "等"
    if name_count == prefix_count > extended_count:
        return last in GIVEN_NAME_CHARACTERS or margin > -15
    begins_word = name_count == extended_count and starts_word(text, start + 2)
    negative_cues = (
        begins_word + (2 * name_count <= prefix_count) + (last not in GIVEN_NAME_CHARACTERS or last in STOP_CHARACTERS)
    )
    return margin > 25 * negative_cues - 5
