"""The cells of an Excel workbook, as the texts that a person sees in them."""

from __future__ import annotations

import datetime
import decimal
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from paraeval.core.errors import InputError
from paraeval.core.store import Store, in_batches
from paraeval.readers.cells import ShownCell
from paraeval.readers.delimited import CellRow

# A workbook is a zip file of XML, which real data makes about ten times larger.
_MOST_GROWTH = 100
_ALWAYS_ALLOWED = 10_000_000
_MOST_SHARING = 10  # Cells that hold the same text store it once.
_COLUMNS_KEPT_IF_EMPTY = 30
_CALCULATION = re.compile(r'\b[A-Z]{1,3}\$?\d+\b|^=(?:[\w.]+\(|")')
_FORMAT_MARKUP = re.compile(r'\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]')
_NUMBER_FORMAT = re.compile(r"(?P<before>[^#0]*)(?P<whole>[#0,]+)(?:\.(?P<decimals>0*)#*)?(?P<after>[^#0]*)")
_BLANK = ShownCell("")

_SparseRow = tuple[int, dict[int, str]]
"""A row's number, and its filled cells by their column's."""


class _Parser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's public reader pads each row up to its last styled cell, and drops merged cells and formulas.

    Programs that write workbooks calculate nothing. They give a formula no value, or 0 in a book that `is_stale`.
    """

    def __init__(self, sheet: Any, source: Any, *, is_stale: bool) -> None:
        book = sheet.parent
        super().__init__(source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        self._placeholders = ("", "0") if is_stale else ("",)

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        formula = element.find(FORMULA_TAG)
        is_unsaved = element.get("t", "n") == "n" and element.findtext(VALUE_TAG, "") in self._placeholders
        if formula is not None and is_unsaved:
            return cell | {"data_type": "f", "value": f"={formula.text or ''}"}
        return cell


def read_sheets(name: str, file: IO[bytes]) -> dict[str, Sequence[CellRow]]:
    """The visible sheets that hold anything, by title. All rows of a sheet have the same number of cells."""
    allowance = max(_ALWAYS_ALLOWED, _MOST_GROWTH * file.seek(0, io.SEEK_END))
    with zipfile.ZipFile(file) as archive:
        if (unpacked := sum(part.file_size for part in archive.infolist())) > allowance:
            raise _too_large(name, f"unpacks to {unpacked // 10**6} MB")
        is_stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    sheets = {}
    for sheet in openpyxl.load_workbook(file, read_only=True).worksheets:
        if sheet.sheet_state != "visible":
            continue
        with sheet._get_source() as source:
            parser = _Parser(sheet, source, is_stale=is_stale)
            rows = Store(in_batches(_filled_rows(name, sheet, parser, _MOST_SHARING * allowance)))
        if rows:
            merges = parser.merged_cells.mergeCell if parser.merged_cells else ()
            sheets[sheet.title] = _grid(name, rows, merges, allowance)
    return sheets


def _too_large(name: str, trait: str) -> InputError:
    return InputError(f"{name} {trait}, which is out of all proportion to its size. Save the table alone as CSV.")


def _filled_rows(name: str, sheet: Any, parser: _Parser, most_characters: int) -> Iterator[_SparseRow]:
    characters = 0
    for number, cells in parser.parse():
        texts = {
            cell["column"]: _text(ReadOnlyCell(sheet, **cell)) for cell in cells if cell["value"] not in (None, "")
        }
        characters += sum(map(len, texts.values()))
        if characters > most_characters:
            raise _too_large(name, f"holds over {most_characters // 10**6} million characters")
        parser.row_dimensions.clear()  # It would keep the height of every row.
        if texts:
            yield number, texts


def _grid(name: str, rows: Sequence[_SparseRow], merges: Iterable[Any], most_cells: int) -> Sequence[CellRow]:
    """Empty columns near the start stay, since a flag may count them."""
    filled = {column for _, texts in rows for column in texts}
    columns = sorted(filled.union(range(1, min(max(filled), _COLUMNS_KEPT_IF_EMPTY) + 1)))
    last_row, _ = rows[-1]
    if last_row * len(columns) > most_cells:
        raise _too_large(name, f"has cells as far out as {get_column_letter(columns[-1])}{last_row}")

    def dense() -> Iterator[CellRow]:
        previous, _ = rows[0]
        for number, texts in _unmerged(rows, merges):
            for blank in range(previous + 1, number):
                yield blank, [_BLANK] * len(columns)
            yield number, [texts.get(column, _BLANK) for column in columns]
            previous = number

    return Store(in_batches(dense()))


def _unmerged(rows: Iterable[_SparseRow], merges: Iterable[Any]) -> Iterator[_SparseRow]:
    """A cell that is merged down a column holds for each of its rows."""
    last_rows = {(merge.min_row, merge.min_col): merge.max_row for merge in merges}
    from_above: dict[int, tuple[int, str]] = {}
    for number, texts in rows:
        from_above = {column: (last, text) for column, (last, text) in from_above.items() if last >= number}
        for column, text in texts.items():
            if (number, column) in last_rows:
                from_above[column] = (last_rows[number, column], text)
        yield number, {column: text for column, (_, text) in from_above.items()} | texts


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return ShownCell(value, value, fault="a spreadsheet's error. Repair the cell, or remove the row.")
    # pandas stores any text that starts with = as a formula. One that calculates nothing is such a text.
    if cell.data_type == "f" and (value == "=" or _CALCULATION.search(value)):
        fix = "Open the workbook in a spreadsheet and save it, or if this is a text, give the table as CSV."
        return ShownCell(value, value, fault=f"a formula with no saved value. {fix}")
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, datetime.datetime | datetime.time):
        shown = _moment(value, cell.number_format)
    elif type(value) in (int, float) and cell.has_style:
        shown = _number(value, cell.number_format)
    else:
        shown = str(value)
    return ShownCell(shown, value, cell.number_format)


def _moment(value: datetime.datetime | datetime.time, number_format: str) -> str:
    """In ISO 8601, since the usual date formats follow the reader's locale. It leaves out only zeros."""
    text = str(value)
    shown = _FORMAT_MARKUP.sub("", number_format).lower()
    if "h" not in shown and text.endswith(" 00:00:00"):
        return text.removesuffix(" 00:00:00")
    return text if "s" in shown else text.removesuffix(":00")


def _number(value: float, number_format: str) -> str:
    """With the percent sign, currency, unit or leading zeros of its format, but never rounded."""
    parts = _NUMBER_FORMAT.fullmatch(_FORMAT_MARKUP.sub(r"\1", number_format.partition(";")[0]))
    if not parts or not (parts["before"].strip() or parts["after"].strip() or parts["whole"].startswith("00")):
        return str(value)
    digits = decimal.Decimal(f"{abs(value):.15g}")
    if "%" in parts["after"] and not re.search(r'["\\] ?%', number_format):  # In quotes it is only a sign.
        digits = digits.scaleb(2)
    whole, _, fraction = format(digits, ",f" if "," in parts["whole"] else "f").partition(".")
    fraction = fraction.ljust(len(parts["decimals"] or ""), "0")
    figure = whole.zfill(parts["whole"].count("0")) + (fraction and f".{fraction}")
    return f"{'-' if value < 0 else ''}{parts['before'].lstrip()}{figure}{parts['after'].rstrip()}"
