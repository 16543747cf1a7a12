"""Extraction of each conviction's rationale from the court's opinion."""

import re
from itertools import islice

from modelzoo.text.charges import names_selection
from modelzoo.text.judgments.holdings import Holding, find_holdings
from modelzoo.text.judgments.rationale_extensions import Rationales, find_trailing_tiers, prepend_organization_conduct
from modelzoo.text.judgments.spans import Span, trim_span
from modelzoo.text.judgments.verdict import Conviction

MAX_HOLDINGS = 1000  # per opinion, since each holding is matched against every defendant

_PART_PATTERN = re.compile(r"[^；;。]+")
_PART_PER_SUBJECT_PATTERN = re.compile(r"[^；;。](?:(?![，,]被告)[^；;。])*")
_FURTHER_ACT_PATTERN = re.compile(r"[，,](?=[其他]?(?:之?后)?(?:又|还|并|且|同时|另|再次))")
_ALL_DEFENDANTS_PATTERN = re.compile(r"[二两三四五六七八九十各述列\d]名?被告")
# A person named after 明知 is the object of an accomplice's knowledge, not the subject of the part.
_KNOWLEDGE_CLAUSE_PATTERN = re.compile(r"明知[^，,]*")
_CHARGE_UPHELD_PATTERN = re.compile(r"(?:指控|罪名)[^罪]*(?:犯罪[^罪]*)?(?:罪名[^罪]*)?(?:成立|正确)$")


def extract_rationales(text: str, opinion: Span, convictions: list[Conviction]) -> Rationales:
    """Return each conviction's rationale, if any: its first direct holding, or else its first holding of any kind."""
    convicted = set(convictions)
    defendants = list(dict.fromkeys(defendant for defendant, _ in convictions))
    charges = list(dict.fromkeys(charge for _, charge in convictions))
    direct: Rationales = {}
    indirect: Rationales = {}
    for holding in islice(find_holdings(text, opinion, defendants), MAX_HOLDINGS):
        named_charges = _find_named_charges(holding.conclusion, charges)
        tiers = find_trailing_tiers(text, holding.end, defendants) if len(named_charges) == 1 else []
        for defendant, parts in _group_parts_by_defendant(text, holding, defendants).items() if named_charges else ():
            matched = [Conviction(defendant, charge) for charge in named_charges if (defendant, charge) in convicted]
            grounds_spans = _split_grounds_by_charge(text, parts, len(matched))
            for conviction, (start, end) in zip(matched, grounds_spans, strict=False):
                tier_spans = [tier.span for tier in tiers if tier.is_missing_from(text[start:end], defendant)]
                rationales = direct if holding.is_direct else indirect
                rationales.setdefault(conviction, [trim_span(text, start, end), *tier_spans])
        if len(direct) == len(convictions):
            break
    return prepend_organization_conduct(text, indirect | direct)


def _find_named_charges(conclusion: str, charges: list[str]) -> list[str]:
    """Return the `charges` that `conclusion` names, in order of appearance.

    A single charge also matches if it is misspelled or shortened, or if the conclusion only says that it is upheld.
    """
    if len(charges) == 1:
        characters = set(charges[0])
        is_similar = len(characters & set(conclusion)) >= 0.75 * len(characters)
        is_named = is_similar or _CHARGE_UPHELD_PATTERN.search(conclusion) or names_selection(conclusion, charges[0])
        return charges if is_named else []
    offsets = {}
    for charge in sorted(charges, key=len, reverse=True):
        # Opinions shorten selective charges such as 贩卖、运输毒品罪.
        wording = charge if charge in conclusion else charge.rpartition("、")[2]
        if wording in conclusion:
            offsets[charge] = conclusion.find(wording)
            conclusion = conclusion.replace(wording, "_" * len(wording))  # 合同诈骗罪 does not name 诈骗罪
    return sorted(offsets, key=offsets.__getitem__)


def _group_parts_by_defendant(text: str, holding: Holding, defendants: list[str]) -> dict[str, list[Span]]:
    """Return the parts of the grounds by defendant. A part that names nobody inherits the previous part's subjects."""
    if len(defendants) == 1:
        return {defendants[0]: [part.span() for part in _PART_PATTERN.finditer(text, *holding.grounds)]}
    conclusion_names = [name for name in defendants if name in holding.conclusion]
    subjects = conclusion_names or (defendants if _ALL_DEFENDANTS_PATTERN.search(holding.conclusion) else [])
    parts: dict[str, list[Span]] = {}
    part_pattern = _PART_PER_SUBJECT_PATTERN if "分别" in holding.conclusion else _PART_PATTERN
    for part in part_pattern.finditer(text, *holding.grounds):
        part_text = _KNOWLEDGE_CLAUSE_PATTERN.sub("", part[0])
        names_all = _ALL_DEFENDANTS_PATTERN.search(part_text)
        part_names = defendants if names_all else [name for name in defendants if name in part_text]
        subjects = part_names or subjects
        for name in subjects:
            parts.setdefault(name, []).append(part.span())
    return {name: spans for name, spans in parts.items() if name in conclusion_names or not conclusion_names}


def _split_grounds_by_charge(text: str, parts: list[Span], charge_count: int) -> list[Span]:
    """Return `charge_count` spans of grounds, or none if `parts` cannot be split into that many.

    A conclusion may name several charges (…；…，其行为分别构成甲罪、乙罪), with their grounds in the same order.
    """
    if charge_count == 1:
        return [(parts[0][0], parts[-1][1])]
    if len(parts) == 1:
        boundaries = [match.end() for match in _FURTHER_ACT_PATTERN.finditer(text, *parts[0])]
        parts = list(zip([parts[0][0], *boundaries], [*boundaries, parts[0][1]], strict=True))
    return parts if len(parts) == charge_count else []
