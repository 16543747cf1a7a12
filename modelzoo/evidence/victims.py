"""Extraction of deaths and injuries, with their severity and victim counts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from modelzoo.evidence.spans import (
    DEFENDANT,
    PERSON_PATTERN,
    TextSpan,
    get_clause_prefix,
    get_sentence_prefix,
    remove_parentheticals,
)
from modelzoo.text.details import VICTIM_COUNT_KINDS, Detail, DetailKind

HARMS = list(VICTIM_COUNT_KINDS)  # in decreasing order of severity
_PERSON_LIST_PATTERN = re.compile(
    f"(?:(?:{PERSON_PATTERN.pattern})(?:(?:、|[及和与]|以及)[^，、。的]{{0,7}}?(?={PERSON_PATTERN.pattern}))?)+"
)
_CAUSATION_PATTERN = re.compile("致|造成|[将把]|[打砍捅刺撞杀殴]")
_NON_HARM_PATTERN = re.compile("鉴定标准|的?标准》|后果的?发生|的?危险")
_KILLING_PATTERN = re.compile("(?<![去要想欲言])[杀打砍捅刺掐勒撞毒烧淹]死(?!你|他们)|殁年|尸[体检]")
# Marks an act that was intended but not necessarily committed.
_INTENT_PATTERN = re.compile("[欲想]|[企意试]图|打算|准备|决[定意]|预谋|扬言|声称|威胁")
_AUTOPSY_OR_PAYMENT_PATTERN = re.compile("鉴定|检验|尸检|赔|支付")
_DAMAGES_PATTERN = re.compile("[^。；]{0,7}赔")


def find_harms(fact: str, details: Sequence[Detail]) -> Iterator[Detail]:
    """Yield each harm to another person, its grade and its victim count. Only a victim's most severe harm counts."""
    harm_mentions = _find_harm_mentions(fact, details)
    by_severity = sorted(harm_mentions, key=lambda pair: HARMS.index(pair[0].value), reverse=True)
    worst_harms = {person: harm.value for harm, people in by_severity for person in people}
    grades = {detail.start: detail for detail in details if detail.kind is DetailKind.HARM_GRADE}
    victims: dict[str, dict[str, Detail]] = defaultdict(dict)  # the first mention, by harm and person
    for harm, people in harm_mentions:
        harmed_people = [person for person in people if worst_harms[person] == harm.value]
        if harmed_people or not people:
            yield harm
            yield from (grades[start] for start in (harm.end, harm.end + 1) if start in grades)
            for person in harmed_people or [""]:
                victims[harm.value].setdefault(person, harm)
    for value, mentions in victims.items():
        named = [harm for person, harm in mentions.items() if person]
        named = _deduplicate_deaths(fact, named) if value == "死亡" else named
        yield from _count_victims(VICTIM_COUNT_KINDS[value], named or [mentions[""]], details)


def _deduplicate_deaths(fact: str, mentions: list[Detail]) -> list[Detail]:
    """Drop deaths restated in an autopsy or a claim for damages, which often use another alias for the victim."""
    restated = [
        mention
        for mention in mentions
        if _AUTOPSY_OR_PAYMENT_PATTERN.search(get_sentence_prefix(fact, mention.start))
        or _DAMAGES_PATTERN.match(fact, mention.end)
    ]
    return (
        mentions if len(set(restated)) > 1 else [mention for mention in mentions if mention not in restated] or restated
    )


def _count_victims(kind: DetailKind, mentions: Sequence[Detail], details: Sequence[Detail]) -> Iterator[Detail]:
    """Return count details for the number of `mentions`, or for the count that the fact states if that is higher."""
    stated = [detail for detail in details if detail.kind is kind and detail.value.isdecimal()]
    count = str(max([len(mentions), *(int(detail.value) for detail in stated)]))
    evidence = [detail for detail in stated if detail.value == count] or mentions
    return (Detail(kind, count, detail.start, detail.end) for detail in evidence)


def _find_harm_mentions(fact: str, details: Sequence[Detail]) -> list[tuple[Detail, list[str]]]:
    """Return each mention of a harm with its victims, excluding harms to the defendant alone."""
    mentions = [
        detail for detail in details if detail.kind is DetailKind.HARM and not _NON_HARM_PATTERN.match(fact, detail.end)
    ]
    killings = (
        match
        for match in _KILLING_PATTERN.finditer(fact)
        if not _INTENT_PATTERN.search(get_clause_prefix(fact, match.start()))
    )
    if not any(mention.value == "死亡" for mention in mentions) and (killing := next(killings, None)):
        mentions.append(Detail(DetailKind.HARM, "死亡", *killing.span()))
    pairs = [(mention, _find_harmed_people(fact, TextSpan(mention.start, mention.end))) for mention in mentions]
    return [
        (harm, [person for person in people if person != DEFENDANT]) for harm, people in pairs if people != [DEFENDANT]
    ]


def _find_harmed_people(fact: str, harm: TextSpan) -> list[str]:
    """Return the people named last before `harm`. The defendant counts only if not described as its cause."""
    prefix = remove_parentheticals(get_sentence_prefix(fact, harm.start))
    clause = remove_parentheticals(get_clause_prefix(fact, harm.start))
    for group in reversed(list(_PERSON_LIST_PATTERN.finditer(prefix))):
        people, following = list(dict.fromkeys(PERSON_PATTERN.findall(group[0]))), prefix[group.end() :]
        if people != [DEFENDANT]:
            return [] if "被害人" in following else people
        if (
            not _CAUSATION_PATTERN.search(following)
            and "被害人" not in following
            and (len(following) <= len(clause) or "伤" in following)
        ):
            return people
    return []
