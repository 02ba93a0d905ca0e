"""The statistics of one batch: from the cache where it has them, and else cut into shards and given to a runner.

A shard is the unit of work, the same in this process, in another and on a cluster.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paraeval.core.arrays import Array, one_blas_thread, starts_of
from paraeval.core.errors import ParaevalError, counted
from paraeval.core.items import Item, Items
from paraeval.engine import cache as caching
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.metrics.batch import Batch, Workspace
from paraeval.metrics.rows import Rows
from paraeval.models.model_cache import ModelCache

Progress = Callable[[int, int], None]
"""Told how many predictions are done, and of how many, at the start and after each shard."""

_STORED_NUMBER = "<f8"
_OF_WHOLE_ITEMS = {"group", "trees", "reference-trees", "exemplar-trees"}
# What one shard holds, over all its systems, bounds the memory for n-gram tables and encoder states.
LEXICAL_CHARACTERS = 1_000_000
MODEL_CHARACTERS = 80_000
_SMALLEST_SHARE = 8
"""A shard is cut smaller for idle workers, but by no more than this factor."""


class Job:
    """One metric on one system, which it scores a batch at a time. It sums the rows so far, for its warnings.

    `basis` is the job that does the work, if the metric is based on another.
    """

    def __init__(
        self, metric: Metric, signature: str, cache: caching.Cache | None = None, basis: Job | None = None
    ) -> None:
        self.metric = metric
        self.signature = signature
        self.basis = basis
        self._cache = cache
        self.is_cached = cache is not None
        self._may_warn = "truncated" in metric.columns or type(metric).warnings is not Metric.warnings
        self._sums: Array | float = 0.0
        self._count = 0

    def recall(self, items: Sequence[Item]) -> tuple[Rows, Array]:
        """A row for each prediction, and whether it is still to be filled because the cache does not have it."""
        assert self._cache
        size = sum(len(item.predictions) for item in items)
        rows = Rows.named(np.empty((size, len(self.metric.columns))), self.metric.columns)
        keys = self._keys(items)
        found = self._cache.load(keys)
        missing = np.array([key not in found for key in keys], bool)
        if missing.all() or (missing.any() and _OF_WHOLE_ITEMS.intersection(self.metric.needs)):
            return rows, np.ones(size, bool)
        stored = np.frombuffer(b"".join(found.get(key, b"") for key in keys), _STORED_NUMBER)
        rows[~missing] = stored.reshape(np.count_nonzero(~missing), -1)
        return rows, missing

    def remember(self, items: Sequence[Item], rows: Rows) -> None:
        if self._cache:
            stored = (row.tobytes() for row in rows.astype(_STORED_NUMBER))
            self._cache.save(dict(zip(self._keys(items), stored, strict=True)))

    def add(self, rows: Rows) -> None:
        if self._may_warn:
            self._sums = self._sums + np.add.reduce(np.asarray(rows))
            self._count += len(rows)

    def warnings(self) -> Iterable[str]:
        if not self._count:
            return ()
        sums = Rows.named(np.append(self._sums, self._count), [*self.metric.columns, "predictions"])
        return self.metric.warnings(sums)

    def _keys(self, items: Sequence[Item]) -> list[bytes]:
        """For each prediction, a key over the signature and every text that its statistics can read."""
        needs = set(self.metric.needs)
        if not registry.is_built_in(self.metric):  # A batch gives these to a plugin that forgot to ask for them.
            needs |= {"source", "references"}
        return [
            caching.key(
                self.signature,
                prediction,
                item.source if "source" in needs else None,
                item.references if "references" in needs and item.references else None,
                (item.predictions, position) if "group" in needs else None,
                item.parses if needs & (_OF_WHOLE_ITEMS - {"group"}) else None,
                *filter(None, [item.lang]),
            )
            for item in items
            for position, prediction in enumerate(item.predictions)
        ]


@dataclass(frozen=True)
class _Missing:
    """Jobs that lack the same predictions of one batch: those that `mask` marks, which `items` are cut down to.

    Without a `mask`, they lack all.
    """

    jobs: list[Job]
    items: Sequence[Item]
    mask: Array | None = None


def compute(
    batches: Sequence[tuple[Sequence[Job], Sequence[Item]]], runner: Runner, progress: Callable[[float], None]
) -> dict[Job, Rows]:
    """The rows of each job for the items beside it. `progress` is told what share of the work is done.

    Each shard goes into the cache as it comes back, so a run that is stopped and started again loses little.
    """
    rows: dict[Job, Rows] = {}
    work = []
    bases: dict[Job, Job] = {}
    for jobs, items in batches:
        computed = {job.signature: job for job in jobs if not job.basis}
        bases |= {job: computed.setdefault(job.basis.signature, job.basis) for job in jobs if job.basis}
        by_mask: dict[bytes, list[Job]] = {}
        for job in computed.values():
            if job.is_cached:
                rows[job], missing = job.recall(items)
                by_mask.setdefault(missing.tobytes(), []).append(job)
        if uncached := [job for job in computed.values() if not job.is_cached]:
            work.append(_Missing(uncached, items))
        for mask, together in by_mask.items():
            if (missing := np.frombuffer(mask, bool)).any():
                work.append(_Missing(together, _keeping(items, missing), missing))
    if work:
        _fill(rows, work, runner, progress)
    rows |= {job: job.metric.from_basis(rows[basis]) for job, basis in bases.items()}
    asked = {job: rows[job] for jobs, _ in batches for job in jobs}
    for job, of_job in asked.items():
        job.add(of_job)
    return asked


def compute_at_once(jobs: Sequence[Job], items: Items, models: ModelCache) -> dict[Job, Rows]:
    """`compute` for a few items and jobs with neither a cache nor a basis, which would take longer to plan than do."""
    (statistics,) = score_shard([ShardPart([job.metric for job in jobs], items)], models)
    for job, rows in zip(jobs, statistics, strict=True):
        job.add(rows)
    return dict(zip(jobs, statistics, strict=True))


def _fill(rows: dict[Job, Rows], work: Sequence[_Missing], runner: Runner, progress: Callable[[float], None]) -> None:
    parts = [ShardPart([job.metric for job in missing.jobs], Items.of(missing.items)) for missing in work]
    uses_model = any(metric.uses_model for part in parts for metric in part.metrics)
    shards = list(cut(parts, MODEL_CHARACTERS if uses_model else runner.lexical_characters, runner.width))
    total = sum(part.size for part in parts)
    by_shard: dict[Job, dict[int, Rows]] = {job: {} for missing in work for job in missing.jobs}
    done = 0
    progress(0)
    for number, statistics in runner.run(shards):
        for missing, part, of_part in zip(work, shards[number], statistics, strict=True):
            # A part without items has no metrics, and so no rows.
            for job, fresh in zip(missing.jobs, of_part, strict=False):
                by_shard[job][number] = fresh
                job.remember(part.items, fresh)
            done += part.size
        progress(done / total)
    for missing in work:
        for job in missing.jobs:
            joined = np.concatenate([by_shard[job][number] for number in sorted(by_shard[job])])
            if missing.mask is None:
                rows[job] = Rows.named(joined, job.metric.columns)
            else:
                rows[job][missing.mask] = joined


def _keeping(items: Sequence[Item], wanted: Array) -> Sequence[Item]:
    """The items with only the wanted predictions."""
    if wanted.all():
        return items
    flags = iter(wanted.tolist())
    positions = [[position for position in range(len(item.predictions)) if next(flags)] for item in items]
    return [item.keeping(kept) for item, kept in zip(items, positions, strict=True) if kept]


class ShardPart(NamedTuple):
    """Some whole items of one system, and the metrics to compute on them."""

    metrics: Sequence[Metric]
    items: Items

    @property
    def needs(self) -> set[str]:
        return {need for metric in self.metrics for need in metric.needs}

    @property
    def size(self) -> int:
        """The number of predictions."""
        return len(self.items.predictions.texts)


Shard = list[ShardPart]
Statistics = list[list[Rows]]
"""For each part and each of its metrics, one row for each prediction."""


def score_shard(shard: Shard, models: ModelCache | None = None) -> Statistics:
    workspace = Workspace(models or ModelCache())
    batches = [Batch(part.items, workspace, part.needs) for part in shard]
    return [[_rows(metric, batch) for metric in part.metrics] for part, batch in zip(shard, batches, strict=True)]


def _rows(metric: Metric, batch: Batch) -> Rows:
    """A metric's statistics, checked, and with the names that it declares."""
    if metric.uses_model and registry.is_built_in(metric):
        with one_blas_thread():
            statistics = metric.statistics(batch)
    else:
        statistics = metric.statistics(batch)
    rows = Rows.named(statistics, metric.columns)
    if rows.ndim != 2 or len(rows) != len(batch.predictions):
        raise ParaevalError(f"{metric.name} must give one row of finite numbers for each prediction. Fix the metric.")
    if np.count_nonzero(np.isfinite(np.asarray(rows))) < rows.size:
        raise ParaevalError(
            f"{metric.name} gave a statistic that is not finite. Fix the metric: "
            "where a score is undefined, pass NaN to mean_rows."
        )
    if len(rows.columns) != rows.shape[1]:
        raise ParaevalError(
            f"{metric.name} names {counted(len(rows.columns), 'column')} but gives {rows.shape[1]}. Fix its `columns`."
        )
    return rows


def cut(parts: Sequence[ShardPart], characters: int, workers: int = 1) -> Iterator[Shard]:
    """Cut all systems at the same places, so that what they share falls in one shard."""
    longest = max(len(part.items) for part in parts)
    weights = np.zeros(longest)
    for part in parts:
        weights[np.arange(len(part.items)) * longest // len(part.items)] += part.items.weights()
    needed = weights.sum() / characters
    rounds = math.ceil(needed / workers)
    even_share = weights.sum() / max(math.ceil(needed), min(rounds * workers, int(needed * _SMALLEST_SHARE)))
    shard_numbers = starts_of(weights) // even_share
    starts = np.flatnonzero(np.diff(shard_numbers, prepend=-1)).tolist()
    for start, end in itertools.pairwise([*starts, longest]):
        yield [_stretch(part, start, end, longest) for part in parts]


def _stretch(part: ShardPart, start: int, end: int, longest: int) -> ShardPart:
    """The items of a part that lie beside those from `start` to `end` of the longest part."""
    first, last = (math.ceil(edge * len(part.items) / longest) for edge in (start, end))
    items = part.items[first:last]
    return ShardPart(part.metrics if items else (), items)


class Runner:
    """It may be run many times, and keeps its workers and their models until it is closed."""

    @property
    def width(self) -> int:
        """How many shards it takes to keep every worker busy."""
        return 1

    @property
    def lexical_characters(self) -> int:
        return LEXICAL_CHARACTERS

    def run(self, shards: Sequence[Shard]) -> Iterator[tuple[int, Statistics]]:
        """Gives each shard's index and statistics, in any order."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class InProcess(Runner):
    def __init__(self, models: ModelCache) -> None:
        self._models = models

    def run(self, shards: Sequence[Shard]) -> Iterator[tuple[int, Statistics]]:
        return ((index, score_shard(shard, self._models)) for index, shard in enumerate(shards))


class InThreads(Runner):
    """For metrics whose time goes on compiled code, which lets other threads run."""

    def __init__(self, threads: int) -> None:
        self._threads = threads

    @property
    def width(self) -> int:
        return self._threads

    @property
    def lexical_characters(self) -> int:
        """Compiled code takes less memory for a character, and Python's share is each shard's distinct words."""
        return 4 * LEXICAL_CHARACTERS

    def run(self, shards: Sequence[Shard]) -> Iterator[tuple[int, Statistics]]:
        if min(self._threads, len(shards)) == 1:
            yield from enumerate(map(score_shard, shards))
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self._threads) as pool:
            yield from enumerate(pool.map(score_shard, shards))


class InWorkers(Runner):
    def __init__(self, workers: int) -> None:
        self._workers = workers

    @property
    def width(self) -> int:
        return self._workers

    def run(self, shards: Sequence[Shard]) -> Iterator[tuple[int, Statistics]]:
        import joblib

        parallel = joblib.Parallel(min(self._workers, len(shards)), return_as="generator", batch_size=1)
        yield from enumerate(parallel(map(joblib.delayed(score_shard), shards)))
