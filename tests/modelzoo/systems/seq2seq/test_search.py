import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from modelzoo.systems.seq2seq import network
from modelzoo.systems.seq2seq import system as system_module
from modelzoo.systems.seq2seq.lengths import find_min_reward
from modelzoo.systems.seq2seq.search import BeamSearch
from modelzoo.systems.seq2seq.settings import ARCHITECTURES
from modelzoo.systems.seq2seq.vocabulary import END, PAD, START, UNKNOWN
from tests.modelzoo.systems.seq2seq.reference import ReferenceModel, compute_ranking_score
from tests.modelzoo.systems.seq2seq.toy import DEVICES, build_untrained_system, make_toy_cases

CASES = make_toy_cases(12)
A, B = END + 1, END + 2


class ScriptedScorer:
    """A scorer for one case, from a table of the probabilities of END, A and B after each output so far."""

    def __init__(self, table):
        self.table, self.outputs, self.calls = table, [()], 0

    def get_probabilities(self, output):
        return self.table.get(output, (0.01, 0.5, 0.49))

    def predict_next_words(self, words, count):
        self.calls += 1
        pairs = zip(self.outputs, words[0].tolist(), strict=True)
        self.outputs = [() if word == START else (*output, word) for output, word in pairs]
        scores, ids = torch.tensor([list(map(self.get_probabilities, self.outputs))]).log().topk(min(count, 3))
        return scores, ids + END

    def select_beams(self, cases, beams):
        self.outputs = [self.outputs[beam] for beam in beams[0]]

    def search_exhaustively(self, max_length, penalty, reward):
        def score_output(output):
            words = (*output, END)
            steps = (self.get_probabilities(words[:index])[word - END] for index, word in enumerate(words))
            return compute_ranking_score(sum(map(math.log, steps)), len(words), penalty, reward)

        outputs = (output for size in range(1, max_length + 1) for output in itertools.product((A, B), repeat=size))
        return list(max(outputs, key=score_output))


LIKELY_A, LIKELY_END = (0.01, 0.98, 0.01), (0.98, 0.01, 0.01)
LONGER_OUTPUT_TABLE = {
    (): (0.01, 0.7, 0.29),
    (A,): (0.7, 0.2, 0.1),
    (B,): LIKELY_A,
    (B, A): LIKELY_A,
    (B, A, A): LIKELY_END,
}


@pytest.mark.parametrize("width", [2, 5, 40])
@pytest.mark.parametrize(("penalty", "reward", "expected"), [(0, 0, [A]), (1, 0, [B, A, A]), (0, 1, [B, A, A])])
def test_best_output_after_length_adjustment_is_found_at_any_width(width, penalty, reward, expected):
    scorer = ScriptedScorer(LONGER_OUTPUT_TABLE)
    [output] = BeamSearch(width, 6, penalty, reward)(scorer, 1, "cpu").get_word_ids()
    assert output == expected == scorer.search_exhaustively(6, penalty, reward)


@pytest.mark.parametrize(
    ("references", "reward"),
    [
        ([[A]], 0),
        ([[A] * 3], 0.85),
        ([[A] * 100], 2),
        ([[A], [A], [A], [A] * 100], 0),
        ([[A], [A], [A] * 3, [A] * 3], 0.85),
        ([[A, UNKNOWN]], 0),
    ],
)
def test_find_min_reward_returns_lowest_sufficient_reward(references, reward):
    """ln(0.7 × 0.7) - ln(0.29 × 0.98³) = 0.585, which ln(4) - ln(2) offsets at a reward of 0.844."""
    end_scores = BeamSearch(5, 6, length_reward=2)(ScriptedScorer(LONGER_OUTPUT_TABLE), 1, "cpu").end_scores.repeat(
        len(references), 1
    )
    assert find_min_reward(end_scores, [np.array([*words, END]) for words in references], 2) == pytest.approx(reward)


def test_outputs_that_never_end_need_no_reward():
    end_scores = BeamSearch(2, 4, length_reward=20)(ScriptedScorer({}), 1, "cpu").end_scores
    assert find_min_reward(end_scores, [np.full(4, A)], 20) == 0


def test_search_stops_when_no_beam_can_improve_the_output():
    scorer = ScriptedScorer(LONGER_OUTPUT_TABLE)
    BeamSearch(5, 50)(scorer, 1, "cpu")
    assert scorer.calls == 2


def test_output_without_end_is_truncated_at_max_length():
    assert BeamSearch(2, 4)(ScriptedScorer({}), 1, "cpu").get_word_ids() == [[A] * 4]


def test_beam_with_only_repeating_continuations_produces_output():
    [output] = BeamSearch(1, 5, no_repeat=1)(ScriptedScorer({}), 1, "cpu").get_word_ids()
    assert output[:2] == [A, B]


def generate_ids(system, cases):
    return [system.lexicon.target.encode_words(words).tolist() for words in system.generate_words(cases)]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("penalty", "reward", "no_repeat"), [(0, 0, 0), (1.4, 9, 3), (0, 9, 3)])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_batched_search_matches_reference(name, penalty, reward, no_repeat, device):
    ranking = {"length_penalty": penalty, "length_reward": reward, "no_repeat": no_repeat}
    system = build_untrained_system(name, CASES, device, beam_size=4, target_length=7, **ranking)
    reference = ReferenceModel(system)
    assert generate_ids(system, CASES) == [
        reference.search(example, 4, 7, penalty, reward, no_repeat) for example in system.encode_cases(CASES)
    ]


def test_word_deduplication_does_not_change_output(monkeypatch):
    system = build_untrained_system("label_s2s", CASES)
    expected = generate_ids(system, CASES)
    monkeypatch.setattr(network, "MIN_DEDUPLICATION_SIZE", 0)
    assert generate_ids(system, CASES) == expected


def test_beam_size_one_matches_greedy_decoding():
    system = build_untrained_system("label_s2s", CASES, beam_size=1, length_reward=0, no_repeat=0)
    system.network.output.bias.data[END] += 2
    reference, outputs = ReferenceModel(system), generate_ids(system, CASES)
    for example, output in zip(system.encode_cases(CASES), outputs, strict=True):
        steps = [
            log_p[END : len(system.lexicon.target)]
            for log_p, _ in reference.iter_forced_steps(example._replace(target=[*output, END]))
        ]
        greedy = [END + 1 + steps[0][1:].argmax().item(), *(END + step.argmax().item() for step in steps[1:])]
        assert greedy[: system.settings.target_length] == [*output, END][: system.settings.target_length]
    assert len(set(map(len, outputs))) > 1


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["label_s2s", "ras", "nn_s2s"])
def test_a_case_decodes_the_same_alone_and_in_any_batch(name, device, monkeypatch):
    system = build_untrained_system(name, CASES, device)
    unbatched = [system.generate([case])[0] for case in CASES]
    assert len(set(unbatched)) > 3
    assert system.generate(CASES) == system.generate(CASES[::-1])[::-1] == unbatched
    monkeypatch.setitem(system_module.MAX_BEAMS_PER_BATCH, device, 25)
    assert system.generate(CASES) == unbatched


def test_output_is_not_empty_and_has_no_reserved_word():
    system = build_untrained_system("label_s2s", CASES)
    bias = system.network.output.bias.data
    bias[[PAD, UNKNOWN, START, END]] = bias[len(system.lexicon.target) :] = 50
    for words in system.generate_words(CASES):
        assert words
        assert set(words) <= set(system.lexicon.target.words)


def test_empty_unknown_and_long_inputs_decode():
    system = build_untrained_system("label_s2s", CASES, beam_size=100)
    edge_cases = [replace(CASES[0], fact_words=words, charge="没见过的罪") for words in ([], ["没见过"], ["在"] * 5000)]
    assert all(system.generate(edge_cases))
    assert system.generate([]) == []
