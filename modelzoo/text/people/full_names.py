"""Detection of unredacted names. Each candidate is classified once, using all of its occurrences in the text."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from modelzoo.text.people.dictionary import (
    PERSON_NOTE_PATTERN,
    ends_word,
    get_log_frequency,
)
from modelzoo.text.people.lexicon import (
    COMPOUND_SURNAMES,
    GIVEN_NAME_CHARACTERS,
    LIKELY_SURNAMES,
    REDACTION_MARKS,
    STOP_WORDS,
    SURNAMES,
)
from modelzoo.text.people.mentions import find_mentions
from modelzoo.text.people.network import Occurrences, predict_log_odds
from modelzoo.text.people.scoring import NAME_COLUMNS, PERSON_CONTEXT_THRESHOLD, SpanScores, load_scorer
from modelzoo.text.people.thresholds import COMMON_WORD_LOG_FREQUENCY, compute_threshold

MIN_CANDIDATE_SCORE = -40  # for a candidate with two of the three cues in `_is_plausible`
CUE_SCORE = 14  # added to that minimum for each missing cue
MAX_SCORE_GAP = 45  # a span is dropped if another with the same start scores this much higher
MIN_LOG_ODDS = -9  # the lower bound of the threshold

_REDACTION_SET, _GIVEN_NAME_SET = frozenset(REDACTION_MARKS), frozenset(GIVEN_NAME_CHARACTERS)


def find_full_names(text: str, scores: SpanScores, known: Collection[str]) -> Iterator[str]:
    """Yield names that are not in `known`, most probable first.

    If two candidates overlap at every occurrence, only the more probable one is yielded.
    """
    candidates = find_candidates(text, scores)
    if not (names := [name for name in candidates if name not in known]):
        return
    characters = set("".join(names))
    overlapping = {name for name in known if not characters.isdisjoint(name)}
    occupied = {
        position for start, name in find_mentions(text, overlapping) for position in range(start, start + len(name))
    }
    if not (names := [name for name in names if _has_free_occurrence(name, candidates[name], occupied)]):
        return
    predictions = predict_log_odds(text, scores, names, candidates)
    for log_odds, name in sorted(zip(predictions, names, strict=True), reverse=True):
        start = candidates[name][0][1]
        if (
            log_odds > MIN_LOG_ODDS
            and _has_free_occurrence(name, candidates[name], occupied)
            and log_odds > compute_threshold(text, scores, name, candidates[name], known)
            and (full_name := include_compound_surname(text, start, start + len(name))) not in STOP_WORDS
        ):
            occupied.update(*(range(position, position + len(name)) for _, position in candidates[name]))
            yield full_name


def find_candidates(text: str, scores: SpanScores) -> dict[str, Occurrences]:
    """Map each plausible name to its occurrences, sorted by descending score."""
    candidates: dict[str, Occurrences] = {}
    indices = np.flatnonzero(scores.spans > np.maximum(np.maximum(*scores.spans) - MAX_SCORE_GAP, MIN_CANDIDATE_SCORE))
    for score, index in sorted(zip(scores.spans.take(indices).tolist(), indices.tolist(), strict=True), reverse=True):
        extra_length, start = divmod(index, len(text))
        end = start + 2 + extra_length
        if "某" in (name := text[start:end]):
            continue
        if name in candidates:
            candidates[name].append((score, start))
        elif end <= len(text) and _is_plausible(scores, name, score, start) and is_unredacted_chinese(name):
            candidates[name] = [(score, start)]
    return candidates


def _is_plausible(scores: SpanScores, name: str, score: int, start: int) -> bool:
    """Apply a cheap filter that rejects most spans before the network runs."""
    cue_count = (name[0] in LIKELY_SURNAMES) + (name[-1] in _GIVEN_NAME_SET)  # the context is the third cue
    margin = score + CUE_SCORE * (cue_count - 2) - MIN_CANDIDATE_SCORE
    return margin > 0 or (
        margin + CUE_SCORE > 0 and scores.score_context(start, start + len(name)) > PERSON_CONTEXT_THRESHOLD
    )


def _has_free_occurrence(name: str, occurrences: Occurrences, occupied: set[int]) -> bool:
    """Return whether `name` has a high-scoring occurrence that overlaps no `occupied` position."""
    min_score = occurrences[0][0] - 20
    return not occupied or any(
        occupied.isdisjoint(range(start, start + len(name))) for score, start in occurrences if score >= min_score
    )


def find_names_before_notes(text: str, scores: SpanScores, known: Collection[str]) -> Iterator[str]:
    """Yield the names before notes such as （男，… or （另案处理）, even atypical ones, but not common words."""
    for end in (note.start() for note in PERSON_NOTE_PATTERN.finditer(text, 3)):
        if not any(text[start:end] in known for start in range(max(0, end - 12), end - 1)):
            lengths = (2,) if ends_word(text, end - 3) else (2, 3)
            score, name = max(
                (scores.spans.item(length - 2, end - length), text[end - length : end]) for length in lengths
            )
            is_word = (
                get_log_frequency(name[-2:]) > (COMMON_WORD_LOG_FREQUENCY if has_name_form(name[-2:]) else 5)
                or name[-1] in "人等子者员贩"
            )
            if score > 2 * MIN_CANDIDATE_SCORE and is_unredacted_chinese(name) and not is_word:
                yield name


def include_compound_surname(text: str, start: int, end: int) -> str:
    """Return `text[start:end]`, extended left to complete a compound surname. 欧阳文 is scored as 阳文 after 欧."""
    return text[start - (text[start - 1 : start + 1] in COMPOUND_SURNAMES) : end]


@lru_cache(maxsize=1 << 14)
def can_be_name(word: str) -> bool:
    """Return whether `word` is a plausible full name, given a context in which a name is expected."""
    if (
        len(word) not in NAME_COLUMNS
        or "人" in word
        or "的" in word
        or word in STOP_WORDS
        or not is_unredacted_chinese(word)
    ):
        return False
    return bool(load_scorer()(f"证人{word}的证言").spans[len(word) - 2, 2] > MIN_CANDIDATE_SCORE / 2)


def has_name_form(word: str) -> bool:
    """Return whether the dictionary word `word` could also be a name, as 高原 and 幸福 could."""
    has_name_characters = len(word) > 1 and (word[0] in SURNAMES or _GIVEN_NAME_SET.issuperset(word))
    return has_name_characters and is_unredacted_chinese(word) and word not in STOP_WORDS


def is_unredacted_chinese(name: str) -> bool:
    return name.isalpha() and min(name) > "〇" and _REDACTION_SET.isdisjoint(name)
