"""How well scores follow ratings, and how well raters agree with each other."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.core.arrays import Array
from paraeval.results.resampling import Resampling, percentiles

KINDS = ("pearson", "spearman", "kendall")


@dataclass(frozen=True)
class Correlation:
    """Both are None where one side never varies."""

    value: float | None
    ci: tuple[float, float] | None


def coefficients(scores: Array, ratings: Array) -> Array:
    """Pearson's r, Spearman's rho and Kendall's tau-b."""
    from scipy import stats

    if len(scores) < 2 or not np.ptp(scores) or not np.ptp(ratings):
        return np.full(len(KINDS), np.nan)
    ranked = np.corrcoef(stats.rankdata(scores), stats.rankdata(ratings))[0, 1]
    return np.array([np.corrcoef(scores, ratings)[0, 1], ranked, stats.kendalltau(scores, ratings).statistic])


def correlations(scores: Array, ratings: Array, sources: Array, resampling: Resampling) -> dict[str, Correlation]:
    """Over the pairs that have a score. The intervals resample sources, each with all its pairs."""
    defined = np.flatnonzero(~np.isnan(scores))
    found = coefficients(scores[defined], ratings[defined])
    if np.isnan(found).any():
        return dict.fromkeys(KINDS, Correlation(None, None))
    distinct, owners = np.unique(sources[defined], return_inverse=True)
    weights = itertools.chain.from_iterable(resampling.weights(len(distinct)))
    draws = (np.repeat(defined, times_drawn[owners].astype(int)) for times_drawn in weights)
    resampled = np.array([coefficients(scores[rows], ratings[rows]) for rows in draws])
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
