"""Optimized operations of the network. Each computes in the dtype of its input, regardless of the weights' dtype."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function

from modelzoo.systems.seq2seq.vocabulary import PAD

BLOCK_SIZE = 64  # the output layer is padded to a multiple of this, for tensor cores and `select_top_words`
MAX_SCORES_PER_CHUNK = 2**19  # the number of fp32 scores that fit in a CPU's cache
# torch uses MKL for fp32 products. On AMD CPUs, MKL has half of oneDNN's speed with AVX-512 but is faster without.
ONEDNN_IS_FASTER = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() != "AVX2"


def _should_use_onednn(x: Tensor) -> bool:
    return ONEDNN_IS_FASTER and x.is_cpu and x.dtype == torch.float32


def multiply_transposed(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `x @ weight.T + bias`, without gradient support."""
    if _should_use_onednn(x):
        result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
        return result
    return nn.functional.linear(x, weight, bias)


def _compute_weight_gradient(grad: Tensor, x: Tensor) -> Tensor:
    """Return `grad.T @ x`. oneDNN copies a transposed left operand, so the narrower matrix is passed there."""
    return multiply_transposed(x.T, grad.T).T if _should_use_onednn(x) else multiply_transposed(grad.T, x.T)


class _OneDnnLinear(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return multiply_transposed(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        _, needs_weight_grad, needs_bias_grad = ctx.needs_input_grad
        weight_grad = _compute_weight_gradient(grad, x) if needs_weight_grad else None
        return multiply_transposed(grad, weight.T), weight_grad, grad.sum(0) if needs_bias_grad else None


def apply_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Apply a linear layer to `x` [rows, inputs] and return [rows, outputs]."""
    weight, bias = weight.to(x.dtype), None if bias is None else bias.to(x.dtype)
    result: Tensor = (_OneDnnLinear.apply if _should_use_onednn(x) else nn.functional.linear)(x, weight, bias)
    return result


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return apply_linear(x, self.weight, self.bias)


class Dropout(nn.Dropout):
    """Dropout that uses each 64-bit random number for four units, because a CPU generates them sequentially."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        mask = draws[: x.numel()].view(x.shape) >= int(self.p * 2**16) - 2**15
        return x * mask.to(x.dtype).div_(1 - self.p)


class _WeightGradient(Function):
    """Identity on `terms`. Their gradient equals that of the products added to them and gives the weight's gradient."""

    @staticmethod
    def forward(ctx: Any, terms: Tensor, weight: Tensor, inputs: list[Tensor]) -> Tensor:
        ctx.inputs = inputs
        return terms.view_as(terms)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        return grad, _compute_weight_gradient(grad, torch.cat(ctx.inputs)), None


class _PackedLinear(Function):
    """Computes `x @ weight.T + term` with the weight and its transpose prepacked by oneDNN, not on every call."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, term: Tensor, weight: Tensor, transposed: Tensor | None) -> Any:
        ctx.transposed = transposed
        return torch.ops.mkldnn._linear_pointwise.binary(x, term, weight, None, "add")

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        return torch.ops.mkldnn._linear_pointwise(grad, ctx.transposed, None, "none", [], ""), grad, None, None


class StepwiseLinear:
    """A recurrent linear layer. Call t returns `x @ weight.T` plus slice t of the precomputed `terms`.

    Autograd would compute and accumulate the weight's gradient at every step. Here it is one product after the loop.
    """

    def __init__(self, weight: Tensor, terms: Tensor, active_counts: Sequence[int]) -> None:
        self._inputs: list[Tensor] = []
        self._weight = weight.detach().to(terms.dtype)
        self._terms = iter(_WeightGradient.apply(terms, weight, self._inputs).split(active_counts))
        self._packed = None
        if terms.is_cpu and terms.dtype != torch.float64 and torch.backends.mkldnn.is_available():
            pack = partial(torch.ops.mkldnn._reorder_linear_weight, batch_size=active_counts[0])
            self._packed = pack(self._weight), pack(self._weight.T) if torch.is_grad_enabled() else None

    def __call__(self, x: Tensor) -> Tensor:
        self._inputs.append(x.detach())
        term: Tensor = next(self._terms)
        result: Tensor = (
            _PackedLinear.apply(x, term, *self._packed) if self._packed else apply_linear(x, self._weight) + term
        )
        return result


def apply_lstm_cell(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """Return the next state and cell. `gates` is in torch's order: input, forget, candidate, output."""
    if gates.is_cuda:
        state, cell, _ = torch.ops.aten._thnn_fused_lstm_cell(gates, torch.zeros_like(gates), cell)
        return state, cell
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
    cell = torch.addcmul(forget_gate.sigmoid() * cell, input_gate.sigmoid(), candidate.tanh())
    return output_gate.sigmoid() * cell.tanh(), cell


def select_top_words(scores: Tensor, count: int, allowed: range) -> tuple[Tensor, Tensor]:
    """Return the `count` highest values of `log_softmax(scores)` per row among the `allowed` ids, and their ids.

    The top words are in the blocks with the highest maxima, so only those blocks are sorted.
    """
    chunks = []
    for chunk in scores.split(_get_rows_per_chunk(scores)):
        log_probs = chunk.log_softmax(1, dtype=torch.float32)
        log_probs[:, : allowed.start] = log_probs[:, allowed.stop :] = -torch.inf
        blocks = log_probs.unflatten(1, (-1, BLOCK_SIZE))
        block_indices = blocks.amax(2).topk(min(count, blocks.shape[1])).indices
        candidates = blocks.gather(1, block_indices[:, :, None].expand(-1, -1, BLOCK_SIZE)).flatten(1)
        top_log_probs, indices = candidates.topk(min(count, len(allowed)))
        chunks.append(
            (top_log_probs, block_indices.gather(1, indices // BLOCK_SIZE) * BLOCK_SIZE + indices % BLOCK_SIZE)
        )
    return torch.cat([top_log_probs for top_log_probs, _ in chunks]), torch.cat([words for _, words in chunks])


def _get_rows_per_chunk(scores: Tensor) -> int:
    return len(scores) if scores.is_cuda else max(1, MAX_SCORES_PER_CHUNK // scores.shape[1])


class _OutputLoss(Function):
    """Output layer and loss. The scores, by far the largest tensor, are overwritten in place with their gradient."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, target: Tensor, smoothing: float) -> Tensor:
        weight = weight.to(x.dtype)
        scores = multiply_transposed(x, weight, bias.to(x.dtype))  # [positions, words]
        rows = _get_rows_per_chunk(scores)
        chunks = zip(scores.split(rows), target[:, None].split(rows), strict=True)
        losses = torch.cat(
            [_compute_loss_and_gradient(chunk, chunk_target, smoothing) for chunk, chunk_target in chunks]
        )
        mask = (target != PAD)[:, None]
        ctx.save_for_backward(x, weight, scores, mask)
        return (losses * mask).sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, scores, mask = ctx.saved_tensors
        scale = (mask * grad).to(x.dtype)  # [positions, 1]
        return (
            multiply_transposed(scores, weight.T) * scale,
            multiply_transposed(scores.T, (x * scale).T),
            (scale.T @ scores)[0],
            None,
            None,
        )


def _compute_loss_and_gradient(scores: Tensor, target: Tensor, smoothing: float) -> Tensor:
    """Return each row's negative log-likelihood, and overwrite `scores` with the gradient of the smoothed loss."""
    log_probs = scores.log_softmax(1, dtype=torch.promote_types(scores.dtype, torch.float32))
    target_log_probs = log_probs.gather(1, target)
    probabilities = log_probs.exp_().scatter_(1, target, target_log_probs.exp() - (1 - smoothing))
    torch.sub(probabilities, smoothing / scores.shape[1], out=scores)
    return -target_log_probs


def compute_output_loss(x: Tensor, layer: nn.Linear, target: Tensor, smoothing: float = 0) -> Tensor:
    """Return the summed negative log-likelihood of `target` under `softmax(layer(x))`.

    `smoothing` changes only the gradient.
    """
    loss: Tensor = _OutputLoss.apply(x, layer.weight, layer.bias, target, smoothing)
    return loss
