"""Splits texts into segments that a page highlights according to the checker's findings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from modelzoo.evidence.checker import Finding, Verdict
from modelzoo.evidence.spans import TextSpan
from modelzoo.systems.grounded.system import RationaleReview

VERDICT_STYLES = {
    Verdict.CONTRADICTED: (_("Contradicted"), "bad"),
    Verdict.NOT_FOUND: (_("Not found in the fact"), "warning"),
    Verdict.SUPPORTED: (_("Supported"), "good"),
}
CONTEXT_LENGTH = 8  # characters before the evidence in a quotation
MAX_QUOTATIONS = 4


class TextSegment(NamedTuple):
    text: str
    css_class: str = ""  # empty for plain text


@dataclass(frozen=True)
class HighlightedReview:
    """A view model of a `RationaleReview` for templates."""

    review: RationaleReview
    fact: str
    charge: str

    @property
    def conflicting_charge(self) -> str | None:
        return self.review.reads_like if self.review.reads_like != self.charge else None

    @property
    def rationale(self) -> list[TextSegment]:
        return list(
            _split_segments(self.review.rationale, ((finding.span, finding) for finding in self.review.findings))
        )

    @property
    def evidence(self) -> list[TextSegment]:
        return list(
            _split_segments(
                self.fact, ((span, finding) for finding in self.review.findings for span in finding.result.evidence)
            )
        )

    @property
    def rows(self) -> Iterator[dict[str, object]]:
        for finding in self.review.findings:
            title, css_class = VERDICT_STYLES[finding.result.verdict]
            spans = finding.result.evidence
            quotations = [
                (self.fact[max(0, span.start - CONTEXT_LENGTH) : span.start], span.get_text(self.fact))
                for span in spans
            ]
            yield {
                "text": self._get_finding_text(finding),
                "verdict": title,
                "css_class": css_class,
                "instead": finding.result.instead,
                "quotations": quotations[:MAX_QUOTATIONS],
                "omitted_count": len(quotations[MAX_QUOTATIONS:]),
            }

    def _get_finding_text(self, finding: Finding) -> str:
        """Return the text of `finding`. A victim count is one character, so include the 人 that follows it."""
        start, end = finding.span
        return self.review.rationale[start : end + self.review.rationale.startswith("人", end)]


def _split_segments(text: str, marks: Iterable[tuple[TextSpan, Finding]]) -> Iterator[TextSegment]:
    position = 0
    for span, finding in sorted(marks, key=lambda mark: mark[0]):
        if span.end > position:
            yield TextSegment(text[position : span.start])
            yield TextSegment(text[max(position, span.start) : span.end], VERDICT_STYLES[finding.result.verdict][1])
            position = span.end
    yield TextSegment(text[position:])
