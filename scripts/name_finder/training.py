"""Train the name finder on synthetic text, and overwrite weights.tsv and network.json in modelzoo/text/people.

Run `python -m scripts.name_finder.training` in the repository root. It reads only scripts/name_finder/corpus and the
dictionary of the jieba package, and takes about three minutes on one core.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from random import Random

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.linear_model import LogisticRegression

from modelzoo.text.people.dictionary import WORD_SHAPES
from modelzoo.text.people.lexicon import COMPOUND_SURNAMES, GIVEN_NAME_CHARACTERS, SURNAMES, TRANSLITERATION_CHARACTERS
from modelzoo.text.people.scoring import (
    COLUMNS,
    EQUIVALENT_CHARACTERS,
    LEFT_COLUMNS,
    NAME_COLUMNS,
    RIGHT_COLUMNS,
    UNKNOWN_CHARACTER,
    WEIGHTS_PATH,
    GramVocabulary,
    IntegerArray,
    SpanScorer,
)
from scripts.name_finder.name_generator import GB2312_CHARACTERS, TRANSLITERATED_NAMES
from scripts.name_finder.network import train_network
from scripts.name_finder.passage_generator import LabeledPassage, generate_passages, load_slot_values, load_templates

FOLD_COUNT = 3
PASSAGES_PER_FOLD = 10_000
MIN_SAMPLING_RATE = 0.02  # for spans that are easy negatives
BIGRAM_DROPOUT = 0.3  # because most bigrams in unseen text are out of vocabulary


def build_vocabulary(passages: Sequence[LabeledPassage]) -> list[str]:
    """Return the characters and then the bigrams that get weights, taken from the corpus and the lexicon."""
    canonical = {ord(other): character for character, others in EQUIVALENT_CHARACTERS.items() for other in others}
    corpus_text = "。".join([*load_templates(), *chain(*load_slot_values().values())])
    counts = Counter(map("".join, pairwise("。".join(passage.text for passage in passages).translate(canonical))))
    bigrams = {bigram for bigram, count in counts.items() if count > 60 or (count > 3 and bigram in corpus_text)}
    bigrams |= COMPOUND_SURNAMES | {
        name[start : start + 2] for name in TRANSLITERATED_NAMES for start in range(len(name) - 1)
    }
    unigrams = {
        *"".join(bigrams),
        *GB2312_CHARACTERS[:3755],
        *SURNAMES,
        *GIVEN_NAME_CHARACTERS,
        *TRANSLITERATION_CHARACTERS,
        UNKNOWN_CHARACTER,
        *EQUIVALENT_CHARACTERS,
    }
    return [*sorted(unigrams), *sorted(bigrams)]


class SpanDataset:
    """All spans of the passages. Labels and masks have shape (length - 2, start)."""

    def __init__(self, passages: Sequence[LabeledPassage], grams: Sequence[str]) -> None:
        self.text = "".join(passage.text + "\n" for passage in passages)
        characters, bigrams, shapes = GramVocabulary(grams).encode_text(self.text)
        bigrams[np.random.default_rng(0).random(len(bigrams)) < BIGRAM_DROPOUT] = len(grams)
        self.rows = np.stack([characters, bigrams, shapes + len(grams) + 1], axis=1).astype(np.int32)
        self.feature_count = (len(grams) + 1 + len(WORD_SHAPES)) * len(COLUMNS)
        self.is_name = np.zeros((len(NAME_COLUMNS), len(self.text)), bool)
        offset = 0
        for passage in passages:
            for start, name in passage.names.items():
                self.is_name[min(len(name), 3) - 2, offset + start] = True
            offset += len(passage.text) + 1

    def build_matrix(self, selected: np.ndarray) -> csr_matrix:
        """Return a sparse matrix with a row per `selected` span and a column per (gram or shape, position)."""
        blocks = []
        for length, name_columns in NAME_COLUMNS.items():
            positions = np.array([*LEFT_COLUMNS, *name_columns, *RIGHT_COLUMNS], np.int32)
            rows = self.rows[np.flatnonzero(selected[length - 2])[:, None] + np.arange(len(positions))]
            columns = rows * len(COLUMNS) + positions[:, None]
            starts = np.arange(len(rows) + 1, dtype=np.int32) * columns[0].size
            blocks.append(csr_matrix((np.ones(columns.size), columns.ravel(), starts), (len(rows), self.feature_count)))
        return csr_matrix(vstack(blocks))


def train_weights(folds: Sequence[Sequence[LabeledPassage]], grams: Sequence[str]) -> list[IntegerArray]:
    """Return, for each fold, the weights of a logistic regression trained on the other folds.

    Each uses all positive spans and a sample of the negatives, weighted toward those that the previous regression
    scored highest (hard negative mining).
    """
    dataset = SpanDataset(list(chain(*folds)), grams)
    fold_ids = np.repeat(range(FOLD_COUNT), [sum(len(passage.text) + 1 for passage in fold) for fold in folds])
    random_values = np.random.default_rng(0).random(dataset.is_name.shape, np.float32)
    sampling_rates, weights = np.full(random_values.shape, MIN_SAMPLING_RATE, np.float32), []
    for held_out in (1, *range(FOLD_COUNT)):  # the first iteration only finds hard negatives
        sampling_rates[dataset.is_name] = 1
        selected = (random_values < sampling_rates) & (fold_ids != held_out)
        model = LogisticRegression(alpha=20, solver="newton-cg", tol=1e-5, fit_intercept=False)
        model.fit(dataset.build_matrix(selected), dataset.is_name[selected], 1 / sampling_rates[selected])
        weights.append(np.rint(10 * model.coef_.reshape(-1, len(COLUMNS))))
        log_odds = SpanScorer(grams, weights[-1])(dataset.text).spans / np.float32(10)
        sampling_rates = np.maximum(np.exp(np.minimum(log_odds + 1, 0)), MIN_SAMPLING_RATE)
    return weights[-FOLD_COUNT:]


def save_weights(grams: Sequence[str], weights: IntegerArray) -> None:
    labels = [*grams, "other", *(",".join(map(str, shape)) for shape in WORD_SHAPES)]
    rows = [(label, *row) for label, row in zip(labels, weights, strict=True) if len(label) != 2 or abs(row).max() > 1]
    lines = ["\t".join(map(str, row)) + "\n" for row in [("gram", *COLUMNS), *rows]]
    WEIGHTS_PATH.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    folds = [
        generate_passages(load_templates()[fold::FOLD_COUNT], PASSAGES_PER_FOLD, Random(fold))
        for fold in range(FOLD_COUNT)
    ]
    grams = build_vocabulary(list(chain(*folds)))
    weights = train_weights(folds, grams)
    save_weights(grams, np.rint(np.mean(weights, axis=0)).astype(np.int16))
    train_network(folds, [SpanScorer(grams, fold_weights) for fold_weights in weights], grams)


if __name__ == "__main__":
    main()
