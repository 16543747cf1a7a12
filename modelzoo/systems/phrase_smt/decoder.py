"""Monotone beam search over a fact's phrases. It keeps the search lattice, from which MERT gets its n-best lists."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from modelzoo.arrays import Floats
from modelzoo.case import Words
from modelzoo.systems.baseline_settings import PhraseSettings
from modelzoo.systems.phrase_smt.language_model import END, INITIAL_HISTORY, History, TrigramModel
from modelzoo.systems.phrase_smt.phrases import PhraseTable

INITIAL_WEIGHTS = {  # by feature, in the order of the feature vector
    "language_model": 0.5,
    "forward": 0.2,
    "backward": 0.2,
    "lexical_forward": 0.2,
    "lexical_backward": 0.2,
    "words": 0.0,
    "phrases": 0.0,
    "dropped": -1.0,
}


class TranslationOption(NamedTuple):
    phrase: str
    features: Floats  # the language model feature is 0 here, because it depends on the history
    score: float


LatticePath = tuple[tuple[TranslationOption, float], ...]  # each option with its language model score


@dataclass(slots=True)
class LatticeNode:
    """The recombined hypotheses that cover the same source words and end in the same history."""

    history: History
    score: float  # of the best hypothesis
    # Each incoming arc is (score, origin, option, language model score).
    arcs: list[tuple[float, "LatticeNode", TranslationOption, float]] = field(default_factory=list)


class Hypothesis(NamedTuple):
    text: str
    features: Floats


class PhraseDecoder:
    def __init__(self, table: PhraseTable, model: TrigramModel, weights: Floats, settings: PhraseSettings) -> None:
        self.table, self.weights, self.settings = table, weights, settings
        self.score_phrase = lru_cache(2**19)(model.score_phrase)
        self.get_options = lru_cache(2**16)(self._build_options)

    def decode(self, fact: Words) -> Iterator[Hypothesis]:
        """Yield the lattice's paths, best first, by an A* search from the final node with an exact heuristic."""
        final_node = self._build_lattice(fact[: self.settings.max_words])
        tiebreaker = count(0, -1)  # ties go to the newest entry, so that one path is completed before another starts
        heap: list[tuple[float, int, LatticeNode, LatticePath]] = [(0.0, 0, final_node, ())]
        while heap:
            cost, _, node, suffix = heapq.heappop(heap)
            if not node.arcs:
                yield _build_hypothesis(suffix)
            for score, origin, option, lm_score in node.arcs:
                path = ((option, lm_score), *suffix)
                heapq.heappush(heap, (cost + (node.score - score), next(tiebreaker), origin, path))

    def _build_lattice(self, words: Words) -> LatticeNode:
        """Run the beam search, with one stack per number of covered words. Return the lattice's final node."""
        stacks = [{INITIAL_HISTORY: LatticeNode(INITIAL_HISTORY, 0.0)}, *({} for _ in words)]
        for start in range(len(words)):
            beam = heapq.nlargest(self.settings.beam, stacks[start].values(), key=attrgetter("score"))
            stacks[start].clear()  # free the pruned nodes, which would slow down garbage collection
            for end in range(start + 1, min(start + self.settings.phrase_words, len(words)) + 1):
                for option in self.get_options(" ".join(words[start:end])):
                    self._expand_beam(beam, option, stacks[end])
        final_stack: dict[History, LatticeNode] = {}
        self._expand_beam(list(stacks[-1].values()), self._build_option(END), final_stack)
        nodes = final_stack.values()
        return LatticeNode((), max(node.score for node in nodes), [arc for node in nodes for arc in node.arcs])

    def _expand_beam(
        self, beam: list[LatticeNode], option: TranslationOption, stack: dict[History, LatticeNode]
    ) -> None:
        lm_weight = float(self.weights[0])
        for origin in beam:
            lm_score, history = self.score_phrase(origin.history, option.phrase)
            score = origin.score + option.score + lm_weight * lm_score
            if (node := stack.get(history)) is None:
                node = stack[history] = LatticeNode(history, score)
            elif score > node.score:
                node.score = score
            node.arcs.append((score, origin, option, lm_score))

    def _build_options(self, source: str) -> list[TranslationOption]:
        if source not in self.table:
            return [] if " " in source else [self._build_option("", dropped=1)]
        return [
            self._build_option(**translation._asdict(), words=len(translation.phrase.split()), phrases=1)
            for translation in self.table[source]
        ]

    def _build_option(self, phrase: str, **feature_values: float) -> TranslationOption:
        features = np.array([feature_values.get(name, 0.0) for name in INITIAL_WEIGHTS])
        return TranslationOption(phrase, features, float(features @ self.weights))


def _build_hypothesis(path: LatticePath) -> Hypothesis:
    features = np.sum([option.features for option, _ in path], axis=0)
    features[0] = sum(lm_score for _, lm_score in path)
    return Hypothesis("".join(option.phrase for option, _ in path[:-1]).replace(" ", ""), features)
