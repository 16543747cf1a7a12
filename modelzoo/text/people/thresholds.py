"""The log-odds above which a candidate is accepted as a full name, by its form and the words next to it.

The thresholds correct the network for the differences between its synthetic training text and real judgments. They
are usually negative, because a missed name costs more than a masked word.
"""

import re
from collections.abc import Collection
from math import inf

from modelzoo.text.people.cues import (
    NON_PERSON_ENDINGS,
    STRONG_LEFT_CUES,
    follows_place,
    has_non_person_suffix,
    score_person_cues,
    splits_word,
)
from modelzoo.text.people.dictionary import PERSON_NOTE_PATTERN, get_log_frequency, get_pos_tag, is_in_substance_name
from modelzoo.text.people.lexicon import (
    FREQUENT_SURNAMES,
    GIVEN_NAME_CHARACTERS,
    LIKELY_SURNAMES,
    OTHER_ROLE_SUFFIXES,
    STOP_CHARACTERS,
    STOP_WORDS,
    SURNAMES,
    UNAMBIGUOUS_SURNAMES,
)
from modelzoo.text.people.network import Occurrences
from modelzoo.text.people.scoring import PERSON_CONTEXT_THRESHOLD, SpanScores

MARKED_THRESHOLD = -3.5  # next to a role word or a note, before penalties and bonuses
UNMARKED_THRESHOLD = -2.5  # elsewhere, before penalties and bonuses
MAX_THRESHOLD = 1.5  # for an unmarked name that ends in a typical character
CUE_BONUSES = (0, 1.5, 4, 6, 7)  # indexed by `score_person_cues`
MAX_INSPECTED_OCCURRENCES = 4
COMMON_WORD_LOG_FREQUENCY = 8.5  # typical of words such as 安全 and 朋友

_PHRASE_PATTERN = re.compile(
    "[东西南北][往向至][东西南北]|[左右][大小上下前后]?[眼耳鼻脸颊肩胸腰腹手腕肘腿膝脚肺肾臂肢].?|承[建包租运]方"
    "|[的之].+|[从来于代向和由时].?其|[从向由]其.|.[该被].?|..[该被的厂丸砦]|向本.?"
)
_GIVEN_NAME_SET = frozenset(GIVEN_NAME_CHARACTERS)


def compute_threshold(
    text: str, scores: SpanScores, name: str, occurrences: Occurrences, known: Collection[str]
) -> float:
    start = occurrences[0][1]
    end = start + len(name)
    is_marked = text.endswith(OTHER_ROLE_SUFFIXES, 0, start) or PERSON_NOTE_PATTERN.match(text, end) is not None
    is_unit = name[0] in "元万余年" and start > 0 and text[start - 1] in "0123456789>"  # 30余根
    if is_unit or name in STOP_WORDS or _PHRASE_PATTERN.fullmatch(name):
        return inf
    penalty, is_listed = _compute_phrase_penalty(name, known), _is_listed(text, start, end, known)
    if is_marked or text.endswith("告人", 0, start):
        has_person_context = scores.score_context(start, end) > PERSON_CONTEXT_THRESHOLD - 7
        is_typical = has_person_context and name[0] in LIKELY_SURNAMES and occurrences[0][0] > 0
        bonus = max(4.5 * is_marked, 2 * is_listed) + 1.3 * has_person_context + 2.5 * is_typical
        return MARKED_THRESHOLD + penalty + _compute_rarity_penalty(name) - bonus
    if is_in_substance_name(text, start) or name in STRONG_LEFT_CUES:
        return inf
    starts = [position for _, position in occurrences[:MAX_INSPECTED_OCCURRENCES]]
    cue_score = max(2 * is_listed, *(score_person_cues(text, position, position + len(name)) for position in starts))
    penalty += _compute_non_person_penalty(text, name, starts) / max(1, cue_score)
    penalty += 3 * (get_log_frequency(name) > 7.5 and not _GIVEN_NAME_SET.issuperset(name))  # 双方, 司机
    penalty += 1.5 * (len(occurrences) > 1)  # places and companies recur more often than in the training text
    bonus = CUE_BONUSES[cue_score] + _compute_form_bonus(name) + max(-2, min(occurrences[0][0] / 10, 2))
    threshold = UNMARKED_THRESHOLD + penalty - bonus
    return min(threshold, MAX_THRESHOLD) if name[-1] in _GIVEN_NAME_SET else threshold


def _is_listed(text: str, start: int, end: int, known: Collection[str]) -> bool:
    """Return whether 、 joins `text[start:end]` to a `known` name."""
    follows_name = text[start - 1 : start] == "、" and any(
        text[start - 1 - length : start - 1] in known for length in (2, 3)
    )
    return follows_name or (
        text[end : end + 1] == "、" and any(text[end + 1 : end + 1 + length] in known for length in (2, 3))
    )


def _compute_form_bonus(name: str) -> float:
    """Return the threshold decrease for a `name` with a frequent surname or a typical given name."""
    is_typical = _GIVEN_NAME_SET.issuperset(name[1:])
    surname_bonus = (name[0] in UNAMBIGUOUS_SURNAMES) + (name[0] in FREQUENT_SURNAMES) * (1 + is_typical)
    has_long_given_name = len(name) == 3 and name[0] in SURNAMES and name[2] in _GIVEN_NAME_SET
    is_reduplicated = name[-1] == name[-2] and get_log_frequency(name[-2:]) < 5
    return surname_bonus + 1.5 * has_long_given_name + 2 * is_reduplicated


def _compute_non_person_penalty(text: str, name: str, starts: list[int]) -> float:
    """Return the threshold increase for a `name` that looks like a word, a place, a company or a product."""
    log_frequency, last = get_log_frequency(name), name[-1]
    is_person_entry = get_pos_tag(name) == "nr" and _GIVEN_NAME_SET.issuperset(name[1:])
    return (
        (max(0, log_frequency - 4) if is_person_entry else log_frequency and 2 + log_frequency / 3)
        + 3 * (get_pos_tag(name) == "ns")
        + 3 * any(has_non_person_suffix(text, start + len(name)) for start in starts)
        + 4 * (last in NON_PERSON_ENDINGS)
        + 3 * all(splits_word(text, start) for start in starts)
        + 2 * (last in STOP_CHARACTERS and last not in _GIVEN_NAME_SET)
        + 2 * follows_place(text, starts[0])
        + 2.5 * (_contains_word(name) and not _GIVEN_NAME_SET.issuperset(name[1:]))
    )


def _contains_word(name: str) -> bool:
    return len(name) == 3 and max(get_log_frequency(name[:2]), get_log_frequency(name[1:])) > 5


def _compute_phrase_penalty(name: str, known: Collection[str]) -> float:
    """Return the threshold increase for a `name` that also reads as a phrase."""
    surname, contains_word, penalty = name[0], _contains_word(name), 0
    if surname in STOP_CHARACTERS and contains_word and (surname not in SURNAMES or get_log_frequency(name[1:]) > 6):
        penalty += 3  # 向云南, 以营利
    if surname not in FREQUENT_SURNAMES and len(name) == 3 and get_log_frequency(name[:2]) > COMMON_WORD_LOG_FREQUENCY:
        penalty += 4  # 安全法
    if contains_word and get_log_frequency(name[1:]) > 10 and not _GIVEN_NAME_SET.issuperset(name[1:]):
        penalty += 3  # 方经济
    is_verb_phrase = (name[1] in STOP_CHARACTERS or contains_word) and not _GIVEN_NAME_SET.issuperset(name[1:])
    if is_verb_phrase and any(other[:1] == surname for other in known):
        # A known person's surname followed by a verb phrase, whose object may be another surname: 王将李刺伤.
        penalty += 3 + 3 * any(other[:1] == name[-1] for other in known)
    return penalty


def _compute_rarity_penalty(name: str) -> float:
    """Return the threshold increase for an atypical name. Such names are overrepresented in the training data."""
    surname, is_typical = name[0], _GIVEN_NAME_SET.issuperset(name[1:])
    penalty = 0.7 * ((surname not in LIKELY_SURNAMES) + (surname not in SURNAMES))
    penalty += _compute_dictionary_penalty(name, is_typical)
    return penalty if is_typical else penalty + 1 + 2 * _contains_word(name) + 2 * (surname not in SURNAMES)


def _compute_dictionary_penalty(name: str, is_typical: bool) -> float:
    """Return the threshold increase for a `name` that is in the dictionary, which also contains real names."""
    log_frequency = get_log_frequency(name)
    if get_pos_tag(name) == "nr" and (is_typical or len(name) == 3):
        return max(0, log_frequency - 5)
    return log_frequency and 2.5 + log_frequency**2 / 12 + 4 * (get_pos_tag(name)[:1] == "v")
