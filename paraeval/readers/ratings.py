"""A table of rated pairs: `source`, `prediction`, `rating`, and perhaps references."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus, clean_all
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.items import Item
from paraeval.readers.align import align
from paraeval.readers.cells import parse_literal, plain
from paraeval.readers.columns import fold
from paraeval.readers.files import Columns, Files
from paraeval.readers.inputs import read_table
from paraeval.readers.rows import PredictionRows, languages
from paraeval.readers.tables import Origin, Table

FORMAT = 1
FORMAT_COLUMN = "paraeval_format"
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|avg):?", re.IGNORECASE)
_GOOD = ("good", "yes", "y", "true", "valid", "correct", "pass", "accept", "accepted", "ok")
_BAD = ("bad", "no", "n", "false", "invalid", "incorrect", "wrong", "fail", "reject", "rejected")
_VERDICTS = {**dict.fromkeys(_GOOD, 1.0), **dict.fromkeys(_BAD, 0.0)}
_ASPECT_NAMES = ("aspect", "criterion", "criteria", "dimension", "attribute", "category", "metric", "variable")
_VALUE_NAMES = ("rating", "score", "value")


@dataclass(frozen=True)
class Ratings:
    """`pairs`, `values` and `sources`, which numbers each distinct source, follow the order of the rows.

    A pair that has several rows or ratings is here once, with their mean. Unless the ratings `are_grades`, each
    rater said good or bad, and a value is the share who said good.
    """

    corpus: Corpus
    pairs: list[tuple[str, str]]
    values: Array
    sources: Array
    are_grades: bool = True


def read_ratings(
    data: Any,
    encoding: str | None = None,
    columns: Columns | None = None,
    *,
    needs_sources: bool = True,
    must_differ: bool = True,
) -> Ratings:
    """From a path, a frame or a dataset. Where sources are not needed and not there, references stand for them."""
    table = _one_aspect(_checked(read_table(data, columns=columns, encoding=encoding)))
    has_sources = needs_sources or bool(table.find("source", required="source" in table.chosen))
    if not has_sources:
        table.find("reference", required=True)
    references = table.several("reference")
    sources = table.single("source") if has_sources else ["\n".join(texts) for texts in references]
    predictions = table.single("prediction")
    if "" in sources:
        lacking = "source" if has_sources else "reference"
        raise InputError(f"{table.place(sources.index(''))}: no {lacking}. Give every row its own, or remove the row.")
    ratings = _ratings(table)

    rows_of_pairs: dict[tuple[str, str, tuple[str, ...]], list[int]] = {}
    for row, pair in enumerate(zip(sources, predictions, references, strict=True)):
        rows_of_pairs.setdefault(pair, []).append(row)
    if len(rows_of_pairs) < len(sources):
        _refuse_mixed_aspects(table, rows_of_pairs.values())
        pairs = counted(len(rows_of_pairs), "pair")
        warn(f"{table.name} has {len(sources)} rows for {pairs}. Each counts once, by its mean.")
    values = [statistics.fmean(value for row in rows for value in ratings[row]) for rows in rows_of_pairs.values()]
    if must_differ and len(set(values)) < 2:
        raise InputError(f"{table.name}: every rating is {values[0]:g}. Give pairs that were rated differently.")

    firsts = [rows[0] for rows in rows_of_pairs.values()]
    langs = languages(table, sources)
    predicted = PredictionRows(
        table.origin,
        [(predictions[row],) for row in firsts],
        [table.lines[row] for row in firsts],
        "anywhere",
        sources=[sources[row] for row in firsts] if has_sources else None,
        references=[references[row] for row in firsts],
        columns=[{}] * len(firsts),
        langs=langs and [langs[row] for row in firsts],
    )
    numbers = {source: number for number, source in enumerate(dict.fromkeys(sources))}
    return Ratings(
        align(predicted, None, [], None, table.name),
        [(sources[row], predictions[row]) for row in firsts],
        np.array(values),
        np.array([numbers[sources[row]] for row in firsts]),
        _are_grades(table, ratings),
    )


def _are_grades(table: Table, ratings: Sequence[Sequence[float]]) -> bool:
    """`rate merge` writes means, so only its raters' `choices` tell grades from valid and invalid categories."""
    if {FORMAT_COLUMN, "choices"} <= set(table.columns) and "rating" not in table.chosen:
        return any(number(choice) is not None for cell in table.cells("choices") for choice in _entries(cell))
    return any(value not in (0, 1) for values in ratings for value in values)


def ratings_of(name: str, rows: Sequence[tuple[str, str, float]]) -> Ratings:
    """From sources, predictions and ratings that need no checking."""
    origin = Origin(name, "list")
    sources = clean_all([source for source, _, _ in rows], origin.at)
    predictions = clean_all([prediction for _, prediction, _ in rows], origin.at)
    items = [Item((prediction,), source) for source, prediction in zip(sources, predictions, strict=True)]
    _, source_numbers = np.unique(np.array(sources, object), return_inverse=True)
    pairs = list(zip(sources, predictions, strict=True))
    return Ratings(Corpus(name, items), pairs, np.array([rating for _, _, rating in rows]), source_numbers)


def open_table(path: str, files: Files) -> Table:
    """A spreadsheet of ratings, checked for a row of totals and for its version."""
    return _checked(files.table(path))


def number(cell: Any, *, decimal_comma: bool = False) -> float | None:
    """A cell's number, with a decimal point or comma, or None. `1,000` could be two numbers, unless `decimal_comma`."""
    text = str(cell).strip().replace("\u2212", "-")
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(text) or (_THOUSANDS.fullmatch(text) and not decimal_comma):
        return None
    value = float(text.replace(",", ".")) / scale
    return value if math.isfinite(value) else None


def _checked(table: Table) -> Table:
    _, last_row = table.records[-1]
    texts = [cell.strip() for cell in last_row.values() if isinstance(cell, str)]
    words = [text for text in texts if text and number(text, decimal_comma=True) is None]
    if len(words) == 1 and _SUMMARY.fullmatch(words[0]):
        raise InputError(f"{table.place(-1)}: {words[0]!r} sums up the other rows. Remove this row.")
    for row, version in enumerate(table.cells(FORMAT_COLUMN) if FORMAT_COLUMN in table.columns else ()):
        if (number(version) or 0) > FORMAT:
            raise InputError(f"{table.place(row)}: written by a later paraeval. Upgrade paraeval.")
    return table


def _aspect_columns(table: Table) -> list[str]:
    return [column for column in table.columns if fold(column) in _ASPECT_NAMES]


def _one_aspect(table: Table) -> Table:
    """In a table with a row for each aspect, `--rating-column fluency` picks that aspect's rows."""
    if "rating" not in table.chosen or table.find("rating"):
        return table
    value_columns = [column for name in _VALUE_NAMES for column in table.named(name)]
    for column in _aspect_columns(table) if value_columns else ():
        aspects = zip(table.records, table.labels(column), strict=True)
        if records := [record for record, aspect in aspects if fold(aspect) == fold(table.chosen["rating"])]:
            return replace(table, records=records, chosen={**table.chosen, "rating": value_columns[0]})
    return table


def _refuse_mixed_aspects(table: Table, rows_of_pairs: Collection[Sequence[int]]) -> None:
    """The mean of a pair's meaning and its fluency is no rating of either."""
    for column in _aspect_columns(table):
        aspects = list(table.labels(column))
        for first, *others in rows_of_pairs:
            if mixed := [row for row in others if fold(aspects[row]) != fold(aspects[first])]:
                raise InputError(
                    f"{table.place(mixed[0])}: this pair is rated for both {aspects[first]} and {aspects[mixed[0]]}. "
                    f"Choose one, such as --rating-column {aspects[first]}, or for their mean, remove {column!r}."
                )


def _ratings(table: Table) -> list[list[float]]:
    """Each row's ratings: numbers, or else verdicts such as good and bad, which count as 1 and 0."""
    columns = [table.cells(column) for column in table.find("rating", required=True)]
    rows = [[entry for cell in cells for entry in _entries(cell)] for cells in zip(*columns, strict=True)]
    if [] in rows:
        raise InputError(f"{table.place(rows.index([]))}: no rating. Give it a number, or remove the row.")
    as_verdicts = fold(rows[0][0]) in _VERDICTS
    decimal_comma = table.delimiter == ";" or any(
        "," in entry and number(entry) is not None for entries in rows for entry in entries
    )

    def value(row: int, entry: str) -> float:
        found = _VERDICTS.get(fold(entry)) if as_verdicts else number(entry, decimal_comma=decimal_comma)
        if found is None:
            expected = "good or bad, or yes or no, as the first is" if as_verdicts else "a number such as 3 or 3.5"
            raise InputError(f"{table.place(row)}: the rating {entry!r:.40} is not {expected}.")
        return found

    return [[value(row, entry) for entry in entries] for row, entries in enumerate(rows)]


def _entries(cell: Any) -> list[str]:
    """The filled ratings of a cell, which may hold a list with one for each rater."""
    cell = plain(parse_literal(cell) if isinstance(cell, str) else cell)
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):  # As NumPy prints numbers
        cell = cell[1:-1].split()
    entries = map(plain, cell) if isinstance(cell, list) else [cell]
    return [text for entry in entries if entry is not None and (text := str(entry).strip())]
