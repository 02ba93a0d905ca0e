"""The texts to paraphrase, as a corpus with an item for each, which keeps their table's other columns and index."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError, warn
from paraeval.readers import frames
from paraeval.readers.diagnostics import diagnose
from paraeval.readers.files import Columns, Files
from paraeval.readers.sheet import filled_length
from paraeval.readers.tables import Table
from paraeval.readers.text import shown


def read_sources(data: Any, columns: Columns, encoding: str | None) -> Corpus:
    """From plain lines, a list, or a table with a source or a text column. Blank lines at the end of a file go."""
    files = Files(encoding, columns)
    role = "text" if "text" in files.columns and "source" not in files.columns else "source"
    if isinstance(data, str | os.PathLike):
        path = os.fspath(data)
        if files.is_table(path, role):
            texts, cells = _from_table(files.table(path, role), role)
        else:
            texts = ["".join(row) for row in files.side(path, "source").rows]
            cells = None
        return _corpus(shown(path), texts[: filled_length(texts)], cells)
    if frames.is_table(data):
        table = frames.read_table(data, columns=columns, bare=role)
        return _corpus("The input", *_from_table(table, role), index=table.index)
    return _corpus("The input", frames.read_texts(data), None, index=data.index if hasattr(data, "iloc") else None)


def texts_of(sources: Corpus) -> list[str]:
    return [item.source or "" for item in sources.items]


def _from_table(table: Table, role: str) -> tuple[list[str], list[dict[str, Any]] | None]:
    if role not in table.chosen and not table.find(role) and table.find("text"):
        role = "text"
    own = table.find(role, required=True)
    others = [{column: cell for column, cell in cells.items() if column not in own} for _, cells in table.records]
    return list(table.single(role)), others


def _corpus(name: str, texts: Sequence[str], cells: Sequence[Mapping[str, Any]] | None, index: Any = None) -> Corpus:
    if not any(texts):
        raise InputError(f"{name} has no text. Give one text on each line or row.")
    for note in diagnose(Corpus(name, [Item((), text) for text in texts]), None, ["sources"]):
        warn(f"{name}: {note}")
    return Corpus(name, [Item(("",), text) for text in texts], columns=cells, index=index)
