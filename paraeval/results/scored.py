"""The statistics behind one metric's score on one corpus."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from paraeval.core.arrays import Array, first_best, starts_of
from paraeval.core.corpus import Corpus
from paraeval.metrics.base import Metric
from paraeval.metrics.rows import Rows

if TYPE_CHECKING:
    from paraeval.models.model_cache import ModelCache


@dataclass(frozen=True, eq=False)
class Scored:
    """A metric's statistics, in `batches` of rows. There are none for a baseline that the metric does not suit.

    The rows are those of the predictions at `where`, and those at `counted` make the score, as `pick` has it.
    `models` have nothing loaded, and recall what the Filter's reader made of the texts.
    """

    metric: Metric
    batches: Sequence[Rows]
    corpus: Corpus
    pick: str = "all"
    models: ModelCache | None = None

    @property
    def rows(self) -> Rows:
        """All of them, in memory."""
        columns = self.metric.columns
        return Rows.named(np.vstack([np.zeros((0, len(columns))), *self.batches]), columns)

    @property
    def where(self) -> Array:
        if not self.batches:
            return np.zeros(0, np.int64)
        return starts_of(self.corpus.sizes) if self.pick == "first" else np.arange(self.corpus.size)

    @functools.cached_property
    def counted(self) -> Array | slice:
        if self.pick != "best":
            return slice(None)
        merit = self.segments if self.metric.higher_is_better else -self.segments
        return first_best(np.where(np.isnan(merit), -np.inf, merit), self.corpus.sizes)

    def total(self) -> Array:
        is_counted = np.zeros(self.corpus.size, bool)
        is_counted[self.counted] = True
        total = np.zeros(len(self.metric.columns))
        for rows in self.batches:
            total += rows[is_counted[: len(rows)]].sum(axis=0)
            is_counted = is_counted[len(rows) :]
        return total

    def sums(self, clusters: Array, count: int) -> Array:
        """The statistics summed within each cluster of items."""
        owners = np.repeat(clusters, self.corpus.sizes)[self.where][self.counted]
        return np.column_stack([np.bincount(owners, column, count) for column in self.rows[self.counted].T])

    @functools.cached_property
    def segments(self) -> Array:
        """Each prediction's score, item after item; NaN where it has none."""
        scores = np.full(self.corpus.size, np.nan)
        scores[self.where] = np.concatenate([[], *map(self.metric.segments, self.batches)])
        return scores

    @property
    def truncated(self) -> Array:
        """For each prediction, whether its score is of only the start of a text, which vouches for nothing after."""
        flags = np.zeros(self.corpus.size, bool)
        if "truncated" in self.metric.columns:
            flags[self.where] = np.concatenate([rows["truncated"] > 0 for rows in self.batches])
        return flags
