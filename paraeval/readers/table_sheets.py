"""A table's rows as predictions, or as the sources or references of another file's predictions."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from paraeval.core.errors import InputError, warn
from paraeval.core.spools import spooled
from paraeval.readers.columns import CHAT_NAMES, Lookup, fold
from paraeval.readers.sheet import Sheet, Side
from paraeval.readers.tables import Table
from paraeval.text.languages import is_plainly_english, named_language

_SENTENCE = re.compile(r"\S+(?:\s+\S+){3}|.*\w\w[.!?:]$|.*[\u3002\n]")
_ID_COLUMN = re.compile(r"(?:.*[_ -])?idx?|[qsu]id|[gu]uid|key")
_WHOLE_FLOAT = re.compile(r"^(\d+)\.0$")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DEEPEST_CELL = 100
_SHARE_OF_LANGUAGES = 0.8
_CHECKED_TEXTS = 200


def as_sheet(table: Table, outside: Collection[str] = (), *, pool_systems: bool = False) -> Sheet:
    """`outside` names the roles that other files fill, for which this table then needs no column."""
    predicted = table.find("prediction", required=True)
    predictions = table.texts(predicted, required=True)
    if len(predicted) > 1:  # Numbered columns: a blank cell is a candidate that this row lacks.
        predictions = spooled(tuple(filter(None, row)) for row in predictions)
    if not pool_systems:
        _refuse_mixed_systems(table)

    def has(role: str) -> bool:
        return role not in outside and bool(table.find(role, required=role in table.chosen))

    sources = table.single("source") if has("source") else None
    read = [*predicted, *(table.find("source") if sources else ())]
    predictions = spooled(row or ("",) for row in predictions)
    return Sheet(
        table.origin,
        predictions,
        table.lines,
        "anywhere",
        sources=sources,
        references=table.several("reference") if has("reference") else None,
        labels=_labels(table, "item"),
        columns=_other_cells(table, {column for column in read if fold(column) not in CHAT_NAMES}),
        groups=_labels(table, "group"),
        keys=_keys(table, sources or _sources_if_any(table)) if outside else {},
        langs=languages(table, sources or (row[0] for row in predictions)),
    )


def as_side(table: Table, role: str) -> Side:
    """`role` is "source" or "reference"."""
    table.find(role, required=True)
    if role == "source":
        sources: Sequence[str] | None = table.single(role)
        rows: Sequence[tuple[str, ...]] = spooled((text,) if text else () for text in sources or ())
    else:
        # The flag may be meant for another table: a name that this one lacks, or a position in one with no header.
        misplaced = Lookup("source", table.chosen).by_position and not Lookup(role, table.chosen).by_position
        if "source" in table.chosen and (misplaced or not table.find("source")):
            table = replace(table, chosen={other: flag for other, flag in table.chosen.items() if other != "source"})
        sources = _sources_if_any(table, unlike=role)
        rows = table.several(role)
    columns = spooled(cells for _, cells in table.records)
    langs = languages(table, map(" ".join, rows))
    return Side(table.origin, rows, table.lines, _keys(table, sources), _labels(table, "group"), columns, langs)


def languages(table: Table, texts: Iterable[str]) -> Sequence[str | None] | None:
    """The code of each row's language, if a column called `lang` or `language` says what `texts` are written in.

    Such a column may instead hold programming languages, or the pivot through which English was translated.
    """
    columns = [*table.named("lang"), *table.named("language")]
    if not columns:
        return None
    names = table.labels(columns[0])
    codes = spooled(map(named_language, names))
    if sum(map(bool, codes)) <= _SHARE_OF_LANGUAGES * sum(map(bool, names)):
        return None
    not_english = (text for code, text in zip(codes, texts, strict=True) if code not in ("en", None))
    return None if is_plainly_english(list(itertools.islice(not_english, _CHECKED_TEXTS))) else codes


def _labels(table: Table, role: str) -> Sequence[str] | None:
    found = table.find(role)
    return spooled(map(_writable, table.labels(found[0]))) if found else None


def _sources_if_any(table: Table, unlike: str = "prediction") -> Sequence[str] | None:
    """Sources that serve only to match rows, so a column that cannot be read is no error."""
    with contextlib.suppress(InputError):
        if table.find("source") != table.find(unlike) or table.single("source") != table.single(unlike):
            return table.single("source")
    return None


def _keys(table: Table, sources: Sequence[str] | None) -> dict[str, Sequence[str]]:
    ids = {fold(column): _ids(table, column) for column in table.columns if _ID_COLUMN.fullmatch(fold(column))}
    for level in getattr(table.index, "names", ()):
        if _ID_COLUMN.fullmatch(name := fold(str(level))):
            ids.setdefault(name, list(map(str, table.index.get_level_values(level))))
    return {"source": sources, **ids} if sources else {**ids}


def _ids(table: Table, column: str) -> Sequence[str]:
    """pandas turns whole numbers into floats once it has seen a blank."""
    return spooled(_WHOLE_FLOAT.sub(r"\1", label) for label in table.labels(column))


def _other_cells(table: Table, used: Collection[str]) -> Sequence[Mapping[str, Any]]:
    """The cells that results carry along. They must be fit to write in any format."""
    rows = spooled({column: cell for column, cell in cells.items() if column not in used} for _, cells in table.records)
    if table.delimiter or table.origin.kind == "binary file":  # These formats hold only valid text.
        return rows
    broken = {row for row, cells in enumerate(rows) if cells and _has_surrogate(cells, table, row)}
    if not broken:
        return rows
    warn(f"{table.place(min(broken))}: half of a surrogate pair is not text, and is kept as its \\u escape.")
    return spooled(_writable(cells) if row in broken else cells for row, cells in enumerate(rows))


def _has_surrogate(cells: Mapping[str, Any], table: Table, row: int) -> bool:
    """Whether any key or string holds half of a surrogate pair, as JSON that was cut inside an emoji does."""
    level = [*cells, *cells.values()]
    broken = False
    for _ in range(_DEEPEST_CELL):
        deeper: list[Any] = []
        for value in level:
            if isinstance(value, str):
                broken = broken or not (value.isascii() or _SURROGATE.search(value) is None)
            elif isinstance(value, dict):
                deeper += [*value, *value.values()]
            elif isinstance(value, list):
                deeper += value
        if not deeper:
            return broken
        level = deeper
    raise InputError(f"{table.place(row)}: nested over the limit of {_DEEPEST_CELL} levels. Give flatter rows.")


def _writable(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_writable(key): _writable(cell) for key, cell in value.items()}
    return list(map(_writable, value)) if isinstance(value, list) else value


def _refuse_mixed_systems(table: Table) -> None:
    """A `system` column names systems, unless it holds sentences: those are a chat model's system prompts."""
    for column in table.named("system"):
        names = table.labels(column)
        second = next((row for row, name in enumerate(names) if name != names[0]), None)
        if second is None or column in table.find("group"):
            continue
        fix = f"Pass --group-by {column} to score each apart, or rename the column if it does not name systems."
        if not any(map(_SENTENCE.match, set(names))):
            raise InputError(f"{table.place(second)}: a second system starts here. {fix}")
        warn(f"{table.name}: {column!r} is taken for system prompts, so its rows are scored together. {fix}")
