"""Conversion of a text to its anonymized and masked forms."""

import html
import re
from functools import lru_cache

from modelzoo.text.identifiers import REDACTED_NUMBER, redact_identifiers
from modelzoo.text.people import ROLES, People, assign_aliases, find_mentions, find_names, find_people, select_defendant
from modelzoo.text.people.lexicon import HEAVENLY_STEMS
from modelzoo.text.tokens import DATE_MASK, NAME_MASK, NUMBER_MASK

__all__ = ["NAME_MASK", "People", "anonymize_text", "find_people", "mask", "select_defendant", "strip_opening"]

_SPACE_CHARACTERS = " \t\r\f\v\x00\xa0\u2000-\u200d\u202f\u3000\ufeff"
_SPACE_PATTERN = re.compile(f"[{_SPACE_CHARACTERS}][{_SPACE_CHARACTERS}]*")  # several times faster than [...]+
_LINE_WRAP_PATTERN = re.compile("\n(?<![。：；！？”）.:;\n]\n)")  # a line break inside a sentence
# HTML entities that remain in scraped text.
_HTML_ENTITY_PATTERN = re.compile("&((?:times|[lr][ds]quo|[mn]dash|middot|bull|hellip|nbsp|quot|permil))[;；]")
_ROLE_WORDS = (*ROLES, "被告单位")
_ROLE_LAST_CHARACTERS = frozenset(role[-1] for role in _ROLE_WORDS)
_ALIAS_LETTER_REGEX = f"(?:[{HEAVENLY_STEMS}]|[A-WYZ]{{1,3}}(?![A-Za-z]))"
_ROLE_ALIAS_PATTERN = re.compile(f"人(?:(?<=被害人)|(?<=证人)|(?<=同案人)){_ALIAS_LETTER_REGEX}某?")
_BARE_ALIAS_PATTERN = re.compile(f"[{HEAVENLY_STEMS}]某|[A-WYZ]{{1,3}}某")
_UNNAMED_DEFENDANT_PATTERN = re.compile(f"被告(?<![二两三四五六七八九十各名述]被告)(人|单位)(?!{NAME_MASK}|们)")
_DATE_PATTERN = re.compile(
    r"[0-9](?<![0-9][0-9])(?:[0-9]{3}年(?:[0-9]{1,2}月(?:[0-9]{1,2}[日号])?)?"
    r"|[0-9]?月(?:[0-9]{1,2}[日号])?|[0-9]?日(?![内元])|[0-9]{3}[-/.][0-9]{1,2}[-/.][0-9]{1,2}(?![0-9]))"
)
# Small counts of people, acts and grades are details, so they are not masked: 致1人轻伤, 盗窃3次, 轻伤2级.
_NUMBER_PATTERN = re.compile(
    r"[0-9](?![0-9]?(?:[次名级死伤]|人(?!民)))[0-9]*+(?:[,，][0-9]{3}(?![0-9]))*+(?:\.[0-9]+)?" + f"|{REDACTED_NUMBER}+"
)
_CANONICAL_CHARACTERS = dict(zip(",;:()?!．％／＜＞﹤﹥〔〕", "，；：（）？！.%/<><>（）", strict=True)) | {
    chr(code + 0xFEE0): chr(code) for code in range(0x30, 0x7B) if chr(code).isalnum()
}
_NONCANONICAL_PATTERN = re.compile(f"[{re.escape(''.join(_CANONICAL_CHARACTERS))}]")
_FULL_STOP_PATTERN = re.compile(r"\.(?<![0-9A-Za-z>]\.)|\.$")
_OPENING_PATTERN = re.compile(f"(?:本院认为[，：]?)?(?:被告人|被告单位)?(?:{NAME_MASK})?，?")


def anonymize_text(text: str, people: People) -> str:
    """Replace names with aliases and identifiers with ×××. A name that is not in `people` gets a new alias."""
    text = _clean_text(text)
    used_aliases = set(people.values())
    roles = {name: role for name, role in find_names(text, people).items() if name not in used_aliases}
    people = assign_aliases(text, roles, people)
    return _substitute_aliases(text, find_mentions(text, people), people)


def mask(text: str, people: People | None = None) -> str:
    """Return the masked form of a raw, anonymized or masked `text`. The operation is idempotent."""
    masked = ""
    for _ in range(5):  # iterate to a fixed point: masking can expose a name that looked like part of a word
        text = _clean_text(text)
        previous, masked = masked, _substitute_masks(text, find_mentions(text, find_names(text, people or ())))
        if masked in (previous, text):
            break
        text = masked
    return masked


def anonymize_and_mask(text: str, people: People) -> tuple[str, str]:
    """Return the anonymized and masked forms. This skips name detection, so `people` must be complete."""
    text, mentions, masked = _analyze_text(text, frozenset(people))
    return _substitute_aliases(text, mentions, people), masked


@lru_cache(maxsize=8)  # the cases of one judgment share their fact
def _analyze_text(text: str, names: frozenset[str]) -> tuple[str, list[tuple[int, str]], str]:
    """Return the cleaned text, the mentions of `names` in it, and its masked form."""
    text = _clean_text(text)
    mentions = find_mentions(text, names)
    return text, mentions, _substitute_masks(text, mentions)


def strip_opening(masked: str) -> str:
    """Remove the boilerplate opening that all court views share, and trailing punctuation."""
    opening = _OPENING_PATTERN.match(masked)
    return masked[opening.end() if opening else 0 :].rstrip("，。；")


@lru_cache(maxsize=8)  # the parser calls this on the same passages first
def remove_spaces(text: str) -> str:
    """Remove spaces and line wraps and decode HTML entities, any of which can break name matching.

    A space between two Latin words is kept.
    """
    if "&" in text:
        text = _HTML_ENTITY_PATTERN.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    text = _SPACE_PATTERN.sub(_replace_space, text)
    return _LINE_WRAP_PATTERN.sub(_replace_space, text) if "\n" in text else text


def _replace_space(match: re.Match[str]) -> str:
    """Return one space if `match` lies between two ASCII letters, and an empty string otherwise."""
    neighbors = match.string[max(0, match.start() - 1) : match.start()] + match.string[match.end() : match.end() + 1]
    return " " if len(neighbors) == 2 and neighbors.isascii() and neighbors.isalpha() else ""


def _clean_text(text: str) -> str:
    return redact_identifiers(remove_spaces(text)).strip()


def _substitute_aliases(text: str, mentions: list[tuple[int, str]], people: People) -> str:
    pieces: list[str] = []
    end = 0
    for start, name in mentions:
        before, alias = text[end:start], people[name]
        if alias == "被告人" and before.endswith(alias):  # fast path for most mentions
            before = before[:-3]
        elif before[-1:] in _ROLE_LAST_CHARACTERS and alias[-1] != "某":
            before, alias = _deduplicate_role(before, alias)
        pieces += before, alias
        end = start + len(name)
    return "".join([*pieces, text[end:]])


def _deduplicate_role(before: str, alias: str) -> tuple[str, str]:
    """Return `before` without its trailing role word, and `alias`, which already includes a role.

    If a victim's redacted name equals the defendant's, keep the role word and drop the alias instead.
    """
    if alias == "被告人" and before.endswith("害人"):
        return before, ""
    for role in _ROLE_WORDS:
        if before.endswith(role):
            return before.removesuffix(role), alias
    return before, alias


def _substitute_masks(text: str, mentions: list[tuple[int, str]]) -> str:
    pieces, end = [], 0
    for start, name in mentions:
        pieces.append(text[end:start])
        end = start + len(name)
    text = "".join(NAME_MASK.join([*pieces, text[end:]]).split())
    text = _NONCANONICAL_PATTERN.sub(lambda match: _CANONICAL_CHARACTERS[match[0]], text)
    text = _ROLE_ALIAS_PATTERN.sub("人" + NAME_MASK, text)
    if "某" in text:
        text = _BARE_ALIAS_PATTERN.sub(NAME_MASK, text)
    text = _UNNAMED_DEFENDANT_PATTERN.sub(rf"\g<0>{NAME_MASK}", text)
    text = _NUMBER_PATTERN.sub(NUMBER_MASK, _DATE_PATTERN.sub(DATE_MASK, text))
    return _FULL_STOP_PATTERN.sub("。", text) if "." in text else text
