"""`filter --review`: the judge decides the few candidates that the Filter is least sure of."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, ModelError, counted, warn
from paraeval.core.items import Item
from paraeval.core.store import Store
from paraeval.engine.evaluation import sign
from paraeval.filter.rubric import is_rewritten
from paraeval.jobs.configuration import Setup
from paraeval.jobs.selector import Candidate, Selector, is_shipped_filter
from paraeval.metrics.judge import Judge
from paraeval.results.scored import Findings

ScoredBatch = tuple[list[Item], list[list[Candidate]]]
_STRICT = "Treat a minor difference as a major one."


class Doubt(NamedTuple):
    """A candidate that the judge may decide. `distance` is that of its score from the threshold."""

    distance: float
    number: int
    source: str
    prediction: str


class Review:
    """Asks the judge about at most `percent` of a corpus's candidates. Its grade then replaces the Filter's.

    Attributes:
        decided: The judge's grade and findings, by the candidate's index.
        summary: What the review did and what it cost, once it has run.
    """

    def __init__(self, percent: float, selector: Selector, corpus: Corpus, setup: Setup) -> None:
        """Checks the judge's settings, so that a mistake does not wait for the Filter."""
        if not is_shipped_filter(selector.metric):
            raise InputError(
                "--review needs the shipped Filter, whose scale the judge shares. Leave out --by and --filter-model."
            )
        if not selector.rules.min or selector.rules.min < 0:
            raise InputError("This --min keeps every grade, so --review has nothing to decide. Leave one of them out.")
        if selector.metric.values["strict"]:
            options = dict(setup.settings.options)
            options["judge.criteria"] = f"{_STRICT} {options.get('judge.criteria') or ''}"
            setup = replace(setup, settings=replace(setup.settings, options=options))
        self._threshold = selector.rules.min
        self._size = corpus.size
        self._most = math.floor(round(percent * corpus.size / 100, 6))
        self._setup = setup
        self._evaluator = setup.evaluator(["judge", "filter"])
        self._judge = cast(Judge, self._evaluator.metrics([])[0])
        self._judge.prepare(corpus, self._evaluator.models)
        self._signature = sign(self._judge, corpus, setup.settings)
        self.decided: dict[int, tuple[float, Findings]] = {}
        self.summary: list[str] = []

    def of(self, batches: Iterable[ScoredBatch]) -> Iterator[ScoredBatch]:
        """The same batches with the judge's grades. Which candidates are nearest is known only after the last."""
        scored = Store([batch] for batch in batches)
        all_doubts = (doubt for items, groups in scored for doubt in doubts(items, groups, self._threshold))
        self._ask(heapq.nsmallest(self._most, all_doubts))
        for items, groups in scored:
            for candidate in itertools.chain.from_iterable(groups):
                if candidate.index in self.decided:
                    candidate.score, candidate.findings = self.decided[candidate.index]
            yield items, groups

    def _ask(self, nearest: Sequence[Doubt]) -> None:
        with self._setup.watching(self._evaluator):
            pairs = [(doubt.source, doubt.prediction) for doubt in nearest]
            verdicts, usage = self._judge.verdicts(pairs, self._evaluator.models)
        for doubt, verdict in zip(nearest, verdicts, strict=True):
            if verdict.grade is not None:
                self.decided[doubt.number] = (verdict.grade, Findings.of_verdict(verdict.grade, verdict.reason))
        if nearest and not self.decided:
            raise ModelError("The judge gave no candidate a grade. Check its settings, or choose a stronger model.")
        if ungraded := len(nearest) - len(self.decided):
            warn(f"The judge gave no grade for {counted(ungraded, 'candidate')}, so the Filter's decision stands.")
        sent = f"Sent {len(nearest)} of {counted(self._size, 'candidate')} to the judge, for {usage}."
        self.summary = [sent, self._signature]


def doubts(items: Iterable[Item], groups: Iterable[Sequence[Candidate]], threshold: float) -> Iterator[Doubt]:
    """The candidates that no rule has settled: no model may pass a sure fault, or a text that was not rewritten."""
    for item, group in zip(items, groups, strict=True):
        source = item.source or ""
        for candidate in group:
            if candidate.reason or candidate.score is None or candidate.findings.sure:
                continue
            if is_rewritten(source, candidate.text):
                yield Doubt(abs(candidate.score - threshold), candidate.index, source, candidate.text)
