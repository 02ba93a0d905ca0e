"""What the report's scripts read. `records.js` turns it into an object for each pair.

Pairs are stored as columns, and each text and item once, so that the page stays small. Scores keep every digit,
so that they are rounded only once.
"""

from __future__ import annotations

import collections
from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from paraeval.core.corpus import Corpus
from paraeval.output import scores
from paraeval.results.explanations import finds_problems
from paraeval.results.report import Report, corpus_of, findings_of, or_none, scored_of
from paraeval.results.scored import Scored
from paraeval.results.summary import Summary, System
from paraeval.text.normalize import normalize_corpus

# The pairs start sorted by the first of these that was scored.
_SORT_BY = ("filter", "meaning", "relevance", "bertscore", "chrf++", "bleu")
_Key = TypeVar("_Key", bound=Hashable)


class _Places(dict[_Key, int], Generic[_Key]):
    """Numbers its keys in the order in which they are first asked for."""

    def __missing__(self, key: _Key) -> int:
        self[key] = len(self)
        return self[key]


def system_places(summary: Summary) -> dict[tuple[str, bool], int]:
    """A number for each system, by its name and whether it is a baseline. Its groups share it."""
    names = dict.fromkeys((system.name, system.baseline) for system in summary.systems)
    return {name: place for place, name in enumerate(names)}


def group_places(summary: Summary) -> dict[str, int]:
    groups = dict.fromkeys(system.group for system in summary.systems if system.group is not None)
    return {group: place for place, group in enumerate(groups)}


def of(summary: Summary, digits: int) -> dict[str, Any]:
    names = list(summary.metrics)
    finders = [name for name in _SORT_BY if name in names and finds_problems(summary.metrics[name])]
    columns = _Columns(summary)
    runs = [
        {"row": row, "number": number if len(system.reports) > 1 else None, **columns.of_run(report, system.group)}
        for row, system in enumerate(summary.systems)
        for number, report in enumerate(system.reports, 1)
    ]
    systems = system_places(summary)
    groups = group_places(summary)
    return {
        "digits": digits,
        "normalized": columns.steps,
        "metrics": [
            {"name": name, "title": scores.heading(summary, name), "higher": metric.higher_is_better}
            for name, metric in summary.metrics.items()
        ],
        "sort": next((names.index(name) for name in _SORT_BY if name in names), 0),
        "finder": names.index(finders[0]) if finders else None,
        "systems": [{"name": name, "baseline": baseline} for name, baseline in systems],
        "groups": list(groups),
        "rows": [_row(system, systems, groups) for system in summary.systems],
        "runs": runs,
        "items": [[source, references] for _, source, references, _ in columns.items],
        "texts": list(columns.texts),
    }


def _row(system: System, systems: dict[tuple[str, bool], int], groups: dict[str, int]) -> dict[str, Any]:
    """A row of the table of scores."""
    return {
        "name": system.label,
        "baseline": system.baseline,
        "system": systems[system.name, system.baseline],
        "group": None if system.group is None else groups[system.group],
        "scores": [{"score": entry.score, "ci": entry.ci} for entry in system.entries.values()],
    }


class _Columns:
    """Makes each run's columns, which name texts and items by their places in `texts` and `items`.

    Texts are given as the metrics saw them, since that is where the spans of problems point.
    """

    def __init__(self, summary: Summary) -> None:
        self.steps = next(iter(summary.metrics.values())).settings.normalize
        self.texts: _Places[str] = _Places()
        self.items: _Places[tuple[str | None, int | None, tuple[int, ...], int]] = _Places()

    def of_run(self, report: Report, group: str | None) -> dict[str, Any]:
        corpus = normalize_corpus(corpus_of(report), self.steps)
        predictions = [text for item in corpus.items for text in item.predictions]
        owners = np.repeat(np.arange(len(corpus.items)), corpus.sizes).tolist()
        places = [corpus.locate_prediction(index, item).rpartition(" ") for index, item in enumerate(owners)]
        scored = [scored_of(result) for result in report.values()]
        return {
            "item": np.repeat(self._items(corpus, group), corpus.sizes).tolist(),
            "prediction": [self.texts[text] for text in predictions],
            "file": [self.texts[file] for file, _, _ in places],
            "line": [line for _, _, line in places],
            "scores": [list(map(or_none, each.segments.tolist())) for each in scored],
            "uncounted": list(map(_uncounted, scored)),
            "problems": _problems(report, corpus),
        }

    def _items(self, corpus: Corpus, group: str | None) -> list[int]:
        """Systems may list their items in different orders, so those are known by their texts and repeats."""
        repeats: collections.Counter[object] = collections.Counter()
        places = []
        for item in corpus.items:
            source = None if item.source is None else self.texts[item.source]
            references = tuple(self.texts[text] for text in item.references)
            repeats[source, references] += 1
            places.append(self.items[group, source, references, repeats[source, references]])
        return places


def _uncounted(scored: Scored) -> Sequence[int]:
    """The predictions that `--pick` leaves out of a metric's score."""
    left_out = np.ones(len(scored.segments), bool)
    left_out[scored.where[scored.counted]] = False
    return list(np.flatnonzero(left_out).tolist())


def _problems(report: Report, corpus: Corpus) -> dict[int, list[dict[str, Any]]]:
    """By prediction, for those that have any."""
    findings = findings_of(report)
    if findings is None:
        return {}
    pairs = [(item.source or "", text) for item in corpus.items for text in item.predictions]
    return {
        index: [
            {
                "kind": problem.kind,
                "text": problem.describe(*pairs[index]),
                "inSource": problem.in_source,
                "inPrediction": problem.in_prediction,
            }
            for problem in found.problems
        ]
        for index, found in enumerate(findings)
        if found.problems
    }
