"""Predictions, sources and references that have been read but not yet lined up with each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from paraeval.core.spools import spooled, taken
from paraeval.readers.origin import Origin


@dataclass(frozen=True)
class Sheet:
    """Rows of predictions, with the sources and references that the same file or frame gives for them.

    `joins` says which rows with the same source and references form one item. `labels` are the file's
    own item ids: rows whose labels differ never join. `columns` holds each row's other cells, and
    `groups` its value in the column that `--group-by` names. `keys` holds the source and the ids of each
    row, by which another table can be joined to this one, and `langs` its language, if a column names that.
    """

    origin: Origin
    predictions: Sequence[tuple[str, ...]]
    lines: Sequence[int]
    joins: Literal["adjacent", "anywhere", "never"]
    sources: Sequence[str] | None = None
    references: Sequence[tuple[str, ...]] | None = None
    labels: Sequence[str] | None = None
    columns: Sequence[Mapping[str, Any]] | None = None
    groups: Sequence[str] | None = None
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    langs: Sequence[str | None] | None = None

    @property
    def name(self) -> str:
        return self.origin.name

    def place(self, row: int) -> str:
        return self.origin.at(self.lines[row])


@dataclass(frozen=True)
class Side:
    """Sources or references that come apart from the predictions: the texts of each row, none where it is blank.

    `keys`, `groups`, `columns` and `langs` are as in `Sheet`, and only a table has them.
    """

    origin: Origin
    rows: Sequence[tuple[str, ...]]
    lines: Sequence[int]
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    groups: Sequence[str] | None = None
    columns: Sequence[Mapping[str, Any]] | None = None
    langs: Sequence[str | None] | None = None

    @property
    def name(self) -> str:
        return self.origin.name

    def place(self, row: int) -> str:
        return self.origin.at(self.lines[row])

    def taking(self, rows: slice) -> Side:
        groups = self.groups and self.groups[rows]
        langs = self.langs and self.langs[rows]
        return Side(self.origin, self.rows[rows], self.lines[rows], groups=groups, langs=langs)

    def merging(self, matches: Sequence[Sequence[int]]) -> Side:
        """A row for each of `matches`, with the texts of the distinct rows that it lists, and all their groups."""
        own_rows = list(self.rows)  # Matches come in any order.
        own_groups = list(self.groups or ())
        merged: dict[int, tuple[str, ...]] = {}
        labels: dict[int, str] = {}
        for rows in matches:
            if rows[0] not in merged:
                distinct = dict.fromkeys(own_rows[row] for row in rows)
                merged[rows[0]] = tuple(text for texts in distinct for text in texts)
                labels[rows[0]] = ", ".join(sorted({own_groups[row] for row in rows})) if self.groups else ""
        firsts = [rows[0] for rows in matches]
        groups = self.groups and [labels[row] for row in firsts]
        langs = self.langs and taken(self.langs, firsts)
        return Side(self.origin, [merged[row] for row in firsts], taken(self.lines, firsts), groups=groups, langs=langs)


def side_by_side(columns: Sequence[Sequence[tuple[str, ...]]]) -> Sequence[tuple[str, ...]]:
    """For each row, the texts that it has in all these columns."""
    if len(columns) == 1:
        return columns[0]
    return spooled(sum(cells, ()) for cells in zip(*columns, strict=True))


def filled_length(rows: Sequence[Sequence[str]]) -> int:
    """How many rows or lines there are without the blank ones at the end."""
    length = len(rows)
    while length and not any(rows[length - 1]):
        length -= 1
    return length
