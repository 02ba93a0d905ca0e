"""Lines up predictions with their sources and references, and groups their rows into the items of a corpus."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError
from paraeval.core.spools import grouped, spooled, taken
from paraeval.readers import counts, joins
from paraeval.readers.origin import Origin
from paraeval.readers.sheet import Sheet, Side, side_by_side

Members = Sequence[Sequence[int]]
"""For each item, its rows of predictions."""


def align(
    sheet: Sheet,
    source: Side | None,
    references: Sequence[Side],
    candidates: int | None,
    name: str,
    *,
    group_by: str | None = None,
) -> Corpus:
    """`source` and `references` override the sheet's own. `candidates` rows form an item, unless it has groups."""
    if _has_own_groups(sheet):
        candidates = None
    step = candidates or 1
    source, references = joins.join(sheet, source, references, step)
    if len(references) == 1 and references[0].origin.kind != "list":
        references = [counts.as_blocks(references[0], sheet, source, step)]
    count = counts.count_items(sheet, [source] if source else references, step)
    if not count:
        raise InputError(f"{sheet.name} has only blank lines. Give one prediction on each line.")
    source = source and counts.fit(source, sheet, count, step)
    references = [counts.fit(side, sheet, count, step) for side in references]

    sources = _sources(sheet, source, count)
    targets = _references(sheet, references, count, step)
    members = _in_steps(count, step) if candidates else _joined_rows(sheet, sources, targets, count)
    order = None if members is None else _Order.of(sheet, members)
    places = _Places(
        predictions=_Lines(sheet.origin, sheet.lines),
        sources=_Lines(source.origin, source.lines) if source else None,
        references=_Lines(references[0].origin, references[0].lines) if references else None,
        first_rows=range(count) if members is None else spooled(rows[0] for rows in members),
        step=step,
    )
    langs = _langs(sheet, [source, *references], count, step)
    items = spooled(_items(sheet, sources, targets, langs, order, step))
    corpus = Corpus(name, items, locate=places.locate, locate_row=places.predictions.at)
    corpus.check_limits()
    if group_by and sheet.groups is None:
        sheet = replace(sheet, groups=_groups_of_sides(sheet, [source, *references], group_by, step))
    return _with_origins(corpus, sheet, order)


@dataclass(frozen=True)
class _Order:
    """A sheet's `rows` item after item, and the `predictions` of each."""

    members: Members
    rows: Sequence[int]
    predictions: Sequence[tuple[str, ...]]

    @classmethod
    def of(cls, sheet: Sheet, members: Members) -> _Order:
        rows = spooled(itertools.chain.from_iterable(members))
        return cls(members, rows, taken(sheet.predictions, rows))


@dataclass(frozen=True)
class _Lines:
    origin: Origin
    lines: Sequence[int]

    def at(self, row: int) -> str:
        return self.origin.at(self.lines[row])


@dataclass(frozen=True)
class _Places:
    """Where each item came from. A side has a row for every `step` rows of predictions."""

    predictions: _Lines
    sources: _Lines | None
    references: _Lines | None
    first_rows: Sequence[int]
    step: int

    def locate(self, side: str, item: int) -> str:
        row = self.first_rows[item]
        if own_file := {"sources": self.sources, "references": self.references}.get(side):
            return own_file.at(row // self.step)
        return self.predictions.at(row)


def _has_own_groups(sheet: Sheet) -> bool:
    is_decoder_output = sheet.joins == "never" and sheet.origin.is_file
    return is_decoder_output or bool(sheet.sources) or any(len(row) > 1 for row in sheet.predictions)


def _sources(sheet: Sheet, source: Side | None, count: int) -> Sequence[str | None]:
    if source:
        return spooled(row[0] if row else "" for row in source.rows)
    return sheet.sources or spooled(itertools.repeat(None, count))


def _references(sheet: Sheet, sides: Sequence[Side], count: int, step: int) -> Sequence[tuple[str, ...]]:
    if not sides and sheet.references:
        sides = [counts.fit(Side(sheet.origin, sheet.references, sheet.lines), sheet, count, step)]
    return side_by_side([side.rows for side in sides]) if sides else spooled(itertools.repeat((), count))


def _langs(sheet: Sheet, sides: Sequence[Side | None], count: int, step: int) -> Sequence[str | None]:
    if sheet.langs:
        return sheet.langs[::step]
    return next((side.langs for side in sides if side and side.langs), None) or spooled(itertools.repeat(None, count))


def _in_steps(count: int, step: int) -> Members | None:
    return spooled(range(start, start + step) for start in range(0, count * step, step)) if step > 1 else None


def _joined_rows(
    sheet: Sheet, sources: Sequence[str | None], references: Sequence[tuple[str, ...]], count: int
) -> Members | None:
    """Rows that share their id, source and references form one item. None where each row is an item of its own."""
    if sheet.joins == "never" or not (sheet.labels or sources[0] is not None or any(references)):
        return None
    shared = zip(sheet.labels or itertools.repeat(""), sources, references, strict=False)
    keys: Iterable[Hashable] = (key if any(key) else row for row, key in zip(range(count), shared, strict=False))
    if sheet.joins == "anywhere":
        return grouped(keys)
    changes = itertools.starmap(operator.ne, itertools.pairwise(keys))
    starts = spooled(itertools.chain([0], itertools.compress(itertools.count(1), changes), [count]))
    return None if len(starts) > count else spooled(itertools.starmap(range, itertools.pairwise(starts)))


def _items(
    sheet: Sheet,
    sources: Sequence[str | None],
    references: Sequence[tuple[str, ...]],
    langs: Sequence[str | None],
    order: _Order | None,
    step: int,
) -> Iterator[Item]:
    if order is None:
        yield from map(Item, sheet.predictions, sources, references, itertools.repeat(None), langs)
        return
    of_rows = iter(order.predictions)
    for rows in order.members:
        predictions = tuple(itertools.chain.from_iterable(itertools.islice(of_rows, len(rows))))
        first = rows[0] // step
        yield Item(predictions, sources[first], references[first], lang=langs[first])


def _groups_of_sides(sheet: Sheet, sides: Sequence[Side | None], group_by: str, step: int) -> Sequence[str]:
    """For each row of predictions, its group as the table of sources or references gives it."""
    for side in sides:
        if side and side.groups:
            return spooled(group for group in side.groups for _ in range(step))
    known = ", ".join(repr(column) for column in sheet.columns[0]) if sheet.columns else ""
    raise InputError(
        f"{sheet.name} has no {group_by} column to group by{known and f' among {known}'}. "
        "Give the predictions, sources or references as a table that has one."
    )


def _with_origins(corpus: Corpus, sheet: Sheet, order: _Order | None) -> Corpus:
    """Give each prediction its row, and what else that holds."""
    if order is None and sheet.columns is None and sheet.groups is None and sheet.origin.index is None:
        return corpus
    rows = order.rows if order else range(len(corpus.items))
    predictions = order.predictions if order else sheet.predictions
    origins = spooled(row for row, texts in zip(rows, predictions, strict=False) for _ in texts)
    return replace(
        corpus,
        columns=sheet.columns and taken(sheet.columns, origins),
        origins=origins,
        index=None if sheet.origin.index is None else sheet.origin.index[origins],
        groups=sheet.groups and taken(sheet.groups, origins),
    )
