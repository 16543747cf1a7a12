"""Minimum error rate training (Och, 2003): find the weights that maximize the BLEU of the top-scoring candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modelzoo.arrays import Floats
from modelzoo.metrics import bleu

MAX_ITERATIONS = 5
UNBOUNDED_INTERVAL_WIDTH = 0.2  # the width assumed for the first and last intervals of a line search


class NBestList(NamedTuple):
    """The candidate outputs accumulated for one case."""

    features: Floats  # (candidate, feature)
    counts: Floats  # (candidate, column): BLEU counts


def optimize_weights(nbest_lists: Sequence[NBestList], weights: Floats, rng: np.random.Generator) -> Floats:
    """Run exact line searches along each axis and as many random directions, until none improves BLEU."""
    best_score = -1.0
    for _ in range(MAX_ITERATIONS):
        previous_score = best_score
        for direction in (*np.eye(len(weights)), *rng.normal(size=(len(weights), len(weights)))):
            step, score = search_line(nbest_lists, weights, direction)
            if score > best_score:
                best_score, weights = score, weights + step * direction
                weights /= abs(weights).sum()
        if best_score == previous_score:
            break
    return weights


def search_line(nbest_lists: Sequence[NBestList], weights: Floats, direction: Floats) -> tuple[float, float]:
    """Return the step size along `direction` that maximizes BLEU, and that BLEU.

    BLEU is piecewise constant in the step size: it changes only where the top candidate of some case changes.
    """
    breakpoints, count_deltas = [], []
    for features, counts in nbest_lists:
        case_breakpoints, top_candidates = compute_upper_envelope(features @ direction, features @ weights)
        breakpoints += case_breakpoints
        count_deltas.append(np.diff(counts[top_candidates], axis=0, prepend=0))
    starts, intervals = np.unique(breakpoints, return_inverse=True)
    sums = np.zeros((len(starts), count_deltas[0].shape[1]))
    np.add.at(sums, intervals, np.concatenate(count_deltas))
    scores = bleu.compute_score(sums.cumsum(axis=0))
    finite = starts[1:]  # the first start is minus infinity
    lower, upper = finite.min(initial=0) - UNBOUNDED_INTERVAL_WIDTH, finite.max(initial=0) + UNBOUNDED_INTERVAL_WIDTH
    edges = np.array([lower, *finite, upper])
    steps = (edges[:-1] + edges[1:]) / 2
    best = np.lexsort((abs(steps), -scores))[0]
    return float(steps[best]), float(scores[best])


def compute_upper_envelope(slopes: Floats, intercepts: Floats) -> tuple[list[float], list[int]]:
    """Return the start of each segment of the lines' upper envelope, and the index of its line, from left to right."""
    slopes = slopes.round(9)  # slopes that differ only by rounding error are treated as parallel
    start, top = -np.inf, int(np.lexsort((-intercepts, slopes))[0])
    starts, line_indices = [start], [top]
    while len(steeper := np.flatnonzero(slopes > slopes[top])):
        intersections = (intercepts[top] - intercepts[steeper]) / (slopes[steeper] - slopes[top])
        start, top = max(start, intersections.min()), int(steeper[intersections.argmin()])
        starts.append(start)
        line_indices.append(top)
    return starts, line_indices
