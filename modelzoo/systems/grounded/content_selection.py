"""Candidate details and features for predicting which details a court would state, across all kinds and charges."""

from collections.abc import Iterator

import numpy as np

from modelzoo.arrays import Floats
from modelzoo.evidence.analysis import GRADED_KINDS, Claim, FactAnalysis
from modelzoo.evidence.checker import Verdict, check_claim
from modelzoo.evidence.outcomes import is_attempt
from modelzoo.evidence.tiers import TierScale, TierTable
from modelzoo.systems.grounded.precedents import NearestPrecedents
from modelzoo.systems.grounded.statute_wording import get_required_claims
from modelzoo.text.details import DETAIL_REGEXES, VICTIM_COUNT_KINDS, DetailKind

OTHER_CHARGE_WEIGHT = 0.1  # relative to a precedent of the same charge
PRIOR_MENTION_RATE = 0.3  # the probability that a detail is stated, in the absence of precedents
_TIER_KINDS = {value: kind for kind in GRADED_KINDS for value in DETAIL_REGEXES[kind]}
_KINDS, _VERDICTS = list(DetailKind), list(Verdict)
MISSING_VALUE = -1.0


def list_candidate_claims(
    analysis: FactAnalysis, charge: str, neighbors: NearestPrecedents, tiers: TierTable
) -> list[Claim]:
    """Return the claims that a draft may state: those the fact supports, and assessments it does not contradict."""
    claims = {
        *analysis.explicit,
        *analysis.implied,
        *(claim for claim in get_required_claims(charge) if claim[0] in GRADED_KINDS),
    }
    claims |= {(_TIER_KINDS[tier], tier) for scale in tiers.scales.get(charge, ()) for tier in scale.tiers if tier}
    claims |= {claim for case in neighbors.precedents for claim in case.stated if claim[0] in GRADED_KINDS}
    if analysis.money is None and is_attempt(analysis.fact):  # nothing was taken, and no amount is given
        claims = {claim for claim in claims if claim[0] is not DetailKind.AMOUNT or claim in analysis.explicit}
    return sorted(
        claim for claim in claims if check_claim(analysis, charge, claim, tiers).verdict is not Verdict.CONTRADICTED
    )


def build_claim_features(
    analysis: FactAnalysis, charge: str, neighbors: NearestPrecedents, tiers: TierTable, claims: list[Claim]
) -> Floats:
    """Return the feature matrix of shape (claim, feature)."""
    case_features, weights = (
        list(_iter_case_features(analysis, neighbors)),
        _compute_precedent_weights(analysis, neighbors),
    )
    kinds = [{kind for kind, _ in case.stated} for case in neighbors.precedents]
    rows = []
    for claim in claims:
        rates = _compute_mention_rates(
            analysis, neighbors, claim, np.array([claim[0] in stated_kinds for stated_kinds in kinds], float), weights
        )
        probabilities = _compute_tier_probabilities(analysis, charge, claim, tiers)
        tier_rates = abs(probabilities[0]) * rates[1]  # the kind's mention rate, split among its tiers
        rows.append(
            [
                *case_features,
                *_iter_claim_features(analysis, charge, claim, tiers),
                *rates.ravel(),
                *probabilities,
                *tier_rates,
            ]
        )
    return np.array(rows, float)


def align_victim_counts(probabilities: dict[Claim, float]) -> dict[Claim, float]:
    """Give each victim count above 1 the probability of its harm: a court that states the harm states the count."""
    harm_by_count = {
        (kind, count): harm
        for harm, count_kind in VICTIM_COUNT_KINDS.items()
        for kind, count in probabilities
        if kind is count_kind and count != "1"
    }
    return probabilities | {
        claim: probabilities.get((DetailKind.HARM, harm), 0) for claim, harm in harm_by_count.items()
    }


def _iter_case_features(analysis: FactAnalysis, neighbors: NearestPrecedents) -> Iterator[float]:
    yield np.log1p(neighbors.same_charge_count)
    yield np.clip(analysis.year or 0, 2008, 2030)
    yield from (min(analysis.repeat_count, 10), min(len(analysis.acts), 10), np.log1p(len(analysis.fact)))
    yield np.log10(analysis.money) if analysis.money else MISSING_VALUE
    yield len(analysis.get_values(DetailKind.HARM))
    yield min(max(map(int, analysis.get_values(DetailKind.DEATHS)), default=0), 3)
    yield from (bool(analysis.get_values(kind)) for kind in (DetailKind.FLIGHT, DetailKind.REPEATED))


def _iter_claim_features(analysis: FactAnalysis, charge: str, claim: Claim, tiers: TierTable) -> Iterator[float]:
    result = check_claim(analysis, charge, claim, tiers)
    yield from (claim[0] is kind for kind in _KINDS)
    yield list(DETAIL_REGEXES[claim[0]]).index(claim[1]) if claim[0] in DETAIL_REGEXES else claim[1] != "1"
    yield from (claim in analysis.explicit, min(len(analysis.explicit.get(claim, ())), 4))
    yield min(len(analysis.implied.get(claim, ())), 6)
    yield _VERDICTS.index(result.verdict)
    yield np.log1p(result.evidence[0].start) if result.evidence else MISSING_VALUE
    yield claim[1] in analysis.fact and not claim[1].isdecimal()
    yield len(analysis.get_values(claim[0]))
    yield _get_threshold_age(analysis, tiers.get_scale(charge, claim[1]))
    yield from (claim in get_required_claims(charge), claim[0] in dict(get_required_claims(charge)))


def _get_threshold_age(analysis: FactAnalysis, scale: TierScale | None) -> float:
    """Return the years since the thresholds last changed, which is when courts began to name some offenses' tiers."""
    past = [year for year in scale.thresholds if 0 < year <= (analysis.year or 0) + 3] if scale else []
    return min(analysis.year - max(past), 4) if past and analysis.year else 5 * MISSING_VALUE


def _compute_precedent_weights(analysis: FactAnalysis, neighbors: NearestPrecedents) -> Floats:
    """Return (weighting, precedent) weights: uniform, or by similarity in wording, year, amount or details."""
    cosines, years = neighbors.similarities, neighbors.compute_year_distances(analysis)
    money, details = neighbors.compute_money_distances(analysis), neighbors.compute_detail_distances(analysis)
    log_weights = [
        0 * cosines,
        10 * cosines,
        30 * cosines,
        2 - years / 1.5,
        3 - 3 * money - years / 3,
        3 - details + 5 * cosines,
    ]
    weights: Floats = np.exp(log_weights) * np.where(
        np.arange(len(cosines)) < neighbors.same_charge_count, 1, OTHER_CHARGE_WEIGHT
    )
    return weights


def _compute_mention_rates(
    analysis: FactAnalysis, neighbors: NearestPrecedents, claim: Claim, states_kind: Floats, weights: Floats
) -> Floats:
    """Return how often precedents state `claim`, as a (3, weighting) array.

    The rows are the rates of the claim, of any claim of its kind, and of the claim among precedents whose fact
    supports it in the same way.
    """
    cases = neighbors.precedents
    states_claim = np.array([claim in case.stated for case in cases], float)
    explicit, implied = claim in analysis.explicit, claim in analysis.implied
    has_same_support = [
        (claim in case.explicit) == explicit and (explicit or (claim in case.implied) == implied) for case in cases
    ]
    pairs = ((weights, states_claim), (weights, states_kind), (weights * has_same_support, states_claim))
    return np.array(
        [
            (row_weights @ stated + 0.5 * PRIOR_MENTION_RATE) / (row_weights.sum(axis=1) + 0.5)
            for row_weights, stated in pairs
        ]
    )


def _compute_tier_probabilities(analysis: FactAnalysis, charge: str, claim: Claim, tiers: TierTable) -> list[float]:
    scale = tiers.get_scale(charge, claim[1])
    total = analysis.totals.get(scale.unit) if scale and scale.unit else None
    if not scale or not total:
        return [MISSING_VALUE] * 3
    return [
        scale.compute_probabilities(value * total.strength, analysis.year)[claim[1]]
        for value in (total.value, total.low, total.high)
    ]
