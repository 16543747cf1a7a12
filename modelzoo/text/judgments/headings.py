"""Headings of acts. A heading such as 一、盗窃罪 leaks the charge, so it is excluded from the fact."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from modelzoo.text.judgments.numbering import MARKER_REGEX, WHITESPACE
from modelzoo.text.judgments.spans import Span, find_occurrences, trim_span


class FactPassage(NamedTuple):
    span: Span
    charges: tuple[str, ...]  # named by the passage's heading; empty if it has none


class ActHeading(NamedTuple):
    start: int
    end: int
    marker: str
    title: str


_HEADING_PATTERN = re.compile(
    rf"(?P<marker>{MARKER_REGEX})?、?\s?"
    r"(?P<title>[^。，,；：:\s\d]{2,40}?(?:罪|事实(?:如下)?|部分)|[^。，,；：:\s\d]{2,20}(?=\s))"
    r"(?:[。：:\s]+|$|(?=\d|被告|[（(][一1]))"
)
_BEFORE_HEADING_PATTERN = re.compile(rf"[。；：:{WHITESPACE}](?={MARKER_REGEX})")
_HEADING_SEPARATORS = f"。；：:，{WHITESPACE}"
_BEFORE_CHARGE_PATTERN = re.compile(rf"(?:(?P<marker>{MARKER_REGEX})、?\s?)?$")
_AFTER_CHARGE_PATTERN = re.compile(
    r"(?:犯?罪)?(?:(?:[\d.．]{1,9}[万余千]{0,2}元)?的?(?:犯罪)?事实|部分)?"
    r"(?:(?P<gap>[。：:]\s*|\s+)|$|(?=\d{4}年|1[、.．]|被告|[（(][一1]|经审理))"
)
_FINDINGS_OPENING_PATTERN = re.compile("经审理查明")  # may be repeated under each heading
_TOP_LEVEL_MARKER_PATTERN = re.compile("[一二三四五六七八九十]+[、.．]")


def split_at_headings(text: str, spans: list[Span], charges: list[str]) -> list[FactPassage]:
    """Split `spans` at their headings, drop the headings, and label each passage with its heading's charges."""
    passages = []
    current_charges: tuple[str, ...] = ()
    for start, end in spans:
        position = start
        headings = [*_find_titled_headings(text, start, end), *find_charge_headings(text, start, end, charges)]
        for heading in sorted(headings, key=lambda candidate: (candidate.start, -candidate.end)):
            heading_charges = tuple(charge for charge in charges if _matches_charge(heading.title, charge))
            if heading.start < position:
                continue
            if (heading_charges and heading.marker) or heading.title.endswith(("罪", "事实", "事实如下")):
                passages.append(FactPassage(trim_span(text, position, heading.start), current_charges))
                findings = _FINDINGS_OPENING_PATTERN.match(text, heading.end, end)
                position = findings.end() if findings else heading.end
                if (
                    heading_charges
                    or heading.title.endswith("罪")
                    or _TOP_LEVEL_MARKER_PATTERN.fullmatch(heading.marker)
                ):
                    current_charges = _filter_specific_charges(heading_charges)
        passages.append(FactPassage(trim_span(text, position, end), current_charges))
    return [passage for passage in passages if passage.span[1] > passage.span[0]]


def find_charge_headings(text: str, start: int, end: int, charges: list[str]) -> Iterator[ActHeading]:
    """Yield the headings that consist of a charge, such as 二、盗窃. One without a marker must be on its own line."""
    for charge in charges:
        for offset in find_occurrences(text, charge[:-1], start, end):
            prefix = _BEFORE_CHARGE_PATTERN.search(text, max(start, offset - 8), offset)
            suffix = _AFTER_CHARGE_PATTERN.match(text, offset + len(charge) - 1, end)
            if (
                not prefix
                or not suffix
                or not (prefix.start() == start or text[prefix.start() - 1] in _HEADING_SEPARATORS)
            ):
                continue
            if prefix["marker"] or (suffix["gap"] or "").strip("：:").isspace():
                yield ActHeading(prefix.start(), suffix.end(), prefix["marker"] or "", charge)


def _find_titled_headings(text: str, start: int, end: int) -> Iterator[ActHeading]:
    """Yield the headings that are at `start` or begin with a marker."""
    for position in (start, *(separator.end() for separator in _BEFORE_HEADING_PATTERN.finditer(text, start, end))):
        if heading := _HEADING_PATTERN.match(text, position, end):
            yield ActHeading(*heading.span(), heading["marker"] or "", heading["title"])


def select_charge_passages(charge: str, passages: list[FactPassage]) -> list[FactPassage]:
    """Return the passages under the heading of `charge` or under no heading.

    The result is empty if `charge` has no heading and other charges' headings cover over two thirds of the text.
    """
    selected = [passage for passage in passages if charge in passage.charges or not passage.charges]
    has_heading = any(passage.charges for passage in selected)
    return selected if has_heading or 3 * sum_passage_lengths(selected) >= sum_passage_lengths(passages) else []


def sum_passage_lengths(passages: list[FactPassage]) -> int:
    return sum(end - start for (start, end), _ in passages)


def _matches_charge(title: str, charge: str) -> bool:
    return charge[:-1] in title or (len(charge) > 5 and charge[:2] in title and charge[-3:-1] in title)


def _filter_specific_charges(charges: tuple[str, ...]) -> tuple[str, ...]:
    """Drop each charge that is a suffix of another: a heading with 合同诈骗 does not refer to 诈骗罪."""
    return tuple(
        charge for charge in charges if not any(other != charge and other.endswith(charge) for other in charges)
    )
