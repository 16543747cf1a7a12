"""Detection of a lone surname that refers to a person named elsewhere: 将李打伤, 王局长."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from modelzoo.text.people.dictionary import LOCATION_SUFFIX_REGEX, ends_word, get_log_frequency, get_pos_tag
from modelzoo.text.people.lexicon import LIKELY_SURNAMES, REDACTION_MARKS, STOP_WORDS, UNAMBIGUOUS_SURNAMES
from modelzoo.text.people.scoring import SpanScores, load_scorer

_TITLE_PATTERN = re.compile(
    "总(?![计共额价])|经理|[局处科行校院镇乡县市队厂所]长|书记|主任|老[板师]|师傅|先生|女士|[哥姐姓]"
)
_NON_PERSON_PATTERN = re.compile(f"(?<=芙蓉)王|..?(?:{LOCATION_SUFFIX_REGEX})|.家[园坊]|.家.[村镇]|高血")
_CONTEXT_THRESHOLDS = {True: -62, False: -25}  # keyed by whether the surname is in UNAMBIGUOUS_SURNAMES


def find_lone_surnames(text: str, scores: SpanScores, names: Collection[str]) -> Iterator[str]:
    name_set, lengths = set(names), set(map(len, names))
    for surname in dict.fromkeys(name[0] for name in names if name[0] in LIKELY_SURNAMES):
        position = text.find(surname)
        while position >= 0:
            begins_name = text[position + 1 : position + 2] == "某" or not name_set.isdisjoint(
                [text[position : position + length] for length in lengths]
            )
            if not begins_name and _is_surname_reference(text, position, scores):
                yield surname
                break
            position = text.find(surname, position + 1)


def is_lone_surname(text: str, position: int) -> bool:
    start = max(0, position - 4)
    return _is_surname_in_context(text[start : position + 5], position - start)


@lru_cache(maxsize=256)  # the mentions in one text are searched several times
def _is_surname_in_context(context: str, position: int) -> bool:
    return _is_surname_reference(context, position, load_scorer()(context))


def _is_surname_reference(text: str, position: int, scores: SpanScores) -> bool:
    if ends_word(text, position) or text.startswith(tuple(REDACTION_MARKS), position + 1):
        return False
    if _TITLE_PATTERN.match(text, position + 1):
        return True
    if _NON_PERSON_PATTERN.match(text, position):
        return False
    bigram = text[position : position + 2]
    is_word = bigram in STOP_WORDS or (
        get_log_frequency(bigram) > 0 and (get_pos_tag(bigram) != "nr" or bigram[0] not in UNAMBIGUOUS_SURNAMES)
    )
    return (
        not is_word
        and scores.score_context(position, position + 1) > _CONTEXT_THRESHOLDS[bigram[0] in UNAMBIGUOUS_SURNAMES]
    )
