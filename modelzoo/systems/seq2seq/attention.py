"""Attention over the encoder's states (Eq. 3 and 4)."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn.utils.rnn import pad_sequence


class EncoderMemory(NamedTuple):
    states: Tensor  # [cases, source, hidden]
    padding: Tensor  # [cases, 1, source]: 0 on a word, -inf past the end

    def select(self, cases: Tensor) -> "EncoderMemory":
        return EncoderMemory(self.states[cases], self.padding[cases])

    def compute_weights(self, queries: Tensor) -> Tensor:
        """Return the weights [cases, queries, source] for `queries` [cases, queries, hidden].

        All steps or beams of a case use the same encoder states.
        """
        return torch.baddbmm(self.padding, queries, self.states.mT).softmax(2)

    def attend(self, queries: Tensor) -> Tensor:
        """Return the context [rows, hidden] of each query. Each case must have the same number of consecutive rows."""
        return (self.compute_weights(queries.unflatten(0, (len(self.states), -1))) @ self.states).flatten(0, 1)


class StepwiseMemory:
    """Encoder memory that the active cases attend to at each decoder step.

    As in `StepwiseLinear`, the gradient of the states is computed once after the loop, not at every step.
    """

    def __init__(self, memory: EncoderMemory, step_count: int) -> None:
        self._states = memory.states.detach()
        self._queries: list[Tensor] = []
        self._weights: list[Tensor] = []
        paddings, zeros = _StatesGradient.apply(*memory, step_count, self._queries, self._weights)
        self._step_terms = zip(paddings.split(1, 1), zeros.split(1, 1), strict=True)

    def attend(self, queries: Tensor) -> Tensor:
        states, padding, zero = (tensor[: len(queries)] for tensor in (self._states, *next(self._step_terms)))
        weights = EncoderMemory(states, padding).compute_weights(queries[:, None])
        self._queries.append(queries.detach())
        self._weights.append(weights.detach()[:, 0])
        return torch.baddbmm(zero, weights, states)[:, 0]


class _StatesGradient(Function):
    """Returns the additive terms of each step's two matrix products with the states.

    The backward pass computes the gradient of the states from the gradients of these terms.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, padding: Tensor, step_count: int, queries: list[Tensor], weights: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        ctx.step_inputs = queries, weights
        return padding.repeat(1, step_count, 1), states.new_zeros(len(states), step_count, states.shape[2])

    @staticmethod
    def backward(ctx: Any, score_grad: Tensor, context_grad: Tensor) -> tuple[Tensor | None, ...]:
        queries, weights = (pad_sequence(rows) for rows in ctx.step_inputs)  # [cases, target, size]
        return torch.baddbmm(score_grad.mT @ queries, weights.mT, context_grad), None, None, None, None
