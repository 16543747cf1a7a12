"""Extremely randomized trees, fitted with scikit-learn and stored as NumPy arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from modelzoo.arrays import Bools, Floats

# `max_leaf_nodes` bounds the size of a saved model.
TREE_PARAMETERS = {"n_estimators": 200, "min_samples_leaf": 2, "max_features": 0.14, "max_leaf_nodes": 2000}
_ARRAY_NAMES = ("roots", "children", "features", "thresholds", "chances")  # in model files, in field order


@dataclass(frozen=True)
class ExtraTreesForest:
    """The concatenated nodes of all trees. Both children of a leaf are the leaf itself."""

    roots: NDArray[np.int32]
    children: NDArray[np.int32]  # (node, 2)
    features: NDArray[np.int32]
    thresholds: Floats
    probabilities: NDArray[np.float32]

    @classmethod
    def fit(cls, rows: Floats, labels: Bools, seed: int) -> Self:
        from sklearn.ensemble import ExtraTreesRegressor  # slow to import, and only needed for training

        regressor = ExtraTreesRegressor(**TREE_PARAMETERS, random_state=seed)
        trees = [estimator.tree_ for estimator in regressor.fit(rows, labels).estimators_]
        roots = np.cumulative_sum([tree.node_count for tree in trees], include_initial=True)[:-1]
        children = []
        for root, tree in zip(roots, trees, strict=True):
            tree_children = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(tree_children < 0, np.arange(tree.node_count)[:, None], tree_children))
        return cls(
            roots.astype(np.int32),
            np.concatenate(children, dtype=np.int32),
            np.concatenate([tree.feature.clip(0) for tree in trees], dtype=np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate([tree.value.ravel() for tree in trees], dtype=np.float32),
        )

    @classmethod
    def from_constant(cls, probability: float) -> Self:
        """Return a single leaf that predicts `probability`, for when there are no training rows."""
        zero = np.zeros(1, np.int32)
        return cls(zero, np.zeros((1, 2), np.int32), zero, np.zeros(1), np.full(1, probability, np.float32))

    def __call__(self, rows: Floats) -> Floats:
        """Return the probability of the positive label for each row."""
        values = rows.astype(np.float32)  # scikit-learn compares in float32
        nodes = np.tile(self.roots, (len(rows), 1))  # (row, tree)
        while True:
            goes_right = np.take_along_axis(values, self.features[nodes], axis=1) > self.thresholds[nodes]
            next_nodes = self.children[nodes, goes_right.astype(np.intp)]
            if np.array_equal(next_nodes, nodes):
                probabilities: Floats = self.probabilities[nodes].mean(axis=1, dtype=np.float64)
                return probabilities
            nodes = next_nodes

    def get_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, field.name) for name, field in zip(_ARRAY_NAMES, fields(self), strict=True)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(*(arrays[name] for name in _ARRAY_NAMES))
