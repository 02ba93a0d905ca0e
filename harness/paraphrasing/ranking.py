"""Ranks each source's candidates as `paraeval filter` does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from paraeval.core.corpus import Corpus, Item
from paraeval.jobs.candidates import Rules
from paraeval.jobs.configuration import Setup
from paraeval.jobs.selection import check_bounds, choose


class Scored(NamedTuple):
    text: str
    score: float | None = None


class Ranker:
    """Keeps the metric's models between calls. `signature` is that of the last scores."""

    def __init__(self, setup: Setup, metric: str, least: float | None = None) -> None:
        self._evaluator = setup.evaluator([metric])
        self._rules = Rules(min=least)
        check_bounds(self._evaluator.metrics([])[0], self._rules)  # Before any reply is paid for.
        self.signature: str | None = None

    def __call__(self, sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[list[Scored]]:
        """The best first, without blank ones, copies, duplicates and those that score under `least`."""
        items = [Item(tuple(texts) or ("",), source) for source, texts in zip(sources, candidates, strict=True)]
        chosen = choose(Corpus("paraphrases", items), self._evaluator, self._rules)
        self.signature = chosen.signature or self.signature
        best_first: list[list[Scored]] = [[] for _ in sources]
        for item, text, score in chosen.kept[["item", "prediction", "score"]].itertuples(index=False):
            best_first[item].append(Scored(text, score))
        return best_first
