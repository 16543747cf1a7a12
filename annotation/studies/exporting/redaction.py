"""Hides keys that came from a file from a restricted reader: they can contain a name or a docket number."""

import re

from django.utils.crypto import salted_hmac

ALIAS_PREFIX = "hidden-"
# A serial number such as 12, c12 or test_0012, or a hexadecimal digest. An import may append ~DIGEST or #2.
_OPAQUE_KEY_PATTERN = re.compile(
    r"(?:(?:[a-z]|case|item|doc|seg|sent|id|demo-[0-9]{1,4}|train|dev|test)?[_-]?[0-9]{1,6}|(?=[0-9]*[a-f])[0-9a-f]{16,64})"
    r"(?:~[0-9a-f]{8})?(?:[_#.-][0-9]{1,2})?",
    re.IGNORECASE | re.ASCII,
)


def is_opaque_key(key: str) -> bool:
    return bool(_OPAQUE_KEY_PATTERN.fullmatch(key))


def redact_key(key: str) -> str:
    """Return `key` if it is empty or opaque, or else an alias. The alias is an HMAC, so a guess cannot be tested."""
    if not key or is_opaque_key(key):
        return key
    return ALIAS_PREFIX + salted_hmac("redact_key", key, algorithm="sha256").hexdigest()[:16]
