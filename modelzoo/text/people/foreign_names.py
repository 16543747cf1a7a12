"""Detection of transliterated and Latin-script names: 吐尔逊·买买提, 吉克阿木, John Smith."""

import re
from collections.abc import Iterator

from modelzoo.text.people.dictionary import get_log_frequency, is_in_substance_name
from modelzoo.text.people.lexicon import (
    HAN_RANGES,
    HEAVENLY_STEMS,
    NAME_SEPARATORS,
    REDACTION_MARKS,
    TRANSLITERATION_CHARACTERS,
)
from modelzoo.text.people.scoring import SpanScores

MAX_PART_LENGTH = 9
_CONNECTIVES = "伙与及对向将被"  # these occur between two names, never inside one
_CHARACTER_WEIGHTS = (
    dict.fromkeys(TRANSLITERATION_CHARACTERS + REDACTION_MARKS, 20)
    | dict.fromkeys(NAME_SEPARATORS, 0)
    | dict.fromkeys(_CONNECTIVES, -500)
)
_DOTTED_NAME_PATTERN = re.compile(
    f"[{NAME_SEPARATORS}](?<=[{HAN_RANGES}].)(?:(?:(?![{_CONNECTIVES}])[{HAN_RANGES}]){{2,7}}[{NAME_SEPARATORS}]){{0,2}}(?=[{HAN_RANGES}]{{2}})"
)
_TRANSLITERATION_PATTERN = re.compile(
    f"[{TRANSLITERATION_CHARACTERS}][{TRANSLITERATION_CHARACTERS}](?:[{TRANSLITERATION_CHARACTERS}某]{{2}}|某)"
)
_ROLE_TRANSLITERATION_PATTERN = re.compile(f"人(?<=[害证]人)([{TRANSLITERATION_CHARACTERS}]{{3}})")
_MONGOLIAN_NAME_PATTERN = re.compile(
    "(?:乌云|斯琴|乌兰|娜仁|萨仁|阿拉坦)(?:其其格|其木格|高娃|图雅|格日乐|毕力格|巴特尔)"
)
_LATIN_NAME_PATTERN = re.compile(r"人(?<=[告害证疑案]人)([A-Z][A-Za-z]{2,20}(?:[ ·][A-Z][A-Za-z]{1,20}){0,4})")


def find_foreign_names(text: str, scores: SpanScores) -> Iterator[str]:
    for match in _DOTTED_NAME_PATTERN.finditer(text):
        score, name, follows_role = _expand_span(text, scores, match.start() - 1, match.end() + 2)
        if score + 55 * follows_role > (35 if match[0][0] in "·•・‧" else 68):
            yield name
    spans = [match.span() for match in _TRANSLITERATION_PATTERN.finditer(text)]
    spans += [match.span(1) for match in _ROLE_TRANSLITERATION_PATTERN.finditer(text)]
    for start, end in spans:
        if scores.before.item(start) > -35 and not is_in_substance_name(text, start):
            score, name, follows_role = _expand_span(text, scores, start, end)
            threshold = 25 if follows_role else 52
            is_place = not follows_role and (any(mark in name[1:] for mark in "乡镇村县") or name.endswith("嘎"))
            if score > threshold and name[1] != "某" and not is_place and not _contains_common_word(name, follows_role):
                yield name
    yield from _MONGOLIAN_NAME_PATTERN.findall(text)
    yield from _LATIN_NAME_PATTERN.findall(text)


def _expand_span(text: str, scores: SpanScores, start: int, end: int) -> tuple[int, str, bool]:
    """Expand `text[start:end]` to the best-scoring name. Return (score, name, whether it follows a role word)."""
    starts = range(max(0, start - MAX_PART_LENGTH), start + 1)
    ends = range(end, min(len(text), end + MAX_PART_LENGTH) + 1)
    best_start = max(
        starts, key=lambda position: scores.before.item(position) + _score_transliteration(text[position:start])
    )
    best_end = max(
        ends,
        key=lambda position: (
            scores.after.item(position)
            + _score_transliteration(text[end:position])
            - _compute_boundary_penalty(text, position)
        ),
    )
    best_end += text[best_end - 1] == "某" and text.startswith(tuple(HEAVENLY_STEMS), best_end)
    name = text[best_start:best_end]
    score = (
        scores.score_context(best_start, best_end)
        + _score_transliteration(name)
        - _compute_boundary_penalty(text, best_end)
    )
    return score, name, text.endswith(("告人", "害人", "证人"), 0, best_start)


def _compute_boundary_penalty(text: str, position: int) -> int:
    """Return the penalty for ending a name inside or just after a common word, such as 如实 in 吐尔逊如实供述."""
    before, across = text[position - 2 : position], text[position - 1 : position + 1]
    return 30 * (max(get_log_frequency(before), get_log_frequency(across)) > 5)


def _score_transliteration(text: str) -> int:
    return sum(_CHARACTER_WEIGHTS.get(character, -45 if character.isalpha() else -500) for character in text)


def _contains_common_word(name: str, follows_role: bool) -> bool:
    """Return whether `name` contains a frequent word, as place and brand names do: 克拉玛依, 摩托罗拉, 江苏克莱."""
    thresholds = {2: 8.5} if follows_role else {2: 7.5, 3: 5, 4: 3}
    return any(
        get_log_frequency(name[start : start + length]) > thresholds[length]
        for length in thresholds
        for start in range(len(name) - length + 1)
    )
