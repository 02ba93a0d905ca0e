"""Parquet and Arrow files and Excel workbooks, through the engines that pandas uses: pyarrow and openpyxl."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

from paraeval.core.errors import InputError, ParaevalError, first_line, warn
from paraeval.core.spools import spooled
from paraeval.readers import grids
from paraeval.readers.columns import Lookup
from paraeval.readers.decoding import CHUNK_BYTES, chunks, starts_with
from paraeval.readers.origin import Origin, Record
from paraeval.readers.tables import Table

_ROWS_AT_ONCE = 500
_ARROW_FILE = b"ARROW1\0\0"
_ARROW_STREAM = b"\xff\xff\xff\xff"


@dataclass(frozen=True)
class Columnar:
    """A Parquet or Arrow file."""

    origin: Origin
    records: Sequence[Record]
    layout: str

    def table(self, lookup: Lookup) -> Table:
        return Table(self.origin, self.records, lookup.chosen)


@dataclass(frozen=True)
class Workbook:
    origin: Origin
    sheets: Mapping[str, Sequence[grids.Row]]
    layout = "xlsx"

    def table(self, lookup: Lookup) -> Table:
        """The first sheet whose header has the most known names. Every cell is text, as in a CSV file."""
        known = {title: _known_names(rows[_header_row(rows, lookup)], lookup) for title, rows in self.sheets.items()}
        best = [title for title, count in known.items() if count == max(known.values())]
        if len(best) > 1:
            warn(
                f"{self.origin} has the sheets {', '.join(best)}. Only {best[0]} is read; "
                "save another as a file of its own."
            )
        return Table(self.origin, _records(self.origin, self.sheets[best[0]], lookup) if best else [], lookup.chosen)


Stored = Columnar | Workbook


def read(name: str, file: IO[bytes]) -> Stored | None:
    """None if it is none of these, by its content, whatever the file is called."""
    if starts_with(file, b"PAR1") and any(b"\0" in chunk for chunk in chunks(file)):
        with _reading(name, "a Parquet file", "pyarrow"):
            from pyarrow import parquet

            # Without a buffer, pyarrow reads a whole group of rows at once: a million, where pandas wrote the file.
            stored = parquet.ParquetFile(file, buffer_size=CHUNK_BYTES, pre_buffer=False)
            return _columnar(
                name, "parquet", stored.schema_arrow, stored.iter_batches(_ROWS_AT_ONCE, use_threads=False)
            )
    if starts_with(file, _ARROW_FILE) or starts_with(file, _ARROW_STREAM):
        with _reading(name, "an Arrow file", "pyarrow"):
            from pyarrow import ipc

            file.seek(len(_ARROW_FILE) if starts_with(file, _ARROW_FILE) else 0)  # A file wraps a stream.
            stream = ipc.open_stream(file)
            return _columnar(name, "arrow", stream.schema, stream)
    if starts_with(file, b"PK\x03\x04") and b"xl/workbook.xml" in (data := file.read()):
        with _reading(name, "an .xlsx workbook", "openpyxl"):
            from paraeval.readers.worksheets import read_sheets

            return Workbook(Origin(name, "binary file"), read_sheets(name, data))
    return None


def _columnar(name: str, layout: str, schema: Any, batches: Iterable[Any]) -> Columnar:
    """pandas stores an index as a column, or only in the metadata if it is a range. One with a name is a column."""
    rows = spooled(row for batch in batches for row in batch.to_pylist())
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    ranges = {each["name"]: range(each["start"], each["stop"], each["step"]) for each in indexes if type(each) is dict}
    # A table that was cut or joined after pandas wrote it keeps the metadata.
    ranges = {index: labels for index, labels in ranges.items() if len(labels) == len(rows)}
    unnamed = [column for column in schema.names if column.startswith("__index_")]
    labels = spooled(row[unnamed[0]] for row in rows) if unnamed else ranges.get(None)
    named = {str(index): labels for index, labels in ranges.items() if index is not None}

    def record(number: int, row: dict[str, Any]) -> Record:
        own = {column: cell for column, cell in row.items() if column not in unnamed}
        return number + 1, {index: labels[number] for index, labels in named.items()} | own

    origin = Origin(name, "binary file", stored_index=labels)
    return Columnar(origin, spooled(itertools.starmap(record, enumerate(rows))), layout)


@contextlib.contextmanager
def _reading(name: str, kind: str, engine: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles and extensions that it leaves out.
            yield
    except ParaevalError:
        raise
    except ImportError as error:
        raise InputError(f"{name} is {kind}, which needs {engine}. Run `pip install {engine}`.") from error
    except Exception as error:  # A damaged file can make either engine raise almost anything.
        raise InputError(f"Cannot read {name} as {kind} ({first_line(error)}). Save or copy it again.") from error


def _known_names(row: grids.Row, lookup: Lookup) -> int:
    return sum(map(lookup.knows, filter(None, row[1])))


def _header_row(rows: Sequence[grids.Row], lookup: Lookup) -> int:
    """The first of the top rows that has the most known names. A title may stand above."""
    filled = (number for number, (_, cells) in enumerate(rows) if any(cells))
    return max(itertools.islice(filled, grids.HEADER_WITHIN), key=lambda number: _known_names(rows[number], lookup))


def _records(origin: Origin, rows: Sequence[grids.Row], lookup: Lookup) -> Sequence[Record]:
    if lookup.lacks_header(rows[0][1]):
        return grids.by_position(origin, rows, lookup)
    header = _header_row(rows, lookup)
    return grids.under_header(origin, rows[header], rows[header + 1 :])
