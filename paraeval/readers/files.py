"""Opens a run's files in whatever layout each has, and reads each once however many systems use it."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from paraeval.core.corpus import clean_each
from paraeval.core.errors import InputError
from paraeval.core.spools import spooled
from paraeval.readers import binary, decoders, layouts, tables
from paraeval.readers.cells import read_spelled
from paraeval.readers.columns import Lookup
from paraeval.readers.decoding import opened
from paraeval.readers.delimited import read_delimited
from paraeval.readers.json_records import as_row, read_json
from paraeval.readers.origin import Origin
from paraeval.readers.sheet import Sheet, Side
from paraeval.readers.table_sheets import as_sheet, as_side
from paraeval.readers.tables import Table
from paraeval.readers.text import lines_with_cr, refuse_markup, shown, suffix, uncompressed, without_cr

Columns = Mapping[str, str | int | None]
"""For a role such as "source", the name, position or JSON path of its column."""


class Files:
    def __init__(self, encoding: str | None = None, columns: Columns | None = None) -> None:
        self.columns = {role: str(column) for role, column in (columns or {}).items() if column not in (None, "")}
        self._encoding = encoding
        self._contents: dict[str, Sequence[str] | binary.Stored] = {}
        self._lines: dict[str, Sequence[str]] = {}

    def lines(self, path: str) -> Sequence[str]:
        if path not in self._lines:
            lines = self._lines_with_cr(path)
            self._lines[path] = spooled(map(without_cr, lines)) if any("\r" in line for line in lines) else lines
        return self._lines[path]

    def _lines_with_cr(self, path: str) -> Sequence[str]:
        content = self._content(path)
        if isinstance(content, binary.Stored):
            raise InputError(f"{shown(path)} is a table in {content.layout} format. Give plain text here.")
        return content

    def layout(self, path: str, role: str = "prediction") -> str:
        """One of `tables.FORMATS`, "arrow", "lists", "fairseq", "moses" or "text". The file must hold `role`."""
        content = self._content(path)
        if isinstance(content, binary.Stored):
            return content.layout
        lines = self.lines(path)
        refuse_markup(path, lines, "Give a table (CSV, TSV, JSONL, Parquet or .xlsx), or one text on each line.")
        return layouts.recognise(suffix(uncompressed(path)), lines, Lookup(role, self.columns))

    def is_table(self, path: str, role: str = "prediction") -> bool:
        return self.layout(path, role) in (*tables.FORMATS, "arrow", "lists")

    def table(self, path: str, role: str = "prediction", layout: str | None = None) -> Table:
        """The file as a table, even if it was not recognised as one."""
        layout = layout or self.layout(path, role)
        lookup = Lookup(role, self.columns)
        origin = Origin(shown(path))
        if layout in ("parquet", "arrow", "xlsx"):
            stored = self._content(path)
            if not isinstance(stored, binary.Stored):
                raise InputError(f"{origin} is text, not {layout}. Leave out --layout.")
            if stored.layout != layout:
                raise InputError(f"{origin} is {stored.layout}, not {layout}. Leave out --layout.")
            return stored.table(lookup)
        if layout in ("json", "jsonl"):
            return read_json(origin, self.lines(path), layout, lookup)
        if layout == "lists":
            return _table_of_lists(origin, self.lines(path), lookup)
        endings = (line[len(without_cr(line)) :] + "\n" for line in self._lines_with_cr(path))
        return read_delimited(origin, self.lines(path), endings, "tsv" if layout == "tsv" else "csv", lookup)

    def sheet(
        self, path: str, layout: str | None = None, *, outside: Collection[str] = (), pool_systems: bool = False
    ) -> Sheet:
        """The file's predictions. `outside` names the roles that other files fill."""
        origin = Origin(shown(path))
        is_guessed = layout is None
        layout = layout or self.layout(path)
        if not self._content(path):
            raise InputError(f"{origin} is empty. Give one prediction on each line.")
        if layout == "fairseq":
            return decoders.read_fairseq(origin, self.lines(path))
        if layout == "moses":
            return decoders.read_moses(origin, self.lines(path))
        if layout == "text":
            if is_guessed:
                layouts.refuse_table_as_text(origin, self.lines(path), "prediction")
            texts = spooled(zip(self._texts(path)))
            return Sheet(origin, texts, range(1, len(texts) + 1), "adjacent")
        return as_sheet(self.table(path, layout=layout), outside, pool_systems=pool_systems)

    def side(self, path: str, role: str) -> Side:
        """The file's texts for the role "source" or "reference"."""
        if self.is_table(path, role):
            return as_side(self.table(path, role), role)
        layouts.refuse_table_as_text(Origin(shown(path)), self.lines(path), role)
        rows = spooled((text,) if text else () for text in self._texts(path))
        return Side(Origin(shown(path)), rows, range(1, len(rows) + 1))

    def _texts(self, path: str) -> Iterator[str]:
        return clean_each(self.lines(path), lambda number: Origin(shown(path)).at(number + 1))

    def _content(self, path: str) -> Sequence[str] | binary.Stored:
        """The lines of a text file, or the rows of a Parquet file or a workbook."""
        if path not in self._contents:
            name = shown(path)
            with opened(path, name) as file:
                self._contents[path] = binary.read(name, file) or spooled(lines_with_cr(file, name, self._encoding))
        return self._contents[path]


def _table_of_lists(origin: Origin, lines: Sequence[str], lookup: Lookup) -> Table:
    """Each line is a row, but a file that is one list has a row for each entry, as in JSON."""
    values = read_spelled(lines, plural=False)
    rows: Iterable[tuple[int, Any]] = enumerate(values, 1)
    filled = ((line, value) for line, value in enumerate(values, 1) if isinstance(value, list))
    if len(first_two := list(itertools.islice(filled, 2))) == 1:
        ((line, entries),) = first_two
        rows = [(line, entry) for entry in entries]
    return Table(origin, spooled((line, as_row(value, lookup)) for line, value in rows), lookup.chosen)
