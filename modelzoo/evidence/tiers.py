"""Classification of an amount into a tier, by charge and period.

The threshold between two tiers is a probability distribution over round numbers. The prior comes from statute.toml,
or is log-uniform for a charge that the file lacks. Each training case that states a tier updates it.
"""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from modelzoo.arrays import Floats
from modelzoo.evidence.analysis import Claim, FactAnalysis
from modelzoo.evidence.quantities import Unit
from modelzoo.text.details import DetailKind

# The values that a threshold can take.
THRESHOLD_GRID = np.outer(10.0 ** np.arange(-2, 9), [*range(10, 30), *range(30, 100, 5)]).ravel().round(2)
_LOG_UNIFORM_WEIGHTS = np.gradient(np.log(THRESHOLD_GRID))  # uniform over orders of magnitude
NOISE_RATE = 0.1  # the fraction of training cases with a wrongly extracted total or an incomplete fact
# The noise rate for a statutory threshold. Provinces differ too, so moving one should take many cases.
STATUTORY_NOISE_RATE = 0.4
TIER_SEQUENCES = [
    ("数额较大", "数额巨大", "数额特别巨大"),
    ("数量较大", "数量巨大", "数量特别巨大"),
    ("情节严重", "情节特别严重"),
]
MIN_SCALE_CASES = 3  # cases that must state a tier before a scale missing from statute.toml is inferred
# The probability that new thresholds apply if the fact ends 0, 1, 2 or more years before they took effect.
NEW_THRESHOLD_PROBABILITIES = (1.0, 0.7, 0.35, 0.1)

TierExample = tuple[str, FactAnalysis, Set[Claim]]  # the charge, the analyzed fact and the rationale's claims


@dataclass(frozen=True)
class TierScale:
    tiers: tuple[str, ...]  # lowest first; "" is an unnamed tier
    unit: Unit | None = None
    grounds: tuple[DetailKind, ...] = ()
    # By effective year: a (threshold, grid) array whose rows are distributions over THRESHOLD_GRID.
    thresholds: dict[int, Floats] = field(default_factory=dict)

    def compute_probabilities(self, value: float, year: int | None) -> dict[str, float]:
        """Return the probability of each tier for `value` in `year`."""
        above_threshold = np.zeros(len(self.tiers) - 1)
        for weight, distributions in zip(self._compute_period_weights(year), self.thresholds.values(), strict=True):
            above_threshold += weight * distributions[:, value >= THRESHOLD_GRID].sum(axis=1)
        at_least_tier = np.minimum.accumulate([1.0, *above_threshold, 0.0])
        return dict(zip(self.tiers, (-np.diff(at_least_tier)).tolist(), strict=True))

    def compute_posterior(
        self, observations: Sequence[tuple[float, int | None, int]], noise_rate: float = NOISE_RATE
    ) -> Self:
        """Return the scale updated with `observations`, each (value, year, rank of the stated tier)."""
        log_likelihoods = {year: np.zeros_like(prior) for year, prior in self.thresholds.items()}
        for value, year, rank in observations:
            is_consistent = (value >= THRESHOLD_GRID) == (np.arange(len(self.tiers) - 1) < rank)[:, None]
            for weight, logs in zip(self._compute_period_weights(year), log_likelihoods.values(), strict=True):
                logs += weight**2 * np.log(np.where(is_consistent, 1 - noise_rate, noise_rate))
        likelihoods = {
            year: np.exp(logs - logs.max(axis=1, keepdims=True)) + 1e-12 for year, logs in log_likelihoods.items()
        }
        return replace(
            self,
            thresholds={year: _normalize_rows(prior * likelihoods[year]) for year, prior in self.thresholds.items()},
        )

    def _compute_period_weights(self, year: int | None) -> Floats:
        """Return the probability that each period's thresholds apply to a fact that ends in `year`."""
        years_before = [
            min(max(start - year, 0), len(NEW_THRESHOLD_PROBABILITIES) - 1) if year else 1 for start in self.thresholds
        ]
        in_effect = [1.0, *(NEW_THRESHOLD_PROBABILITIES[years] for years in years_before[1:]), 0.0]
        return np.maximum(-np.diff(in_effect), 0)[: len(self.thresholds)]


@dataclass(frozen=True)
class TierTable:
    scales: dict[str, list[TierScale]]  # by charge

    def get_scale(self, charge: str, tier: str) -> TierScale | None:
        return next((scale for scale in self.scales.get(charge, ()) if tier in scale.tiers), None)

    def fit(self, examples: Iterable[TierExample]) -> Self:
        by_charge: dict[str, list[TierExample]] = defaultdict(list)
        for example in examples:
            by_charge[example[0]].append(example)
        scales = dict(self.scales)
        for charge, charge_examples in by_charge.items():
            existing = self.scales.get(charge, [])
            scales[charge] = [_fit_scale(scale, charge_examples, STATUTORY_NOISE_RATE) for scale in existing]
            scales[charge] += [
                _fit_scale(scale, charge_examples, NOISE_RATE) for scale in _infer_new_scales(existing, charge_examples)
            ]
        return type(self)(scales)

    def get_state(self) -> dict[str, Any]:
        return {
            charge: [
                [
                    scale.tiers,
                    scale.unit,
                    scale.grounds,
                    {year: distributions.round(5).tolist() for year, distributions in scale.thresholds.items()},
                ]
                for scale in scales
            ]
            for charge, scales in self.scales.items()
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls({charge: [_build_scale(*row) for row in rows] for charge, rows in state.items()})


@cache
def load_statutory_tiers() -> TierTable:
    """Return the untrained tier table from statute.toml."""
    scales: dict[str, list[TierScale]] = defaultdict(list)
    for row in tomllib.loads((files("modelzoo.evidence") / "statute.toml").read_text("utf-8"))["scales"]:
        priors = {
            year: [_build_prior(*bounds) for bounds in ranges] for year, ranges in row.get("thresholds", {}).items()
        }
        for charge in row["charges"]:
            scales[charge].append(_build_scale(row["tiers"], row.get("unit"), row.get("grounds", ()), priors))
    return TierTable(dict(scales))


def _build_scale(
    tiers: Sequence[str], unit: str | None, grounds: Sequence[str], thresholds: dict[str, Any]
) -> TierScale:
    periods = {int(year): np.array(rows) for year, rows in thresholds.items()}
    return TierScale(tuple(tiers), Unit(unit) if unit else None, tuple(map(DetailKind, grounds)), periods)


def _build_prior(low: float, high: float) -> Floats:
    """Return a distribution that is log-uniform on [`low`, `high`], with thin tails so that training can move it."""
    low, high = np.clip([low, high], THRESHOLD_GRID[0], THRESHOLD_GRID[-1])
    distance = np.log10(np.maximum(np.maximum(low / THRESHOLD_GRID, THRESHOLD_GRID / high), 1))
    return _normalize_rows(
        _normalize_rows(_LOG_UNIFORM_WEIGHTS * (distance == 0))
        + 0.02 * _normalize_rows(_LOG_UNIFORM_WEIGHTS * np.exp(-distance / 0.3))
    )


def _normalize_rows(weights: Any) -> Floats:
    normalized: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return normalized


def _fit_scale(scale: TierScale, examples: Sequence[TierExample], noise_rate: float) -> TierScale:
    observations = [
        (analysis.totals[scale.unit].equivalent_value, analysis.year, ranks[0])
        for _, analysis, claims in examples
        if scale.unit in analysis.totals
        and len(ranks := [scale.tiers.index(value) for _, value in claims if value in scale.tiers]) == 1
    ]
    return scale.compute_posterior(observations, noise_rate)


def _infer_new_scales(existing: Sequence[TierScale], examples: Sequence[TierExample]) -> Iterable[TierScale]:
    """Yield a scale for each of `TIER_SEQUENCES` that the rationales of `examples` use and `existing` lacks."""
    for sequence in TIER_SEQUENCES:
        mentions = [(analysis, value) for _, analysis, claims in examples for _, value in claims if value in sequence]
        units = Counter(unit for analysis, _ in mentions for unit in analysis.totals)
        if len(mentions) < MIN_SCALE_CASES or not units or any(set(sequence) & set(scale.tiers) for scale in existing):
            continue
        tiers = tuple(tier for tier in sequence if any(value == tier for _, value in mentions))
        if len(tiers) > 1:
            yield TierScale(
                tiers,
                units.most_common(1)[0][0],
                thresholds={0: _normalize_rows(np.tile(_LOG_UNIFORM_WEIGHTS, (len(tiers) - 1, 1)))},
            )
