"""The array type, the few idioms for runs of consecutive rows, and the limit on NumPy's threads."""

from __future__ import annotations

import functools
from contextlib import AbstractContextManager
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


def one_blas_thread() -> AbstractContextManager[object]:
    """For small matrix products between other work. After each one, OpenBLAS's threads would spin on every core."""
    return _numpys_blas().limit(limits=1)  # type: ignore[no-any-return]


@functools.cache
def _numpys_blas() -> Any:
    """Only the copy in NumPy's wheels, since any other may be the one that torch runs models with."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(prefix="libscipy_openblas")
