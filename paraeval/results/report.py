"""The scores of one system."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, unknown
from paraeval.results.scored import Findings, Scored, findings
from paraeval.results.segments import (
    Carried,
    Segments,
    Sentence,
    as_frame,
    as_html,
    numbered,
    sentence_table,
    sentences_in,
)

if TYPE_CHECKING:
    import pandas


def or_none(value: float | Array) -> float | None:
    return None if math.isnan(value) else float(value)


@dataclass(frozen=True)
class Result:
    """One metric's score in a `Report`.

    Attributes:
        score: The score of the whole system, or None where it is undefined.
        signature: All that the score depends on, to quote with it.
        ci: Its 95% confidence interval, if one was asked for.

    Examples:
        >>> import paraeval
        >>> result = paraeval.score(["a b", "c x"], references=["a b", "c d"], metrics=["ter"])["ter"]
        >>> result.score, result.segments
        (25.0, [0.0, 50.0])
    """

    score: float | None
    signature: str
    ci: tuple[float, float] | None = None
    _scored: Scored | None = field(default=None, repr=False, compare=False)

    @functools.cached_property
    def segments(self) -> list[float | None]:
        """The score of each prediction, in input order."""
        assert self._scored
        return list(map(or_none, self._scored.segments[self._scored.corpus.input_order].tolist()))


class Report(Mapping[str, Result]):
    """The scores of one system: a mapping from each metric's name to its `Result`.

    `score` and `Scorer` make reports. A notebook shows one as a table.

    Raises:
        KeyError: For a metric that was not scored.

    Examples:
        >>> import paraeval
        >>> report = paraeval.score(["a b", "c x"], sources=["a b", "c d"], metrics=["copy-rate"])
        >>> report["copy-rate"].score
        50.0
        >>> report.to_frame()["copy-rate"].tolist()
        [100.0, 0.0]
    """

    def __init__(self, corpus: Corpus, results: Mapping[str, Result]) -> None:
        self._corpus, self._results = corpus, dict(results)

    def __getitem__(self, metric: str) -> Result:
        if metric not in self._results:
            raise KeyError(str(unknown("metric in this report:", str(metric), self._results)))
        return self._results[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"Report({self.to_dict()})"

    def _repr_html_(self) -> str:
        import pandas

        table = pandas.DataFrame({"score": self.to_dict()})
        if any(result.ci for result in self.values()):
            table[["low", "high"]] = [result.ci or (math.nan, math.nan) for result in self.values()]
        table["signature"] = [result.signature for result in self.values()]
        return as_html(table.rename_axis("metric").reset_index())

    def to_dict(self) -> dict[str, float | None]:
        """Give the scores in a flat form, for loggers.

        Returns:
            Each metric's score by its name, or None where it is undefined.
        """
        return {name: result.score for name, result in self.items()}

    def to_frame(self) -> pandas.DataFrame:
        """Give each prediction's scores, as `--segments` does.

        Returns:
            A row for each prediction, in input order, with `system`, `item`, `source`, `prediction`, each metric
                and the input's other columns. With the Filter, `problems` says what is wrong with each.
                The rows of a DataFrame or Series keep their index.
        """
        segments = segments_of(self)
        table = segments.table(Carried.beside(segments.columns, [self._corpus]))
        return as_frame(table, self._corpus, self._corpus.input_order)

    @functools.cached_property
    def sentences(self) -> pandas.DataFrame:
        """The Filter's grade for each aligned part of each prediction, as `--sentences` writes them.

        The columns are `item`, the part's `source` and `prediction`, `score` and `problems`, and `candidate` where an
        item has several. The rows of a DataFrame or Series keep their index. The report must have the metric `filter`.
        """
        graded = numbered(Segments(self._corpus, {"sentences": sentences_of(self)}).rows(Carried({})))
        predictions = self._corpus.input_order.repeat([len(each.sentences) for each in graded])
        return as_frame(sentence_table(graded), self._corpus, predictions)


def corpus_of(report: Report) -> Corpus:
    return report._corpus


def scored_of(result: Result) -> Scored:
    assert result._scored
    return result._scored


def findings_of(report: Report, *, counted_only: bool = False) -> list[Findings] | None:
    """Each prediction's problems, item after item, or only of those that make the score.

    None if no metric of the report finds problems.
    """
    return findings(_learned(report), counted_only=counted_only)


def sentences_of(report: Report) -> list[list[Sentence]]:
    """Each prediction's aligned parts, item after item."""
    if "filter" not in report:
        raise InputError("Only the Filter grades sentences, and this report lacks it. Add 'filter' to the metrics.")
    return sentences_in(scored_of(report["filter"]))


def _learned(report: Report) -> list[Scored]:
    return [scored_of(report[name]) for name in ("filter", "meaning", "judge") if name in report]


def segments_of(report: Report) -> Segments:
    """The columns of results in `--segments` and `Report.to_frame`."""
    results: dict[str, Iterable[Any]] = {
        name: map(or_none, scored_of(result).segments) for name, result in report.items()
    }
    if (found := findings_of(report)) is not None:
        results["problems"] = [each.text for each in found]
    return Segments(corpus_of(report), results, scores=list(report))
