"""Which of a source's candidates to keep."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from paraeval.core.corpus import Corpus, Item
from paraeval.jobs import selection
from paraeval.jobs.candidates import Candidate, Reason, Rules, rank
from paraeval.jobs.configuration import AnyMetric, Setup
from paraeval.jobs.selection import DEFAULT_MIN, is_shipped_filter

__all__ = ["DEFAULT_MIN", "Candidate", "Reason", "Rules", "Selector", "is_shipped_filter"]


class Selector:
    """Scores candidates with one metric and applies the rules. It keeps the metric's models between calls.

    `by_flag` and `min_flag` are what errors call the metric's and the minimum's flags.
    """

    def __init__(
        self, metric: AnyMetric, rules: Rules, setup: Setup, *, by_flag: str = "--by", min_flag: str = "--min"
    ) -> None:
        self._setup = setup
        self._evaluator = setup.evaluator([metric])
        (self.metric,) = self._evaluator.metrics([])
        selection.check_metric(self.metric, by_flag)
        self.rules = replace(rules, min=DEFAULT_MIN) if rules.min is None and is_shipped_filter(self.metric) else rules
        selection.check_bounds(self.metric, self.rules, min_flag)
        self.signature: str | None = None

    def __call__(self, sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        """For each source, the candidates that are kept, the best first."""
        return list(map(self.choose, sources, self.score(sources, candidates)))

    def score(self, sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        """For each source, its candidates with their scores. Those that need no score, such as copies, are left out."""
        items = [Item(tuple(texts) or ("",), source) for source, texts in zip(sources, candidates, strict=True)]
        with self._setup.watching(self._evaluator):
            chosen = selection.choose(Corpus("the paraphrases", items), self._evaluator, Rules())
        self.signature = chosen.signature or self.signature
        return [[each for each in group if not each.reason] for group in chosen._groups]

    def choose(self, source: str, scored: Sequence[Candidate]) -> list[Candidate]:
        """Those of one source's `scored` candidates that the rules keep, the best first. `scored` is not changed."""
        group = [replace(candidate) for candidate in scored]
        rank(group, source, self.rules, higher_is_better=self.metric.higher_is_better)
        return [candidate for candidate in group if not candidate.reason]
