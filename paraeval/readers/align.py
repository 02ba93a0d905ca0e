"""Lines up predictions with their sources and references, and groups their rows into the items of a corpus.

The number of items is settled first. Only blank lines beyond it are dropped, and nothing is ever padded.
Throughout, `step` is the number of rows of predictions for each item, as `--candidates` gives it.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, counted
from paraeval.core.items import Item, Items, TextLists
from paraeval.core.store import Store, grouped, in_batches
from paraeval.readers import joins
from paraeval.readers.columns import is_usual
from paraeval.readers.rows import PredictionRows, TextRows, filled_length
from paraeval.readers.tables import SHARD_SPAN, Origin, side_by_side

_Shared = tuple[str | None, tuple[str, ...], Hashable]
"""What the rows of one item have in common: its source, its references, and what sets it apart from others."""
_Row = tuple[int, tuple[str, ...], str | None, Mapping[str, Any] | None, str | None]
"""A row's number, predictions, language, other cells and group."""
_Value = TypeVar("_Value")
_UNITS = {"adjacent": "line", "anywhere": "row", "never": "item"}


def align(
    predicted: PredictionRows,
    source: TextRows | None,
    references: Sequence[TextRows],
    candidates: int | None,
    name: str,
    *,
    group_by: str | None = None,
) -> Corpus:
    """`source` and `references` override those of `predicted`. `candidates` rows form an item, unless it has groups."""
    if candidates and _has_own_groups(predicted):
        candidates = None
    step = candidates or 1
    source, references = joins.join(predicted, source, references, step)
    if not (candidates or group_by) and (listed := _of_lists(predicted, source, references, name)):
        listed.check_limits()
        return listed
    if len(references) == 1 and references[0].origin.kind != "list":
        references = [_as_blocks(references[0], predicted, source, step)]
    count = _count_items(predicted, [source] if source else references, step)
    if not count:
        raise InputError(f"{predicted.name} has only blank lines. Give one prediction on each line.")
    source = source and _fit(source, predicted, count, step)
    references = [_fit(side, predicted, count, step) for side in references]

    if not references and predicted.references:
        references = [_fit(TextRows(predicted.origin, predicted.references, predicted.lines), predicted, count, step)]
    sides = [source, *references] if source else references
    if group_by and predicted.groups is None:
        predicted = replace(predicted, groups=_groups_of_sides(predicted, sides, group_by, step))
    corpus = _corpus(
        name, predicted, source, references, _items(predicted, source, references, count, candidates), step
    )
    corpus.check_limits()
    return corpus


def _of_lists(
    predicted: PredictionRows, source: TextRows | None, references: Sequence[TextRows], name: str
) -> Corpus | None:
    """Lists of one length are the columns of the items as they stand. None for any other input."""
    count = len(predicted.predictions)
    columns = [predicted.predictions, *(side.rows for side in (source, *references) if side)]
    if len(references) > 1 or not all(isinstance(rows, TextLists) and len(rows) == count for rows in columns):
        return None
    predictions = cast(TextLists, predicted.predictions)
    nothing = [None] * count
    sources = list(map("".join, source.rows)) if source else nothing
    targets = cast(TextLists, references[0].rows) if references else TextLists([], [0] * count)
    items = Items(predictions, sources, targets, nothing, nothing)
    origins = range(count) if predictions.are_single else np.arange(count).repeat(predictions.sizes).tolist()
    places = _ItemPlaces.of(predicted, source, references, range(count), 1)
    index = None if predicted.origin.index is None else predicted.origin.index[list(origins)]
    return Corpus(name, items, locate=places.locate, locate_row=places.predictions.at, origins=origins, index=index)


def _items(
    predicted: PredictionRows,
    source: TextRows | None,
    references: Sequence[TextRows],
    count: int,
    candidates: int | None,
) -> Iterator[tuple[_Shared, list[_Row]]]:
    """The rows of each item. Those that share their id, source and references form one, as `predicted.joins` allows."""
    step = candidates or 1
    nothing = itertools.repeat(None)
    sources = map("".join, source.rows) if source else predicted.sources or nothing
    targets = side_by_side([side.rows for side in references]) if references else itertools.repeat(())
    side_langs = next((side.langs for side in (source, *references) if side and side.langs), ())
    langs = predicted.langs or (_repeated(side_langs, step) if side_langs else nothing)
    columns = (
        range(count * step),
        predicted.predictions,
        langs,
        predicted.columns or nothing,
        predicted.groups or nothing,
    )
    rows: Iterator[_Row] = zip(*columns, strict=False)
    if candidates or predicted.joins == "never":
        return ((shared, list(itertools.islice(rows, step))) for shared in zip(sources, targets, range(count)))  # noqa: B905

    all_shared = zip(sources, targets, predicted.labels or nothing, strict=False)
    # Rows with nothing to share stay apart.
    keyed = ((key if any(key) else (*key[:2], row[0]), row) for row, key in zip(rows, all_shared, strict=False))
    if predicted.joins == "anywhere":
        return grouped(in_batches(keyed, like=predicted.predictions))
    runs = itertools.groupby(keyed, operator.itemgetter(0))
    return ((shared, [row for _, row in run]) for shared, run in runs)


def _corpus(
    name: str,
    predicted: PredictionRows,
    source: TextRows | None,
    references: Sequence[TextRows],
    groups_of_rows: Iterable[tuple[_Shared, list[_Row]]],
    step: int,
) -> Corpus:
    """Each prediction keeps the number of its row, and what else that holds."""
    items: Store[Item] = Store()
    first_rows: Store[int] = Store()
    origins: Store[int] = Store()
    columns: Store[Any] = Store()
    groups: Store[Any] = Store()
    for batch in in_batches(groups_of_rows, like=predicted.predictions):
        items.add([_item(shared, rows) for shared, rows in batch])
        first_rows.add([rows[0][0] for _, rows in batch])
        numbers, _, _, cells, labels = zip(*[row for _, rows in batch for row in rows for _ in row[1]], strict=True)
        origins.add(list(numbers))
        columns.add(list(cells) if predicted.columns else [])
        groups.add(list(labels) if predicted.groups else [])
    places = _ItemPlaces.of(predicted, source, references, first_rows, step)
    return Corpus(
        name,
        items,
        locate=places.locate,
        locate_row=places.predictions.at,
        columns=columns or None,
        origins=origins,
        index=None if predicted.origin.index is None else predicted.origin.index[list(origins)],
        groups=groups or None,
        types=predicted.types,
        source_column=predicted.source_column,
    )


def _item(shared: _Shared, rows: Sequence[_Row]) -> Item:
    source, references, _ = shared
    _, predictions, lang, _, _ = rows[0]
    if len(rows) > 1:
        predictions = tuple([text for row in rows for text in row[1]])
    return Item(predictions, source, references, None, lang)


def _repeated(values: Iterable[_Value], times: int) -> Iterator[_Value]:
    return (value for value in values for _ in range(times))


class _Lines(NamedTuple):
    origin: Origin
    lines: Sequence[int]

    def at(self, row: int) -> str:
        return self.origin.at(self.lines[row])


class _ItemPlaces(NamedTuple):
    """Where each item came from. A side has a row for every `step` rows of predictions."""

    predictions: _Lines
    sources: _Lines | None
    references: _Lines | None
    first_rows: Sequence[int]
    step: int

    @classmethod
    def of(
        cls,
        predicted: PredictionRows,
        source: TextRows | None,
        references: Sequence[TextRows],
        first_rows: Sequence[int],
        step: int,
    ) -> _ItemPlaces:
        return cls(
            predictions=_Lines(predicted.origin, predicted.lines),
            sources=_Lines(source.origin, source.lines) if source else None,
            references=_Lines(references[0].origin, references[0].lines) if references else None,
            first_rows=first_rows,
            step=step,
        )

    def locate(self, side: str, item: int) -> str:
        row = self.first_rows[item]
        if own_file := {"sources": self.sources, "references": self.references}.get(side):
            return own_file.at(row // self.step)
        return self.predictions.at(row)


def _has_own_groups(predicted: PredictionRows) -> bool:
    is_decoder_output = predicted.joins == "never" and predicted.origin.is_file
    return is_decoder_output or bool(predicted.sources) or any(len(row) > 1 for row in predicted.predictions)


def _groups_of_sides(predicted: PredictionRows, sides: Sequence[TextRows], group_by: str, step: int) -> Sequence[str]:
    """For each row of predictions, its group as the table of sources or references gives it."""
    for side in sides:
        if side.groups:
            return Store(in_batches(_repeated(side.groups, step)))
    known = ", ".join(repr(column) for column in predicted.columns[0]) if predicted.columns else ""
    raise InputError(
        f"{predicted.name} has no {group_by} column to group by{known and f' among {known}'}. "
        "Give the predictions, sources or references as a table that has one."
    )


def check_aligned(predicted: PredictionRows, sides: Sequence[TextRows]) -> None:
    """A list has exactly one entry for each row of predictions, and is matched by position."""
    count = len(predicted.predictions)
    for side in sides:
        if side.origin.kind != "list" or predicted.origin.is_file:
            continue
        if len(side.rows) != count:
            fix = f"{side.name}[i] belongs to predictions[i]; put an item's several predictions in one list."
            if side.name == "references" and side.rows and all(len(row) == count for row in side.rows):
                fix = "These look like sacrebleu's streams; pass list(zip(*references)), one entry for each item."
            raise InputError(
                f"There are {counted(count, 'item')} in predictions but {len(side.rows)} in {side.name}. {fix}"
            )


def _count_items(predicted: PredictionRows, anchors: Sequence[TextRows], step: int) -> int:
    """`anchors` are the sources if there are any, and else the references."""
    by_predictions = math.ceil(_needed(predicted) / step)
    if not anchors:
        if not _holds(predicted, by_predictions * step):
            raise InputError(
                f"{predicted.name} has {counted(_needed(predicted), 'line')}, which is not a multiple of "
                f"--candidates {step}. Keep empty predictions as blank lines."
            )
        return by_predictions
    anchor = max(anchors, key=lambda side: filled_length(side.rows))
    length = filled_length(anchor.rows)
    if _holds(predicted, length * step):
        return length
    if length % step == 0 and _holds(predicted, length):
        return length // step
    # The last items may lack a reference or a source. What that means is for the metric to say.
    if _holds(predicted, by_predictions * step) and len(anchor.rows) in (by_predictions, by_predictions * step):
        return by_predictions
    raise _mismatch(predicted, anchor, length, step)


def _fit(side: TextRows, predicted: PredictionRows, count: int, step: int) -> TextRows:
    """One row for each item, from a file with a row for each item or for each prediction."""
    length = filled_length(side.rows)
    total = count * step
    if step > 1 and length <= total <= len(side.rows):
        neighbours = enumerate(itertools.pairwise(itertools.islice(side.rows, total)), 1)
        odd = next((row for row, (before, texts) in neighbours if row % step and texts != before), None)
        if odd is None:
            return side.taking(slice(0, total, step))
        if length > count:
            raise InputError(
                f"{side.place(odd)}: differs from line {side.lines[odd - odd % step] % SHARD_SPAN}, though "
                f"--candidates {step} puts both in one item. Check the number of candidates and the order of lines."
            )
    if not length <= count <= len(side.rows):
        raise _mismatch(predicted, side, length if length > count else len(side.rows), step)
    return side.taking(slice(count))


def _as_blocks(side: TextRows, predicted: PredictionRows, source: TextRows | None, step: int) -> TextRows:
    """References as one block for each item, where the rows do not match the items but the blocks do.

    A block is the rows of a table that share their source, or the lines between blank ones.
    """
    length = filled_length(side.rows)
    if source:
        count = _count_items(predicted, [source], step)
        rows_match = any(length <= rows <= len(side.rows) for rows in (count, count * step))
    else:
        rows_match = any(
            length * each <= len(predicted.predictions) and _needed(predicted) <= len(side.rows) * each
            for each in (1, step)
        )
    if rows_match:
        return side
    blocks = joins.by_own_source(side) or _between_blank_lines(side)
    blocks_match = len(blocks.rows) == count if source else _holds(predicted, len(blocks.rows) * step)
    return blocks if blocks_match else side


def _between_blank_lines(side: TextRows) -> TextRows:
    runs = itertools.groupby(zip(side.rows, side.lines, strict=True), key=lambda entry: bool(entry[0]))
    blocks = [list(entries) for filled, entries in runs if filled]
    texts = [tuple(text for row, _ in entries for text in row) for entries in blocks]
    return TextRows(side.origin, texts, [entries[0][1] for entries in blocks])


def _needed(predicted: PredictionRows) -> int:
    """The rows that must be scored. Blank lines at the end of a plain file may be no items at all."""
    has_one_column = predicted.columns is not None and not (predicted.sources or any(predicted.columns))
    is_plain = predicted.origin.is_file and (predicted.joins == "adjacent" or has_one_column)
    return filled_length(predicted.predictions) if is_plain else len(predicted.predictions)


def _holds(predicted: PredictionRows, rows: int) -> bool:
    return _needed(predicted) <= rows <= len(predicted.predictions)


def _mismatch(predicted: PredictionRows, side: TextRows, length: int, step: int) -> InputError:
    given = len(predicted.predictions) if len(predicted.predictions) < length * step else _needed(predicted)
    unit = _UNITS[predicted.joins]
    longer = predicted.predictions if given > length else side.rows
    if abs(given - length) == 1 and is_usual(first := "".join(longer[0])):
        fix = f"If {first!r} is a header, remove it or name it with that file's column flag."
    elif length and given > length and given % length == 0 and given != length * step:
        fix = f"If each item has {given // length} predictions, pass --candidates {given // length}."
    elif step > 1:
        fix = f"With --candidates {step}, each item needs {step} lines; keep empty predictions as blank lines."
    elif given > length:
        fix = f"Each {unit} needs its own line there; keep a missing reference as a blank line."
    else:
        fix = "Each line needs one prediction; keep empty ones as blank lines."
    return InputError(f"{predicted.name} has {counted(given, unit)} but {side.name} has {length}. {fix}")
