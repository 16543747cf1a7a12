"""Detection of personal names in a text, and assignment of aliases to them.

`scoring` scores every span of two or three characters. `detection` passes the scores to one module for each kind of
name: `full_names` (which uses `network`, `thresholds` and `cues`), `marked_names`, `redacted_names`, `foreign_names`
and `surnames`. `nicknames` uses only patterns.
"""

from modelzoo.text.people.aliases import (
    People,
    assign_aliases,
    assign_sole_defendant_aliases,
    find_people,
    select_defendant,
)
from modelzoo.text.people.detection import ROLES, find_names, scan_judgment_names
from modelzoo.text.people.mentions import find_mentions

__all__ = [
    "ROLES",
    "People",
    "assign_aliases",
    "assign_sole_defendant_aliases",
    "find_mentions",
    "find_names",
    "find_people",
    "scan_judgment_names",
    "select_defendant",
]
