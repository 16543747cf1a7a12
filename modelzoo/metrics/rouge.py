"""ROUGE-1, ROUGE-2 and ROUGE-L: F1 as defined by rouge-score, on CourtView's tokens, averaged over cases."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import LCSseq

from modelzoo.arrays import Floats, safe_divide
from modelzoo.metrics.base import Metric, Scorer, TextPair, Unit, format_metric_name, get_tokenizer_packages
from modelzoo.metrics.ngrams import count_ngrams

TITLES = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}


def build_rouge_scorer(unit: Unit) -> Scorer:
    metrics = [
        Metric(format_metric_name(name, unit), title, partial(compute_score, column=column), unit)
        for column, (name, title) in enumerate(TITLES.items())
    ]
    settings = f"tok:{unit}|measure:f1|stem:no|as:rouge-score"
    return Scorer(
        format_metric_name("rouge", unit),
        partial(compute_counts, unit=unit),
        metrics,
        settings,
        get_tokenizer_packages(unit),
    )


def compute_counts(pairs: Sequence[TextPair], unit: Unit) -> ArrayLike:
    """Return a row per pair: the three F1 values, then a constant 1 whose sum is the number of cases."""
    output_ngrams, reference_ngrams, matched = count_ngrams(pairs, unit, 2)
    lcs_lengths = [LCSseq.similarity(pair.output.get_tokens(unit), pair.reference.get_tokens(unit)) for pair in pairs]
    f1 = safe_divide(
        2 * np.column_stack([matched, lcs_lengths]), (output_ngrams + reference_ngrams)[:, [0, 1, 0]], default=0
    )
    return np.column_stack([f1, np.ones(len(pairs))])


def compute_score(sums: Floats, column: int) -> Floats:
    return 100 * safe_divide(sums[..., column], sums[..., -1])
