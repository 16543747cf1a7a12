"""Batched beam search. The result for a case never depends on the other cases in its batch."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from modelzoo.systems.seq2seq.vocabulary import END, PAD, START

REPEAT_PENALTY = 1e4  # finite, so that a beam with only repeating continuations still produces an output


class StepScorer(Protocol):
    def predict_next_words(self, words: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Return the log-probabilities and ids [cases, beam, <= count] of the most probable next words.

        `words` [cases, beam] holds the last word of each beam.
        """

    def select_beams(self, cases: Tensor, beams: Tensor) -> None:
        """Continue with only `cases` [active]. `beams` [active, beam] holds the parent index of each new beam."""


class Beams(NamedTuple):
    scores: Tensor  # [cases, beam]: log-probabilities, best first
    words: Tensor  # [cases, beam, words so far], from START


class Candidates(NamedTuple):
    """Beams extended by one word. Each tensor is [cases, candidates]."""

    scores: Tensor
    words: Tensor
    parents: Tensor

    def select_top(self, count: int, scores: Tensor) -> "Candidates":
        scores, indices = scores.topk(min(count, scores.shape[1]))
        return Candidates(scores, self.words.gather(1, indices), self.parents.gather(1, indices))


class SearchResult(NamedTuple):
    ranking_scores: Tensor  # [cases]: the score of each output, including the length penalty or reward
    outputs: Tensor  # [cases, max_length], padded with PAD
    end_scores: Tensor  # [cases, max_length + 1]: the best log-probability of an output of each length

    def get_word_ids(self) -> list[list[int]]:
        return [[word for word in output if word != PAD] for output in self.outputs.tolist()]


@dataclass(frozen=True)
class BeamSearch:
    width: int
    max_length: int  # in words, excluding END
    length_penalty: float = 0
    length_reward: float = 0  # used only without a penalty
    no_repeat: int = 0  # an n-gram of this size may occur only once; 0 disables the rule

    def __call__(self, scorer: StepScorer, count: int, device: torch.device) -> SearchResult:
        """Return the best output for each of `count` cases. An output without END is truncated at `max_length`."""
        cases = torch.arange(count, device=device)  # the active cases
        beams = Beams(torch.zeros(count, 1, device=device), torch.full((count, 1, 1), START, device=device))
        ranking_scores = torch.full((count,), -torch.inf, device=device)
        outputs = torch.full((count, self.max_length), PAD, device=device)
        result = SearchResult(
            ranking_scores, outputs, torch.full((count, self.max_length + 1), -torch.inf, device=device)
        )
        for length in range(self.max_length + 1):
            candidates = self._expand(scorer, beams)
            if length:
                self._finish(candidates, beams, cases, result)
            if length == self.max_length:
                outputs[cases] = torch.where(ranking_scores[cases, None].isinf(), beams.words[:, 0, 1:], outputs[cases])
                break
            beams, parents = self._prune(candidates, beams)
            active = self._find_active_cases(beams, ranking_scores[cases])
            if not len(active):
                break
            cases, beams = cases[active], Beams(beams.scores[active], beams.words[active])
            scorer.select_beams(active, parents[active])
        return result

    def _compute_ranking_scores(self, scores: Tensor, length: int) -> Tensor:
        if self.length_penalty:
            return scores / float(length**self.length_penalty)
        return scores + self.length_reward * math.log(length)

    def _expand(self, scorer: StepScorer, beams: Beams) -> Candidates:
        scores, words = scorer.predict_next_words(beams.words[:, :, -1], self.width + 1)  # one of them may be END
        if 0 < self.no_repeat <= beams.words.shape[2]:
            scores = scores - REPEAT_PENALTY * _find_repeated_ngrams(beams.words, words, self.no_repeat)
        parents = torch.arange(words.shape[1], device=words.device)[:, None].expand_as(words)
        return Candidates((beams.scores[:, :, None] + scores).flatten(1), words.flatten(1), parents.flatten(1))

    def _finish(self, candidates: Candidates, beams: Beams, cases: Tensor, result: SearchResult) -> None:
        """Replace a case's output in `result` if one of its top `width` candidates ends and has a higher score."""
        top_candidates = candidates.select_top(self.width, candidates.scores)
        ended = top_candidates.select_top(1, top_candidates.scores.masked_fill(top_candidates.words != END, -torch.inf))
        words = beams.words.take_along_dim(ended.parents[:, :, None], 1)[:, 0, 1:]
        length, (ranking_scores, outputs, end_scores) = words.shape[1], result
        end_scores[cases, length] = ended.scores[:, 0]
        ranking_score = self._compute_ranking_scores(ended.scores[:, 0], length + 1)
        is_better = ranking_score > ranking_scores[cases]
        outputs[cases, :length] = torch.where(is_better[:, None], words, outputs[cases, :length])
        ranking_scores[cases] = torch.maximum(ranking_score, ranking_scores[cases])

    def _prune(self, candidates: Candidates, beams: Beams) -> tuple[Beams, Tensor]:
        unfinished = candidates.select_top(
            self.width, candidates.scores.masked_fill(candidates.words == END, -torch.inf)
        )
        history = beams.words.take_along_dim(unfinished.parents[:, :, None], 1)
        return Beams(unfinished.scores, torch.cat([history, unfinished.words[:, :, None]], 2)), unfinished.parents

    def _find_active_cases(self, beams: Beams, ranking_scores: Tensor) -> Tensor:
        """Return the cases whose best beam would outrank their output if it reached `max_length` at no further cost."""
        return (self._compute_ranking_scores(beams.scores[:, 0], self.max_length + 1) > ranking_scores).nonzero()[:, 0]


def _find_repeated_ngrams(history: Tensor, words: Tensor, size: int) -> Tensor:
    """Return a mask of the `words` [cases, beam, count] that would repeat an n-gram of `size` words in `history`."""
    ngrams = history.unfold(2, size, 1)  # [cases, beam, ngrams, size]
    prefix_matches = (ngrams[..., :-1] == ngrams[:, :, -1:, 1:]).all(3)
    return (prefix_matches[:, :, None] & (ngrams[:, :, None, :, -1] == words[..., None])).any(3)
