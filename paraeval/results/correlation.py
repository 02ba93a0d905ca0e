"""How well scores follow ratings, and how well raters agree with each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paraeval.core.arrays import Array
from paraeval.results.resampling import Resampling, percentiles

KINDS = ("pearson", "spearman", "kendall")
_WEIGHTS_AT_ONCE = 1 << 19
_FEWEST_RESAMPLES_AT_ONCE = 8


@dataclass(frozen=True)
class Correlation:
    """Both are None where one side never varies."""

    value: float | None
    ci: tuple[float, float] | None


def coefficients(scores: Array, ratings: Array) -> Array:
    """Pearson's r, Spearman's rho and Kendall's tau-b."""
    if len(scores) < 2:
        return np.full(len(KINDS), np.nan)
    return _weighted_coefficients(scores, ratings, np.ones((len(scores), 1))).ravel()


def _weighted_coefficients(scores: Array, ratings: Array, weights: Array) -> Array:
    """A row of them for each column of `weights`, which says how often a resample has each pair.

    SciPy takes no weights, so it would sort every resample anew.
    """
    one, other = _Ranked.of(scores, weights), _Ranked.of(ratings, weights)
    untied = np.sqrt(one.untied * other.untied)
    with np.errstate(divide="ignore", invalid="ignore"):
        pearson = _pearson(scores[:, None], ratings[:, None], weights)
        spearman = _pearson(one.ranks, other.ranks, weights)
        kendall = _concordance(one.levels, other.levels, weights) / untied
    return np.where(untied > 0, np.clip([pearson, spearman, kendall], -1, 1), np.nan).T


class _Ranked(NamedTuple):
    levels: Array
    """Each value's place among the distinct values."""
    ranks: Array
    """Each value's rank in each resample. Equal values share the mean of theirs."""
    untied: Array
    """How many pairs of values differ in each resample."""

    @classmethod
    def of(cls, values: Array, weights: Array) -> _Ranked:
        _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
        up_to = np.cumsum(weights[np.argsort(levels)], axis=0)[np.cumsum(counts) - 1]
        tied = np.diff(up_to, axis=0, prepend=0)
        return cls(levels, (up_to - tied / 2)[levels], (tied * (up_to - tied)).sum(axis=0))


def _pearson(one: Array, other: Array, weights: Array) -> Array:
    def total(first: Array, second: Array) -> Array:
        return np.asarray(np.einsum("ij,ij,ij->j", weights, first, second))

    one, other = (side - (weights * side).sum(axis=0) / weights.sum(axis=0) for side in (one, other))
    return np.asarray(total(one, other) / np.sqrt(total(one, one) * total(other, other)))


def _concordance(one: Array, other: Array, weights: Array) -> Array:
    """The concordant less the discordant pairs, each counted at the highest bit in which its `other` levels differ."""
    one, other = sorted((one, other), key=np.max, reverse=True)
    width = one.max() + 1
    balance = np.zeros(weights.shape[1])
    for bit in range(int(other.max()).bit_length()):
        is_higher = (other >> bit) % 2 == 1
        keys = (other >> (bit + 1)) * width + one
        lower = np.flatnonzero(~is_higher)[np.argsort(keys[~is_higher])]
        before = np.vstack([np.zeros_like(balance), np.cumsum(weights[lower], axis=0)])
        own = keys[is_higher]
        first = own - one[is_higher]
        start, left, right, end = before[np.searchsorted(keys[lower], [first, own, own + 1, first + width])]
        balance += (weights[is_higher] * ((left - start) - (end - right))).sum(axis=0)
    return balance


def correlations(scores: Array, ratings: Array, sources: Array, resampling: Resampling) -> dict[str, Correlation]:
    """Over the pairs that have a score. The intervals resample sources, each with all its pairs."""
    defined = ~np.isnan(scores)
    scores, ratings = scores[defined], ratings[defined]
    found = coefficients(scores, ratings)
    if np.isnan(found).any():
        return dict.fromkeys(KINDS, Correlation(None, None))
    distinct, owners = np.unique(sources[defined], return_inverse=True)
    step = max(_FEWEST_RESAMPLES_AT_ONCE, _WEIGHTS_AT_ONCE // len(scores))
    blocks = (
        weights[start : start + step].T[owners]
        for weights in resampling.weights(len(distinct))
        for start in range(0, len(weights), step)
    )
    resampled = np.vstack([_weighted_coefficients(scores, ratings, block) for block in blocks])
    # A resample repeats pairs, and those ties would move Kendall's whole interval off its estimate.
    resampled = np.clip(resampled - np.nanmedian(resampled, axis=0) + found, -1, 1)
    return {
        kind: Correlation(float(value), percentiles(column) if len(distinct) > 1 else None)
        for kind, value, column in zip(KINDS, found, resampled.T, strict=True)
    }


def krippendorff_alpha(units: Iterable[Sequence[int]], levels: int, *, ordinal: bool) -> float | None:
    """Each unit holds the levels, from 0, that its raters chose. None if no unit has two, or all are the same."""
    counts = np.array([np.bincount(unit, minlength=levels) for unit in units if len(unit) > 1]).reshape(-1, levels)
    totals = counts.sum(axis=0)
    middles = np.cumsum(totals) - totals / 2
    distances = np.subtract.outer(middles, middles) ** 2 if ordinal else 1 - np.eye(levels)
    expected = totals @ distances @ totals
    if not expected:
        return None
    observed = (((counts @ distances) * counts).sum(axis=1) / (counts.sum(axis=1) - 1)).sum()
    return float(1 - (totals.sum() - 1) * observed / expected)
