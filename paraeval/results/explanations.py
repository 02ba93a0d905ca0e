"""What the Filter found wrong with each prediction of a report."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from paraeval.core.errors import counted
from paraeval.filter.problems import Kind, Problem, describe, from_numbers, left_out
from paraeval.metrics.base import Metric
from paraeval.results.scored import Scored
from paraeval.text.normalize import normalize

if TYPE_CHECKING:
    from paraeval.metrics.filter import Filter


@dataclass(frozen=True, slots=True)
class Findings:
    """One prediction's problems: their kinds, each once, and what the column `problems` says.

    The spans of `problems` are places in the texts after `--normalize`.
    """

    kinds: tuple[Kind, ...] = ()
    text: str = ""
    problems: tuple[Problem, ...] = ()

    @classmethod
    def of(cls, problems: Sequence[Problem], source: str, prediction: str, left_out: int = 0) -> Findings:
        kinds = tuple(dict.fromkeys(problem.kind for problem in problems))
        return cls(kinds, describe(problems, source, prediction, left_out), tuple(problems))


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
    """Only the Filter does, unless it is a model on features without a reader."""
    return bool(getattr(metric, "finds_problems", False))


def findings(learned: Sequence[Scored], *, counted_only: bool) -> list[Findings] | None:
    """From the first of the `learned` scores that finds problems."""
    able = [(metric, scored) for metric, scored in _filters(learned) if metric.finds_problems]
    if not able:
        return None
    metric, scored = able[0]
    pairs = [(item.source or "", text) for item in scored.corpus.items for text in item.predictions]
    found = [Findings()] * len(pairs)
    for index, numbers in zip(scored.where.tolist(), scored.rows["explanation"].tolist(), strict=True):
        if problems := from_numbers(numbers):  # Their spans are places in the texts as the metric saw them.
            source, prediction = (normalize(text, metric.settings.normalize) for text in pairs[index])
            found[index] = Findings.of(problems, source, prediction, left_out(numbers))
    return [found[index] for index in scored.where[scored.counted]] if counted_only else found


def _filters(learned: Sequence[Scored]) -> list[tuple[Filter, Scored]]:
    if not learned:
        return []
    from paraeval.metrics.filter import Filter  # A lexical run is spared its imports.

    return [(scored.metric, scored) for scored in learned if isinstance(scored.metric, Filter)]
