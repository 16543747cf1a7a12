"""Reference-free metrics of an output's consistency with the fact, computed by the checker.

They use only the statute's tiers and elements, with no learned parameters, so scores are comparable across corpora.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial

from numpy.typing import ArrayLike

from modelzoo.arrays import Floats, safe_divide
from modelzoo.evidence.analysis import FactAnalysis
from modelzoo.evidence.checker import Verdict, check_rationale
from modelzoo.evidence.elements import fits_charge
from modelzoo.i18n import gettext_noop
from modelzoo.metrics.base import Metric, Scorer, TextPair
from modelzoo.text.details import DetailKind

# Column indices. The first two count details, and the last four count outputs.
DETAILS, SUPPORTED, WITH_DETAILS, CONTRADICTED, WITH_CHARGE, MATCHES_CHARGE = range(6)


def compute_counts(pairs: Sequence[TextPair]) -> ArrayLike:
    analyze_fact = cache(FactAnalysis.from_fact)  # several systems' outputs share a fact
    return [[*_count_verdicts(pair, analyze_fact), *_count_charge_matches(pair)] for pair in pairs]


def _count_verdicts(pair: TextPair, analyze_fact: Callable[[str], FactAnalysis]) -> list[int]:
    if not pair.case.fact:
        return [0, 0, 0, 0]
    findings = check_rationale(analyze_fact(pair.case.fact), pair.case.charge, pair.output.joined)
    details = (finding for finding in findings if isinstance(finding.kind, DetailKind))
    verdicts = list({(detail.kind, detail.value): detail.result.verdict for detail in details}.values())
    return [len(verdicts), verdicts.count(Verdict.SUPPORTED), bool(verdicts), Verdict.CONTRADICTED in verdicts]


def _count_charge_matches(pair: TextPair) -> list[int]:
    return [1, fits_charge(pair.output.joined, pair.case.charge)] if pair.case.charge else [0, 0]


def _compute_percentage(numerator: int, denominator: int, sums: Floats) -> Floats:
    return 100 * safe_divide(sums[..., numerator], sums[..., denominator])


_METRICS = [
    Metric("checker_supported", gettext_noop("Checker: supported"), partial(_compute_percentage, SUPPORTED, DETAILS)),
    Metric(
        "checker_contradicted",
        gettext_noop("Checker: contradicted"),
        partial(_compute_percentage, CONTRADICTED, WITH_DETAILS),
        higher_is_better=False,
    ),
    Metric(
        "checker_fits_charge",
        gettext_noop("Checker: fits charge"),
        partial(_compute_percentage, MATCHES_CHARGE, WITH_CHARGE),
    ),
]
CHECKER_SCORER = Scorer(
    "checker",
    compute_counts,
    _METRICS,
    f"tok:details|kinds:{len(DetailKind)}|tiers:statute|elements:statute",
    ["cn2an"],
)
