"""JSON and JSON Lines as a table whose records know the line that they start on."""

from __future__ import annotations

import collections
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from paraeval.core.errors import InputError
from paraeval.core.spools import spooled
from paraeval.readers import columns
from paraeval.readers.cells import is_chat
from paraeval.readers.columns import Lookup
from paraeval.readers.origin import Origin
from paraeval.readers.tables import Table

_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"[\s,]*")
LINES_AT_ONCE = 100
_MOST_DIGITS = 640  # The lowest limit that Python can have on turning an integer into text.


def read_json(origin: Origin, lines: Sequence[str], layout: str, lookup: Lookup) -> Table:
    """Values one after another, a list of them, or one object that holds the rows or the columns."""
    chosen = lookup.chosen
    try:
        remaining = _values(lines, _SPACE)
        first_two = list(itertools.islice(remaining, 2))
        values: Iterable[tuple[int, Any]] = itertools.chain(first_two, remaining)
        line, only = first_two[0] if len(first_two) == 1 else (0, None)
        if isinstance(only, list) and not is_chat(only):
            text = "\n".join(lines)
            inside = text[: text.rindex("]")].replace("[", " ", 1)
            values = _values(inside.split("\n"), _SEPARATOR)
        elif isinstance(only, dict) and (key := _key_of_rows(only, layout, lookup)) is not None:
            values = [(line, row) for row in only[key]]
            chosen = {role: flag.removeprefix(f"{key}.") for role, flag in chosen.items()}
        elif isinstance(only, dict) and not _is_one_row(only, layout, lookup):
            values = [(line, row) for row in _rows_of(origin, only, lookup)]
        return Table(origin, spooled((line, as_row(value, lookup)) for line, value in values), chosen)
    except _UnreadableError as error:
        raise InputError(f"{origin.at(error.args[0])}: {error.args[1]}") from error


def is_one_value(lines: Sequence[str]) -> bool:
    try:
        return len(list(itertools.islice(_values(lines, _SPACE), 2))) == 1
    except _UnreadableError as error:
        return isinstance(error.__cause__, _RepeatedKeyError)


def as_row(value: Any, lookup: Lookup) -> dict[str, Any]:
    """A bare text or list fills the role that the file is opened for, unless a position picks from the list."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and lookup.by_position:
        return {f"column {position}": cell for position, cell in enumerate(value, 1)}
    return {"messages" if is_chat(value) and not lookup.flag else lookup.flag or lookup.role: value}


class _UnreadableError(Exception):
    """Text that is not JSON, or JSON that cannot be used. The arguments are the line and the problem."""


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row = dict(pairs)
    if len(row) < len(pairs):
        ((key, _),) = collections.Counter(key for key, _ in pairs).most_common(1)
        raise _RepeatedKeyError(f"an object has the key {key!r} twice. Give rows whose keys differ.")
    return row


def _integer(digits: str) -> int | str:
    """A number too large for Python to read or write stays the text that it is."""
    return int(digits) if len(digits) <= _MOST_DIGITS else digits


def _decimal(digits: str) -> float | str:
    return value if math.isfinite(value := float(digits)) else digits


def _values(lines: Sequence[str], between: re.Pattern[str]) -> Iterator[tuple[int, Any]]:
    """Each after its first line. Only a value's own lines are held in memory at once, or twice as many."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_int=_integer, parse_float=_decimal, parse_constant=lambda _: None
    )
    unread = iter(lines)
    lines_left = len(lines)
    text = ""
    line = 1
    while lines_left:
        more = list(itertools.islice(unread, max(LINES_AT_ONCE, text.count("\n"))))
        lines_left -= len(more)
        text += "\n".join(more) + ("\n" if lines_left else "")
        start = end = 0
        while gap := between.match(text, end):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            if start == len(text):
                break
            try:
                value, end = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                if lines_left and error.pos == len(text):  # The value goes on in the next lines.
                    break
                faulty_line = line + text.count("\n", start, error.pos)
                raise _UnreadableError(faulty_line, f"not valid JSON ({error.msg}). Repair that line.") from error
            except _RepeatedKeyError as error:
                raise _UnreadableError(line, str(error)) from error
            except RecursionError as error:
                raise _UnreadableError(line, "nested too deeply to read. Give flatter rows.") from error
            yield line, value
        text = text[start:]


def _key_of_rows(document: dict[str, Any], layout: str, lookup: Lookup) -> str | None:
    """The key under which an object wraps its rows, as `{"data": [...]}` and COCO's `annotations` do."""
    first_rows = {
        key: cell[0]
        for key, cell in document.items()
        if isinstance(cell, list) and cell and all(isinstance(row, dict) for row in cell) and not is_chat(cell)
    }
    head, *rest = columns.path_steps(lookup.flag)
    if head in first_rows and rest:  # A path: one line of JSON Lines is a row, and so is an object with a source.
        has_source = any(columns.is_usual_for("source", key) for key in document)
        return None if layout == "jsonl" or has_source or rest[0] not in first_rows[head] else head
    for fills in (lambda name: columns.fold(name) == columns.fold(head), lookup.knows):
        if len(keys := [key for key, row in first_rows.items() if any(map(fills, row))]) == 1:
            return keys[0]
    return next(iter(first_rows)) if len(first_rows) == 1 and not any(map(lookup.knows, document)) else None


def _is_one_row(document: dict[str, Any], layout: str, lookup: Lookup) -> bool:
    """A line of JSON Lines with lists of candidates and references is one item. With a list of sources it is not."""
    if any(map(is_chat, document.values())) or ("." in lookup.flag and lookup.flag not in document):
        return any(lookup.is_chosen(key) or key in columns.CHAT_NAMES for key in document)
    sources = [key for key in document if columns.is_usual_for("source", key) or key == lookup.chosen.get("source")]
    has_lists = any(isinstance(cell, list) for cell in document.values())
    return layout == "jsonl" and has_lists and not any(isinstance(document[key], list) for key in sources)


def _rows_of(origin: Origin, document: dict[str, Any], lookup: Lookup) -> list[Any]:
    """The rows of an object of columns, of an object of rows by id, or else the object as a single row."""
    cells = list(document.values())
    if cells and all(isinstance(cell, dict) for cell in cells):
        if all(key.isdigit() for cell in cells for key in cell):  # pandas' default layout
            return [{column: cell.get(row) for column, cell in document.items()} for row in cells[0]]
        return [{"id": key, **row} for key, row in document.items()]
    if cells and all(isinstance(cell, list) for cell in cells):
        entries = itertools.chain.from_iterable(cells)
        if not any(map(lookup.knows, document)) and all(isinstance(entry, dict) for entry in entries):
            raise InputError(
                f"{origin} holds a list of rows under each id, such as {next(iter(document))!r:.40}. "
                "Give the rows that you want in one list, or as JSONL."
            )
        return rows_of_columns(origin, document)
    return [document]


def rows_of_columns(origin: Origin, table: dict[Any, list[Any]]) -> list[dict[Any, Any]]:
    if len(set(map(len, table.values()))) > 1:
        sizes = ", ".join(f"{column} has {len(cells)}" for column, cells in table.items())
        raise InputError(f"{origin}: its lists differ in length ({sizes}). Give each one entry for every item.")
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
