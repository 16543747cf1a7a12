"""Fitting of the length reward. A confident model needs a lower reward; an excessive one adds unsupported words."""

from collections.abc import Sequence

import torch
from torch import Tensor

from modelzoo.systems.seq2seq.vocabulary import END, Ids

REWARD_GRID_SIZE = 201
MIN_WORD_RATIO = 0.96  # total output length / total reference length; the remaining words would be filler
MIN_CASE_RATIO = 0.75  # outputs as long as their reference; a few long references must not lengthen the rest


def find_min_reward(end_scores: Tensor, references: Sequence[Ids], max_reward: float) -> float:
    """Return the lowest reward up to `max_reward` whose output lengths reach `MIN_WORD_RATIO` or `MIN_CASE_RATIO`.

    A reward only selects among the `end_scores` of a search, and a search with a lower reward stops no later. One
    search with `max_reward` therefore covers all rewards.
    """
    word_count = sum(int((reference != END).sum()) for reference in references)
    known_word_counts = torch.tensor([(reference > END).sum() for reference in references])
    for reward in torch.linspace(0, max_reward, REWARD_GRID_SIZE).tolist():
        lengths = _compute_lengths(end_scores, reward)
        if lengths.sum() >= MIN_WORD_RATIO * word_count or (lengths >= known_word_counts).sum() >= MIN_CASE_RATIO * len(
            lengths
        ):
            break
    return float(reward)


def _compute_lengths(end_scores: Tensor, reward: float) -> Tensor:
    max_length = end_scores.shape[1] - 1
    ranking_scores = end_scores + reward * torch.arange(1, max_length + 2).log()
    return ranking_scores.argmax(1).masked_fill(end_scores.amax(1).isinf(), max_length)
