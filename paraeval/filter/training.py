"""Fitting trees to ratings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.arrays import Array
from paraeval.encoders.models import Models
from paraeval.engine import cache as caching
from paraeval.filter.features import FeatureSet, Recall
from paraeval.filter.model import Card, Model
from paraeval.filter.surface import Pair

_PAIRS_AT_ONCE = 1000
_ROUNDS = 400
_PARAMETERS = {"max_depth": 6, "eta": 0.05, "subsample": 0.7, "colsample_bytree": 0.5, "lambda": 10}


@dataclass(frozen=True)
class Validation:
    """Each pair's score from trees that saw nothing of its source, and each feature's share of the contributions."""

    held_out: Array
    importances: dict[str, float]


def extract(
    pairs: Sequence[Pair],
    features: FeatureSet,
    lang: str,
    models: Models,
    cache: caching.Cache | None,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Array, Array]:
    """`FeatureSet.extract` in chunks, each kept in the cache as it ends."""
    recall = _recall(cache, models.precision) if cache else None
    chunks = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        if progress:
            progress(start, len(pairs))
        chunks.append(features.extract(pairs[start : start + _PAIRS_AT_ONCE], lang, models, recall))
    return np.vstack([matrix for matrix, _ in chunks]), np.concatenate([cut for _, cut in chunks])


def _recall(cache: caching.Cache, precision: str) -> Recall:
    def recall(signature: str, pairs: Sequence[Pair], compute: Callable[[Sequence[Pair]], Array]) -> Array:
        keys = {pair: caching.key(signature, precision, pair) for pair in pairs}
        found = cache.load(list(keys.values()))
        if missing := [pair for pair, key in keys.items() if key not in found]:
            rows = compute(missing).astype("<f8")
            fresh = {keys[pair]: row.tobytes() for pair, row in zip(missing, rows, strict=True)}
            cache.save(fresh)
            found |= fresh
        return np.array([np.frombuffer(found[keys[pair]], "<f8") for pair in pairs])

    return recall


def fit(features: Array, ratings: Array, card: Card, weights: Array | None = None, seed: int = 0) -> Model:
    import xgboost

    chosen = card.feature_set
    parameters = {
        **_PARAMETERS,
        "min_child_weight": float(np.clip(len(ratings) / 200, 1, 20)),
        "monotone_constraints": tuple(feature.direction if card.rubric else 0 for feature in chosen.features),
        "seed": seed,
    }
    table = xgboost.DMatrix(features, ratings, weight=weights, feature_names=chosen.names)
    return Model.of(xgboost.train(parameters, table, _ROUNDS), card)


def cross_validate(features: Array, ratings: Array, groups: Array, card: Card, folds: int, seed: int) -> Validation:
    from sklearn.model_selection import GroupKFold

    held_out, contributions = np.zeros(len(ratings)), np.zeros(features.shape[1])
    for train, test in GroupKFold(folds).split(features, groups=groups):
        model = fit(features[train], ratings[train], card, seed=seed)
        held_out[test] = model.predict(features[test])
        contributions += np.abs(model.contributions(features[test])).sum(axis=0)
    shares = contributions / max(contributions.sum(), 1e-12)
    ranked = sorted(zip(card.feature_set.names, shares.tolist(), strict=True), key=lambda entry: -entry[1])
    return Validation(held_out, dict(ranked))
