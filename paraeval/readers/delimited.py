"""CSV and TSV as programs and spreadsheets write them. Every cell stays text."""

from __future__ import annotations

import contextlib
import csv
import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from paraeval.core.errors import InputError
from paraeval.core.spools import spooled
from paraeval.readers import grids
from paraeval.readers.columns import Lookup
from paraeval.readers.origin import Origin, Record
from paraeval.readers.tables import Table

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_NUMBER = re.compile(r"[-+\d.e]*")
# How the header of our own row files starts, or that of a rating sheet ends.
_OWN_HEADER = re.compile(
    r'("?)(?:system\1[,\t]\1)?item\1[,\t]\1source\1[,\t]\1prediction\b|.*[,;\t]"?paraeval_format"?$'
)
_SPACE_GUARD = re.compile(r"^ (?=[=+\-@])")
_ANY_GUARD = re.compile(r"^(?: (?=[=+\-@])|'(?='*[=+\-@\t\r]))")
_LONGEST_CELL = 2**31 - 1


class Header(NamedTuple):
    """Where a table starts, counted from 0, and what parts its cells."""

    start: int
    delimiter: str


def read_delimited(origin: Origin, lines: Sequence[str], endings: Iterable[str], layout: str, lookup: Lookup) -> Table:
    """`endings` has each line's LF or CRLF. `layout` is "csv" or "tsv", and only says which delimiter is likeliest."""
    header = _first_row(lines, DELIMITERS[layout])
    headerless = bool(lines) and lookup.lacks_header(bare_cells(lines[header.start], header.delimiter))
    if not headerless:
        header = find_header(lines, DELIMITERS[layout], lookup) or header
    with _cells_of_any_length():
        rows = spooled(_unguarded(_rows(origin, lines, endings, header), lines[header.start] if lines else ""))
    fix = f"Give every row all its cells, and put quotes around a cell that holds {header.delimiter!r}."
    if not rows:
        records: Sequence[Record] = []
    elif headerless:
        records = grids.by_position(origin, rows, lookup, fix)
    else:
        records = grids.under_header(origin, rows[0], itertools.islice(rows, 1, None), fix)
    return Table(origin, records, lookup.chosen, header.delimiter)


def bare_cells(line: str, delimiter: str) -> list[str]:
    """A rough split, good enough to recognise the names in a header."""
    return [cell.strip().strip('"') for cell in line.split(delimiter)]


def find_header(lines: Sequence[str], delimiters: str, lookup: Lookup) -> Header | None:
    """The line and delimiter that give the most known column names. A title may stand above."""
    most_known = 0
    header = None
    for start, line in enumerate(lines[: grids.HEADER_WITHIN]):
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
    filled = [number for number, line in enumerate(lines[: grids.HEADER_WITHIN]) if line.strip()]
    if len(filled) > 1 and re.fullmatch("sep=.", lines[filled[0]]):  # Excel's own note of the delimiter
        return Header(filled[1], lines[filled[0]][-1])
    unquoted = _QUOTED.sub("", "\n".join(lines[number] for number in filled)).split("\n")

    def evenness(delimiter: str) -> tuple[bool, bool, int]:
        counts = [line.count(delimiter) for line in unquoted]
        is_even = counts[0] > 0 and len(set(counts)) == 1
        return is_even, is_even and delimiter == "\t", counts[0] if is_even else min(counts[0], 1)

    return Header(filled[0] if filled else 0, max(delimiters, key=evenness))


def _unguarded(rows: Iterable[grids.Row], header: str) -> Iterable[grids.Row]:
    """Our own files lose the mark that keeps a spreadsheet from running a cell. Others keep their cells as they are.

    That mark is a space, and was an apostrophe in paraeval 0.1. Quotes around the header's names rule the latter out.
    """
    if not _OWN_HEADER.match(header):
        return rows
    guard = _SPACE_GUARD if header.startswith('"') else _ANY_GUARD
    return ((line, [guard.sub("", cell) for cell in cells]) for line, cells in rows)


def _rows(origin: Origin, all_lines: Sequence[str], endings: Iterable[str], header: Header) -> Iterator[grids.Row]:
    lines = all_lines[header.start :]
    first_line = header.start + 1
    if not lines:
        return
    if header.delimiter == "\t" and _quotes_are_text(lines):
        yield from enumerate((line.split("\t") for line in lines), first_line)
        return
    # Python's reader takes a CR in a cell without quotes for the row's end. NUL stands in, since no text has one.
    escaped = (line.replace("\r", "\0") for line in _escape_lone_quotes(lines, header.delimiter))
    prepared = map(operator.add, escaped, itertools.islice(endings, header.start, None))
    spaced = _has_space_after_delimiters(lines[0], header.delimiter)
    reader = csv.reader(prepared, delimiter=header.delimiter, strict=True, skipinitialspace=spaced)
    line = first_line
    try:
        for cells in reader:
            yield line, [cell.replace("\0", "\r") for cell in cells]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{origin.at(line)}: a cell starts with a quote that does not close at its end ({error}). "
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


def _quotes_are_text(lines: Sequence[str]) -> bool:
    """Programs write TSV with no quoting. Others quote every text, or those that need it, and double inner quotes."""
    if len({line.count("\t") for line in lines if line.strip()}) > 1:
        return False
    quoted = spooled(cell for line in lines if '"' in line for cell in line.split("\t") if cell.startswith('"'))
    if not quoted or not all(map(_QUOTED.fullmatch, quoted)):
        return True
    body = (cell for line in itertools.islice(lines, 1, None) for cell in line.split("\t"))
    all_quoted = all(cell.startswith('"') or _NUMBER.fullmatch(cell) for cell in body)
    needed = any(re.search('["\r]', cell[1:-1]) for cell in quoted) or all(re.search("[,;]", cell) for cell in quoted)
    return not (all_quoted or needed or lines[0].startswith('"'))


def _escape_lone_quotes(lines: Sequence[str], delimiter: str) -> Iterator[str]:
    """A cell that is one bare quote, in a row that is complete, would swallow the rows after it."""
    delimiters_per_row = lines[0].count(delimiter)
    opens_a_cell = re.compile(rf'(?:^|{re.escape(delimiter)})"(?:[^"]++|"")*+$').search
    inside_quotes = False
    for line, following in itertools.pairwise(itertools.chain(lines, [""])):
        if inside_quotes:
            inside_quotes = line.count('"') % 2 == 0
        elif line.count('"') % 2:
            cells = line.split(delimiter)
            is_complete = len(cells) == delimiters_per_row + 1
            next_is_complete = not following or following.count(delimiter) >= delimiters_per_row
            if is_complete and next_is_complete and cells.count('"') == 1:
                line = delimiter.join('""""' if cell == '"' else cell for cell in cells)
            else:
                inside_quotes = bool(opens_a_cell(line))
        yield line
