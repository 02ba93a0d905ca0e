"""Every metric's statistics for every system, from the cache where it has them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.corpus import Item
from paraeval.engine import cache as caching
from paraeval.engine.runners import Runner
from paraeval.engine.shards import LEXICAL_CHARACTERS, MODEL_CHARACTERS, Part, cut
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.metrics.rows import Rows

Progress = Callable[[int, int], None]
"""Told how many predictions are done, and of how many, at the start and after each shard."""

_STORED_NUMBER = "<f8"
_OF_WHOLE_ITEMS = {"group", "trees", "reference-trees", "exemplar-trees"}


class Job:
    """One metric on one system's items. `rows` fills from `cache`, if there is one, and as shards come back."""

    def __init__(
        self, metric: Metric, signature: str, items: Sequence[Item], cache: caching.Cache | None = None
    ) -> None:
        self.metric = metric
        self.signature = signature
        self.items = items
        self.cache = cache
        self.size = sum(len(item.predictions) for item in items)
        self.rows = Rows.named(np.empty((0, 0)), ())

    def recall(self) -> Array:
        """Take the rows that the cache has, and say for each prediction whether it must still be scored."""
        if self.cache is None:
            return np.ones(self.size, bool)
        keys = self._keys(self.items)
        found = self.cache.load([*keys, self._columns_key])
        missing = np.array([key not in found for key in keys])
        if missing.all() or (missing.any() and _OF_WHOLE_ITEMS.intersection(self.metric.needs)):
            return np.ones(self.size, bool)
        stored = np.frombuffer(b"".join(found.get(key, b"") for key in keys), _STORED_NUMBER)
        columns = self.metric.columns or json.loads(found.get(self._columns_key, b"[]"))
        recalled = np.flatnonzero(~missing)
        self.place(recalled, Rows.named(stored.reshape(len(recalled), -1), columns))
        return missing

    def place(self, indexes: Array, rows: Rows) -> None:
        if not self.rows.size:
            self.rows = Rows.named(np.empty((self.size, rows.shape[1])), rows.columns)
        self.rows[indexes] = rows

    def remember(self, items: Sequence[Item], rows: Rows) -> None:
        if self.cache is None:
            return
        entries = {key: row.tobytes() for key, row in zip(self._keys(items), rows.astype(_STORED_NUMBER), strict=True)}
        if rows.columns != self.metric.columns:  # A plugin that declares none has the names that `mean_rows` gave.
            entries[self._columns_key] = json.dumps(rows.columns).encode()
        self.cache.save(entries)

    @property
    def _columns_key(self) -> bytes:
        return caching.key(self.signature, "columns")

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
                (item.predictions, seat) if "group" in needs else None,
                item.parses if needs & (_OF_WHOLE_ITEMS - {"group"}) else None,
                *filter(None, [item.lang]),
            )
            for item in items
            for seat, prediction in enumerate(item.predictions)
        ]


@dataclass(frozen=True)
class _Todo:
    """Jobs on the same items, cut down to the predictions at `indexes`, which are still to be scored."""

    jobs: list[Job]
    items: Sequence[Item]
    indexes: Array


def compute(jobs: Sequence[Job], runner: Runner, progress: Progress | None) -> None:
    """Fill the `rows` of jobs that all use a model, or all do not."""
    by_system: dict[int, list[Job]] = {}
    for job in jobs:
        by_system.setdefault(id(job.items), []).append(job)
    todos = [todo for together in by_system.values() for todo in _plan(together)]
    if todos:
        _run(todos, runner, progress)


def compute_some(job: Job, indexes: Array, runner: Runner, progress: Progress | None) -> None:
    """Fill the rows of the predictions at these ascending indexes, with a share for each of the runner's workers."""
    if not len(indexes):
        return
    wanted = np.zeros(job.size, bool)
    wanted[indexes] = True
    items = _keeping(job.items, wanted)
    if len(items) < runner.width:  # A shard takes whole items.
        items = [item.keeping([seat]) for item in items for seat in range(len(item.predictions))]
    _run([_Todo([job], items, indexes)], runner, progress, fewest_shards=runner.width)


def _run(todos: Sequence[_Todo], runner: Runner, progress: Progress | None, fewest_shards: int = 1) -> None:
    parts = [Part([job.metric for job in todo.jobs], todo.items) for todo in todos]
    characters = MODEL_CHARACTERS if parts[0].metrics[0].uses_model else LEXICAL_CHARACTERS
    shards = list(cut(parts, characters, fewest_shards))
    sizes = np.array([[part.size for part in shard] for shard in shards])
    starts = sizes.cumsum(axis=0) - sizes
    total = int(sizes.sum())
    done = 0
    if progress:
        progress(done, total)
    for number, statistics in runner.run(shards):
        for todo, part, start, part_rows in zip(todos, shards[number], starts[number], statistics, strict=True):
            # A part without items has no metrics, and so no rows.
            for job, rows in zip(todo.jobs, part_rows, strict=False):
                job.place(todo.indexes[start : start + len(rows)], rows)
                job.remember(part.items, rows)
        done += int(sizes[number].sum())
        if progress:
            progress(done, total)


def _plan(jobs: list[Job]) -> Iterator[_Todo]:
    """The jobs of one system, together wherever they lack the same predictions."""
    by_mask: dict[bytes, list[Job]] = {}
    for job in jobs:
        by_mask.setdefault(job.recall().tobytes(), []).append(job)
    for mask, together in by_mask.items():
        missing = np.frombuffer(mask, bool)
        if missing.any():
            yield _Todo(together, _keeping(jobs[0].items, missing), np.flatnonzero(missing))


def _keeping(items: Sequence[Item], wanted: Array) -> Sequence[Item]:
    """The items with only the wanted predictions."""
    if wanted.all():
        return items
    flags = iter(wanted.tolist())
    seats = [[seat for seat in range(len(item.predictions)) if next(flags)] for item in items]
    return [item.keeping(kept) for item, kept in zip(items, seats, strict=True) if kept]
