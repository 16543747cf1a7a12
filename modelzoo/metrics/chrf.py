"""chrF as defined by sacrebleu, vectorized over cases and resamples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from modelzoo.arrays import Floats, safe_divide
from modelzoo.metrics.base import Metric, Scorer, TextPair
from modelzoo.metrics.ngrams import count_ngrams

BETA, MAX_ORDER = 2, 6


def compute_counts(pairs: Sequence[TextPair]) -> ArrayLike:
    """Return a row per pair, with three columns for each order: output, reference and matched n-grams."""
    output_ngrams, reference_ngrams, matched = count_ngrams(pairs, "characters", MAX_ORDER)
    scored_ngrams = output_ngrams * (reference_ngrams > 0)  # skip orders above the reference's length
    return np.stack([scored_ngrams, reference_ngrams, matched], axis=-1).reshape(len(pairs), -1)


def compute_score(sums: Floats) -> Floats:
    output_ngrams, reference_ngrams, matched = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]
    order_count = ((output_ngrams > 0) & (reference_ngrams > 0)).sum(-1)
    precision, recall = (
        safe_divide(safe_divide(matched, total, 0).sum(-1), order_count, 0)
        for total in (output_ngrams, reference_ngrams)
    )
    return 100 * safe_divide((1 + BETA**2) * precision * recall, BETA**2 * precision + recall, default=0)


CHRF_SCORER = Scorer(
    "chrf",
    compute_counts,
    [Metric("chrf", "chrF", compute_score, "characters")],
    f"tok:characters|nrefs:1|case:mixed|eff:yes|nc:{MAX_ORDER}|nw:0|beta:{BETA}|as:sacrebleu",
)
