"""Rows as Parquet and as an Excel workbook. A cell that a format would change is written as text."""

from __future__ import annotations

import datetime
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from paraeval.core.errors import InputError
from paraeval.core.spools import spooled
from paraeval.output.cells import as_text

ROWS_AT_ONCE = 1000
GROUP_BYTES = 8 << 20
_MOST_SHEET_ROWS = 1_048_575
_MOST_CELL_CHARACTERS = 32_767
_EXACT_IN_EXCEL = 10**15
_FIRST_MONTH_IN_EXCEL = (1900, 3)  # Spreadsheets disagree on earlier days, since Excel counts a 29 February 1900.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_parquet(rows: Sequence[Sequence[Any]], columns: Sequence[str], file: IO[bytes]) -> None:
    import pyarrow.parquet

    kinds = [_kind(spooled(row[place] for row in rows)) for place in range(len(columns))]
    schema = pyarrow.schema(
        (as_text(column), pyarrow.string() if kind is None else kind)
        for column, kind in zip(columns, kinds, strict=True)
    )
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        group = []
        size = 0
        for batch in _batches(rows):
            group.append(pyarrow.table(list(map(_array, zip(*batch, strict=True), kinds)), schema=schema))
            size += group[-1].nbytes
            if size >= GROUP_BYTES:
                writer.write_table(pyarrow.concat_tables(group))
                group.clear()
                size = 0
        if group or not rows:
            writer.write_table(pyarrow.concat_tables(group or [schema.empty_table()]))


def _kind(cells: Sequence[Any]) -> Any:
    """A Parquet column has one type. None stands for text, which a column becomes if it mixes numbers with words."""
    import pyarrow.parquet

    try:
        kind = pyarrow.infer_type(cells, from_pandas=True)
        for batch in _batches(cells):
            _array(batch, kind)
        # Arrow has types that Parquet lacks, such as an empty object.
        pyarrow.parquet.write_table(pyarrow.table({"trial": _array(list(cells[:1]), kind)}), io.BytesIO())
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return None
    return kind


def _array(cells: Sequence[Any], kind: Any) -> Any:
    import pyarrow

    if kind is None:
        return pyarrow.array([None if cell is None else as_text(cell) for cell in cells], pyarrow.string())
    return pyarrow.array(cells, kind, from_pandas=True)


def _batches(values: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(values)
    while batch := list(itertools.islice(remaining, ROWS_AT_ONCE)):
        yield batch


def write_workbook(rows: Sequence[Sequence[Any]], columns: Sequence[str], file: IO[bytes]) -> None:
    import openpyxl

    if len(rows) > _MOST_SHEET_ROWS:
        raise InputError(f"{len(rows)} rows are over Excel's limit of {_MOST_SHEET_ROWS}. Write .parquet or .csv.")
    # A cell that is too long is refused here, before openpyxl has a file open.
    lines = spooled(
        [cell if _is_native(cell) else _sheet_text(cell, line) for cell in cells]
        for line, cells in enumerate(itertools.chain([columns], rows), 1)
    )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for values in lines:
        cells = [openpyxl.cell.WriteOnlyCell(sheet, value) for value in values]
        for cell, value in zip(cells, values, strict=True):
            if isinstance(value, str):  # openpyxl would make a formula of "=1+1".
                cell.data_type = "s"
        sheet.append(cells)
    book.save(file)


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
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(cell))
    length = len(text.encode("utf-16-le")) // 2  # Excel counts an emoji as two.
    if length > _MOST_CELL_CHARACTERS:
        raise InputError(
            f"Row {line} has a cell of {length} characters, over Excel's limit of {_MOST_CELL_CHARACTERS}. "
            "Write .parquet or .csv."
        )
    return text
