"""Rows of data as JSON Lines, CSV, TSV, Parquet or an Excel workbook."""

from __future__ import annotations

import contextlib
import csv
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from paraeval.core.errors import InputError, warn
from paraeval.core.spools import spooled
from paraeval.core.storage import replacing
from paraeval.output import binary, escaping
from paraeval.output.cells import as_json, flat, present
from paraeval.readers.text import suffix
from paraeval.results.segments import Row

TEXT_FORMATS = ("jsonl", "csv", "tsv")
BINARY_FORMATS = ("parquet", "xlsx")
FORMATS = (*TEXT_FORMATS, *BINARY_FORMATS)

# Programs open a file with one of these suffixes as something that JSON Lines is not.
_FOREIGN = {"arrow", "bz2", "feather", "h5", "html", "npy", "ods", "pickle", "pkl", "pq", "xls", "xml", "xz", "zip"}
_WITH_GZIP_HEADER = 31
_LIKE_OLD_GUARD = re.compile(r"'+[=+\-@\t\r]")
_BREAKS_LINES = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def format_of(path: str, formats: Sequence[str] = FORMATS) -> str:
    """The format that a file's suffix names. Standard output takes the first of `formats`."""
    if path == "-":
        return formats[0]
    named = suffix(path)
    if named not in formats or (_is_compressed(path) and named not in TEXT_FORMATS):
        raise _unknown_format(path, formats)
    return named


def names_format(path: str) -> bool:
    return suffix(path) in FORMATS


def choose_format(path: str, asked: str | None) -> str:
    """For a command that has `--format` for its rows, and writes JSON Lines where nothing names a format."""
    named = suffix(path)
    if asked in BINARY_FORMATS and path == "-":
        raise InputError(f"Standard output takes text, not {asked}. Name a file, such as rows.{asked}.")
    if asked and named in BINARY_FORMATS and asked != named:
        raise InputError(f"--format {asked} does not go with the name {path}. Leave --format out, or rename the file.")
    if asked:
        return asked
    if named in FORMATS:
        return format_of(path)
    if named in _FOREIGN:
        raise _unknown_format(path, FORMATS)
    if named not in ("", "ndjson"):
        warn(f"{path} is written as JSON Lines. For another format, end its name in one of {_suffixes(FORMATS)}.")
    return "jsonl"


def write_rows(rows: Iterable[Row], columns: Sequence[str], path: str, format: str | None = None) -> None:
    """Write a file whole or not at all, in `format` or else that of its suffix. A text format may end in `.gz`."""
    with staged_rows(rows, columns, path, format or format_of(path)):
        pass


@contextlib.contextmanager
def staged_rows(rows: Iterable[Row], columns: Sequence[str], path: str, format: str) -> Iterator[None]:
    """Write a scratch file, which takes the place of `path` only if the block succeeds."""
    with replacing(path) as scratch:
        with scratch.open("wb") as file:
            if format in BINARY_FORMATS:
                cells = spooled([row.get(column) for column in columns] for row in map(present, rows))
                write = binary.write_parquet if format == "parquet" else binary.write_workbook
                write(cells, columns, file)
            else:
                lines = (line.encode(errors="backslashreplace") for line in render_rows(rows, columns, format))
                file.writelines(_gzipped(lines) if _is_compressed(path) else lines)
        yield


def _gzipped(parts: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(zlib.Z_BEST_COMPRESSION, wbits=_WITH_GZIP_HEADER)
    yield from map(compressor.compress, parts)
    yield compressor.flush()


def render_rows(rows: Iterable[Row], columns: Sequence[str], format: str) -> Iterator[str]:
    """The lines of one of the text formats."""
    rows = map(present, rows)
    if format == "jsonl":
        return map(_json_line, rows)
    return _delimited(rows, columns, "," if format == "csv" else "\t")


def _json_line(row: Row) -> str:
    return _BREAKS_LINES.sub(lambda match: f"\\u{ord(match[0]):04x}", as_json(row)) + "\n"


def _delimited(rows: Iterable[Row], columns: Sequence[str], delimiter: str) -> Iterator[str]:
    table = spooled([escaping.cell(flat(row.get(column))) for column in columns] for row in rows)
    # Files of paraeval 0.1 guard with an apostrophe. Names in quotes tell our reader that here it belongs to the text.
    has_apostrophe = any(isinstance(cell, str) and _LIKE_OLD_GUARD.match(cell) for cells in table for cell in cells)
    yield from _lines([map(escaping.cell, columns)], delimiter, quote_all=has_apostrophe)
    yield from _lines(table, delimiter)


def _lines(table: Iterable[Iterable[object]], delimiter: str, *, quote_all: bool = False) -> Iterator[str]:
    buffer = io.StringIO()
    quoting: Literal[0, 1] = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    # With CRLF as the terminator, the writer quotes a cell that holds either character.
    writer = csv.writer(buffer, delimiter=delimiter, lineterminator="\r\n", quoting=quoting)
    for cells in table:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(cells)
        yield buffer.getvalue().removesuffix("\r\n") + "\n"


def _is_compressed(path: str) -> bool:
    return path.lower().endswith(".gz")


def _suffixes(formats: Sequence[str]) -> str:
    return ", ".join(f".{format}" for format in formats)


def _unknown_format(path: str, formats: Sequence[str]) -> InputError:
    return InputError(f"Cannot tell the format of {path}. End its name in one of {_suffixes(formats)}.")
