"""A user's file of paraphrases, and which graph each one belongs to.

An id alone may not tell: AMRNews gives some ids to two training graphs, and others to a training and a test graph.
"""

from __future__ import annotations

import collections
import contextlib
import enum
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.amr.augment import text_keys
from harness.amr.corpus import Graph
from harness.training.texts import key
from paraeval.core.corpus import clean_all
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.records import Document
from paraeval.readers.files import Files
from paraeval.readers.sheet import Sheet, filled_length
from paraeval.readers.text import shown
from paraeval.text.equality import is_copy

_ID_COLUMN = re.compile(r"(graph[ _-]?)?id|graph", re.IGNORECASE)
_SPLIT_COLUMN = re.compile("split", re.IGNORECASE)
_TRAINING = ("train", "training")


class _Omission(enum.Enum):
    """Why paraphrases are left out, as a warning puts it."""

    HELD_OUT = "of dev or test graphs"
    HELD_OUT_TEXT = "with the text of a dev or test sentence"
    UNKNOWN_ID = "whose id no graph has"
    UNKNOWN_SOURCE = "whose source is no graph's sentence"
    REPEATED_ID = "whose id several graphs have (add a source column, or write ID#1, ID#2 in the corpus's order)"
    SHARED_ID = "whose id a dev or test graph has too (add a source column, or a split column that says train)"


@dataclass(frozen=True)
class _Row:
    """`position` is the graph's number, in a file that has neither sources nor ids."""

    place: str
    texts: Sequence[str]
    id: str = ""
    source: str | None = None
    split: str = ""
    position: int | None = None


def read_paraphrases(
    path: str, encoding: str | None, graphs: Sequence[Graph], held_out: Sequence[Graph] = ()
) -> list[list[str]]:
    """Each graph's paraphrases: by their sources, else by their ids, else the same number of lines for each.

    Those that belong to no one graph, or could reveal one of `held_out`, are left out with a warning.
    """
    name = shown(path)
    rows = _rows(Files(encoding), path, graphs)
    index = _Index(graphs, held_out, has_training_split=any(row.split in _TRAINING for row in rows))
    paraphrases: list[list[str]] = [[] for _ in graphs]
    omitted: dict[_Omission, list[str]] = collections.defaultdict(list)
    for row in rows:
        owners = index.owners(row)
        for text in filter(None, row.texts):
            if isinstance(owners, _Omission):
                omitted[owners].append(row.place)
            elif key(text) in index.held_out_keys:
                omitted[_Omission.HELD_OUT_TEXT].append(row.place)
            else:
                for number in owners:
                    paraphrases[number].append(text)
    notes = [
        f"Left out {counted(len(places), 'paraphrase')} {omission.value}, first at {places[0]}."
        for omission, places in omitted.items()
    ]
    if not any(paraphrases) and rows[0].source is not None and _Omission.UNKNOWN_SOURCE in omitted:
        raise InputError(f"No source in {name} is a sentence of these graphs. Paraphrase `paraeval amr sentences`.")
    if not any(paraphrases):
        raise InputError(" ".join([f"{name} has no paraphrase for these graphs.", *notes, "Check the file."]))
    for note in notes:
        warn(note)
    usable = [texts for graph, texts in zip(graphs, paraphrases, strict=True) if not index.is_held_out(graph)]
    if bare := usable.count([]):
        warn(f"{name} has no paraphrase for {counted(bare, 'graph')} of {len(usable)}.")
    return paraphrases


def _names(graphs: Iterable[Graph]) -> dict[str, list[int]]:
    """The numbers of the graphs that each name may mean. `ID#2` is the second graph with that id."""
    by_id = collections.defaultdict(list)
    for number, graph in enumerate(graphs):
        if graph.id:
            by_id[graph.id].append(number)
    counted_off = {f"{name}#{nth}": [number] for name in by_id for nth, number in enumerate(by_id[name], 1)}
    return counted_off | by_id


class _Index:
    def __init__(self, graphs: Sequence[Graph], held_out: Sequence[Graph], *, has_training_split: bool) -> None:
        self.held_out_keys = text_keys(held_out)
        self._held_out_names = _names(held_out)
        self._graphs = graphs
        self._has_training_split = has_training_split
        self._by_name = _names(graphs)
        self._by_key = collections.defaultdict(list)
        for number, graph in enumerate(graphs):
            self._by_key[key(graph.sentence)].append(number)

    def is_held_out(self, graph: Graph) -> bool:
        return key(graph.sentence) in self.held_out_keys

    def owners(self, row: _Row) -> list[int] | _Omission:
        if row.position is not None:
            found: list[int] | _Omission = [row.position]
        else:
            found = self._by_id(row) if row.source is None else self._by_source(row.source, row.id)
        if isinstance(found, list) and self.is_held_out(self._graphs[found[0]]):
            return _Omission.HELD_OUT
        return found

    def _by_source(self, source: str, name: str) -> list[int] | _Omission:
        """Tokenisation may hide a sentence, so it is sought by its key too, but "1.5 mg" before "15 mg"."""
        alike = self._by_key.get(key(source))
        if not alike:
            return _Omission.HELD_OUT if key(source) in self.held_out_keys else _Omission.UNKNOWN_SOURCE
        same = [number for number in alike if is_copy(self._graphs[number].sentence, source)] or alike
        return [number for number in same if number in self._by_name.get(name, ())] or same

    def _by_id(self, row: _Row) -> list[int] | _Omission:
        is_training = row.split in _TRAINING
        if row.split and self._has_training_split and not is_training:
            return _Omission.HELD_OUT
        numbers = self._by_name.get(row.id)
        if not numbers:
            return _Omission.HELD_OUT if row.id in self._held_out_names else _Omission.UNKNOWN_ID
        if self._graphs[numbers[0]].id in self._held_out_names and not is_training:
            return _Omission.SHARED_ID
        return numbers if len(numbers) == 1 else _Omission.REPEATED_ID


def _rows(files: Files, path: str, graphs: Sequence[Graph]) -> list[_Row]:
    names = _names(graphs)
    if document := _object_by_id(files, path, names):
        return list(_rows_of_object(document))
    sheet = files.sheet(path, files.layout(path), pool_systems=True)
    ids = _column(sheet, _ID_COLUMN)
    are_row_numbers = all(not name or (name.isdecimal() and name not in names) for name in ids)
    if sheet.sources is None and are_row_numbers:
        _refuse_headerless(sheet, names)
        return _rows_by_position(sheet, len(graphs))
    splits = _column(sheet, _SPLIT_COLUMN)
    return [
        _Row(sheet.place(row), texts, ids[row], sheet.sources[row] if sheet.sources else None, splits[row].lower())
        for row, texts in enumerate(sheet.predictions)
    ]


def _object_by_id(files: Files, path: str, names: Iterable[str]) -> Document | None:
    """A JSON object from ids to their paraphrases. Anything else is for the usual readers, with their errors."""
    if files.layout(path) in ("json", "jsonl"):
        with contextlib.suppress(InputError):
            document = Document.from_json(shown(path), files.lines(path))
            if any(isinstance(document.content.get(name), str | list) for name in names):
                return document
    return None


def _rows_of_object(document: Document) -> Iterator[_Row]:
    for name, given in document.content.items():
        place = document.place(name)
        texts = given if isinstance(given, list) else [given]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"{place}: the paraphrases of {name} are not texts. Give a list of strings.")
        yield _Row(place, clean_all(texts, lambda _, place=place: place), name.strip())  # type: ignore[misc]


def _column(sheet: Sheet, pattern: re.Pattern[str]) -> list[str]:
    """Blank where a row has no such cell."""
    rows = sheet.columns or [{}] * len(sheet.predictions)
    cells = (next((cell for column, cell in row.items() if pattern.fullmatch(column.strip())), None) for row in rows)
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _refuse_headerless(sheet: Sheet, names: Iterable[str]) -> None:
    first, tab, _ = "".join(sheet.predictions[0][:1]).partition("\t")
    if tab and first in names:
        raise InputError(f"{sheet.place(0)}: this table has no header. Start it with the names id and paraphrase.")


def _rows_by_position(sheet: Sheet, graphs: int) -> list[_Row]:
    rows = sheet.predictions
    per_graph = len(rows) // graphs
    if not per_graph or filled_length(rows) > per_graph * graphs:
        raise InputError(
            f"{sheet.name} has {counted(len(rows), 'line')} for {counted(graphs, 'graph')}. "
            "Give every graph the same number of lines, or give a table with a source or an id column."
        )
    return [_Row(sheet.place(row), rows[row], position=row // per_graph) for row in range(per_graph * graphs)]
