"""CSV and TSV as programs and spreadsheets write them, and any rows of cells under a header. Cells stay text."""

from __future__ import annotations

import collections
import contextlib
import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from paraeval.core.errors import InputError, counted, warn
from paraeval.core.store import Store, in_batches
from paraeval.readers.columns import Lookup, could_be_names
from paraeval.readers.tables import Origin, Record, Table
from paraeval.readers.text import InputFile

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_NUMBER = re.compile(r"[-+\d.e]*")
# How the header of our own row files starts, or that of a rating sheet ends.
_OWN_HEADER = re.compile(
    r'("?)(?:system\1[,\t]\1)?item\1[,\t]\1source\1[,\t]\1prediction\b|.*[,;\t]"?paraeval_format"?$'
)
_SPACE_GUARD = re.compile(r"^ (?=[=+\-@])")
_ANY_GUARD = re.compile(r"^(?: (?=[=+\-@])|'(?='*[=+\-@\t\r]))")
_STRAY_CR = re.compile(r"\r(?!\r*\n?\Z)")
_LONGEST_CELL = 2**31 - 1

CellRow = tuple[int, list[str]]
"""A row's number, and its cells."""

HEADER_WITHIN = 20


class Header(NamedTuple):
    """Where a table starts, counted from 0, and what parts its cells."""

    start: int
    delimiter: str


def read_delimited(file: InputFile, layout: str, lookup: Lookup) -> Table:
    """`layout` is "csv" or "tsv", and only says which delimiter is likeliest."""
    origin = Origin(file.name)
    lines = file.head
    if not lines:
        return Table(origin, [], lookup.chosen)
    header = _first_row(lines, DELIMITERS[layout])
    headerless = lookup.lacks_header(bare_cells(lines[header.start], header.delimiter))
    if not headerless:
        header = find_header(lines, DELIMITERS[layout], lookup) or header
    fix = f"Give every row all its cells, and put quotes around a cell that holds {header.delimiter!r}."
    with _cells_of_any_length():
        rows = _unguarded(_rows(file, header), lines[header.start])
        records = by_position(origin, rows, lookup, fix) if headerless else under_header(origin, rows, fix)
    return Table(origin, records, lookup.chosen, header.delimiter)


def bare_cells(line: str, delimiter: str) -> list[str]:
    """A rough split, good enough to recognise the names in a header."""
    return [cell.strip().strip('"') for cell in line.split(delimiter)]


def find_header(lines: Sequence[str], delimiters: str, lookup: Lookup) -> Header | None:
    """The line and delimiter that give the most known column names. A title may stand above."""
    most_known = 0
    header = None
    for start, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in delimiters:
            known = sum(map(lookup.knows, bare_cells(line, delimiter)))
            if known > most_known:
                most_known = known
                header = Header(start, delimiter)
        if header is None:
            continue
        # One known name alone on its line may be a title, if the lines below it have cells.
        could_be_title = most_known == 1 and header.delimiter not in lines[header.start]
        if not (could_be_title and any(delimiter in line for delimiter in delimiters)):
            break
    return header


def _first_row(lines: Sequence[str], delimiters: str) -> Header:
    """The first filled line, with the delimiter that gives the lines the same number of cells."""
    filled = [number for number, line in enumerate(lines[:HEADER_WITHIN]) if line.strip()]
    if len(filled) > 1 and re.fullmatch("sep=.", lines[filled[0]]):  # Excel's own note of the delimiter
        return Header(filled[1], lines[filled[0]][-1])
    unquoted = _QUOTED.sub("", "\n".join(lines[number] for number in filled)).split("\n")

    def evenness(delimiter: str) -> tuple[bool, bool, int]:
        counts = [line.count(delimiter) for line in unquoted]
        is_even = counts[0] > 0 and len(set(counts)) == 1
        return is_even, is_even and delimiter == "\t", counts[0] if is_even else min(counts[0], 1)

    return Header(filled[0] if filled else 0, max(delimiters, key=evenness))


def _unguarded(rows: Iterator[CellRow], header: str) -> Iterator[CellRow]:
    """Our own files lose the mark that keeps a spreadsheet from running a cell. Others keep their cells as they are.

    That mark is a space, and was an apostrophe in paraeval 0.1. Quotes around the header's names rule the latter out.
    """
    if not _OWN_HEADER.match(header):
        return rows
    guard = _SPACE_GUARD if header.startswith('"') else _ANY_GUARD
    return ((line, [guard.sub("", cell) for cell in cells]) for line, cells in rows)


def _rows(file: InputFile, header: Header) -> Iterator[CellRow]:
    def lines() -> Iterator[str]:
        return itertools.islice(file.lines(), header.start, None)

    first_line = header.start + 1
    if header.delimiter == "\t" and _quotes_are_text(lines()):
        yield from enumerate((line.split("\t") for line in lines()), first_line)
        return
    names = file.head[header.start]
    # Python's reader takes a CR in a cell without quotes for the row's end. NUL stands in, since no text has one.
    with_ends = itertools.islice(file.pieces(), header.start, None)
    escaped = (_STRAY_CR.sub("\0", line) if "\r" in line else line for line in with_ends)
    prepared = _escape_lone_quotes(escaped, header.delimiter, names.count(header.delimiter))
    spaced = _has_space_after_delimiters(names, header.delimiter)
    reader = csv.reader(prepared, delimiter=header.delimiter, strict=True, skipinitialspace=spaced)
    line = first_line
    try:
        for cells in reader:
            yield line, [cell.replace("\0", "\r") for cell in cells] if "\0" in "".join(cells) else cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{file.name}, line {line}: a cell starts with a quote that does not close at its end ({error}). "
            'Put the whole cell in quotes, and write each quote inside it as "".'
        ) from error


@contextlib.contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """Texts have a limit of their own, and other cells need none. The setting is the whole process's."""
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _has_space_after_delimiters(line: str, delimiter: str) -> bool:
    later_cells = line.split(delimiter)[1:]
    return f'{delimiter} "' in line or (bool(later_cells) and all(cell.startswith(" ") for cell in later_cells))


def _quotes_are_text(lines: Iterator[str]) -> bool:
    """Programs write TSV with no quoting. Others quote every text, or those that need it, and double inner quotes."""
    header = next(lines)
    has_quoted = holds_quote = has_bare_text = False
    all_hold_commas = are_well_formed = True
    for line in filter(str.strip, itertools.chain([header], lines)):
        if line.count("\t") != header.count("\t"):
            return False
        for cell in line.split("\t") if '"' in line or not has_bare_text else ():
            if cell.startswith('"'):
                has_quoted = True
                are_well_formed &= bool(_QUOTED.fullmatch(cell))
                holds_quote |= bool(re.search('["\r]', cell[1:-1]))
                all_hold_commas &= bool(re.search("[,;]", cell))
            elif line is not header and not _NUMBER.fullmatch(cell):
                has_bare_text = True
    are_needed = holds_quote or all_hold_commas or not has_bare_text or header.startswith('"')
    return not (has_quoted and are_well_formed and are_needed)


def _escape_lone_quotes(lines: Iterable[str], delimiter: str, delimiters_per_row: int) -> Iterator[str]:
    """A cell that is one bare quote, in a row that is complete, would swallow the rows after it."""
    opens_a_cell = re.compile(rf'(?:^|{re.escape(delimiter)})"(?:[^"]++|"")*+$').search
    inside_quotes = False
    for line, following in itertools.pairwise(itertools.chain(lines, [""])):
        if inside_quotes:
            inside_quotes = line.count('"') % 2 == 0
        elif line.count('"') % 2:
            cells = line.rstrip("\r\n").split(delimiter)
            is_complete = len(cells) == delimiters_per_row + 1
            next_is_complete = not following.strip() or following.count(delimiter) >= delimiters_per_row
            if is_complete and next_is_complete and cells.count('"') == 1:
                line = delimiter.join('""""' if cell == '"' else cell for cell in cells)
            else:
                inside_quotes = bool(opens_a_cell(line))
        yield line


def under_header(origin: Origin, rows: Iterator[CellRow], fix: str = "") -> Sequence[Record]:
    """The first row is the header. `fix` is the advice for a row that has too many or too few cells."""
    line, cells = next(rows)
    names = [cell.strip() for cell in cells]
    columns = [name or f"column {position}" for position, name in enumerate(names, 1)]
    repeated, count = max(collections.Counter(columns).items(), key=lambda entry: entry[1], default=("", 0))
    if count > 1:
        raise InputError(f"{origin.at(line)}: two columns are called {repeated!r}. Rename one.")
    width = max((position for position, name in enumerate(names, 1) if name), default=0)
    # Tables that were joined with `cat` have a header at each seam.
    body = (row for row in rows if width <= 1 or not _is_header(row[1], names))
    return Store(in_batches(_records(origin, columns, width, body, f"the header has {width}. {fix}")))


def _is_header(cells: list[str], names: list[str]) -> bool:
    return bool(cells) and cells[0].strip() == names[0] and list(map(str.strip, cells)) == names


def by_position(origin: Origin, rows: Iterator[CellRow], lookup: Lookup, fix: str = "") -> Sequence[Record]:
    """A table with no header, whose columns are called `column 1` and so on."""
    top = list(itertools.islice(rows, HEADER_WITHIN))
    line, first = top[0]
    others_are_texts = len(top) > 1 and not any(could_be_names(cells) for _, cells in top[1:])
    if any(map(lookup.knows, first)) or (others_are_texts and could_be_names(first)):
        warn(
            f"{origin.at(line)} looks like a header, but a column given by position means that there is none, so it "
            "is read as a row. If it is a header, give the columns by name."
        )
    columns = [f"column {position}" for position in range(1, len(first) + 1)]
    expected = f"the first row has {len(first)}. {fix}"
    return Store(in_batches(_records(origin, columns, len(first), itertools.chain(top, rows), expected)))


def _records(
    origin: Origin, columns: Sequence[str], width: int, rows: Iterable[CellRow], expected: str
) -> Iterator[Record]:
    """Every row has the first `width` columns. The others have no name, and count only where they are filled."""
    for line, cells in rows:
        if width == 1:  # With one column, a blank line is an empty text.
            cells = cells or [""]
        elif not any(map(str.strip, cells)):
            continue
        if len(cells) != width:
            if len(cells) < width or any(map(str.strip, cells[len(columns) :])):
                raise InputError(f"{origin.at(line)}: {counted(len(cells), 'cell')} but {expected}")
            cells = cells if any(map(str.strip, cells[width:])) else cells[:width]
        yield line, dict(zip(columns, cells, strict=False))
