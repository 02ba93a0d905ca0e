"""JSON and JSON Lines as a table whose records know the line that they start on."""

from __future__ import annotations

import collections
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from paraeval.core.errors import InputError, first_line
from paraeval.core.store import Store, in_batches
from paraeval.readers import columns
from paraeval.readers.cells import is_chat
from paraeval.readers.columns import Lookup
from paraeval.readers.tables import Origin, Table
from paraeval.readers.text import LONGEST_PIECE, InputFile

_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"[\s,]*")
_LIST_END = re.compile(r"\]\s*\Z")
_DEEPEST_ROW = 100


def read_json(file: InputFile, layout: str, lookup: Lookup) -> Table:
    """Values one after another, a list of them, or one object that holds the rows or the columns."""
    origin = Origin(file.name)
    chosen = lookup.chosen
    in_list = _starts_one_list(file)
    remaining = _values(file, in_list=in_list)
    first_two = list(itertools.islice(remaining, 2))
    values: Iterable[tuple[int, Any]] = itertools.chain(first_two, remaining)
    line, only = first_two[0] if len(first_two) == 1 and not in_list else (0, None)
    if isinstance(only, dict) and (key := _key_of_rows(only, layout, lookup)) is not None:
        values = ((line, row) for row in only[key])
        chosen = {role: flag.removeprefix(f"{key}.") for role, flag in chosen.items()}
    elif isinstance(only, dict) and not _is_one_row(only, layout, lookup):
        values = ((line, row) for row in _rows_of(origin, only, lookup))
    return Table(origin, Store(in_batches((line, as_row(value, lookup)) for line, value in values)), chosen)


def is_one_list(file: InputFile) -> bool:
    if not _starts_one_list(file):
        return False
    try:
        collections.deque(_values(file, in_list=True), maxlen=0)
    except InputError as error:
        return not isinstance(error.__cause__, json.JSONDecodeError)
    return True


def as_row(value: Any, lookup: Lookup) -> dict[str, Any]:
    """A bare text or list fills the role that the file is opened for, unless a position picks from the list."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and lookup.by_position:
        return {f"column {position}": cell for position, cell in enumerate(value, 1)}
    return {"messages" if is_chat(value) and not lookup.flag else lookup.flag or lookup.role: value}


def _starts_one_list(file: InputFile) -> bool:
    """A list of rows may be too long for memory, so only its start is read. A chat is one row."""
    text = "\n".join(file.head).strip()
    if not text.startswith("["):
        return False
    try:
        first, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return True
    return end == len(text) and not is_chat(first)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row = dict(pairs)
    if len(row) < len(pairs):
        ((key, _),) = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key!r} twice")
    return row


def _values(file: InputFile, *, in_list: bool) -> Iterator[tuple[int, Any]]:
    """The file's values, or with `in_list` the entries of its one list, each after the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)
    pieces = file.pieces(LONGEST_PIECE)
    between = _SEPARATOR if in_list else _SPACE
    text = _more(pieces, LONGEST_PIECE)
    if in_list:
        text = text.replace("[", " ", 1)
    line = 1
    is_last = False
    while not is_last:
        more = _more(pieces, max(LONGEST_PIECE, len(text)))  # A value that goes on is tried again with twice the text.
        is_last = not more
        text += more
        start = end = 0
        while gap := between.match(text, end):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            if (start == len(text) and not (in_list and is_last)) or (in_list and _LIST_END.match(text, start)):
                break
            try:
                value, end = decoder.raw_decode(text, start)
                if end - start > 2 * _DEEPEST_ROW and _is_too_deep(value):
                    raise RecursionError
            except (ValueError, RecursionError) as error:
                if not is_last and isinstance(error, json.JSONDecodeError) and "\n" not in text[error.pos :]:
                    break
                raise _unreadable(file.name, line, start, error) from error
            if end == len(text) and not is_last:  # A number may go on in the next piece.
                break
            yield line, value
        text = text[start:]


def _more(pieces: Iterator[str], characters: int) -> str:
    taken = []
    while characters > 0 and (piece := next(pieces, "")):
        taken.append(piece)
        characters -= len(piece)
    return "".join(taken)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST_ROW + 1):
        nested = [each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)]
        if not nested:
            return False
        level = list(itertools.chain.from_iterable(nested))
    return True


def _unreadable(name: str, line: int, start: int, error: Exception) -> InputError:
    """`line` and `start` are where the value begins."""
    if isinstance(error, json.JSONDecodeError):
        line += error.doc.count("\n", start, min(error.pos, len(error.doc.rstrip())))
        return InputError(f"{name}, line {line}: not valid JSON ({error.msg}). Repair that line.")
    if isinstance(error, RecursionError):
        return InputError(f"{name}, line {line}: nested over the limit of {_DEEPEST_ROW} levels. Give flatter rows.")
    return InputError(f"{name}, line {line}: {first_line(error)}. Repair that line.")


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
