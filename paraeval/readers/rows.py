"""Predictions, sources and references as a table, a list or a decoder's log gives them, not yet lined up."""

from __future__ import annotations

import collections
import contextlib
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeVar

from paraeval.core.corpus import clean_all, clean_lists, clean_rows
from paraeval.core.errors import InputError, warn
from paraeval.core.items import TextLists
from paraeval.core.store import Store, batches_of, in_batches
from paraeval.readers.cells import is_missing
from paraeval.readers.columns import CHAT_NAMES, Lookup, fold
from paraeval.readers.tables import Origin, Record, Table, without_blanks
from paraeval.text.languages import is_plainly_english, named_language

_SENTENCE = re.compile(r"\S+(?:\s+\S+){3}|.*\w\w[.!?:]$|.*[\u3002\n]")
_ID_COLUMN = re.compile(r"(?:.*[_ -])?idx?|[qsu]id|[gu]uid|key")
_WHOLE_FLOAT = re.compile(r"^(\d+)\.0$")
_SHARE_OF_LANGUAGES = 0.8
_CHECKED_TEXTS = 200
FAIRSEQ_LINE = re.compile(r"(?P<kind>[STHD])-(?P<id>\d{1,18})(?:\t(?P<fields>.*))?", re.DOTALL)
MOSES_LINE = re.compile(r"\s*(?P<id>\d{1,18})\s*\|\|\|(?P<text>.*?)(?:\|\|\|.*)?", re.DOTALL)

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class PredictionRows:
    """Rows of predictions, with the sources and references that the same file or frame gives for them.

    `joins` says which rows with the same source and references form one item. `labels` are the file's
    own item ids: rows whose labels differ never join. `columns` holds each row's other cells, and
    `groups` its value in the column that `--group-by` names. `keys` holds the source and the ids of each
    row, by which another table can be joined to this one, and `langs` its language, if a column names that.
    `types` are those of the table, and `source_column` is its name for a plain column of sources.
    """

    origin: Origin
    predictions: Sequence[tuple[str, ...]]
    lines: Sequence[int]
    joins: Literal["adjacent", "anywhere", "never"]
    sources: Sequence[str] | None = None
    references: Sequence[tuple[str, ...]] | None = None
    labels: Sequence[str] | None = None
    columns: Sequence[Mapping[str, Any]] | None = None
    groups: Sequence[str] | None = None
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    langs: Sequence[str | None] | None = None
    types: Mapping[str, Any] = field(default_factory=dict)
    source_column: str | None = None

    @property
    def name(self) -> str:
        return self.origin.name

    def place(self, row: int) -> str:
        return self.origin.at(self.lines[row])


@dataclass(frozen=True)
class TextRows:
    """Sources or references that come apart from the predictions: the texts of each row, none where it is blank.

    `keys`, `groups`, `columns` and `langs` are as in `PredictionRows`, and only a table has them.
    """

    origin: Origin
    rows: Sequence[tuple[str, ...]]
    lines: Sequence[int]
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    groups: Sequence[str] | None = None
    columns: Sequence[Mapping[str, Any]] | None = None
    langs: Sequence[str | None] | None = None

    @property
    def name(self) -> str:
        return self.origin.name

    def place(self, row: int) -> str:
        return self.origin.at(self.lines[row])

    def taking(self, rows: slice) -> TextRows:
        groups = self.groups and self.groups[rows]
        langs = self.langs and self.langs[rows]
        return TextRows(self.origin, self.rows[rows], self.lines[rows], groups=groups, langs=langs)

    def merging(self, matches: Sequence[Sequence[int]]) -> TextRows:
        """A row for each of `matches`, with the texts of the distinct rows that it lists, and all their groups."""
        own_rows = list(self.rows)  # Matches come in any order.
        own_groups = list(self.groups or ())
        merged: dict[int, tuple[str, ...]] = {}
        labels: dict[int, str] = {}
        for rows in matches:
            if rows[0] not in merged:
                distinct = dict.fromkeys(own_rows[row] for row in rows)
                merged[rows[0]] = tuple(text for texts in distinct for text in texts)
                labels[rows[0]] = ", ".join(sorted({own_groups[row] for row in rows})) if self.groups else ""
        firsts = [rows[0] for rows in matches]
        groups = self.groups and [labels[row] for row in firsts]
        langs = self.langs and taken(self.langs, firsts)
        return TextRows(
            self.origin, [merged[row] for row in firsts], taken(self.lines, firsts), groups=groups, langs=langs
        )


def taken(values: Sequence[_Value], indexes: Iterable[int]) -> list[_Value]:
    """The values at these indexes, which may come in any order."""
    return list(map(list(values).__getitem__, indexes))


def filled_length(rows: Sequence[Sequence[str]]) -> int:
    """How many rows or lines there are without the blank ones at the end."""
    length = len(rows)
    while length and not any(rows[length - 1]):
        length -= 1
    return length


def predictions_in(table: Table, outside: Collection[str] = (), *, pool_systems: bool = False) -> PredictionRows:
    """`outside` names the roles that other files fill, for which this table then needs no column."""
    predicted = table.find("prediction", required=True)
    predictions = table.texts(predicted, required=True)
    if len(predicted) > 1 or not all(
        predictions
    ):  # In numbered columns, a blank cell is a candidate that the row lacks.
        filled = map(without_blanks, predictions) if len(predicted) > 1 else predictions
        predictions = Store(in_batches((row or ("",) for row in filled), like=predictions))
    if not pool_systems:
        _refuse_mixed_systems(table)

    def has(role: str) -> bool:
        return role not in outside and bool(table.find(role, required=role in table.chosen))

    sources = table.single("source") if has("source") else None
    source_columns = table.find("source") if sources else []
    read = [column for column in (*predicted, *source_columns) if fold(column) not in CHAT_NAMES]
    own = [column for column in source_columns if column in read and column in table.columns]
    return PredictionRows(
        table.origin,
        predictions,
        table.lines,
        "anywhere",
        sources=sources,
        references=table.several("reference") if has("reference") else None,
        labels=_labels(table, "item"),
        columns=_other_cells(table, set(read)),
        groups=_labels(table, "group"),
        keys=_keys(table, sources or _sources_if_any(table)) if outside else {},
        langs=languages(table, sources or (row[0] for row in predictions)),
        types=table.types,
        source_column=own[0] if own else None,
    )


def texts_in(table: Table, role: str) -> TextRows:
    """`role` is "source" or "reference"."""
    table.find(role, required=True)
    if role == "source":
        sources: Sequence[str] | None = table.single(role)
        rows = as_rows(batches_of(sources or ()))
    else:
        # The flag may be meant for another table: a name that this one lacks, or a position in one with no header.
        misplaced = Lookup("source", table.chosen).by_position and not Lookup(role, table.chosen).by_position
        if "source" in table.chosen and (misplaced or not table.find("source")):
            table = replace(table, chosen={other: flag for other, flag in table.chosen.items() if other != "source"})
        sources = _sources_if_any(table, unlike=role)
        rows = table.several(role)
    columns = table.collect(lambda batch: [cells for _, cells in batch])
    langs = languages(table, map(" ".join, rows))
    return TextRows(table.origin, rows, table.lines, _keys(table, sources), _labels(table, "group"), columns, langs)


def as_rows(batches: Iterable[list[str]]) -> Sequence[tuple[str, ...]]:
    """Single texts as the `rows` of `TextRows`."""
    return Store([(text,) if text else () for text in batch] for batch in batches)


def languages(table: Table, texts: Iterable[str]) -> Sequence[str | None] | None:
    """The code of each row's language, if a column called `lang` or `language` says what `texts` are written in.

    Such a column may instead hold programming languages, or the pivot through which English was translated.
    """
    columns = [*table.named("lang"), *table.named("language")]
    if not columns:
        return None
    names = table.labels(columns[0])
    codes = Store(list(map(named_language, batch)) for batch in batches_of(names))
    if sum(map(bool, codes)) <= _SHARE_OF_LANGUAGES * sum(map(bool, names)):
        return None
    not_english = (text for code, text in zip(codes, texts, strict=True) if code not in ("en", None))
    return None if is_plainly_english(list(itertools.islice(not_english, _CHECKED_TEXTS))) else codes


def _labels(table: Table, role: str) -> Sequence[str] | None:
    found = table.find(role)
    return table.labels(found[0]) if found else None


def _sources_if_any(table: Table, unlike: str = "prediction") -> Sequence[str] | None:
    """Sources that serve only to match rows, so a column that cannot be read is no error."""
    with contextlib.suppress(InputError):
        if table.find("source") != table.find(unlike) or table.single("source") != table.single(unlike):
            return table.single("source")
    return None


def _keys(table: Table, sources: Sequence[str] | None) -> dict[str, Sequence[str]]:
    ids = {fold(column): _ids(table, column) for column in table.columns if _ID_COLUMN.fullmatch(fold(column))}
    for level in getattr(table.index, "names", ()):
        if _ID_COLUMN.fullmatch(name := fold(str(level))):
            ids.setdefault(name, list(map(str, table.index.get_level_values(level))))
    return {"source": sources, **ids} if sources else {**ids}


def _ids(table: Table, column: str) -> Sequence[str]:
    """pandas turns whole numbers into floats once it has seen a blank."""
    return Store([_WHOLE_FLOAT.sub(r"\1", label) for label in batch] for batch in batches_of(table.labels(column)))


def _other_cells(table: Table, used: Collection[str]) -> Sequence[Mapping[str, Any]]:
    """The cells that results carry along, as they came."""

    def of_batch(batch: list[Record]) -> list[Mapping[str, Any]]:
        return [{column: cell for column, cell in cells.items() if column not in used} for _, cells in batch]

    return table.collect(of_batch)


def _refuse_mixed_systems(table: Table) -> None:
    """A `system` column names systems, unless it holds sentences: those are a chat model's system prompts."""
    for column in table.named("system"):
        names = table.labels(column)
        first = names[0]
        second = next((row for row, name in enumerate(names) if name != first), None)
        if second is None or column in table.find("group"):
            continue
        fix = f"Pass --group-by {column} to score each apart, or rename the column if it does not name systems."
        if not any(map(_SENTENCE.match, set(names))):
            raise InputError(f"{table.place(second)}: a second system starts here. {fix}")
        warn(f"{table.name}: {column!r} is taken for system prompts, so its rows are scored together. {fix}")


def is_list(value: Any) -> bool:
    if type(value) is list:
        return True
    unordered = isinstance(value, str | bytes | Mapping | Set) or hasattr(type(value), "columns")
    return isinstance(value, Iterable) and not unordered


def listed_predictions(predictions: Any) -> PredictionRows:
    """Each entry is one item's prediction, or a list of its predictions."""
    origin = _list_origin("predictions", predictions)
    rows = _list_rows(origin, predictions)
    if not rows:
        raise InputError("The list has no predictions. Give at least one.")
    if not rows.size_range.fewest:
        raise InputError(f'{origin.at(int(rows.sizes.argmin()))} is an empty list. Write an empty prediction as "".')
    return PredictionRows(origin, rows, range(len(rows)), "never")


def listed_texts(values: Any, role: str) -> TextRows:
    """`role` is "source" or "reference"."""
    origin = _list_origin(f"{role}s", values)
    rows = _list_rows(origin, values)
    if role == "source" and not rows.are_single:
        number = int((rows.sizes != 1).argmax())
        raise InputError(f"{origin.at(number)} is not one text. Give each item one source string.")
    filled = rows if all(rows.texts) else TextLists.of(list(map(without_blanks, rows)))
    return TextRows(origin, filled, range(len(rows)))


def _list_origin(name: str, values: Any) -> Origin:
    is_series = hasattr(type(values), "iloc")
    return Origin(name, "list", values.index if is_series else None)


def _list_rows(origin: Origin, values: Any) -> TextLists:
    if not is_list(values):
        raise InputError(f"{origin} must be a list with one entry for each item, not {type(values).__name__}.")
    entries = values.to_pylist() if hasattr(values, "to_pylist") else values
    if not isinstance(entries, list):
        entries = list(entries)
    with contextlib.suppress(TypeError):  # Some entry is no text.
        return clean_lists(entries, origin.at)
    if set(map(type, entries)) <= {list, tuple}:
        given = TextLists.of(entries)
        with contextlib.suppress(TypeError):
            return clean_lists(given.texts, lambda number: origin.at(given.item_of(number)), given.sizes.tolist())
    # A column has no other way to hold a blank cell, whereas None in a list of predictions is a slip.
    may_be_missing = origin.name == "references" or not isinstance(values, list | tuple)

    def text(number: int, value: Any) -> str:
        if isinstance(value, str):
            return value
        if may_be_missing and is_missing(value):
            return ""
        raise InputError(f"{origin.at(number)} holds {value!r:.40}, which is not text. Give strings.")

    rows = [
        [text(number, value) for value in (entry if is_list(entry) else [entry])]
        for number, entry in enumerate(entries)
    ]
    return TextLists.of(clean_rows(rows, origin.at))


class _DecoderLine(NamedTuple):
    """One line of decoder output. `kind` is fairseq's letter: S source, T target, H hypothesis, D detokenised."""

    line: int
    item: int
    text: str
    kind: str = "H"


def read_fairseq(origin: Origin, lines: Iterable[tuple[int, str]]) -> PredictionRows:
    """Items in order of id. `D-` lines, which are detokenised, are preferred to `H-` lines."""
    entries = []
    for number, line in lines:
        if match := FAIRSEQ_LINE.fullmatch(line):
            fields = match["fields"] or ""
            text = fields.partition("\t")[2] if match["kind"] in "HD" else fields  # A hypothesis follows its score.
            entries.append(_DecoderLine(number, int(match["id"]), text, match["kind"]))
    if not entries:
        raise InputError(f"{origin} has no H- or D- lines. Give the output of fairseq-generate.")
    texts = {kind: _texts_by_item(origin, [entry for entry in entries if entry.kind == kind]) for kind in "STHD"}
    first_lines = _first_lines(entries)
    predicted = "D" if texts["D"] else "H"
    for kind in (predicted, "S") if texts["S"] else (predicted,):
        for item, line_number in first_lines.items():
            if item not in texts[kind]:
                raise InputError(f"{origin.at(line_number)}: no {kind}-{item} line. Give the whole log.")
    return PredictionRows(
        origin,
        [tuple(texts[predicted][item]) for item in first_lines],
        list(first_lines.values()),
        "never",
        sources=[texts["S"][item][0] for item in first_lines] if texts["S"] else None,
        references=[tuple(filter(None, texts["T"].get(item, ()))) for item in first_lines] if texts["T"] else None,
    )


def read_moses(origin: Origin, lines: Iterable[tuple[int, str]]) -> PredictionRows:
    entries = []
    for number, line in lines:
        if match := MOSES_LINE.fullmatch(line):
            entries.append(_DecoderLine(number, int(match["id"]), match["text"]))
        elif line.strip():
            raise InputError(f"{origin.at(number)}: not an n-best entry. Write it as `ID ||| TEXT ||| ...`.")
    texts = _texts_by_item(origin, entries)
    first_lines = _first_lines(entries)
    for before, item in itertools.pairwise(first_lines):
        if item != before + 1:
            raise InputError(f"{origin.at(first_lines[item])}: id {item} follows {before}. Give every id an entry.")
    return PredictionRows(origin, [tuple(texts[item]) for item in first_lines], list(first_lines.values()), "never")


def _texts_by_item(origin: Origin, entries: list[_DecoderLine]) -> dict[int, list[str]]:
    cleaned = clean_all([entry.text for entry in entries], lambda number: origin.at(entries[number].line))
    texts = collections.defaultdict(list)
    for entry, text in zip(entries, cleaned, strict=True):
        if entry.kind in "ST" and entry.item in texts:
            raise InputError(f"{origin.at(entry.line)}: a second {entry.kind}-{entry.item}. Give the log of one run.")
        texts[entry.item].append(text)
    return dict(texts)


def _first_lines(entries: list[_DecoderLine]) -> dict[int, int]:
    """The line on which each item first appears, in order of id."""
    lines = {entry.item: entry.line for entry in reversed(entries)}
    return dict(sorted(lines.items()))
