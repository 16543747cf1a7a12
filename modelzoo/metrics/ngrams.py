"""Vectorized counting of the n-grams that outputs share with their references."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from modelzoo.arrays import Floats
from modelzoo.metrics.base import TextPair, Unit


class NgramCounts(NamedTuple):
    """Arrays of shape (pair, order), where column 0 is for unigrams."""

    output: Floats  # n-grams in the output
    reference: Floats  # n-grams in the reference
    matched: Floats  # clipped matches: for each n-gram, the smaller of its two counts


def count_ngrams(pairs: Sequence[TextPair], unit: Unit, max_order: int) -> NgramCounts:
    """Count the n-grams of each pair, up to `max_order`.

    An n-gram's id is derived from its pair, the id of its first n - 1 tokens and its last token. Only n-grams that
    match are extended to the next order.
    """
    texts = [text.get_tokens(unit) for pair in pairs for text in (pair.output, pair.reference)]
    tokens = list(chain.from_iterable(texts))
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    token_ids = np.fromiter(map(vocabulary.__getitem__, tokens), np.intp, len(tokens))
    lengths = np.array([len(text) for text in texts])
    text_ids = np.repeat(np.arange(len(texts)), lengths)  # per token; even for outputs, odd for references
    text_ends = np.cumsum(lengths)[text_ids]
    # `last` and `gram_ids` have an entry per n-gram occurrence, and `pair_ids` has one per distinct n-gram.
    last, gram_ids, pair_ids = np.arange(len(tokens)), text_ids // 2, np.arange(len(pairs))
    matched = np.zeros((len(pairs), max_order))
    for order in range(max_order):
        unique_keys, gram_ids = np.unique(gram_ids * len(vocabulary) + token_ids[last], return_inverse=True)
        pair_ids = pair_ids[unique_keys // max(len(vocabulary), 1)]
        frequencies = np.bincount(2 * gram_ids + text_ids[last] % 2, minlength=2 * len(unique_keys))
        clipped = np.minimum(frequencies[0::2], frequencies[1::2])
        matched[:, order] = np.bincount(pair_ids, clipped, len(pairs))
        can_extend = (clipped[gram_ids] > 0) & (last + 1 < text_ends[last])
        last, gram_ids = last[can_extend] + 1, gram_ids[can_extend]
    totals = np.maximum(lengths[:, None] - np.arange(max_order), 0.0)
    return NgramCounts(totals[0::2], totals[1::2], matched)
