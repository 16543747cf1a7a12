"""The encoder of section 4.1."""

from functools import partial

import torch
from torch import Tensor, nn

from modelzoo.systems.seq2seq.attention import EncoderMemory
from modelzoo.systems.seq2seq.ops import StepwiseLinear, apply_linear, apply_lstm_cell


class Encoder(nn.Module):
    """A BiLSTM, or one LSTM over the reversed fact as in Sutskever et al.

    Packed sequences would bypass the fused kernels on a CPU. Each direction is therefore a plain LSTM over right-padded
    rows, where padding cannot affect a word's state. The backward LSTM receives each row reversed.
    """

    def __init__(self, embedding_size: int, hidden_size: int, bidirectional: bool) -> None:
        super().__init__()
        size = hidden_size // 2 if bidirectional else hidden_size
        self.forwards = nn.LSTM(embedding_size, size) if bidirectional else None
        self.backwards = nn.LSTM(embedding_size, size)

    def apply_chrono_initialization(self, max_span: int) -> None:
        """Initialize each unit as a moving average over up to `max_span` words (Tallec and Ollivier, 2018).

        Otherwise the final state encodes only the fact's formulaic first words, and training is slow to use the rest.
        """
        input_gate, forget_gate, _candidate, _output_gate = self.backwards.get_parameter("bias_ih_l0").data.chunk(4)
        input_gate.copy_(-forget_gate.uniform_(1, max_span).log_())

    def forward(
        self, inputs: Tensor, mask: Tensor, unique_vectors: Tensor | None = None
    ) -> tuple[EncoderMemory, Tensor]:
        """Return the encoder memory and the final state. `mask` [source, cases] is false on padding.

        `inputs` holds word vectors [source, cases, embedding], or indices [source, cases] into `unique_vectors`.
        """
        run_lstm = _run_fused_lstm if unique_vectors is None else partial(_run_deduplicated_lstm, unique_vectors)
        steps, cases = (torch.arange(size, device=mask.device) for size in mask.shape)
        last_steps = mask.sum(0) - 1
        reversed_order = (torch.where(mask, last_steps - steps[:, None], steps[:, None]) * len(cases) + cases).flatten()
        states = run_lstm(self.backwards, _reorder_rows(inputs, reversed_order))
        states, final = _reorder_rows(states, reversed_order), states[last_steps, cases]
        if self.forwards:
            forward_states = run_lstm(self.forwards, inputs)
            final = torch.cat([forward_states[last_steps, cases], final], 1)
            states = torch.cat([forward_states.transpose(0, 1), states.transpose(0, 1)], 2)
        else:
            states = states.transpose(0, 1)
        return EncoderMemory(states, mask.T[:, None].to(states.dtype).log()), final


def _reorder_rows(rows: Tensor, order: Tensor) -> Tensor:
    return rows.flatten(0, 1).index_select(0, order).view_as(rows)


def _run_fused_lstm(lstm: nn.LSTM, vectors: Tensor) -> Tensor:
    """Return `lstm(vectors)` in the dtype of `vectors`. cuDNN requires the weights in one contiguous block."""
    weights = list(lstm.parameters())
    block = torch.cat([weight.flatten() for weight in weights]).to(vectors.dtype)
    chunks = block.split([weight.numel() for weight in weights])
    cast_weights = [chunk.view_as(weight) for chunk, weight in zip(chunks, weights, strict=True)]
    zeros = vectors.new_zeros(1, vectors.shape[1], lstm.hidden_size)
    return torch.lstm(vectors, (zeros, zeros), cast_weights, True, 1, 0.0, torch.is_grad_enabled(), False, False)[0]


def _run_deduplicated_lstm(unique_vectors: Tensor, lstm: nn.LSTM, rows: Tensor) -> Tensor:
    """Return `lstm(unique_vectors[rows])`, projecting each unique word once, since most words of a batch repeat."""
    word_weight, state_weight, word_bias, state_bias = lstm.parameters()
    steps, cases = rows.shape
    word_terms = apply_linear(unique_vectors, word_weight, word_bias + state_bias).index_select(0, rows.flatten())
    gates = StepwiseLinear(state_weight, word_terms, [cases] * steps)
    state = cell = unique_vectors.new_zeros(cases, lstm.hidden_size)
    states = []
    for _ in range(steps):
        state, cell = apply_lstm_cell(gates(state), cell)
        states.append(state)
    return torch.stack(states)
