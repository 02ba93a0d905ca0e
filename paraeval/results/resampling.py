"""Bootstrap intervals and paired tests over rows of sufficient statistics, one row for each source."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paraeval.core.arrays import Array, one_blas_thread
from paraeval.core.settings import ResamplingSettings

Aggregate = Callable[[Array], Array]

_WEIGHTS_AT_ONCE = 1 << 22
_TIE = 1e-9
# With R resamples no p is under 1 / (R + 1), and Holm's correction multiplies that by the number of tests.
_RESAMPLES_FOR_EACH_TEST = 100


@dataclass(frozen=True)
class Paired:
    """Two systems' statistics under one metric, with a row for each source."""

    aggregate: Aggregate
    one: Array
    other: Array

    def difference(self, one_total: Array, other_total: Array) -> Array:
        return np.asarray(self.aggregate(other_total) - self.aggregate(one_total))

    @property
    def observed(self) -> float:
        return float(self.difference(self.one.sum(axis=0), self.other.sum(axis=0)))

    def after_swaps(self, swaps: Array) -> Array:
        """The difference for each row of `swaps`, which has a 1 wherever the two systems trade a source."""
        with one_blas_thread():
            moved = swaps @ (self.other - self.one)
        # Subtracting sums of floats can leave a tiny count where there should be none.
        one_total = np.round(self.one.sum(axis=0) + moved, 11)
        other_total = np.round(self.other.sum(axis=0) - moved, 11)
        return self.difference(one_total, other_total)

    def bootstrap_p(self, differences: Array) -> float:
        """The two-sided p-value, given the difference in each bootstrap resample."""
        return _p_value(differences - self.observed, self.observed) if len(self.one) > 1 else np.nan

    def randomisation_p(self, differences: Array) -> float:
        """The two-sided p-value, given the difference after each random set of swaps."""
        return _p_value(differences, self.observed)


@dataclass(frozen=True)
class Resampling(ResamplingSettings):
    """Draws the resamples. The same seed gives the same draws to every system and metric."""

    def enough_for(self, tests: int) -> Resampling:
        """With more resamples if need be, so that a clear gap still gets p < 0.01 after Holm's correction."""
        return replace(self, resamples=max(self.resamples, _RESAMPLES_FOR_EACH_TEST * tests))

    def bootstrap(self, sums: Array) -> Array:
        """The total of `sums` in each resample of its rows."""
        with one_blas_thread():
            return np.vstack([weights @ sums for weights in self.weights(len(sums))])

    def weights(self, count: int) -> Iterator[Array]:
        """Blocks of resamples: how often each of `count` rows is drawn."""
        random = np.random.default_rng(self.seed)
        for size in self._blocks(count):
            draws = random.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
            yield np.bincount(draws.ravel(), minlength=size * count).reshape(size, count).astype(np.float64)

    def bootstrap_differences(self, tests: Sequence[Paired]) -> Array:
        """For each test, the difference in each resample. The tests have the same sources, and share the draws."""
        with one_blas_thread():
            blocks = [
                [test.difference(weights @ test.one, weights @ test.other) for test in tests]
                for weights in self.weights(len(tests[0].one))
            ]
        return np.hstack(blocks)

    def swapped_differences(self, tests: Sequence[Paired]) -> Array:
        """For each test, the difference after each random set of swaps between the two systems."""
        random = np.random.default_rng(self.seed)
        count = len(tests[0].one)
        blocks = []
        for size in self._blocks(count):
            swaps = (random.random((size, count)) < 0.5).astype(np.float64)
            blocks.append([test.after_swaps(swaps) for test in tests])
        return np.hstack(blocks)

    def _blocks(self, count: int) -> Iterator[int]:
        step = max(1, _WEIGHTS_AT_ONCE // count)
        return (min(step, self.resamples - start) for start in range(0, self.resamples, step))


def percentiles(scores: Array) -> tuple[float, float] | None:
    """The middle 95% of the scores that are defined."""
    defined = scores[~np.isnan(scores)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down correction. A NaN is no test, and stays NaN."""
    values = np.array(p_values, np.float64)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.minimum(1, np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)))
    return list(values.tolist())


def _p_value(chance: Array, observed: float) -> float:
    """Ties count as extreme, so that two identical systems differ with p = 1."""
    chance = chance[~np.isnan(chance)]
    if np.isnan(observed):
        return np.nan
    return float((1 + np.count_nonzero(np.abs(chance) >= abs(observed) - _TIE)) / (1 + len(chance)))
