"""Fused AdamW with lazy embedding updates: a step updates only the words in its batch."""

import torch
from torch import Tensor, nn

BETAS, EPSILON = (0.9, 0.999), 1e-8


class LazyAdam:
    """The learning rate and step count are tensors on the weights' device, so that a CUDA graph can replay a step."""

    def __init__(self, module: nn.Module, weight_decay: float = 0, clip_norm: float = 0) -> None:
        self.weight_decay, self.clip_norm = weight_decay, clip_norm
        self.weights: list[Tensor] = list(module.parameters())
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.learning_rate, self.steps = (torch.zeros((), device=self.weights[0].device) for _ in range(2))

    def get_state(self) -> dict[str, Tensor]:
        means = {f"mean.{index}": mean for index, mean in enumerate(self.means)}
        squares = {f"square.{index}": square for index, square in enumerate(self.squares)}
        return {"steps": self.steps, **means, **squares}

    def minimize(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.weights)
        with torch.no_grad():
            self.steps += 1
            dense = []
            for weight, gradient, mean, square in zip(self.weights, gradients, self.means, self.squares, strict=True):
                if gradient.is_sparse:
                    self._update_rows(weight, gradient, mean, square)
                else:
                    dense.append((weight, gradient.contiguous(), mean, square))
            self._update(dense, self.clip_norm)

    def _update_rows(self, weight: Tensor, gradient: Tensor, mean: Tensor, square: Tensor) -> None:
        ids, summed = _sum_by_row(gradient)
        selected_rows = [table.index_select(0, ids) for table in (weight, mean, square)]
        self._update([(selected_rows[0], summed, selected_rows[1], selected_rows[2])])
        for table, updated_rows in zip((weight, mean, square), selected_rows, strict=True):
            table.index_copy_(0, ids, updated_rows)

    def _update(self, group: list[tuple[Tensor, Tensor, Tensor, Tensor]], clip_norm: float = 0) -> None:
        weights, gradients, means, squares = map(list, zip(*group, strict=True))
        clip_scale = (nn.utils.get_total_norm(gradients) / clip_norm).clamp(min=1) if clip_norm else None
        torch._fused_adamw_(
            *(weights, gradients, means, squares, [], [self.steps] * len(weights)),
            lr=self.learning_rate,
            beta1=BETAS[0],
            beta2=BETAS[1],
            weight_decay=self.weight_decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
            grad_scale=clip_scale,
        )


def _sum_by_row(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """Return the row ids of the sparse `gradient` and the summed gradient of each row."""
    ids, values = gradient._indices()[0], gradient._values()
    if gradient.is_cuda:  # a CUDA graph needs fixed shapes, so duplicate ids remain and get the same update
        return ids, values.new_zeros(gradient.shape).index_add_(0, ids, values).index_select(0, ids)
    ids, inverse_indices = ids.unique(return_inverse=True)
    return ids, values.new_zeros(len(ids), values.shape[1]).index_add_(0, inverse_indices, values)
