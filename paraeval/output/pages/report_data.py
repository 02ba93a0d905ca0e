"""What the report's scripts read. `records.js` turns it into an object for each pair.

Pairs are stored as columns, and each text and item once, so that the page stays small. Scores keep every digit,
so that they are rounded only once. Texts are given as the metrics saw them, since that is where problems point.
"""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from paraeval.core.corpus import Corpus
from paraeval.core.items import Item
from paraeval.filter.problems import Problem, Span
from paraeval.output import scores
from paraeval.output.pages.frame import Writing, writing_of
from paraeval.results.report import Report, corpus_of, findings_of, or_none, scored_of
from paraeval.results.scored import Findings, Scored, Tally, finds_problems
from paraeval.results.segments import document_grades
from paraeval.results.summary import Summary, System
from paraeval.text.normalize import normalize_corpus

if TYPE_CHECKING:
    from paraeval.filter.grading import Grade

# The pairs start sorted by the first of these that was scored.
_SORT_BY = ("filter", "meaning", "relevance", "bertscore", "chrf++", "bleu")
# Only ids are copied from the input's other columns, which may be large or private.
_ID_COLUMN = re.compile(r"(?i:item|(.*[_ .-])?(id[xs]?|[qsu]id|[gu]uid|key))|.*[a-z]I[dD]")
_Key = TypeVar("_Key", bound=Hashable)


class _Numbering(dict[_Key, int], Generic[_Key]):
    """Numbers its keys in the order in which they are first asked for."""

    def __missing__(self, key: _Key) -> int:
        self[key] = len(self)
        return self[key]


class ReportData:
    """`tallies` has one for each row of the summary, if a metric finds problems."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.systems: _Numbering[tuple[str, bool]] = _Numbering()
        self.groups: _Numbering[str] = _Numbering()
        self.tallies: list[Tally] = []
        metrics = summary.metrics
        self._finder = next((name for name in _SORT_BY if name in metrics and finds_problems(metrics[name])), None)
        self._steps = next(iter(metrics.values())).settings.normalize
        self._texts: _Numbering[str] = _Numbering()
        self._writings: dict[str, Writing] = {}
        self._files: _Numbering[str] = _Numbering()
        self._items: _Numbering[tuple[str | None, int | None, tuple[int, ...], int]] = _Numbering()
        self._rows = list(map(self._row, summary.systems))

    def for_scripts(self, digits: int) -> dict[str, Any]:
        names = list(self.summary.metrics)
        writings: _Numbering[Writing] = _Numbering()
        writing_numbers = [writings[self._writings[text]] for text in self._texts]
        return {
            "digits": digits,
            "normalized": self._steps,
            "metrics": [
                {"name": name, "title": scores.heading(self.summary, name), "higher": metric.higher_is_better}
                for name, metric in self.summary.metrics.items()
            ],
            "sort": next((names.index(name) for name in _SORT_BY if name in names), 0),
            "finder": names.index(self._finder) if self._finder else None,
            "systems": [{"name": name, "baseline": baseline} for name, baseline in self.systems],
            "groups": list(self.groups),
            "rows": self._rows,
            "items": [[source, references] for _, source, references, _ in self._items],
            "files": list(self._files),
            "texts": list(self._texts),
            "writingOfText": writing_numbers,
            "writings": [writing._asdict() for writing in writings],
        }

    def _row(self, system: System) -> dict[str, Any]:
        """A row of the table of scores, with its runs."""
        runs = []
        counted: list[Findings] = []
        for report in system.reports:
            corpus = normalize_corpus(corpus_of(report), self._steps)
            run = self._run(report, corpus, system.group)
            if self._finder:
                counted += self._add_problems(run, report, corpus, scored_of(report[self._finder]))
            runs.append(run)
        if self._finder:
            self.tallies.append(Tally.of(counted))
        return {
            "name": system.label,
            "baseline": system.baseline,
            "system": self.systems[system.name, system.baseline],
            "group": None if system.group is None else self.groups[system.group],
            "scores": [{"score": entry.score, "ci": entry.ci} for entry in system.entries.values()],
            "runs": runs,
        }

    def _run(self, report: Report, corpus: Corpus, group: str | None) -> dict[str, Any]:
        """Its columns, which name texts, files and items by their numbers."""
        scored = [scored_of(result) for result in report.values()]
        settings = scored[0].metric.settings
        run: dict[str, Any] = {"item": [], "prediction": [], "file": [], "line": [], "problems": {}, "parts": {}}
        repeats: collections.Counter[object] = collections.Counter()
        for number, item in enumerate(corpus.items):
            lang = settings.lang if settings.lang_given else item.lang or settings.lang
            source = None if item.source is None else self._text(item.source, lang)
            references = tuple(self._text(text, lang) for text in item.references)
            if item.source:
                lang = self._writings[item.source].lang
            # Systems may list their items in different orders, so those are known by their texts and repeats.
            repeats[source, references] += 1
            for prediction in item.predictions:
                file, _, line = corpus.locate_prediction(len(run["item"]), number).rpartition(" ")
                run["item"].append(self._items[group, source, references, repeats[source, references]])
                run["prediction"].append(self._text(prediction, lang))
                run["file"].append(self._files[file])
                run["line"].append(line)
        run["ids"] = _ids(corpus.columns or ())
        run["scores"] = [list(map(or_none, each.segments.tolist())) for each in scored]
        run["unpicked"] = list(map(_unpicked, scored))
        return run

    def _text(self, text: str, lang: str) -> int:
        if text not in self._writings:
            self._writings[text] = writing_of(text, lang)
        return self._texts[text]

    def _add_problems(self, run: dict[str, Any], report: Report, corpus: Corpus, scored: Scored) -> list[Findings]:
        """Gives the findings that count. A document has all its problems here, where its statistics hold a few."""
        pairs = [item.keeping([position]) for item in corpus.items for position in range(len(item.predictions))]
        findings = findings_of(report) or [Findings()] * len(pairs)
        problems: list[Sequence[Problem]] = [found.problems for found in findings]
        for index, grade in () if corpus.baseline else document_grades(scored):
            problems[index] = grade.problems
            run["parts"][index] = list(self._parts(grade, pairs[index]))
        for index, (pair, found) in enumerate(zip(pairs, problems, strict=True)):
            if found:
                run["problems"][index] = [_problem(each, pair, each.in_source, each.in_prediction) for each in found]
        kinds = (dict.fromkeys(each.kind for each in problems[index]) for index in scored.where[scored.counted])
        return [Findings(tuple(each)) for each in kinds]

    def _parts(self, grade: Grade, pair: Item) -> Iterator[dict[str, Any]]:
        """A document's aligned parts, in the order of its source. Their problems point into the parts' own texts."""
        for graded in grade.parts:
            source, prediction = graded.part.source, graded.part.prediction
            yield {
                "source": self._text(str(source), self._writings[source.text].lang),
                "prediction": self._text(str(prediction), self._writings[prediction.text].lang),
                "score": graded.score,
                "problems": [
                    _problem(
                        each, pair, _within(source.spans, each.in_source), _within(prediction.spans, each.in_prediction)
                    )
                    for each in graded.problems
                ],
            }


def _problem(problem: Problem, pair: Item, in_source: Span | None, in_prediction: Span | None) -> dict[str, Any]:
    text = problem.describe(pair.source or "", pair.predictions[0])
    return {"kind": problem.kind, "text": text, "inSource": in_source, "inPrediction": in_prediction}


def _within(sentences: Sequence[Span], span: Span | None) -> Span | None:
    """Where a span of a text lies in some of its sentences, once they are joined with spaces.

    >>> _within([(10, 20), (50, 60)], (52, 70)), _within([(10, 20)], (20, 25))
    ((13, 21), None)
    """
    if span is None:
        return None
    offsets = itertools.accumulate((end - start + 1 for start, end in sentences), initial=0)
    pieces = [
        (offset + max(span[0], start) - start, offset + min(span[1], end) - start)
        for offset, (start, end) in zip(offsets, sentences, strict=False)
        if start < span[1] and span[0] < end
    ]
    return (pieces[0][0], pieces[-1][1]) if pieces else None


def _ids(rows: Sequence[Mapping[str, Any]]) -> list[tuple[str, list[str]]]:
    """Each column of ids, with its cells."""
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    return [
        (name, ["" if cells.get(name) is None else str(cells[name]) for cells in rows])
        for name in names
        if _ID_COLUMN.fullmatch(name.strip())
    ]


def _unpicked(scored: Scored) -> list[int]:
    """The predictions that `--pick` leaves out of a metric's score. A metric that scored none picks none."""
    picked = scored.where[scored.counted]
    return list(np.setdiff1d(np.arange(len(scored.segments)), picked).tolist()) if len(picked) else []
