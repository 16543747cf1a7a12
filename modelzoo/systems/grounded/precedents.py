"""An index of the training cases, and nearest-neighbor search over their facts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from modelzoo.arrays import Floats, Ints
from modelzoo.case import PreparedCase
from modelzoo.evidence.analysis import Claim, FactAnalysis
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.vectors import HashedTfidfVectorizer
from modelzoo.text.details import DetailKind, find_details

MIN_SAME_CHARGE_CASES = 5  # with fewer, precedents of charges with a similar name are added
MIN_CHARGE_SIMILARITY = 0.4  # the minimum similarity of those charges' names
FOLD_COUNT = 8
MAX_HELD_OUT_CASES = 60  # per charge and fold
MAX_NEIGHBORS = 1000
QUERY_BATCH_SIZE = 256


@dataclass(frozen=True)
class Precedent:
    id: str
    charge: str
    rationale: str  # anonymized
    year: int | None
    money: float | None
    stated: frozenset[Claim]  # claims of the rationale
    explicit: frozenset[Claim]  # claims that the fact states explicitly
    implied: frozenset[Claim]

    @classmethod
    def from_case(cls, case: PreparedCase, analysis: FactAnalysis) -> Self:
        stated = frozenset((detail.kind, detail.value) for detail in find_details(case.rationale))
        fact_claims = frozenset(analysis.explicit), frozenset(analysis.implied)
        return cls(case.id, case.charge, case.rationale, analysis.year, analysis.money, stated, *fact_claims)


@dataclass(frozen=True)
class NearestPrecedents:
    """Precedents for one case, the most similar first."""

    precedents: list[Precedent]
    indices: Ints
    similarities: Floats
    same_charge_count: int  # the number of leading precedents that have the case's charge

    def compute_year_distances(self, analysis: FactAnalysis) -> Floats:
        return np.array(
            [abs(case.year - analysis.year) if case.year and analysis.year else 2 for case in self.precedents], float
        )

    def compute_money_distances(self, analysis: FactAnalysis) -> Floats:
        """Return the log10 distance between each precedent's amount of money and the fact's, capped at 2."""
        log_amounts: Floats = np.log10([case.money or 1 for case in self.precedents])
        differences: Floats = np.abs(log_amounts - np.log10(analysis.money or 1))
        return differences.clip(max=2)

    def compute_detail_distances(self, analysis: FactAnalysis) -> Floats:
        """Return, for each precedent, the number of explicit details that occur in only one of the two facts."""
        return np.array([len(case.explicit.symmetric_difference(analysis.explicit)) for case in self.precedents], float)

    def take_nearest(self, count: int) -> "NearestPrecedents":
        nearest = self.precedents[:count], self.indices[:count], self.similarities[:count]
        return NearestPrecedents(*nearest, min(self.same_charge_count, count))


@dataclass(frozen=True)
class PrecedentIndex:
    cases: list[Precedent]
    vectorizer: HashedTfidfVectorizer
    vectors: csr_array  # (case, n-gram)

    @cached_property
    def indices_by_charge(self) -> dict[str, Ints]:
        indices = defaultdict(list)
        for index, case in enumerate(self.cases):
            indices[case.charge].append(index)
        return {charge: np.array(charge_indices) for charge, charge_indices in indices.items()}

    def iter_out_of_fold_neighbors(self) -> Iterator[tuple[int, NearestPrecedents]]:
        """Yield each precedent's index and its neighbors in other folds. Leave-one-out would leak its labels."""
        all_indices = np.arange(len(self.cases))
        for charge, indices in self.indices_by_charge.items():
            for held_out in (
                indices[fold::FOLD_COUNT][:MAX_HELD_OUT_CASES] for fold in range(min(FOLD_COUNT, len(indices)))
            ):
                neighbors = self.find_neighbors(charge, self.vectors[held_out], np.setdiff1d(all_indices, held_out))
                yield from zip(held_out.tolist(), neighbors, strict=True)

    def find_neighbors(
        self, charge: str, vectors: csr_array, allowed: Ints | None = None
    ) -> Iterator[NearestPrecedents]:
        """Yield, for each row of `vectors`, the precedents of `charge`, then those of similar charges if it has few."""
        indices = np.arange(len(self.cases)) if allowed is None else allowed
        same_charge = np.intersect1d(self.indices_by_charge.get(charge, indices[:0]), indices)
        others = np.setdiff1d(indices, same_charge) if len(same_charge) < MIN_SAME_CHARGE_CASES else same_charge[:0]
        name_scores = np.array([_compute_charge_similarity(charge, self.cases[index].charge) for index in others])
        others, name_scores = (
            others[name_scores >= MIN_CHARGE_SIMILARITY],
            name_scores[name_scores >= MIN_CHARGE_SIMILARITY],
        )
        pool = np.concatenate([same_charge, others])
        candidates = self.vectors[pool]
        for start in range(0, vectors.shape[0], QUERY_BATCH_SIZE):
            for similarities in (candidates @ vectors[start : start + QUERY_BATCH_SIZE].T).T.toarray().astype(float):
                same_scores, other_scores = similarities[: len(same_charge)], similarities[len(same_charge) :]
                other_order = np.argsort(-other_scores - name_scores, kind="stable")[: 4 * MIN_SAME_CHARGE_CASES]
                order = np.concatenate(
                    [np.argsort(-same_scores, kind="stable")[:MAX_NEIGHBORS], len(same_charge) + other_order]
                )
                yield NearestPrecedents(
                    [self.cases[index] for index in pool[order]],
                    pool[order],
                    similarities[order],
                    min(len(same_charge), MAX_NEIGHBORS),
                )

    def get_state(self) -> ModelState:
        rows = [
            [
                case.id,
                case.charge,
                case.rationale,
                case.year,
                case.money,
                *map(sorted, (case.stated, case.explicit, case.implied)),
            ]
            for case in self.cases
        ]
        vectors = {"weights": self.vectors.data, "columns": self.vectors.indices, "starts": self.vectors.indptr}
        vectorizer_state = self.vectorizer.get_state()
        return ModelState(vectors | vectorizer_state.arrays, {"cases": rows, **vectorizer_state.data})

    @classmethod
    def from_state(cls, state: ModelState) -> Self:
        cases = [Precedent(*row[:5], *map(_deserialize_claims, row[5:])) for row in state.data["cases"]]
        vectorizer = HashedTfidfVectorizer.from_state(state)
        weights, columns, starts = (state.arrays[name] for name in ("weights", "columns", "starts"))
        return cls(cases, vectorizer, csr_array((weights, columns, starts), shape=(len(cases), len(vectorizer.idf))))


def _deserialize_claims(pairs: list[list[str]]) -> frozenset[Claim]:
    return frozenset((DetailKind(kind), value) for kind, value in pairs)


@cache
def _compute_charge_similarity(charge: str, other: str) -> float:
    """Return the Jaccard similarity of the characters of two charge names."""
    first, second = set(charge.removesuffix("罪")), set(other.removesuffix("罪"))
    return len(first & second) / max(len(first | second), 1)
