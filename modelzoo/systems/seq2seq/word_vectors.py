"""Initial word vectors from co-occurrence counts in the training cases (Levy et al., 2015).

In a small corpus, most words are too rare for training to learn their vectors from a random initialization.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from torch import nn

from modelzoo.systems.seq2seq.vocabulary import PAD, RESERVED_COUNT, Ids

MAX_SAMPLED_CASES, MAX_CONTEXTS, MAX_COMPONENTS = 10_000, 10_000, 128  # limit the time to seconds for any corpus
WINDOW_SIZE = 2
CONTEXT_POWER = 0.75  # smoothing that reduces the weight of rare contexts


def initialize_from_counts(table: nn.Embedding, texts: Sequence[Ids], rationales: Sequence[Ids], seed: int) -> None:
    """Initialize `table` in place.

    A word's contexts are its neighbors in `texts` and the words in the same cases' `rationales`.
    """
    stride = -(-len(texts) // MAX_SAMPLED_CASES)
    texts, rationales, vocabulary_size = texts[::stride], rationales[::stride], table.num_embeddings
    same_case = (
        _build_bags_of_words(texts, vocabulary_size).T
        @ _build_bags_of_words(rationales, int(max(map(np.max, rationales))) + 1)[:, :MAX_CONTEXTS]
    )
    associations = sparse.hstack(
        [_compute_ppmi(_count_neighbors(texts, vocabulary_size)), _compute_ppmi(same_case)], "csr"
    )
    size = min(table.embedding_dim, MAX_COMPONENTS)  # any further dimensions stay random
    components, singular_values, _ = randomized_svd(associations, size, n_iter=2, random_state=seed)
    seen_ids = RESERVED_COUNT + np.flatnonzero(associations[RESERVED_COUNT:].sum(1))
    if len(seen_ids):
        vectors = components[seen_ids] * np.sqrt(singular_values)
        vectors = normalize(vectors - vectors.mean(0)) * np.sqrt(len(singular_values))  # the norm of a random vector
        table.weight.data[torch.from_numpy(seen_ids), : len(singular_values)] = torch.from_numpy(vectors).to(
            table.weight
        )


def _count_pairs(rows: Ids, columns: Ids, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def _build_bags_of_words(texts: Sequence[Ids], vocabulary_size: int) -> sparse.csr_array:
    """Return a [text, word] matrix with 1 where the text contains the word."""
    text_indices = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    return _count_pairs(text_indices, np.concatenate(texts), (len(texts), vocabulary_size)).sign()


def _count_neighbors(texts: Sequence[Ids], vocabulary_size: int) -> sparse.csr_array:
    """Return the counts [word, context], with one context per frequent word, distance and direction."""
    joined = np.concatenate([np.pad(text, WINDOW_SIZE, constant_values=PAD) for text in texts])
    after = [
        _count_pairs(joined[:-distance], joined[distance:], (vocabulary_size, vocabulary_size))
        for distance in range(1, WINDOW_SIZE + 1)
    ]
    before = [counts.T.tocsr() for counts in after]
    return sparse.hstack([counts[:, :MAX_CONTEXTS] for counts in after + before], "csr")


def _compute_ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Return the positive pointwise mutual information of `counts`, with L2-normalized rows."""
    pairs, contexts = counts.tocoo(), counts.sum(0) ** CONTEXT_POWER
    expected = counts.sum(1)[pairs.row] * contexts[pairs.col] / contexts.sum()
    pairs.data = np.log(pairs.data / expected).clip(min=0)
    return sparse.csr_array(normalize(pairs.tocsr()))
