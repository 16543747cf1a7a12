"""Reference implementation of the paper's equations and beam search: one case and one word at a time, in float64."""

import copy
import math

import torch

from modelzoo.systems.seq2seq.vocabulary import END, START


def apply_lstm(weight, bias, x, state, cell):
    input_gate, forget_gate, candidate, output_gate = (weight @ torch.cat([x, state]) + bias).chunk(4)
    cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
    return output_gate.sigmoid() * cell.tanh(), cell


def run_lstm(layer, vectors):
    weight, bias = torch.cat([layer.weight_ih_l0, layer.weight_hh_l0], 1), layer.bias_ih_l0 + layer.bias_hh_l0
    state = cell = torch.zeros(layer.hidden_size, dtype=torch.float64)
    states = []
    for vector in vectors:
        state, cell = apply_lstm(weight, bias, vector, state, cell)
        states.append(state)
    return states


def has_repeated_ngram(words, size):
    ngrams = [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]
    return size > 0 and len(set(ngrams)) < len(ngrams)


def compute_ranking_score(log_p, length, penalty, reward):
    return log_p / length**penalty if penalty else log_p + reward * math.log(length)


class ReferenceModel:
    """Selects the parts of a system by its name, not by `Architecture`, so that an error there is detected."""

    def __init__(self, system):
        self.name, self.network = system.name, copy.deepcopy(system.network).cpu().double()

    def encode(self, source):
        vectors = list(self.network.source_words.weight[source])
        backwards = run_lstm(self.network.encoder.backwards, vectors[::-1])[::-1]
        if self.name == "nn_s2s":
            return None, backwards[0]
        forwards = run_lstm(self.network.encoder.forwards, vectors)
        h = torch.stack([torch.cat(pair) for pair in zip(forwards, backwards, strict=True)])
        return h, torch.cat([forwards[-1], backwards[0]])

    def attend(self, s, h):
        alpha = torch.stack([s @ self.network.query.weight.T @ h_j for h_j in h]).softmax(0)  # Eq. 4
        return alpha @ h, alpha  # Eq. 3

    def run_step(self, h, label, word, s, cell):
        network, y, alpha = self.network, self.network.target_words.weight[word], None
        gates = torch.cat([network.word_gates.weight, network.state_gates.weight], 1)
        if self.name in ("label_s2s", "label_s2s_no_softmax"):  # Eq. 7
            w_v = torch.cat([network.merge_state.weight, network.merge_label.weight], 1)
            s = torch.tanh(w_v @ torch.cat([s, network.labels.weight[label]]) + network.merge_label.bias)
        if self.name == "ras":
            c, alpha = self.attend(s, h)
            s = torch.cat([s, c])
        s, cell = apply_lstm(gates, network.word_gates.bias, y, s, cell)
        if self.name.startswith("label_s2s"):
            c, alpha = self.attend(s, h)
        w_0, joined = network.mix.weight, s if self.name == "nn_s2s" else torch.cat([s, c])
        if self.name in ("label_s2s", "label_s2s_no_hidden"):  # Eq. 6
            w_0, joined = (
                torch.cat([w_0, network.mix_label.weight], 1),
                torch.cat([joined, network.labels.weight[label]]),
            )
        log_p = (network.output.weight @ torch.tanh(w_0 @ joined + network.mix.bias) + network.output.bias).log_softmax(
            0
        )
        return log_p, alpha, s, cell

    def iter_forced_steps(self, example):
        """Yield the log-probabilities of all words and the attention weights at each position of the target."""
        h, s = self.encode(example.source)
        cell = s
        for word in [START, *example.target[:-1]]:
            log_p, alpha, s, cell = self.run_step(h, example.label, word, s, cell)
            yield log_p, alpha

    def compute_loss(self, examples, smoothing=0.0):
        log_p = torch.stack([log_p for example in examples for log_p, _ in self.iter_forced_steps(example)])
        target = torch.cat([torch.from_numpy(example.target) for example in examples])
        return torch.nn.functional.cross_entropy(log_p, target, reduction="sum", label_smoothing=smoothing)

    def compute_guidance_loss(self, system, cases, function_word_count):
        """Return the guided attention loss, matching words by their text instead of their ids."""
        total = 0
        for case, example in zip(cases, system.encode_cases(cases), strict=True):
            for word, (_, alpha) in zip(case.rationale_words, self.iter_forced_steps(example), strict=False):
                indices = [index for index, other in enumerate(case.fact_words) if other == word]
                if indices and word not in system.lexicon.target.words[:function_word_count]:
                    total -= (alpha[indices].sum() + 0.001).log()
        return total

    @torch.no_grad()
    def search(self, example, width, max_length, penalty, reward, no_repeat):
        """Run beam search without early stopping."""
        h, s = self.encode(example.source)
        beams, ended = [(0.0, [START], s, s)], []
        for length in range(max_length + 1):
            previous_beams, candidates = beams, []
            for score, words, s, cell in beams:
                log_p, _, s, cell = self.run_step(h, example.label, words[-1], s, cell)
                allowed_ids = range(END, self.network.target_words.num_embeddings)
                candidates += [(score + log_p[word].item(), [*words, word], s, cell) for word in allowed_ids]
            candidates = [beam for beam in candidates if not has_repeated_ngram(beam[1], no_repeat)]
            candidates.sort(key=lambda beam: -beam[0])
            ending_beams = [beam for beam in candidates[:width] if beam[1][-1] == END and length]
            ended += [
                (compute_ranking_score(score, length + 1, penalty, reward), words[1:-1])
                for score, words, *_ in ending_beams
            ]
            beams = [beam for beam in candidates if beam[1][-1] != END][:width]
        return max(ended)[1] if ended else previous_beams[0][1][1:]
