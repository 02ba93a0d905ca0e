"""The statistics behind one metric's score on one corpus."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus
from paraeval.metrics.base import Metric
from paraeval.metrics.rows import Rows

if TYPE_CHECKING:
    from paraeval.models.loaded import Models


@dataclass(frozen=True, eq=False)
class Scored:
    """A metric's statistics: `rows` of the predictions at `where`, of which those at `counted` make the score.

    `models` have nothing loaded, and recall what the Filter's reader made of the texts.
    """

    metric: Metric
    rows: Rows
    where: Array
    counted: Array | slice
    corpus: Corpus
    models: Models | None = None

    def total(self) -> Array:
        return np.asarray(self.rows[self.counted].sum(axis=0))

    def sums(self, clusters: Array, count: int) -> Array:
        """The statistics summed within each cluster of items."""
        owners = np.repeat(clusters, self.corpus.sizes)[self.where][self.counted]
        return np.column_stack([np.bincount(owners, column, count) for column in self.rows[self.counted].T])

    @functools.cached_property
    def segments(self) -> Array:
        """Each prediction's score, item after item; NaN where it has none."""
        scores = np.full(self.corpus.sizes.sum(), np.nan)
        scores[self.where] = self.metric.segments(self.rows)
        return scores

    @property
    def truncated(self) -> Array:
        """For each prediction, whether its score is of only the start of a text, which vouches for nothing after."""
        flags = np.zeros(self.corpus.sizes.sum(), bool)
        if "truncated" in getattr(self.rows, "columns", ()):
            flags[self.where] = self.rows["truncated"] > 0
        return flags
