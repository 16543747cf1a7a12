"""Extraction of convictions from the verdict. As the most regular section, it guides the parsing of the others."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from modelzoo.text.charges import normalize_charge
from modelzoo.text.judgments.spans import Span


class Conviction(NamedTuple):
    defendant: str
    charge: str


MAX_CONVICTIONS = 500  # per verdict, since the time to parse the opinion grows with their number
MAX_NAME_SEARCH_LENGTH = 10_000  # leading characters that are searched for a defendant's name
_PARENTHETICAL_REGEX = r"(?:[（(][^（()）]{1,40}[）)])?"
_PENALTY_REGEX = (
    rf"{_PARENTHETICAL_REGEX}[，,：:、；; ]{{0,2}}(?:依法|决定|建议|被|应|各|均|分别|[从减][轻重]|予以){{0,2}}"
    r"(?:判|免[予于除]|单处|处|有期徒刑|拘役|管制|驱逐|罚金)"
)
_CONVICTION_PATTERN = re.compile(
    rf"犯(?<![侵罪]犯)有?(?!罪)((?:[^，,。；;：:犯]|犯罪|(?<=侵)犯){{1,45}}?(?:罪(?={_PENALTY_REGEX})|(?=[，,]判处)))"
)
_SUBJECT_PATTERN = re.compile(
    rf"(?:被告(?:人|单位)?|^[\s一二三四五六七八九十\d、.．：:]{{0,6}}(?!被告))[：:]?\s?"
    rf"((?:(?!被告)[^，,。；;：:（(]){{1,40}}?"
    rf"(?:[（(][^（()）]{{1,6}}[）)][^，,。；;（(]{{0,16}}(?:公司|厂))?){_PARENTHETICAL_REGEX}[，,]?(?:的行为)?$"
)
# A prior conviction, which this verdict revokes or merges with its own.
_PRIOR_CONVICTION_PATTERN = re.compile(
    r"撤销|原判|前罪|原犯|前犯|与[^，,]{0,12}$|[原前曾因所]$|刑事判决|判决[书中对以]|连同|加上|合并"
)
_TRAILING_NAME_PATTERN = re.compile(r"(?:被告人[：:]?|、)\s?((?:(?!被告)[\w·×*]){2,12})$")
_VERBLESS_CONVICTION_PATTERN = re.compile(r"被告人([^，,。；;：:犯（(]{4,40}罪)[，,]判处")
_INDICTED_DEFENDANT_PATTERN = re.compile(r"指控被告人([^，,。；、犯]{2,8})犯")
_UNNAMED_CONVICTION_PREFIXES = ("被告人", "现", "；")
_SENTENCE_PATTERN = re.compile(r"[^。\n]+")
_CLAUSE_END_PATTERN = re.compile(r"[；;，,]|(?<=[）)])\s*(?=(?:[一二三四五六七八九十\d]{1,3}[、.．])?被告)")


def extract_convictions(text: str, span: Span) -> list[Conviction]:
    convictions: dict[Conviction, None] = {}
    defendants: list[str] = []
    preceding_text = text[: min(span[0], MAX_NAME_SEARCH_LENGTH)]
    for sentence in _SENTENCE_PATTERN.findall(text, *span):
        previous_end = 0
        for match in _CONVICTION_PATTERN.finditer(sentence):
            prefix, previous_end = sentence[previous_end : match.start()][-120:], match.end()
            if _is_prior_conviction(_CLAUSE_END_PATTERN.split(prefix.rstrip("，,"))[-1], preceding_text):
                continue
            defendants = _extract_defendant_names(prefix, is_sentence_start=len(prefix) == match.start()) or defendants
            convictions |= {Conviction(name, normalize_charge(match[1])): None for name in defendants}
    convictions |= dict.fromkeys(_find_verbless_convictions(text, span))
    convictions = convictions or _find_unnamed_convictions(text, span)
    return [conviction for conviction in convictions if conviction.charge][:MAX_CONVICTIONS]


def _is_prior_conviction(clause: str, preceding_text: str) -> bool:
    """Return whether the `clause` before 犯 introduces a prior conviction. In 被告人路向前犯, 前 ends the name."""
    if not _PRIOR_CONVICTION_PATTERN.search(clause):
        return False
    name = _TRAILING_NAME_PATTERN.search(clause)
    if not name or not _is_defendant_name(preceding_text, name[1]):
        return True
    return bool(_PRIOR_CONVICTION_PATTERN.search(clause, 0, name.start(1)))


def _is_defendant_name(text: str, name: str) -> bool:
    """Return whether `text` lists `name` as a defendant, or mostly writes it with its last character."""
    is_listed = any(f"被告人{name}{separator}" in text for separator in "，,。、（(")
    return is_listed or 2 * text.count(name) > (text.count(name[:-1]) if len(name) > 2 else 0)


def _find_verbless_convictions(text: str, verdict: Span) -> Iterator[Conviction]:
    """Yield convictions that omit 犯, such as 被告人王大海盗窃罪，判处.

    The boundary between name and charge is chosen so that the charge also occurs earlier, after 犯 or 构成.
    """
    for match in islice(_VERBLESS_CONVICTION_PATTERN.finditer(text, *verdict), MAX_CONVICTIONS):
        for name_length in (2, 3, 4):
            name, charge = match[1][:name_length], match[1][name_length:]
            if any(text.rfind(verb + charge, 0, verdict[0]) >= 0 for verb in ("犯", "构成")):
                yield Conviction(name, normalize_charge(charge))
                break


def _find_unnamed_convictions(text: str, verdict: Span) -> dict[Conviction, None]:
    """Return convictions that omit the name (被告人犯盗窃罪, or 现犯盗窃罪 after a prior conviction).

    The defendant's name is taken from the indictment.
    """
    if not (indicted := _INDICTED_DEFENDANT_PATTERN.search(text, 0, verdict[0])):
        return {}
    matches = (
        match
        for match in _CONVICTION_PATTERN.finditer(text, *verdict)
        if text.endswith(_UNNAMED_CONVICTION_PREFIXES, 0, match.start())
    )
    return {Conviction(indicted[1], normalize_charge(match[1])): None for match in matches}


def _extract_defendant_names(prefix: str, is_sentence_start: bool) -> list[str]:
    """Return the names in `prefix`, the text before 犯. It has none if the same defendant's next charge follows."""
    subject = _SUBJECT_PATTERN.search(prefix, max(prefix.rfind("被告"), 0))
    if not subject or not ("被告" in prefix or is_sentence_start):
        return []
    names = "".join(subject[1].split()).split("、")
    return [name for name in names if len(name) > 1 and name.strip("一二三四五六七八九十.．0123456789（）()")]
