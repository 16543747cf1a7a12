"""List markers such as 一、 and （2）, which number acts, exhibits and arguments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

WHITESPACE = " \t\r\n\u3000\xa0"  # faster to search for than \s

_ORDINAL_REGEX = r"[一二三四五六七八九十]{1,3}|\d{1,2}"
MARKER_REGEX = (
    rf"[（(](?:{_ORDINAL_REGEX})[）)]|(?:{_ORDINAL_REGEX})(?:、|[.．](?!\d{{1,3}}(?!\d)))"
    rf"|第(?:{_ORDINAL_REGEX})[起宗笔节]|[㈠-㈩]"
)
_MULTI_NUMBER_MARKER_REGEX = rf"[（(](?:{_ORDINAL_REGEX})(?:、(?:{_ORDINAL_REGEX})){{1,5}}[）)]"
_ITEM_PATTERN = re.compile(
    rf"[。；;：:，,{WHITESPACE}](?=[（(一二三四五六七八九十第㈠-㈩0-9０-９])({_MULTI_NUMBER_MARKER_REGEX}|{MARKER_REGEX})"
)
_NUMBER_PATTERN = re.compile(rf"{_ORDINAL_REGEX}|[㈠-㈩]")
_NUMERALS = [tens + units for tens in ("", "十", "二十", "三十", "四十") for units in ("", *"一二三四五六七八九")]
_NUMERAL_VALUES = {
    numeral: value for numerals in (_NUMERALS, " ㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩") for value, numeral in enumerate(numerals)
}


class MarkerStyle(NamedTuple):
    """A marker's format. It excludes the punctuation after the number, since a court may type 1、 and then 2."""

    prefix: str
    is_arabic: bool


class NumberedItem(NamedTuple):
    start: int
    end: int  # of its marker
    style: MarkerStyle
    first_number: int
    last_number: int  # （五、六） has two numbers


def find_numbered_items(text: str, start: int, end: int) -> Iterator[NumberedItem]:
    for match in _ITEM_PATTERN.finditer(text, max(0, start - 1), end):
        yield NumberedItem(match.start(1), match.end(1), *_parse_marker(match[1]))


@lru_cache(maxsize=1024)
def _parse_marker(marker: str) -> tuple[MarkerStyle, int, int]:
    """Return the style, the first number and the last number of `marker`."""
    numbers = _NUMBER_PATTERN.findall(marker)
    is_bracketed = marker[0] in "（(" or "㈠" <= marker <= "㈩"
    prefix = "（" if is_bracketed else "第" if marker[0] == "第" else ""
    return MarkerStyle(prefix, numbers[0].isdecimal()), _parse_number(numbers[0]), _parse_number(numbers[-1])


def _parse_number(number: str) -> int:
    return int(number) if number.isdecimal() else _NUMERAL_VALUES.get(number, 0)
