"""The statistics behind one metric's score on one corpus, and the problems that the Filter or the judge found."""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from paraeval.core.arrays import Array, first_best, starts_of
from paraeval.core.corpus import Corpus
from paraeval.core.errors import counted
from paraeval.core.rules import DEFAULT_MIN
from paraeval.filter.problems import Kind, Problem, describe, from_numbers, left_out
from paraeval.metrics.base import Metric
from paraeval.metrics.rows import Rows
from paraeval.text.normalize import normalize

if TYPE_CHECKING:
    from paraeval.models.model_cache import ModelCache


@dataclass(frozen=True, eq=False)
class Scored:
    """A metric's statistics, in `batches` of rows. There are none for a baseline that the metric does not suit.

    The rows are those of the predictions at `where`, and those at `counted` make the score, as `pick` has it.
    `models` have nothing loaded, and recall what the Filter's reader made of the texts.
    """

    metric: Metric
    batches: Sequence[Rows]
    corpus: Corpus
    pick: str = "all"
    models: ModelCache | None = None

    @property
    def rows(self) -> Rows:
        """All of them, in memory."""
        columns = self.metric.columns
        return Rows.named(np.vstack([np.zeros((0, len(columns))), *self.batches]), columns)

    @property
    def where(self) -> Array:
        if not self.batches:
            return np.zeros(0, np.int64)
        return starts_of(self.corpus.sizes) if self.pick == "first" else np.arange(self.corpus.size)

    @functools.cached_property
    def counted(self) -> Array | slice:
        if self.pick != "best":
            return slice(None)
        merit = self.segments if self.metric.higher_is_better else -self.segments
        return first_best(np.where(np.isnan(merit), -np.inf, merit), self.corpus.sizes)

    def total(self) -> Array:
        if self.pick == "best":
            return np.asarray(self.rows[self.counted].sum(axis=0))
        return np.asarray(functools.reduce(np.add, [np.add.reduce(np.asarray(rows)) for rows in self.batches]))

    def sums(self, clusters: Array, count: int) -> Array:
        """The statistics summed within each cluster of items."""
        owners = np.repeat(clusters, self.corpus.sizes)[self.where][self.counted]
        return np.column_stack([np.bincount(owners, column, count) for column in self.rows[self.counted].T])

    @functools.cached_property
    def segments(self) -> Array:
        """Each prediction's score, item after item; NaN where it has none."""
        scores = np.full(self.corpus.size, np.nan)
        scores[self.where] = np.concatenate([[], *map(self.metric.segments, self.batches)])
        return scores

    @property
    def truncated(self) -> Array:
        """For each prediction, whether its score is of only the start of a text, which vouches for nothing after."""
        flags = np.zeros(self.corpus.size, bool)
        if "truncated" in self.metric.columns:
            flags[self.where] = np.concatenate([rows["truncated"] > 0 for rows in self.batches])
        return flags


@dataclass(frozen=True, slots=True)
class Findings:
    """One prediction's problems: their kinds, each once, and what the column `problems` says.

    The spans of `problems` are places in the texts after `--normalize`. They are `sure` if an exact check found one.
    """

    kinds: tuple[Kind, ...] = ()
    text: str = ""
    problems: tuple[Problem, ...] = ()
    sure: bool = False

    @classmethod
    def of(
        cls, problems: Sequence[Problem], source: str, prediction: str, left_out: int = 0, *, sure: bool = False
    ) -> Findings:
        kinds = tuple(dict.fromkeys(problem.kind for problem in problems))
        return cls(kinds, describe(problems, source, prediction, left_out), tuple(problems), sure)

    @classmethod
    def of_verdict(cls, grade: float, reason: str) -> Findings:
        """The judge's reason for a grade that fails."""
        if not grade < DEFAULT_MIN:  # Also where there is no grade.
            return cls()
        return cls((Kind.UNCLEAR,), f"judge: {reason or f'graded {grade:g}, with no reason given'}")


@dataclass(frozen=True)
class Tally:
    """How many predictions have a problem, and how many have each kind, the commonest first."""

    predictions: int
    faulty: int
    kinds: dict[str, int]

    @classmethod
    def of(cls, findings: Iterable[Findings]) -> Tally:
        return cls.of_kinds(collections.Counter(each.kinds for each in findings))

    @classmethod
    def of_kinds(cls, alike: collections.Counter[tuple[Kind, ...]]) -> Tally:
        """`alike` counts the predictions that have just these kinds."""
        kinds: collections.Counter[str] = collections.Counter()
        for together, count in alike.items():
            kinds.update({kind.value: count for kind in together})
        return cls(alike.total(), alike.total() - alike[()], dict(kinds.most_common()))

    def sentence(self, noun: str) -> str:
        if not self.faulty:
            return f"No problem found in {counted(self.predictions, noun)}."
        kinds = ", ".join(f"{count} {kind}" for kind, count in self.kinds.items())
        return f"Problems in {self.faulty} of {counted(self.predictions, noun)}: {kinds}."


def finds_problems(metric: Metric) -> bool:
    """The Filter does, unless it is a model on features without a reader, and so does the judge."""
    return bool(getattr(metric, "finds_problems", False))


def findings(scores: Sequence[Scored], *, counted_only: bool) -> list[Findings] | None:
    """From the first of the `scores` that finds problems. The judge's reason is added to another's text."""
    able = [scored for scored in scores if finds_problems(scored.metric)]
    if not able:
        return None
    first, *others = able
    found = _of_judge(first) if _is_judge(first) else _of_filter(first)
    for judged in filter(_is_judge, others):
        for index, reason in enumerate(_of_judge(judged)):
            found[index] = replace(found[index], text="; ".join(filter(None, (found[index].text, reason.text))))
    return [found[index] for index in first.where[first.counted]] if counted_only else found


def _is_judge(scored: Scored) -> bool:
    return "reason" in scored.metric.columns


def _of_filter(scored: Scored) -> list[Findings]:
    pairs = [(item.source or "", text) for item in scored.corpus.items for text in item.predictions]
    found = [Findings()] * len(pairs)
    rows = scored.rows
    for index, numbers, sure in zip(scored.where.tolist(), rows["explanation"].tolist(), rows["sure"], strict=True):
        if problems := from_numbers(numbers):  # Their spans are places in the texts as the metric saw them.
            source, prediction = (normalize(text, scored.metric.settings.normalize) for text in pairs[index])
            found[index] = Findings.of(problems, source, prediction, left_out(numbers), sure=bool(sure))
    return found


def _of_judge(scored: Scored) -> list[Findings]:
    from paraeval.metrics.judge import unpacked  # Other runs are spared its imports.

    found = [Findings()] * scored.corpus.size
    for index, numbers in zip(scored.where.tolist(), scored.rows["reason"].tolist(), strict=True):
        found[index] = Findings.of_verdict(scored.segments[index], unpacked(numbers))
    return found
