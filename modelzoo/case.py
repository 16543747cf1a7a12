from collections.abc import Sequence
from dataclasses import dataclass

Words = Sequence[str]


@dataclass(frozen=True, slots=True)
class PreparedCase:
    """A system's input: the case of one defendant and one charge. It never contains raw text."""

    id: str
    charge: str
    fact_words: Sequence[str]  # masked and segmented
    rationale_words: Sequence[str] = ()  # masked and segmented; empty if the case has no reference
    fact: str = ""  # anonymized
    rationale: str = ""  # anonymized
