"""Recognises the layout of each file of a run, and reads it as predictions, sources or references."""

from __future__ import annotations

import itertools
import json
import os
import re
import urllib.parse
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from paraeval.core.corpus import clean_all
from paraeval.core.errors import InputError
from paraeval.core.store import Store, in_batches
from paraeval.readers.binary import binary_layout, read_binary
from paraeval.readers.cells import is_plain_text, parse_literal, read_spelled
from paraeval.readers.columns import Lookup, could_be_names, fold, is_usual
from paraeval.readers.delimited import bare_cells, find_header, read_delimited
from paraeval.readers.json_records import as_row, is_one_list, read_json
from paraeval.readers.rows import (
    FAIRSEQ_LINE,
    MOSES_LINE,
    PredictionRows,
    TextRows,
    as_rows,
    predictions_in,
    read_fairseq,
    read_moses,
    texts_in,
)
from paraeval.readers.tables import FORMATS, SHARD_SPAN, Origin, Table, join_shards
from paraeval.readers.text import (
    InputFile,
    is_sharded,
    refuse_markup,
    shards_of,
    shown,
    suffix,
    uncompressed,
)

Columns = Mapping[str, str | int | None]
"""For a role such as "source", the name, position or JSON path of its column."""
_BY_SUFFIX = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "json", "csv": "csv", "tsv": "tsv", "tab": "tsv"}
_LIST_OF_TEXTS = re.compile(r'\s*\[\s*(?:["\[]|$)')
_PARTITION = re.compile(r"([^/\\=]+)=([^/\\]*)[/\\]")
_MOST_LINES = 0.9
_LONGEST_MARKUP_LINE = 1 << 14


class Files:
    """Opens the files of one run. A path may be a folder or a glob, whose files are read as one."""

    def __init__(self, encoding: str | None = None, columns: Columns | None = None) -> None:
        self.columns = {role: str(column) for role, column in (columns or {}).items() if column not in (None, "")}
        self._encoding = encoding
        self._opened: dict[str, InputFile] = {}

    def lines(self, path: str) -> list[str]:
        return [line for _, line in self._numbered_lines(path)]

    def layout(self, path: str, role: str = "prediction") -> str:
        """One of `tables.FORMATS`, "arrow", "lists", "fairseq", "moses" or "text". The file must hold `role`."""
        return self._layout(self._first(path), role)

    def is_table(self, path: str, role: str = "prediction") -> bool:
        return self.layout(path, role) in (*FORMATS, "arrow", "lists")

    def table(self, path: str, role: str = "prediction", layout: str | None = None) -> Table:
        """The file as a table, even if it was not recognised as one."""
        tables = (self._table(file, role, layout) for file in self._shards(path))
        if is_sharded(path):
            table = join_shards(path, (_with_partitions(shard, path) for shard in tables))
        else:
            (table,) = tables
        if not table.records:
            raise InputError(f"{table.origin} has no rows. Give a header and at least one row.")
        return table

    def sheet(
        self, path: str, layout: str | None = None, *, outside: Collection[str] = (), pool_systems: bool = False
    ) -> PredictionRows:
        """The file's predictions. `outside` names the roles that other files fill."""
        first = self._first(path)
        found = layout or self._layout(first, "prediction")
        if not binary_layout(first) and not first.head:
            raise InputError(f"{shown(path)} is empty. Give one prediction on each line.")
        if found == "fairseq":
            return read_fairseq(_origin(path), self._numbered_lines(path))
        if found == "moses":
            return read_moses(_origin(path), self._numbered_lines(path))
        if found != "text":
            return predictions_in(self.table(path, layout=layout), outside, pool_systems=pool_systems)
        if layout is None:
            _refuse_table_as_text(first, "prediction")
        numbers: Store[int] = Store()
        texts = Store(list(zip(batch)) for batch in self._texts(path, numbers))
        return PredictionRows(_origin(path), texts, numbers, "adjacent")

    def side(self, path: str, role: str) -> TextRows:
        """The file's texts for the role "source" or "reference"."""
        if self.is_table(path, role):
            return texts_in(self.table(path, role), role)
        _refuse_table_as_text(self._first(path), role)
        numbers: Store[int] = Store()
        return TextRows(_origin(path), as_rows(self._texts(path, numbers)), numbers)

    def _shards(self, path: str) -> Iterator[InputFile]:
        """A single file stays open, since a pipe cannot be opened twice. Shards may be too many for that."""
        if is_sharded(path):
            return (InputFile(shard, self._encoding) for shard in shards_of(path))
        if path not in self._opened:
            self._opened[path] = InputFile(path, self._encoding)
        return iter([self._opened[path]])

    def _first(self, path: str) -> InputFile:
        """The first shard that is not empty, if there is one."""
        return next((file for file in self._shards(path) if file.start), None) or next(self._shards(path))

    def _layout(self, file: InputFile, role: str) -> str:
        if layout := binary_layout(file):
            return layout
        fix = "Give a table (CSV, TSV, JSONL, Parquet or .xlsx), or one text on each line."
        refuse_markup(file.path, file.pieces(_LONGEST_MARKUP_LINE), fix)
        return _recognise(file, Lookup(role, self.columns))

    def _table(self, file: InputFile, role: str, layout: str | None) -> Table:
        layout = layout or self._layout(file, role)
        lookup = Lookup(role, self.columns)
        stored = binary_layout(file)
        if stored or layout in ("parquet", "arrow", "xlsx"):
            if stored != layout:
                raise InputError(f"{file.name} is {stored or 'text'}, not {layout}. Leave out --layout.")
            return read_binary(file, layout, lookup)
        if layout in ("json", "jsonl"):
            return read_json(file, layout, lookup)
        if layout == "lists":
            return _table_of_lists(file, lookup)
        return read_delimited(file, "tsv" if layout == "tsv" else "csv", lookup)

    def _numbered_lines(self, path: str) -> Iterator[tuple[int, str]]:
        for shard, file in enumerate(self._shards(path)):
            if layout := binary_layout(file):
                raise InputError(f"{file.name} is a table in {layout} format. Give plain text here.")
            yield from enumerate(file.lines(), shard * SHARD_SPAN + 1)

    def _texts(self, path: str, numbers: Store[int]) -> Iterator[list[str]]:
        """Batches of cleaned lines. Their numbers are added to `numbers`."""
        origin = _origin(path)
        for batch in in_batches(self._numbered_lines(path)):
            of_batch, lines = zip(*batch, strict=True)
            numbers.add(list(of_batch))
            yield clean_all(lines, lambda row: origin.at(of_batch[row]))  # noqa: B023 - It is called at once.


def _origin(path: str) -> Origin:
    return Origin(shown(path), shards=list(map(Origin, shards_of(path))) if is_sharded(path) else ())


def _with_partitions(shard: Table, path: str) -> Table:
    """Spark, pandas and pyarrow move a column that they partition by into the names of folders, such as `label=a/`."""
    found = _PARTITION.findall(os.path.relpath(shard.name, path) if os.path.isdir(path) else shard.name)
    if not found:
        return shard
    moved = {column: urllib.parse.unquote(cell) for column, cell in found}
    return replace(shard, records=shard.collect(lambda batch: [(line, moved | cells) for line, cells in batch]))


def _table_of_lists(file: InputFile, lookup: Lookup) -> Table:
    """Each line is a row, but a file that is one list has a row for each entry, as in JSON."""
    values = Store(in_batches(enumerate(map(read_spelled, file.lines()), 1)))
    rows: Iterable[tuple[int, Any]] = values
    filled = ((line, value) for line, value in values if isinstance(value, list))
    if len(first_two := list(itertools.islice(filled, 2))) == 1:
        ((line, entries),) = first_two
        rows = [(line, entry) for entry in entries]
    records = Store(in_batches((line, as_row(value, lookup)) for line, value in rows))
    return Table(Origin(file.name), records, lookup.chosen)


def _recognise(file: InputFile, lookup: Lookup) -> str:
    """The layout of a text file, by its name or else by its first lines."""
    if (named := suffix(uncompressed(file.path))) in _BY_SUFFIX:
        return _BY_SUFFIX[named]
    start = [line for line in file.head if line.strip()]
    if not start:
        return "text"
    if any(line[0] in "HD" and "\t" in line and FAIRSEQ_LINE.fullmatch(line) for line in start):
        return "fairseq"
    if MOSES_LINE.fullmatch(start[0]):
        return "moses"
    if _starts_with_an_object(start) or (_LIST_OF_TEXTS.match(start[0]) and is_one_list(file)):
        return "json"
    if not isinstance(parse_literal(start[0]), str) and not any(map(is_plain_text, file.lines())):
        return "lists"
    return _delimited_layout(start, lookup) or "text"


def _refuse_table_as_text(file: InputFile, role: str) -> None:
    """Lines that are plainly a table's would be scored with its header, ids or labels in them."""
    origin = Origin(file.name)
    filled = [(number, text) for number, line in enumerate(file.head, 1) if (text := line.strip())]
    if len(filled) < 2:
        return
    tabbed = [number for number, text in filled if "\t" in text]
    if len(tabbed) >= _MOST_LINES * len(filled):
        example = "2" if role == "source" else "2, or 1,2 for both"
        raise InputError(
            f"{origin.at(tabbed[0])}: the lines hold tabs, like the rows of a table. Name the {role}'s column by its "
            f"position, such as --{role}-column {example}. If the tabs belong to the texts, give them as JSONL."
        )
    (number, first), *below = filled
    if is_usual(first) and sum(not could_be_names([text]) for _, text in below) >= _MOST_LINES * len(below):
        raise InputError(
            f"{origin.at(number)}: {first!r} is a header, not a text. Remove it, or pass --{role}-column {first!r}."
        )


def _starts_with_an_object(lines: Sequence[str]) -> bool:
    if not lines[0].lstrip().startswith(("{", "[")):
        return False
    text = "\n".join(lines).lstrip().removeprefix("[").lstrip()
    try:
        first, _ = json.JSONDecoder(parse_int=str).raw_decode(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict)


def _delimited_layout(lines: Sequence[str], lookup: Lookup) -> str | None:
    """Sentences have commas, so it takes known names, a flag, or tabs under a header to make a table."""
    tabbed = all("\t" in line for line in lines[:2])
    if lookup.by_position and (tabbed or lookup.flag != "1"):
        return "tsv"
    header = find_header(lines[:1], "\t,;", lookup)
    if header is None:
        return None
    names = bare_cells(lines[0], header.delimiter)
    mostly_known = sum(map(lookup.knows, names)) > max(1, len(names) // 3)
    is_asked_for = bool(lookup.flag) and fold(lookup.flag) in map(fold, names)
    if mostly_known or is_asked_for or (tabbed and header.delimiter == "\t" and could_be_names(names)):
        return "tsv" if header.delimiter == "\t" else "csv"
    return None
