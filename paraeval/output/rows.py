"""Rows of data as JSON Lines, CSV, TSV, Parquet or an Excel workbook. A cell may hold anything that was read."""

from __future__ import annotations

import collections
import contextlib
import csv
import datetime
import functools
import gzip
import io
import itertools
import json
import math
import re
import types
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, Literal

from paraeval.core.errors import InputError, warn
from paraeval.core.storage import writing_together
from paraeval.core.store import Store, in_batches
from paraeval.output import escaping
from paraeval.readers.cells import ShownCell, arrow_array, is_missing, unshown
from paraeval.readers.text import suffix
from paraeval.results.segments import Row, RowTable

TEXT_FORMATS = ("jsonl", "csv", "tsv")
BINARY_FORMATS = ("parquet", "xlsx")
FORMATS = (*TEXT_FORMATS, *BINARY_FORMATS)

# Programs open a file with one of these suffixes as something that JSON Lines is not.
_FOREIGN = {
    "arrow",
    "bz2",
    "feather",
    "h5",
    "html",
    "npy",
    "ods",
    "pickle",
    "pkl",
    "pq",
    "xls",
    "xml",
    "xz",
    "zip",
    "zst",
}
_PLAIN_TYPES = frozenset({str, int, float, bool, type(None)})
_LIKE_OLD_GUARD = re.compile(r"'+[=+\-@\t\r]")
_BREAKS_LINES = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_ROW_GROUP_BYTES = 8 << 20
_MOST_SHEET_ROWS = 1_048_575
_MOST_CELL_CHARACTERS = 32_767
_EXACT_IN_EXCEL = 10**15
_FIRST_MONTH_IN_EXCEL = (1900, 3)  # Spreadsheets disagree on earlier days, since Excel counts a 29 February 1900.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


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
    """Write a file whole or not at all, in `format` or else that of its suffix."""
    with writing_together(
        {path: functools.partial(write_table, RowTable(columns, rows), path, format or format_of(path))}
    ):
        pass


def write_table(table: RowTable, path: str, format: str, file: IO[bytes]) -> None:
    """Write what belongs at `path` into `file`. The name of a text format may end in `.gz`."""
    if format == "parquet":
        _write_parquet(table, file)
    elif format == "xlsx":
        _write_workbook(table, file)
    else:
        lines = (line.encode(errors="backslashreplace") for line in render_rows(table.rows, table.columns, format))
        with (
            gzip.GzipFile("", "wb", fileobj=file, mtime=0)
            if _is_compressed(path)
            else contextlib.nullcontext(file) as to
        ):
            to.writelines(lines)


def render_rows(rows: Iterable[Row], columns: Sequence[str], format: str) -> Iterator[str]:
    """The lines of one of the text formats."""
    if format == "jsonl":
        return map(_json_line, rows)
    return _delimited(rows, columns, "," if format == "csv" else "\t")


def _json_line(row: Row) -> str:
    if not _PLAIN_TYPES.issuperset(map(type, row.values())):
        row = {column: _json_cell(cell) for column, cell in row.items()}
    line = as_json(row)
    return (line if line.isascii() else _BREAKS_LINES.sub(lambda match: f"\\u{ord(match[0]):04x}", line)) + "\n"


def _json_cell(cell: object) -> object:
    """JSON has no dates, so those of a workbook stay as it shows them."""
    value = _present(cell)
    return cell if isinstance(cell, ShownCell) and not isinstance(value, int | float | None) else value


def _delimited(rows: Iterable[Row], columns: Sequence[str], delimiter: str) -> Iterator[str]:
    has_apostrophe = False

    def spelled(cell: Any) -> object:
        nonlocal has_apostrophe
        if not isinstance(cell, str):
            is_number = type(cell) in (int, float) and cell == cell
            return cell if is_number else _flat(_present(cell))
        if cell[:1].isalnum():
            return cell
        has_apostrophe |= bool(_LIKE_OLD_GUARD.match(cell))
        return escaping.cell(cell)

    body = Store(in_batches(_lines((map(spelled, map(row.get, columns)) for row in rows), delimiter)))
    # Files of paraeval 0.1 guard with an apostrophe. Names in quotes tell our reader that here it belongs to the text.
    yield from _lines([map(escaping.cell, columns)], delimiter, quote_all=has_apostrophe)
    yield from body


def _lines(table: Iterable[Iterable[object]], delimiter: str, *, quote_all: bool = False) -> Iterator[str]:
    quoting: Literal[0, 1] = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    # With CRLF as the terminator, the writer quotes a cell that holds either character.
    with_lf = types.SimpleNamespace(write=lambda line: line.removesuffix("\r\n") + "\n")
    return map(csv.writer(with_lf, delimiter=delimiter, lineterminator="\r\n", quoting=quoting).writerow, table)


def _is_compressed(path: str) -> bool:
    return path.lower().endswith(".gz")


def _suffixes(formats: Sequence[str]) -> str:
    return ", ".join(f".{format}" for format in formats)


def _unknown_format(path: str, formats: Sequence[str]) -> InputError:
    return InputError(f"Cannot tell the format of {path}. End its name in one of {_suffixes(formats)}.")


def _write_parquet(table: RowTable, file: IO[bytes]) -> None:
    """A column that came with a type keeps it. The type of any other is known only once all its cells are seen."""
    import pyarrow.parquet

    rows = Store(in_batches(table.rows))
    own_types = {int: pyarrow.int64(), float: pyarrow.float64()}
    given = {column: own_types.get(kind, kind) for column, kind in table.types.items()}
    found = {column: _common_type(rows, column) for column in table.columns if column not in given}

    def array(batch: Sequence[Row], column: str) -> Any:
        cells = [row.get(column) for row in batch]
        if column in given:
            return arrow_array(cells, given[column])
        if found[column] is None:
            return pyarrow.array([None if _present(cell) is None else _as_text(cell) for cell in cells], "string")
        return pyarrow.array(map(_present, cells), found[column], from_pandas=True)

    def converted(batch: Sequence[Row]) -> Any:
        return pyarrow.table([array(batch, column) for column in table.columns], list(map(_as_text, table.columns)))

    with pyarrow.parquet.ParquetWriter(file, converted([]).schema) as writer:
        group = []
        for batch in rows.batches():
            group.append(converted(batch))
            if sum(part.nbytes for part in group) >= _ROW_GROUP_BYTES:
                writer.write_table(pyarrow.concat_tables(group))
                group.clear()
        if group:
            writer.write_table(pyarrow.concat_tables(group))


def _common_type(rows: Store[Row], column: str) -> Any:
    """A Parquet column has one type. None stands for text, which a column becomes if it mixes numbers with words."""
    import pyarrow.parquet

    def tables(kind: Any) -> Iterator[Any]:
        for batch in rows.batches():
            yield pyarrow.table(
                {"cells": pyarrow.array([_present(row.get(column)) for row in batch], kind, from_pandas=True)}
            )

    try:
        schemas = [table.schema for table in tables(None)]
        common = pyarrow.unify_schemas(schemas, promote_options="permissive")
        kind = common.field("cells").type
        if any(schema != common for schema in schemas):
            collections.deque(tables(kind), maxlen=0)  # A whole number may be too large for a float.
        # Arrow has types that Parquet lacks, such as an empty object.
        pyarrow.parquet.write_table(common.empty_table(), io.BytesIO())
    except (pyarrow.ArrowException, ValueError, OverflowError):
        return None
    return None if pyarrow.types.is_null(kind) else kind


def _write_workbook(table: RowTable, file: IO[bytes]) -> None:
    import openpyxl

    # What does not fit is refused here, before openpyxl has a file open.
    all_cells = itertools.chain([table.columns], ([row.get(column) for column in table.columns] for row in table.rows))
    lines = Store(in_batches([_sheet_cell(cell, line) for cell in cells] for line, cells in enumerate(all_cells, 1)))
    if len(lines) > _MOST_SHEET_ROWS + 1:
        raise InputError(f"{len(lines) - 1} rows are over Excel's limit of {_MOST_SHEET_ROWS}. Write .parquet or .csv.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for values in lines:
        cells = [openpyxl.cell.WriteOnlyCell(sheet, unshown(value)) for value in values]
        for cell, value in zip(cells, values, strict=True):
            if isinstance(cell.value, str):  # openpyxl would make a formula of "=1+1".
                cell.data_type = "s"
            elif isinstance(value, ShownCell):
                cell.number_format = value.number_format
        sheet.append(cells)
    book.save(file)


def _sheet_cell(cell: object, line: int) -> object:
    """A cell that a workbook would change is written as text. One that came from a workbook goes back as it was."""
    if isinstance(cell, ShownCell):
        return cell
    cell = _present(cell)
    return cell if _is_native(cell) else _sheet_text(cell, line)


def _is_native(cell: object) -> bool:
    if isinstance(cell, int | float):
        return abs(cell) < _EXACT_IN_EXCEL
    if isinstance(cell, datetime.date):
        is_counted = (cell.year, cell.month) >= _FIRST_MONTH_IN_EXCEL
        is_too_fine = getattr(cell, "microsecond", 0) % 1000 or getattr(cell, "nanosecond", 0)
        return is_counted and not is_too_fine and not getattr(cell, "tzinfo", None)
    return cell is None


def _sheet_text(cell: object, line: int) -> str:
    """Control characters, and text that would pass for an escape, take the escape that Excel itself writes."""
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", _as_text(cell))
    length = len(text.encode("utf-16-le")) // 2  # Excel counts an emoji as two.
    if length > _MOST_CELL_CHARACTERS:
        raise InputError(
            f"Row {line} has a cell of {length} characters, over Excel's limit of {_MOST_CELL_CHARACTERS}. "
            "Write .parquet or .csv."
        )
    return text


def as_json(value: object) -> str:
    """An array becomes a list. NaN becomes null. A date, an infinity and whatever else JSON lacks become text."""
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(_finite(value))


def _present(cell: object) -> object:
    """None for the NaN and NaT that stand for missing cells in a frame, and the value behind a workbook's cell."""
    return None if is_missing(cell) else unshown(cell)


def _flat(cell: object) -> object:
    """A cell for a format that cannot nest: a list or an object is spelled in JSON."""
    is_nested = isinstance(cell, list | tuple | dict) or getattr(cell, "ndim", 0) > 0
    return as_json(cell) if is_nested else cell


def _as_text(cell: object) -> str:
    """Text that can be encoded: half of a surrogate pair is spelled as its escape."""
    return str(_flat(cell)).encode(errors="backslashreplace").decode()


def _for_json(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _finite(value: Any) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {key: _finite(cell) for key, cell in value.items()}
    return list(map(_finite, value)) if isinstance(value, list | tuple) else value


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_for_json)
