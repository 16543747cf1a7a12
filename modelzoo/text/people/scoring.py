"""A linear model that scores every span of two or three characters as a possible name.

A score is a sum of weights, in units of 0.1 log-odds: one for each character, bigram and word shape, by its position
in or near the span. `python -m scripts.name_finder.training` trains the weights.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modelzoo.text.people.dictionary import WORD_SHAPES, compute_shape_ids
from modelzoo.text.people.lexicon import ALIAS_LETTERS, REDACTION_MARKS

WEIGHTS_PATH = Path(__file__).with_name("weights.tsv")
COLUMNS = ("-4", "-3", "-2", "-1", "surname", "middle", "last", "+1", "+2", "+3")
LEFT_COLUMNS, SURNAME, MIDDLE, LAST, RIGHT_COLUMNS = (0, 1, 2, 3), 4, 5, 6, (7, 8, 9)
NAME_COLUMNS = {2: (SURNAME, LAST), 3: (SURNAME, MIDDLE, LAST)}
PERSON_CONTEXT_THRESHOLD = -28  # a context that scores higher, such as 被害人…的, often surrounds a name

UNKNOWN_CHARACTER = "㐀"  # replaces every out-of-vocabulary Chinese character
EQUIVALENT_CHARACTERS = {
    "0": digits + "０１２３４５６７８９",
    "A": ascii_letters,
    "某": REDACTION_MARKS,
    "甲": ALIAS_LETTERS,
    "。": "\n;；<>",
    "，": ",",
    "（": "(",
    "）": ")",
    "：": ":",
}

IntegerArray = NDArray[np.integer]


class GramVocabulary:
    """Maps features to rows of the weight matrix: characters, bigrams, the unknown bigram, then `WORD_SHAPES`."""

    def __init__(self, grams: Sequence[str]) -> None:
        unigrams = [gram for gram in grams if len(gram) == 1]
        self.characters = np.full(1 << 16, unigrams.index("。"), np.int32)
        self.characters[0x3400:0xA000] = self.characters[-1] = unigrams.index(UNKNOWN_CHARACTER)
        self.characters[list(map(ord, unigrams))] = range(len(unigrams))
        for character, others in EQUIVALENT_CHARACTERS.items():
            self.characters[list(map(ord, others))] = self.characters[ord(character)]
        self.bigrams = np.full((len(unigrams),) * 2, len(grams), np.uint16)
        first, second = self.encode_characters("".join(grams[len(unigrams) :])).reshape(-1, 2).T
        self.bigrams[first, second] = range(len(unigrams), len(grams))
        self.shape_offset = len(grams) + 1

    def encode_characters(self, text: str) -> IntegerArray:
        return self.characters.take(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32), mode="clip")

    def encode_text(self, text: str) -> tuple[IntegerArray, IntegerArray, IntegerArray]:
        """Return the character, bigram and shape ids at each position from -4 to `len(text) + 5`."""
        text = "。" * len(LEFT_COLUMNS) + text + "。" * 7
        characters = self.encode_characters(text)
        bigrams = self.bigrams.take(characters[:-1] * len(self.bigrams) + characters[1:])
        return characters[:-1], bigrams, compute_shape_ids(text)[:-1]


class SpanScores(NamedTuple):
    before: IntegerArray  # [position]: left-context score of a name that starts there
    after: IntegerArray  # [position]: right-context score of a name that ends there
    characters: IntegerArray  # [position + 4]: ids from GramVocabulary
    shapes: IntegerArray  # [position + 4]: indices in WORD_SHAPES
    spans: IntegerArray  # [length - 2, start]: total score of the span

    def score_context(self, start: int, end: int) -> int:
        return int(self.before.item(start) + self.after.item(end))


class SpanScorer:
    def __init__(self, grams: Sequence[str], weights: IntegerArray) -> None:
        self.grams = GramVocabulary(grams)
        self.weights = weights.astype(np.int16)
        self.shape_weights = self.weights[self.grams.shape_offset :]

    def __call__(self, text: str) -> SpanScores:
        characters, bigrams, shapes = self.grams.encode_text(text)
        padded = self.weights.take(characters, 0) + self.weights.take(bigrams, 0) + self.shape_weights.take(shapes, 0)
        weights, count = padded[len(LEFT_COLUMNS) :], len(text)
        before, after = _sum_diagonals(padded, LEFT_COLUMNS, count), _sum_diagonals(weights, RIGHT_COLUMNS, count + 3)
        spans = [
            _sum_diagonals(weights, columns, count) + after[length : length + count]
            for length, columns in NAME_COLUMNS.items()
        ]
        return SpanScores(before, after, characters, shapes, np.add(spans, before))


def _sum_diagonals(weights: IntegerArray, columns: Sequence[int], count: int) -> IntegerArray:
    """Return, for each position below `count`, the sum over i of `weights[position + i, columns[i]]`."""
    total = weights[:count, columns[0]]
    for offset in range(1, len(columns)):
        total = total + weights[offset : offset + count, columns[offset]]
    return total


@cache
def load_scorer() -> SpanScorer:
    lines = WEIGHTS_PATH.read_text(encoding="utf-8").splitlines()[1:]
    weights = np.loadtxt(lines, np.int16, comments=None, delimiter="\t", usecols=range(1, len(COLUMNS) + 1))
    return SpanScorer([line.partition("\t")[0] for line in lines[: -len(WORD_SHAPES) - 1]], weights)
