"""The rows of `--sentences`: the Filter's grade and problems for each aligned part of a prediction."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from paraeval.filter.problems import describe
from paraeval.results import explanations
from paraeval.results.scored import Scored
from paraeval.results.segments import Row, RowTable
from paraeval.text.normalize import normalize_corpus

if TYPE_CHECKING:
    from paraeval.filter.grading import Grade
    from paraeval.metrics.filter import Filter

_DOCUMENTS_AT_ONCE = 32
"""The aligner holds the token states of them all."""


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
    findings = explanations.findings([scored], counted_only=False)
    found: list[list[Sentence]] = [[] for _ in pairs]
    for index in scored.where.tolist():
        source, prediction = texts[index]
        problems = findings[index].text if findings else ""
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
        yield Sentence(*part.texts, part.score, describe(part.problems, source, prediction))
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
