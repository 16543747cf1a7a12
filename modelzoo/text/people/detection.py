"""Detection of all names in a text, and of each person's role in the case."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import filterfalse, takewhile

from modelzoo.text.people.dictionary import get_log_frequency
from modelzoo.text.people.foreign_names import find_foreign_names
from modelzoo.text.people.full_names import can_be_name, find_full_names, find_names_before_notes
from modelzoo.text.people.lexicon import (
    ALIAS_LETTERS,
    FREQUENT_SURNAMES,
    GIVEN_NAME_CHARACTERS,
    HAN_RANGES,
    LIKELY_SURNAMES,
    REDACTION_MARKS,
    STOP_CHARACTERS,
    TRANSLITERATION_CHARACTERS,
)
from modelzoo.text.people.marked_names import find_compound_surname_names, find_cued_names, find_word_names
from modelzoo.text.people.name_parts import split_name_parts
from modelzoo.text.people.nicknames import NICKNAME_PATTERN, find_nicknames
from modelzoo.text.people.redacted_names import find_redacted_names
from modelzoo.text.people.scoring import load_scorer
from modelzoo.text.people.surnames import find_lone_surnames

# Maps each role word to the canonical role that is used in anonymized text.
ROLES = {
    "被告人": "被告人",
    "犯罪嫌疑人": "被告人",
    "嫌疑人": "同案人",
    "同案人": "同案人",
    "同案犯": "同案人",
    "被害人": "被害人",
    "受害人": "被害人",
    "死者": "被害人",
    "伤者": "被害人",
    "失主": "被害人",
    "证人": "证人",
}
_ROLE_PATTERN = re.compile(f"({'|'.join(ROLES)})[：:]?")
_LIST_SEPARATOR_PATTERN = re.compile(r"(?:[（(][^（()）]{1,40}[）)])?、")
_TESTIMONY_PATTERN = re.compile(  # in a list of evidence, the text between a role word and 陈述 or 证言
    f"人(?:(?<=害人)|(?<=证人))(?!.某[^、]{{2}})((?:[{HAN_RANGES}\\d]{{2,4}}+、){{0,40}}+[{HAN_RANGES}]{{2,3}}?)(?:等人?)?的?(?:报案及?)?(?:陈述|证言)"
)
_AFTER_DEFENDANT_PATTERN = re.compile("被告人(?=(.{2,8}))")
_FOUR_CHARACTER_NAME_PATTERN = re.compile(
    f"[^\\W{STOP_CHARACTERS}][{GIVEN_NAME_CHARACTERS}{TRANSLITERATION_CHARACTERS}]{{3}}"
)
# False positives: an alias, or a span that overlaps an alias or a role word.
_ALIAS_PATTERN = re.compile(
    f"[{ALIAS_LETTERS}×].*|[A-Z]{{1,3}}某?|.*[^某][{ALIAS_LETTERS}]某|.*×××|人.*|.*[告害证案]人.*"
)


def find_names(text: str, known: Collection[str] = ()) -> dict[str, str]:
    """Map each name in `text` to its role, or to "" if none is stated. `known` names are always included."""
    scores = load_scorer()(text)
    foreign = list(find_foreign_names(text, scores))
    redacted = dict.fromkeys(find_redacted_names(text, scores))
    parts = [part for name in [*known, *foreign, *redacted] for part in split_name_parts(name)]
    pattern_matches = dict.fromkeys(
        [*foreign, *parts, *find_compound_surname_names(text), *redacted, *find_nicknames(text)]
    )
    names = dict.fromkeys([*known, *filterfalse(_ALIAS_PATTERN.fullmatch, pattern_matches)])
    for detect in (find_full_names, find_names_before_notes, find_word_names, find_cued_names, find_lone_surnames):
        names |= dict.fromkeys(filterfalse(_ALIAS_PATTERN.fullmatch, detect(text, scores, names)))
    roles = dict.fromkeys(known, "")
    for name, role in _iter_names_after_roles(text, names):
        roles[name] = roles.get(name) or role
    return _drop_false_defendants(text, roles | {name: "" for name in names if name not in roles}, known)


def _drop_false_defendants(text: str, roles: dict[str, str], known: Collection[str]) -> dict[str, str]:
    """Remove false defendant names from `roles`.

    In anonymized text, 被告人 is itself an alias, and the words after it can look like a name: 被告人向长宁支行.
    """
    accused = {name for name, role in roles.items() if role == "被告人"}
    uncertain = {
        name for name in accused if name not in known and name[0] not in FREQUENT_SURNAMES and not _is_redacted(name)
    }
    if not uncertain:
        return roles
    starts, lengths = [role.end() for role in re.finditer("被告人", text)], set(map(len, accused))
    mention_counts = Counter(
        name for start in starts for name in {text[start : start + length] for length in lengths} & accused
    )
    if (unnamed_count := len(starts) - mention_counts.total()) < 1:
        return roles
    certain_count = sum(mention_counts[name] for name in mention_counts.keys() - uncertain)
    dropped = {
        name for name in uncertain if mention_counts[name] + certain_count <= unnamed_count or _is_dictionary_word(name)
    }
    return {name: role for name, role in roles.items() if name not in dropped}


def _is_dictionary_word(name: str) -> bool:
    return name[0] not in LIKELY_SURNAMES and get_log_frequency(name) > 0


def _is_redacted(name: str) -> bool:
    return name[1] in REDACTION_MARKS and name[0] not in STOP_CHARACTERS


def _iter_names_after_roles(text: str, names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield (name, role) for each name that follows a role word. Names joined by 、 share the role."""
    lengths = sorted({len(name) for name in names} - {0, 1}, reverse=True)
    for role in _ROLE_PATTERN.finditer(text):
        separator: re.Match[str] | None = role
        while separator:
            start, separator = separator.end(), None
            for length in lengths:
                if (name := text[start : start + length]) in names:
                    yield name, ROLES[role[1]]
                    separator = _LIST_SEPARATOR_PATTERN.match(text, start + length)
                    break


def scan_judgment_names(text: str, parties_end: int) -> dict[str, str]:
    """Return names and roles from a fast scan of a whole judgment.

    Nicknames come from the parties section, `text[:parties_end]`, and witnesses and victims from the list of
    evidence. They help to identify the people in the fact.
    """
    names = dict.fromkeys(NICKNAME_PATTERN.findall(text, 0, parties_end), "")
    for match in _TESTIMONY_PATTERN.finditer(text):
        for name in match[1].split("、"):
            if name not in names and can_be_name(name):
                names[name] = "证人" if text[match.start() - 1] == "证" else "被害人"
    return names


def find_recurring_defendant(text: str) -> str:
    """Return the name that follows most occurrences of 被告人, including the first and the last, or "".

    This detects a defendant whose name matches no known pattern.
    """
    continuations = _AFTER_DEFENDANT_PATTERN.findall(text)
    name = _get_common_prefix([continuations[0], continuations[-1]]) if len(continuations) > 1 else ""
    matching = [continuation for continuation in continuations if continuation.startswith(name[:2])]
    name = _get_common_prefix(matching)
    is_phrase = (
        get_log_frequency(name[:2])
        or not name.isalpha()
        or (name[0] in STOP_CHARACTERS and name[1:2] not in GIVEN_NAME_CHARACTERS + "某")
    )
    return name if 2 <= len(name) <= 6 and 2 * len(matching) > len(continuations) and not is_phrase else ""


def find_recurring_codefendants(text: str) -> list[str]:
    """Return the four-character names that follow 被告人 more than once, each time before varying text."""
    continuations = defaultdict(list)
    for continuation in _AFTER_DEFENDANT_PATTERN.findall(text):
        continuations[continuation[:2]].append(continuation)
    prefixes = (_get_common_prefix(group) for group in continuations.values() if len(group) > 1)
    return [
        name for name in prefixes if _FOUR_CHARACTER_NAME_PATTERN.fullmatch(name) and get_log_frequency(name[:2]) < 4
    ]


def _get_common_prefix(texts: list[str]) -> str:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in columns)
