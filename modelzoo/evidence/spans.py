"""Character spans, clause and sentence boundaries, and references to people in a fact."""

import re
from collections.abc import Iterator
from typing import NamedTuple

DEFENDANT = "被告人"
_LETTER = "[甲乙丙丁戊己庚辛壬癸A-WYZ]"
PERSON_PATTERN = re.compile(f"{DEFENDANT}|(?:被害人|证人|同案人){_LETTER}|{_LETTER}某|<name>")
_PARENTHETICAL_PATTERN = re.compile("[（(][^（）()]*[）)]")
_CLAUSE_PATTERN = re.compile(r"(?:[^。；;\n，,：:]|(?<=\d)[,，](?=\d{3}))+")


class TextSpan(NamedTuple):
    start: int
    end: int

    def get_text(self, text: str) -> str:
        return text[self.start : self.end]


def iter_clauses(text: str) -> Iterator[TextSpan]:
    return (TextSpan(*match.span()) for match in _CLAUSE_PATTERN.finditer(text))


def remove_parentheticals(text: str) -> str:
    return _PARENTHETICAL_PATTERN.sub("", text)


def get_clause_prefix(text: str, position: int, delimiters: str = "。；;\n，,：:", limit: int = 80) -> str:
    """Return up to `limit` characters before `position`, starting after the nearest of `delimiters`."""
    prefix = text[max(0, position - limit) : position]
    return prefix[max(map(prefix.rfind, delimiters)) + 1 :]


def get_sentence_prefix(text: str, position: int) -> str:
    return get_clause_prefix(text, position, "。；;\n", 200)
