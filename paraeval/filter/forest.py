"""XGBoost's trees, walked in NumPy. Importing xgboost takes longer than a small run's scoring."""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from paraeval.core.arrays import Array, starts_of
from paraeval.core.errors import ModelError

_LEAF = -1


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A leaf is its own child, and its `threshold` is its output."""

    base: float
    roots: Array
    feature: Array
    threshold: Array
    below: Array
    otherwise: Array

    def outputs(self, features: Array) -> Array:
        """XGBoost's own numbers: it compares in float32, and adds tree after tree in float32."""
        values = np.asarray(features, np.float32)
        rows = np.arange(len(values))[:, None]
        nodes = np.broadcast_to(self.roots, (len(values), len(self.roots)))
        while (self.below[nodes] != nodes).any():
            is_below = values[rows, self.feature[nodes]] < self.threshold[nodes]
            nodes = np.where(is_below, self.below[nodes], self.otherwise[nodes])
        terms = np.column_stack([np.full(len(values), self.base, np.float32), self.threshold[nodes]])
        return np.asarray(np.cumsum(terms, axis=1)[:, -1], np.float64)


@functools.lru_cache(maxsize=8)
def load(data: bytes) -> Forest:
    """From XGBoost's JSON."""
    try:
        return _forest(json.loads(data)["learner"])
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError("The Filter's trees are damaged. Train the model again, or reinstall paraeval.") from error


def _forest(learner: Any) -> Forest:
    trees = learner["gradient_booster"]["model"]["trees"]
    sizes = np.array([len(tree["left_children"]) for tree in trees])
    roots = starts_of(sizes)

    def joined(key: str) -> Array:
        return np.concatenate([tree[key] for tree in trees])

    def children(key: str) -> Array:
        in_tree = joined(key)
        return np.where(in_tree == _LEAF, np.arange(len(in_tree)), in_tree + np.repeat(roots, sizes))

    forest = Forest(
        base=float(learner["learner_model_param"]["base_score"].strip("[]")),
        roots=roots,
        feature=joined("split_indices"),
        threshold=joined("split_conditions").astype(np.float32),
        below=children("left_children"),
        otherwise=children("right_children"),
    )
    nodes = np.arange(sizes.sum())
    # A child stands after its parent, or else a walk could go round for ever.
    descends = all(((side >= nodes) & (side < len(nodes))).all() for side in (forest.below, forest.otherwise))
    leaves_agree = ((forest.below == nodes) == (forest.otherwise == nodes)).all()
    known_features = (forest.feature >= 0) & (forest.feature < len(learner["feature_names"]))
    if not (descends and leaves_agree and known_features.all() and len(forest.threshold) == len(nodes)):
        raise ValueError("The nodes do not make trees.")
    return forest
