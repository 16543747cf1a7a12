"""The ratings on one criterion, as arrays."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from modelzoo.arrays import Bools, Floats, Ints, safe_divide
from modelzoo.errors import InputError

DECIMALS = 10  # means are rounded to this precision, so that those that differ only by rounding error tie


@dataclass(frozen=True)
class Ratings:
    """Ratings in coordinate format. Labels and rows are sorted, so no result depends on the input order."""

    cases: list[str]
    systems: list[str]
    raters: list[str]
    case: Ints  # this and the next three have one entry per rating
    system: Ints
    rater: Ints
    value: Floats
    scale: tuple[float, float]
    original: Ints  # (case, system): the index of the first system with the same text for that case

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[tuple[str, str, str, float]],
        scale: tuple[float, float] | None = None,
        texts: Mapping[tuple[str, str], Hashable] | None = None,
    ) -> Self:
        """Build from (case, system, rater, value) rows. `texts`, keyed by (case, system), identifies equal outputs."""
        rows = list(rows)
        labels = [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]
        (cases, case), (systems, system), (raters, rater) = map(_encode_labels, labels)
        value = np.array([row[3] for row in rows], float)
        key = (case * len(systems) + system) * len(raters) + rater
        order = np.argsort(key)
        if len(duplicates := np.flatnonzero(np.diff(key[order]) == 0)):
            raise InputError("Case {}, system {} is rated twice by {}.".format(*rows[order[duplicates[0]]]))
        if not np.isfinite(value).all():
            raise InputError("A rating is NaN or infinite; omit the rows that have no value.")
        scale = scale or ((float(value.min()), float(value.max())) if rows else (0, 0))
        original = _find_original_systems(cases, systems, texts or {})
        return cls(cases, systems, raters, case[order], system[order], rater[order], value[order], scale, original)

    @cached_property
    def z(self) -> Floats:
        """Each rating's z-score within its rater; 0 if the rater's values are constant."""
        counts = np.bincount(self.rater)
        _, first = np.unique(self.rater, return_index=True)
        value = self.value - self.value[first][self.rater]  # so that constant values give a variance of exactly 0
        centered = value - (np.bincount(self.rater, value) / counts)[self.rater]
        std = np.sqrt(np.bincount(self.rater, centered**2) / counts)
        return safe_divide(centered, std[self.rater], default=0)

    @cached_property
    def output(self) -> Ints:
        """Each rating's flat index into a (case, system) table."""
        return self.case * len(self.systems) + self.system

    def sum_by_output(self, values: Floats | None = None, mask: Bools | slice = slice(None)) -> Floats:
        """Sum `values` over the ratings in `mask`, with shape (case, system). Count them if `values` is None."""
        shape = len(self.cases), len(self.systems)
        sums = np.bincount(self.output[mask], None if values is None else values[mask], shape[0] * shape[1])
        return sums.reshape(shape).astype(float)

    def average_by_output(self, scores: Literal["raw", "z"] = "raw") -> Floats:
        """Return each output's mean over its raters, or NaN if it is unrated, with shape (case, system)."""
        return safe_divide(self.sum_by_output(self.z if scores == "z" else self.value), self.sum_by_output())

    @cached_property
    def distinct(self) -> "Ratings":
        """The deduplicated ratings: each text belongs to the first system that wrote it, with one rating per rater."""
        system = self.original[self.case, self.system]
        _, rows = np.unique((self.case * len(self.systems) + system) * len(self.raters) + self.rater, return_index=True)
        arrays = self.case[rows], system[rows], self.rater[rows], self.value[rows]
        return Ratings(self.cases, self.systems, self.raters, *arrays, self.scale, self.original)


def _encode_labels(labels: Sequence[str]) -> tuple[list[str], Ints]:
    """Return the sorted distinct labels, and each label's index among them."""
    index_by_label = {label: index for index, label in enumerate(sorted(set(labels)))}
    return list(index_by_label), np.fromiter(map(index_by_label.__getitem__, labels), np.intp, len(labels))


def _find_original_systems(cases: list[str], systems: list[str], texts: Mapping[tuple[str, str], Hashable]) -> Ints:
    original = np.tile(np.arange(len(systems)), (len(cases), 1))
    for row, case in enumerate(cases if texts else ()):
        column_by_text: dict[Hashable, int] = {}
        for column, system in enumerate(systems):
            if (text := texts.get((case, system))) is not None:
                original[row, column] = column_by_text.setdefault(text, column)
    return original
