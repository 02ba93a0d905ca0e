"""Suites that score each source's first candidate with paraeval's metrics."""

from __future__ import annotations

import abc
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from harness.training import texts
from leaderboard.store.entries import Entry
from leaderboard.store.results import Score
from leaderboard.store.suites import Suite, fingerprint
from leaderboard.tasks.base import Column, Measured, SuiteTask
from leaderboard.tasks.scorer import Scorer, problems_of
from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError
from paraeval.engine.evaluation import Evaluator
from paraeval.metrics.base import Metric, score_of
from paraeval.metrics.registry import metric_class
from paraeval.results.intervals import clusters, intervals, source_keys
from paraeval.results.report import scored_of
from paraeval.results.resampling import Resampling

_GROUP_SIZE = 5  # Diversity rises with the size of the group, so every entry's is measured on this many candidates.
_TEST_RESAMPLES = 2000
_TELLING_LETTERS = 12  # A shorter reference can turn up inside an honest prediction.
_STATISTICS_OF_A_MEAN = 2  # A neural score is a sum over a count. Its further statistics only explain it.
_NEGLIGIBLE = 1e-9

_Row = TypeVar("_Row")


class Generation(SuiteTask):
    @property
    @abc.abstractmethod
    def _all_items(self) -> list[Item]:
        """The sources and references of the whole data, with no predictions."""

    @abc.abstractmethod
    def _usual_metrics(self) -> tuple[str, ...]: ...

    @abc.abstractmethod
    def _needs_met(self) -> set[str]:
        """Which of a metric's `needs` this suite's data meets."""

    @functools.cached_property
    def items(self) -> list[Item]:
        return self.sampled(self._all_items)

    @property
    def whole_size(self) -> int:
        return len(self._all_items)

    def sampled(self, rows: Sequence[_Row]) -> list[_Row]:
        """Hashes of their places choose them, so that the sample depends on no library's random numbers."""
        by_chance = sorted(range(len(rows)), key=lambda place: fingerprint(["sample", place]))
        return [rows[place] for place in sorted(by_chance[: self._sample_size(len(rows))])]

    def with_metrics(self, asked: Sequence[str]) -> Suite:
        scorer = replace(self._scorer, names=asked or self._usual_metrics())
        scorer.check(self._needs_met())
        ranking = metric_class(scorer.names[0])
        if "group" in ranking.needs:
            raise InputError(f"{ranking.name} cannot rank entries that have one candidate. Name another metric first.")
        return scorer.added_to_suite()

    def columns(self) -> list[Column]:
        return self._scorer.columns()

    def signatures(self) -> dict[str, str]:
        return self._evaluator.signatures(self._blank_corpus)

    def _changed_metrics(self) -> Iterator[str]:
        return self._scorer.changed()

    def statistics_shape(self) -> tuple[int, int]:
        _, distinct_sources = self._clusters
        if self._ranking.uses_model:
            return _STATISTICS_OF_A_MEAN, distinct_sources
        copies = self._corpus("", [[text] for text in self.sources], baseline=True)
        (report,) = self._evaluator.only([self._ranking.name]).evaluate([copies])
        return scored_of(report[self._ranking.name]).rows.shape[1], distinct_sources

    def ranked_texts(self, entry: Entry) -> list[str]:
        return [group[0] for group in entry.groups]

    def screen(self, entry: Entry) -> Iterator[str]:
        repeats = np.flatnonzero(list(map(_repeats_a_reference, self.ranked_texts(entry), self.items)))
        share = len(repeats) / len(self.items)
        allowed = self.suite.rules.max_reference_share
        if share > allowed:
            yield (
                f"{entry.locate(repeats[0])}: this repeats its reference, as {share:.0%} of the predictions do; "
                f"the suite allows {allowed:.0%}. Submit what your system wrote."
            )

    def p_values(self, statistics: Sequence[Array]) -> list[float]:
        """Student's t with a paired bootstrap's standard error.

        Counting resamples instead would give no p under 1 / resamples, which Holm's correction needs on a large board.
        """
        from scipy import stats

        by_source = np.vstack(statistics).T
        observed = self._score_of_each(by_source.sum(axis=0, keepdims=True), len(statistics))
        resampled = self._score_of_each(Resampling(_TEST_RESAMPLES).bootstrap(by_source), len(statistics))
        p_values = []
        for one, other in itertools.combinations(range(len(statistics)), 2):
            gap = abs(observed[one] - observed[other]).item()
            standard_error = np.nanstd(resampled[one] - resampled[other], ddof=1)
            if standard_error > _NEGLIGIBLE:
                p_values.append(float(2 * stats.t.sf(gap / standard_error, len(by_source) - 1)))
            else:
                p_values.append(1.0 if gap < _NEGLIGIBLE else 0.0)
        return p_values

    def _score_of_each(self, totals: Array, entry_count: int) -> list[Array]:
        """Each entry's scores, from rows that hold the summed statistics of all entries side by side."""
        return [score_of(self._ranking, own) for own in np.split(totals, entry_count, axis=1)]

    def _measure(self, entry: Entry) -> Measured:
        if len(entry.groups[0]) >= _GROUP_SIZE:
            evaluator = self._evaluator
            groups = [group[:_GROUP_SIZE] for group in entry.groups]
        else:
            of_single_texts = [metric.name for metric in self._evaluator.metrics([]) if "group" not in metric.needs]
            evaluator = self._evaluator.only(of_single_texts)
            groups = [group[:1] for group in entry.groups]
        corpus = self._corpus(entry.system, groups, baseline=entry.baseline)
        (report,) = evaluator.evaluate([replace(corpus, locate=lambda _, index: entry.locate(index))])
        ranking = report[self._ranking.name]
        if ranking.score is None:
            raise InputError(f"{entry.path} has no {self._ranking.name} score. Check its predictions.")
        spans = intervals([report], Resampling())
        scores = dict.fromkeys(self.suite.signatures, Score())
        scores |= {name: Score.rounded(result.score, spans[name]) for name, result in report.items()}
        statistics = scored_of(ranking).sums(*self._clusters).T
        if self._ranking.uses_model:
            statistics = statistics[:_STATISTICS_OF_A_MEAN]
        return Measured(scores, statistics, problems_of(report))

    def _corpus(self, name: str, groups: Sequence[Sequence[str]], *, baseline: bool = False) -> Corpus:
        items = [item._replace(predictions=tuple(group)) for item, group in zip(self.items, groups, strict=True)]
        return Corpus(name, items, baseline=baseline)

    @functools.cached_property
    def _clusters(self) -> tuple[Array, int]:
        """Each item's number among the distinct sources, and how many those are."""
        keys = source_keys(Corpus("", self.items))
        return clusters(keys, keys)

    @property
    def _scorer(self) -> Scorer:
        return Scorer(self.suite, self.machine, list(self.suite.signatures), pick="first")

    @functools.cached_property
    def _ranking(self) -> Metric:
        """The metric that ranks. Getting it reads no data."""
        return next(metric for metric in self._scorer.metrics() if metric.name == self.suite.scoring.rank_by)

    @functools.cached_property
    def _evaluator(self) -> Evaluator:
        return self._scorer.evaluator()

    @property
    def _blank_corpus(self) -> Corpus:
        return self._corpus("", [[""] * _GROUP_SIZE] * len(self.items))


def _repeats_a_reference(prediction: str, item: Item) -> bool:
    """A reference that the source itself holds does not count."""
    own = texts.key(prediction)
    source = texts.key(item.source or "")
    references = [key for key in map(texts.key, item.references) if key not in source]
    return any(key == own or (len(key) >= _TELLING_LETTERS and key in own) for key in references)
