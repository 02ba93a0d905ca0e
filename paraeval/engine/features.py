"""The Filter's features for many pairs, kept in the cache as they are computed."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from paraeval.core.arrays import Array, one_blas_thread
from paraeval.engine import cache as caching
from paraeval.filter.blocks import REVISION, Block
from paraeval.filter.features import Columns, FeatureSet
from paraeval.filter.pairs import Pairs

_PAIRS_AT_ONCE = 250


def extract(
    pairs: Pairs,
    feature_set: FeatureSet,
    cache: caching.Cache | None,
    progress: Callable[[int, int], None] | None = None,
) -> Columns:
    """`FeatureSet.extract` in chunks, so that an interrupted run loses little."""
    total = len(pairs.raw)
    chunks = []
    for start in range(0, total, _PAIRS_AT_ONCE):
        if progress:
            progress(start, total)
        chunk = pairs.at(range(start, min(start + _PAIRS_AT_ONCE, total)))
        with one_blas_thread():
            chunks.append(feature_set.extract(chunk, functools.partial(recall, cache)))
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def recall(cache: caching.Cache | None, block: Block, pairs: Pairs) -> Array:
    """A block's rows. Those that took a model's time are kept."""
    if cache is None or not block.checkpoints:
        return block.compute(pairs)
    signature = block.signature
    precision = pairs.models.precision_for(block.bears_int8)
    keys = [caching.key(signature, REVISION, precision, pairs.lang, pair) for pair in pairs.raw]
    found = cache.load(keys)
    if missing := {key: index for index, key in enumerate(keys) if key not in found}:
        rows = block.compute(pairs.at(missing.values())).astype("<f8")
        fresh = {key: row.tobytes() for key, row in zip(missing, rows, strict=True)}
        cache.save(fresh)
        found |= fresh
    return np.array([np.frombuffer(found[key], "<f8") for key in keys])
