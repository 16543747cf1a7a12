"""Charge prediction from a fact, with calibrated probabilities.

One linear SVM covers all charges. Its features are a fact's character unigrams and bigrams, details and cues. The
rationales are training texts too: they supply the words that define an offense, and let the same model check
whether a rationale fits a charge.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_softmax, softmax

from modelzoo.arrays import Floats, Ints
from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.evidence.analysis import FactAnalysis
from modelzoo.evidence.cues import find_cues
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.labels import select_top_charges
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.pools import downsample_by_charge
from modelzoo.systems.vectors import HashedTfidfVectorizer
from modelzoo.text.details import DetailKind

MAX_CHARGES, MAX_CASES, MAX_NGRAMS = 200, 20_000, 30_000
MIN_CASES_PER_CHARGE = 3  # rarer charges are not predicted
FOLD_COUNT = 4
CALIBRATION_CASE_COUNT = 2000  # calibration stops adding folds at this many cases
HASHED_FEATURE_COUNT = 8192  # columns that details and cues are hashed into
DETAIL_WEIGHT, CUE_WEIGHT, PAIR_WEIGHT = 5, 12, 5  # feature values; an n-gram's is 1 to 5
FIT_MARGIN = 0.4  # a rationale fits a charge whose score is within this margin of the highest
PREDICTION_BATCH_SIZE = 1000


class Prediction(NamedTuple):
    charge: str
    probability: float


@dataclass(frozen=True)
class MulticlassSVM:
    """A Crammer-Singer SVM, which maximizes the margin between the true charge and the highest-scoring other charge.

    The last label, and so the last column, represents all charges too rare to predict.
    """

    scales: NDArray[np.float32]  # (feature,)
    weights: NDArray[np.float32]  # (feature, charge)
    biases: Floats

    @classmethod
    def fit(cls, facts: sparse.csr_array, rationales: sparse.csr_array, labels: Ints, charge_count: int) -> Self:
        from sklearn.svm import LinearSVC  # slow to import, and only needed for training

        repeat_rates = (facts * rationales > 0).sum(axis=0) / ((facts > 0).sum(axis=0) + 3)
        scales = (1 + 3 * np.sqrt(repeat_rates)).astype(np.float32)  # upweight features that rationales repeat
        weights, biases = np.zeros((facts.shape[1], charge_count + 1), np.float32), np.full(charge_count + 1, -1.0)
        if len(classes := np.unique(labels)) > 1:
            counts = np.bincount(labels)
            class_weights = {label: (30 * counts[label] / len(labels)) ** -0.3 for label in classes}
            svm = LinearSVC(C=2.5, tol=0.3, multi_class="crammer_singer", class_weight=class_weights, random_state=0)
            svm.fit(_normalize_rows(sparse.vstack([facts, rationales], format="csr") * scales), np.tile(labels, 2))
            # With two classes, LinearSVC stores only their difference.
            factors = np.array([-0.5, 0.5]) if len(classes) == 2 else 1
            weights[:, classes], biases[classes] = svm.coef_.T * factors, svm.intercept_ * factors
        return cls(scales, weights, biases)

    def __call__(self, features: sparse.csr_array) -> Floats:
        """Return scores of shape (text, charge)."""
        scores: Floats = _normalize_rows(features * self.scales) @ self.weights + self.biases
        return scores


@dataclass(frozen=True)
class ChargePredictor:
    charges: list[str]  # most frequent first
    counts: Floats
    vectorizer: HashedTfidfVectorizer
    svm: MulticlassSVM
    calibration: Floats  # the score weight, the log-frequency weight and the bias of the rare-charge class

    @classmethod
    def fit(cls, train: Sequence[PreparedCase], monitor: Monitor = SILENT) -> Self:
        train = [case for case in train if case.charge]
        counts = Counter(case.charge for case in train)
        if not counts:
            raise InputError(
                Message("predictor.no_labeled_cases", "There are no training cases with a charge to learn from.")
            )
        top_charges = select_top_charges(counts.elements(), MAX_CHARGES)
        charges = [charge for charge in top_charges if counts[charge] >= MIN_CASES_PER_CHARGE] or top_charges
        train = downsample_by_charge(train, _compute_per_charge_limit(counts), seed=0)
        monitor.progress("charges", 0, FOLD_COUNT + 1)
        vectorizer = HashedTfidfVectorizer.fit([case.fact for case in train], max_order=2, max_features=MAX_NGRAMS)
        facts = _build_features(vectorizer, [case.fact for case in train], with_details=True)
        rationales = _build_features(vectorizer, [case.rationale + case.charge for case in train], with_details=False)
        labels = np.array([charges.index(case.charge) if case.charge in charges else len(charges) for case in train])
        scores, order = np.full((len(train), len(charges) + 1), np.nan), np.argsort(labels, kind="stable")
        for fold in range(min(FOLD_COUNT, len(train) - 1)):
            held_out, training = order[fold::FOLD_COUNT], np.delete(order, np.s_[fold::FOLD_COUNT])
            if np.isfinite(scores[:, 0]).sum() < CALIBRATION_CASE_COUNT:
                scores[held_out] = MulticlassSVM.fit(
                    facts[training], rationales[training], labels[training], len(charges)
                )(facts[held_out])
            monitor.progress("charges", fold + 1, FOLD_COUNT + 1)
        svm = MulticlassSVM.fit(facts, rationales, labels, len(charges))
        sampled_counts, frequencies = (
            Counter(case.charge for case in train),
            np.array([counts[charge] for charge in charges], float),
        )
        sample_weights = np.array([counts[case.charge] / sampled_counts[case.charge] for case in train])
        is_scored = np.isfinite(scores[:, 0])
        calibration = _fit_calibration(scores[is_scored], frequencies, labels[is_scored], sample_weights[is_scored])
        return cls(charges, frequencies, vectorizer, svm, calibration)

    def predict(self, facts: Sequence[str], top: int = 5) -> list[list[Prediction]]:
        """Return the `top` charges for each anonymized fact. The remaining probability belongs to all other charges."""
        ranked = []
        for start in range(0, len(facts), PREDICTION_BATCH_SIZE):
            scores = self.svm(
                _build_features(self.vectorizer, facts[start : start + PREDICTION_BATCH_SIZE], with_details=True)
            )
            for probabilities in softmax(_compute_logits(self.calibration, scores, self.counts), axis=1)[:, :-1]:
                best = np.argsort(-probabilities, kind="stable")[:top]
                ranked.append([Prediction(self.charges[index], float(probabilities[index])) for index in best])
        return ranked

    def replace_charges(self, cases: Sequence[PreparedCase]) -> list[PreparedCase]:
        """Return `cases` with each charge replaced by the top prediction."""
        predictions = self.predict([case.fact for case in cases], top=1)
        return [replace(case, charge=best.charge) for case, (best,) in zip(cases, predictions, strict=True)]

    def match_charge(self, rationale: str, charge: str) -> str | None:
        """Return `charge` if `rationale` fits it, otherwise the best-matching charge. Return None if it is unknown."""
        if charge not in self.charges:
            return None
        (scores,) = self.svm(_build_features(self.vectorizer, [rationale], with_details=False))[:, :-1]
        charge_score = scores[self.charges.index(charge)]
        return charge if charge_score > scores.max() - FIT_MARGIN else self.charges[int(scores.argmax())]

    def get_state(self) -> ModelState:
        arrays = {"counts": self.counts, "calibration": self.calibration}
        base_state, svm_state = ModelState(arrays, {"charges": self.charges}), ModelState(vars(self.svm))
        # The keywords are part names in saved model files.
        return ModelState.from_parts(own=base_state, machine=svm_state, vectoriser=self.vectorizer.get_state())

    @classmethod
    def from_state(cls, state: ModelState) -> Self:
        base_state, svm = state.get_part("own"), MulticlassSVM(**state.get_part("machine").arrays)
        vectorizer = HashedTfidfVectorizer.from_state(state.get_part("vectoriser"))
        return cls(
            base_state.data["charges"], base_state.arrays["counts"], vectorizer, svm, base_state.arrays["calibration"]
        )


def _build_features(vectorizer: HashedTfidfVectorizer, texts: Sequence[str], with_details: bool) -> sparse.csr_array:
    facts = enumerate(texts if with_details else ())
    cells = {
        (row, zlib.crc32(name.encode()) % HASHED_FEATURE_COUNT): weight
        for row, fact in facts
        for name, weight in _iter_evidence_features(fact)
    }
    rows, columns = np.array(list(cells), np.int32).reshape(-1, 2).T
    evidence = sparse.csr_array(
        (np.array(list(cells.values())), (rows, columns)), shape=(len(texts), HASHED_FEATURE_COUNT)
    )
    ngrams = (vectorizer(texts) > 0) * vectorizer.idf**0.75
    return sparse.hstack([ngrams, evidence], format="csr", dtype=np.float32)


def _iter_evidence_features(fact: str) -> Iterator[tuple[str, float]]:
    """Yield the name and value of each detail, total, cue and cue-pair feature.

    Pairs distinguish charges: an official who keeps money embezzles it, and one who borrows it misappropriates it.
    """
    analysis, cues = FactAnalysis.from_fact(fact), find_cues(fact)
    yield from ((f"{kind}{value}", DETAIL_WEIGHT) for kind, value in (*analysis.explicit, *analysis.implied))
    yield from ((f"{unit}{int(np.log10(total.value))}", DETAIL_WEIGHT) for unit, total in analysis.totals.items())
    yield from ((cue, CUE_WEIGHT) for cue in cues)
    outcome = [*(analysis.get_values(DetailKind.HARM) or ["no harm"]), "money" if analysis.money else "no money"]
    yield from (("+".join(pair), PAIR_WEIGHT) for pair in combinations(sorted([*cues, *outcome]), 2))


def _normalize_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to unit L2 norm."""
    return sparse.csr_array(matrix / (np.sqrt(matrix.power(2).sum(axis=1))[:, None] + 1e-9))


def _compute_per_charge_limit(counts: Counter[str]) -> int:
    """Return the largest per-charge limit that keeps the total number of cases within `MAX_CASES`."""
    limits = range(min(max(counts.values()), MAX_CASES), 0, -1)
    return next((limit for limit in limits if sum(min(count, limit) for count in counts.values()) <= MAX_CASES), 1)


def _compute_logits(calibration: Floats, scores: Floats, counts: Floats) -> Floats:
    logits: Floats = calibration[0] * scores + np.append(calibration[1] * np.log(counts / counts.max()), calibration[2])
    return logits


def _fit_calibration(scores: Floats, counts: Floats, labels: Ints, weights: Floats) -> Floats:
    """Fit the calibration by maximum likelihood on held-out cases, regularized toward values that suit most corpora."""
    from scipy.optimize import minimize

    prior = np.array([5.0, 0.0, 0.0])

    def compute_loss(calibration: Floats) -> float:
        log_likelihoods = log_softmax(_compute_logits(calibration, scores, counts), axis=1)[
            np.arange(len(labels)), labels
        ]
        return float(0.5 * np.sum((calibration - prior) ** 2) - weights @ log_likelihoods)

    best: Floats = minimize(compute_loss, prior, method="L-BFGS-B").x
    return best
