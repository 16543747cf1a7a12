"""TF-IDF vectors of character n-grams. The n-grams are hashed, so no vocabulary is stored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from modelzoo.systems.model_file import ModelState

HASH_BITS = 20
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_NUMBER_PATTERN = re.compile(r"\d[\d.．]*")


@dataclass(frozen=True)
class HashedTfidfVectorizer:
    hashes: NDArray[np.uint32]  # sorted hashes of the selected n-grams
    idf: NDArray[np.float32]
    max_order: int

    @classmethod
    def fit(cls, texts: Sequence[str], max_order: int = 3, max_features: int = 200_000) -> Self:
        """Select the `max_features` most frequent n-grams among those that occur in at least two texts."""
        frequencies = np.zeros(2**HASH_BITS, np.int32)
        for text in texts:
            frequencies[_hash_ngrams(text, max_order)] += 1  # a repeated index counts once
        top_hashes = np.argsort(-frequencies, kind="stable")[:max_features]
        selected = np.sort(top_hashes[frequencies[top_hashes] >= min(2, len(texts))]).astype(np.uint32)
        return cls(selected, (1 + np.log((1 + len(texts)) / (1 + frequencies[selected]))).astype(np.float32), max_order)

    def __call__(self, texts: Sequence[str]) -> csr_array:
        """Return a (text, n-gram) matrix whose rows have unit L2 norm."""
        rows = [self._encode_row(text) for text in texts]
        starts = np.cumulative_sum([len(columns) for columns, _ in rows], include_initial=True, dtype=np.int32)
        columns, weights = (np.concatenate(part) for part in zip(*rows, strict=True))
        return csr_array((weights, columns, starts), shape=(len(texts), len(self.hashes)))

    def get_state(self) -> ModelState:
        return ModelState({"hashes": self.hashes, "idf": self.idf}, {"longest": self.max_order})

    @classmethod
    def from_state(cls, state: ModelState) -> Self:
        return cls(state.arrays["hashes"], state.arrays["idf"], state.data["longest"])

    def _encode_row(self, text: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        hashes, counts = np.unique_counts(_hash_ngrams(text, self.max_order))
        columns = np.searchsorted(self.hashes, hashes)
        is_known = columns < len(self.hashes)
        is_known[is_known] = self.hashes[columns[is_known]] == hashes[is_known]
        weights = (1 + np.log(counts[is_known], dtype=np.float32)) * self.idf[columns[is_known]]
        return columns[is_known].astype(np.int32), weights / (np.linalg.norm(weights) or 1)


def _hash_ngrams(text: str, max_order: int) -> NDArray[np.uint32]:
    codes = np.frombuffer(_NUMBER_PATTERN.sub("0", text).encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    hashes = [codes * _HASH_MULTIPLIER]
    for length in range(1, max_order):
        hashes.append(((hashes[-1][:-1] >> np.uint64(7)) + codes[length:]) * _HASH_MULTIPLIER)
    return (np.concatenate(hashes) >> np.uint64(64 - HASH_BITS)).astype(np.uint32)
