"""Inference for a small feed-forward network that classifies a candidate name by its context and its recurrence."""

import json
from collections.abc import Sequence
from functools import cache
from math import log
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from modelzoo.text.people.dictionary import LOCATION_SUFFIX_PATTERN, PERSON_NOTE_PATTERN, get_log_frequency
from modelzoo.text.people.scoring import LEFT_COLUMNS, IntegerArray, SpanScores

NETWORK_PATH = Path(__file__).with_name("network.json")
CONTEXT_RADIUS = 1000  # mentions are counted within this many characters, which keeps the time linear

Occurrences = list[tuple[int, int]]  # (score, start), by descending score

_NO_OCCURRENCES = [(-62, 0)]  # a placeholder with a lower score than any candidate
# Indexed by the candidate's length - 2: three offsets before the candidate, three inside it and four after it.
_WINDOW_OFFSETS = np.array([[-3, -2, -1, 0, 1, 1, 2, 3, 4, 5], [-3, -2, -1, 0, 1, 2, 3, 4, 5, 6]]) + len(LEFT_COLUMNS)


def predict_log_odds(
    text: str, scores: SpanScores, names: Sequence[str], candidates: dict[str, Occurrences]
) -> list[float]:
    """Return, for each of `names`, the log-odds that it is a person's name."""
    characters, shapes, features = build_inputs(text, scores, names, candidates)
    character_embeddings, shape_embeddings, hidden_weights, hidden_bias, output_weights, output_bias = (
        _load_parameters()
    )
    window = np.concatenate([character_embeddings[characters], shape_embeddings[shapes]], axis=2)
    inputs = np.concatenate([window.reshape(len(names), -1), features], axis=1)
    hidden = np.maximum(inputs @ hidden_weights + hidden_bias, 0)
    log_odds: list[float] = (hidden @ output_weights + output_bias).tolist()
    return log_odds


def build_inputs(
    text: str, scores: SpanScores, names: Sequence[str], candidates: dict[str, Occurrences]
) -> tuple[IntegerArray, IntegerArray, NDArray[np.float32]]:
    """Return the character ids and shape ids around each name's best occurrence, and its numeric features."""
    positions = _WINDOW_OFFSETS[[len(name) - 2 for name in names]] + [[candidates[name][0][1]] for name in names]
    features = np.array([_extract_features(text, scores, name, candidates) for name in names], np.float32)
    return scores.characters[positions], scores.shapes[positions], features


def _extract_features(text: str, scores: SpanScores, name: str, candidates: dict[str, Occurrences]) -> list[float]:
    occurrences = candidates[name]
    best_score, start = occurrences[0]
    end = start + len(name)
    prefix, extended_right, extended_left = name[:-1], text[start : end + 1], text[max(0, start - 1) : end]
    context = text[max(0, start - CONTEXT_RADIUS) : end + CONTEXT_RADIUS]
    count = context.count(name)
    return [
        len(name),
        best_score,
        occurrences[-1][0],
        scores.score_context(start, end),
        _score_list_neighbors(text, start, end, candidates),
        *[
            candidates.get(variant, _NO_OCCURRENCES)[0][0]
            for variant in (prefix, name[1:], extended_right, extended_right[1:], extended_left[:-1], extended_left)
        ],
        log(len(occurrences)),
        log(count),
        # A complete name occurs next to varying characters, and its prefix does not occur alone.
        count / context.count(prefix) if len(prefix) > 1 else 0,
        context.count(extended_right) / count if count > 1 else 1,
        context.count(extended_left) / count if count > 1 else 1,
        # In anonymized text, 被告人 is an alias and is followed by different words each time.
        log(context.count("被告人" + name) / context.count("被告人")) - 1 if text.endswith("被告人", 0, start) else 0,
        bool(PERSON_NOTE_PATTERN.match(text, end)),
        bool(LOCATION_SUFFIX_PATTERN.match(text, end)) + 2 * bool(LOCATION_SUFFIX_PATTERN.match(text, end - 1)),
        name[0] + "某" in context,
        get_log_frequency(name),
        get_log_frequency(name[:2]),
        get_log_frequency(name[-2:]),
    ]


def _score_list_neighbors(text: str, start: int, end: int, candidates: dict[str, Occurrences]) -> int:
    """Return the best score of the candidates that a conjunction or 、 joins to `text[start:end]`."""
    neighbors: list[str] = []
    if start > 2 and text[start - 1] in "、和与及":
        neighbors += text[start - 3 : start - 1], text[max(0, start - 4) : start - 1]
    if text.startswith(("、", "和", "与", "及"), end):
        neighbors += text[end + 1 : end + 3], text[end + 1 : end + 4]
    if not neighbors:
        return 0
    return max([50 if "某" in neighbor else candidates.get(neighbor, _NO_OCCURRENCES)[0][0] for neighbor in neighbors])


@cache
def _load_parameters() -> list[NDArray[np.float32]]:
    return [np.array(values, np.float32) for values in json.loads(NETWORK_PATH.read_bytes()).values()]
