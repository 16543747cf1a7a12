"""Preprocessing of a raw case into the forms that systems use."""

from functools import lru_cache

from modelzoo.case import PreparedCase
from modelzoo.text.charges import normalize_charge
from modelzoo.text.masks import People, anonymize_and_mask, find_people, remove_spaces, select_defendant
from modelzoo.text.tokens import tokenize_words

_tokenize_cached = lru_cache(maxsize=8)(tokenize_words)  # the cases of one judgment share their fact


def prepare(
    id: str, charge: str, fact: str, rationale: str = "", defendant: str = "", people: People | None = None
) -> PreparedCase:
    """Anonymize, mask and tokenize a raw case. Pass the judgment's `people` if the case was parsed from one."""
    people = find_case_people(fact, rationale, defendant) if people is None else select_defendant(people, defendant)
    fact, masked_fact = anonymize_and_mask(fact, people)
    rationale, masked_rationale = anonymize_and_mask(rationale, people)
    return PreparedCase(
        id,
        normalize_charge(charge),
        list(_tokenize_cached(masked_fact)),
        list(_tokenize_cached(masked_rationale)),
        fact,
        rationale,
    )


def find_case_people(fact: str, rationale: str = "", defendant: str = "") -> People:
    """Find the people of a case that has no source judgment. `defendant` defaults to the rationale's subject."""
    text = remove_spaces(f"{fact}\n{rationale}")
    people = find_people(text, defendant)
    if not defendant.strip():
        subject = next((name for name in people if f"被告人{name}" in rationale[:20]), "")
        if subject and people[subject] != "被告人":
            return find_people(text, subject)
    return people
