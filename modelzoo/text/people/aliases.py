"""Assignment of the aliases that replace names in anonymized text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, product
from string import ascii_uppercase

from modelzoo.text.people.detection import find_names, find_recurring_codefendants, find_recurring_defendant
from modelzoo.text.people.lexicon import ALIAS_LETTERS, HEAVENLY_STEMS, LIKELY_SURNAMES, REDACTION_MARKS
from modelzoo.text.people.mentions import find_mentions
from modelzoo.text.people.name_parts import split_name_parts

People = dict[str, str]  # name -> alias

DEFENDANT, CORPORATE_DEFENDANT = "被告人", "被告单位"
_ORGANIZATION_PATTERN = re.compile(".{2}(?:公司|集团|中心|学校)$|.{4}[厂院社会部站所局店]$")
_DEFENDANT_NOISE_PATTERN = re.compile(r"\s|被告(?:人|单位)?[：:]?|[（(][^（()）]{0,40}[）)](?=\s*(?:$|[、，,；;]))")


def find_people(text: str, defendant: str = "") -> People:
    """Return an alias for every name in `text`. `defendant` defaults to the first name that follows 被告人."""
    defendants = [name for name in re.split("[、，,；;]", _DEFENDANT_NOISE_PATTERN.sub("", defendant)) if len(name) > 1]
    roles = find_names(text, defendants or find_recurring_codefendants(text)) | dict.fromkeys(defendants, DEFENDANT)
    accused = [name for name, role in roles.items() if role == DEFENDANT]
    if not defendants and (not accused or accused[0][0] not in LIKELY_SURNAMES):
        recurring = find_recurring_defendant(text)
        if len(recurring) > len(accused[0] if accused else ""):
            return find_people(text, recurring)
    if not accused:
        return assign_aliases(text, roles, {})
    first = accused[0]
    is_sole_defendant = len(accused) == 1 or first not in text
    assigned = assign_sole_defendant_aliases(first, roles) if is_sole_defendant else select_defendant({}, first)
    return assign_aliases(text, roles, assigned)


def assign_sole_defendant_aliases(name: str, roles: dict[str, str]) -> People:
    """Map every variant of `name` to the defendant's alias. Courts often redact only some mentions of a name."""
    variants = [other for other, role in roles.items() if role == DEFENDANT and _is_same_person(name, other)]
    variants += [part for part in split_name_parts(name) if part in roles]
    return dict.fromkeys([name, *variants], _get_defendant_alias(name))


def _is_same_person(name: str, other: str) -> bool:
    has_different_suffix = name[-1] != other[-1] and all(
        last in HEAVENLY_STEMS or last.isdecimal() for last in (name[-1], other[-1])
    )
    is_redacted = any(mark in name + other for mark in REDACTION_MARKS)
    return name[0] == other[0] and not has_different_suffix and (is_redacted or name in other or other in name)


def assign_aliases(text: str, roles: dict[str, str], assigned: People) -> People:
    """Return `assigned` plus aliases for the other names, by role and first mention: 被害人甲, 乙某, 同案人丙."""
    people = dict(assigned)
    used_letters = {alias.removesuffix("某").lstrip("被害证同案人") for alias in assigned.values()}
    letters = (letter for letter in _iter_alias_letters() if letter not in used_letters)
    surnames = {name[0] for name in roles if name not in assigned}  # limits the search to unassigned names
    mentioned = dict.fromkeys(name for _, name in find_mentions(text, {name for name in roles if name[0] in surnames}))
    names = [*mentioned, *(name for name, role in roles.items() if role == DEFENDANT)]
    parts = {part for name in roles for part in split_name_parts(name) if not roles.get(part)}
    names_by_short_form = defaultdict(list)
    for name in names:
        for short_form in (name[0], *split_name_parts(name)):
            names_by_short_form[short_form].append(name)
    for name in sorted(names, key=lambda name: len(name) == 1 or name in parts):
        if name in people:
            continue
        if (len(name) == 1 or name in parts) and (alias := _get_unique_alias(names_by_short_form[name], people)):
            people[name] = alias
        elif roles[name] == DEFENDANT:
            people[name] = CORPORATE_DEFENDANT if _ORGANIZATION_PATTERN.search(name) else "同案人" + next(letters)
        else:
            people[name] = roles[name] + next(letters) if roles[name] else next(letters) + "某"
    return people


def _get_unique_alias(names: list[str], people: People) -> str:
    """Return the alias of `names`, which share a surname or a name part, or "" unless they have exactly one."""
    aliases = {people[name] for name in names if name in people}
    return aliases.pop() if len(aliases) == 1 else ""


def select_defendant(people: People, defendant: str) -> People:
    """Return a judgment's `people` for one of its cases, with `defendant` and its variants aliased as 被告人."""
    current_alias, new_alias = people.get(defendant), _get_defendant_alias(defendant)
    if not defendant or current_alias == new_alias:
        return people
    variants = [name for name, alias in people.items() if alias == current_alias]
    return people | dict.fromkeys([*variants, defendant], new_alias)


def _get_defendant_alias(name: str) -> str:
    return CORPORATE_DEFENDANT if _ORGANIZATION_PATTERN.search(name) else DEFENDANT


def _iter_alias_letters() -> Iterator[str]:
    yield from ALIAS_LETTERS
    for length in count(1):
        yield from map("".join, product(ascii_uppercase.replace("X", ""), repeat=length))
