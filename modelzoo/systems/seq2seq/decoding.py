"""Adapter from the network to beam search: decodes one word per call for every beam of every case."""

from collections.abc import Sequence

import torch
from torch import Tensor

from modelzoo.systems.seq2seq.batches import pad_rows
from modelzoo.systems.seq2seq.network import DecoderState, Network
from modelzoo.systems.seq2seq.ops import select_top_words
from modelzoo.systems.seq2seq.vocabulary import END, Example


class NetworkScorer:
    """A `StepScorer` backed by a `Network`. The beams of a case share its encoder memory and label terms."""

    def __init__(self, network: Network, examples: Sequence[Example]) -> None:
        device = network.output.weight.device
        source = torch.from_numpy(pad_rows([example.source for example in examples], multiple=8))
        self.network = network
        self.memory, self.decoder_state = network.encode(source.to(device))
        self.label_terms = network.project_labels(torch.tensor([example.label for example in examples], device=device))

    def predict_next_words(self, words: Tensor, count: int) -> tuple[Tensor, Tensor]:
        allowed = range(END, self.network.target_words.num_embeddings)  # excludes PAD, UNKNOWN, START and padding rows
        log_probs, ids = select_top_words(self._compute_logits(words), count, allowed)
        return log_probs.unflatten(0, words.shape), ids.unflatten(0, words.shape)

    def _compute_logits(self, words: Tensor) -> Tensor:
        network, beam = self.network, words.shape[1]
        state_term, output_term = (
            None if term is None else term.repeat_interleave(beam, 0) for term in self.label_terms
        )
        word_term = network.project_words(words.flatten())
        self.decoder_state = network.advance(
            self.decoder_state,
            self.memory,
            gates=lambda state: network.state_gates(state).add_(word_term),
            merge=None if state_term is None else lambda state: network.merge_state(state).add_(state_term),
        )
        context = self.decoder_state.context
        if context is None and network.architecture.attention:
            context = self.memory.attend(network.query(self.decoder_state.state))
        logits: Tensor = network.output(network.compute_features(self.decoder_state.state, context, output_term))
        return logits

    def select_beams(self, cases: Tensor, beams: Tensor) -> None:
        case_count = len(self.memory.states)
        rows = (cases[:, None] * (len(self.decoder_state.state) // case_count) + beams).flatten()
        self.decoder_state = DecoderState(
            self.decoder_state.state.index_select(0, rows), self.decoder_state.cell.index_select(0, rows)
        )
        if len(cases) < case_count:
            self.memory = self.memory.select(cases)
            state_term, output_term = (None if term is None else term[cases] for term in self.label_terms)
            self.label_terms = state_term, output_term
