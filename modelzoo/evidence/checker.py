"""Reference-free verification of a rationale against its fact."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from modelzoo.evidence.acts import MIN_REPEAT_COUNT, find_repeat_counts
from modelzoo.evidence.analysis import GRADED_KINDS, Claim, FactAnalysis
from modelzoo.evidence.quantities import UPPER_BOUND, Quantity, Unit, find_quantities, get_bound_type
from modelzoo.evidence.spans import TextSpan
from modelzoo.evidence.tiers import TierScale, TierTable, load_statutory_tiers
from modelzoo.text.details import VICTIM_COUNT_KINDS, Detail, DetailKind, find_details


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    NOT_FOUND = "not_found"


@dataclass(frozen=True)
class CheckResult:
    verdict: Verdict
    evidence: tuple[TextSpan, ...] = ()  # spans of the fact that support or contradict the detail
    instead: str = ""  # the fact's own value, if the verdict is CONTRADICTED


@dataclass(frozen=True)
class Finding:
    kind: DetailKind | Unit
    value: str
    span: TextSpan  # in the rationale
    result: CheckResult


NOT_FOUND = CheckResult(Verdict.NOT_FOUND)
MIN_TIER_PROBABILITY = 0.4  # a tier with a lower probability is contradicted
# Words that assert the opposite of a detail.
_NEGATION_PATTERNS = {
    (DetailKind.REPEATED, "多次"): re.compile("(?<![第每有])一次(?!性)"),
    (DetailKind.JOINTLY, "伙同"): re.compile("独自(?!或)"),
    (DetailKind.ARMED, "持械"): re.compile("徒手"),
    (DetailKind.ENTRY, "入户"): re.compile("在[户室]外"),
}


def check_rationale(
    analysis: FactAnalysis, charge: str, rationale: str, tiers: TierTable | None = None
) -> list[Finding]:
    """Return a finding for each detail and quantity in `rationale`. `tiers` defaults to the statutory tiers."""
    details = find_details(rationale)
    claims = {(detail.kind, detail.value) for detail in details}
    results = {claim: check_claim(analysis, charge, claim, tiers or load_statutory_tiers()) for claim in claims}
    results |= _check_harms(analysis, details) | _check_split_counts(analysis, details)
    findings = [Finding(kind, value, TextSpan(start, end), results[kind, value]) for kind, value, start, end in details]
    findings += _find_negations(analysis, rationale, {finding.kind for finding in findings})
    for quantity in find_quantities(rationale):
        findings.append(
            Finding(
                quantity.unit,
                quantity.span.get_text(rationale),
                quantity.span,
                check_quantity(analysis, rationale, quantity),
            )
        )
    return sorted(findings, key=lambda finding: finding.span)


def check_quantity(analysis: FactAnalysis, rationale: str, quantity: Quantity) -> CheckResult:
    """Check that `quantity` is the fact's total, another of its quantities, or a bound on the total (不满十克)."""
    total = analysis.totals.get(quantity.unit)
    if total and (bound_type := get_bound_type(rationale, quantity)):
        is_satisfied = total.high < quantity.value if bound_type == UPPER_BOUND else total.low >= quantity.value
        return CheckResult(Verdict.SUPPORTED, total.spans) if is_satisfied else NOT_FOUND
    if total and total.value == quantity.value:
        return CheckResult(Verdict.SUPPORTED, total.spans)
    spans = tuple(span for unit, value, span in analysis.quantities if (unit, value) == quantity[:2])
    return CheckResult(Verdict.SUPPORTED, spans) if spans else NOT_FOUND


def check_claim(analysis: FactAnalysis, charge: str, claim: Claim, tiers: TierTable) -> CheckResult:
    kind, value = claim
    if evidence := analysis.get_evidence(claim):
        return CheckResult(Verdict.SUPPORTED, evidence)
    if kind in GRADED_KINDS:
        return _check_tier(analysis, charge, claim, tiers)
    if kind is DetailKind.REPEATED:
        return _check_repetition(analysis)
    if value == "多" and (counts := [count for count in analysis.get_values(kind) if count != "1"]):
        return CheckResult(Verdict.SUPPORTED, analysis.get_evidence((kind, counts[0])))
    if kind is DetailKind.STAGE and value == "未遂":
        return NOT_FOUND
    return _check_other_values(analysis, kind)


def _check_harms(analysis: FactAnalysis, details: Sequence[Detail]) -> dict[Claim, CheckResult]:
    """Check the harms jointly: a rationale must state the most severe, and may add a lesser one that the fact omits."""
    # These lists are ordered by decreasing severity.
    claimed = [harm for harm in VICTIM_COUNT_KINDS if any(detail.value == harm for detail in details)]
    actual = [harm for harm in VICTIM_COUNT_KINDS if harm in analysis.get_values(DetailKind.HARM)]
    omitted = [harm for harm in actual if harm not in claimed]
    mismatch = (
        CheckResult(Verdict.CONTRADICTED, analysis.get_evidence((DetailKind.HARM, omitted[0])), omitted[0])
        if omitted
        else NOT_FOUND
    )
    results = {(DetailKind.HARM, harm): mismatch for harm in claimed if harm not in actual}
    if claimed and actual and claimed[0] != actual[0]:
        results[DetailKind.HARM, claimed[0]] = CheckResult(
            Verdict.CONTRADICTED, analysis.get_evidence((DetailKind.HARM, actual[0])), actual[0]
        )
    return results


def _check_split_counts(analysis: FactAnalysis, details: Sequence[Detail]) -> dict[Claim, CheckResult]:
    """Accept victim counts whose sum the fact supports: 一人轻伤一级、一人轻伤二级 is two victims."""
    results: dict[Claim, CheckResult] = {}
    for kind in VICTIM_COUNT_KINDS.values():
        counts = [detail.value for detail in details if detail.kind is kind and detail.value.isdecimal()]
        if evidence := analysis.get_evidence((kind, str(sum(map(int, counts))))):
            results |= {(kind, count): CheckResult(Verdict.SUPPORTED, evidence) for count in counts}
    return results


def _find_negations(analysis: FactAnalysis, rationale: str, stated: Collection[DetailKind | Unit]) -> Iterator[Finding]:
    for (kind, value), pattern in _NEGATION_PATTERNS.items():
        if (
            kind not in stated
            and (evidence := analysis.get_evidence((kind, value)))
            and (match := pattern.search(rationale))
        ):
            yield Finding(kind, match[0], TextSpan(*match.span()), CheckResult(Verdict.CONTRADICTED, evidence, value))


def _check_other_values(analysis: FactAnalysis, kind: DetailKind) -> CheckResult:
    """Check a value that the fact lacks: it is contradicted if the fact has another value of `kind`."""
    others = analysis.get_values(kind)
    return (
        CheckResult(Verdict.CONTRADICTED, analysis.get_evidence((kind, others[0])), others[0]) if others else NOT_FOUND
    )


def _check_repetition(analysis: FactAnalysis) -> CheckResult:
    spans = tuple(span for count, span in find_repeat_counts(analysis.fact) if count < MIN_REPEAT_COUNT)
    return (
        CheckResult(Verdict.CONTRADICTED, spans, "二次") if len(spans) == 1 and len(analysis.acts) == 2 else NOT_FOUND
    )


def _check_tier(analysis: FactAnalysis, charge: str, claim: Claim, tiers: TierTable) -> CheckResult:
    kind, value = claim
    if scale := tiers.get_scale(charge, value):
        return _check_tier_on_scale(analysis, scale, value)
    # The charge lacks this tier, but may have a competing one.
    competing = [
        (scale, tier)
        for scale in tiers.scales.get(charge, ())
        for tier in scale.tiers
        if are_competing_tiers(tier, value)
    ]
    for scale, tier in competing:
        if (result := _check_tier_on_scale(analysis, scale, tier)).verdict is not Verdict.CONTRADICTED:
            return CheckResult(Verdict.CONTRADICTED, result.evidence, tier if result.evidence else "")
    stated = next((other for other in analysis.get_values(kind) if are_competing_tiers(other, value)), None)
    return CheckResult(Verdict.CONTRADICTED, analysis.get_evidence((kind, stated)), stated) if stated else NOT_FOUND


def are_competing_tiers(first: str, second: str) -> bool:
    """Return whether two tiers grade the same property: 情节严重 competes with 情节特别严重, not with 情节恶劣."""
    if first.startswith("情节") and second.startswith("情节"):
        return first[-2:] == second[-2:] or "情节较轻" in (first, second)
    return first[:2] == second[:2] or first[-2:] == second[-2:] in ("后果", "损失")


def _check_tier_on_scale(analysis: FactAnalysis, scale: TierScale, tier: str) -> CheckResult:
    total = analysis.totals.get(scale.unit) if scale.unit else None
    probabilities = scale.compute_probabilities(total.equivalent_value, analysis.year) if total else {}
    if total and probabilities[tier] >= MIN_TIER_PROBABILITY:
        return CheckResult(Verdict.SUPPORTED, total.spans)
    for kind in scale.grounds:
        if values := [value for value in analysis.get_values(kind) if value != "1"]:
            return CheckResult(Verdict.SUPPORTED, analysis.get_evidence((kind, values[0])))
    if not total or not (top_tier := max(probabilities, key=probabilities.__getitem__)):
        return NOT_FOUND
    return CheckResult(Verdict.CONTRADICTED, total.spans, top_tier)
