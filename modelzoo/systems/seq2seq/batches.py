"""Grouping of examples by length, and their conversion to tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from modelzoo.systems.seq2seq.vocabulary import PAD, START, Example, Ids

BATCHES_PER_POOL = 24  # sorted together; a larger pool needs less padding but varies less between epochs
SOURCE_LENGTH_MULTIPLE, TARGET_LENGTH_MULTIPLE = 32, 8


@dataclass(frozen=True)
class Batch:
    """Cases sorted by descending target length, so that the active cases of any step come first."""

    active_counts: tuple[int, ...]  # the number of cases that have a position at each step
    source: Tensor  # [cases, source]
    labels: Tensor  # [cases]
    previous: Tensor  # [positions]: the decoder's input word
    target: Tensor  # [positions]: the expected output word
    case: Tensor  # [positions]
    step: Tensor  # [positions]

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    def to_grid(self, rows: Tensor) -> Tensor:
        """Convert `rows` [positions, size] to [cases, target, size], with zeros after the end of each target."""
        grid = rows.new_zeros(len(self.labels) * len(self.active_counts), rows.shape[1])
        return grid.index_copy_(0, self._grid_indices, rows).view(len(self.labels), len(self.active_counts), -1)

    def to_positions(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self._grid_indices)

    @property
    def _grid_indices(self) -> Tensor:
        return self.case * len(self.active_counts) + self.step

    def to(self, device: torch.device) -> Self:
        moved = {name: tensor.to(device, non_blocking=True) for name, tensor in self.tensors.items()}
        return replace(self, active_counts=self.active_counts, **moved)


def pad_rows(rows: Sequence[Ids], multiple: int = 1) -> Ids:
    """Return `rows` as one array, padded with PAD to their maximum length rounded up to a multiple of `multiple`."""
    table = np.full((len(rows), -(-max(map(len, rows)) // multiple) * multiple), PAD, dtype=np.int64)
    for padded_row, row in zip(table, rows, strict=True):
        padded_row[: len(row)] = row
    return table


def collate(examples: Sequence[Example], bucket_shapes: bool = False) -> Batch:
    """Build a batch without positions for padding, unless `bucket_shapes` requests recurring shapes for CUDA graphs."""
    examples = sorted(examples, key=lambda example: -len(example.target))
    source = pad_rows([example.source for example in examples], SOURCE_LENGTH_MULTIPLE if bucket_shapes else 1)
    target = pad_rows(
        [example.target for example in examples], TARGET_LENGTH_MULTIPLE if bucket_shapes else 1
    ).T  # [target, cases]
    previous = np.insert(target[:-1], 0, START, axis=0)
    previous[target == PAD] = PAD
    mask = (target != PAD) | bucket_shapes
    step, case = mask.nonzero()
    labels = np.array([example.label for example in examples])
    arrays = (source, labels, previous[mask], target[mask], case.copy(), step.copy())
    return Batch(tuple(mask.sum(1).tolist()), *map(torch.from_numpy, arrays))


def group_by_length(examples: Sequence[Example], indices: Sequence[int], size: int) -> Iterator[list[int]]:
    """Split `indices` into groups of `size` examples with similar source lengths."""
    ordered = sorted(indices, key=lambda index: -len(examples[index].source))
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


def build_epoch_batches(examples: Sequence[Example], size: int, rng: np.random.Generator) -> list[list[Example]]:
    """Return one epoch's batches of `size` examples, in random order."""
    order = rng.permutation(len(examples)).tolist()
    pools = (order[start : start + BATCHES_PER_POOL * size] for start in range(0, len(order), BATCHES_PER_POOL * size))
    groups = [group for pool in pools for group in group_by_length(examples, pool, size)]
    return [[examples[index] for index in groups[group_index]] for group_index in rng.permutation(len(groups))]
