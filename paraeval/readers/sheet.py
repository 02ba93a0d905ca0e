"""One predictions file, read but not yet aligned with the other files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Sheet:
    """Rows of predictions, with the sources and references that the file itself gives for them.

    `joins` says which rows with the same source and references form one item. `labels` are the file's
    own item ids: rows whose labels differ never join.
    """

    name: str
    predictions: Sequence[tuple[str, ...]]
    lines: Sequence[int]
    joins: Literal["adjacent", "anywhere", "never"]
    sources: Sequence[str] | None = None
    references: Sequence[tuple[str, ...]] | None = None
    labels: Sequence[str] | None = None
    columns: Sequence[Mapping[str, Any]] | None = None
