"""BLEU-4 as defined by sacrebleu, vectorized over cases and resamples."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from modelzoo.arrays import Floats, safe_divide
from modelzoo.metrics.base import Metric, Scorer, TextPair, Unit, format_metric_name, get_tokenizer_packages
from modelzoo.metrics.ngrams import count_ngrams

MAX_ORDER = 4


def build_bleu_scorer(unit: Unit) -> Scorer:
    metric = Metric(format_metric_name("bleu", unit), "BLEU-4", compute_score, unit)
    settings = f"tok:{unit}|nrefs:1|case:mixed|eff:yes|smooth:exp|as:sacrebleu"
    return Scorer(metric.name, partial(compute_counts, unit=unit), [metric], settings, get_tokenizer_packages(unit))


def compute_counts(pairs: Sequence[TextPair], unit: Unit) -> ArrayLike:
    """Return a row per pair: output length, reference length, matched n-grams by order, output n-grams by order."""
    output_ngrams, reference_ngrams, matched = count_ngrams(pairs, unit, MAX_ORDER)
    return np.column_stack([output_ngrams[:, 0], reference_ngrams[:, 0], matched, output_ngrams])


def compute_score(sums: Floats) -> Floats:
    output_length, reference_length = sums[..., 0], sums[..., 1]
    matched, output_ngrams = sums[..., 2 : 2 + MAX_ORDER], sums[..., 2 + MAX_ORDER :]
    smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=-1))
    log_precisions = np.log(safe_divide(smoothed, output_ngrams, default=1))
    log_precision = safe_divide(log_precisions.sum(-1), (output_ngrams > 0).sum(-1), default=0)
    log_brevity = np.minimum(0, 1 - safe_divide(reference_length, output_length, default=1))
    return np.where(matched[..., 0] > 0, 100 * np.exp(log_brevity + log_precision), 0.0)
