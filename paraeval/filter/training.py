"""Fitting trees to ratings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.errors import ModelError, first_line
from paraeval.filter.model import Card, Model

_ROUNDS = 400
_PARAMETERS = {"max_depth": 6, "eta": 0.05, "subsample": 0.7, "colsample_bytree": 0.5, "lambda": 10}


@dataclass(frozen=True)
class Validation:
    """Each pair's score from trees that saw nothing of its source, and each feature's share of the contributions."""

    held_out: Array
    importances: dict[str, float]


def fit(
    features: Array,
    ratings: Array,
    card: Card,
    *,
    seed: int = 0,
    weights: Array | None = None,
    parameters: Mapping[str, object] | None = None,
) -> Model:
    """`parameters` are XGBoost's, and replace ours."""
    xgboost = _import_xgboost()
    usual = {**_PARAMETERS, "min_child_weight": float(np.clip(len(ratings) / 200, 1, 20)), "seed": seed}
    table = xgboost.DMatrix(features, ratings, weight=weights, feature_names=list(card.feature_set.names))
    return Model.of(xgboost.train({**usual, **(parameters or {})}, table, _ROUNDS), card)


def cross_validate(features: Array, ratings: Array, groups: Array, card: Card, folds: int, seed: int) -> Validation:
    from sklearn.model_selection import GroupKFold

    held_out, contributions = np.zeros(len(ratings)), np.zeros(features.shape[1])
    for train, test in GroupKFold(folds).split(features, groups=groups):
        model = fit(features[train], ratings[train], card, seed=seed)
        held_out[test] = model.predict(features[test])
        contributions += np.abs(_contributions(model, features[test])).sum(axis=0)
    shares = contributions / max(contributions.sum(), 1e-12)
    ranked = sorted(zip(card.feature_set.names, shares.tolist(), strict=True), key=lambda entry: -entry[1])
    return Validation(held_out, dict(ranked))


def _contributions(model: Model, features: Array) -> Array:
    """What each feature adds to each score, by the path that the pair takes through the trees."""
    xgboost = _import_xgboost()
    booster = xgboost.Booster(model_file=bytearray(model.data))
    table = xgboost.DMatrix(features, feature_names=booster.feature_names)
    return np.asarray(booster.predict(table, pred_contribs=True, approx_contribs=True)[:, :-1], np.float64)


def _import_xgboost() -> Any:
    try:
        import xgboost
    except (ValueError, OSError) as error:  # Its own error is a ValueError, and cannot be named before it loads.
        raise ModelError(
            f"xgboost cannot load its library ({first_line(error)}). On macOS, run `brew install libomp`; "
            "elsewhere, install libgomp or reinstall xgboost."
        ) from error
    return xgboost
