from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.evidence.analysis import FactAnalysis
from modelzoo.evidence.checker import Finding, check_rationale
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.base import TrainableSystem
from modelzoo.systems.grounded.precedents import Precedent
from modelzoo.systems.grounded.settings import GroundedSettings
from modelzoo.systems.grounded.writer import RationaleWriter
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.predictor import ChargePredictor

SIMILAR_CASE_COUNT = 3


@dataclass(frozen=True)
class RationaleReview:
    """A rationale with the checker's findings."""

    rationale: str
    findings: list[Finding]
    # The case's charge if the rationale fits it, else the best match; None for an unknown charge.
    reads_like: str | None


@dataclass(frozen=True)
class Draft:
    review: RationaleReview
    precedent_count: int  # precedents with the same charge
    similar: list[tuple[Precedent, float]]


class Grounded(TrainableSystem[GroundedSettings]):
    def fit(
        self,
        train: Sequence[PreparedCase],
        dev: Sequence[PreparedCase],
        monitor: Monitor = SILENT,
        checkpoint: Path | None = None,
    ) -> None:
        if not train:
            raise InputError(Message("grounded.no_training_cases", "There are no training cases to learn from."))
        self.writer = RationaleWriter.fit(self.settings, train, monitor)
        self.predictor = ChargePredictor.fit(train, monitor)

    def iter_outputs(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, str]]:
        return self.writer.iter_rationales(cases)

    def create_draft(self, case: PreparedCase) -> Draft:
        """Return the rationale that `generate` would, with its findings and the most similar precedents."""
        ((_, neighbors),) = self.writer.iter_neighbors([case])
        rationale = self.writer.write_rationale(FactAnalysis.from_fact(case.fact), case.charge, neighbors)
        nearest = neighbors.take_nearest(SIMILAR_CASE_COUNT)
        similar = list(zip(nearest.precedents, nearest.similarities.tolist(), strict=True))
        return Draft(self.review_rationale(case, rationale), neighbors.same_charge_count, similar)

    def review_rationale(self, case: PreparedCase, rationale: str) -> RationaleReview:
        """Check any system's `rationale` for `case`, using the tiers and charges learned in training."""
        findings = check_rationale(FactAnalysis.from_fact(case.fact), case.charge, rationale, self.writer.tiers)
        return RationaleReview(rationale, findings, self.predictor.match_charge(rationale, case.charge))

    def get_state(self) -> ModelState:
        return ModelState.from_parts(writer=self.writer.get_state(), predictor=self.predictor.get_state())

    def restore(self, state: ModelState) -> None:
        self.writer = RationaleWriter.from_state(self.settings, state.get_part("writer"))
        self.predictor = ChargePredictor.from_state(state.get_part("predictor"))
