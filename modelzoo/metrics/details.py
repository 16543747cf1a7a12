"""Agreement between an output's details and the reference's, overall and for each detail kind.

A detail is a (kind, value) pair, counted once per text. An output is *checkable* on a kind that both it and the
reference state, and *contradicts* the reference on that kind if it has a value that the reference lacks.
"""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from modelzoo.arrays import Floats, safe_divide
from modelzoo.i18n import gettext_noop
from modelzoo.metrics.base import Metric, Scorer, TextPair, TokenizedText
from modelzoo.text.details import DetailKind, find_details

COLUMNS = IN_OUTPUT, IN_REFERENCE, MATCHED, CHECKABLE, CONTRADICTED = range(5)
# A row has one block of COLUMNS for each kind. The block for None holds the totals over all kinds.
BLOCK_BY_KIND: dict[DetailKind | None, int] = {kind: block for block, kind in enumerate([None, *DetailKind])}
# Each ratio's title, numerator columns and denominator columns.
RATIOS = {
    "f1": (gettext_noop("Detail F1"), [MATCHED, MATCHED], [IN_OUTPUT, IN_REFERENCE]),
    "precision": (gettext_noop("Detail precision"), [MATCHED], [IN_OUTPUT]),
    "recall": (gettext_noop("Detail recall"), [MATCHED], [IN_REFERENCE]),
    "contradiction": (gettext_noop("Contradiction rate"), [CONTRADICTED], [CHECKABLE]),
}


def compute_counts(pairs: Sequence[TextPair]) -> ArrayLike:
    counts = np.zeros((len(pairs), len(BLOCK_BY_KIND), len(COLUMNS)))
    get_values = cache(_group_values_by_kind)  # several systems' outputs share a reference
    for row, pair in zip(counts, pairs, strict=True):
        in_output, in_reference = get_values(pair.output), get_values(pair.reference)
        for kind in in_output.keys() | in_reference.keys():
            actual, expected = in_output.get(kind, set()), in_reference.get(kind, set())
            checkable = bool(actual and expected)
            contradicted = checkable and not actual <= expected
            row[BLOCK_BY_KIND[kind]] = len(actual), len(expected), len(actual & expected), checkable, contradicted
    counts[:, 0] = counts.sum(axis=1)
    counts[:, 0, CHECKABLE:] = counts[:, 0, CHECKABLE:] > 0  # in the totals, the last two columns count outputs
    return counts.reshape(len(pairs), -1)


def get_column_index(kind: DetailKind | None, column: int) -> int:
    return BLOCK_BY_KIND[kind] * len(COLUMNS) + column


def format_metric_name(ratio: str, kind: DetailKind | None = None) -> str:
    return f"detail_{ratio}_{kind}" if kind else f"detail_{ratio}"


def _group_values_by_kind(text: TokenizedText) -> dict[DetailKind, set[str]]:
    values: dict[DetailKind, set[str]] = {}
    for detail in find_details(text.joined):
        values.setdefault(detail.kind, set()).add(detail.value)
    return values


def _compute_percentage(sums: Floats, numerator: list[int], denominator: list[int]) -> Floats:
    return 100 * safe_divide(sums[..., numerator].sum(-1), sums[..., denominator].sum(-1))


def _build_metric(ratio: str, kind: DetailKind | None) -> Metric:
    title, numerator, denominator = RATIOS[ratio]
    score = partial(
        _compute_percentage,
        numerator=[get_column_index(kind, column) for column in numerator],
        denominator=[get_column_index(kind, column) for column in denominator],
    )
    group, width = ("kinds", None) if kind else ("details", len(COLUMNS))
    return Metric(format_metric_name(ratio, kind), title, score, group, ratio != "contradiction", width)


DETAIL_SCORER = Scorer(
    "details",
    compute_counts,
    [_build_metric(ratio, kind) for kind in BLOCK_BY_KIND for ratio in RATIOS],
    f"tok:details|kinds:{len(DetailKind)}",
)
