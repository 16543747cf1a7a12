"""Vectorized search for near-duplicates between two sets of cases, such as a train split and a test split."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modelzoo.text.duplicates import MAX_CANDIDATES_PER_BAND, SIMILARITY_THRESHOLD, SKETCH_SIZE

# Each stride groups the minima into other bands of four. One grouping finds 77% of the pairs at the threshold.
BAND_STRIDES = (1, 2, 3, 4, 6, 8, 12, 24)


def flag_near_duplicates(queries: Sequence[bytes], sketches: Sequence[bytes]) -> list[bool]:
    """Return whether each sketch in `queries` has a near-duplicate in `sketches`. An empty sketch matches nothing."""
    distinct = [sketch for sketch in dict.fromkeys(queries) if sketch]
    query_minima, minima = _stack_sketches(distinct), _stack_sketches(sorted(set(sketches) - {b""}))
    is_found = np.zeros(len(distinct), bool)
    for stride in BAND_STRIDES:
        for query_band, band in zip(_get_bands(query_minima, stride), _get_bands(minima, stride), strict=True):
            order = band.argsort(kind="stable")
            starts, ends = (band[order].searchsorted(query_band, side) for side in ("left", "right"))
            active = np.flatnonzero(ends > starts)
            for offset in range(MAX_CANDIDATES_PER_BAND):
                active = active[(starts[active] + offset < ends[active]) & ~is_found[active]]
                if not len(active):
                    break
                match_counts = (query_minima[active] == minima[order[starts[active] + offset]]).sum(1, np.uint8)
                is_found[active] = match_counts >= SIMILARITY_THRESHOLD * SKETCH_SIZE
    found = {distinct[index] for index in np.flatnonzero(is_found)}
    return [sketch in found for sketch in queries]


def _stack_sketches(sketches: Sequence[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, SKETCH_SIZE)


def _get_bands(minima: NDArray[np.uint8], stride: int) -> NDArray[np.uint32]:
    """Return (band, sketch) values, each of four minima that are `stride` apart."""
    columns = np.arange(SKETCH_SIZE).reshape(-1, 4, stride).transpose(0, 2, 1).ravel()
    return np.ascontiguousarray(minima[:, columns]).view(np.uint32).T
