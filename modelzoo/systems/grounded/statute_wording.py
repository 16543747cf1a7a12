"""The statutory wording of each offense, from offences.toml."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from modelzoo.evidence.analysis import Claim
from modelzoo.text.details import find_details


def get_offense_name(charge: str) -> str:
    """Return `charge` without its 罪 suffix, which makes it usable as a clause: 伪造公司印章."""
    return charge.removesuffix("罪")


@lru_cache(maxsize=1000)
def get_statute_wording(charge: str) -> str:
    """Return a rationale that fits any case of `charge`: its template in offences.toml, or else the offense's name."""
    for pattern, template in _load_table("offences"):
        if match := pattern.fullmatch(get_offense_name(charge)):
            return template.format(match[0], *match.groups())
    return get_offense_name(charge)


@lru_cache(maxsize=1000)
def get_required_claims(charge: str) -> frozenset[Claim]:
    """Return the details among the statutory elements of `charge`."""
    return frozenset((detail.kind, detail.value) for detail in find_details(get_statute_wording(charge)))


@lru_cache(maxsize=50_000)
def get_required_fact_patterns(clause: str) -> list[str]:
    """Return the pattern that the fact must match for each offense variant that `clause` mentions."""
    return [fact_pattern for variant, fact_pattern in _load_table("variants") if variant.search(clause)]


@cache
def _load_table(name: str) -> list[tuple[re.Pattern[str], str]]:
    rows = tomllib.loads((files("modelzoo.systems.grounded") / "offences.toml").read_text("utf-8"))[name]
    return [(re.compile(key), value) for key, value in rows.items()]
