"""A row for each prediction: its scores, and the other columns that it had in the input."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from paraeval.core.corpus import Corpus
from paraeval.readers.cells import arrow_array, unshown

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]


class RowTable(NamedTuple):
    """Rows on their way to a file or a frame. `types` has `int`, `float`, an Arrow type or a dtype for some columns."""

    columns: Sequence[str]
    rows: Iterable[Row]
    types: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True)
class Carried:
    """The input's other columns. `names` gives each one's name in the output, and `types` is by that name."""

    names: dict[str, str]
    types: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def beside(cls, own: Collection[str], corpora: Sequence[Corpus]) -> Carried:
        """A column that is called like one of our `own` comes out as `input_score` and so on."""
        given = dict.fromkeys(column for corpus in corpora for column in corpus.column_names)
        taken = {*own, *given}
        names = {}
        for column in given:
            name = column
            while column in own and name in taken:
                name = f"input_{name}"
            taken.add(name)
            names[column] = name
        types = {}
        for column, name in names.items():
            kinds = [corpus.types.get(column) for corpus in corpora if column in corpus.column_names]
            if all(kind is not None and kind == kinds[0] for kind in kinds):
                types[name] = kinds[0]
        return cls(names, types)

    def cells(self, corpus: Corpus, prediction: int) -> Row:
        return self.renamed(corpus.columns[prediction] if corpus.columns else {})

    def renamed(self, cells: Mapping[str, Any]) -> Row:
        return {name: cells[column] for column, name in self.names.items() if column in cells}


@dataclass(frozen=True)
class Segments:
    """One corpus with columns of results. Each column runs over its predictions, item after item."""

    corpus: Corpus
    results: dict[str, Iterable[Any]]
    scores: Collection[str] = ()
    """Those of the `results` that are numbers."""

    @property
    def columns(self) -> list[str]:
        return ["system", "item", "source", "prediction", *self.results]

    def table(self, carried: Carried, rows: Iterable[Row] | None = None) -> RowTable:
        """Its own rows, or else `rows` that have the same columns."""
        types = {"item": int, **dict.fromkeys(self.scores, float), **carried.types}
        return RowTable([*self.columns, *carried.names.values()], rows or self.rows(carried), types)

    def rows(self, carried: Carried) -> Iterator[Row]:
        """In the order of the input."""
        return self.corpus.in_input_order(self._rows(carried))

    def _rows(self, carried: Carried) -> Iterator[Row]:
        results = {name: iter(column) for name, column in self.results.items()}
        other_cells = self.corpus.other_cells()
        for number, item in enumerate(self.corpus.items):
            for prediction in item.predictions:
                row = {"system": self.corpus.name, "item": number, "source": item.source, "prediction": prediction}
                yield (
                    row | {name: next(column) for name, column in results.items()} | carried.renamed(next(other_cells))
                )


def as_frame(table: RowTable, corpus: Corpus, predictions: Any) -> pandas.DataFrame:
    """`predictions` says which of the corpus's each row is about. Rows of a frame keep their labels in its index."""
    import pandas

    rows = list(table.rows)
    columns = {name: _series([row.get(name) for row in rows], table.types.get(name)) for name in table.columns}
    frame = pandas.DataFrame(columns)
    return frame if corpus.index is None else frame.set_axis(corpus.index.take(predictions))


def _series(cells: list[Any], kind: Any) -> pandas.Series:
    import pandas

    if type(kind).__module__.startswith("pyarrow"):
        return arrow_array(cells, kind).to_pandas(integer_object_nulls=True)
    try:
        return pandas.Series(list(map(unshown, cells)), dtype=kind)
    except UnicodeError:  # pandas' own strings cannot hold half of a surrogate pair.
        return pandas.Series(cells, dtype=object)


def as_html(table: pandas.DataFrame) -> str:
    """A small table in full, for a notebook. pandas escapes its text."""
    return str(table.to_html(index=False, na_rep="", float_format="{:.4g}".format, border=0))
