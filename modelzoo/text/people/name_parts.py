"""Splitting of a composite name into the parts that can refer to the person on their own."""

import re

from modelzoo.text.people.dictionary import get_log_frequency
from modelzoo.text.people.lexicon import HAN_RANGES, NAME_SEPARATORS, REDACTION_MARKS

# A failed redaction leaves the full name before its redacted form: 王大海王某.
DOUBLED_NAME_PATTERN = re.compile(f"(([{HAN_RANGES}])(?:(?!某)[{HAN_RANGES}]){{1,2}})\\2[{REDACTION_MARKS}]")
_DOT_PATTERN = re.compile(f"[{NAME_SEPARATORS}]")


def split_name_parts(name: str) -> list[str]:
    """Return the full name in a doubled `name`, or the parts of a dotted one that are not dictionary words."""
    if len(name) < 4:
        return []
    if doubled := DOUBLED_NAME_PATTERN.match(name):
        return [doubled[1]]
    parts = _DOT_PATTERN.split(name) if len(name) > 4 else []
    return [
        part for part in parts if len(parts) > 1 and len(part) > 1 and (len(part) > 2 or not get_log_frequency(part))
    ]
