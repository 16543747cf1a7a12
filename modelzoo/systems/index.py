"""A BM25 index that ranks like rank-bm25's `BM25Plus(delta=0)`: standard BM25 with an IDF that is always positive."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from modelzoo.case import Words
from modelzoo.systems.baseline_settings import BM25Settings
from modelzoo.systems.model_file import ModelState

DEFAULTS = BM25Settings()
DENSE_TERM_THRESHOLD = 0.1  # above this document frequency, a dense product is faster than a posting list
QUERY_BATCH_SIZE = 128  # queries per matrix product
SCORE_TOLERANCE = 1e-4  # well above the relative error of a score summed in single precision


class Neighbour(NamedTuple):
    position: int  # of the document in the index
    score: float


class Index:
    """A BM25 index of tokenized documents.

    >>> index = Index.build([["盗窃", "手机"], ["醉酒", "驾驶"]])
    >>> [nearest[0].position for nearest in index.search([["驾驶", "轿车"]])]
    [1]
    """

    def __init__(self, terms: Mapping[str, int], weights: csr_array) -> None:
        self.terms = terms
        self.weights = weights  # (document, term): the score that each occurrence of the term in a query adds

    @classmethod
    def build(cls, documents: Sequence[Words], k1: float = DEFAULTS.k1, b: float = DEFAULTS.b) -> Self:
        terms: dict[str, int] = defaultdict(count().__next__)
        lengths = np.fromiter(map(len, documents), np.int32)
        ids = array("I")  # converts Python integers faster than NumPy does
        for document in documents:
            ids.fromlist(list(map(terms.__getitem__, document)))
        counts = _count_terms(np.frombuffer(ids, np.int32), lengths, len(terms))
        document_frequencies = np.diff(counts.indptr)
        saturation = k1 * (1 - b + b * lengths / (lengths.mean() or 1))
        weights = np.repeat(np.log((len(documents) + 1) / document_frequencies) * (k1 + 1), document_frequencies)
        weights *= counts.data
        weights /= saturation[counts.indices] + counts.data
        return cls(dict(terms), csc_array((weights, counts.indices, counts.indptr), counts.shape).tocsr())

    def select_documents(self, positions: Sequence[int]) -> Self:
        """Return an index of the documents at `positions`, renumbered in that order. Their scores do not change."""
        return type(self)(self.terms, self.weights[np.asarray(positions)])

    def search(self, queries: Sequence[Words], k: int = 1) -> Iterator[list[Neighbour]]:
        """Yield the top `k` documents for each query, best first. Ties are broken by position."""
        dense_terms, dense, sparse = self._blocks
        for offset in range(0, len(queries), QUERY_BATCH_SIZE):
            counts = self._count_query_terms(queries[offset : offset + QUERY_BATCH_SIZE])
            estimates = counts[:, dense_terms].toarray().astype(np.float32) @ dense  # (query, document)
            for estimate, start, end in zip(estimates, counts.indptr, counts.indptr[1:], strict=False):
                term_ids, term_counts = counts.indices[start:end], counts.data[start:end]
                estimate += sparse[:, term_ids] @ term_counts.astype(np.float32)
                yield self._rerank(_select_candidates(estimate, k), term_ids, term_counts)[:k]

    def get_state(self) -> ModelState:
        arrays = {"weights": self.weights.data, "term_ids": self.weights.indices, "starts": self.weights.indptr}
        return ModelState(arrays, {"terms": list(self.terms)})

    @classmethod
    def restore(cls, state: ModelState) -> Self:
        terms = {term: term_id for term_id, term in enumerate(state.data["terms"])}
        weights, term_ids, starts = (state.arrays[name] for name in ("weights", "term_ids", "starts"))
        return cls(terms, csr_array((weights, term_ids, starts), shape=(len(starts) - 1, len(terms))))

    @cached_property
    def _blocks(self) -> tuple[NDArray[np.intp], NDArray[np.float32], csc_array]:
        """The weights in single precision: the ids of the frequent terms, their dense block, and the other postings."""
        postings = self.weights.astype(np.float32).tocsc()
        dense_terms = np.flatnonzero(np.diff(postings.indptr) > DENSE_TERM_THRESHOLD * postings.shape[0])
        dense = postings[:, dense_terms].T.toarray()  # (dense term, document)
        for term in dense_terms:
            postings.data[postings.indptr[term] : postings.indptr[term + 1]] = 0
        postings.eliminate_zeros()
        return dense_terms, dense, postings

    def _count_query_terms(self, queries: Sequence[Words]) -> csr_array:
        """Return the (query, term) counts, ignoring words that are not in the index."""
        ids_by_query = [[self.terms[word] for word in query if word in self.terms] for query in queries]
        ids = np.fromiter(chain.from_iterable(ids_by_query), np.int32)
        return _count_terms(ids, np.fromiter(map(len, ids_by_query), np.int32), len(self.terms)).tocsr()

    def _rerank(
        self, positions: NDArray[np.intp], term_ids: NDArray[np.int32], term_counts: NDArray[np.int32]
    ) -> list[Neighbour]:
        """Rescore `positions` in double precision, so that the order depends on neither rounding nor batching."""
        query = np.zeros(len(self.terms))
        query[term_ids] = term_counts
        scores = self.weights[positions] @ query
        return [Neighbour(int(positions[i]), float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def _count_terms(ids: NDArray[np.int32], lengths: NDArray[np.int32], vocabulary_size: int) -> csc_array:
    """Return the (text, term) counts, from the concatenated term `ids` of texts with the given `lengths`."""
    starts = np.cumulative_sum(lengths, include_initial=True, dtype=np.int32)
    counts = csr_array((np.ones_like(ids), ids, starts), shape=(len(lengths), vocabulary_size)).tocsc()
    counts.sum_duplicates()  # duplicates are adjacent after the conversion to CSC, so no sort is needed
    return counts


def _select_candidates(estimate: NDArray[np.float32], k: int) -> NDArray[np.intp]:
    """Return the documents that could be in the top `k`, given the rounding error in their `estimate`."""
    k = min(k, len(estimate))
    threshold = estimate.max() if k == 1 else np.partition(estimate, -k)[-k]
    matches = np.flatnonzero(estimate > threshold * (1 - SCORE_TOLERANCE))
    return matches if threshold else np.union1d(matches, np.arange(k))  # fewer than k match: pad with the first k
