"""Detection of names that the span scorer misses but a role word or a compound surname marks.

Examples: 被害人和平, 上官云飞, 证人王张丽华.
"""

import re
from collections.abc import Collection, Iterator

from modelzoo.text.people.cues import STRONG_LEFT_CUES, score_person_cues
from modelzoo.text.people.dictionary import (
    LOCATION_SUFFIX_PATTERN,
    PERSON_NOTE_PATTERN,
    get_log_frequency,
    get_pos_tag,
    is_word,
    starts_word,
)
from modelzoo.text.people.full_names import has_name_form, is_unredacted_chinese
from modelzoo.text.people.lexicon import (
    COMPOUND_SURNAMES,
    FREQUENT_SURNAMES,
    GIVEN_NAME_CHARACTERS,
    OTHER_ROLE_SUFFIXES,
    STOP_WORDS,
    SURNAMES,
    TRANSLITERATION_CHARACTERS,
)
from modelzoo.text.people.network import CONTEXT_RADIUS
from modelzoo.text.people.scoring import SpanScores, load_scorer
from modelzoo.text.people.thresholds import COMMON_WORD_LOG_FREQUENCY

# Excludes 被告人, which is also an alias.
_OTHER_ROLE_PATTERN = re.compile(f"(?:{'|'.join(OTHER_ROLE_SUFFIXES)})[：:]?")
# The three excluded surnames are accepted only after a role word.
_COMPOUND_SURNAME_PATTERN = re.compile("|".join(sorted(COMPOUND_SURNAMES - {"东方", "长孙", "南宫"})))
_NAME_CHARACTERS = GIVEN_NAME_CHARACTERS + TRANSLITERATION_CHARACTERS
_CUED_NAME_PATTERN = re.compile(
    f"(?:{'|'.join(STRONG_LEFT_CUES)})(?=([{_NAME_CHARACTERS}{''.join(sorted(SURNAMES))}][{_NAME_CHARACTERS}]{{1,2}}))"
)
_LIST_ITEM_PATTERN = re.compile(r"、([^\W某]{2,3})(?=[、和与及])")
_SOURCE_PATTERN = re.compile(r"从([^\W某其]{2,3})处(?=[借购买取索收拿骗])")
# Phrases that follow only a person's name.
_AFTER_PERSON_PATTERN = re.compile(
    f"{PERSON_NOTE_PATTERN.pattern}|的?证言|的陈述|[，,][男女][，,]|系|不备|发生[口争]|(?:驾驶|所有|经营)的|[存停]?[放停]在|等[^待候]|家中|处[借骗募购]|[打砍刺捅撞][伤倒]"
)


def find_compound_surname_names(text: str) -> Iterator[str]:
    """Yield names with a two-character surname.

    The scorer supports only single-character surnames, so each name is scored with 王 substituted for its surname.
    """
    starts = [
        match.start()
        for match in _COMPOUND_SURNAME_PATTERN.finditer(text)
        if not LOCATION_SUFFIX_PATTERN.match(text, match.end())
    ]
    starts += [role.end() for role in _OTHER_ROLE_PATTERN.finditer(text) if _has_long_surname(text, role.end())]
    for start in starts:
        before = text[max(0, start - 4) : start]
        short_score, long_score = load_scorer()(f"{before}王{text[start + 2 : start + 8]}").spans[:, len(before)]
        name = text[start : start + 3 + (long_score > short_score)]
        if (
            max(short_score, long_score) > 0
            and is_unredacted_chinese(name)
            and (len(name) == 4 or name[:2] in COMPOUND_SURNAMES)
        ):
            yield name


def _has_long_surname(text: str, start: int) -> bool:
    """Return whether a name with a two-character surname starts at `start`: 东方亮, 王张丽华, but not 王林超强行."""
    surnames, given_name = text[start : start + 2], text[start + 2 : start + 4]
    has_two_surnames = FREQUENT_SURNAMES.issuperset(surnames) and all(
        character in GIVEN_NAME_CHARACTERS for character in given_name
    )
    return surnames in COMPOUND_SURNAMES or (has_two_surnames and not starts_word(text, start + 3))


def find_word_names(text: str, scores: SpanScores, known: Collection[str]) -> Iterator[str]:
    """Yield dictionary words that are used as names: after a role word, in a list of names, or in 从…处借得."""
    for item in _SOURCE_PATTERN.finditer(text):
        if (
            item[1] not in known
            and item[1][:2] not in known
            and has_name_form(item[1])
            and get_log_frequency(item[1]) < 7
        ):
            yield item[1]
    for item in _LIST_ITEM_PATTERN.finditer(text):
        if item[1] not in known and item[1][:2] not in known and has_name_form(item[1]):
            follows_name = any(text[item.start() - length : item.start()] in known for length in (2, 3))
            if follows_name and _match_known_name(text, item.end() + 1, known):
                yield item[1]
    for role in _OTHER_ROLE_PATTERN.finditer(text):
        start = role.end()
        while name := _match_known_name(text, start, known) or _match_word_name(text, start, known):
            yield name
            start += len(name) + 1
            if text[start - 1 : start] != "、":
                break


def find_cued_names(text: str, scores: SpanScores, known: Collection[str]) -> Iterator[str]:
    """Yield words of name characters between a cue and a boundary, even without a surname: 其妻秀英，村民高原与."""
    for match in _CUED_NAME_PATTERN.finditer(text):
        start = match.start(1)
        if _match_known_name(text, start, known) or _match_known_name(text, start + 1, known):
            continue
        for name in dict.fromkeys((match[1], match[1][:2])):
            end = start + len(name)
            is_delimited = text.startswith(tuple("，。、与和及将"), end) and not starts_word(text, end)
            is_noun = get_pos_tag(name) in ("", "n", "nr", "ns", "nz") and (
                get_log_frequency(name) < 4 or has_name_form(name)
            )
            is_common = get_log_frequency(name) > COMMON_WORD_LOG_FREQUENCY and not text.startswith("、", end)
            if (
                is_noun
                and not is_common
                and name not in STOP_WORDS
                and (is_delimited or score_person_cues(text, start, end) > 2)
            ):
                yield name
                break


def _match_known_name(text: str, start: int, known: Collection[str]) -> str:
    return next((name for length in (4, 3, 2) if (name := text[start : start + length]) in known), "")


def _match_word_name(text: str, start: int, known: Collection[str]) -> str:
    trigram = text[start : start + 3]
    end = start + 2 + (is_word(trigram) and trigram[-1] in GIVEN_NAME_CHARACTERS)  # 向阳花
    word = text[start:end]
    if not has_name_form(word):
        return ""
    is_listed = text.startswith("、", end) and _match_known_name(text, end + 1, known)
    ends_clause = word[0] in FREQUENT_SURNAMES and text.startswith(("，", "。"), end)
    if is_listed or ends_clause or _AFTER_PERSON_PATTERN.match(text, end) or _is_repeated_as_person(text, word, end):
        return word
    return ""


def _is_repeated_as_person(text: str, word: str, end: int) -> bool:
    """Return whether `word` recurs after `end` in a person's context, as 将成功打伤 does after 被害人成功."""
    next_start = text.find(word, end, end + CONTEXT_RADIUS)
    return (
        next_start > 0
        and text[next_start - 1] in "将致与对把趁"
        and not text.startswith(text[end], next_start + len(word))
    )
