"""A table of any format, whose columns are asked for by role."""

from __future__ import annotations

import functools
import itertools
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from paraeval.core.corpus import clean_all, clean_rows
from paraeval.core.errors import InputError, warn
from paraeval.core.store import Store, batches_of, in_batches
from paraeval.readers import cells as cell_texts
from paraeval.readers import columns as names
from paraeval.readers.cells import plain

Record = tuple[int, dict[str, Any]]
"""The number of a row, such as the line that it starts on, and its cells by column."""

FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "xlsx")
SHARD_SPAN = 1 << 40
"""The rows of shard N are numbered from N times this, so that one number names both a file and a line."""
_COLUMNS_SHOWN = 12
_FEWEST_TOKENS_TO_JOIN = 4

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Origin:
    """Where rows came from, in the words that an error uses.

    A file counts lines or rows from 1. A frame or a list counts from 0, unless it has a pandas `index`.
    `stored_index` holds the labels of an unnamed index that pandas wrote into a file, and `shards` the files of a
    folder or a glob.
    """

    name: str
    kind: Literal["text file", "binary file", "frame", "list"] = "text file"
    index: Any = field(default=None, compare=False, repr=False)
    stored_index: Sequence[Any] | None = field(default=None, compare=False, repr=False)
    shards: Sequence[Origin] = ()

    def __str__(self) -> str:
        return self.name

    @property
    def is_file(self) -> bool:
        return self.kind in ("text file", "binary file")

    @property
    def row_labels(self) -> Any:
        """What pandas calls the rows, in a frame, a Series or a file. None where it never held them."""
        return self.stored_index if self.index is None else self.index

    def at(self, number: int) -> str:
        """Such as `preds.txt, line 3`, `the frame, row 'b'` or `sources[2]`."""
        if self.shards:
            shard, number = divmod(number, SHARD_SPAN)
            return self.shards[shard].at(number)
        if self.index is not None:
            (label,) = self.index[number : number + 1].tolist()
            position = "" if self.index.is_unique else f" (position {number})"
            return f"{self.name}, row {label!r}{position}"
        if self.kind == "list":
            return f"{self.name}[{number}]"
        return f"{self.name}, {'line' if self.kind == 'text file' else 'row'} {number}"


@dataclass(frozen=True)
class Table:
    """`chosen` maps a role, such as "source", to the name, position or path that a flag gave for it.

    Methods count rows from 0, and `place` names one for an error. `delimiter` is that of a CSV or TSV file, and
    `types` has the Arrow type or pandas dtype of each column that has one.
    """

    origin: Origin
    records: Sequence[Record]
    chosen: Mapping[str, str]
    delimiter: str | None = None
    types: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def index(self) -> Any:
        """The pandas index of a frame, else None."""
        return self.origin.index

    @property
    def columns(self) -> list[str]:
        return self._outline[0]

    @property
    def lines(self) -> Sequence[int]:
        return self._outline[1]

    @functools.cached_property
    def _outline(self) -> tuple[list[str], Sequence[int]]:
        """The columns and the lines, from one walk over the rows."""
        columns: dict[str, None] = {}
        lines: Store[int] = Store()
        for batch in batches_of(self.records):
            columns |= dict.fromkeys(itertools.chain.from_iterable([cells for _, cells in batch]))
            lines.add([line for line, _ in batch])
        return list(columns), lines

    def place(self, row: int) -> str:
        return self.origin.at(self.lines[row])

    def collect(self, read: Callable[[list[Record]], list[_Value]]) -> Sequence[_Value]:
        """What `read` finds in each batch of rows."""
        return Store(map(read, batches_of(self.records)))

    def named(self, name: str) -> list[str]:
        """The columns of this name, in any case."""
        return [column for column in self.columns if names.fold(column) == names.fold(name)]

    def find(self, role: str, *, required: bool = False) -> list[str]:
        """The role's column or path, or its several, such as `ref1` and `ref2`. Every command resolves them here."""
        if role in self.chosen:
            found = self._chosen_for(role)
        else:
            taken = {column for rival in names.rivals(role) for column in self._chosen_for(rival)}
            free = [column for column in self.columns if column not in taken]
            found = names.usual_for(role, free, self.name) or self._chats_for(role)
            if role == "source" and not found:
                found = self._text_beside_predictions(free)
        if required and not found:
            raise self._no_column(role)
        return found

    def cells(self, column: str) -> Sequence[Any]:
        """Each row's cell in a column, or at the end of a path. None stands for a missing one."""
        return self.collect(lambda batch: self._cells(batch, column))

    def values(self, role: str) -> Sequence[Any]:
        """Each row's cell for a role, whatever its type."""
        return self.cells(self.find(role, required=True)[0])

    def labels(self, column: str) -> Sequence[str]:
        """Each row's cell as a name, such as an id."""
        return self.collect(lambda batch: list(map(_label, self._cells(batch, column))))

    def single(self, role: str) -> Sequence[str]:
        """The one text that each row has for a role."""
        read = self._reader(self.find(role, required=True), role, required=True)

        def of_batch(batch: list[Record]) -> list[str]:
            rows = read(batch)
            for (line, _), texts in zip(batch, rows, strict=True):
                if len(texts) != 1:
                    raise InputError(f"{self.origin.at(line)}: {len(texts)} values for the {role}. Give each row one.")
            return [text for (text,) in rows]

        return self.collect(of_batch)

    def several(self, role: str) -> Sequence[tuple[str, ...]]:
        """The texts that each row has for a role, without blank ones. The column may be absent, unless chosen."""
        read = self._reader(self.find(role, required=role in self.chosen), role, required=False)
        return self.collect(lambda batch: list(map(without_blanks, read(batch))))

    def texts(
        self, columns: Sequence[str], role: str = "prediction", *, required: bool = False
    ) -> Sequence[tuple[str, ...]]:
        """For each row, all the texts in these columns, cleaned. `required` refuses a row with none of the keys."""
        return self.collect(self._reader(columns, role, required=required))

    def _cells(self, batch: Sequence[Record], column: str) -> list[Any]:
        if column not in self.columns:
            steps = names.path_steps(column)
            return [cell_texts.follow(cells, steps) for _, cells in batch]
        found = [cells.get(column) for _, cells in batch]
        if set(map(type, found)) == {str}:
            return found
        for (line, _), cell in zip(batch, found, strict=True):
            if isinstance(cell, cell_texts.ShownCell) and cell.fault:
                raise InputError(f"{self.origin.at(line)}: {column!r} holds {cell[:60]!r}, {cell.fault}")
        return list(map(plain, found))

    def _all_cells(self, column: str) -> Iterator[Any]:
        for batch in batches_of(self.records):
            yield from self._cells(batch, column)

    def _reader(
        self, columns: Sequence[str], role: str, *, required: bool
    ) -> Callable[[list[Record]], list[tuple[str, ...]]]:
        """Reads the texts of a batch. How a column is read depends on all its cells, so that is settled first."""
        decoders = {column: self._decoder(column, role) for column in columns}
        needs_key = required and set(columns) <= set(self.columns)

        def read(batch: list[Record]) -> list[tuple[str, ...]]:
            for line, cells in batch if needs_key else ():
                if cells.keys().isdisjoint(columns):
                    raise InputError(f"{self.origin.at(line)}: no {columns[0]!r}. Give every row that key.")
            by_column = [self._texts(batch, column, role, decoders[column]) for column in columns]
            return list(side_by_side(by_column)) if by_column else [()] * len(batch)

        return read

    def _decoder(self, column: str, role: str) -> Callable[[Any], Any] | None:
        """What turns a cell into a text or a list of them. None for a column of ordinary texts.

        A string that spells a list among ordinary texts is a text, unless the column's name is plural.
        """
        plural = names.is_plural(column)
        if not plural and any(map(cell_texts.is_plain_text, self._all_cells(column))):
            return None
        values = map(cell_texts.read_spelled, self._all_cells(column))
        if (plural and role != "source") or not cell_texts.are_tokens(values, _FEWEST_TOKENS_TO_JOIN):
            return cell_texts.read_spelled
        warn(
            f"{self.name}: every entry in the lists of {column!r} is one word, so each list is read as the tokens of "
            "one text. If they are separate texts, give the column a plural name."
        )
        return lambda cell: " ".join(cell_texts.read_spelled(cell) or ())

    def _texts(
        self, batch: Sequence[Record], column: str, role: str, decode: Callable[[Any], Any] | None
    ) -> list[tuple[str, ...]]:
        def place(row: int) -> str:
            return self.origin.at(batch[row][0])

        cells = self._cells(batch, column)
        if decode:
            cells = list(map(decode, cells))
        if set(map(type, cells)) == {str}:
            return list(zip(clean_all(cells, place)))
        rows = []
        for row, cell in enumerate(cells):
            try:
                rows.append(cell_texts.texts_in(cell, role))
            except cell_texts.NotTextError:
                raise _not_text(place(row), column, cell, role) from None
        return clean_rows(rows, place)

    def _chosen_for(self, role: str) -> list[str]:
        return names.named_by(self.chosen[role], self.columns, self._is_path) if role in self.chosen else []

    def _is_path(self, path: str) -> bool:
        steps = names.path_steps(path)
        return steps[0] in self.columns and any(
            cell_texts.follow(cells, steps) is not None for _, cells in self.records
        )

    def _chats_for(self, role: str) -> list[str]:
        """A chat holds a prediction and its source, for a table that has no other column for them."""
        if role not in ("prediction", "source"):
            return []
        candidates = [*self._chosen_for("prediction"), *(c for c in self.columns if names.fold(c) in names.CHAT_NAMES)]
        for column in candidates:
            first = cell_texts.read_spelled(next(self._all_cells(column)))
            if cell_texts.has_user_turn(first):
                return [column]
        return []

    def _text_beside_predictions(self, free: Sequence[str]) -> list[str]:
        """Labelled data calls its originals `text`."""
        has_predictions = self._chosen_for("prediction") or any(names.is_usual_for("prediction", name) for name in free)
        return [column for column in self.named("text") if column in free] if has_predictions else []

    def _no_column(self, role: str) -> InputError:
        header = self.origin.at(1) if self.origin.kind == "text file" else self.name
        shown = ", ".join(repr(column[:40]) for column in self.columns[:_COLUMNS_SHOWN])
        nested = {column: cell for column, cell in self.records[0][1].items() if not isinstance(cell, str)}
        if path := _likeliest_path(nested):
            fix = f"Name it with --{role}-column, which takes a path such as {path}."
        elif self.origin.is_file and not names.could_be_names(self.columns):
            position = min(2, len(self.columns))
            fix = f"If the file has no header, give the column's position, such as --{role}-column {position}."
        else:
            fix = f"Give the table a header that has one, or name it with --{role}-column."
        wanted = self.chosen.get(role, role)
        lacking = f"column {wanted}" if wanted.isdecimal() else f"{wanted} column"
        return InputError(f"{header}: no {lacking} among {shown or 'none'}. {fix}")


def join_shards(name: str, tables: Iterable[Table]) -> Table:
    """One table of them all. A column keeps its type where the shards agree on it."""
    shards: list[Table] = []

    def records() -> Iterator[Record]:
        for number, table in enumerate(tables):
            shards.append(replace(table, records=[]))
            yield from ((number * SHARD_SPAN + line, cells) for line, cells in table.records)

    joined = Store(in_batches(records()))
    first = shards[0]
    origin = Origin(name, first.origin.kind, shards=[Origin(shard.name, shard.origin.kind) for shard in shards])
    types = {column: kind for shard in shards for column, kind in shard.types.items()}
    agreed = {
        column: kind for column, kind in types.items() if all(shard.types.get(column, kind) == kind for shard in shards)
    }
    return replace(first, origin=origin, records=joined, types=agreed)


def side_by_side(columns: Sequence[Iterable[tuple[str, ...]]]) -> Iterable[tuple[str, ...]]:
    """For each row, the texts that it has in all these columns."""
    return columns[0] if len(columns) == 1 else (sum(cells, ()) for cells in zip(*columns, strict=True))


def without_blanks(texts: tuple[str, ...]) -> tuple[str, ...]:
    return texts if all(texts) else tuple(filter(None, texts))


def _label(cell: Any) -> str:
    """Half of a surrogate pair, which cannot be written, becomes its escape."""
    return "" if cell is None else str(cell).strip().encode(errors="backslashreplace").decode()


def _not_text(place: str, column: str, cell: Any, role: str) -> InputError:
    path = _likeliest_path({column: cell})
    fix = f"Give the path to it, such as --{role}-column {path}." if path else "Give a string or a list of strings."
    return InputError(f"{place}: {column!r} holds {reprlib.repr(cell):.60}, which is not text. {fix}")


def _likeliest_path(cells: Mapping[str, Any]) -> str | None:
    """The path to the nested string with the most words."""
    nested = {
        path: text
        for column, cell in cells.items()
        for path, text in cell_texts.text_paths(cell, column).items()
        if path != column
    }
    return max(nested, key=lambda path: len(nested[path].split()), default=None)
