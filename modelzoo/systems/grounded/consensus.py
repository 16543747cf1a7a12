"""A weighted set of precedents rewritten for a fact, and the expected agreement of a draft with them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Self

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from modelzoo.arrays import Floats
from modelzoo.systems.grounded.editor import ClauseEditor
from modelzoo.systems.grounded.ngrams import (
    MAX_NGRAM_ORDER,
    count_characters,
    extract_bigrams,
    extract_ngrams,
    normalize_numbers,
)
from modelzoo.systems.grounded.precedents import NearestPrecedents
from modelzoo.systems.grounded.statute_wording import get_statute_wording

SIMILARITY_SCALE = 17  # a precedent's log weight per unit of cosine similarity between the facts
FACT_OVERLAP_SCALE = 1.5  # its log weight per unit of bigram overlap between its rationale and this fact
OTHER_CHARGE_WEIGHT = 0.03  # relative to a precedent of the same charge
STATUTE_WEIGHT = 1.2  # the statutory wording counts as this many precedents
FACT_ODDS_RATIO = 4  # multiplies an n-gram's odds of being in the rationale if it is in the fact
RECALL_WEIGHT = 0.25  # the weight of recall in the F-score; low, since shared n-grams reward length already
NGRAM_WEIGHT = 0.028  # the score of one more shared n-gram of each order, relative to an F-score in [0, 1]


@dataclass(frozen=True)
class Consensus:
    fact: str
    rationales: Sequence[list[str]]  # clauses of each precedent and of the statute, rewritten for this fact
    weights: Floats  # sum to 1

    @classmethod
    def from_neighbors(cls, editor: ClauseEditor, neighbors: NearestPrecedents) -> Self:
        fact, charge = editor.analysis.fact, editor.charge
        rationales = [editor.rewrite_rationale(case.rationale, case.charge) for case in neighbors.precedents]
        weights = np.exp(
            SIMILARITY_SCALE * neighbors.similarities
            + FACT_OVERLAP_SCALE * np.array([_compute_fact_overlap(clauses, fact) for clauses in rationales])
        )
        weights[neighbors.same_charge_count :] *= OTHER_CHARGE_WEIGHT
        weights = np.append(weights / (weights.sum() or 1), STATUTE_WEIGHT / (0.3 + neighbors.same_charge_count))
        return cls(
            fact, [*rationales, editor.rewrite_rationale(get_statute_wording(charge), charge)], weights / weights.sum()
        )

    def score_agreement(self, drafts: Sequence[Sequence[str]]) -> Floats:
        """Return each draft's expected longest-common-subsequence F-score plus its weighted expected shared n-grams.

        The first term is a ratio and the second a count, so drafts are longer where the precedents are long.
        """
        lengths = np.array([count_characters(draft) for draft in drafts])
        lcs_lengths = cdist(
            [normalize_numbers("，".join(draft)) for draft in drafts], self._texts, scorer=LCSseq.similarity
        )
        # (draft, precedent)
        f_scores = lcs_lengths / ((1 - RECALL_WEIGHT) * lengths[:, None] + RECALL_WEIGHT * self._lengths)
        shared_ngrams = np.array([self.estimate_shared_ngrams(draft) for draft in drafts])
        agreement: Floats = f_scores @ self.weights + NGRAM_WEIGHT * shared_ngrams
        return agreement

    def estimate_shared_ngrams(self, texts: Sequence[str]) -> float:
        """Return the expected number of n-grams per order that `texts` share with the reference rationale."""
        return fsum(map(self.ngram_probabilities.__getitem__, extract_ngrams(texts))) / MAX_NGRAM_ORDER

    @cached_property
    def mean_length(self) -> float:
        return float(self._lengths @ self.weights)

    @cached_property
    def ngram_probabilities(self) -> dict[str, float]:
        """The probability that each n-gram occurs in the reference rationale."""
        probabilities: dict[str, float] = defaultdict(float)
        for texts, weight in zip(self.rationales, self.weights.tolist(), strict=True):
            for ngram in extract_ngrams(texts):
                probabilities[ngram] += weight
        fact = normalize_numbers(self.fact)
        for ngram, probability in probabilities.items():
            if len(ngram) > 1 and ngram in fact:
                probabilities[ngram] = FACT_ODDS_RATIO * probability / (FACT_ODDS_RATIO * probability + 1 - probability)
        return probabilities

    @cached_property
    def document_frequencies(self) -> Counter[str]:
        """The number of precedents that contain each character bigram."""
        return Counter(bigram for counts in self._bigram_counts for bigram in counts)

    @cached_property
    def repeatable_bigrams(self) -> set[str]:
        """The bigrams that courts commonly use in two clauses of one rationale: 毒品, but rarely 贩卖."""
        repeated = Counter(bigram for counts in self._bigram_counts for bigram, count in counts.items() if count > 1)
        return {bigram for bigram, count in repeated.items() if count >= 0.2 * self.document_frequencies[bigram]}

    @cached_property
    def clause_positions(self) -> dict[str, float]:
        """The mean relative position of each clause in a rationale, from 0 to 1."""
        positions = defaultdict(list)
        for texts in self.rationales:
            for index, text in enumerate(texts):
                positions[text].append((index + 0.5) / len(texts))
        return {text: sum(values) / len(values) for text, values in positions.items()}

    @cached_property
    def _bigram_counts(self) -> list[Counter[str]]:
        return [Counter(bigram for text in texts for bigram in extract_bigrams(text)) for texts in self.rationales]

    @cached_property
    def _texts(self) -> list[str]:
        return [normalize_numbers("，".join(texts)) for texts in self.rationales]

    @cached_property
    def _lengths(self) -> Floats:
        return np.array([count_characters(texts) for texts in self.rationales], float)


def _compute_fact_overlap(texts: Sequence[str], fact: str) -> float:
    """Return the fraction of the bigrams of `texts` that occur in `fact`, smoothed downward for short texts."""
    bigrams = frozenset[str]().union(*map(extract_bigrams, texts))
    return len(bigrams & extract_bigrams(fact)) / (len(bigrams) + 5)
