"""The generation pipeline: retrieve precedents, select details, edit clauses and compose the rationale."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from modelzoo.case import PreparedCase
from modelzoo.evidence.analysis import Claim, FactAnalysis
from modelzoo.evidence.outcomes import FAILURE_PATTERN, is_attempt
from modelzoo.evidence.spans import DEFENDANT
from modelzoo.evidence.tiers import TierTable, load_statutory_tiers
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.grounded.composer import ClauseComposer
from modelzoo.systems.grounded.consensus import Consensus
from modelzoo.systems.grounded.content_selection import align_victim_counts, build_claim_features, list_candidate_claims
from modelzoo.systems.grounded.editor import ClauseEditor
from modelzoo.systems.grounded.forest import ExtraTreesForest
from modelzoo.systems.grounded.formulas import FormulaVocabulary
from modelzoo.systems.grounded.precedents import NearestPrecedents, Precedent, PrecedentIndex
from modelzoo.systems.grounded.settings import GroundedSettings
from modelzoo.systems.grounded.statute_wording import get_offense_name
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.pools import downsample_by_charge, group_positions
from modelzoo.systems.vectors import HashedTfidfVectorizer

MAX_CASES_PER_CHARGE = 4000  # downsampling bounds the model size and the search time
_RESULT_OFFENSE_PATTERN = re.compile("杀人|强奸|抢|盗窃|诈骗|敲诈|贪污|侵占|贿")
ATTEMPT_CLAUSE = "由于意志以外的原因而未得逞"  # Criminal Law, article 23
_LEADING_CONJUNCTION_PATTERN = re.compile("^(?:[且并而仍]|因而)+")  # left over when the preceding clause is dropped


@dataclass(frozen=True)
class RationaleWriter:
    settings: GroundedSettings
    precedents: PrecedentIndex
    tiers: TierTable
    formulas: FormulaVocabulary
    forest: ExtraTreesForest

    @classmethod
    def fit(cls, settings: GroundedSettings, train: Sequence[PreparedCase], monitor: Monitor = SILENT) -> Self:
        train = downsample_by_charge(train, MAX_CASES_PER_CHARGE, settings.seed)
        analyses = []
        for case in train:
            analyses.append(FactAnalysis.from_fact(case.fact))
            monitor.progress("indexing", len(analyses), len(train))
        cases = [Precedent.from_case(case, analysis) for case, analysis in zip(train, analyses, strict=True)]
        vectorizer = HashedTfidfVectorizer.fit([case.fact for case in train])
        precedents = PrecedentIndex(cases, vectorizer, vectorizer([case.fact for case in train]))
        examples = ((case.charge, analysis, case.stated) for case, analysis in zip(cases, analyses, strict=True))
        tiers = load_statutory_tiers().fit(examples) if settings.learn_tiers else load_statutory_tiers()
        forest = _fit_forest(precedents, analyses, tiers, settings.seed, monitor)
        return cls(settings, precedents, tiers, FormulaVocabulary.fit(train), forest)

    def iter_neighbors(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, NearestPrecedents]]:
        """Yield the index and the nearest precedents of each of `cases`, grouped by charge."""
        for indices in group_positions(case.charge for case in cases).values():
            vectors = self.precedents.vectorizer([cases[index].fact for index in indices])
            yield from zip(indices, self.precedents.find_neighbors(cases[indices[0]].charge, vectors), strict=True)

    def iter_rationales(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, str]]:
        """Yield each case's index and rationale, in any order."""
        for index, neighbors in self.iter_neighbors(cases):
            yield index, self.write_rationale(FactAnalysis.from_fact(cases[index].fact), cases[index].charge, neighbors)

    def write_rationale(self, analysis: FactAnalysis, charge: str, neighbors: NearestPrecedents) -> str:
        editor = ClauseEditor(
            analysis,
            charge,
            self.predict_claim_probabilities(analysis, charge, neighbors),
            self.formulas,
            self.settings,
        )
        composer = ClauseComposer(
            editor, Consensus.from_neighbors(editor, neighbors.take_nearest(self.settings.precedents))
        )
        text = "，".join(clause.text for clause in composer.compose_draft(self.settings.compose))
        text = _LEADING_CONJUNCTION_PATTERN.sub("", text) or get_offense_name(charge)
        # Courts usually mention an attempt after the conviction, so precedents' rationales rarely have this clause.
        if _RESULT_OFFENSE_PATTERN.search(charge) and is_attempt(analysis.fact) and not FAILURE_PATTERN.search(text):
            text += f"，{ATTEMPT_CLAUSE}"
        return DEFENDANT + text

    def predict_claim_probabilities(
        self, analysis: FactAnalysis, charge: str, neighbors: NearestPrecedents
    ) -> dict[Claim, float]:
        """Return the probability that a court would state each candidate claim."""
        claims = list_candidate_claims(analysis, charge, neighbors, self.tiers)
        if not claims or not self.settings.choose_details:
            return dict.fromkeys(claims, 1.0)
        probabilities = self.forest(build_claim_features(analysis, charge, neighbors, self.tiers, claims))
        return align_victim_counts(dict(zip(claims, probabilities.tolist(), strict=True)))

    def get_state(self) -> ModelState:
        learned = ModelState(
            self.forest.get_arrays(), {"tiers": self.tiers.get_state(), "formulas": self.formulas.get_state()}
        )
        # The keywords are part names in saved model files.
        return ModelState.from_parts(learnt=learned, precedents=self.precedents.get_state())

    @classmethod
    def from_state(cls, settings: GroundedSettings, state: ModelState) -> Self:
        learned, precedents = state.get_part("learnt"), PrecedentIndex.from_state(state.get_part("precedents"))
        tiers = TierTable.from_state(learned.data["tiers"])
        formulas = FormulaVocabulary.from_state(learned.data["formulas"])
        return cls(settings, precedents, tiers, formulas, ExtraTreesForest.from_arrays(learned.arrays))


def _fit_forest(
    precedents: PrecedentIndex, analyses: Sequence[FactAnalysis], tiers: TierTable, seed: int, monitor: Monitor
) -> ExtraTreesForest:
    """Fit the forest to predict which candidate claims each precedent states, from out-of-fold features."""
    rows, labels = [], []
    for count, (index, neighbors) in enumerate(precedents.iter_out_of_fold_neighbors(), 1):
        case, analysis = precedents.cases[index], analyses[index]
        claims = list_candidate_claims(analysis, case.charge, neighbors, tiers)
        rows += list(build_claim_features(analysis, case.charge, neighbors, tiers, claims))
        labels += [claim in case.stated for claim in claims]
        monitor.progress("training", count, len(analyses))
    return ExtraTreesForest.fit(np.array(rows), np.array(labels), seed) if rows else ExtraTreesForest.from_constant(0.5)
