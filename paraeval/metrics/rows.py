"""A metric's statistics: an array whose columns can be read by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paraeval.core.arrays import Array

MEAN = ("total", "count")
"""The columns of `Metric.mean_rows(scores)`."""
MEAN_AND_TRUNCATED = (*MEAN, "truncated")
"""The columns of `Metric.mean_rows(scores, truncated)`."""


class Rows(np.ndarray[Any, Any]):
    """Statistics along the last axis. A name that stands for several columns gives them all, in order.

    Anything computed or sliced from it is a plain array, so names never end up on the wrong columns.

    >>> rows = Rows.of(length=[4, 6], matches=[[3, 1], [5, 2]])
    >>> rows.columns
    ('length', 'matches', 'matches')
    >>> rows["length"].tolist(), rows["matches"].tolist(), rows[1, 2].item()
    ([4.0, 6.0], [[3.0, 1.0], [5.0, 2.0]], 2.0)
    """

    columns: tuple[str, ...] = ()

    @classmethod
    def named(cls, values: ArrayLike, columns: Sequence[str]) -> Rows:
        rows = np.asarray(values, np.float64).view(cls)
        rows.columns = tuple(columns)
        return rows

    @classmethod
    def of(cls, **parts: ArrayLike) -> Rows:
        """The parts side by side. Each is one column, or a matrix of several."""
        blocks = {name: np.asarray(part) for name, part in parts.items()}
        columns = [name for name, block in blocks.items() for _ in range(block.shape[1] if block.ndim > 1 else 1)]
        return cls.named(np.column_stack(list(blocks.values())), columns)

    def __getitem__(self, key: Any) -> Array:
        values = np.asarray(self)
        if not isinstance(key, str):
            return values[key]  # type: ignore[no-any-return]
        places = [place for place, name in enumerate(self.columns) if name == key]
        if not places:
            raise KeyError(f"No column is named {key!r}. The metric's `columns` are {self.columns}.")
        return values[..., places[0]] if len(places) == 1 else values[..., places]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows.named, (np.asarray(self), self.columns)
