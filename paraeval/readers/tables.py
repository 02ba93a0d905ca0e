"""A table of any format, whose columns are asked for by role."""

from __future__ import annotations

import functools
import itertools
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paraeval.core.corpus import clean_each, clean_rows
from paraeval.core.errors import InputError, warn
from paraeval.core.spools import spooled
from paraeval.readers import cells as cell_texts
from paraeval.readers import columns as names
from paraeval.readers.cells import plain
from paraeval.readers.origin import Origin, Record
from paraeval.readers.sheet import side_by_side

FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "xlsx")
_COLUMNS_SHOWN = 12
_FEWEST_TOKENS_TO_JOIN = 4


@dataclass(frozen=True)
class Table:
    """`chosen` maps a role, such as "source", to the name, position or path that a flag gave for it.

    Methods count rows from 0, and `place` names one for an error. `delimiter` is that of a CSV or TSV file.
    """

    origin: Origin
    records: Sequence[Record]
    chosen: Mapping[str, str]
    delimiter: str | None = None

    def __post_init__(self) -> None:
        if not self.records:
            raise InputError(f"{self.origin} has no rows. Give a header and at least one row.")

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def index(self) -> Any:
        """The pandas index of a frame, else None."""
        return self.origin.index

    @functools.cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(itertools.chain.from_iterable(cells for _, cells in self.records)))

    @functools.cached_property
    def lines(self) -> Sequence[int]:
        return spooled(line for line, _ in self.records)

    def place(self, row: int) -> str:
        return self.origin.at(self.lines[row])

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
        if column in self.columns:
            return spooled(self._sound(line, column, cells.get(column)) for line, cells in self.records)
        steps = names.path_steps(column)
        return spooled(cell_texts.follow(cells, steps) for _, cells in self.records)

    def values(self, role: str) -> Sequence[Any]:
        """Each row's cell for a role, whatever its type."""
        return self.cells(self.find(role, required=True)[0])

    def labels(self, column: str) -> Sequence[str]:
        """Each row's cell as a name, such as an id."""
        return spooled("" if cell is None else str(cell).strip() for cell in self.cells(column))

    def single(self, role: str) -> Sequence[str]:
        """The one text that each row has for a role."""
        rows = self.texts(self.find(role, required=True), role, required=True)
        for row, texts in enumerate(rows):
            if len(texts) != 1:
                raise InputError(f"{self.place(row)}: {len(texts)} values for the {role}. Give each row one.")
        return spooled(text for (text,) in rows)

    def several(self, role: str) -> Sequence[tuple[str, ...]]:
        """The texts that each row has for a role, without blank ones. The column may be absent, unless chosen."""
        rows = self.texts(self.find(role, required=role in self.chosen), role)
        return spooled(texts if all(texts) else tuple(filter(None, texts)) for texts in rows)

    def texts(
        self, columns: Sequence[str], role: str = "prediction", *, required: bool = False
    ) -> Sequence[tuple[str, ...]]:
        """For each row, all the texts in these columns, cleaned. `required` refuses a row with none of the keys."""
        if required and set(columns) <= set(self.columns):
            for row, (_, cells) in enumerate(self.records):
                if cells.keys().isdisjoint(columns):
                    raise InputError(f"{self.place(row)}: no {columns[0]!r}. Give every row that key.")
        by_column = [self._texts_of(column, role) for column in columns]
        return side_by_side(by_column) if by_column else spooled(() for _ in self.lines)

    def _sound(self, line: int, column: str, cell: Any) -> Any:
        if type(cell) is cell_texts.FaultyCell:
            raise InputError(f"{self.origin.at(line)}: {column!r} holds {cell[:60]!r}, {cell.kind}. {cell.fix}")
        return plain(cell)

    def _texts_of(self, column: str, role: str) -> Sequence[tuple[str, ...]]:
        plural = names.is_plural(column)
        cells = cell_texts.read_spelled(self.cells(column), plural=plural)
        if not plural or role == "source":
            cells = self._with_tokens_joined(column, cells)
        if all(type(cell) is str for cell in cells):
            return spooled(zip(clean_each(cells, self.place)))
        return spooled(clean_rows(self._texts_in(cells, column, role), self.place))

    def _texts_in(self, cells: Sequence[Any], column: str, role: str) -> Iterator[list[str]]:
        for row, cell in enumerate(cells):
            try:
                yield cell_texts.texts_in(cell, role)
            except cell_texts.NotTextError:
                raise self._not_text(row, column, cell, role) from None

    def _with_tokens_joined(self, column: str, cells: Sequence[Any]) -> Sequence[Any]:
        if not all(isinstance(cell, list) or cell in (None, "") for cell in cells):
            return cells
        if not cell_texts.are_tokens(cells, _FEWEST_TOKENS_TO_JOIN):
            return cells
        warn(
            f"{self.name}: every entry in the lists of {column!r} is one word, so each list is read as the tokens of "
            "one text. If they are separate texts, give the column a plural name."
        )
        return spooled(" ".join(cell or ()) for cell in cells)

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
            first = cell_texts.read_spelled(self.cells(column)[:1], plural=True)[0]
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

    def _not_text(self, row: int, column: str, cell: Any, role: str) -> InputError:
        path = _likeliest_path({column: cell})
        fix = f"Give the path to it, such as --{role}-column {path}." if path else "Give a string or a list of strings."
        return InputError(f"{self.place(row)}: {column!r} holds {reprlib.repr(cell):.60}, which is not text. {fix}")


def _likeliest_path(cells: Mapping[str, Any]) -> str | None:
    """The path to the nested string with the most words."""
    nested = {
        path: text
        for column, cell in cells.items()
        for path, text in cell_texts.text_paths(cell, column).items()
        if path != column
    }
    return max(nested, key=lambda path: len(nested[path].split()), default=None)
