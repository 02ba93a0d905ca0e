"""The array type, and the few idioms for runs of consecutive rows."""

from __future__ import annotations

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def starts_of(sizes: Array) -> Array:
    """Where each run begins when runs of these sizes lie end to end."""
    return np.asarray(sizes.cumsum() - sizes)


def ranges(starts: Array, sizes: Array) -> Array:
    """The concatenation of `range(start, start + size)` for each run."""
    return np.asarray((starts - starts_of(sizes)).repeat(sizes) + np.arange(sizes.sum()))


def divide(numerator: Any, denominator: Any, otherwise: float = 0.0) -> Array:
    result = np.empty(np.broadcast(numerator, denominator).shape)
    result.fill(otherwise)
    return np.asarray(np.divide(numerator, denominator, out=result, where=np.asarray(denominator, bool)))


def first_best(scores: Array, sizes: Array) -> Array:
    """The index of the first highest score in each run."""
    if len(scores) == len(sizes):
        return np.arange(len(scores))
    starts = starts_of(sizes)
    is_best = scores == np.repeat(np.maximum.reduceat(scores, starts), sizes)
    return np.minimum.reduceat(np.where(is_best, np.arange(len(scores)), len(scores)), starts)
