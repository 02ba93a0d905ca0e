"""Parquet and Arrow files and Excel workbooks, through the engines that pandas uses: pyarrow and openpyxl."""

from __future__ import annotations

import contextlib
import itertools
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from paraeval.core.errors import InputError, ParaevalError, first_line, warn
from paraeval.core.store import Store, in_batches
from paraeval.readers.cells import arrow_cells
from paraeval.readers.columns import Lookup
from paraeval.readers.delimited import HEADER_WITHIN, CellRow, by_position, under_header
from paraeval.readers.tables import Origin, Record, Table
from paraeval.readers.text import InputFile

_ROWS_AT_ONCE = 500
_BUFFER_BYTES = 1 << 18
_ARROW_FILE = b"ARROW1\0\0"
_ARROW_STREAM = b"\xff\xff\xff\xff"
_KINDS = {"parquet": "a Parquet file", "arrow": "an Arrow file", "xlsx": "an .xlsx workbook"}


def binary_layout(file: InputFile) -> str | None:
    """One of "parquet", "arrow" and "xlsx", by the content, whatever the file is called."""
    if file.start.startswith(b"PAR1") and b"\0" in file.start:
        return "parquet"
    if file.start.startswith((_ARROW_FILE, _ARROW_STREAM)):
        return "arrow"
    if file.start.startswith(b"PK\x03\x04"):
        with file.open() as stream, contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(stream) as archive:
            return "xlsx" if "xl/workbook.xml" in archive.namelist() else None
    return None


def read_binary(file: InputFile, layout: str, lookup: Lookup) -> Table:
    try:
        with file.open() as stream:
            if layout == "xlsx":
                return _read_workbook(file.name, stream, lookup)
            schema, batches = _open_parquet(stream) if layout == "parquet" else _open_arrow(stream, file.start)
            return _read_columnar(file.name, schema, batches, lookup)
    except ParaevalError:
        raise
    except Exception as error:  # A damaged file can make either engine raise almost anything.
        raise InputError(
            f"Cannot read {file.name} as {_KINDS[layout]} ({first_line(error)}). Save or copy it again."
        ) from error


def arrow_rows(batches: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """The rows of Arrow batches, as values from which their types give the same columns back."""
    for batch in batches:
        names = batch.schema.names
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            columns = batch.slice(start, _ROWS_AT_ONCE).columns
            for cells in zip(*map(arrow_cells, columns), strict=True):
                yield dict(zip(names, cells, strict=True))


def _open_parquet(stream: IO[bytes]) -> tuple[Any, Iterable[Any]]:
    from pyarrow import parquet

    # Without a buffer, pyarrow reads a whole group of rows at once: a million, where pandas wrote the file.
    stored = parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    return stored.schema_arrow, stored.iter_batches(_ROWS_AT_ONCE, use_threads=False)


def _open_arrow(stream: IO[bytes], start: bytes) -> tuple[Any, Iterable[Any]]:
    from pyarrow import ipc

    if start.startswith(_ARROW_STREAM):
        reader = ipc.open_stream(stream)
        return reader.schema, reader
    reader = ipc.open_file(stream)
    return reader.schema, map(reader.get_batch, range(reader.num_record_batches))


def _read_columnar(name: str, schema: Any, batches: Iterable[Any], lookup: Lookup) -> Table:
    """pandas stores an index as a column, or only in the metadata if it is a range. One with a name is a column."""
    if repeated := [column for column in schema.names if schema.names.count(column) > 1]:
        raise InputError(f"{name} has two columns called {repeated[0]!r}. Rename one.")
    records = Store(in_batches(enumerate(arrow_rows(batches), 1)))
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    ranges = {each["name"]: range(each["start"], each["stop"], each["step"]) for each in indexes if type(each) is dict}
    # A table that was cut or joined after pandas wrote it keeps the metadata.
    ranges = {index: labels for index, labels in ranges.items() if len(labels) == len(records)}
    unnamed = [column for column in schema.names if column.startswith("__index_")]
    labels = Store(in_batches(row[unnamed[0]] for _, row in records)) if unnamed else ranges.get(None)
    named = {str(index): labels for index, labels in ranges.items() if index is not None}

    def with_named_index(number: int, row: dict[str, Any]) -> Record:
        own = {column: cell for column, cell in row.items() if column not in unnamed}
        return number, {index: labels[number - 1] for index, labels in named.items()} | own

    if named or unnamed:
        records = Store(in_batches(itertools.starmap(with_named_index, records)))
    types = {field.name: field.type for field in schema if field.name not in unnamed}
    return Table(Origin(name, "binary file", stored_index=labels), records, lookup.chosen, types=types)


def _read_workbook(name: str, stream: IO[bytes], lookup: Lookup) -> Table:
    """The first sheet whose header has the most known names."""
    from paraeval.readers.worksheets import read_sheets

    origin = Origin(name, "binary file")
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and extensions that it leaves out.
        sheets = read_sheets(name, stream)
    if not sheets:
        return Table(origin, [], lookup.chosen)
    known = {title: _known_names(rows[_header_row(rows, lookup)], lookup) for title, rows in sheets.items()}
    best = [title for title, count in known.items() if count == max(known.values())]
    if len(best) > 1:
        warn(f"{name} has the sheets {', '.join(best)}. Only {best[0]} is read; save another as a file of its own.")
    rows = sheets[best[0]]
    if lookup.lacks_header(rows[0][1]):
        return Table(origin, by_position(origin, iter(rows), lookup), lookup.chosen)
    return Table(origin, under_header(origin, itertools.islice(rows, _header_row(rows, lookup), None)), lookup.chosen)


def _known_names(row: CellRow, lookup: Lookup) -> int:
    return sum(map(lookup.knows, filter(None, row[1])))


def _header_row(rows: Sequence[CellRow], lookup: Lookup) -> int:
    """The first of the top rows that has the most known names. A title may stand above."""
    filled = (number for number, (_, cells) in enumerate(rows) if any(cells))
    return max(itertools.islice(filled, HEADER_WITHIN), key=lambda number: _known_names(rows[number], lookup))
