"""Rule-based analysis of one anonymized fact. Nothing here is trained."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from modelzoo.evidence import circumstances
from modelzoo.evidence.acts import find_acts, find_repeat_counts
from modelzoo.evidence.quantities import Quantity, Unit, find_quantities
from modelzoo.evidence.spans import TextSpan
from modelzoo.evidence.totals import Total, compute_totals
from modelzoo.evidence.victims import find_harms
from modelzoo.text.details import Detail, DetailKind, find_details

Claim = tuple[DetailKind, str]  # a detail without its span: (DetailKind.HARM, "轻伤")
Evidence = dict[Claim, tuple[TextSpan, ...]]

# Kinds that express a court's assessment rather than an observable fact.
GRADED_KINDS = (DetailKind.AMOUNT, DetailKind.QUANTITY, DetailKind.GRAVITY, DetailKind.CONSEQUENCE)
# Excludes a year that ends a term, such as a lease.
_YEAR_PATTERN = re.compile(r"(?<![\d至到])(?:19|20)\d\d(?=年)|(?<=[至到])20\d\d(?=年.{0,8}间)")


@dataclass(frozen=True)
class FactAnalysis:
    fact: str
    explicit: Evidence
    implied: Evidence
    totals: dict[Unit, Total]
    acts: tuple[TextSpan, ...]
    repeat_count: int  # estimated number of times that the offense was committed
    year: int | None  # the latest year in the fact, a lower bound on the year of the judgment

    @classmethod
    def from_fact(cls, fact: str) -> Self:
        details = find_details(fact)
        graded = [detail for detail in details if detail.kind in GRADED_KINDS]
        explicit = _group_spans(
            [*find_harms(fact, details), *circumstances.find_explicit_details(fact, details), *graded]
        )
        acts = tuple(find_acts(fact))
        repeat_count = max([len(acts), *(count for count, _ in find_repeat_counts(fact))])
        year = max(map(int, _YEAR_PATTERN.findall(fact)), default=None)
        return cls(
            fact,
            explicit,
            _group_spans(circumstances.find_implied_details(fact)),
            compute_totals(fact),
            acts,
            repeat_count,
            year,
        )

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.fact)

    @property
    def money(self) -> float | None:
        return self.totals[Unit.YUAN].value if Unit.YUAN in self.totals else None

    def get_evidence(self, claim: Claim) -> tuple[TextSpan, ...]:
        return self.explicit.get(claim) or self.implied.get(claim, ())

    def get_values(self, kind: DetailKind) -> list[str]:
        return [value for other, value in {**self.explicit, **self.implied} if other is kind]


def _group_spans(details: Iterable[Detail]) -> Evidence:
    spans: dict[Claim, set[TextSpan]] = {}
    for detail in details:
        spans.setdefault((detail.kind, detail.value), set()).add(TextSpan(detail.start, detail.end))
    return {claim: tuple(sorted(claim_spans)) for claim, claim_spans in spans.items()}
