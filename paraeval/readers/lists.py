"""Python lists, arrays and pandas Series as predictions, sources or references."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from paraeval.core.corpus import clean_all, clean_rows
from paraeval.core.errors import InputError, counted
from paraeval.readers.cells import is_missing
from paraeval.readers.origin import Origin
from paraeval.readers.sheet import Sheet, Side


def is_list(value: Any) -> bool:
    if type(value) is list:
        return True
    unordered = isinstance(value, str | bytes | Mapping | Set) or hasattr(type(value), "columns")
    return isinstance(value, Iterable) and not unordered


def as_sheet(predictions: Any) -> Sheet:
    """Each entry is one item's prediction, or a list of its predictions."""
    origin = _origin("predictions", predictions)
    rows = _rows(origin, predictions)
    if not rows:
        raise InputError("The list has no predictions. Give at least one.")
    if () in rows:
        raise InputError(f'{origin.at(rows.index(()))} is an empty list. Write an empty prediction as "".')
    return Sheet(origin, rows, range(len(rows)), "never")


def as_side(values: Any, role: str) -> Side:
    """`role` is "source" or "reference"."""
    origin = _origin(f"{role}s", values)
    rows = _rows(origin, values)
    if role == "source":
        for number, row in enumerate(rows):
            if len(row) != 1:
                raise InputError(f"{origin.at(number)} is not one text. Give each item one source string.")
    return Side(origin, [row if all(row) else tuple(filter(None, row)) for row in rows], range(len(rows)))


def check_aligned(sheet: Sheet, sides: Sequence[Side]) -> None:
    """A list has exactly one entry for each row of predictions, and is matched by position."""
    count = len(sheet.predictions)
    for side in sides:
        if side.origin.kind != "list" or sheet.origin.is_file:
            continue
        if len(side.rows) != count:
            fix = f"{side.name}[i] belongs to predictions[i]; put an item's several predictions in one list."
            if side.name == "references" and side.rows and all(len(row) == count for row in side.rows):
                fix = "These look like sacrebleu's streams; pass list(zip(*references)), one entry for each item."
            raise InputError(
                f"There are {counted(count, 'item')} in predictions but {len(side.rows)} in {side.name}. {fix}"
            )


def _origin(name: str, values: Any) -> Origin:
    is_series = hasattr(type(values), "iloc")
    return Origin(name, "list", values.index if is_series else None)


def _rows(origin: Origin, values: Any) -> list[tuple[str, ...]]:
    if not is_list(values):
        raise InputError(f"{origin} must be a list with one entry for each item, not {type(values).__name__}.")
    entries = list(values)
    if all(isinstance(entry, str) for entry in entries):
        return list(zip(clean_all(entries, origin.at)))
    # A column has no other way to hold a blank cell, whereas None in a list of predictions is a slip.
    may_be_missing = origin.name == "references" or not isinstance(values, list | tuple)

    def text(number: int, value: Any) -> str:
        if isinstance(value, str):
            return value
        if may_be_missing and is_missing(value):
            return ""
        raise InputError(f"{origin.at(number)} holds {value!r:.40}, which is not text. Give strings.")

    rows = [
        [text(number, value) for value in (entry if is_list(entry) else [entry])]
        for number, entry in enumerate(entries)
    ]
    return list(clean_rows(rows, origin.at))
