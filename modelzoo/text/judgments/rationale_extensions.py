"""Grounds that are not contiguous with a rationale: a tier after the conclusion, and an organization's conduct."""

import re
from typing import NamedTuple

from modelzoo.text.judgments.spans import Span, find_segment_start
from modelzoo.text.judgments.verdict import Conviction

Rationales = dict[Conviction, list[Span]]

_REST_OF_SENTENCE_PATTERN = re.compile(r"[^；;。]{0,300}")
_CLAUSE_PATTERN = re.compile(r"[，,][^，,]*")
_TIER_PATTERN = re.compile(r"(?:数额|数量|情节|后果)均?[属系为]?(?:特别)?(?:较大|巨大|大|严重|恶劣|较轻)")
_SKIPPABLE_CLAUSE_PATTERN = re.compile(r"[，,](?:其中|.{0,3}共同犯罪|.{0,8}(?:惩处|处罚|刑事责任))")
_MANAGER_ROLE_PATTERN = re.compile("主管人员|责任人")
_ORGANIZATION_SUFFIXES = ("公司", "厂", "社", "院", "局", "中心", "委员会")


class TierClause(NamedTuple):
    span: Span
    wording: str
    defendants: set[str]

    def is_missing_from(self, grounds: str, defendant: str) -> bool:
        return defendant in self.defendants and self.wording not in grounds


def find_trailing_tiers(text: str, conclusion_end: int, defendants: list[str]) -> list[TierClause]:
    """Return the tier clauses, such as ，且数额巨大, that follow `conclusion_end` in the same sentence."""
    rest = _REST_OF_SENTENCE_PATTERN.match(text, conclusion_end)
    # If 构成 follows, the clauses may be the grounds of another conclusion.
    if not rest or "构成" in rest[0] or not _TIER_PATTERN.search(rest[0]):
        return []
    tiers, subjects = [], set(defendants)
    for clause in _CLAUSE_PATTERN.finditer(text, *rest.span()):
        subjects = {name for name in defendants if name in clause[0]} or subjects
        if (tier := _TIER_PATTERN.search(clause[0])) and "罪" not in clause[0].replace("犯罪", ""):
            tiers.append(TierClause(clause.span(), tier[0], subjects))
        elif not _SKIPPABLE_CLAUSE_PATTERN.fullmatch(clause[0]):
            break
    return tiers


def prepend_organization_conduct(text: str, rationales: Rationales) -> Rationales:
    """Prepend a convicted organization's conduct to the rationales of its managers.

    A manager is convicted for that conduct, so the court may state nothing about them but their role.
    """
    conduct_by_charge = {
        charge: spans[0]
        for (name, charge), spans in reversed(rationales.items())
        if name.endswith(_ORGANIZATION_SUFFIXES)
    }
    extended = {}
    for conviction, ((start, end), *tiers) in rationales.items():
        conduct = conduct_by_charge.get(conviction.charge)
        if (
            conduct
            and conduct[1] < start
            and not conviction.defendant.endswith(_ORGANIZATION_SUFFIXES)
            and _MANAGER_ROLE_PATTERN.search(text, start, end)
        ):
            separator_offset = max(conduct[1], find_segment_start(text, "，,；;。：", conduct[1], start) - 1)
            extended[conviction] = [conduct, (separator_offset, end), *tiers]
    return rationales | extended
