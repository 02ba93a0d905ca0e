"""Tables with a row for each prediction: its scores, and the other columns that it had in the input.

The table of `--sentences` has a row for each aligned part of a prediction, with the Filter's grade and problems.
"""

from __future__ import annotations

import collections
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from paraeval.core.corpus import Corpus
from paraeval.filter.problems import describe
from paraeval.readers.cells import arrow_array, unshown
from paraeval.results.scored import Scored, findings
from paraeval.text.normalize import normalize_corpus

if TYPE_CHECKING:
    import pandas
if TYPE_CHECKING:
    from paraeval.filter.grading import Grade
    from paraeval.metrics.filter import Filter

Row = dict[str, Any]
_DOCUMENTS_AT_ONCE = 32
"""The aligner holds the token states of them all."""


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


class Sentence(NamedTuple):
    """An aligned part, which may be several sentences or the whole pair. The texts are those that were graded."""

    source: str
    prediction: str
    score: float | None
    problems: str


class Graded(NamedTuple):
    """One prediction. `candidate` is its place among those of its item, from 0."""

    item: object
    candidate: int
    sentences: Sequence[Sentence]
    system: str = ""


def sentences_in(scored: Scored) -> list[list[Sentence]]:
    """For each prediction that the Filter has `scored`, item after item. One that `--pick` left out has none."""
    metric = cast("Filter", scored.metric)
    corpus = normalize_corpus(scored.corpus, metric.settings.normalize)
    pairs = [item.keeping([position]) for item in corpus.items for position in range(len(item.predictions))]
    texts = [(pair.source or "", pair.predictions[0]) for pair in pairs]
    of_each = findings([scored], counted_only=False)
    found: list[list[Sentence]] = [[] for _ in pairs]
    for index in scored.where.tolist():
        source, prediction = texts[index]
        problems = of_each[index].text if of_each else ""
        found[index] = [Sentence(source, prediction, float(scored.segments[index]), problems)]
    for index, grade in document_grades(scored):
        found[index] = list(_of_document(grade, *texts[index]))
    return found


def document_grades(scored: Scored) -> Iterator[tuple[int, Grade]]:
    """The index and the grade of each prediction that the Filter read in several parts."""
    documents = scored.where[scored.rows["parts"] > 1].tolist()
    if scored.models is None or not documents:
        return
    metric = cast("Filter", scored.metric)
    corpus = normalize_corpus(scored.corpus, metric.settings.normalize)
    pairs = [item.keeping([position]) for item in corpus.items for position in range(len(item.predictions))]
    models = scored.models.for_rereading()  # What this loads is freed on return, however long the report lives.
    for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
        indexes = documents[start : start + _DOCUMENTS_AT_ONCE]
        yield from zip(indexes, metric.grades([pairs[index] for index in indexes], models), strict=True)


def _of_document(grade: Grade, source: str, prediction: str) -> Iterator[Sentence]:
    """Its parts, and then each problem that lies in none, with the words at fault and the document's grade."""
    for part in grade.parts:
        yield Sentence(*part.part.pair, part.score, describe(part.problems, source, prediction))
    in_parts = {problem for part in grade.parts for problem in part.problems}
    for problem in grade.problems:
        if problem not in in_parts:
            before = source[slice(*problem.in_source)] if problem.in_source else ""
            after = prediction[slice(*problem.in_prediction)] if problem.in_prediction else ""
            yield Sentence(before, after, grade.score, problem.describe(source, prediction))


def numbered(segments: Iterable[Row]) -> list[Graded]:
    """From rows with `system`, `item` and `sentences`, in the order of the input."""
    earlier: collections.Counter[tuple[str, int]] = collections.Counter()
    graded = []
    for row in segments:
        graded.append(Graded(row["item"], earlier[row["system"], row["item"]], row["sentences"], row["system"]))
        earlier[row["system"], row["item"]] += 1
    return graded


def sentence_table(graded: Sequence[Graded]) -> RowTable:
    """The columns and rows. `system` and `candidate` are there only where there are several."""
    system = ["system"] if len({each.system for each in graded}) > 1 else []
    candidate = ["candidate"] if any(each.candidate for each in graded) else []
    owner = [*system, "item", *candidate]

    def rows() -> Iterator[Row]:
        for each in graded:
            for sentence in each.sentences:
                yield {column: getattr(each, column) for column in owner} | sentence._asdict()

    return RowTable([*owner, *Sentence._fields], rows(), {"score": float})
